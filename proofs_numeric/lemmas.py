"""The five claims of Exp4's regret proof. The checker knows nothing of them that it does not know of yours."""

from typing import Any

from exp4_exact import Number, dot, finite, implies, log, sqrt
from proofs_numeric.claims.claim import history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.claims.history_and_round import History, Play
from proofs_numeric.claims.path_and_game import Game, Path


def spread(r: Play) -> Number:
    """Σ_m Q_m L̃_m²"""
    return dot(r.Q, r.L_tilde**2)


def gain(path: Path, m: int) -> Any:
    """Σ_t X̃_m − Σ_t ⟨Q, X̃⟩"""
    return path.sum(lambda r: r.X_tilde[m] - dot(r.Q, r.X_tilde))


@step_claim(name="well-defined", slack=False)
def well_defined(r: Play) -> Any:
    """Q and P are distributions, and the estimated losses are finite and not negative."""
    return {
        "Q > 0": r.Q > 0,
        "ΣQ = 1": r.Q.sum() == 1,
        "P ≥ 0": r.P >= 0,
        "ΣP = 1": r.P.sum() == 1,
        "P_i = 0 only where no expert plays i": implies(r.advice.sum(axis=0) > 0, r.P > 0),
        "the estimates are finite": [finite(r.X_hat), finite(r.X_tilde)],
        "L̂ ≥ 0": r.L_hat >= 0,
        "L̃ ≥ 0": r.L_tilde >= 0,
        "the next Q > 0": r.next_Q > 0,
        "the next ΣQ = 1": r.next_Q.sum() == 1,
    }


@history_claim
def unbiased(h: History, m: int) -> Any:
    """E[X̃_m | history] = ⟨E_m, x⟩"""
    return h.expect(lambda r: r.X_tilde[m]) == dot(h.advice[m], h.x)


@history_claim(name="second-moment")
def second_moment(h: History) -> Any:
    """E[Σ_m Q_m L̃_m² | history] ≤ k"""
    return h.expect(spread) <= h.k


@path_claim
def potential(path: Path, m: int) -> Any:
    """Σ_t X̃_m − Σ_t ⟨Q, X̃⟩ ≤ log M / η + (η/2) Σ_t Σ_j Q_j L̃_j²"""
    return gain(path, m) <= log(path.M) / path.eta + path.eta / 2 * path.sum(spread)


@instance_claim(name="regret-bound")
def regret_bound(game: Game) -> Any:
    """R_n ≤ log M / η + η n k / 2"""
    return game.regret <= log(game.M) / game.eta + game.eta * game.n * game.k / 2


@instance_claim(name="regret-bound")
def tuned_regret_bound(game: Game) -> Any:
    """R_n ≤ log M / η + η n k / 2 = √(2 n k log M)"""
    return [regret_bound(game), game.regret <= sqrt(2 * game.n * game.k * log(game.M))]


LEMMAS = (well_defined, unbiased, second_moment, potential, regret_bound)
