"""The prover without the search for counterexamples, which tests of the proofs alone need not wait for."""

from exp4_exact import Exp4
from proofs_numeric.prover.campaign import Campaign, Stuck
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.front.propositions import parts_of
from proofs_numeric.prover.front.refusals import Inexpressible

WORK = 6000  # What `prove` gives one goal, unless it is told otherwise.


def process_of(algorithm=None, **coverage):
    model = AnyAlgorithm(Coverage(algorithm or Exp4(), **coverage))
    return model.process(model.words([]))


def certificate_for(claims, algorithm=None, work=WORK, **coverage):
    """None unless every claim is proved."""
    try:
        model = AnyAlgorithm(Coverage(algorithm or Exp4(), **coverage))
        stated = {claim.name: [part.proposition for part in parts_of(claim, model)] for claim in claims}
        campaign = Campaign(model, [each for parts in stated.values() for each in parts])
        if campaign.unsound:
            return None
        proved = {name: [(each, campaign.prove(each, work)) for each in parts] for name, parts in stated.items()}
        return campaign.certificate(proved)
    except (Inexpressible, Stuck):
        return None
