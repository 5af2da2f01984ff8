"""Reading a number as it was typed: 0.1 is 1/10, in a file, in an option or as a Python float."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Rational

from exp4_exact.errors import InputError, quoted

MOST_CHARACTERS = 4_000
GREATEST_EXPONENT = 2_000
LONGEST_INTEGER = 14_000  # Bits. Python prints none that is much longer.

_DECIMAL = re.compile(r"[+-]?(\d++\.?\d*|\.\d+)(?:[eE](?P<exponent>[+-]?\d+))?", re.ASCII)
_FRACTION = re.compile(r"(?P<numerator>[+-]?\d+)\s*/\s*(?P<denominator>\d+)", re.ASCII)


def rational(value: object, place: str) -> Fraction:
    """The exact value of a number or of its text. `place` says where it stands, for the error."""
    try:
        if isinstance(value, Rational) and not isinstance(value, bool):
            return _bounded(Fraction(int(value.numerator), int(value.denominator)))
        if value is None:
            raise InputError("expected a number, and found none")
        if isinstance(value, list | tuple | dict):
            raise InputError("expected a number, not a " + ("table" if isinstance(value, dict) else "list"))
        # str gives the shortest text that a float, of any width, can have been typed as.
        return _parsed(str(value).strip())
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def whole(value: object, place: str) -> int:
    if not isinstance(value, Integral):
        raise InputError(f"{place}: expected a whole number, not {quoted(value)}")
    return int(value)


def exact_sum(values: Sequence[Fraction], place: str) -> Fraction:
    """The sum, unless the common denominator is so long that adding would take quadratic time."""
    common = 1
    for value in values:
        if (common := math.lcm(common, value.denominator)).bit_length() > LONGEST_INTEGER:
            raise InputError(f"{place}: the common denominator is too long: it may have {LONGEST_INTEGER:,} bits")
    return Fraction(sum(value.numerator * (common // value.denominator) for value in values), common)


def is_decimal(value: object) -> bool:
    """Whether a number was typed with a point or an exponent, so that it may have been rounded."""
    return not isinstance(value, Rational) and any(mark in str(value) for mark in ".eE")


def as_text(value: Fraction) -> int | str:
    """What to write in a file so that `rational` gives `value` back."""
    return value.numerator if value.denominator == 1 else str(value)


def _bounded(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator).bit_length() > LONGEST_INTEGER:
        raise InputError(f"the number is too long: a numerator or denominator may have {LONGEST_INTEGER:,} bits")
    return value


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Fraction:
    if match := len(text) <= 2 * MOST_CHARACTERS + 500 and _FRACTION.fullmatch(text):
        numerator, denominator = (int(Decimal(part)) for part in match.groups())
        if not denominator:
            raise InputError(f"{quoted(text)} divides by zero")
        return _bounded(Fraction(numerator, denominator))
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{quoted(text)} is too long: a number may have {MOST_CHARACTERS:,} characters")
    if match := _DECIMAL.fullmatch(text):
        if abs(int(match["exponent"] or 0)) > GREATEST_EXPONENT:
            raise InputError(f"{quoted(text)} is out of range: an exponent may be at most ±{GREATEST_EXPONENT:,}")
        return _bounded(Fraction(Decimal(text)))
    if text in ("True", "False"):
        raise InputError(f"{quoted(text)} is not a finite number; write 1 or 0")
    hint = "write a decimal point, not a comma" if re.fullmatch(r"\d+,\d+", text) else "write one like 0.25 or 1/3"
    raise InputError(f"{quoted(text)} is not a finite number; {hint}")
