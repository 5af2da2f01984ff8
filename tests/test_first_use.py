"""What newcomers try first works, or gets one line that says what to do instead."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from exp4_exact import Exp4, InputError, Instance, lecture
from proofs_numeric import check, counterexamples, explain, instance_claim, search, step_claim
from proofs_numeric.lemmas import potential

ONE_CLAIM = """
from proofs_numeric import step_claim

def baseline(r):
    return 0.5 + r.played * (r.X - 0.5) / r.propensity

@step_claim
def steady(r, m):
    return r.next_Q[m] <= r.Q[m]
"""


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my.py").write_text(ONE_CLAIM)
    np.savez("data.npz", rewards=np.eye(2))
    np.savetxt("data.csv", np.eye(2), delimiter=",")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("check my.py", "goes after --claims"),
        ("check data.npz", "Instance(rewards, advice).save"),
        ("check data.csv", "Instance(rewards, advice).save"),
        ("check --claims my.py:steady", "--only NAME"),
        ("check --variant my.py:baseline", "Exp4(estimator=baseline)"),
        ("check --only potental", "did you mean potential?"),
        ("search steady", "yours need --claims"),
        ("search", "name the claim to search: well-defined"),
        ("search potential --eta anytime", "potential cannot be searched"),
    ],
)
def test_a_slip_gets_advice(cli, command, advice):
    result = cli(*command.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert advice in result.err


@pytest.mark.parametrize(("output", "cause"), [("my.py", "must end in .json or .toml"), ("no/x.json", "no folder no")])
def test_a_bad_destination_is_refused_before_the_search(cli, monkeypatch, output, cause):
    monkeypatch.setattr(counterexamples, "search", pytest.fail)
    assert cause in cli("search", "steady", "--claims", "my.py", "-o", output).err


def test_saving_replaces_no_file_of_another_kind():
    with pytest.raises(InputError, match="must end in"):
        lecture().save("my.py")
    assert Path("my.py").read_text() == ONE_CLAIM


def test_the_only_claim_of_a_file_needs_no_name(cli):
    result = cli("search", "--claims", "my.py", "-o", "x.json", "--json")
    assert (result.code, result.json["claim"], result.err) == (1, "steady", "Wrote x.json.\n")


def test_writing_a_handout_does_not_fill_the_terminal(cli):
    result = cli("explain", "-o", "proof.tex")
    assert (result.out.count("\n"), result.err) == (3, "Wrote proof.tex.\n")
    assert "chain" in cli("explain", "-o", "proof.tex", "--json").json


def test_the_version_and_the_short_help(cli):
    assert cli("--version").out == f"exp4-exact {version('exp4-exact')}\n"
    assert cli("check", "-h").out == cli("check", "--help").out
    assert "...\n" not in cli("-h").out.partition("Commands:")[2]


def test_bernoulli_rewards_from_numpy():
    assert Instance(np.array([[0.7, 0.2]]) > 0.5, np.eye(2, dtype=bool)) == Instance([[1, 0]], [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: explain("my.json"), r"Instance\.load"),
        (lambda: Exp4().run("my.json"), r"Instance\.load"),
        (lambda: explain(algorithm="ix"), r"Exp4\(variant='ix'\), and found str"),
        (lambda: search("potential", lecture()), "and found Instance"),
        (lambda: check(claims=step_claim(lambda r: r.q[0] <= 1)), "the round has no 'q'.* Q, "),
        (lambda: check(claims=step_claim(lambda r: r.gamma <= 1)), "needs gamma, and none was given to exp4"),
        (lambda: Instance([[True, 0]], np.eye(2)), "write 1 or 0"),
        (
            lambda: check(algorithm=Exp4(estimator=lambda r: r.x)),
            "the round has no 'x'.*has A, M, P, Q, X, .*propensity",
        ),
        (
            lambda: check(claims=instance_claim(lambda g: g.expect(lambda p: p.final_Q[0] <= 0.5) <= 0.1)),
            "indicator",
        ),
    ],
)
def test_a_slip_in_python_gets_advice(slip, advice):
    with pytest.raises(InputError, match=advice):
        slip()


def test_a_report_says_each_thing_once_and_in_one_order():
    too_long = Instance(np.random.default_rng(0).random((100, 3)), np.eye(3))
    assert "potential, twin are undecided" in str(check(too_long, ["potential", replace(potential, name="twin")]))
    claims = check(algorithm=Exp4(variant="ix")).to_json()["claims"]
    assert claims["unbiased"]["means"] == claims["second-moment"]["means"] == ["algebra", "float enclosures"]
