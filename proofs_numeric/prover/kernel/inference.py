"""The rules of inference. A `Fact` comes from one of them, and from nowhere else.

A fact says that a polynomial is ≥ 0, > 0 or = 0, on every instance and for all values of its free indices at which
its hypotheses are true.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from fractions import Fraction
from functools import wraps
from typing import Any, ParamSpec

from .elementary import abstracted, body_at, exp, indicator, is_local, log
from .indexed_sums import (
    CHANCE,
    DELTA,
    DRAWN,
    FINAL_WEIGHT,
    NOT_NEGATIVE,
    ONE,
    OUTCOME,
    POSITIVE,
    ROUND,
    SAME,
    SIZES,
    VOTE,
    WEIGHT,
    ZERO,
    Form,
    Index,
    Symbol,
    require,
    spend,
)
from .language import VARIABLE, Inequality, Interpreter, Names, Override, Proposition, Term

HALF = Fraction(1, 2)
GREATEST_DEGREE = 41
W, T, A, M = "w0", "t0", "i0", "m0"  # Any path, round, action and expert, in the rules that name one.

# Each gives its premises, which must all be ≥ 0, and its conclusion, which is then ≥ 0.
BOUNDS: dict[str, Callable[[Form, Form], tuple[list[Form], Form]]] = {
    "exp(u) ≥ 1, for u ≥ 0": lambda u, _: ([u], exp(u) - 1),
    "exp(u) ≥ 1 + u + u²/2, for u ≥ 0": lambda u, _: ([u], exp(u) - 1 - u - HALF * u * u),
    "exp(u) ≤ 1 + u + u²/2, for u ≤ 0": lambda u, _: ([-u], 1 + u + HALF * u * u - exp(u)),
    "(2 − u) exp(u) ≤ 2 + u, for u ≥ 0": lambda u, _: ([u], 2 + u - (2 - u) * exp(u)),
    "exp(uv) ≤ 1 − u + u exp(v), for 0 ≤ u ≤ 1": lambda u, v: ([u, 1 - u], 1 - u + u * exp(v) - exp(u * v)),
    "exp(uv) ≤ 1 + uv + u² (exp(v) − 1 − v), for u ≤ 1 and v ≥ 0": lambda u, v: (
        [1 - u, v],
        1 + u * v + u * u * (exp(v) - 1 - v) - exp(u * v),
    ),
    "1 − u + u exp(v) ≤ exp(uv + v²/8), for 0 ≤ u ≤ 1": lambda u, v: (
        [u, 1 - u],
        exp(u * v + Fraction(1, 8) * v * v) - (1 - u + u * exp(v)),
    ),
    "u (exp(uv) − 1) ≥ 0, for v ≥ 0": lambda u, v: ([v], u * (exp(u * v) - 1)),
    "u ≤ v, for u² ≤ v² and v ≥ 0": lambda u, v: ([v * v - u * u, v], v - u),
    "log u ≥ 0, for u ≥ 1": lambda u, _: ([u - 1], log(u)),
    "(u + 1) log u ≥ 2 (u − 1), for u ≥ 1": lambda u, _: ([u - 1], (u + 1) * log(u) - 2 * (u - 1)),
    "log u ≥ (u − 1) − (u − 1)²/2, for u ≥ 1": lambda u, _: ([u - 1], log(u) - (u - 1) + HALF * (u - 1) * (u - 1)),
    "log u ≥ (u − 1) − (u − 1)², for u ≥ 1/2": lambda u, _: ([u - HALF], log(u) - (u - 1) + (u - 1) * (u - 1)),
}


@dataclass(frozen=True, eq=False)
class Fact:
    """With the rule that gave it and that rule's arguments, which are its proof."""

    form: Form
    relation: str
    given: frozenset[Inequality]
    rule: str
    arguments: tuple[Any, ...]

    def settles(self, given: frozenset[Inequality], goal: Inequality) -> bool:
        return self.form == goal.form and goal.relation in (self.relation, ">=") and self.given <= given

    def is_general_in(self, index: Index) -> bool:
        """Whether the index is free to take every value: no hypothesis is about it, and no other index hangs on it."""
        assumed = {v for hypothesis in self.given for v in hypothesis.form.free}
        tied = {u for v in {*assumed, *self.form.free} for u in v.partition("@")[2].split(",")}
        return VARIABLE.fullmatch(index) is not None and index not in assumed | tied


Conclusion = tuple[Form, str, Collection[Inequality]]
Arguments = ParamSpec("Arguments")
RULES: dict[str, Callable[..., Fact]] = {}


def rule(method: Callable[Arguments, Conclusion]) -> Callable[Arguments, Fact]:
    @wraps(method)
    def infer(*arguments: Arguments.args, **named: Arguments.kwargs) -> Fact:
        form, relation, given = method(*arguments, **named)
        spend(sum(len(hypothesis.form.terms) + 1 for hypothesis in given))
        return Fact(form, relation, frozenset(given), method.__name__, arguments[1:])

    RULES[method.__name__] = infer
    return infer


def _hypotheses(*facts: Fact) -> list[Inequality]:
    return [hypothesis for fact in facts for hypothesis in fact.given]


def _not_strict(fact: Fact) -> str:
    return ">=" if fact.relation == ">" else fact.relation


def _soundness() -> list[Proposition]:
    zero, one = ("number", "0"), ("number", "1")
    first, P, following = ("first_Q", M), ("P", W, T, A), ("next_Q", W, T, A, M)
    return [
        Proposition((M,), (), (), ("<", zero, first)),
        Proposition((), (), (), ("==", ("sum", M, first), one)),
        Proposition((W, T, A), (), (), ("<=", zero, P)),
        Proposition((W, T), (), (), ("==", ("sum", A, P), one)),
        Proposition((W, T, A, M), (W, T, A), (), ("<", zero, following)),
        Proposition((W, T, A), (W, T, A), (), ("==", ("sum", M, following), one)),
    ]


SOUNDNESS = _soundness()  # The weights stay in the simplex and P is a distribution, so there is a run to speak of.


class Theory(Interpreter):
    is_sound = False

    def check(self, proposition: Proposition, facts: list[Fact]) -> None:
        for given, goal in self.goals(proposition):
            is_plain = goal.form == ZERO and goal.relation != ">"
            require(is_plain or any(fact.settles(given, goal) for fact in facts), "the facts do not prove the claim")

    # What is true by inspection.

    @rule
    def plain(self, u: Form) -> Conclusion:
        """No term of u is negative."""
        require(u.sign, "a term may be negative")
        return u, ">" if u.sign == POSITIVE else ">=" if u.terms else "==", ()

    @rule
    def square(self, u: Form) -> Conclusion:
        return u * u, ">=", ()

    @rule
    def axiom(self, name: str) -> Conclusion:
        n = SIZES["t"]()
        axioms = {"k ≥ 2": SIZES["i"]() - 2, "M ≥ 2": SIZES["m"]() - 2, "n ≥ 1": n - 1, "t ≥ 1": ROUND(T) - 1}
        axioms |= {"t ≤ n": n - ROUND(T), "rewards are in [0, 1]": 1 - OUTCOME(T, A), "δ < 1": 1 - DELTA()}
        require(name in axioms, "there is no such axiom")
        return axioms[name], ">" if "<" in name else ">=", ()

    @rule
    def assumption(self, place: int) -> Conclusion:
        """One of the statement's own."""
        is_defined, (form, relation) = self.compared(self.process.assumptions[place], {})
        require(is_defined.form == ZERO, "an assumption may be undefined")
        return form, relation, ()

    @rule
    def cases(self, index: Index) -> Conclusion:
        """At a fixed shape, an expert or an action is one of 0, 1, …"""
        size = {"m": self.process.M, "i": self.process.k}.get(index[0])
        require(size, "the shape is not fixed")
        return sum((SAME[index[0]](index, f"{index[0]}={c}") for c in range(size or 0)), -ONE), "==", ()

    @rule
    def below_its_sum(self, u: Form, index: Index) -> Conclusion:
        """There are at least two experts and two actions, so a positive term is less than its sum over them."""
        require(u.sign == POSITIVE and VARIABLE.fullmatch(index) and index[0] in "mi", "the sum may be no greater")
        return u.sum(index) - u, ">", ()

    @rule
    def definition(self, symbol: Symbol) -> Conclusion:
        require(symbol.kind == "value", "the symbol does not stand for its body")
        return symbol(*symbol.parameters) - symbol.body, "==", ()

    @rule
    def maximum(self, symbol: Symbol) -> Conclusion:
        """No entry is above the greatest."""
        require(symbol.kind == "argmax", "the symbol is not that of a maximum")
        body = body_at(symbol, symbol.parameters)
        return (symbol(*symbol.parameters) * body).sum(symbol.parameters[-1]) - body, ">=", ()

    # Arithmetic.

    @rule
    def add(self, goal: Form, facts: list[Fact]) -> Conclusion:
        """The goal is the sum of the facts, and of terms that are not negative."""
        rest = goal - Form(term for fact in facts for term in fact.form.terms.items())
        require(rest.sign, "what is left over may be negative")
        relations = {fact.relation for fact in [*facts, self.plain(rest)]}
        return goal, ">" if ">" in relations else ">=" if ">=" in relations else "==", _hypotheses(*facts)

    @rule
    def multiply(self, a: Fact, b: Fact) -> Conclusion:
        relations = {a.relation, b.relation}
        return a.form * b.form, "==" if "==" in relations else ">=" if ">=" in relations else ">", _hypotheses(a, b)

    @rule
    def scale(self, equation: Fact, u: Form) -> Conclusion:
        require(equation.relation == "==", "only an equation can be multiplied by anything")
        return equation.form * u, "==", equation.given

    @rule
    def antisymmetry(self, a: Fact, b: Fact) -> Conclusion:
        require(a.form == -b.form, "the two facts are not opposite")
        return a.form, "==", _hypotheses(a, b)

    # Analysis.

    @rule
    def taylor(self, u: Form, degree: int) -> Conclusion:
        """exp is above each of its Taylor polynomials of odd degree, and strictly so at a constant other than 0."""
        require(degree % 2 == 1 and degree <= GREATEST_DEGREE, "the degree is even, or too high")
        polynomial = ONE
        for d in range(degree, 0, -1):
            polynomial = 1 + polynomial * u * Fraction(1, d)
        return exp(u) - polynomial, ">" if POSITIVE in (u.sign, (-u).sign) else ">=", ()

    @rule
    def tangent(self, positive: Fact) -> Conclusion:
        """log w ≤ w − 1, for w > 0."""
        require(positive.relation == ">", "the argument may not be positive")
        return positive.form - 1 - log(positive.form), ">=", positive.given

    @rule
    def bound(self, name: str, u: Form, v: Form, facts: list[Fact]) -> Conclusion:
        require(name in BOUNDS, "there is no such bound")
        premises, conclusion = BOUNDS[name](u, v)
        require(premises == [fact.form for fact in facts], "the premises of the bound are not proved")
        return conclusion, ">=", _hypotheses(*facts)

    # Indices and hypotheses.

    @rule
    def instance(self, fact: Fact, names: Names) -> Conclusion:
        require(all(map(fact.is_general_in, names)), "the fact is not known for every value of the index")
        return fact.form.at(names), fact.relation, fact.given

    @rule
    def total(self, fact: Fact, index: Index) -> Conclusion:
        require(fact.is_general_in(index), "the fact is not known for every value of the index")
        return fact.form.sum(index), fact.relation, fact.given

    @rule
    def suppose(self, u: Form, relation: str) -> Conclusion:
        require(relation in (">=", ">", "=="), "there is no such relation")
        return u, relation, [Inequality(u, relation)]

    @rule
    def discharge(self, fact: Fact, u: Form, relation: str) -> Conclusion:
        """What holds under a hypothesis holds always, once it is multiplied by the indicator of that hypothesis."""
        above, below = indicator(u), indicator(-u)
        where = {">": above, ">=": 1 - below, "==": 1 - above - below}[relation]
        return where * fact.form, _not_strict(fact), fact.given - {Inequality(u, relation)}

    @rule
    def either(self, u: Form, if_positive: Fact, otherwise: Fact) -> Conclusion:
        """u > 0, or else u ≤ 0."""
        given = (if_positive.given - {Inequality(u, ">")}) | (otherwise.given - {Inequality(-u, ">=")})
        relation = if_positive.relation if if_positive.relation == otherwise.relation else ">="
        return indicator(u) * if_positive.form + (1 - indicator(u)) * otherwise.form, relation, given

    @rule
    def release(self, fact: Fact, supported: Index) -> Conclusion:
        """Likewise for the hypothesis that an action has a positive vote."""
        i, _, place = supported.partition("@")
        require(place and not any(supported in each.form.free for each in fact.given), "the action is not free")
        return VOTE(*place.split(","), i, exponent=0) * fact.form.at({supported: i}), _not_strict(fact), fact.given

    @rule
    def absurd(self, contradiction: Fact, u: Form, relation: str) -> Conclusion:
        """What follows from 0 > 0 is anything, and it no longer needs the hypothesis that it is false."""
        require(contradiction.form == ZERO and contradiction.relation == ">", "there is no contradiction")
        opposite = {">=": [Inequality(-u, ">")], ">": [Inequality(-u, ">=")], "==": []}[relation]
        return u, relation, contradiction.given.difference(opposite)

    @rule
    def note_sign(self, fact: Fact) -> Conclusion:
        """From now on, the normal form knows the sign of the symbol for this polynomial."""
        require(not fact.given and all(map(fact.is_general_in, fact.form.free)), "the sign is not known everywhere")
        self.signs[abstracted(fact.form)[1]] = POSITIVE if fact.relation == ">" else NOT_NEGATIVE
        return fact.form, fact.relation, ()

    # Runs. These rules speak of the algorithm's own paths, so they wait until it is known to have some.

    @rule
    def soundness(self, facts: list[Fact]) -> Conclusion:
        for proposition in SOUNDNESS:
            self.check(proposition, facts)
        self.is_sound = True
        return ZERO, "==", ()

    def _of_runs(self, name: str, *indices: Index) -> Form:
        require(self.is_sound, "the algorithm is not yet known to be sound")
        return self.defined(name, *indices).value

    @rule
    def support(self) -> Conclusion:
        """An action that is drawn has P > 0."""
        return DRAWN(W, T, A) * (1 - indicator(self._of_runs("P", W, T, A))), "==", ()

    def _require_of_the_round(self, f: Form) -> None:
        others = [v for v in f.free if "@" in v or (v[0] in "wt" and v not in (W, T))]
        require(is_local(f) and not others, "the term reads more than its round")

    @rule
    def tower(self, f: Form) -> Conclusion:
        """E[f(A_t)] = E[Σ_i P_i f(i)], if f is known before round t's draw."""
        self._require_of_the_round(f)
        return (CHANCE(W) * (DRAWN(W, T, A) - self._of_runs("P", W, T, A)) * f).sum(A).sum(W), "==", ()

    @rule
    def supermartingale(self, f: Form, each_round: Fact) -> Conclusion:
        """E[exp Σ_t f(A_t)] ≤ 1, if Σ_i P_i exp f(i) ≤ 1 in every round."""
        self._require_of_the_round(f)
        require(each_round.form == 1 - (self._of_runs("P", W, T, A) * exp(f)).sum(A), "the step is not proved")
        require(each_round.is_general_in(W) and each_round.is_general_in(T), "the step is not known in every round")
        return 1 - (CHANCE(W) * exp((DRAWN(W, T, A) * f).sum(A).sum(T))).sum(W), ">=", each_round.given

    @rule
    def telescope(self, potential: Term) -> Conclusion:
        """Σ_t [Φ(t + 1, next Q) − Φ(t, Q)] = Φ(n + 1, final Q) − Φ(1, first Q).

        Φ is a term in w0, t0 and m1. Of the run it reads only Q and t, and those at w0 and t0.
        """

        def at(t: Form, Q: Callable[[Index], Form]) -> Form:
            value, doubt = self.sense(potential, {W: W, T: T, "m1": "m1", A: action}, _state(t, Q, action))
            require(doubt == ZERO, "the potential may be undefined")
            return value

        action = self.playable(W, T, A)
        after = at(ROUND(T) + 1, lambda m: self._of_runs("next_Q", W, T, action, m)).at({action: A})
        moves = ((DRAWN(W, T, A) * after).sum(A) - at(ROUND(T), lambda m: WEIGHT(W, T, m))).sum(T)
        first, last = at(ONE, lambda m: self._of_runs("first_Q", m)), at(SIZES["t"]() + 1, lambda m: FINAL_WEIGHT(W, m))
        require(self.is_sound, "the algorithm is not yet known to be sound")
        return last - first - moves, "==", ()


def _state(t: Form, Q: Callable[[Index], Form], action: Index) -> Override:
    def override(word: str, indices: list[Index]) -> Form | None:
        if word == "t" and indices == [T]:
            return t
        if word == "Q" and indices[:-1] == [W, T]:
            return Q(indices[-1])
        require(action not in indices and all(v[0] in "mi" for v in indices), "a potential reads more than the weights")
        return None

    return override
