"""The proof in words: a chain of lines from the regret up to the bound. `chain_values.py` gives their values."""

from dataclasses import dataclass

from proofs_numeric.lemmas import unbiased

ROUND = {
    "weights": "The experts have weights $Q$, which start equal. Expert $m$ advises a distribution $E_m$ over actions.",
    "vote": "Action $i$ gets the probability $P_i = Σ_m Q_m E_mi$.",
    "draw": "The learner draws $A$ from $P$, and sees only its reward $X = x_A$.",
    "estimate": "It puts $X̂_A = 1 − (1 − X) / P_A$, and $X̂_i = 1$ for every other action.",
    "credit": "Expert $m$ is credited with $X̃_m = Σ_i E_mi X̂_i$.",
    "update": "The next weights are $Q_m exp(η X̃_m)$, divided by their sum.",
}
LEGEND = (
    "Here $c = log M / η$, losses are $ℓ = 1 − x$ and $L̃ = 1 − X̃$, and $V = Σ_m Q_m L̃_m²$. Inside $Σ_t$ everything "
    "belongs to round $t$, and $i$ runs over the actions that can be played in it."
)


@dataclass(frozen=True)
class ProofStep:
    """`line` is a formula that `inequality` leads to from the line before. `reason` is prose."""

    name: str
    relation: str
    line: str
    inequality: str
    reason: str


STEPS = (
    ProofStep(
        "the regret",
        "R_n =",
        "max_m Σ_t ⟨E_m, x⟩ − E[Σ_t X]",
        "",
        "What the best expert earns, less what Exp4 earns on average over its own draws.",
    ),
    ProofStep(
        "unbiasedness",
        "=",
        "max_m E[Σ_t (X̃_m − ⟨Q, X̃⟩)]",
        unbiased.summary,
        "Dividing a loss by the chance of seeing it makes each estimate right on average, so estimates can stand in "
        "for rewards.",
    ),
    ProofStep(
        "one weight ≤ all weights",
        "≤",
        "c + E[Σ_t (⟨Q, L̃⟩ + (1/η) log Σ_m Q_m exp(−η L̃_m))]",
        "exp(η Σ_t X̃_m) ≤ Σ_j exp(η Σ_t X̃_j)",
        "The total on the right starts at $M$, and each round multiplies it by $Σ_m Q_m exp(η X̃_m)$. Now take "
        "logarithms. Little is lost only if the best expert ends with nearly all the weight.",
    ),
    ProofStep(
        "the exponential inequality",
        "≤",
        "c + E[Σ_t (⟨Q, L̃⟩ + (1/η) log(1 − η ⟨Q, L̃⟩ + η² V / 2))]",
        "exp(z) ≤ 1 + z + z²/2",
        "It is true for $z ≤ 0$, and $z = −η L̃_m$ is never positive: this is why Exp4 estimates losses. It loses "
        "most when a rare action makes an estimate large.",
    ),
    ProofStep(
        "the logarithm’s tangent",
        "≤",
        "c + (η/2) E[Σ_t V]",
        "log(1 + u) ≤ u",
        "The logarithm lies under its tangent. The first-order terms now cancel, and only the second moment is left.",
    ),
    ProofStep(
        "advice is at most 1",
        "≤",
        "c + (η/2) Σ_t Σ_i ℓ_i²",
        "Σ_m Q_m E_mi² ≤ Σ_m Q_m E_mi = P_i",
        "Squaring makes a probability no larger, and $P_i$ then cancels the $1/P_i$ in $E[V]$, however small it is. "
        "Experts who each name one action lose nothing here.",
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
