"""False claims, each a small change to a true one, with an instance that refutes it.

They show why each hypothesis of the proof is there. `CONTROL` looks like one of them and is true.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from exp4_exact import Exp4, Instance, log, sqrt
from proofs_numeric.claims.claim import Claim, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.claims.history_and_round import History, Play
from proofs_numeric.claims.path_and_game import Game, Path
from proofs_numeric.lemmas import gain, potential, second_moment, spread, unbiased

IDENTITY = [[1, 0], [0, 1]]


@dataclass(frozen=True)
class Exhibit:
    """`algorithm` is part of what is claimed. The instance adds only what the claim leaves open."""

    claim: Claim
    title: str
    lesson: str
    make_instance: Callable[[], Instance]
    algorithm: Exp4 = field(default_factory=Exp4)

    @property
    def name(self) -> str:
        return self.claim.name

    @property
    def instance(self) -> Instance:
        return self.make_instance()

    def completed(self, algorithm: Exp4) -> Exp4:
        """With this claim's parameters wherever it has none, unless it is a variant of the user's choosing."""
        if algorithm.parameters.variant or algorithm.own_code:
            return algorithm
        return algorithm.with_parameters(**vars(algorithm.parameters.over(self.algorithm.parameters)))


@history_claim(name="second-moment-k-minus-1")
def second_moment_below_k(h: History) -> Any:
    """E[Σ_m Q_m L̃_m² | history] ≤ k − 1"""
    return h.expect(spread) <= h.k - 1


@step_claim(name="second-moment-pathwise")
def second_moment_pathwise(r: Play) -> Any:
    """Σ_m Q_m L̃_m² ≤ k, whichever action is drawn"""
    return spread(r) <= r.k


@history_claim(name="unbiased-every-action")
def unbiased_for_every_action(h: History, i: int) -> Any:
    """E[X̂_i | history] = x_i"""
    return h.expect(lambda r: r.X_hat[i]) == h.x[i]


@path_claim(name="potential-without-log")
def potential_without_log(path: Path, m: int) -> Any:
    """Σ_t X̃_m − Σ_t ⟨Q, X̃⟩ ≤ (η/2) Σ_t Σ_j Q_j L̃_j²"""
    return gain(path, m) <= path.eta / 2 * path.sum(spread)


@path_claim(name="potential-first-order")
def potential_first_order(path: Path, m: int) -> Any:
    """Σ_t X̃_m − Σ_t ⟨Q, X̃⟩ ≤ log M / η"""
    return gain(path, m) <= log(path.M) / path.eta


@path_claim(name="potential-quarter")
def potential_quarter(path: Path, m: int) -> Any:
    """Σ_t X̃_m − Σ_t ⟨Q, X̃⟩ ≤ log M / η + (η/4) Σ_t Σ_j Q_j L̃_j²"""
    return gain(path, m) <= log(path.M) / path.eta + path.eta / 4 * path.sum(spread)


@instance_claim(name="regret-any-rate")
def regret_at_any_rate(game: Game) -> Any:
    """R_n ≤ √(2 n k log M), whatever η is"""
    return game.regret <= sqrt(2 * game.n * game.k * log(game.M))


@instance_claim(name="regret-swapped")
def regret_swapped(game: Game) -> Any:
    """R_n ≤ √(2 n M log k)"""
    return game.regret <= sqrt(2 * game.n * game.M * log(game.k))


def _many_actions() -> Instance:
    first, second = [1] + [0] * 99, [0, 1] + [0] * 98
    return Instance([first] * 200, [first, second])


_EXHIBITS = [
    Exhibit(
        replace(potential, name="potential-reward-estimator"),
        "Estimate rewards, not losses",
        "The bound on exp needs an argument that is not positive. The new estimate X/P_A can exceed 1.",
        partial(Instance, [[1, 1]] * 2, IDENTITY, eta=1),
        Exp4(variant="auer", gamma=0),
    ),
    Exhibit(
        replace(unbiased, name="unbiased-ix"),
        "Add γ to the denominator",
        "Only dividing by P itself undoes the chance P of seeing a loss. Any more, and losses are underestimated.",
        partial(Instance, [[1, 0]], IDENTITY),
        Exp4(variant="ix", gamma="1/2"),
    ),
    Exhibit(
        second_moment_below_k,
        "Lower k to k − 1",
        "Each action can add a whole 1 to the second moment, so k is reached.",
        partial(Instance, [[0, 0]], IDENTITY),
    ),
    Exhibit(
        second_moment_pathwise,
        "Drop the expectation from the second moment",
        "A rare action makes a large estimate. Only its small probability keeps the average at most k.",
        partial(Instance, [[0, 0]], [[1, 0], [0, 1], [0, 1]]),
    ),
    Exhibit(
        unbiased_for_every_action,
        "Ask for unbiased estimates of every action",
        "An action that no expert plays is never seen. The proof needs only the experts' estimates.",
        partial(Instance, [[1, 0]], [[1, 0], [1, 0]]),
    ),
    Exhibit(
        potential_without_log,
        "Drop log M / η",
        "The best expert starts with a weight of only 1/M, and that term is the price of finding it.",
        partial(Instance, [[1, 0]], IDENTITY, eta="1/2"),
    ),
    Exhibit(
        potential_first_order,
        "Drop the second-order term",
        "The weights react only after a loss is paid, and that term is the price of the delay.",
        partial(Instance, [[1, 0]], IDENTITY, eta=1),
    ),
    Exhibit(
        potential_quarter,
        "Halve η/2 to η/4",
        "The 1/2 is the second-order coefficient of exp, and small steps use nearly all of it.",
        partial(Instance, [[1, 0], [1, 0], [1, "1/2"]], IDENTITY, eta="2/5"),
    ),
    Exhibit(
        replace(potential_quarter, name="potential-quarter-binary"),
        "Halve η/2 to η/4, with rewards of 0 and 1 only",
        "Rewards of 0 and 1 do not save it.",
        partial(Instance, [[1, 0]] * 4, IDENTITY, eta="1/4"),
    ),
    Exhibit(
        regret_at_any_rate,
        "Leave η untuned",
        "The square root is the least value of the bound over η, and other rates can do worse.",
        partial(Instance, [[1, "3/4"]] * 3 + [[0, 1], [1, 0]] * 8, IDENTITY, eta=100),
    ),
    Exhibit(
        regret_swapped,
        "Swap k and M",
        "The tuned rate shrinks as k grows, so actions that no expert plays still slow the learner down.",
        _many_actions,
        Exp4("tuned"),
    ),
]
GALLERY = {exhibit.name: exhibit for exhibit in _EXHIBITS}

CONTROL = Exhibit(
    replace(second_moment, name="second-moment-reward-estimator"),
    "Estimate rewards, and keep the second moment",
    "This step survives. Expand L̃² = (1 − X̃)² and cancel P as before: the mean is at most 1 + Σ_i (x_i² − 2 P_i x_i), "
    "and each term of that sum is at most 1 − P_i. It is the potential inequality that needs losses.",
    partial(Instance, [[1, 1]] * 2, IDENTITY, eta=1),
    Exp4(variant="auer", gamma=0),
)
