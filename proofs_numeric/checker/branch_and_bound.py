"""Branch and bound for a slack_set's least slack, in exact arithmetic at one precision.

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
from proofs_numeric.checker.requirements import Actions, Case
from proofs_numeric.checker.transition import CompiledLevel, Transition


class Subtree(NamedTuple):
    outlook: Real
    path: Actions
    key: Key
    state: list[Real]


class BranchAndBound:
    """Over the transition's one slack_set, whose sites `known` encloses. With `suspects`, only those paths can be the least.

    `doubt` is a case that this precision leaves open. `sharpen` may know more of it.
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

    def least(self, effort: Effort, patience: int) -> Real:
        """It gives up after `patience` histories with a doubt that no lower case has made irrelevant."""
        waiting = [self._subtree((), START, self.transition.start(self.exact))]
        while waiting:
            subtree = waiting.pop()
            if self.doubt and self._is_closed(self.doubt.value):
                self.doubt = None
            has_given_up = patience <= 0 or self.histories >= effort.histories
            if has_given_up or self._is_closed(subtree.outlook) or not self._is_reachable(subtree):
                self._charge(subtree.outlook)
            elif self.allowed or subtree.key not in self._entered:
                self._entered.add(subtree.key)
                self.histories, patience = self.histories + 1, patience - bool(self.doubt)
                effort.progress(f"Refining at {self.exact.bits} bits", self.histories / effort.histories)
                waiting += sorted(self._enter(subtree), key=self._promise, reverse=True)
        assert self._least is not None
        return self._least

    def prefer_earlier_ties(self) -> None:
        """Go again in path order, as far as the witness, for about as long as the search took."""
        waiting, entered = [self._subtree((), START, self.transition.start(self.exact))], set[Key]()
        while waiting and self.witness and len(entered) < 2 * self.histories + 100:
            if (subtree := waiting.pop()).path > self.witness.path:
                break
            is_above = sign_of(self.exact.sub(subtree.outlook, self.witness.value)) == signs.POSITIVE
            if not is_above and self._is_reachable(subtree) and subtree.key not in entered:
                entered.add(subtree.key)
                waiting += reversed(list(self._enter(subtree)))

    def _enter(self, subtree: Subtree) -> Iterator[Subtree]:
        exact, stage = self.exact, self._stage(len(subtree.path) + 1)
        outcome = stage(subtree.state)
        for probe, offset, varying in zip(stage.level.probes, stage.offsets, outcome.probed, strict=True):
            value = exact.intersect(exact.add(offset, varying), self.known[probe.site])
            self._consider(Case(subtree.path + probe.action, probe.site, value))
        keys = self._keys.after([subtree.key], (branch.move for branch in stage.level.branches))
        for branch, key, state in zip(stage.level.branches, keys, outcome.children, strict=True):
            paths = [(*subtree.path, action) for action in branch.actions]
            for path in [path for path in paths if path in self.allowed] if self.allowed else paths[:1]:
                yield self._subtree(path, key, state)

    def _consider(self, case: Case) -> None:
        if not self._is_closed(case.value):
            case = self.sharpen(case)
        self._charge(case.value)
        self.witness = self.requirement.better(case, self.witness, self.exact)
        if not self._is_closed(case.value) and (not self.doubt or self._low(case.value) < self._low(self.doubt.value)):
            self.doubt = case

    def _subtree(self, path: Actions, key: Key, state: list[Real]) -> Subtree:
        sums = {
            each.variable: value
            for each, value in zip(self.transition.sums, state[self.transition.rounds.rule.M :], strict=False)
        }
        return Subtree(self.outlook(len(path) + 1, sums), path, key, state)

    def _is_reachable(self, subtree: Subtree) -> bool:
        """Only a broken algorithm has histories that are not, and no witness may come from below one."""
        losses = subtree.state[: self.transition.rounds.rule.M]
        return sign_of(subtree.state[-1]) == signs.POSITIVE and not any(sign_of(x) & signs.UNDEFINED for x in losses)

    def _is_closed(self, slacks: Real) -> bool:
        return self.requirement.is_closed(slacks, self.witness, self.exact)

    def _charge(self, slacks: Real) -> None:
        self._least = slacks if self._least is None else self.exact.min(self._least, slacks)

    def _promise(self, subtree: Subtree) -> tuple[float, Actions]:
        return self._low(subtree.outlook), subtree.path

    def _low(self, value: Real) -> float:
        return self.exact.enclose(value).floats()[0]
