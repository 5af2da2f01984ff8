"""The floats prove nothing, but they must agree with the checker or the search goes blind."""

import numpy as np
import pytest

from exp4_exact import Exp4
from proofs_numeric.checker import check
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.scoring import DOUBT, Measure, Scorer, with_branching_probed
from proofs_numeric.counterexamples.space import Shape
from proofs_numeric.counterexamples.task import Task
from proofs_numeric.gallery import GALLERY


def guide_and_drafts(claim, algorithm, shape, count, draw=Drafts.plain):
    task = Task.read(claim, algorithm, None, 0, 60, None, n=None, k=None, M=None, advice=None, binary=False)
    return Scorer.of(task, shape), draw(task.space, shape, count, np.random.default_rng(0))


@pytest.mark.parametrize("claim", ["second-moment", "second-moment-pathwise", "potential", "regret-bound"])
@pytest.mark.parametrize("algorithm", [Exp4(), Exp4(variant="ix"), Exp4("tuned", variant="auer", gamma="1/4")], ids=str)
def test_the_least_slack_is_the_checkers(claim, algorithm):
    scorer, drafts = guide_and_drafts(claim, algorithm, Shape(2, 3, 2), 3)
    task = scorer.task
    reports = [check(task.instance(drafts[d]), task.claim, algorithm=algorithm) for d in range(len(drafts))]
    expected = [float(report.claims[claim].slack) for report in reports]
    assert scorer.scores(drafts, Measure(None, ties=True)) == pytest.approx(expected, abs=1e-8)
    assert Scorer(task, None).scores(drafts, Measure(None, ties=True)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("claim", ["unbiased", "second-moment", "potential"])
def test_rounding_and_towers_do_not_look_like_failures(claim):
    scorer, drafts = guide_and_drafts(claim, Exp4(), Shape(6, 2, 3), 2000, Drafts.varied)
    assert scorer.scores(drafts, Measure(None)).min() > DOUBT


def test_few_histories_give_nearly_the_same_expectation():
    scorer, drafts = guide_and_drafts("regret-bound", Exp4("tuned"), Shape(10, 2, 2), 20)
    assert scorer.scores(drafts, Measure(None), 64) == pytest.approx(scorer.scores(drafts, Measure(None)), abs=0.1)


def test_few_histories_keep_the_paths_of_one_action():
    exhibit = GALLERY["potential-quarter"]
    scorer, drafts = guide_and_drafts(exhibit.claim, Exp4("1/4"), Shape(12, 2, 2), 2)
    drafts.table[:] = [[1, 1], [1, 0], [0, 1]]
    drafts.table[0, -4:, 0, 0] = drafts.table[1, -4:, 0, 1] = 0
    assert scorer.scores(drafts, Measure(None), 8) == pytest.approx([3.958473 - 4] * 2, abs=1e-6)


@pytest.mark.parametrize("claim", ["unbiased", "potential", "regret-bound"])
@pytest.mark.parametrize("eta", ["1e-6", 100])
def test_neither_towers_nor_many_paths_are_taken_for_branching(claim, eta):
    task = Task.read(claim, Exp4(eta), None, 0, 60, None, n=40, k=2, M=3, advice=None, binary=False)
    assert not with_branching_probed(task).branches
