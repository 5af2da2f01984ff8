"""Statements as data, and their meaning.

A term is a nested tuple that begins with a word:

| term | meaning |
|---|---|
| `("number", "1/2")` | a rational |
| `("Q", w, t, m)`, `("x", t, i)`, … | a symbol of `READABLE`, the reward, or a definition, at those indices |
| `("add", a, b)`, … | an operation of `ARITY` |
| `("sum", v, a)`, `("greatest", v, a)` | Σ_v a, and max_v a |
| `("mean", w, a)` | the expectation of a over the paths w |
| `("expect", w, t, i, a)` | Σ_i P_i a, over the actions with P_i > 0 in round t of path w |
| `("played", w, t, i, a)` | a, with i the action that path w plays in round t |

A comparison is `("<=", a, b)`, `("<", a, b)`, `("==", a, b)` or `("finite", a)`.

An exact 0 times anything is 0. Any other division by 0, and a logarithm or root outside its domain, is undefined.
So a term means two polynomials: a `doubt` that is never negative, and a `value` that is right wherever the doubt is 0.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from .elementary import abstracted, define, exp, factored, given_that, greatest, indicator, log, power
from .indexed_sums import (
    ADVICE,
    ANY_SIGN,
    CHANCE,
    DRAWN,
    FINAL_WEIGHT,
    ONE,
    OUTCOME,
    PARAMETERS,
    POSITIVE,
    PRIOR,
    ROUND,
    SAME,
    SIZES,
    VOTE,
    WEIGHT,
    ZERO,
    Form,
    Index,
    Rejected,
    as_form,
    require,
    spend,
)

Term: TypeAlias = tuple[Any, ...]
Names: TypeAlias = Mapping[Index, Index]  # The kernel's index for each variable of a term.
Override: TypeAlias = Callable[[str, list[Index]], Form | None]  # Another value for a symbol, or None.

READABLE = {symbol.kind: symbol for symbol in (SIZES["t"], SIZES["m"], SIZES["i"], SAME["m"], SAME["i"], *PARAMETERS)}
READABLE |= {symbol.kind: symbol for symbol in (ROUND, PRIOR, ADVICE, WEIGHT, VOTE, FINAL_WEIGHT)}
ARITY = dict.fromkeys(("neg", "reciprocal", "square", "sqrt", "exp", "log", "defined"), 1)
ARITY |= dict.fromkeys(("add", "sub", "mul", "pow", "min", "max"), 2) | {"where": 3}
BINDERS = ("sum", "greatest", "mean", "expect", "played")
DEFINABLE = ("rate", "exploration", "first_Q", "L", "P", "X_hat", "X_tilde", "next_Q")
DIVISORS = ("P", "rate")  # Each is kept as one product, so that it cancels when it is divided by.
VARIABLE = re.compile(r"[wtmi][0-9]{1,4}")
CONSTANT = re.compile(r"([mi])=(0|[1-9][0-9]{0,3})")
RATIONAL = re.compile(r"-?[0-9]{1,1300}(/[1-9][0-9]{0,1300})?")


class Sense(NamedTuple):
    value: Form
    doubt: Form = ZERO


class Inequality(NamedTuple):
    """`form` ≥ 0, > 0 or = 0."""

    form: Form
    relation: str = ">="


@dataclass(frozen=True)
class Proposition:
    """For all values of the `variables`, the `conclusion` is defined and true wherever the `premises` are true.

    With `drawn` = (w, t, i), that is claimed only where P_i > 0 in round t of path w.
    """

    variables: tuple[Index, ...]
    drawn: tuple[Index, ...]
    premises: tuple[Term, ...]
    conclusion: Term


@dataclass(frozen=True)
class Process:
    """An algorithm, and what is assumed of its parameters. k and M are None where they are left open.

    A definition has parameters and a term, which may use earlier definitions. Three of them say how a run goes:
    Q starts as `first_Q`(m), the action is drawn from `P`(w, t, i), and action i takes Q to `next_Q`(w, t, i, m).
    """

    k: int | None
    M: int | None
    assumptions: tuple[Term, ...]
    definitions: Mapping[str, tuple[tuple[Index, ...], Term]]

    def is_constant(self, index: str) -> bool:
        match = CONSTANT.fullmatch(index)
        return match is not None and int(match[2]) < ((self.M if match[1] == "m" else self.k) or 0)


def words_in(*terms: Term) -> set[str]:
    return {word for term in terms for word in (term[0], *words_in(*[a for a in term if isinstance(a, tuple)]))}


def _is_about_one_round(term: Term, known: set[str]) -> bool:
    if term[0] in BINDERS:
        return term[0] in ("sum", "greatest") and term[1][0] in "mi" and _is_about_one_round(term[2], known)
    return all(_is_about_one_round(a, known) for a in term[1:]) if term[0] in ARITY else term[0] in known


class Interpreter:
    """Gives terms their meaning. `in_losses` makes the outcome the loss, not the reward: either is in [0, 1]."""

    def __init__(self, process: Process, in_losses: bool):
        self.process, self.in_losses = process, in_losses
        self.signs: dict[Form, int] = {}  # What has been proved of the bodies of symbols.
        self._defined: dict[tuple[str, ...], Sense] = {}
        known = {"number", "x", *READABLE} - {"final_Q"}
        for name, (parameters, term) in process.definitions.items():
            require(name in DEFINABLE, "there is no such quantity to define")
            require(len(set(parameters)) == len(parameters), f"{name} has one parameter twice")
            require(_is_about_one_round(term, known), f"the definition of {name} reads more than its round")
            known.add(name)

    def sign(self, body: Form) -> int:
        return max(body.sign, self.signs.get(body, ANY_SIGN))

    def as_product(self, u: Form) -> Form:
        """u, with a symbol for what is not a product in it."""
        require(u.terms, "P or the rate is 0")
        if u.is_product:
            return u
        shared, rest = factored(u, ANY_SIGN)
        parameters, body, indices = abstracted(rest)
        return shared * define("value", parameters, body, self.sign(body))(*indices)

    def _known_sign(self, u: Form) -> int:
        return u.sign or self.sign(abstracted(factored(u, POSITIVE)[1])[1])

    def sense(self, term: Term, names: Names, override: Override | None = None) -> Sense:
        spend(1)
        require(isinstance(term, tuple), "a term is misspelt")
        word, *rest = term
        if word == "number":
            require(len(rest) == 1 and RATIONAL.fullmatch(rest[0]), "a number is misspelt")
            return Sense(as_form(Fraction(rest[0])))
        if word in ARITY:
            require(len(rest) == ARITY[word], f"{word} takes {ARITY[word]} arguments")
            return self._by_cases(word, [self.sense(argument, names, override) for argument in rest])
        if word in BINDERS:
            require(override is None or word in ("sum", "greatest"), "a potential reads more than the weights")
            return self._bound(word, rest[:-2], rest[-2], rest[-1], names, override)
        require(all(v in names or self.process.is_constant(v) for v in rest), f"an index of {word} is not bound")
        indices = [names.get(v, v) for v in rest]
        if override and (value := override(word, indices)) is not None:
            return Sense(value)
        if word == "x":
            return Sense(1 - OUTCOME(*indices) if self.in_losses else OUTCOME(*indices))
        return Sense(READABLE[word](*indices)) if word in READABLE else self.defined(word, *indices)

    def defined(self, name: str, *indices: Index) -> Sense:
        if (name, *indices) not in self._defined:
            require(name in self.process.definitions, f"{name} is not defined")
            parameters, term = self.process.definitions[name]
            require([v[0] for v in indices] == [v[0] for v in parameters], f"{name} has other indices")
            value, doubt = self.sense(term, dict(zip(parameters, indices, strict=True)))
            self._defined[name, *indices] = Sense(self.as_product(value) if name in DIVISORS else value, doubt)
        return self._defined[name, *indices]

    def playable(self, w: Index, t: Index, i: Index) -> Index:
        """The index to use for an action with P_i > 0. Where P is the vote, the normal form can know that it is so."""
        return f"{i}@{w},{t}" if self.defined("P", w, t, i).value == VOTE(w, t, i) else i

    def _bound(self, word: str, at: list[Index], variable: Index, body: Term, names: Names, override: Any) -> Sense:
        sort = {"mean": "w", "expect": "i", "played": "i"}.get(word, variable[0])
        require(VARIABLE.fullmatch(variable) and variable[0] == sort, f"{word} cannot bind {variable}")
        require(variable not in names and set(at) <= set(names), f"an index of {word} is bound twice, or not at all")
        require(len(at) == (2 if word in ("expect", "played") else 0), f"{word} has other indices")
        taken, place = {v.partition("@")[0] for v in names.values()}, [names[v] for v in at]
        index = next(v for number in count() if (v := f"{sort}{number}") not in taken)
        inner = self.playable(place[0], place[1], index) if place else index
        value, doubt = (u.at({inner: index}) for u in self.sense(body, {**names, variable: inner}, override))
        if word == "greatest":
            return Sense(greatest(value, index), doubt.sum(index))
        chance = self.defined("P", *place, index).value if place else CHANCE(index) if word == "mean" else ONE
        weight = DRAWN(*place, index) if word == "played" else chance
        return Sense((weight * value).sum(index), (indicator(chance) * doubt).sum(index))

    def _by_cases(self, word: str, arguments: list[Sense]) -> Sense:
        """f(a + σ b) = σ f(a + b) + (1 − σ) f(a), where σ says that two indices are equal."""
        same = [atom for each in arguments for atoms in each.value.terms for atom in atoms if atom[0] in SAME.values()]
        if not same or word in ("add", "sub", "neg", "mul", "square", "exp"):
            return self._operation(word, *arguments)
        sigma = Form.of([atom := min(same)])
        equal = self._by_cases(word, [Sense(given_that(atom, sigma * a), doubt) for a, doubt in arguments])
        apart = self._by_cases(word, [Sense(given_that(atom, a, False), doubt) for a, doubt in arguments])
        return Sense(*[sigma * u + (1 - sigma) * v for u, v in zip(equal, apart, strict=True)])

    def _operation(self, word: str, first: Sense, second: Sense = Sense(ZERO), third: Sense = Sense(ZERO)) -> Sense:  # noqa: B008
        (a, doubt_a), (b, doubt_b), (c, doubt_c) = first, second, third
        doubt = doubt_a + doubt_b
        match word:
            case "add":
                return Sense(a + b, doubt)
            case "sub":
                return Sense(a - b, doubt)
            case "neg":
                return Sense(-a, doubt)
            case "mul":
                return Sense(a * b, _unless_zero(doubt_a, b) + _unless_zero(doubt_b, a) + doubt_a * doubt_b)
            case "square":
                return Sense(a * a, doubt)
            case "reciprocal" | "log" if a == ZERO:
                return Sense(ZERO, ONE)
            case "reciprocal":
                return Sense(power(w := self.as_product(a), -1), doubt + 1 - power(w, 0))
            case "exp":
                return Sense(exp(a), doubt)
            case "log":
                return Sense(log(w := self.as_product(a)), doubt + 1 - indicator(w))
            case "sqrt":
                return self._root(first, Fraction(1, 2))
            case "pow" if b == ZERO:
                return Sense(ONE, doubt)
            case "pow" if (b.rational or 0) > 0:
                return self._root(Sense(a, doubt), Fraction(b.terms[()]))
            case "pow":
                logarithm = self._operation("log", Sense(a, doubt))
                return Sense(exp(b * logarithm.value), logarithm.doubt)
            case "max":
                return Sense(self._greater(a, b), doubt)
            case "min":
                return Sense(-self._greater(-a, -b), doubt)
            case "where":
                chosen = ONE if self._known_sign(a) == POSITIVE else ZERO if self._known_sign(-a) else indicator(a)
                return Sense(chosen * b + (1 - chosen) * c, doubt_a + chosen * doubt_b + (1 - chosen) * doubt_c)
        return Sense(ONE, doubt)  # defined(a) is 1 wherever a is not in doubt.

    def _root(self, base: Sense, exponent: Fraction) -> Sense:
        if not base.value.terms:
            return base
        ((atoms, c),) = (w := self.as_product(base.value)).terms.items()
        if c > 0 and all(symbol.sign for symbol, _, _ in atoms):
            return Sense(power(w, exponent), base.doubt)
        parameters, square, indices = abstracted(w * w)
        size = define("value", parameters, square)(*indices)
        return Sense(power(size, exponent / 2), base.doubt + indicator(-w))

    def _greater(self, a: Form, b: Form) -> Form:
        if self._known_sign(gap := a - b):
            return a
        if self._known_sign(-gap):
            return b
        return b + gap * indicator(gap) if gap.terms[min(gap.terms)] > 0 else a - gap * indicator(-gap)

    def compared(self, comparison: Term, names: Names) -> tuple[Inequality, Inequality]:
        """That both sides are defined, and what the comparison then says."""
        match comparison:
            case ("finite", term):
                return Inequality(-self.sense(term, names).doubt), Inequality(ZERO)
            case ("<=" | "<" | "==" as kind, lower, upper):
                value, doubt = self.sense(("sub", upper, lower), names)
                return Inequality(-doubt), Inequality(value, kind.replace("<", ">"))
        raise Rejected("a comparison is misspelt")

    def goals(self, proposition: Proposition) -> list[tuple[frozenset[Inequality], Inequality]]:
        """What must be proved, each with what may be assumed for it."""
        names, given, goals = {v: v for v in proposition.variables}, set(), []
        require(all(map(VARIABLE.fullmatch, names)), "a variable is misspelt")
        if proposition.drawn:
            w, t, i = proposition.drawn
            require({w, t} <= set(names) and (i in names or self.process.is_constant(i)), "the action is not bound")
            if i in names:
                names[i] = self.playable(w, t, i)
            given.add(Inequality(self.defined("P", w, t, names.get(i, i)).value, ">"))
        for comparison in (*proposition.premises, proposition.conclusion):
            is_defined, says = self.compared(comparison, names)
            goals.append((frozenset(given), is_defined))
            last = frozenset(given), says
            given.add(says)
        return [*goals, last]


def _unless_zero(doubt: Form, factor: Form) -> Form:
    """The doubt, wherever the factor is not 0."""
    return doubt * (power(factor, 0) if factor.is_product else factor * factor) if doubt.terms else ZERO
