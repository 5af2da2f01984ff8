import subprocess
import sys
from pathlib import Path

import pytest
from made_instances import IDENTITY, REFERENCE, dense

from exp4_exact import Instance
from proofs_numeric import check, history_claim

COMMAND = Path(sys.executable).with_name("exp4-exact")
HEADER = "from exp4_exact import *\nfrom proofs_numeric import *\nimport math\n"


@pytest.fixture
def claims_file(tmp_path):
    def write(text):
        (file := tmp_path / "mine.py").write_text(HEADER + text)
        return file

    return write


def test_the_verdict_comes_first(cli):
    outcome = cli("check")
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out.startswith("holds: all 5 claims")
    assert "1.062267310   3.330218445" in outcome.out


def test_a_failure_outweighs_an_open_claim(cli, claims_file):
    file = claims_file(
        "wrong = history_claim(lambda h: h.Q[0] <= 0.5, name='wrong')\n"
        "left_open = history_claim(lambda h: log(h.Q[0] - 1) <= 0, name='left_open')\n"
    )
    assert cli("check", "--claims", file).code == 1
    assert cli("check", "--claims", file, "--only", "left-open,potential").code == 3
    assert cli("check", "--claims", file, "--only", "unbiased").code == 0


def test_options_override_the_file(cli):
    assert cli("check", REFERENCE / "near-tie.json", "--only", "unbiased", "--json").json["eta"]["exact"] == "5"
    assert (
        cli("check", REFERENCE / "near-tie.json", "--only", "unbiased", "--eta", "0.1", "--json").json["eta"]["exact"]
        == "1/10"
    )


def test_a_gallery_claim_brings_its_algorithm_and_instance(cli):
    report = cli("check", "--only", "unbiased-ix", "--json").json
    assert (report["verdict"], report["variant"], report["n"]) == ("fails", "ix", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("raise SystemExit(0)", "mine.py, line 4: SystemExit"),
        ("def broken(:", "SyntaxError"),
        ("x = 1", "found no claim"),
        ("@history_claim\ndef c(h):\n    return h.nothing", "mine.py, line 6: AttributeError"),
        ("@history_claim\ndef c(h):\n    return math.exp(h.eta) > 0", "mine.py, line 6: an exact number cannot"),
    ],
)
def test_a_mistake_in_the_claims_file_is_never_a_verdict(cli, claims_file, text, message):
    outcome = cli("check", "--claims", claims_file(text))
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert outcome.err.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "nonsense"], "no claim named 'nonsense'"),
        (["--only", "potential,unbiased-ix"], "by itself"),
        (["--arithmetic", "float"], "batch or exact"),
        (["--sample", "0"], "sample"),
        (["--digits", "0"], "digits"),
        (["--eta", "0"], "positive"),
        (["--claims", "missing.py"], "missing.py"),
    ],
)
def test_bad_usage(cli, arguments, message):
    outcome = cli("check", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_what_a_claim_prints_stays_out_of_the_json(cli, claims_file):
    file = claims_file("print('hello')\nc = history_claim(lambda h: h.Q > 0)")
    assert cli("check", "--claims", file, "--json").json["verdict"] == "holds"


def test_a_rescaled_row_is_reported(cli, tmp_path):
    (file := tmp_path / "thirds.json").write_text('{"rewards": [[1, 0]], "advice": [[0.3333333, 0.6666666], [1, 0]]}')
    assert "divided by its exact sum" in cli("check", file).out


def test_a_name_stays_text():
    report = check(Instance([[1, 0]], IDENTITY), history_claim(lambda h: h.Q > 0, name="<b>[red]\x1b[2J"))
    assert "<b>[red]\\x1b[2J" in repr(report)
    assert "<b>" not in report._repr_html_()


def test_only_the_default_lemmas_may_be_left_out(cli):
    assert cli("check", "--eta", "anytime").code == 0
    assert cli("check", "--eta", "anytime", "--only", "potential,unbiased").code == 3


def test_a_report_is_true_only_if_everything_holds():
    assert check()
    assert not check(dense(40, 2, 2))


def test_a_closed_pipe_changes_nothing():
    process = subprocess.Popen([COMMAND, "check"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)
