"""The rate of the book's Theorem 18.3, η_t = √(log M / E*_t), which is higher where the experts agree.

exp4-exact search --claims examples/disagreement_rate.py --variant examples/disagreement_rate.py:adaptive
"""

from exp4_exact import Exp4, Instance, log, maximum, sqrt
from proofs_numeric import check, instance_claim


def disagreement(r):
    """E*_t: Σ_i max_m E_mi, summed over rounds 1 to t."""
    return r.memory.E + maximum(r.advice, axis=0).sum()


adaptive = Exp4(lambda r: sqrt(log(r.M) / disagreement(r)), memory={"E": 0}, remember=lambda r: {"E": disagreement(r)})


@instance_claim
def adaptive_bound(game):
    """R_n ≤ C √(E*_n log M), with C = 2"""
    return game.regret <= 2 * sqrt(sum(maximum(advice, axis=0).sum() for advice in game.advice) * log(game.M))


if __name__ == "__main__":
    print(check(Instance(rewards=[[1, 0]] * 10, advice=[[1, 0], [0, 1]]), adaptive_bound, algorithm=adaptive))
