"""Showing that a slack is never negative, by going through the cases of each minimum, maximum and `where` in it."""

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.graph import GRAPH, ROUGH, ZERO
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.symbolic.rational_functions import is_atom
from exp4_exact.symbolic.simplifier import Simplifier
from exp4_exact.symbolic.zero_test import is_zero

MOST_CASES = 60  # For one slack. Their number doubles with each choice.
WORK_ON_AN_IDENTITY = 5_000


class CaseAnalysis:
    """It gives up after the first slack that it cannot prove, since the claim then stays open anyway."""

    def __init__(self, simplify: Simplifier):
        self._simplify, self._cases_left, self._has_given_up = simplify, 0, False

    def proves(self, slack: Node) -> bool:
        if self._has_given_up or _outermost_choice(slack) is None:
            return False
        self._cases_left = MOST_CASES
        self._has_given_up = not self._is_never_negative(slack)
        return not self._has_given_up

    def _is_never_negative(self, node: Node) -> bool:
        if (choice := _outermost_choice(node)) is None or self._cases_left <= 0:
            self._cases_left -= 1
            is_plain = signs.implies(self._simplify.sign(node, signs.NONNEGATIVE), signs.NONNEGATIVE)
            return is_plain or is_zero(node, WORK_ON_AN_IDENTITY)
        if not choice.is_defined:
            return False
        *_, a, b = choice.args
        if (
            b is ZERO and choice.op == a.op == "max" and GRAPH.neg(a.args[0]) is a.args[1]
        ):  # This is how abs is written.
            return self._is_never_negative(_replaced(node, {choice: a}))
        # a is taken where the condition is positive, and b where it is not. At 0, a minimum or maximum is either.
        condition = {"max": GRAPH.sub(a, b), "min": GRAPH.sub(b, a)}.get(choice.op, choice.args[0])
        alike = _with_the_same_condition(choice, node)
        first = _replaced(node, {each: taken for each, (taken, _) in alike.items()}), condition
        second = _replaced(node, {each: taken for each, (_, taken) in alike.items()}), GRAPH.neg(condition)
        if self._follows(*second):
            return self._follows(*first) or self._follows_strictly(*first)
        return choice.op != "where" and self._follows(*first) and self._follows_strictly(*second)

    def _follows(self, slack: Node, condition: Node) -> bool:
        """Whether slack ≥ 0 wherever condition ≥ 0."""
        return self._is_never_negative(slack) or self._is_never_negative(GRAPH.sub(slack, condition))

    def _follows_strictly(self, slack: Node, condition: Node) -> bool:
        """Whether slack ≥ 0 wherever condition > 0, because their quotient is never negative."""
        if not (slack.is_defined and condition.is_defined):
            return False
        if not self._simplify.sign(condition, signs.NONPOSITIVE) & signs.POSITIVE:
            return True
        (quotient,) = self._simplify([GRAPH.div(slack, GRAPH.narrow(condition, signs.POSITIVE))])
        return signs.implies(sign_of(quotient.range.enclosure(ROUGH)), signs.NONNEGATIVE)


def _outermost_choice(root: Node) -> Node | None:
    atoms = [node for node in ordered([root], lambda node: is_atom(node) or node.is_constant) if not node.is_constant]
    return next((node for node in atoms if node.op in ("min", "max", "where")), None)


def _with_the_same_condition(choice: Node, root: Node) -> dict[Node, tuple[Node, Node]]:
    """Each such choice, with its value in the first case and in the second."""
    *_, a, b = choice.args
    found = {}
    for node in ordered([root], lambda node: node.is_constant):
        if node.op == choice.op == "where" and node.args[0] is choice.args[0]:
            found[node] = node.args[1], node.args[2]
        elif {node.op, choice.op} <= {"min", "max"} and set(node.args) == {a, b}:
            found[node] = (a, b) if node.op == choice.op else (b, a)
    return found


def _replaced(root: Node, replacements: dict[Node, Node]) -> Node:
    """Signs that were proved of what is built on them need not hold outside the case at hand, and are dropped."""
    known = dict(replacements)
    for node in ordered([root], lambda node: node in replacements or node.is_constant):
        if node not in replacements and any(arg in known for arg in node.args):
            args = [known.get(arg, arg) for arg in node.args]
            known[node] = args[0] if node.op == "narrow" else GRAPH.operation(node)(*args)
    return known[root]
