"""A fault in any one layer of the checker makes a false claim hold, and the second opinion stops that verdict."""

from fractions import Fraction

import pytest

from exp4_exact import Instance
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.graph import all_substituted, literal
from exp4_exact.symbolic.polynomials import unknown_weights
from exp4_exact.symbolic.simplifier import Simplifier
from exp4_exact.tracing.tracer import Call
from proofs_numeric.checker.merging import START, Keys
from proofs_numeric.checker.walk_summary import LowestSlacks, WalkSummary

# Q_1 falls whenever action 1 is played, so the first claim is false only on the last paths.
INSTANCE = Instance([[1, 0]] * 4, [[1, 0], [0, 1]], eta=1)
CLAIMS = """
from proofs_numeric import history_claim, step_claim

@history_claim(slack=False)
def weight_stays(h):
    return h.Q[1] >= "1/10000"

@step_claim(slack=False)
def action_pays(r):
    return r.X >= 1 if r.A == 1 else r.X >= 0
"""


def walk_skips_the_last_action(patch):
    expand = WalkSummary.expand

    def skipping(summary, block, stage, batched):
        children = expand(summary, block, stage, batched)
        return children[:1] * len(children)

    patch.setattr(WalkSummary, "expand", skipping)


def simplifier_takes_the_weights_for_equal(patch):
    simplify, halves = Simplifier.__call__, dict.fromkeys(unknown_weights(2), literal(Fraction(1, 2)))
    patch.setattr(Simplifier, "__call__", lambda self, nodes: simplify(self, all_substituted(nodes, halves)))


def all_histories_merge(patch):
    after = Keys.after
    patch.setattr(Keys, "after", lambda *arguments: [START] * len(after(*arguments)))


def tracer_forgets_what_it_was_asked(patch):
    ask = Call.ask

    def forgetting(call, question):
        answer = ask(call, question)
        call.answers.pop((0, "A"), None)
        return answer

    patch.setattr(Call, "ask", forgetting)


@pytest.mark.parametrize(
    ("plant", "claim"),
    [
        (walk_skips_the_last_action, "weight_stays"),
        (simplifier_takes_the_weights_for_equal, "weight_stays"),
        (all_histories_merge, "weight_stays"),
        (tracer_forgets_what_it_was_asked, "action_pays"),
    ],
)
def test_confirm_stops_a_wrong_verdict(cli, monkeypatch, tmp_path, plant, claim):
    INSTANCE.save(instance := tmp_path / "instance.json")
    (claims := tmp_path / "claims.py").write_text(CLAIMS)
    command = ["check", instance, "--claims", claims, "--only", claim]
    assert cli(*command, "--confirm").code == 1
    plant(monkeypatch)
    assert cli(*command).code == 0
    outcome = cli(*command, "--confirm")
    assert (outcome.code, outcome.out) == (4, "")
    assert "report" in outcome.err


def test_a_biased_float_walk_is_stopped_by_default(cli, monkeypatch):
    record = LowestSlacks.record

    def biased(lowest, slack, *others):
        record(lowest, Batch(slack.lo + 0.2, slack.hi + 0.2, slack.sign, slack.owed), *others)

    assert cli("check", "--only", "potential-quarter").code == 1
    monkeypatch.setattr(LowestSlacks, "record", biased)
    outcome = cli("check", "--only", "potential-quarter")
    assert (outcome.code, outcome.out) == (4, "")
