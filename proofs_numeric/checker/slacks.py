"""A claim about histories or paths, as slacks that must keep their sign everywhere in the tree.

An identity has two slacks, lhs − rhs and rhs − lhs. A *site* is where one slack is evaluated: in a
round, and perhaps under an action. A *set of slacks* is the sites whose least value is to be found.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from itertools import groupby

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import GRAPH, ONE, ZERO, substituted
from exp4_exact.arithmetic.node import Node, evaluate
from exp4_exact.arithmetic.signs import Sign
from exp4_exact.formula.condition import Relation
from exp4_exact.symbolic.normal_form import NormalForm
from proofs_numeric.checker.linear import pieces
from proofs_numeric.checker.running_sums import RunningSum, Totals
from proofs_numeric.checker.slack_requirement import Requirement, or_more
from proofs_numeric.claims.claim import Statement
from proofs_numeric.claims.rounds import Rounds

WANTED = {"<": signs.POSITIVE, ">": signs.POSITIVE, "finite": signs.REAL}

Outlook = Callable[[int, Mapping[Node, Real]], Real]
"""Encloses every slack from round t on, given the running sums at its start."""


@dataclass(frozen=True, eq=False)
class PathFormula:
    """A slack in the variables of running sums. `whole` is the one sum that it is, if it is linear."""

    node: Node
    sums: Sequence[RunningSum]
    whole: RunningSum | None

    def enclosure(self, exact: Exact, *, wanted: Sign) -> Real:
        value = self.outlook(exact)(1, {each.variable: exact.constant(ZERO) for each in self.sums})
        return exact.intersect(value, self.whole.enclosure(exact)) if self.whole else value

    def outlook(self, exact: Exact) -> Outlook:
        rests = {each.variable: each.still_to_come(exact) for each in self.sums}
        return lambda t, sums: evaluate(
            self.node, exact, {variable: exact.add(sums[variable], rest[t - 1]) for variable, rest in rests.items()}
        )


class ProvedZero(NormalForm):
    """A walk still evaluates it, and would show if the proof were wrong."""

    def enclosure(self, exact: Exact, *, wanted: Sign = signs.ANYTHING) -> Real:
        return Fraction(0)


@dataclass(frozen=True, eq=False)
class Site:
    """`slack` is as the claim wrote it. A walk computes it as `offset` + `varying`, from round t's state."""

    statement: Statement
    slack: Node
    t: int
    action: int | None
    is_played: Node
    offset: Node
    varying: Node
    formula: NormalForm | PathFormula


@dataclass(frozen=True, eq=False)
class SlackSet:
    """If the tree `has_gaps`, a site may have no case, so a range bounds the least slack from below only."""

    requirement: Requirement
    sites: Sequence[Site]
    has_gaps: bool = False
    loss_gaps: Sequence[RunningSum] = ()  # See `weight_ratios`.

    @property
    def is_constant(self) -> bool:
        return self.sites[0].varying is ZERO and not self.has_gaps

    @property
    def sums(self) -> list[RunningSum]:
        formulas = [site.formula for site in self.sites if isinstance(site.formula, PathFormula)]
        return list(dict.fromkeys([*self.loss_gaps, *(each for formula in formulas for each in formula.sums)]))

    def ranges(self, indices: Sequence[int], exact: Exact) -> dict[int, Real]:
        """What is known of these sites at every history, without a walk."""
        formulas = dict.fromkeys(self.sites[index].formula for index in indices)
        known = {formula: formula.enclosure(exact, wanted=self.requirement.wanted) for formula in formulas}
        return {index: self.as_bound(known[self.sites[index].formula], exact) for index in indices}

    def outlook(self, known: Mapping[int, Real], exact: Exact) -> Outlook:
        """For the sites in `known`, which encloses each at every history."""
        formulas: dict[NormalForm | PathFormula, Real] = {}
        for index, value in known.items():  # A path's formula has a site under each last action.
            formula = self.sites[index].formula
            formulas[formula] = exact.hull(formulas.get(formula, value), value)
        paths = [(each.outlook(exact), value) for each, value in formulas.items() if isinstance(each, PathFormula)]
        if paths:
            return lambda t, sums: reduce(
                exact.min, (exact.intersect(self.as_bound(ahead(t, sums), exact), value) for ahead, value in paths)
            )
        by_round: dict[int, list[Real]] = defaultdict(list)
        for index, value in known.items():
            by_round[self.sites[index].t].append(value)
        onward: dict[int, Real] = {}
        for t in range(max(by_round), 0, -1):
            onward[t] = reduce(exact.min, by_round[t] + ([onward[t + 1]] if onward else []))
        return lambda t, _: onward[t]

    def as_bound(self, values: Real, exact: Exact) -> Real:
        return or_more(values, exact) if self.has_gaps else values


def slacks(relation: Relation) -> list[Node]:
    slack = relation.lhs.node if relation.kind == "finite" else relation.slack.node
    return [slack, GRAPH.neg(slack)] if relation.kind == "==" else [slack]


@cache
def requirement_of(kind: str, digits: int | None) -> Requirement:
    return Requirement(WANTED.get(kind, signs.NONNEGATIVE), None if kind == "finite" else digits)


def is_evident(statement: Statement) -> bool:
    """Whether the signs of its two sides already show it."""
    lhs, kind, rhs = statement.relation.lhs.node, statement.relation.kind, statement.relation.rhs.node
    if kind in ("finite", "=="):
        return lhs.is_defined and (kind == "finite" or lhs is rhs)
    return signs.implies(statement.relation.slack.node.sign, requirement_of(kind, None).wanted)


def slack_sets(statements: Iterable[Statement], digits: int | None, totals: Totals) -> list[SlackSet]:
    """With `digits` None, a slack whose sign is proved for every history is left out."""
    found: dict[tuple[Requirement, bool], dict[object, Site]] = defaultdict(dict)
    has_gaps = totals.rounds.has_gaps
    for t, group in groupby(statements, lambda statement: statement.t):
        written = [
            (statement, slack)
            for statement in group
            for slack in slacks(statement.relation)
            if not requirement_of(statement.relation.kind, digits).needs_no_more_than(slack.sign)
        ]
        for site in _path_sites(written, totals) if t is None else _round_sites(written, t, digits, totals.rounds):
            is_constant = site.varying is ZERO and not has_gaps
            sites = found[requirement_of(site.statement.relation.kind, digits), is_constant]
            sites.setdefault(site.offset if is_constant else (site.t, site.is_played, site.offset, site.varying), site)
    return [SlackSet(requirement, list(sites.values()), has_gaps) for (requirement, _), sites in found.items()]


def _round_sites(written: list[tuple[Statement, Node]], t: int, digits: int | None, rounds: Rounds) -> Iterator[Site]:
    is_played = {None: ONE} | {step.A: step.is_played for step in rounds[t].steps}
    # No enclosure can prove an identity, so those are simplified even where all else is walked as it was written.
    equal = [slack for statement, slack in written if statement.relation.kind == "==" and not statement.is_tie]
    others = [slack for statement, slack in written if statement.relation.kind != "==" and not statement.is_tie]
    forms = dict(zip([*others, *equal], [*rounds.forms(others), *rounds.simplify(equal)], strict=True))
    for statement, slack in written:
        requirement, action = requirement_of(statement.relation.kind, digits), statement.action
        form = (ProvedZero(slack) if rounds.is_as_written else NormalForm(ZERO)) if statement.is_tie else forms[slack]
        is_worth_a_range = requirement.digits is None and (form.ring or not rounds.is_as_written)
        if not requirement.needs_no_more_than(form.sign(requirement.wanted) if is_worth_a_range else form.written.sign):
            yield Site(statement, slack, t, action, is_played[action], form.offset, GRAPH.sum(form.terms), form)


def _path_sites(written: list[tuple[Statement, Node]], totals: Totals) -> Iterator[Site]:
    n = totals.rounds.n
    split = [(statement, piece) for statement, slack in written for piece in pieces(slack)]
    for (statement, piece), node in zip(split, totals.in_running_sums([piece for _, piece in split]), strict=True):
        formula = PathFormula(node, totals.sums_in(node), whole := totals.by_combination.get(piece))
        offset, rest = (whole.offset, whole.varying) if whole else (node, ZERO) if node.is_constant else (ZERO, node)
        for index, step in enumerate(totals.rounds[n].steps):
            varying = substituted(rest, {each.variable: each.after(n, index) for each in formula.sums})
            yield Site(statement, piece, n, step.A, step.is_played, offset, varying, formula)
