"""The formulas of a claim, and of an algorithm's parts, found by running them on vectors of unknown length.

The prover's front end does the running. Here every parameter is a letter, and nothing is proved or assumed of it.
Code that loops over the actions or the experts is run again at the instance's k and M, if they are small.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from exp4_exact import Exp4, Number, Vector
from exp4_exact.formula.condition import Both, Either, Known, Not, Relation
from exp4_exact.round import Rule
from exp4_exact.stages import Setting
from exp4_exact.state import Memory, State
from exp4_exact.variants import reward_update
from proofs_numeric.claims.claim import EXPERT_NAMES, Claim
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.notation.typeset import Typeset
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, AnyRule, Coverage
from proofs_numeric.prover.front.claim_arguments import AnyGame, AnyPath, AnyRound, AnyStep, Viewpoint
from proofs_numeric.prover.front.indexed_terms import Variable, symbol, term_of
from proofs_numeric.prover.front.refusals import Inexpressible, MemoryFound, watching
from proofs_numeric.prover.front.unknown_length import AnyConditions, AnyIndex, AnyVector, Every, IndexRange
from proofs_numeric.prover.kernel.language import Term

LARGEST_WRITTEN_OUT = 12  # k × M, up to which a loop is written out term by term.
PATH, ROUND, DRAWN, ACTION, EXPERT = "w0", "t0", "i0", "i1", "m0"  # The indices in an algorithm's formulas.
IN_A_ROUND = TermWriter({PATH: "ω", ROUND: "t", DRAWN: "A"})

Result = TypeVar("Result")


@dataclass(frozen=True)
class TracedStatement:
    """One statement of a claim. `label` is its key, if the claim returns a dict."""

    label: str | None
    term: Term
    writer: TermWriter
    arguments: Mapping[str, str]  # The index for each of the claim's arguments m, i, …
    is_vector: bool  # Whether the claim returns it as one condition for each expert or action.

    @property
    def formula(self) -> Typeset:
        return self.writer(self.term)


@dataclass(frozen=True)
class Definition:
    """One line of an algorithm: `left` `relation` `right`, for every value of the `index` if it has one."""

    part: str
    left: Term
    right: Term
    index: str | None = None
    relation: str = "=="

    @property
    def formula(self) -> Typeset:
        return (IN_A_ROUND.with_index(self.index) if self.index else IN_A_ROUND)((self.relation, self.left, self.right))


def claim_statements(claim: Claim, k: int, M: int) -> list[TracedStatement]:
    """There are none if the claim cannot be written, as one with a running value or a list of rounds cannot."""
    return _at_any_shape(k, M, lambda sizes: list(_statements(claim, *sizes))) or []


def algorithm_definitions(rule: Rule) -> list[Definition]:
    """In the order of a round. A part that cannot be written is left out."""
    tracers = [_first_weights, _rate, _exploration, _vote, _estimate, _credit, _update, _memory]
    found = [_at_any_shape(rule.k, rule.M, lambda sizes, f=each: f(_LetteredRound(rule, *sizes))) for each in tracers]  # type: ignore[misc]
    return [definition for each in found for definition in each or ()]


def _at_any_shape(k: int, M: int, trace: Callable[[tuple[int | None, int | None]], Result]) -> Result | None:
    for sizes in [(None, None), *([(k, M)] if k * M <= LARGEST_WRITTEN_OUT else [])]:
        with suppress(Inexpressible, MemoryFound), watching():
            return trace(sizes)
    return None


def _lettered(rule: Rule, k: int | None, M: int | None) -> AnyRule:
    """The rule with a letter for its shape, and for each parameter that it has."""
    values: dict[str, Any] = {each.name: getattr(rule, each.name) for each in fields(Rule)}
    values |= {"n": symbol("n"), "k": symbol("k", known_value=k), "M": symbol("M", known_value=M)}
    values |= {name: symbol(name) for name in ("delta", "share", "discount") if values[name] is not None}
    values |= {"rate": lambda _: symbol("eta"), "gamma": rule.gamma and (lambda _: symbol("gamma"))}
    lettered = AnyRule(**values, action_axis=IndexRange("i", k), expert_axis=IndexRange("m", M))
    return lettered if rule.prior is None else replace(lettered, prior=lettered.over_experts("prior"))


class _LetteredAlgorithm(AnyAlgorithm):
    """What a claim may read of any algorithm. It defines nothing."""

    def __init__(self, k: int | None, M: int | None):
        self.coverage, self.changing = Coverage(Exp4(), k, M), set()
        rule = _lettered(Exp4().rule(1, 2, 2), k, M)
        letters: dict[str, Any] = {name: symbol(name) for name in ("delta", "share", "discount")}
        self.rule = replace(rule, prior=rule.over_experts("prior"), **letters)

    def parameter(self, name: str, t: Variable) -> Number:
        return symbol(name)


def _statements(claim: Claim, k: int | None, M: int | None) -> Iterator[TracedStatement]:
    viewpoint = Viewpoint(_LetteredAlgorithm(k, M), by_cases=False, calls=1)
    rule, w, t, a = viewpoint.rule, Variable("w"), Variable("t"), Variable("i")
    subject, names = {
        "instance": (AnyGame(viewpoint), {}),
        "path": (AnyPath(viewpoint, w), {w: PATH}),
        "history": (AnyRound(viewpoint, w, t), {w: PATH, t: ROUND}),
        "step": (AnyStep(viewpoint, w, t, AnyIndex(rule.action_axis, a)), {w: PATH, t: ROUND, a: DRAWN}),
    }[claim.scope]
    shown, arguments, indices = {index: IN_A_ROUND.shown[index] for index in names.values()}, {}, []
    for place, name in enumerate(claim.index_names, 1):
        axis = rule.expert_axis if name in EXPERT_NAMES else rule.action_axis
        names[variable := Variable(axis.sort)] = arguments[name] = index = f"{axis.sort}{place}"
        shown = {**shown, index: name} if len(name) == 1 else dict(TermWriter(shown).with_index(index).shown)
        indices.append(AnyIndex(axis, variable))
    for label, condition in _conditions(claim.function(subject, *indices), None):
        is_vector = isinstance(condition, AnyConditions)
        term = _condition_term(condition.all() if is_vector else condition, names)
        yield TracedStatement(label, term, TermWriter(shown), arguments, is_vector)


def _conditions(returned: Any, label: str | None) -> Iterator[tuple[str | None, Any]]:
    if isinstance(returned, Mapping):
        yield from (each for name, value in returned.items() for each in _conditions(value, str(name)))
    elif isinstance(returned, Iterable) and not isinstance(returned, AnyConditions):
        yield from (each for value in returned for each in _conditions(value, label))
    else:
        yield label, returned


def _condition_term(condition: Any, names: Mapping[Variable, str]) -> Term:
    match condition:
        case Relation(lhs, "finite", _):
            return "finite", term_of(lhs, names)
        case Relation(lhs, kind, rhs):
            return kind, term_of(lhs, names), term_of(rhs, names)
        case Not(inner):
            return "not", _condition_term(inner, names)
        case Both(first, second) | Either(first, second):
            parts = (_condition_term(each, names) for each in (first, second))
            return "and" if isinstance(condition, Both) else "or", *parts
        case Every(conditions):
            variable = Variable(conditions.axis.sort)
            index = f"{variable.sort}{len(names) + 100}"
            return "every", index, _condition_term(conditions.at(variable), {**names, variable: index})
        case Known(is_true):
            return "named", str(is_true).lower()
    raise Inexpressible("it is no condition")


class _LetteredRound:
    """A round of a rule, in which whatever an earlier part has computed is a letter."""

    def __init__(self, original: Rule, k: int | None, M: int | None):
        self.original, self.rule = original, _lettered(original, k, M)
        self.w, self.t, self.a, self.i, self.m = variables = [Variable(sort) for sort in "wtiim"]
        self.names = dict(zip(variables, (PATH, ROUND, DRAWN, ACTION, EXPERT), strict=True))
        memory = Memory({name: self._remembered(name, first) for name, first in original.memory.items()})
        self.state = State(self.rule.over_experts("L", self.w, self.t), None, memory)
        self.advice, self.now = self.rule.advice_in(self.t), symbol("t", self.t)

    def _remembered(self, name: str, first: Number | Vector) -> Number | Vector:
        if isinstance(first, Number):
            return symbol("named", name)
        axis = self.rule.expert_axis if len(first) == self.original.M else self.rule.action_axis
        if len(first) not in (self.original.M, self.original.k):
            return Vector([symbol("named", name, f"i={place}") for place in range(len(first))])
        return AnyVector(axis, lambda index: symbol("named", name, index))

    def before(self, **parts: Any) -> Any:
        rule = replace(self.rule, variant=replace(self.rule.variant, **parts))
        return rule.distribution(self.state, self.advice, self.now, Q=rule.over_experts("Q", self.w, self.t))

    def step(self, **parts: Any) -> Any:
        rule = replace(self.rule, variant=replace(self.rule.variant, **parts))
        before = self.before(mixing=lambda _: rule.over_actions("P", self.w, self.t))
        return rule.update(before, AnyIndex(rule.action_axis, self.a), symbol("x", self.t, self.a))  # type: ignore[arg-type]

    def estimates(self, _: Any) -> Vector:
        return self.rule.over_actions("X_hat", self.w, self.t, self.a)

    def whole_step(self) -> Any:
        step = self.step(estimator=self.estimates, bonus=None)
        step.X_tilde = self.rule.over_experts("X_tilde", self.w, self.t, self.a)
        return step

    def defining(self, part: str, left: Term, value: Any, relation: str = "==") -> Definition:
        """`left` gets the index of a vector."""
        if not isinstance(value, Vector):
            return Definition(part, left, term_of(value, self.names), None, relation)
        variable = self.m if value.axis.sort == "m" else self.i  # type: ignore[attr-defined]
        index = self.names[variable]
        return Definition(part, (*left, index), term_of(value.at(variable), self.names), index, relation)  # type: ignore[attr-defined]

    def parameter(self, part: str, name: str, function: Callable[[Any], Any] | None) -> list[Definition]:
        """Nothing, if it is only a number."""
        value = function and function(Setting(self.rule, self.now, self.advice, self.state.memory))
        is_formula = isinstance(value, Number) and not value.node.is_constant
        return [self.defining(part, (name,), value)] if is_formula else []


def _first_weights(r: _LetteredRound) -> list[Definition]:
    first = r.whole_step().prior
    return [] if "normalise" in r.rule.variant.departs else [r.defining("weights", ("first_Q",), first)]


def _rate(r: _LetteredRound) -> list[Definition]:
    return r.parameter("rate", "eta", r.original.rate)


def _exploration(r: _LetteredRound) -> list[Definition]:
    return r.parameter("exploration", "gamma", r.original.gamma)


def _vote(r: _LetteredRound) -> list[Definition]:
    return [r.defining("vote", ("P", PATH, ROUND), r.before().P)]


def _estimate(r: _LetteredRound) -> list[Definition]:
    return [r.defining("estimate", ("X_hat", PATH, ROUND, DRAWN), r.step(bonus=None).X_hat)]


def _credit(r: _LetteredRound) -> list[Definition]:
    return [r.defining("credit", ("X_tilde", PATH, ROUND, DRAWN), r.step(estimator=r.estimates).X_tilde)]


def _update(r: _LetteredRound) -> list[Definition]:
    rule, step, next_Q = r.original, r.whole_step(), ("next_Q", PATH, ROUND, DRAWN)
    if rule.keeps_weights_positive and rule.discount is None and not rule.is_schedule:
        return [r.defining("update", next_Q, reward_update(step), "∝")]
    following = r.rule.next_state(step)
    if "normalise" in rule.variant.departs:
        weights, relation = r.rule.weights(following if rule.stores_weights else r.state, r.now, r.advice), "=="
    else:
        unscaled = replace(r.rule, variant=replace(r.rule.variant, normalise=lambda weights: weights))
        weights, relation = unscaled.weights(following if rule.stores_weights else r.state, r.now, r.advice), "∝"
    if rule.stores_weights:
        return [r.defining("update", next_Q, weights, relation)]
    losses = r.defining("update", ("next_L", PATH, ROUND, DRAWN), following.losses)
    return [losses, r.defining("update", ("Q", PATH, ROUND), weights, relation)]


def _memory(r: _LetteredRound) -> list[Definition]:
    values = r.original.remember(r.whole_step()) if r.original.remember else {}
    return [r.defining("memory", ("named", f"next {name}"), value) for name, value in values.items()]
