"""With a prior π, the price of finding expert m is log(1/π_m) in place of log M."""

from exp4_exact import Exp4, log
from proofs_numeric import check, instance_claim


@instance_claim
def prior_bound(game, m):
    """Σ_t ⟨E_m, x⟩ − E[Σ_t X] ≤ log(1/π_m) / η + η n k / 2"""
    regret_to_m = game.expert_rewards[m] - game.expect(lambda path: path.sum(lambda r: r.X))
    return regret_to_m <= log(1 / game.prior[m]) / game.eta + game.eta * game.n * game.k / 2


if __name__ == "__main__":
    print(check(claims=prior_bound, algorithm=Exp4(eta="1/2", prior=["9/10", "1/10"])))
