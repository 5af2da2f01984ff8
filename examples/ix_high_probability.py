"""A high-probability regret bound for ix. Here the bound is about 113, and the regret can be as great as 200."""

from exp4_exact import Exp4, Instance, log
from proofs_numeric import check, instance_claim


@instance_claim
def ix_regret(game):
    """P(regret > log M / η + log(2M/δ) / (2γ) + (η/2 + γ) (n k + log(2/δ) / (2γ))) ≤ δ"""
    eta, gamma, delta = game.eta, game.gamma, game.delta
    bound = log(game.M) / eta + log(2 * game.M / delta) / (2 * gamma)
    bound += (eta / 2 + gamma) * (game.n * game.k + log(2 / delta) / (2 * gamma))
    return game.probability(lambda path: path.regret > bound) <= delta


if __name__ == "__main__":
    instance = Instance(rewards=[[1, 0]] * 200, advice=[[1, 0], [0, 1]])
    print(check(instance, ix_regret, algorithm=Exp4(variant="ix", delta="1/20")))
