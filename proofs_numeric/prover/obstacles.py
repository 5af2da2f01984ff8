"""What a proof covers, and why one was not found, in words."""

from __future__ import annotations

from fractions import Fraction

from proofs_numeric.claims.claim import Claim
from proofs_numeric.prover.campaign import Campaign, Stuck
from proofs_numeric.prover.front.any_algorithm import Coverage
from proofs_numeric.prover.kernel.indexed_sums import Form
from proofs_numeric.prover.statement_text import written

MOST_TERMS_SHOWN = 3
SYMBOLS = {"eta": "η", "gamma": "γ", "delta": "δ", "share": "share α", "discount": "discount ρ"}


def shapes_covered(coverage: Coverage) -> str:
    sizes = {"k": coverage.k, "M": coverage.M}
    fixed = " and ".join(f"{name} = {size}" for name, size in sizes.items() if size)
    every = ", ".join(["n", *[name for name, size in sizes.items() if not size]])
    return f"every {every} and instance" + (f" with {fixed}" if fixed else "")


def algorithm_covered(coverage: Coverage, words: set[str]) -> str:
    """`words` are those of the statements. An open γ or δ that none of them has is not worth a mention."""
    algorithm, variant = coverage.algorithm, coverage.algorithm.variant
    ranges = {"eta": "any η > 0", "gamma": "any 0 < γ < 1" if variant.mixes_uniformly else "any γ > 0"}
    ranges |= {"delta": "any 0 < δ < 1"}
    needed = {"eta", *variant.needs, *["gamma"] * variant.has_gamma, *words}
    parts = [variant.name, *[ranges[name] for name in coverage.open if name in needed]]
    for name, symbol in SYMBOLS.items():
        value = getattr(algorithm.parameters, name)
        if value is not None:
            is_named = isinstance(value, str)
            parts.append(
                f"{symbol} = {value}" if isinstance(value, Fraction) else f"{value if is_named else 'your'} {symbol}"
            )
    if algorithm.parameters.eta is None and "eta" not in coverage.open:
        parts.append("η tied to γ")
    prior = f"prior ({', '.join(map(str, coverage.prior))})" if coverage.prior else "any prior" * coverage.is_any_prior
    return ", ".join(filter(None, [*parts, prior]))


def explained(stuck: Stuck, campaign: Campaign, claim: Claim, coverage: Coverage) -> str:
    if stuck is campaign.unsound:
        subject = "it is not proved that P is a distribution and that the weights stay positive with sum 1"
    elif stuck.is_about_definedness:
        subject = "it is not proved that every division, logarithm and root in it is defined"
    else:
        subject = "no proof was found" + (f' of "{stuck.label}"' if stuck.label else "")
    obstacle = stuck.obstacle
    if obstacle is None:
        return f"{subject}: {stuck.detail}. Try check, on an instance"
    terms = sorted(obstacle.unpaid.terms.items(), key=lambda term: -abs(float(term[1])))
    shown = written(-Form(terms[:MOST_TERMS_SHOWN]), campaign.seeker.in_losses) + " + …" * (
        len(terms) > MOST_TERMS_SHOWN
    )
    if obstacle.is_false:
        where = "of one round " * (claim.scope in ("path", "instance"))
        cause = f"the inequality {where}seems false at some weights Q, though perhaps at none that a run reaches"
    else:
        cause = f"no known fact bounds the term {shown}" if terms else "it may hold with equality, and not strictly"
    advice = ["a lemma that does, as an earlier claim or in using="] * bool(terms and not obstacle.is_false)
    advice += ["a potential"] * (claim.scope in ("path", "instance") and stuck is not campaign.unsound)
    advice += ["one shape, with --k and --M"] * (not (coverage.k and coverage.M))
    advice += ["a larger budget"] * (not obstacle.is_false)
    return f"{subject}: {cause}. Try {'; '.join([*advice, 'or ' * bool(advice) + 'check, on an instance'])}"
