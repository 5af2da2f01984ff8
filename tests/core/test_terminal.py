import os

import pytest

from exp4_exact import Exp4, Instance
from exp4_exact.writing.decimals import written
from proofs_numeric import explain
from proofs_numeric.explanation.proof_steps import STEPS

CLASS = Instance(
    rewards=[[1, 0, 0.5], [0, 1, 0.5], [1, 0, "1/3"], [0.2, 0.9, 0.4], [1, 0, 0]],
    advice=[[1, 0, 0], [0, 1, 0], ["1/3", "1/3", "1/3"], [0, 0.5, 0.5]],
)


@pytest.fixture(autouse=True)
def pipe_to_a_pager_of_80_columns(monkeypatch):
    def size(descriptor):
        if descriptor != 2:
            raise OSError
        return os.terminal_size((80, 24))

    monkeypatch.setattr(os, "get_terminal_size", size)


@pytest.mark.parametrize(("digits", "is_table"), [(4, True), (12, True), (40, False)])
def test_no_number_of_a_run_is_broken(digits, is_table):
    trace = Exp4().run(CLASS, seed=1, digits=digits)
    numbers = {written(value, digits) for r in trace.rounds for value in (*r.Q, *r.P, *r.X_hat, *r.X_tilde)}
    assert numbers <= set(str(trace).split())
    assert ("─" in str(trace)) == is_table


def test_each_of_many_experts_can_be_read():
    assert "expert 29  (1/3, 2/3)" in str(Instance([[1, 0]], [["1/3", "2/3"]] * 30))


def test_a_piped_command_fits_the_terminal(cli):
    assert max(map(len, cli("check", "--variant", "ix").out.splitlines())) <= 80


def test_each_line_of_the_proof_stays_whole():
    text = str(explain(CLASS))
    assert [step.name for step in STEPS if step.line not in text] == []
