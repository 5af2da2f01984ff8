"""Consecutive rounds of a log, as arrays.

Throughout the audit, rounds run along an array's last axis. `Bounds` is an array whose first axis
holds lower ends and upper ends.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bounds: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class LogShape:
    k: int
    M: int
    is_exp3: bool
    has_all_of_P: bool = True  # Or else only the propensity.

    def __str__(self) -> str:
        return f"k = {self.k}, " + ("no advice (Exp3)" if self.is_exp3 else f"M = {self.M}")


@dataclass(frozen=True)
class RoundBlock:
    t: Array
    line: Array
    action: Array
    reward: Bounds
    advice: Bounds | None
    logged: Array  # The k entries of P, then the M of Q.
    slack: Array  # How far printing may have moved each of them: ∞ for one that was not logged.
    stray: Array  # A logged propensity that differs from the logged P_A, and otherwise NaN.
    forced: Array  # Whether the action was imposed, and so says nothing of the sampler.
    exception: Array  # What the audited code raised, if anything.
    applied: Array  # The round after whose draw the reward was applied: ∞ for never, and NaN if the log does not say.
    feedback: RoundBlock | None = None  # The rounds whose rewards are applied in these, unless each is its own.

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rounds: slice) -> RoundBlock:
        part = self.take(rounds)
        if self.feedback is None:
            return part
        start, stop = np.searchsorted(self.feedback.applied, [part.t[0], part.t[-1] + 1]) if len(part) else (0, 0)
        return replace(part, feedback=self.feedback[start:stop])

    def __add__(self, later: RoundBlock) -> RoundBlock:
        joined = {name: np.concatenate([array, getattr(later, name)], -1) for name, array in self._arrays.items()}
        feedback = None if self.feedback is None else self.feedback + later.updates
        return replace(self, **joined, feedback=feedback)

    def take(self, rounds: slice | Array) -> RoundBlock:
        """Any of the rounds, in any order, without their feedback."""
        return replace(self, **{name: array[..., rounds] for name, array in self._arrays.items()}, feedback=None)

    @property
    def updates(self) -> RoundBlock:
        """The rounds whose rewards are applied in these, in the order of that."""
        return self if self.feedback is None else self.feedback

    @property
    def updates_before(self) -> Array:
        """How many of `updates` come before each round's draw, and then how many there are."""
        if self.feedback is None:
            return np.arange(len(self) + 1)
        return np.append(np.searchsorted(self.feedback.applied, self.t), len(self.feedback))

    @property
    def bounds(self) -> Bounds:
        return around(self.logged, self.slack)

    @property
    def is_broken(self) -> Array:
        """The rounds that are wrong whatever the algorithm."""
        is_sane = ((self.logged >= 0) & (self.logged < np.inf)).all(0)
        broken: Array = ~is_sane | self.exception.astype(bool) | ~np.isnan(self.stray)
        return broken

    def has_all_of(self, k: int) -> bool:
        """Whether the whole of P was logged, and not only the propensity."""
        return bool(np.isfinite(self.slack[:k]).all())

    def played(self, by_action: Array) -> Array:
        """Each round's entry for the action that was played."""
        return by_action[..., self.action, np.arange(len(self))]

    @property
    def _arrays(self) -> dict[str, Any]:
        return {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}


def around(values: Array, slack: Array | float) -> Bounds:
    """Bounds on numbers that cannot be negative."""
    return np.stack([np.maximum(values - slack, 0), values + slack])


def first(flags: Any) -> int:
    """The index of the first true flag, or the number of flags."""
    return int(flags.argmax()) if flags.any() else len(flags)
