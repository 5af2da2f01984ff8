"""Branch and bound for the least of a set of slacks, in exact arithmetic at one precision.

It goes depth first, lowest outlook first, and closes a subtree once its running sums plus the
ranges of the remaining rounds show that nothing in it matters. Every subtree that it does not
enter is charged to the result, so the result encloses the least slack however early it stops.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from proofs_numeric.checker.limits import Effort
from proofs_numeric.checker.merging import START, Key, Keys
from proofs_numeric.checker.slack_requirement import Actions, Case, or_more
from proofs_numeric.checker.transition import CompiledLevel, Transition, WalkState

HISTORIES_FOR_AN_EARLIER_TIE = 100  # Looking for an earlier witness may take twice the search's own work, and this.


class Subtree(NamedTuple):
    outlook: Real
    path: Actions
    key: Key
    state: WalkState[Real]


class BranchAndBound:
    """Over the transition's one set of slacks, whose sites `known` encloses.

    With `suspects`, only those paths are looked at. `doubt` is a case that this precision leaves open.
    `sharpen` may know more of such a case.
    """

    def __init__(
        self,
        transition: Transition,
        known: Mapping[int, Real],
        suspects: Sequence[Actions] | None,
        witness: Case | None,
        exact: Exact,
        sharpen: Callable[[Case], Case],
    ):
        (slack_set,) = transition.slack_sets
        self.transition, self.known, self.witness, self.exact, self.sharpen = transition, known, witness, exact, sharpen
        self.requirement, self.outlook = slack_set.requirement, slack_set.outlook(known, exact)
        self.allowed = suspects and {path[:length] for path in suspects for length in range(len(path) + 1)}
        self.doubt: Case | None = None
        self.histories = 0
        self._least: Real | None = None
        self._keys, self._entered = Keys(transition.depth), set[Key]()
        self._stage = cache(lambda t: CompiledLevel(transition[t], exact))

    def least(self, effort: Effort, patience: int) -> Real | None:
        """None if no site is ever reached.

        It gives up after `patience` histories with a doubt that no lower case has made irrelevant.
        """
        waiting = [self._subtree((), START, self.transition.start(self.exact))]
        while waiting:
            subtree = waiting.pop()
            if self.doubt and self._is_closed(self.doubt.value):
                self.doubt = None
            if patience <= 0 or self.histories >= effort.histories or self._is_closed(subtree.outlook):
                self._charge(subtree.outlook)
            elif self.allowed or subtree.key not in self._entered:
                self._entered.add(subtree.key)
                self.histories, patience = self.histories + 1, patience - bool(self.doubt)
                effort.progress(f"Refining at {self.exact.bits} bits", self.histories / effort.histories)
                waiting += sorted(self._enter(subtree), key=self._promise, reverse=True)
        return self._least

    def prefer_earlier_ties(self) -> None:
        """Go again in path order, as far as the witness, for about as long as the search took."""
        waiting, entered = [self._subtree((), START, self.transition.start(self.exact))], set[Key]()
        while waiting and self.witness and len(entered) < 2 * self.histories + HISTORIES_FOR_AN_EARLIER_TIE:
            if (subtree := waiting.pop()).path > self.witness.path:
                break
            is_above = sign_of(self.exact.sub(subtree.outlook, self.witness.value)) == signs.POSITIVE
            if not is_above and subtree.key not in entered:
                entered.add(subtree.key)
                waiting += reversed(list(self._enter(subtree)))

    def _enter(self, subtree: Subtree) -> Iterator[Subtree]:
        exact, t = self.exact, len(subtree.path) + 1
        outcome = (stage := self._stage(t))(subtree.state)
        for probe, offset, (varying, is_reached) in zip(stage.level.probes, stage.offsets, outcome.probed, strict=True):
            path, value = subtree.path + probe.action, exact.add(offset, varying)
            if sign_of(is_reached) == signs.POSITIVE:
                self._consider(Case(path, probe.site, exact.intersect(value, self.known[probe.site])))
            elif sign_of(is_reached) != signs.ZERO:
                self._consider(Case(path, probe.site, or_more(value, exact), is_certain=False))
        keys = self._keys.after([subtree.key], self.transition.moves(t))
        for branch, key, state in zip(stage.level.branches, keys, outcome.children, strict=True):
            if sign_of(state.is_reached) != signs.ZERO:
                paths = [(*subtree.path, action) for action in branch.actions]
                for path in [path for path in paths if path in self.allowed] if self.allowed else paths[:1]:
                    yield self._subtree(path, key, state)

    def _consider(self, case: Case) -> None:
        if case.is_certain:
            case = case if self._is_closed(case.value) else self.sharpen(case)
            self.witness = self.requirement.better(case, self.witness, self.exact)
        self._charge(case.value)
        if not self._is_closed(case.value) and (not self.doubt or self._low(case.value) < self._low(self.doubt.value)):
            self.doubt = case

    def _subtree(self, path: Actions, key: Key, state: WalkState[Real]) -> Subtree:
        sums = {each.variable: value for each, value in zip(self.transition.sums, state.sums, strict=True)}
        return Subtree(self.outlook(len(path) + 1, sums), path, key, state)

    def _is_closed(self, slacks: Real) -> bool:
        return self.requirement.is_closed(slacks, self.witness, self.exact)

    def _charge(self, slacks: Real) -> None:
        self._least = slacks if self._least is None else self.exact.min(self._least, slacks)

    def _promise(self, subtree: Subtree) -> tuple[float, Actions]:
        return self._low(subtree.outlook), subtree.path

    def _low(self, value: Real) -> float:
        return self.exact.enclose(value).floats()[0]
