"""Reading rewards and advice from lists or arrays. Each error names the round, the expert and the action."""

from collections.abc import Sequence, Sized
from fractions import Fraction
from typing import Any

from exp4_exact.errors import InputError, quoted
from exp4_exact.reading.literals import exact_sum, is_decimal, rational
from exp4_exact.writing.decimals import written

Row = tuple[Fraction, ...]
Advice = tuple[Row, ...]

ROUNDING = Fraction(1, 10**6)
MOST_ACTIONS_OR_EXPERTS = 10_000


def read_advice(matrix: Any, M: int, k: int, place: str) -> tuple[Advice, int]:
    """One round's advice, and how many of its rows had to be divided by their sums."""
    typed = entries_of(matrix, place, "a row for each expert", M)
    rows = [_distribution(row, f"{place}, expert {m}", "action", k) for m, row in enumerate(typed)]
    return tuple(row for row, _ in rows), sum(is_rescaled for _, is_rescaled in rows)


def read_prior(typed: Any) -> Row:
    """From a list, or from text such as "0.7,0.2,0.1"."""
    prior, _ = _distribution(typed.split(",") if isinstance(typed, str) else typed, "prior", "expert", None)
    if 0 in prior:
        raise InputError(f"prior, expert {prior.index(0)}: the probability must be positive, not 0")
    return prior


def _distribution(typed: Any, place: str, outcome: str, count: int | None) -> tuple[Row, bool]:
    """The row, and whether it missed 1 by rounding alone and so was divided by its sum."""
    entries = entries_of(typed, place, f"a probability for each {outcome}", count)
    row = tuple(rational(entry, f"{place}, {outcome} {index}") for index, entry in enumerate(entries))
    if any(entry.numerator < 0 for entry in row):
        raise InputError(f"{place}, {outcome} {row.index(min(row))}: the probability {written(min(row))} is negative")
    if (total := exact_sum(row, place)) == 1:
        return row, False
    if abs(total - 1) > ROUNDING or not any(map(is_decimal, entries)):
        off = f"1 {'+' if total > 1 else '−'} {written(abs(total - 1), 3)}"
        raise InputError(f"{place}: the row sums to {off if abs(total - 1) < ROUNDING else written(total)}, not 1")
    return tuple(entry / total for entry in row), True


def read_reward(value: object, place: str) -> Fraction:
    reward = rational(value, place)
    if not 0 <= reward.numerator <= reward.denominator:
        raise InputError(f"{place}: the reward {quoted(value)} is outside [0, 1]")
    return reward


def read_rewards(row: Any, k: int, place: str) -> Row:
    entries = entries_of(row, place, "a reward for each action", k)
    return tuple(read_reward(entry, f"{place}, action {i}") for i, entry in enumerate(entries))


def matrices_by_place(advice: Any, n: int) -> dict[str, Any]:
    """The advice of each round, or of all at once, under the name that an error should give it."""
    outer = entries_of(advice, "advice", "an M×k matrix, or one for each round")
    if not (len(outer) and _is_list(outer[0]) and len(outer[0]) and _is_list(next(iter(outer[0])))):
        return {"advice, every round": outer}
    if len(outer) != n:
        raise InputError(f"advice: there are matrices for {len(outer):,} rounds, but rewards for {n:,}")
    return {f"advice, round {t}": matrix for t, matrix in enumerate(outer, 1)}


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def entries_of(value: Any, place: str, expected: str, count: int | None = None) -> Sequence[Any]:
    if not _is_list(value):
        raise InputError(f"{place}: expected a list with {expected}")
    if count is not None and len(value) != count:
        raise InputError(f"{place}: expected {count} entries ({expected}) and found {len(value)}")
    if isinstance(value, list | tuple):
        return value
    array = value.__array__()
    entries: Sequence[Any] = array.astype(int) if array.dtype == bool else array
    return entries


def checked_count(entries: Sized, place: str, what: str) -> int:
    if not 2 <= len(entries) <= MOST_ACTIONS_OR_EXPERTS:
        raise InputError(f"{place}: there must be from 2 to {MOST_ACTIONS_OR_EXPERTS:,} {what}, not {len(entries):,}")
    return len(entries)
