"""Checking a certificate. Nothing in it is believed, and nothing in it is run.

    {"format": "exp4-exact certificate", "version": 1,
     "process": {"k", "M", "assumptions": [COMPARISON], "definitions": [[NAME, [PARAMETER], TERM]]},
     "in_losses": BOOLEAN,
     "steps": [["symbol", KIND, [PARAMETER], FORM, SIGN] or [RULE, ARGUMENT, …]],
     "claims": [{"name", "parts": [{"variables", "drawn", "premises", "conclusion", "facts": [STEP]}]}]}

A FORM is a list of [COEFFICIENT, [[SYMBOL, [INDEX], EXPONENT]]]. A fact or a defined symbol is the number of its step.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

from .elementary import define
from .indexed_sums import BASIC, Atom, Form, Index, OverLimit, Rejected, Symbol, allowance, require, spend
from .inference import RULES, Fact, Theory
from .language import RATIONAL, VARIABLE, Names, Process, Proposition, Term

FORMAT, VERSION = "exp4-exact certificate", 1
MOST_WORK, MOST_STEPS, GREATEST_DEPTH, GREATEST_SHAPE = 500_000, 20_000, 150, 100
MOST_VARIABLES_OR_PREMISES = 32
SUPPORTED = re.compile(r"i[0-9]{1,4}@w[0-9]{1,4},t[0-9]{1,4}")
SUMMED = re.compile(r"[WTMI][0-9]")

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Theorem:
    """What a certificate proves: each claim's propositions, with the facts that they end in."""

    process: Process
    claims: dict[str, list[tuple[Proposition, list[Fact]]]]
    steps: int
    theory: Theory  # With `facts`, the result of every step, it lets the proof be written out.
    facts: tuple[Fact, ...]


def verified(certificate: Any) -> Theorem:
    """Raises `Rejected` unless every step follows, and every claim is proved."""
    require(isinstance(certificate, dict) and certificate.get("format") == FORMAT, "it is not a certificate")
    require(certificate.get("version") == VERSION, f"its format is not version {VERSION}, the one that is known here")
    try:
        with allowance(MOST_WORK):
            return _Verifier(certificate).theorem()
    except RecursionError:
        raise OverLimit("it is nested too deeply") from None
    except (LookupError, TypeError, ValueError) as error:
        raise Rejected("it is malformed") from error


def _a(kind: type[Kind], value: Any) -> Kind:
    if type(value) is not kind:
        raise TypeError(kind)
    return value


def _term(data: Any, depth: int = 0) -> Term:
    spend(len(_a(list, data)))
    if depth > GREATEST_DEPTH:
        raise OverLimit("a formula is nested too deeply")
    return (_a(str, data[0]), *[each if type(each) is str else _term(each, depth + 1) for each in data[1:]])


def _rational(text: Any) -> Fraction:
    require(RATIONAL.fullmatch(text), "a number is misspelt")
    return Fraction(text)


def _few(data: Any) -> list[Any]:
    if len(_a(list, data)) > MOST_VARIABLES_OR_PREMISES:
        raise OverLimit("there are too many variables or premises in one place")
    return list(data)


def _variables(data: Any) -> tuple[Index, ...]:
    require(all(map(VARIABLE.fullmatch, _few(data))), "a variable is misspelt")
    return tuple(data)


def _process(data: Any) -> Process:
    for size in (data["k"], data["M"]):
        require(size is None or 2 <= _a(int, size) <= GREATEST_SHAPE, f"k and M must be from 2 to {GREATEST_SHAPE}")
    definitions = {_a(str, name): (_variables(names), _term(term)) for name, names, term in data["definitions"]}
    require(len(definitions) == len(data["definitions"]), "a name is defined twice")
    return Process(data["k"], data["M"], tuple(map(_term, data["assumptions"])), definitions)


class _Verifier:
    def __init__(self, certificate: dict[str, Any]):
        self.certificate = certificate
        self.theory = Theory(_process(certificate["process"]), _a(bool, certificate["in_losses"]))
        self.made: list[Fact | Symbol] = []

    def theorem(self) -> Theorem:
        if len(steps := _a(list, self.certificate["steps"])) > MOST_STEPS:
            raise OverLimit(f"it has more than {MOST_STEPS:,} steps")
        for step in steps:
            try:
                self.made.append(self.step(*_a(list, step)))
            except Rejected as error:
                raise type(error)(f"step {len(self.made)}: {error}") from None
        require(self.theory.is_sound, "the algorithm is not shown to be sound")
        for name, (
            parameters,
            _,
        ) in self.theory.process.definitions.items():  # Even what is unused must have a meaning.
            self.theory.defined(name, *parameters)
        for assumption in self.theory.process.assumptions:
            self.theory.compared(assumption, {})
        listed = _a(list, self.certificate["claims"])
        claims = {_a(str, claim["name"]): list(map(self.part, _a(list, claim["parts"]))) for claim in listed}
        require(claims and len(claims) == len(listed), "it has no claim, or two of one name")
        require(all(claims.values()), "a claim states nothing")
        facts = tuple(each for each in self.made if isinstance(each, Fact))
        return Theorem(self.theory.process, claims, len(steps), self.theory, facts)

    def part(self, data: Any) -> tuple[Proposition, list[Fact]]:
        drawn, premises = tuple(_a(list, data["drawn"])), tuple(map(_term, _few(data["premises"])))
        proposition = Proposition(_variables(data["variables"]), drawn, premises, _term(data["conclusion"]))
        self.theory.check(proposition, facts := self.facts(data["facts"]))
        return proposition, facts

    def step(self, name: str, *data: Any) -> Fact | Symbol:
        if name == "symbol":
            kind, parameters, terms, sign = data
            body = self.form(terms)
            symbol = define(kind, _variables(parameters), body, self.theory.sign(body))
            require(symbol.sign == sign, "the sign of a symbol is not proved")
            return symbol
        require(name in RULES, "there is no such rule")
        readers = {"Form": self.form, "Symbol": self.symbol, "Index": self.index, "Names": self.names, "Term": _term}
        readers |= {"Fact": self.fact, "list[Fact]": self.facts, "str": self.text, "int": self.whole}
        kinds = [kind for parameter, kind in RULES[name].__annotations__.items() if parameter != "return"]
        return RULES[name](self.theory, *[readers[kind](each) for kind, each in zip(kinds, data, strict=True)])

    def text(self, data: Any) -> str:
        return _a(str, data)

    def whole(self, data: Any) -> int:
        require(_a(int, data) >= 0, "a number is negative")
        return int(data)

    def fact(self, data: Any) -> Fact:
        return _a(Fact, self.made[self.whole(data)])

    def facts(self, data: Any) -> list[Fact]:
        facts = list(map(self.fact, _a(list, data)))
        spend(sum(1 + len(fact.form.terms) + len(fact.given) for fact in facts))
        return facts

    def symbol(self, data: Any) -> Symbol:
        return BASIC[data] if type(data) is str else _a(Symbol, self.made[self.whole(data)])

    def index(self, data: Any) -> Index:
        is_free = VARIABLE.fullmatch(data) or SUPPORTED.fullmatch(data) or self.theory.process.is_constant(data)
        require(is_free, "an index is misspelt")
        return str(data)

    def names(self, data: Any) -> Names:
        return {self.index(u): self.index(v) for u, v in _a(dict, data).items()}

    def form(self, data: Any) -> Form:
        products = (Form.of(map(self.atom, _a(list, atoms)), _rational(c)) for c, atoms in _a(list, data))
        return Form(term for each in products for term in each.terms.items())

    def atom(self, data: Any) -> Atom:
        name, listed, power = data
        symbol, exponent = self.symbol(name), _rational(power)
        indices = tuple(v if SUMMED.fullmatch(v) else self.index(v) for v in _a(list, listed))
        require([v[0].lower() for v in indices] == [v[0] for v in symbol.parameters], "a symbol has other indices")
        require(symbol.sign or exponent.denominator == 1, "a root of what may be negative")
        return symbol, indices, exponent.numerator if exponent.denominator == 1 else exponent
