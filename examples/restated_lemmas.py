"""The lemmas as someone else might write them: in losses, with terms moved across.

exp4-exact check --claims examples/restated_lemmas.py
"""

from exp4_exact import dot, log
from proofs_numeric import history_claim, instance_claim, path_claim


@history_claim
def losses_are_unbiased(h):
    """E[L̃ | history] is each expert's true loss"""
    return h.expect(lambda r: r.L_tilde) - h.advice @ (1 - h.x) == 0


@history_claim
def spread_is_bounded(h):
    """k − Σ_m Q_m E[(X̃_m − 1)² | history] ≥ 0"""
    return h.k - dot(h.Q, h.expect(lambda r: (r.X_tilde - 1) ** 2)) >= 0


@path_claim
def hedge_bound(path, m):
    """η Σ_t ⟨Q, L̃⟩ − (η²/2) Σ_t ⟨Q, L̃²⟩ ≤ log M + η Σ_t L̃_m"""
    learner = path.sum(lambda r: dot(r.Q, r.L_tilde - r.eta / 2 * r.L_tilde * r.L_tilde))
    return path.eta * learner <= log(path.M) + path.eta * path.sum(lambda r: 1 - r.X_tilde[m])


@instance_claim
def regret_in_losses(game, m):
    """The learner's expected loss is within the bound of each expert's"""
    lost = game.expect(lambda path: path.sum(lambda r: 1 - r.X))
    return lost - log(game.M) / game.eta <= game.n - game.expert_rewards[m] + game.eta * game.n * game.k / 2
