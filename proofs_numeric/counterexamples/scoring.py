"""Scores that say how near a draft is to a counterexample. A negative one says that it looks like one."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from exp4_exact import FormulaError
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.float_claim import FloatClaim
from proofs_numeric.counterexamples.floats import Array
from proofs_numeric.counterexamples.space import Shape
from proofs_numeric.counterexamples.task import Task

ROUNDING = 1e-13
DOUBT = -1e-300  # The score of what floats cannot settle: an undefined number, or a tie in a strict inequality.
NARROW, WIDE = 64, 1024  # How many histories to follow while climbing, and when judging the result.
NO_VALUES = np.empty((0, 1))


class Measure(NamedTuple):
    """The slack over `floor` + the size of the sides, or with no floor the slack itself.

    Most claims are tight somewhere for a dull reason, as when nothing is ever lost. Such ties would
    draw every climber, so they count only with `ties`. With `focus`, only one of the claim's statements
    is followed, lest a tighter one hide it.
    """

    floor: float | None
    ties: bool = False
    focus: int | None = None


@dataclass(frozen=True)
class Scorer:
    """Without a `model` of the whole shape, each draft is traced by itself, a thousand times as slowly."""

    task: Task
    model: FloatClaim | None

    @classmethod
    def of(cls, task: Task, shape: Shape) -> Scorer:
        return cls(task, None) if task.branches else cls.generic(task, shape)

    @classmethod
    def generic(cls, task: Task, shape: Shape) -> Scorer:
        """Follows the branch that a claim takes on numbers of which it knows nothing, if it has one."""
        try:
            return cls(task, task.model_of_shape(shape))
        except FormulaError:  # If the mistake is the user's, it comes again with the first draft.
            return cls(task, None)

    def scores(self, drafts: Drafts, measure: Measure, width: int = WIDE) -> Array:
        if self.model is not None:
            return _scores(self.model, drafts.values, measure, width)
        models = (self.task.model_of_draft(drafts[index]) for index in range(len(drafts)))
        return np.concatenate([_scores(model, NO_VALUES, measure, width) for model in models])


def ranking(task: Task) -> Measure:
    """The measure by which the results of different climbs are compared."""
    return Measure(None if task.worst else 1e-6, ties=True)


def with_branching_probed(task: Task) -> Task:
    """Code can read `.rational` or `.supported`, which a trace with unknowns does not know. See if it matters."""
    smallest = sorted(task.space.shapes(), key=lambda shape: shape.size)[:4]
    shortened = {shape._replace(n=min(shape.n, 2)) for shape in smallest}
    return replace(task, branches=any(_traces_differ(task, shape) for shape in shortened))


def _traces_differ(task: Task, shape: Shape) -> bool:
    drafts = Drafts.plain(task.space, shape, 1 + 100 // shape.size, np.random.default_rng(0))
    generic = Scorer.generic(task, shape).model
    with suppress(FormulaError):  # The claim may need more rounds. A mistake in it comes again later.
        for index in range(len(drafts)):
            literal = _slacks(task.model_of_draft(drafts[index]), NO_VALUES)
            traced = None if generic is None else _slacks(generic, drafts[index].values)
            if traced is None or len(traced) != len(literal) or not np.allclose(traced, literal, atol=1e-6):
                return True
    return False


def _slacks(model: FloatClaim, values: Array) -> Array:
    """At every place that is reached, on a scale where towers look alike."""
    slack = model.plain(values, WIDE).slack
    return np.sort(np.tanh(slack[np.isfinite(slack)]))


def _scores(model: FloatClaim, values: Array, measure: Measure, width: int) -> Array:
    slack, size, is_strict, position = model.plain(values, width)
    with np.errstate(all="ignore"):
        noise = ROUNDING * size
        for _ in range(2):  # Among millions of numbers, one shake is sure to leave a few where they were.
            if (suspect := (slack < -noise).any(axis=0)).any():
                noise[:, suspect] += abs(model.shaken(values[:, suspect], width).slack - slack[:, suspect])
        is_clear = (slack < -noise) | (slack > noise + ROUNDING)
        scores = np.where(is_clear, slack if measure.floor is None else slack / (measure.floor + size), np.inf)
        if measure.ties:
            is_tie = ~is_clear & (noise < 1e-6)
            scores[is_tie] = 0
            scores[np.isnan(slack) | (is_tie & is_strict & (slack <= noise))] = DOUBT
    if measure.focus is not None and position.max() > 0:
        scores = scores[position == measure.focus % (position.max() + 1)]
    least: Array = np.fmin.reduce(scores, axis=0, initial=np.inf)
    return least
