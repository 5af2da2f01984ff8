"""The five lemmas' proofs for every instance. Their certificate ships with the package, and is checked on each use.

To make it afresh: exp4-exact prove -o proofs_numeric/explanation/lemma_certificate.json
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from exp4_exact import Exp4
from exp4_exact.errors import Disagreement
from proofs_numeric.explanation.proofs.proof_notes import ProofNotes
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.front.propositions import parts_of
from proofs_numeric.prover.kernel.certificate import Theorem, verified
from proofs_numeric.prover.kernel.indexed_sums import Rejected


def shipped_certificate() -> Any:
    return json.loads(files(__package__).joinpath("lemma_certificate.json").read_bytes())


@cache
def lemma_proofs() -> ProofNotes:
    return ProofNotes(lemmas_theorem(shipped_certificate()))


def lemmas_theorem(certificate: Mapping[str, Any]) -> Theorem:
    """It must check, and be about the very lemmas and algorithm that the toolkit runs."""
    try:
        theorem = verified(certificate)
    except Rejected as error:
        raise Disagreement(f"the certificate of the lemmas does not check: {error}") from None
    model = AnyAlgorithm(Coverage(Exp4()))
    stated = {lemma.name: [part.proposition for part in parts_of(lemma, model)] for lemma in LEMMAS}
    proved = {name: [proposition for proposition, _ in parts] for name, parts in theorem.claims.items()}
    process = model.process(model.words(each.conclusion for parts in stated.values() for each in parts))
    if (proved, theorem.process) != (stated, process):
        raise Disagreement("the certificate of the lemmas is about other statements than theirs")
    return theorem
