"""A second way to compute a slack, for when all the experts behind an action are tower-small.

Intervals then know nothing of the ratios of their weights. But a formula of degree 0 in some weights
is blind to their scale, so they may be normalised among themselves, from the gaps between their
losses. Each gap is a running sum of its own: as a difference of two towers it would be lost too.
"""

from dataclasses import replace
from functools import cache

from exp4_exact.arithmetic.degrees import degrees
from exp4_exact.arithmetic.graph import GRAPH, ONE, substituted
from exp4_exact.arithmetic.node import Node, variables
from exp4_exact.formula.number_or_vector import nodes_of
from proofs_numeric.checker.running_sums import RunningSum, Totals
from proofs_numeric.checker.slacks import Site, SlackSet
from proofs_numeric.claims.path_variables import Sum

MOST_EXPERTS = 8  # The walk may have to carry a difference of losses for each pair of them.


def by_ratios(slack_set: SlackSet, totals: Totals) -> SlackSet | None:
    """The same slacks of histories or steps, computed that way. None unless Q ∝ π exp(−η × a sum of losses)."""
    rounds, rule, gaps = totals.rounds, totals.rounds.rule, dict[RunningSum, None]()
    if slack_set.sums or rounds.has_gaps or not rule.keeps_weights_positive or rule.M > MOST_EXPERTS:
        return None
    changes = [[rounds.after(step).changes[: rule.M] for step in history.steps] for history in rounds]
    if any([change.kept for change in each] != rounds.losses for row in changes for each in row):
        return None
    prior = nodes_of(rule.prior_weights)

    @cache
    def running_gap(m: int, j: int) -> RunningSum:
        total = Sum(tuple(tuple(GRAPH.sub(each[m].added, each[j].added) for each in row) for row in changes)).variable()
        totals.in_running_sums([total])
        gaps[totals.by_combination[total]] = None
        return totals.by_combination[total]

    def ratio(j: int, m: int, t: int) -> Node:
        """Q_j / Q_m in round t."""
        running = running_gap(min(m, j), max(m, j))
        gap = GRAPH.mul(rounds[t].eta.node, GRAPH.sum([*running.bases[: t - 1], running.variable]))
        return GRAPH.mul(GRAPH.div(prior[j], prior[m]), GRAPH.exp(gap if m < j else GRAPH.neg(gap)))

    def rewritten(site: Site) -> Site:
        Q, parts = rounds.inputs(site.t).Q, {}
        found = degrees([site.varying], Q)
        for part in [n for n, degree in found.items() if n.op == "mul" and not degree and found.get(n.args[0])]:
            some = [m for m, weight in enumerate(Q) if weight in variables(part)]
            if 1 < len(some) < len(Q):
                sums = {m: GRAPH.sum(ONE if j == m else ratio(j, m, site.t) for j in some) for m in some}
                parts[part] = substituted(part, {Q[m]: GRAPH.reciprocal(sums[m]) for m in some})
        return replace(site, varying=substituted(site.varying, parts))

    sites = list(map(rewritten, slack_set.sites))
    return replace(slack_set, sites=sites, loss_gaps=tuple(gaps)) if gaps else None
