"""The floats prove nothing, but they must agree with the checker or the search goes blind."""

from fractions import Fraction

import numpy as np
import pytest

from exp4_exact import Exp4, where
from proofs_numeric import history_claim, step_claim
from proofs_numeric.checker import check
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.scoring import DOUBT, NO_VALUES, WIDE, Measure, Scorer
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.task import Task
from proofs_numeric.gallery import GALLERY


def scorer_and_drafts(claim, algorithm, shape, count, draw=Drafts.plain):
    task = Task.read(
        claim, algorithm, None, 0, 60, None, n=None, k=None, M=None, assume=None, advice=None, binary=False
    )
    return Scorer(task, shape), draw(task.space, shape, count, np.random.default_rng(0))


@pytest.mark.parametrize("claim", ["second-moment", "second-moment-pathwise", "potential", "regret-bound"])
@pytest.mark.parametrize("algorithm", [Exp4(), Exp4(variant="ix"), Exp4("tuned", variant="auer", gamma="1/4")], ids=str)
def test_the_least_slack_is_the_checkers(claim, algorithm):
    scorer, drafts = scorer_and_drafts(claim, algorithm, Shape(2, 3, 2), 3)
    task = scorer.task
    reports = [check(task.instance(drafts[d]), task.claim, algorithm=algorithm) for d in range(len(drafts))]
    expected = [float(report.claims[claim].slack) for report in reports]
    assert scorer.scores(drafts, Measure(None, ties=True)) == pytest.approx(expected, abs=1e-8)
    one_by_one = [task.traced_on_draft(drafts[d]).plain(NO_VALUES, WIDE, 0).slack.min() for d in range(len(drafts))]
    assert one_by_one == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("claim", ["unbiased", "second-moment", "potential"])
def test_rounding_and_towers_do_not_look_like_failures(claim):
    scorer, drafts = scorer_and_drafts(claim, Exp4(), Shape(6, 2, 3), 2000, Drafts.varied)
    assert scorer.scores(drafts, Measure(None)).min() > DOUBT


def test_few_histories_give_nearly_the_same_expectation():
    scorer, drafts = scorer_and_drafts("regret-bound", Exp4("tuned"), Shape(10, 2, 2), 20)
    assert scorer.scores(drafts, Measure(None), 64) == pytest.approx(scorer.scores(drafts, Measure(None)), abs=0.1)


def test_few_histories_keep_the_paths_of_one_action():
    exhibit = GALLERY["potential-quarter"]
    scorer, drafts = scorer_and_drafts(exhibit.claim, Exp4("1/4"), Shape(12, 2, 2), 2)
    drafts.table[:] = [[1, 1], [1, 0], [0, 1]]
    drafts.table[0, -4:, 0, 0] = drafts.table[1, -4:, 0, 1] = 0
    assert scorer.scores(drafts, Measure(None), 8) == pytest.approx([3.958473 - 4] * 2, abs=1e-6)


@pytest.mark.parametrize(
    ("claim", "algorithm", "branches"),
    [
        *((name, Exp4(), False) for name in ("well-defined", "unbiased", "potential", "regret-bound")),
        (step_claim(lambda r: where(r.X > 0, r.X, 0) <= int(r.t) + r.A), Exp4("anytime", share="1/9"), False),
        (step_claim(lambda r: (0 if r.X.rational == Fraction(1, 97) else 1) >= r.X), Exp4(), True),
        (history_claim(lambda h: h.k >= len(h.supported) if int(h.t) == 3 else h.k > 0), Exp4(), True),
        ("unbiased", Exp4(estimator=lambda r: r.played if r.X.rational == 1 else 0 * r.played), True),
    ],
)
def test_code_that_looks_at_the_numbers_is_known_to(claim, algorithm, branches):
    assert scorer_and_drafts(claim, algorithm, Shape(3, 2, 2), 1)[0].branches == branches
