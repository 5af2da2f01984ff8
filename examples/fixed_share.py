"""Fixed share competes with the best sequence of experts that switches once, from m to j after round s."""

from exp4_exact import Exp4, Instance, dot, log
from proofs_numeric import check, instance_claim


@instance_claim
def one_switch(game, m, j):
    """The regret to it is at most log(M² / (α (1 − α)^(n − 2))) / η + η n k / 2"""
    rounds, earned = list(zip(game.advice, game.rewards, strict=True)), game.expect(lambda p: p.sum(lambda r: r.X))
    switching = [sum(dot(E[m if t < s else j], x) for t, (E, x) in enumerate(rounds)) for s in range(1, game.n)]
    price = log(game.M**2 / (game.share * (1 - game.share) ** (game.n - 2)))
    return [reward - earned <= price / game.eta + game.eta * game.n * game.k / 2 for reward in switching]


if __name__ == "__main__":
    reversal = Instance(rewards=[[1, 0]] * 6 + [[0, 1]] * 6, advice=[[1, 0], [0, 1]])
    print(check(reversal, one_switch, algorithm=Exp4(eta="2/3", share="1/11")))
