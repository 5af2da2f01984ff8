"""Implicit exploration seldom overestimates an expert's loss by much."""

from exp4_exact import Exp4, Instance, dot, log
from proofs_numeric import check, instance_claim


@instance_claim
def ix_lemma(game, m):
    """P(Σ_t (L̃_t,m − ⟨E_m, ℓ⟩) ≥ log(1/δ) / (2γ)) ≤ δ"""
    margin = log(1 / game.delta) / (2 * game.gamma)
    too_high = game.probability(lambda path: path.sum(lambda r: r.L_tilde[m] - dot(r.advice[m], 1 - r.x)) >= margin)
    return too_high <= game.delta


if __name__ == "__main__":
    instance = Instance(rewards=[[0, "1/2"], ["1/2", 0]] * 6, advice=[[1, 0], ["1/4", "3/4"]])
    print(check(instance, ix_lemma, algorithm=Exp4(eta="1/5", variant="ix", delta="1/2")))
