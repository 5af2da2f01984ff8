"""One walk over every path, which evaluates each claim at each of its cases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import Any

from exp4_exact.errors import Disagreement
from exp4_exact.progress import Progress
from proofs_numeric.second_opinion.balls import NOT_KNOWN, Abstention, Ball, Balls
from proofs_numeric.second_opinion.evaluation import Truth, decisive, evaluated
from proofs_numeric.second_opinion.plain_tree import PlainGame, PlainPath, PlainTree, path_probability
from proofs_numeric.second_opinion.reported import ReportedClaim


@dataclass
class FullWalk:
    """One claim so far: the actions after which each truth was first seen, and the least slack of its relations."""

    claim: ReportedClaim
    seen: dict[Truth, tuple[int, ...]] = field(default_factory=dict)
    least_slack: Ball = None
    has_slack: bool = False
    abstention: str | None = None

    @property
    def truth(self) -> Truth:
        return decisive(self.seen, self.claim.verdict)

    def add(self, subject: Any, actions: tuple[int, ...], balls: Balls) -> None:
        for indices in product(*self.claim.index_ranges):
            for statement in evaluated(self.claim.function(subject, *indices), balls):
                self.seen.setdefault(statement.truth, actions)
                if statement.has_slack:
                    least = self.least_slack if self.has_slack else statement.slack
                    self.least_slack, self.has_slack = balls.min(least, statement.slack), True


@dataclass(frozen=True)
class Walked:
    tallies: list[FullWalk]
    paths: int | None
    regret: Ball


def walked(tree: PlainTree, claims: Sequence[ReportedClaim], expected_paths: int, progress: Progress) -> Walked:
    tallies, paths, regret = [FullWalk(claim) for claim in claims], 0, tree.concrete(Fraction(0))

    def visit(scope: str, subject: Any, actions: tuple[int, ...]) -> None:
        for tally in tallies:
            if tally.claim.scope == scope and tally.abstention is None:
                try:
                    with abstaining_on_errors():
                        tally.add(subject, actions, tree.balls)
                except Abstention as reason:
                    tally.abstention = str(reason)

    for steps, subject in tree.walk():
        actions = tuple(r.A for r in steps)
        if steps:
            visit("step", steps[-1], actions)
        if isinstance(subject, PlainPath):
            visit("path", subject, actions)
            paths, regret = paths + 1, regret + path_probability(steps) * subject.regret
            progress("Confirming", min(paths / expected_paths, 1))
        else:
            visit("history", subject, actions)
    game = PlainGame(tree)
    if not tree.is_incomplete:
        game.regret = regret
    visit("instance", game, ())
    if tree.is_incomplete:  # What was found false is still false, but nothing else is known.
        for tally in tallies:
            tally.seen.setdefault("unknown", ())
            tally.least_slack = NOT_KNOWN
        return Walked(tallies, None, NOT_KNOWN)
    return Walked(tallies, paths, tree.value(regret))


@contextmanager
def abstaining_on_errors() -> Iterator[None]:
    """A function that the checker could trace may still fail on concrete numbers. That shows nothing either way."""
    try:
        yield
    except (Abstention, Disagreement):
        raise
    except Exception as error:
        raise Abstention(f"it cannot be evaluated on concrete numbers: {type(error).__name__}: {error}") from error
