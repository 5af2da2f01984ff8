"""Exp4 step by step in exact arithmetic, raising its own precision as it goes.

Along a fixed sequence of actions Exp4 is chaotic, so a long run uses up digits. The learner keeps
what it has seen, and replays it with twice the bits whenever a value has too few left.
"""

from __future__ import annotations

import math
import operator
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Enclosure, Real, sign_of
from exp4_exact.arithmetic.ends import magnitude
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.errors import InputError, quoted
from exp4_exact.exact_rounds import AfterReward, BeforeDraw, ExactRounds, Reals
from exp4_exact.reading.literals import whole
from exp4_exact.reading.rows import Advice, read_advice, read_reward
from exp4_exact.round import Rule
from exp4_exact.sampling import draw
from exp4_exact.writing.decimals import checked_digits, is_tight, is_tower

T = TypeVar("T")

TOP_BITS = 2**16
TOWER_BITS = 2**12  # A value that is still wide at this precision is taken for a difference of towers.
FAR_HORIZON = 30_000  # A learner that is told of more rounds may never play them.


@dataclass(frozen=True)
class Record:
    """Everything that one round produced."""

    Q: Reals
    P: Reals
    action: int
    reward: Fraction
    X_hat: Reals
    X_tilde: Reals


class Learner:
    """Sees only the advice and its own reward: call `choose(advice)`, then `observe(reward)`."""

    def __init__(self, rule: Rule, *, seed: int | None = None, digits: int = 12):
        self.rule = rule.traced
        self.seed = secrets.randbelow(10**9) if seed is None else whole(seed, "seed")
        self.digits = checked_digits(digits)
        # At the tuned rate a run uses up digits as √n does. Starting with them saves a replay.
        self.exact, *self._finer = ladder(self.digits + math.isqrt(min(rule.n or 0, FAR_HORIZON) // 3), TOP_BITS)
        self._rounds = ExactRounds(self.rule, self.exact)
        self._seen: list[tuple[Advice, int, Fraction]] = []
        self._state = self._rounds.first_state
        self._pending: tuple[Advice, int] | None = None
        self._round: BeforeDraw | None = None
        self._gave_up = False

    @property
    def t(self) -> int:
        """The round that is under way or comes next, from 1."""
        return len(self._seen) + 1

    @property
    def Q(self) -> Reals:
        """The experts' weights now. A rate that reads advice is given the latest."""
        uniform = ((Fraction(1, self.rule.k),) * self.rule.k,) * self.rule.M  # Before any loss, η makes no difference.
        advice = self._pending[0] if self._pending else self._seen[-1][0] if self._seen else uniform
        return self._refined(lambda: self._rounds.weights(self._state, advice, self.t), self._are_sharp)

    def choose(self, advice: Any, *, action: int | None = None) -> int:
        """Take this round's M×k advice and draw an action, or play `action` if it is possible."""
        if self._pending is not None:
            raise InputError(f"round {self.t}: an action has been chosen; observe its reward first")
        return self.play(read_advice(advice, self.rule.M, self.rule.k, f"advice, round {self.t}")[0], action)

    def play(self, advice: Advice, action: int | None) -> int:
        """`choose`, for advice that an `Instance` has already checked."""
        self._round = None
        action = self._drawn(advice) if action is None else self._possible(advice, action)
        self._pending = advice, action
        return action

    def observe(self, reward: object) -> Record:
        """Take the chosen action's reward, and finish the round."""
        if self._pending is None:
            raise InputError(f"round {self.t}: choose an action before observing a reward")
        advice, action = self._pending
        X = read_reward(reward, f"round {self.t}")

        def attempt() -> tuple[Record, AfterReward]:
            after = (before := self._before(advice)).finish(action, X)
            return Record(before.Q, before.P, action, X, after.X_hat, after.X_tilde), after

        def is_enough(result: tuple[Record, AfterReward]) -> bool:
            r, _ = result
            return self._are_sharp((*r.Q, *r.P, *r.X_hat, *r.X_tilde))

        record, after = self._refined(attempt, is_enough)
        self._seen.append((advice, action, X))
        self._state, self._pending = after.state, None
        return record

    def _drawn(self, advice: Advice) -> int:
        def attempt() -> int | None:
            return draw(self._before(advice).P, self.seed, self.t, self.exact)

        if (action := self._refined(attempt, lambda action: action is not None)) is None:
            raise InputError(f"round {self.t}: P is still too wide to draw from at {self.exact.bits:,} bits")
        return action

    def _possible(self, advice: Advice, action: Any) -> int:
        if not hasattr(action, "__index__") or not 0 <= action < self.rule.k:
            raise InputError(f"round {self.t}: there is no action {quoted(action)}; they are 0 to {self.rule.k - 1}")
        sign = self._refined(
            lambda: sign_of(self._before(advice).P[action]),
            lambda sign: sign == signs.POSITIVE or not sign & signs.POSITIVE,
        )
        if sign != signs.POSITIVE:
            cause = "its probability is 0" if sign == signs.ZERO else "its probability is not known to be positive"
            raise InputError(f"round {self.t}: action {action} is impossible, because {cause}")
        return operator.index(action)

    def _before(self, advice: Advice) -> BeforeDraw:
        if self._round is None:
            self._round = self._rounds.before_draw(self._state, advice, self.t)
        return self._round

    def _refined(self, attempt: Callable[[], T], is_enough: Callable[[T], bool]) -> T:
        """The first result that is good enough, or the last one when more bits will not help."""
        limit = max(4 * self.exact.bits, TOWER_BITS)
        while not is_enough(result := attempt()) and not self._gave_up:
            self._gave_up = self.exact.bits >= limit or not self._finer
            if not self._gave_up:
                self._replay(self._finer.pop(0))
        return result

    def _replay(self, exact: Exact) -> None:
        self.exact, self._rounds, self._round = exact, ExactRounds(self.rule, exact), None
        self._state = self._rounds.first_state
        for t, (advice, action, X) in enumerate(self._seen, 1):
            self._state = self._rounds.before_draw(self._state, advice, t).finish(action, X).state

    def _are_sharp(self, values: Reals) -> bool:
        return all(map(self._is_sharp, values))

    def _is_sharp(self, value: Real) -> bool:
        if not isinstance(value, Enclosure) or is_tight(value, self.digits + 2, relative=True) or is_tower(value):
            return True
        # A value that cancels to zero has no significant digits at any precision.
        size = max(magnitude(value.low), magnitude(value.high))
        return bool(value.sign & signs.ZERO) and size < -TOWER_BITS // 2
