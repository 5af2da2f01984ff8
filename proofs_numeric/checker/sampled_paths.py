"""Looking for a failure on seeded random and extreme paths, where there are too many to walk.

Nothing here is rigorous: each state is shrunk to a point, or a long path would blur. It only names
the paths that are worth an exact replay.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np

from exp4_exact.arithmetic.batch import HUGE, TINY, Batch, Batched
from exp4_exact.arithmetic.enclosure import UNKNOWN
from exp4_exact.arithmetic.graph import ROUGH
from proofs_numeric.checker.float_walk import block_of
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.slack_requirement import Case
from proofs_numeric.checker.slacks import SlackSet
from proofs_numeric.checker.transition import CompiledLevel, Transition
from proofs_numeric.checker.walk_summary import Block, WalkSummary, gathered
from proofs_numeric.claims.rounds import Rounds

AT_ONCE, MOST_HINTS = 2048, 3
# An action's chance is P to this power: as the learner draws, evenly, favouring rare actions.
RANDOM_POWERS = (1.0, 0.0, -1.0)
EXTREME_POWERS = (1e9, -1e9)


def hints(rounds: Rounds, slack_sets: Sequence[SlackSet], options: Options) -> list[list[Case]]:
    """For each set of slacks, the lowest-looking cases on the options' random paths and on the extreme ones.

    Those are: always the likeliest action, always the rarest, and each action whenever it is supported.
    """
    transition = Transition(rounds, {each: range(len(each.sites)) for each in slack_sets}, with_probability=True)
    batched, generator, k = Batched(), np.random.default_rng(abs(options.seed)), rounds.rule.k
    stage = cache(lambda t: CompiledLevel(transition[t], batched))
    every_power = np.concatenate([np.zeros(k), EXTREME_POWERS, np.resize(RANDOM_POWERS, options.sample or 0)])
    found: list[list[Case]] = [[] for _ in slack_sets]
    for start in range(0, len(every_power), AT_ONCE):
        powers = every_power[start : start + AT_ONCE]
        favourites = np.arange(start, start + len(powers))
        summary = WalkSummary.empty([each.requirement for each in slack_sets], most_suspects=0)
        block = block_of(1, [transition.start(ROUGH)] * len(powers))
        while children := summary.expand(block, stage(block.t), batched):
            options.progress("Sampling", (start + len(powers) * block.t / transition.depth) / len(every_power))
            scores = [
                powers * np.log(np.clip(child.state.probability.hi, TINY, 1))
                + generator.gumbel(size=len(powers))
                + np.where(child.state.is_reached.hi > 0, HUGE * np.isin(favourites, branch.actions), -np.inf)
                for child, branch in zip(children, transition[block.t].branches, strict=True)
            ]
            block = _as_points(gathered(children, np.arange(len(powers)) * len(children) + np.argmax(scores, axis=0)))
        for cases, lowest in zip(found, summary.lowest, strict=True):
            cases += [lowest.witness] if lowest.witness else []
    best = [sorted(cases, key=lambda case: ROUGH.enclose(case.value).floats()[1])[:MOST_HINTS] for cases in found]
    return [[replace(case, value=UNKNOWN) for case in cases] for cases in best]


def _as_points(block: Block) -> Block:
    def point(value: Batch) -> Batch:
        nearest_zero = np.clip(np.where(abs(value.lo) < abs(value.hi), value.lo, value.hi), -HUGE, HUGE)
        return Batch(nearest_zero, nearest_zero, value.sign)

    certain = Batch.of(Fraction(1)).repeated(len(block.prefixes))
    return replace(block, state=block.state.mapped(point)._replace(probability=certain, is_reached=certain))
