"""Exp4 step by step in exact arithmetic, raising its own precision as it goes.

Along a fixed sequence of actions Exp4 is chaotic, so a long run uses up digits. The learner keeps
what it has seen, and replays it with twice the bits whenever a value has too few left.
"""

from __future__ import annotations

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
from exp4_exact.drawing import draw
from exp4_exact.errors import InputError, quoted
from exp4_exact.formula.number import Number
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.reading.literals import whole
from exp4_exact.reading.rows import Advice, read_advice, read_reward
from exp4_exact.round import Rule
from exp4_exact.stages import Round, Step, not_positive
from exp4_exact.state import State
from exp4_exact.writing.decimals import checked_digits, is_tight, is_tower

T = TypeVar("T")
Reals = tuple[Real, ...]

TOP_BITS = 2**16
FRUITLESS_BITS = 2**12  # A value that all of these leave wide is the difference of two towers.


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
        self.exact, *self._finer = ladder(self.digits, TOP_BITS)
        self._seen: list[tuple[Advice, int, Fraction]] = []
        self._state = self._first_state()
        self._pending: tuple[Advice, int] | None = None
        self._round: Round | None = None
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

        def attempt() -> Reals:
            return self._values(self.rule.weights(self._state, self.t, self._matrix(advice)))

        return self._refined(attempt, self._are_sharp)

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

        def attempt() -> tuple[Step, list[Reals]]:
            r = self.rule.update(self._before(advice), action, Number(self.exact, X))
            return r, [self._values(vector) for vector in (r.Q, r.P, r.X_hat, r.X_tilde)]

        step, (Q, P, X_hat, X_tilde) = self._refined(attempt, lambda result: all(map(self._are_sharp, result[1])))
        self._seen.append((advice, action, X))
        self._state, self._pending = self.rule.next_state(step), None
        return Record(Q, P, action, X, X_hat, X_tilde)

    def _drawn(self, advice: Advice) -> int:
        def attempt() -> int | None:
            return draw(self._values(self._before(advice).P), self.seed, self.t, self.exact)

        if (action := self._refined(attempt, lambda action: action is not None)) is None:
            raise InputError(f"round {self.t}: P is still too wide to draw from at {self.exact.bits:,} bits")
        return action

    def _possible(self, advice: Advice, action: Any) -> int:
        if not hasattr(action, "__index__") or not 0 <= action < self.rule.k:
            raise InputError(f"round {self.t}: there is no action {quoted(action)}; they are 0 to {self.rule.k - 1}")
        sign = self._refined(
            lambda: sign_of(self._values(self._before(advice).P)[action]),
            lambda sign: sign == signs.POSITIVE or not sign & signs.POSITIVE,
        )
        if sign != signs.POSITIVE:
            cause = "its probability is 0" if sign == signs.ZERO else "its probability is not known to be positive"
            raise InputError(f"round {self.t}: action {action} is impossible, because {cause}")
        return operator.index(action)

    def _before(self, advice: Advice) -> Round:
        if self._round is None:
            self._round = self.rule.distribution(self._state, self._matrix(advice), self.t)
            if not sign_of(self._round.eta.value_in(self.exact)) & signs.POSITIVE:
                raise not_positive(self._round)
        return self._round

    def _refined(self, attempt: Callable[[], T], is_enough: Callable[[T], bool]) -> T:
        """The first result that is good enough, or the last one when more bits will not help."""
        limit = max(4 * self.exact.bits, FRUITLESS_BITS)
        while not is_enough(result := attempt()) and not self._gave_up:
            self._gave_up = self.exact.bits >= limit or not self._finer
            if not self._gave_up:
                self._replay(self._finer.pop(0))
        return result

    def _replay(self, exact: Exact) -> None:
        self.exact, self._round = exact, None
        self._state = self._first_state()
        for t, (advice, action, X) in enumerate(self._seen, 1):
            before = self.rule.distribution(self._state, self._matrix(advice), t)
            self._state = self.rule.next_state(self.rule.update(before, action, Number(exact, X)))

    def _first_state(self) -> State:
        first = self.rule.first_state
        return first.with_numbers(Number(self.exact, each.value_in(self.exact)) for each in first.numbers())

    def _are_sharp(self, values: Reals) -> bool:
        return all(map(self._is_sharp, values))

    def _is_sharp(self, value: Real) -> bool:
        if not isinstance(value, Enclosure) or is_tight(value, self.digits + 2, relative=True) or is_tower(value):
            return True
        # A value that cancels to zero has no significant digits at any precision.
        size = max(magnitude(value.low), magnitude(value.high))
        return bool(value.sign & signs.ZERO) and size < -FRUITLESS_BITS // 2

    def _matrix(self, advice: Advice) -> Matrix:
        return Matrix([Number(self.exact, entry) for entry in row] for row in advice)

    def _values(self, vector: Vector) -> Reals:
        return tuple([entry.value_in(self.exact) for entry in vector])
