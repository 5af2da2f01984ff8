"""The proof in words: a chain of lines from the regret up to the bound. `chain_values.py` gives their values."""

from dataclasses import dataclass
from typing import Any

from proofs_numeric.claims.claim import Claim, history_claim, step_claim
from proofs_numeric.claims.history_and_round import History, Play
from proofs_numeric.lemmas import unbiased

LEGEND = (
    "Here $c = log M / η$ and $V = Σ_m Q_m L̃_m²$, and in $Σ_i$ the action $i$ runs over those that can be drawn in "
    "the round, which are the same after every history."
)


@history_claim(name="draws-from-the-vote", slack=False)
def draws_from_the_vote(h: History, i: int) -> Any:
    return h.P[i] == h.vote[i]


@step_claim(name="losses-are-not-negative", slack=False)
def losses_are_not_negative(r: Play, m: int) -> Any:
    return r.L_tilde[m] >= 0


@step_claim(name="losses-are-importance-weighted", slack=False)
def losses_are_importance_weighted(r: Play, m: int) -> Any:
    return r.L_tilde[m] == r.advice[m, r.A] * (1 - r.X) / r.propensity


@dataclass(frozen=True)
class StepAssumption:
    """What a step needs of the algorithm. Without a `claim`, it is that the weights are the book's."""

    words: str
    claim: Claim | None = None


UNBIASED = StepAssumption("the credits are right on average, $E[X̃_m | history] = ⟨E_m, x⟩$", unbiased)
FROM_THE_VOTE = StepAssumption("actions are drawn from the vote, $P_i = Σ_m Q_m E_mi$", draws_from_the_vote)
BOOK_WEIGHTS = StepAssumption("the weights start equal and are only ever multiplied by $exp(η X̃_m)$")
NOT_NEGATIVE = StepAssumption("no estimated loss is negative, $L̃_m ≥ 0$", losses_are_not_negative)
WEIGHTED = StepAssumption("the estimated losses are $L̃_m = E_mA ℓ_A / P_A$", losses_are_importance_weighted)
ASSUMED_CLAIMS = (draws_from_the_vote, losses_are_not_negative, losses_are_importance_weighted)


@dataclass(frozen=True)
class ProofStep:
    """`line` is a formula that `inequality` leads to from the line before. `reason` is prose."""

    name: str
    relation: str
    line: str
    inequality: str
    reason: str
    assumptions: tuple[StepAssumption, ...] = ()


STEPS = (
    ProofStep(
        "the regret",
        "R_n =",
        "max_m Σ_t ⟨E_m, x⟩ − E[Σ_t X]",
        "",
        "What the best expert earns, less what the learner earns on average over its own draws.",
    ),
    ProofStep(
        "unbiasedness",
        "=",
        "max_m E[Σ_t (X̃_m − ⟨Q, X̃⟩)]",
        unbiased.summary,
        "On average $X̃_m$ is what expert $m$ earns, and $⟨Q, X̃⟩$ what the learner earns, because it draws from the "
        "experts’ vote. So estimates can stand in for rewards.",
        (UNBIASED, FROM_THE_VOTE),
    ),
    ProofStep(
        "one weight ≤ all weights",
        "≤",
        "c + E[Σ_t (⟨Q, L̃⟩ + (1/η) log Σ_m Q_m exp(−η L̃_m))]",
        "Q_m ≤ Σ_j Q_j = 1",
        "Each round adds $−η L̃_m − log Σ_j Q_j exp(−η L̃_j)$ to $log Q_m$, which starts at $−log M$ and ends at no "
        "more than 0. Little is lost only if the best expert ends with nearly all the weight.",
        (BOOK_WEIGHTS,),
    ),
    ProofStep(
        "the exponential inequality",
        "≤",
        "c + E[Σ_t (⟨Q, L̃⟩ + (1/η) log(1 − η ⟨Q, L̃⟩ + η² V / 2))]",
        "exp(z) ≤ 1 + z + z²/2 for z ≤ 0",
        "Take $z = −η L̃_m$. It is never positive, and this is why Exp4 estimates losses. The step loses most when a "
        "rare action makes an estimate large.",
        (NOT_NEGATIVE,),
    ),
    ProofStep(
        "the logarithm’s tangent",
        "≤",
        "c + (η/2) E[Σ_t V]",
        "log(1 + u) ≤ u",
        "Take $u = −η ⟨Q, L̃⟩ + η² V / 2$. The two terms $⟨Q, L̃⟩$ now cancel, and only $V$ is left.",
    ),
    ProofStep(
        "advice is at most 1",
        "≤",
        "c + (η/2) Σ_t Σ_i ℓ_i²",
        "E_mi² ≤ E_mi",
        "Action $i$ is drawn with probability $P_i$, and then $V = Σ_m Q_m E_mi² ℓ_i² / P_i²$, which is at most "
        "$ℓ_i² / P_i$. So $P_i$ cancels, however small it is. Experts who each name one action lose nothing here.",
        (WEIGHTED, FROM_THE_VOTE),
    ),
    ProofStep(
        "losses are at most 1",
        "≤",
        "c + (η/2) Σ_t Σ_i 1",
        "ℓ_i² ≤ 1",
        "Every loss is taken to be the worst possible, so the bound forgets the rewards.",
    ),
    ProofStep(
        "at most k actions",
        "≤",
        "log M / η + η n k / 2",
        "Σ_i 1 ≤ k",
        "Actions that no expert plays are counted too, so the bound forgets the advice.",
    ),
)
