"""The shape of an instance, and a condition on it that is given as a function or as text such as "M <= k"."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import CodeType
from typing import Any, NamedTuple

from exp4_exact import FormulaError, InputError, indicator
from exp4_exact.errors import quoted
from exp4_exact.formula.condition import as_condition
from exp4_exact.user_code import LocatedError, blamed_on_user
from proofs_numeric.claims.path_and_game import NeedsConstantRate

LONGEST_TEXT = 500
_SYNTAX = ast.Expression, ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Load, ast.boolop
_OPERATORS = ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.USub, ast.Not
_COMPARISONS = ast.Lt, ast.LtE, ast.Eq, ast.NotEq, ast.GtE, ast.Gt


class Shape(NamedTuple):
    n: int
    k: int
    M: int

    @property
    def size(self) -> int:
        return self.n * self.k * self.M

    def __str__(self) -> str:
        return f"n = {self.n}, k = {self.k}, M = {self.M}"


@dataclass(frozen=True)
class Assumption:
    given: Callable[[Shape], Any] | str

    def __post_init__(self) -> None:
        if not isinstance(self.given, str) and not callable(self.given):
            raise InputError(
                f"assume: expected a function of the shape, or text such as 'M <= k', not {quoted(self.given)}"
            )

    def __call__(self, shape: Shape) -> bool:
        with naming(shape), blamed_on_user("assume"):
            answer = _evaluated(self.given, shape) if isinstance(self.given, str) else self.given(shape)
            if isinstance(answer, bool):
                return answer
            if (truth := indicator(as_condition(answer)).rational) is None:
                raise FormulaError("the two sides are too close to compare")
            return bool(truth)

    def __str__(self) -> str:
        return f"shapes with {self.given}" if isinstance(self.given, str) else "the shapes that you assume"


@contextmanager
def naming(shape: Shape, advice: str = "") -> Iterator[None]:
    """A mistake in users' code may show at some shapes only, so its message says at which."""
    try:
        yield
    except NeedsConstantRate:
        raise
    except FormulaError as error:
        raise LocatedError(f"{error} (at {shape}{advice})") from error


@cache
def _compiled(text: str) -> CodeType:
    """Only numbers, n, k, M and operators get through, so evaluating the text runs nothing else."""
    refusal = InputError(
        f"assume: expected a comparison in n, k and M, such as 'M <= k and n >= 2', not {quoted(text)}"
    )
    try:
        tree = ast.parse(text.strip() if len(text) <= LONGEST_TEXT else "", mode="eval")
    except (SyntaxError, ValueError):
        raise refusal from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            node.value = float(node.value)  # A tower of powers then overflows, where whole numbers would never finish.
        elif not isinstance(node, _SYNTAX + _OPERATORS + _COMPARISONS) and getattr(node, "id", "") not in Shape._fields:
            raise refusal
    return compile(tree, "<dynamic-code>", "eval")


def _evaluated(text: str, shape: Shape) -> Any:
    sizes = {name: float(size) for name, size in shape._asdict().items()}
    return eval(_compiled(text), {"__builtins__": {}}, sizes)
