"""One path, played in exact arithmetic, with the value of any term of the notation along it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any

from exp4_exact import Enclosure, Instance, Matrix, Number, Real, Vector
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.operations import OPERATIONS
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.round import Rule
from exp4_exact.stages import Round, Step
from exp4_exact.writing.decimals import is_tight, is_tower
from proofs_numeric.explanation.numerals import MOST_ENTRIES, brief
from proofs_numeric.notation.term_writer import AFTER_THE_DRAW, ONE
from proofs_numeric.prover.kernel.language import Term

DIGITS, MOST_BITS_OF_A_PATH = 12, 1024
NOW = "now"  # The key of the current round, which parameters and memory do not name.
ATTRIBUTES = {"L": "losses"}

Indices = Mapping[str, int]


class PathValues:
    """`actions` may stop early: the round after them can still be asked about."""

    def __init__(self, rule: Rule, instance: Instance, actions: Sequence[int]):
        self.rule, self.instance, self.actions = rule.traced, instance, tuple(actions)
        for self.exact in ladder(DIGITS, MOST_BITS_OF_A_PATH):
            self._play(self.exact)
            if all(map(_is_sharp, self.values(self._before[-1].Q))):
                break

    def _play(self, exact: Exact) -> None:
        rule, first = self.rule, self.rule.first_state
        state = first.with_numbers(Number(exact, each.value_in(exact)) for each in first.numbers())
        self._before: list[Round] = []
        self.step: Callable[[int, int], Step] = cache(self._step)
        self.next_Q: Callable[[int, int], Vector] = cache(self._next_Q)
        for t in range(1, min(len(self.actions) + 1, self.instance.n) + 1):
            self._before.append(rule.distribution(state, self._advice(t), t))
            if t <= len(self.actions):
                state = rule.next_state(self.step(t, self.actions[t - 1]))

    def before(self, t: int) -> Round:
        return self._before[t - 1]

    def _advice(self, t: int) -> Matrix:
        rows = self.instance.advice[min(t, self.instance.n) - 1]
        return Matrix([Number(self.exact, entry) for entry in row] for row in rows)

    def _step(self, t: int, action: int) -> Step:
        return self.rule.update(self.before(t), action, Number(self.exact, self.instance.rewards[t - 1][action]))

    def _next_Q(self, t: int, action: int) -> Vector:
        return self.rule.weights(self.rule.next_state(self.step(t, action)), t + 1, self._advice(t + 1))

    def values(self, vector: Vector) -> list[Real]:
        return [entry.value_in(self.exact) for entry in vector]

    def supported(self, t: int) -> list[int]:
        return [action for action, P in enumerate(self.values(self.before(t).P)) if sign_of(P) & signs.POSITIVE]

    def range_of(self, index: str) -> range:
        sizes = {"m": range(self.instance.M), "i": range(self.instance.k), "t": range(1, self.instance.n + 1)}
        return sizes[index[0]]

    def value(self, term: Term, at: Indices) -> Real:
        """Of any term but an expectation over paths."""
        exact = self.exact
        match term:
            case ("number", text):
                return Fraction(text)
            case (name, *arguments) if name in OPERATIONS:
                result: Real = getattr(exact, name)(*[self.value(each, at) for each in arguments])
                return result
            case ("sum" | "greatest" as name, index, body):
                entries = [self.value(body, with_index(at, index, each)) for each in self.range_of(index)]
                return reduce(exact.add if name == "sum" else exact.max, entries)
            case ("played", _, t, action, body):
                return self.value(body, {**at, action: self.actions[at[t] - 1]})
            case ("expect", w, t, action, body):
                weighted = ("mul", ("P", w, t, action), body)
                return reduce(exact.add, [self.value(weighted, {**at, action: a}) for a in self.supported(at[t])])
            case ("same m" | "same i", u, v):
                return Fraction(_place(u, at) == _place(v, at))
        value: Real = self._symbol(term[0], term[1:], at).value_in(exact)
        return value

    def _symbol(self, name: str, indices: Sequence[str], at: Indices) -> Any:
        t = at.get(NOW, 1)
        if name == "named":
            found = self.before(t).memory[indices[0]]
            return found[_place(indices[1], at)] if indices[1:] else found
        places = [_place(index, at) for index in indices if index[0] in "mi"]
        if name == "x":
            found = Vector(self.instance.rewards[t - 1])
        elif name == "final_Q":
            found = self.next_Q(self.instance.n, self.actions[-1])
        elif name in AFTER_THE_DRAW:
            action, *places = places
            found = self.next_Q(t, action) if name == "next_Q" else getattr(self.step(t, action), name)
        else:
            found = getattr(self.before(t), ATTRIBUTES.get(name, name))
        return reduce(lambda array, place: array[place], places, found)

    def with_numbers(self, term: Term, at: Indices) -> Term:
        """The term with a numeral for each symbol. Sums over actions and experts are written out."""
        match term:
            case ("number", _):
                return term
            case ("mul", a, b):
                a, b = self.with_numbers(a, at), self.with_numbers(b, at)
                return b if a == ONE else a if b == ONE else ("mul", a, b)
            case ("where" | "defined", *_) | (
                "sub",
                ("number", "1"),
                ("X_hat" | "X_tilde", *_),
            ):  # L̂ and L̃ are symbols.
                pass
            case (name, *arguments) if name in OPERATIONS:
                return name, *[self.with_numbers(each, at) for each in arguments]
            case ("sum", index, body) if index[0] != "t":
                shown = self.range_of(index)[:MOST_ENTRIES]
                terms = [self.with_numbers(body, {**at, index: each}) for each in shown]
                return reduce(lambda a, b: ("add", a, b), terms + [("…",)] * (shown != self.range_of(index)))
            case ("same m" | "same i", _, _):
                return "number", str(self.value(term, at))
        return "numeral", brief(self.value(term, at))


def with_index(at: Indices, index: str, place: int) -> Indices:
    return {**at, index: place, **({NOW: place} if index[0] == "t" else {})}


def _place(index: str, at: Indices) -> int:
    return at[index] if index in at else int(index.partition("=")[2])


def _is_sharp(value: Real) -> bool:
    return is_tight(value, DIGITS, relative=True) or (isinstance(value, Enclosure) and is_tower(value))
