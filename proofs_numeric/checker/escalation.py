"""From what the floats found of a set of slacks to its verdict: ranges next, then exact arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import UNKNOWN, Enclosure, Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.precision import ladder
from exp4_exact.symbolic.zero_test import value_of
from exp4_exact.writing.decimals import is_tight, is_tower
from proofs_numeric.checker.branch_and_bound import BranchAndBound
from proofs_numeric.checker.case_analysis import CaseAnalysis
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.options import DIGITS
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.checker.running_sums import Totals
from proofs_numeric.checker.slack_requirement import AT_LEAST_ZERO, Case, or_more
from proofs_numeric.checker.slacks import SlackSet
from proofs_numeric.checker.ties import Identities
from proofs_numeric.checker.transition import Transition
from proofs_numeric.checker.walk_summary import LowestSlacks

ALGEBRA, FLOATS, EXACT = "algebra", "float enclosures", "exact arithmetic"
PATIENCE = 200  # Histories to go on for at one precision, after meeting a case that it cannot decide.
RUNGS_FOR_DIGITS = 4  # Once the verdict is settled, only so many precisions are tried for the digits of the slack.
FRUITLESS_CLOSED_FORMS = 4  # Each takes up to a fifth of a second, and one unproved tie already leaves it undecided.
TIE_BITS = 400  # A slack that straddles 0 even here is worth a look at its closed form.


@dataclass(frozen=True)
class Conclusion:
    """`least` encloses the least slack. It is None if no case is low enough to matter, or there is no case at all."""

    slack_set: SlackSet
    least: Real | None
    witness: Case | None
    means: tuple[str, ...]
    doubt: Case | None = None

    @property
    def holds(self) -> bool:
        return self.least is None or self.slack_set.requirement.is_met(self.least)

    @property
    def fails(self) -> bool:
        return self.witness is not None and self.slack_set.requirement.is_broken(self.witness.value)

    @property
    def is_closed(self) -> bool:
        """Whether it has its verdict and its digits."""
        requirement = self.slack_set.requirement
        exact = ladder(requirement.digits or DIGITS)[0]
        return self.least is None or requirement.is_closed(self.least, self.witness, exact)


class Escalation:
    def __init__(self, slack_set: SlackSet, totals: Totals, effort: Effort):
        self.slack_set, self.requirement, self.totals, self.effort = slack_set, slack_set.requirement, totals, effort
        self.precisions = ladder(self.requirement.digits or DIGITS)
        self._closed_forms_left = FRUITLESS_CLOSED_FORMS

    def of_constants(self) -> Conclusion:
        """Any history will do for a slack that is the same at all of them."""
        sites, rounds = self.slack_set.sites, self.totals.rounds
        first_path = tuple(rounds[t].steps[0].A for t in range(1, max(site.t for site in sites) + 1))
        paths = [first_path[: site.t - 1] + (() if site.action is None else (site.action,)) for site in sites]
        for exact in self.precisions:
            cases = [Case(paths[index], index, value_of(site.offset, exact)) for index, site in enumerate(sites)]
            witness = reduce(lambda best, case: self.requirement.better(case, best, exact), cases)
            if self._is_closed(least := reduce(exact.min, (case.value for case in cases)), witness, exact):
                break
        return Conclusion(self.slack_set, least, self._replayed(witness, exact), (ALGEBRA,), witness)

    def after(self, lowest: LowestSlacks | None, hints: Sequence[Case] = ()) -> Conclusion:
        """`lowest` is from a walk over every path, if there was one. `hints` are cases worth a replay."""
        exact, means = self.precisions[0], [FLOATS] if lowest else []
        known = lowest.least if lowest else dict.fromkeys(range(len(self.slack_set.sites)), UNKNOWN)
        witness = self._best_of([lowest.witness] if lowest and lowest.witness else hints)
        if not known:
            return Conclusion(self.slack_set, None, witness, tuple(means))
        is_only_suspect = lowest and witness and lowest.suspects == [witness.path] and known.keys() == {witness.site}
        if is_only_suspect and witness and self.requirement.digits and self._open(known, witness, exact):
            known, means = {witness.site: witness.value}, [*means, EXACT]  # All other slacks are above its own.
        if unsettled := self._open(known, witness, exact):
            ranges = self.slack_set.ranges(unsettled, exact)
            known = {**known, **{index: exact.intersect(known[index], ranges[index]) for index in unsettled}}
            known |= self._of_ties(known, self._open(known, witness, exact))
            means.append(ALGEBRA)
        least = reduce(exact.min, known.values())
        if witness:
            least = exact.intersect(least, exact.min(UNKNOWN, witness.value))
        conclusion = Conclusion(self.slack_set, least, witness, tuple(means))
        if unsettled := self._open(known, witness, exact):
            return self._descend(conclusion, known, unsettled, lowest if witness else None)
        return conclusion

    def _of_ties(self, known: Mapping[int, Real], unsettled: list[int]) -> dict[int, Real]:
        """What algebra shows of the sites whose least slack may be exactly 0."""
        identities, cases = Identities(self.totals), CaseAnalysis(self.totals.rounds.simplify)
        exact, found = self.precisions[0], {}
        for index in unsettled:
            site = self.slack_set.sites[index]
            if not sign_of(known[index]) & signs.ZERO or self.requirement.is_met(known[index]):
                continue
            if constant := identities.constant(site):
                found[index] = exact.intersect(known[index], self.slack_set.as_bound(value_of(constant, exact), exact))
            elif site.statement.t is not None and cases.proves(site.slack):
                found[index] = exact.intersect(known[index], AT_LEAST_ZERO)
        return found

    def _descend(
        self, so_far: Conclusion, known: Mapping[int, Real], unsettled: list[int], lowest: LowestSlacks | None
    ) -> Conclusion:
        transition = Transition(self.totals.rounds, {self.slack_set: unsettled})
        suspects = lowest.suspects if lowest else None
        elsewhere = [value for index, value in known.items() if index not in unsettled]
        elsewhere += [lowest.of_the_others] if lowest and suspects else []
        least, witness, doubt, effort = so_far.least, so_far.witness, None, self.effort
        assert least is not None
        if (1 if suspects else min(self.slack_set.sites[index].t for index in unsettled)) > effort.histories:
            return so_far
        rung: int | None = 0
        while rung is not None and effort.histories > 0:
            exact = self.precisions[rung]
            ranges = self.slack_set.ranges(unsettled, exact)
            bounds = {index: exact.intersect(or_more(known[index], exact), ranges[index]) for index in unsettled}
            witness = witness and self._replayed(witness, exact)
            sharpen = partial(self._without_tie, exact=exact)
            search = BranchAndBound(transition, bounds, suspects, witness, exact, sharpen)
            found = search.least(effort, PATIENCE + 2 * transition.depth)
            if found is None and not elsewhere:
                return Conclusion(self.slack_set, None, witness, (*so_far.means, EXACT))
            least = exact.intersect(least, reduce(exact.min, elsewhere + ([] if found is None else [found])))
            if not suspects and self._is_closed(least, search.witness, exact):
                search.prefer_earlier_ties()
            witness, doubt = search.witness and self._replayed(search.witness, exact), search.doubt
            effort = replace(effort, histories=effort.histories - search.histories)
            rung = self._next_rung(rung, least, witness, doubt)
        return Conclusion(self.slack_set, least, witness, (*so_far.means, EXACT), doubt)

    def _next_rung(self, rung: int, least: Real, witness: Case | None, doubt: Case | None) -> int | None:
        """The precision worth another search, if any. One doubtful case is far cheaper to try than the whole tree."""
        exact, higher = self.precisions[rung], range(rung + 1, len(self.precisions))
        if self._is_closed(least, witness, exact) or _is_hopeless(doubt):
            return None
        if replace(self.requirement, digits=None).is_closed(least, witness, exact):
            return next((each for each in higher if each < RUNGS_FOR_DIGITS), None)
        if doubt is None or not doubt.is_certain:
            return next(iter(higher), None)
        return next((each for each in higher if self._is_decided(doubt, self.precisions[each])), None)

    def _is_decided(self, case: Case, exact: Exact) -> bool:
        value = self._without_tie(self._replayed(case, exact) or case, exact).value
        return self.requirement.is_met(value) or self.requirement.is_broken(value)

    def _open(self, known: Mapping[int, Real], witness: Case | None, exact: Exact) -> list[int]:
        return [index for index, slacks in known.items() if not self._is_closed(slacks, witness, exact)]

    def _is_closed(self, slacks: Real, witness: Case | None, exact: Exact) -> bool:
        return self.requirement.is_closed(slacks, witness, exact)

    def _best_of(self, cases: Sequence[Case]) -> Case | None:
        best = None
        for case in filter(None, map(self._sharpest, cases)):
            best = self.requirement.better(case, best, self.precisions[0])
        return best

    def _sharpest(self, case: Case) -> Case | None:
        for exact in self.precisions:
            replayed = self._replayed(case, exact)
            if replayed is None or is_tight(replayed.value, self.requirement.digits or 1) or _is_hopeless(replayed):
                break
        return replayed

    def _replayed(self, case: Case, exact: Exact) -> Case | None:
        """None if its history is not certain to occur."""
        site, replay = self.slack_set.sites[case.site], Replay(self.totals.rounds, case.path, exact, self.totals)
        if not replay.is_reachable(site.t):
            return None
        return replace(case, value=exact.intersect(replay.value(site.slack, site.statement.t), case.value))

    def _without_tie(self, case: Case, exact: Exact) -> Case:
        if exact.bits < TIE_BITS or self.requirement.is_met(case.value) or not is_tight(case.value, exact.bits // 8):
            return case
        if self._closed_forms_left <= 0:
            return case
        site, replay = self.slack_set.sites[case.site], Replay(self.totals.rounds, case.path, exact, self.totals)
        value = exact.intersect(replay.without_doubt_of_zero(site.slack, site.statement.t), case.value)
        self._closed_forms_left -= sign_of(value) != signs.ZERO and bool(sign_of(value) & signs.ZERO)
        return replace(case, value=value)


def _is_hopeless(case: Case | None) -> bool:
    """More bits tell nothing new of an undefined value, and next to nothing of a tower below 0."""
    if case is None or not isinstance(case.value, Enclosure):
        return False
    sign = sign_of(case.value)
    return sign == signs.UNDEFINED or (sign == signs.NEGATIVE and is_tower(case.value) and not is_tight(case.value, 1))
