"""The round itself, run once on vectors of unknown length. What it computes becomes the statement's definitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import partial
from typing import Any

from exp4_exact.config import Exp4
from exp4_exact.errors import FormulaError
from exp4_exact.formula.functions import log
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.number_or_vector import as_numbers
from exp4_exact.formula.vector import Vector
from exp4_exact.round import PARTS, Rule
from exp4_exact.stages import Setting
from exp4_exact.state import State
from proofs_numeric.prover.front.indexed_terms import Position, Variable, symbol, term_of
from proofs_numeric.prover.front.inspection import require_formula
from proofs_numeric.prover.front.refusals import NO_LOOPS, Inexpressible, MemoryFound, call_users, refuse, watching
from proofs_numeric.prover.front.unknown_length import AnyIndex, AnyMatrix, AnyVector, IndexRange, Opaque
from proofs_numeric.prover.kernel.language import Process, Term, words_in

ANY = "any"
STAND_INS = {"eta": Fraction(1, 2), "gamma": Fraction(1, 4), "delta": Fraction(1, 4)}  # To have `Exp4` check the rest.
OF_ONE_ROUND = {"t", "advice", "x", "Q"}


@dataclass(frozen=True)
class Coverage:
    """What a proof is to cover: an algorithm, with each of η, γ and δ that it leaves out, at these shapes."""

    algorithm: Exp4
    k: int | None = None
    M: int | None = None
    is_any_prior: bool = False
    keeps_defaults: bool = False  # What is left out has its default, as in `check`.

    @property
    def open(self) -> list[str]:
        given, variant = self.algorithm.parameters, self.algorithm.variant
        if self.keeps_defaults:
            return []
        can_read_gamma = variant.has_gamma or self.algorithm.own_code or callable(given.eta)
        has_no_mixing = isinstance(given.gamma, Fraction) and given.gamma == 0
        wanted = {"eta": not variant.rate_follows_gamma or has_no_mixing, "gamma": can_read_gamma, "delta": True}
        return [name for name, is_wanted in wanted.items() if is_wanted and getattr(given, name) is None]

    @property
    def prior(self) -> Sequence[Fraction] | None:
        return None if self.is_any_prior else self.algorithm.parameters.prior

    def small_rule(self) -> Rule:
        """Raises `InputError` if the parameters do not go together."""
        stand_ins = {name: STAND_INS[name] for name in self.open}
        M = self.M or (len(prior) if (prior := self.algorithm.parameters.prior) else 2)
        return self.algorithm.with_parameters(**stand_ins).rule(2, self.k or 2, M)


@dataclass(frozen=True, eq=False, kw_only=True)
class AnyRule(Rule):
    """Its n, k and M are symbols."""

    action_axis: IndexRange
    expert_axis: IndexRange

    # Exact numbers need no shift of the losses, and the kernel proves for itself that Q is a distribution.
    ignores_scale = keeps_weights_positive = False

    @property
    def actions(self) -> Any:
        return Opaque(NO_LOOPS) if self.action_axis.size is None else range(self.action_axis.size)

    @property
    def experts(self) -> Any:
        return Opaque(NO_LOOPS) if self.expert_axis.size is None else range(self.expert_axis.size)

    def for_each_expert(self, value: Any) -> Vector:
        return AnyVector(self.expert_axis, lambda _: number(value))

    def one_hot(self, action: Any) -> Vector:
        return AnyVector(self.action_axis, partial(self.action_axis.same, self.action_axis.position(action)))

    def sized(self, returned: Any, part: str, index: str) -> Any:
        axis = self.action_axis if index == "action" else self.expert_axis
        if isinstance(vector := as_numbers(returned), AnyVector) and vector.axis == axis:
            return vector
        if not isinstance(vector, Vector) or len(vector) != len(axis.positions()):
            raise FormulaError(f"{part} must return a vector or a list with one number for each {index}")
        return AnyVector(axis, lambda position: axis.spread(position, list(vector)))

    def advice_in(self, t: Variable) -> AnyMatrix:
        return AnyMatrix(self.expert_axis, self.action_axis, partial(symbol, "advice", t))

    def over_actions(self, word: str, *at: Position) -> AnyVector:
        return AnyVector(self.action_axis, partial(symbol, word, *at))

    def over_experts(self, word: str, *at: Position) -> AnyVector:
        return AnyVector(self.expert_axis, partial(symbol, word, *at))


class AnyAlgorithm:
    """The definitions of an algorithm, and a rule whose η and γ refer to them."""

    def __init__(self, coverage: Coverage):
        self.coverage, small = coverage, coverage.small_rule()
        self.definitions: dict[str, tuple[tuple[str, ...], Term]] = {}
        self.changing: set[str] = set()  # Which of η and γ change from round to round.
        with watching():
            if small.remember:
                refuse("a learner with memory cannot be followed for every horizon; check it on an instance")
            if "normalise" in small.variant.departs and not small.stores_weights:
                refuse("your own normalise cannot be followed for every horizon; give the next weights with update=")
        self.rule = self._any_rule(small)
        try:
            self._define(by_cases=False)
        except Inexpressible:
            if not (coverage.k and coverage.M):
                raise
            self._define(by_cases=True)

    def _any_rule(self, small: Rule) -> AnyRule:
        coverage = self.coverage
        values: dict[str, Any] = {each.name: getattr(small, each.name) for each in fields(Rule)}
        values |= {"n": symbol("n"), "k": symbol("k", known_value=coverage.k), "M": symbol("M", known_value=coverage.M)}
        parts: dict[str, Any] = {name: _on_a_copy(part) for name in PARTS if (part := getattr(small.variant, name))}
        values |= {name: _on_a_copy(part) for name in ("rate", "gamma") if (part := getattr(small, name))}
        values["variant"] = replace(small.variant, **parts)
        opened = {"eta": {"rate": lambda _: symbol("eta")}, "gamma": {"gamma": lambda _: symbol("gamma")}}
        for name in coverage.open:
            values |= opened.get(name, {name: symbol(name)})
        rule = AnyRule(**values, action_axis=IndexRange("i", coverage.k), expert_axis=IndexRange("m", coverage.M))
        return (
            replace(rule, prior=rule.over_experts("prior"))
            if coverage.is_any_prior or small.prior is not None
            else rule
        )

    def _define(self, by_cases: bool) -> None:
        with watching():
            first, again = (_Run(self.rule, by_cases) for _ in range(2))
            if first.definitions != again.definitions:
                raise MemoryFound
        self.definitions, self.changing, self._parameters = first.definitions, first.changing, first.parameters

    def parameter(self, name: str, t: Variable) -> Number:
        """η or γ in round t."""
        if name not in self._parameters:
            refuse(f"a formula needs {name}, and none was given to {self.rule.variant.name}")
        return self._parameters[name](t)

    def words(self, terms: Iterable[Term]) -> set[str]:
        """Of the definitions and the terms."""
        return words_in(*terms, *[term for _, term in self.definitions.values()])

    def process(self, words: set[str]) -> Process:
        """With what is assumed of each parameter among the words."""
        coverage = self.coverage
        is_a_share = self.rule.variant.mixes_uniformly and "gamma" in words
        assumptions: list[Term] = [("<", ("gamma",), ("number", "1"))] * is_a_share
        sizes = (("k", coverage.k), ("M", coverage.M))
        assumptions += [("==", (name,), ("number", str(size))) for name, size in sizes if size]
        prior = coverage.prior or ()
        assumptions += [("==", ("prior", f"m={m}"), ("number", str(share))) for m, share in enumerate(prior)]
        return Process(coverage.k, coverage.M, tuple(assumptions), self.definitions)


class _Run:
    """One round from any weights Q. With `by_cases`, it is played once for each action of a fixed shape."""

    def __init__(self, rule: AnyRule, by_cases: bool):
        self.definitions: dict[str, tuple[tuple[str, ...], Term]] = {}
        self.parameters: dict[str, Callable[[Variable], Number]] = {}
        self.changing: set[str] = set()
        self.rule, self.by_cases = rule, by_cases
        self.w, self.t, self.a, self.i, self.m = w, t, a, i, m = [Variable(sort) for sort in "wtiim"]
        call_users(self._play, w, t, a, i, m)

    def _play(self, w: Variable, t: Variable, a: Variable, i: Variable, m: Variable) -> None:
        rule, now, advice = self.rule, symbol("t", t), self.rule.advice_in(t)
        setting = Setting(rule, now, advice)
        self._parameter("eta", "rate", setting.eta)
        if rule.gamma:
            self._parameter("gamma", "exploration", setting.gamma)
        self._add("first_Q", [m], _at(rule.weights(rule.first_state, 1, self._no_advice()), m))

        # Any losses that give the weights Q are these plus a constant, which the normalising cancels.
        Q = rule.over_experts("Q", w, t)
        relative = Q if rule.prior is None else Q / rule.prior
        self._add("L", [w, t, m], _at(-log(relative) / self.parameters["eta"](t), m), is_users=False)
        state = State(rule.over_experts("L", w, t), None, rule.first_state.memory)
        before = rule.distribution(state, advice, now, Q=Q)
        before.eta = self.parameters["eta"](t)
        self._add("P", [w, t, i], _at(before.P, i))
        before.P = rule.over_actions("P", w, t)

        x = rule.over_actions("x", t)
        actions: Sequence[Any] = rule.actions if self.by_cases else [AnyIndex(rule.action_axis, a)]
        steps = [rule.update(before, action, x[action]) for action in actions]
        self._add("X_hat", [w, t, a, i], self._chosen([_at(step.X_hat, i) for step in steps]))
        self._add("X_tilde", [w, t, a, m], self._chosen([_at(step.X_tilde, m) for step in steps]))
        for step in steps:
            step.X_hat, step.X_tilde = rule.over_actions("X_hat", w, t, a), rule.over_experts("X_tilde", w, t, a)
        constant = replace(rule, rate=lambda _: before.eta) if "eta" not in self.changing else rule
        following = [constant.weights(rule.next_state(step), now + 1, self._no_advice()) for step in steps]
        self._add("next_Q", [w, t, a, m], self._chosen([_at(each, m) for each in following]), rule.stores_weights)
        if rule.stores_weights:
            del self.definitions["L"]

    def _no_advice(self) -> Any:
        return Opaque("a rate that reads the advice cannot be followed from round to round; check it on an instance")

    def _chosen(self, values: list[Number]) -> Number:
        return self.rule.action_axis.spread(self.a, values) if self.by_cases else values[0]

    def _parameter(self, name: str, word: str, value: Number) -> None:
        term = term_of(value, {self.t: "t0"})
        if words_in(term) & OF_ONE_ROUND:
            self.changing.add(name)
        elif term[0] in ("number", name):
            self.parameters[name] = lambda _: value
            return
        is_changing = name in self.changing
        self._add(word, [self.t] * is_changing, value)
        self.parameters[name] = lambda t: symbol(word, *[t] * is_changing)

    def _add(self, name: str, parameters: list[Variable], value: Number, is_users: bool = True) -> None:
        names = {self.w: "w0", self.t: "t0", self.a: "i0", self.i: "i1", self.m: "m0"}
        term = term_of(value, {variable: names[variable] for variable in parameters})
        if is_users and "L" in words_in(term):
            refuse("the cumulative losses cannot be followed for every horizon; use the weights Q")
        self.definitions[name] = tuple(names[variable] for variable in parameters), term


def _on_a_copy(part: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """As in a run, what a part assigns to the round ends with its call."""
    require_formula(part)
    return lambda r: call_users(part, copy(r) if isinstance(r, Setting) else r)


def _at(vector: Any, index: Variable) -> Number:
    entry: Number = vector.at(index)
    return entry
