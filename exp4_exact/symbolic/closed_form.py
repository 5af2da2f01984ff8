"""Recognising a constant that is exactly 0, such as log 4 − 2 log 2. No enclosure can show that."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, magnitude, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ROUGH
from exp4_exact.arithmetic.node import Node, ordered

# sympy expands products and factors integers. These keep both quick.
MOST_OPERATIONS, MOST_TERMS, MOST_BITS = 600, 2_000, 128


def value_of(constant: Node, exact: Exact) -> Real:
    value = exact.constant(constant)
    may_be_tie = sign_of(value) in (signs.REAL, signs.NONNEGATIVE, signs.NONPOSITIVE)
    return Fraction(0) if may_be_tie and is_zero(constant) else value


@lru_cache(maxsize=256)
def is_zero(constant: Node) -> bool:
    """True is a proof; False only means that none was found."""
    import sympy

    operations: dict[str, Callable[..., Any]] = {
        **{name: getattr(operator, name) for name in ("add", "sub", "neg", "mul")},
        "reciprocal": lambda a: 1 / a,
        "square": lambda a: a**2,
        "narrow": lambda a: a,
        "exp": lambda a: sympy.exp(sympy.expand(a)),
        "log": lambda a: sympy.expand_log(sympy.log(a), factor=True),
        "sqrt": sympy.sqrt,
    }
    nodes = list(ordered([constant], lambda _: False))
    if not _is_short(nodes) or not all(map(_is_moderate, nodes)):
        return False
    written: dict[Node, Any] = {}
    for node in nodes:
        if (rational := node.rational) is not None:
            written[node] = sympy.Rational(*rational.as_integer_ratio())
        elif node.op in operations:
            written[node] = operations[node.op](*[written[arg] for arg in node.args])
        elif is_zero(GRAPH.sub(*node.args)):  # A minimum or maximum is left in a constant only by a near tie.
            written[node] = written[node.args[0]]
        else:
            return False
    numerator, _ = written[constant].as_numer_denom()
    return sympy.expand(numerator) is sympy.S.Zero


def _is_short(nodes: list[Node]) -> bool:
    """Both written out as a tree, and expanded to one sum of terms over another."""
    size: dict[Node, int] = {}
    terms: dict[Node, tuple[int, int]] = {}
    for node in nodes:
        args = node.args * (2 if node.op == "square" else 1)
        size[node], terms[node] = 1 + sum(size[arg] for arg in args), (1, 1)
        if args and node.op not in ("exp", "log", "sqrt"):
            (a, b), (c, d) = terms[args[0]], terms[args[-1]]
            product, total = (a * c, b * d), (a * d + c * b, b * d)
            found = {"mul": product, "square": product, "add": total, "sub": total, "reciprocal": (b, a)}
            terms[node] = found.get(node.op, (a, b))
        if size[node] > MOST_OPERATIONS or max(terms[node]) > MOST_TERMS:
            return False
    return True


def _is_moderate(node: Node) -> bool:
    assert node.rough is not None
    if (rational := node.rational) is not None:
        return (rational.numerator * rational.denominator).bit_length() < MOST_BITS
    value = ROUGH.enclose(node.rough)
    size = max(magnitude(value.low), magnitude(value.high))
    return value.is_bounded and (abs(size) if node.op == "exp" else size) < MOST_BITS
