"""A second way to compute a slack, for when all the experts behind an action are tower-small.

Intervals then know nothing of the ratios of their weights. But a formula of degree 0 in some weights
is blind to their scale, so they may be normalised among themselves, from the gaps between their
losses. Each gap is a running sum of its own: as a difference of two towers it would be lost too.
"""

from dataclasses import replace
from functools import cache

from exp4_exact.arithmetic.graph import GRAPH, ONE, substituted
from exp4_exact.arithmetic.node import Node, ordered, variables
from exp4_exact.formula.vector import Normalised
from exp4_exact.round import Setting
from proofs_numeric.checker.running_sums import RunningSum, Totals
from proofs_numeric.checker.slacks import Site, SlackSet
from proofs_numeric.claims.scopes import Sum

MOST_EXPERTS = 8  # Each pair may need a gap.


def by_ratios(slack_set: SlackSet, totals: Totals) -> SlackSet | None:
    """The same slacks of histories or steps, computed that way. None if it does not apply."""
    rounds, gaps = totals.rounds, dict[RunningSum, None]()
    if slack_set.sums or rounds.rule.variant.normalise is not Normalised or rounds.rule.M > MOST_EXPERTS:
        return None

    @cache
    def running_gap(m: int, j: int) -> RunningSum:
        total = Sum(tuple(tuple((r.L_tilde[m] - r.L_tilde[j]).node for r in h.steps) for h in rounds)).variable()
        totals.in_running_sums([total])
        gaps[totals.by_combination[total]] = None
        return totals.by_combination[total]

    def ratio(j: int, m: int, t: int) -> Node:
        """Q_j / Q_m in round t."""
        running = running_gap(min(m, j), max(m, j))
        gap = GRAPH.mul(Setting(rounds.rule, t).eta.node, GRAPH.sum([*running.bases[: t - 1], running.variable]))
        return GRAPH.exp(gap if m < j else GRAPH.neg(gap))

    def rewritten(site: Site) -> Site:
        parts = {}
        for part in _of_degree_zero(site.varying, rounds.Q):
            some = [m for m, weight in enumerate(rounds.Q) if weight in variables(part)]
            if 1 < len(some) < len(rounds.Q):
                sums = {m: GRAPH.sum(ONE if j == m else ratio(j, m, site.t) for j in some) for m in some}
                parts[part] = substituted(part, {rounds.Q[m]: GRAPH.reciprocal(sums[m]) for m in some})
        return replace(site, varying=substituted(site.varying, parts))

    sites = list(map(rewritten, slack_set.sites))
    return SlackSet(slack_set.requirement, sites, tuple(gaps)) if gaps else None


def _of_degree_zero(root: Node, weights: list[Node]) -> list[Node]:
    """The products that stay the same when every weight is multiplied by one positive number."""
    degrees: dict[Node, int] = {}
    for node in ordered([root], lambda node: node.is_constant):
        if node.is_constant or not node.args:
            degrees[node] = int(node in weights)
        elif all(arg in degrees for arg in node.args):
            first, last = degrees[node.args[0]], degrees[node.args[-1]]
            if node.op in ("mul", "square"):
                degrees[node] = first + last
            elif first == last and (node.op not in ("exp", "log", "sqrt") or not first):
                degrees[node] = -first if node.op == "reciprocal" else first
    return [node for node, degree in degrees.items() if not degree and node.op == "mul" and degrees.get(node.args[0])]
