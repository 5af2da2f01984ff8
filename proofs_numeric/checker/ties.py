"""Slacks and expectations that are constant, for a reason that the normal form of one round does not show."""

from fractions import Fraction
from functools import cache

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, ZERO, all_substituted, literal, substituted, variable
from exp4_exact.arithmetic.node import Node, evaluate, ordered, variables
from exp4_exact.formula.number_or_vector import nodes_of, vector_of
from exp4_exact.symbolic.zero_test import is_zero
from proofs_numeric.checker.linear import linear_parts
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slacks import Site
from proofs_numeric.claims.path_variables import Sum, folds_in


class Identities:
    """Uses the laws of exp, log and roots, how Q follows from the state, and sums that telescope.

    A proof that fails is slow, so it gives up after the first formula that looks like 0 and cannot be proved so.
    """

    def __init__(self, totals: Totals):
        self._totals, self._rounds, self._has_given_up = totals, totals.rounds, False
        self._one_state, self.telescoped = cache(self._some_state), cache(self._constant_total)

    def constant(self, site: Site) -> Node | None:
        """What the site's slack is at every history, if that is proved."""
        if site.statement.t is None:
            return self.telescoped(site.slack)
        return ZERO if self._vanishes(site.slack, site.t) else None

    def mean(self, quantity: Node) -> Node | None:
        """The expectation of a formula in sums, if it is the same on every path or is proved a martingale."""
        return self.telescoped(quantity) or self._start_of_martingale(quantity)

    def _start_of_martingale(self, quantity: Node) -> Node | None:
        """With each sum cut off at round t, the formula's conditional mean must not move, whatever the sums are."""
        rounds, sums = self._rounds, variables(quantity)
        terms = [term for total in sums for row in total.label.terms for term in row]
        if rounds.has_gaps or folds_in(terms) or not all(term.is_defined for term in terms):
            return None
        so_far = {total: variable(("so far", index), signs.REAL) for index, total in enumerate(sums)}
        if not (before := substituted(quantity, so_far)).is_defined:
            return None
        for t, history in enumerate(rounds, 1):
            moves = []
            for index, step in enumerate(history.steps):
                grown = {value: GRAPH.add(value, total.label.terms[t - 1][index]) for total, value in so_far.items()}
                moves.append(GRAPH.mul(step.chance.node, GRAPH.sub(substituted(before, grown), before)))
            drift = GRAPH.sum(moves)
            at_some_sums = {value: literal(Fraction(1, index + 3)) for index, value in enumerate(so_far.values())}
            if not self._may_vanish(substituted(drift, at_some_sums), t):
                return None
            if not is_zero(rounds.simplify([drift])[0].node):
                return None
        return substituted(before, dict.fromkeys(so_far.values(), ZERO))

    def _vanishes(self, node: Node, t: int) -> bool:
        if self._has_given_up or not node.is_defined or not self._may_vanish(node, t):
            return False
        self._has_given_up = not (is_zero(node) or is_zero(self._spelled_out(node, t)))
        return not self._has_given_up

    def _may_vanish(self, node: Node, t: int) -> bool:
        return bool(sign_of(evaluate(node, ROUGH, self._one_state(t))) & signs.ZERO)

    def _constant_total(self, slack: Node) -> Node | None:
        """What rounds t to n add must be one function of round t's state, whichever action is played in it."""
        rounds, rest, combination = self._rounds, ZERO, _inside_the_last_round(self._with_final_losses(slack))
        if rounds.has_gaps or linear_parts(combination) != [combination]:
            return None
        constant, terms = self._totals.unsimplified(combination)
        if folds_in(term for row in terms for term in row):
            return None
        for t in range(rounds.n, 0, -1):
            under_each = list(map(_with_logs_split, map(GRAPH.add, terms[t - 1], self._after(rest, t))))
            if rest is ZERO and all(each is ZERO or self._vanishes(each, t) for each in under_each):
                continue
            if not all(self._may_vanish(GRAPH.sub(each, under_each[0]), t) for each in under_each):
                return None
            rest, *others = (form.node for form in rounds.simplify(under_each))
            if not rest.is_defined or not all(self._vanishes(GRAPH.sub(other, rest), t) for other in others):
                return None
        first = rounds.inputs(1)
        start = dict(zip(first.state, rounds.first_state, strict=True))
        start |= zip(first.Q, all_substituted(first.weights, start), strict=True)
        return GRAPH.add(constant, substituted(rest, start))

    def _with_final_losses(self, slack: Node) -> Node:
        """Σ_t L̃_m is the learner's own total after the last round, which is what its final weights are made of."""
        *earlier, last = self._rounds
        if self._rounds.rule.discount is not None or linear_parts(slack) == [slack]:
            return slack
        zeros, totals = [(ZERO,) * len(history.steps) for history in earlier], {}
        for m in self._rounds.rule.experts:
            total = Sum(tuple(tuple(r.L_tilde[m].node for r in history.steps) for history in self._rounds))
            totals[total.variable()] = Sum((*zeros, tuple(r.next_state.losses[m].node for r in last.steps))).variable()
        return substituted(slack, totals)

    def _after(self, node: Node, t: int) -> list[Node]:
        """A formula of round t + 1, as one of round t under each of its steps."""
        steps = self._rounds[t].steps
        if node.is_constant:
            return [node] * len(steps)
        following = self._rounds.inputs(t + 1)
        old = (*following.state, *following.Q)
        return [substituted(node, dict(zip(old, nodes_of(r.next_numbers, r.next_Q), strict=False))) for r in steps]

    def _some_state(self, t: int) -> dict[Node, Real]:
        inputs, known = self._rounds.inputs(t), dict[Node, Real]()
        for index, part in enumerate(inputs.state):
            direction = 1 if part.sign & signs.POSITIVE else -1 if part.sign & signs.NEGATIVE else 0
            known[part] = Fraction(direction, index + 2)
        return known | {Q: evaluate(weight, ROUGH, known) for Q, weight in zip(inputs.Q, inputs.weights, strict=True)}

    def _spelled_out(self, node: Node, t: int) -> Node:
        """With Q and the next Q in terms of the state. No loss is shifted, so exp of their sum splits into factors."""
        inputs, history, rule = self._rounds.inputs(t), self._rounds[t], self._rounds.rule
        state = rule.first_state.with_numbers(vector_of(inputs.values))
        renaming = dict(zip(inputs.Q, nodes_of(rule.weights(state, t, history.advice, may_shift=False)), strict=False))
        for step in history.steps:
            if "next_Q" in vars(step):  # Only if a claim has asked for it.
                plain = all_substituted(nodes_of(step.weights_after(may_shift=False)), renaming)
                renaming |= {old: new for old, new in zip(nodes_of(step.next_Q), plain, strict=True) if old.args}
        return substituted(node, renaming)


def _with_logs_split(root: Node) -> Node:
    """log(a b) as log a + log b, for positive a and b, so that the parts can cancel between rounds."""

    def log_of(node: Node) -> Node:
        if node.op == "mul" and all(arg.sign == signs.POSITIVE for arg in node.args):
            return GRAPH.add(*map(log_of, node.args))
        if node.op == "reciprocal" and node.args[0].sign == signs.POSITIVE:
            return GRAPH.neg(GRAPH.log(node.args[0]))
        return GRAPH.log(node)

    logs = [node for node in ordered([root], lambda node: node.is_constant) if node.op == "log"]
    return substituted(root, {node: log_of(node.args[0]) for node in logs})


def _inside_the_last_round(root: Node) -> Node:
    """A function of what only the last round adds to, such as log final_Q, is itself a term of that round."""
    final = {total for total in variables(root) if all(term is ZERO for row in total.label.terms[:-1] for term in row)}
    moved = {}
    for node in ordered([root], lambda node: node.is_constant):
        if node.args and not node.is_constant and final.issuperset(sums := variables(node)):
            *earlier, last = sums[0].label.terms
            under_each = ({total: total.label.terms[-1][index] for total in sums} for index in range(len(last)))
            moved[node] = Sum((*earlier, tuple(substituted(node, each) for each in under_each))).variable()
    return substituted(root, moved)
