"""The one table of operations. Every arithmetic must have a method for each, or it fails when it is imported."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.signs import Sign

Degree = Fraction | None


@dataclass(frozen=True)
class Operation:
    """`sign` gives the result's possible signs from those of the arguments.

    `degree` does the same for degrees of homogeneity, and gives None where the result has none.
    With a `domain`, the result is undefined unless the argument has one of those signs.
    """

    arity: int
    sign: Callable[..., Sign]
    degree: Callable[..., Degree]
    domain: Sign | None = None


def _binary(table: list[list[Sign]]) -> Callable[[Sign, Sign], Sign]:
    return lambda a, b: table[a][b]


def _common(first: Fraction, *others: Fraction) -> Degree:
    return first if all(other == first for other in others) else None


def _only_zero(*degrees: Fraction) -> Degree:
    return _common(Fraction(0), *degrees)


OPERATIONS = {
    "add": Operation(2, _binary(signs.ADD), _common),
    "sub": Operation(2, _binary(signs.SUB), _common),
    "neg": Operation(1, signs.NEG.__getitem__, _common),
    "mul": Operation(2, _binary(signs.MUL), lambda a, b: a + b),
    "reciprocal": Operation(1, signs.RECIPROCAL.__getitem__, lambda a: -a, signs.NONZERO),
    "square": Operation(1, signs.SQUARE.__getitem__, lambda a: 2 * a),
    "sqrt": Operation(1, signs.SQRT.__getitem__, lambda a: a / 2, signs.NONNEGATIVE),
    "exp": Operation(1, signs.EXP.__getitem__, _only_zero),
    "log": Operation(1, signs.LOG.__getitem__, _only_zero, signs.POSITIVE),
    "pow": Operation(2, _binary(signs.POW), _only_zero),
    "min": Operation(2, _binary(signs.MIN), _common),
    "max": Operation(2, _binary(signs.MAX), _common),
    # where(c, a, b) is a if c > 0, and else b. The other of the two may be undefined.
    "where": Operation(3, signs.of_choice, lambda _, a, b: _common(a, b)),
    # defined(a) is 1 if a is a real number, and else 0.
    "defined": Operation(1, signs.DEFINED.__getitem__, lambda _: Fraction(0)),
    # narrow(a) is a. Its node carries a sign that has been proved by other means.
    "narrow": Operation(1, lambda a: a, _common),
}
