"""Holding what the checker reports against the plain walk."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from flint import ctx

from exp4_exact import Instance, Real
from exp4_exact.errors import Disagreement
from exp4_exact.formula.number_or_vector import numbers_in
from exp4_exact.progress import Progress, silent
from exp4_exact.round import Rule
from proofs_numeric.second_opinion.balls import Abstention, Ball, Balls, is_number
from proofs_numeric.second_opinion.evaluation import Truth, can_be, is_sharp, shown
from proofs_numeric.second_opinion.full_walk import FullWalk, abstaining_on_errors, walked
from proofs_numeric.second_opinion.law_replay import ReportedAtom, masses_of
from proofs_numeric.second_opinion.plain_tree import (
    NoDistribution,
    PlainGame,
    PlainTree,
    TooManyPaths,
)
from proofs_numeric.second_opinion.reported import CONFIRMED, Opinion, ReportedClaim, abstained
from proofs_numeric.second_opinion.witness_replay import WitnessReplay, place_of_case

PRECISIONS = (512, 4096)  # Python's own cost hides that of fewer bits.
MOST_PATHS_CONFIRMED = 2**14
MOST_PATHS_FOR_A_WITNESS = 64  # A claim about the instance has the whole tree for its witness.
# In sums and products, of which about 100,000 take a second.
WORK_ON_WITNESSES, WORK_ON_A_WALK = 300_000, 30_000_000
LEAST_WORK_PER_ENTRY = 4  # Of the advice, in a round.

_DOUBTS = {"tie": "the two sides agree as far as Arb can see", "unknown": "Arb cannot follow numbers of this size"}


class SecondOpinion:
    """On one algorithm and instance. `rule` has the users' own functions, and `paths` is the checker's, if any."""

    def __init__(self, rule: Rule, instance: Instance, paths: int | None, *, most_paths: int = MOST_PATHS_CONFIRMED):
        self._rule, self._instance, self._paths, self._most_paths = rule, instance, paths, most_paths
        self._replays: dict[int, WitnessReplay] = {}

    def on_witness(self, claim: ReportedClaim) -> Opinion:
        """Whether the witness can occur, has the sides reported, and bears the verdict out."""
        if (witness := claim.witness) is None:
            return abstained("there is no witness")
        for bits in PRECISIONS:
            try:
                with ctx.workprec(bits), abstaining_on_errors():
                    if claim.scope == "instance":
                        self._require_at_most(MOST_PATHS_FOR_A_WITNESS)
                    if bits not in self._replays:
                        self._replays[bits] = WitnessReplay(self._tree(WORK_ON_WITNESSES, MOST_PATHS_FOR_A_WITNESS))
                    truth = self._replays[bits].truth_at(claim, witness)
            except Abstention as reason:
                return abstained(str(reason))
            if not _needs_more_bits(claim, truth):
                break
        return _opinion(claim, truth, witness.path)

    def on_every_path(
        self, claims: Sequence[ReportedClaim], regret: Real, *, progress: Progress = silent
    ) -> dict[str, Opinion]:
        """Each claim's verdict and least slack, and beside them the regret and the number of paths."""
        opinions: dict[str, Opinion] = {}
        try:
            for bits in PRECISIONS:
                with ctx.workprec(bits), abstaining_on_errors():
                    walk = walked(self._whole_tree(), claims, self._paths or self._most_paths, progress)
                    if None not in (self._paths, walk.paths) and self._paths != walk.paths:
                        raise Disagreement(f"the checker counts {self._paths:,} paths, and a plain walk {walk.paths:,}")
                    _require_same("the regret", regret, walk.regret)
                    opinions |= {tally.claim.name: _opinion_of_tally(tally) for tally in walk.tallies}
                claims = [each.claim for each in walk.tallies if _needs_more_bits(each.claim, each.truth)]
                if not claims:
                    break
        except Abstention as reason:
            if isinstance(reason, NoDistribution) and any(claim.verdict == "holds" for claim in claims):
                raise Disagreement(f"the checker says that a claim holds, but {reason}") from None
            opinions |= {claim.name: abstained(str(reason)) for claim in claims}
        return opinions

    def on_expectations(self, quantities: Callable[[Any], Any], values: Sequence[Real]) -> Opinion:
        """`quantities` is a function of the game, to a number or a vector, which the checker found to be `values`."""
        for bits in PRECISIONS:
            try:
                with ctx.workprec(bits), abstaining_on_errors():
                    tree = self._whole_tree()
                    balls = [tree.value(each) for each in numbers_in(tree.concrete(quantities(PlainGame(tree))))]
                    for index, (value, ball) in enumerate(zip(values, balls, strict=True)):
                        _require_same(f"quantity {index}", value, ball)
            except Abstention as reason:
                return abstained(str(reason))
            if all(map(is_sharp, balls)):
                return CONFIRMED
        return abstained("Arb cannot narrow it down")

    def on_law(
        self, quantity: Callable[[Any], Any], atoms: Sequence[ReportedAtom], *, progress: Progress = silent
    ) -> Opinion:
        """`quantity` is a function of the path, to a number. Each of its values must lie in one of the `atoms`."""
        for bits in PRECISIONS:
            try:
                with ctx.workprec(bits), abstaining_on_errors():
                    masses = masses_of(atoms, quantity, self._whole_tree(), self._paths or self._most_paths, progress)
                    for atom, mass in zip(atoms, masses, strict=True):
                        _require_same(f"the probability of {atom.value}", atom.probability, mass)
            except Abstention as reason:
                return abstained(str(reason))
            if all(map(is_sharp, masses)):
                return CONFIRMED
        return abstained("Arb cannot narrow it down")

    def _whole_tree(self) -> PlainTree:
        self._require_at_most(self._most_paths)
        return self._tree(WORK_ON_A_WALK, self._most_paths)

    def _require_at_most(self, most_paths: int) -> None:
        if (self._paths or 0) > most_paths:
            raise TooManyPaths(most_paths)

    def _tree(self, work: int, most_paths: int) -> PlainTree:
        if LEAST_WORK_PER_ENTRY * self._instance.n * self._instance.k * self._instance.M > work:
            raise Abstention("it would take too long")
        return PlainTree(self._rule, self._instance, Balls(work), most_paths)


def _needs_more_bits(claim: ReportedClaim, truth: Truth) -> bool:
    """More bits do not help with a tie that the checker has found too."""
    is_tie_expected = claim.verdict != "fails" and (claim.slack is None or can_be(claim.slack, Fraction(0)))
    return truth == "unknown" or (truth == "tie" and not is_tie_expected)


def _opinion_of_tally(tally: FullWalk) -> Opinion:
    claim = tally.claim
    if tally.abstention is not None:
        return abstained(tally.abstention)
    opinion = _opinion(claim, tally.truth, tally.seen.get(tally.truth, ()))
    if claim.slack is not None and is_number(tally.least_slack):
        _require_same(f"the least slack of {claim.name}", claim.slack, tally.least_slack)
    return opinion


def _opinion(claim: ReportedClaim, truth: Truth, actions: Sequence[int]) -> Opinion:
    if claim.verdict == "undecided":
        return abstained("there is no verdict to confirm")
    if truth in _DOUBTS:
        return abstained(_DOUBTS[truth])
    if truth == ("true" if claim.verdict == "holds" else "false"):
        return CONFIRMED
    place = f" {place_of_case(actions)}" if actions else ""
    raise Disagreement(f"{claim.name}: the checker says that it {claim.verdict}, and Arb finds it {truth}{place}")


def _require_same(what: str, reported: Real, ball: Ball) -> None:
    if not can_be(reported, ball):
        raise Disagreement(f"the checker finds {what} to be {reported}, and Arb {shown(ball)}")
