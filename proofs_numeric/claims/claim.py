"""Claims: functions that return relations between exact numbers.

The first argument is what the claim is about. Each further one ranges over all experts, if it is
named m, j or expert, or over all actions, if it is named i, a or action. A claim may return one
relation, a list of them, or a dict that names them.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, Literal, Protocol, overload

from exp4_exact import FormulaError
from exp4_exact.arithmetic.node import Node
from exp4_exact.formula.number import Relation
from exp4_exact.formula.vector import Relations
from proofs_numeric.claims.rounds import History, Rounds, may_remember
from proofs_numeric.claims.scopes import Game, Mean, Path, Sum, require_only
from proofs_numeric.user_code import blamed_on_user

Scope = Literal["history", "step", "path", "instance"]

EXPERT_NAMES, ACTION_NAMES = ("m", "j", "expert"), ("i", "a", "action")


@dataclass(frozen=True, eq=False)
class Statement:
    """One relation of a claim. A history's has its round `t`, and a step's its `action` too."""

    relation: Relation
    indices: Mapping[str, int]
    part: str | None = None
    t: int | None = None
    action: int | None = None


@dataclass(frozen=True, eq=False)
class Claim:
    """Made by the decorators below. With `slack` off, only the verdict is sought."""

    function: Callable[..., Any]
    scope: Scope
    name: str
    slack: bool = True

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    def __call__(self, *arguments: Any) -> Any:
        """Lets one claim build on another."""
        return self.function(*arguments)

    def statements(self, rounds: Rounds) -> list[Statement]:
        with blamed_on_user(f"claim {self.name}"):
            if self.scope in ("path", "instance"):
                subject, kind = (Path(rounds), Sum) if self.scope == "path" else (Game(rounds), Mean)
                statements = list(self._about(subject))
                require_only(kind, _sides(statements))
                return statements
            statements = [statement for history in rounds for statement in self._in_round(history)]
            if may_remember(self.function):
                rounds.refuse_memory(_sides(statements), lambda history: _sides(self._in_round(history)))
            return statements

    def _in_round(self, history: History) -> list[Statement]:
        if self.scope == "history":
            return list(self._about(history, t=int(history.t)))
        under_each = history.for_each_step(lambda step: list(self._about(step, t=int(history.t), action=step.A)))
        return [statement for statements in under_each for statement in statements]

    def _about(self, subject: Any, **place: int) -> Iterator[Statement]:
        ranges = [subject.experts if name in EXPERT_NAMES else subject.actions for name in self._index_names]
        for values in product(*ranges):
            indices = dict(zip(self._index_names, values, strict=True))
            for part, relation in _relations(self.function(subject, *values)):
                yield Statement(relation, indices, part, **place)

    @cached_property
    def _index_names(self) -> list[str]:
        parameters = list(inspect.signature(self.function).parameters.values())[1:]
        names = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
        if unknown := [name for name in names if name not in EXPERT_NAMES + ACTION_NAMES]:
            raise FormulaError(
                f"what does {unknown[0]!r} range over? Name it m, j or expert for every expert, "
                "or i, a or action for every action"
            )
        return names


class Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[..., Any], *, name: str | None = None, slack: bool = True) -> Claim: ...
    @overload
    def __call__(self, *, name: str | None = None, slack: bool = True) -> Callable[[Callable[..., Any]], Claim]: ...


def _decorator(scope: Scope) -> Decorator:
    def decorate(function: Callable[..., Any] | None = None, *, name: str | None = None, slack: bool = True) -> Any:
        if function is None:
            return partial(decorate, name=name, slack=slack)
        if not callable(function):
            raise FormulaError(f"@{scope}_claim goes on a function; to name the claim, write @{scope}_claim(name=…)")
        return Claim(function, scope, name or getattr(function, "__name__", "claim"), slack)

    return decorate


history_claim = _decorator("history")
"""For every history: the function gets a `History`, and may take conditional expectations."""
step_claim = _decorator("step")
"""For every history and every supported action: the function gets the `Play`, which is the round after the draw."""
path_claim = _decorator("path")
"""For every path: the function gets a `Path`, and may sum over rounds."""
instance_claim = _decorator("instance")
"""For the instance: the function gets a `Game`, with the regret and other expectations."""


def _relations(returned: Any, part: str | None = None) -> Iterator[tuple[str | None, Relation]]:
    if isinstance(returned, Relation):
        yield part, returned
    elif isinstance(returned, Relations) and len(returned) > 1:
        yield from (
            (f"{part}, entry {index}" if part else f"entry {index}", each) for index, each in enumerate(returned)
        )
    elif isinstance(returned, Mapping):
        for name, value in returned.items():
            yield from _relations(value, str(name))
    elif isinstance(returned, Iterable) and not isinstance(returned, str):
        for value in returned:
            yield from _relations(value, part)
    else:
        found = "nothing" if returned is None else f"a {type(returned).__name__}"
        raise FormulaError(f"a claim must return a comparison of exact numbers, such as lhs <= rhs, and gave {found}")


def _sides(statements: Iterable[Statement]) -> list[Node]:
    return [side.node for statement in statements for side in (statement.relation.lhs, statement.relation.rhs)]
