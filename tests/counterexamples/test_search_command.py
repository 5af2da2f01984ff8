import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from exp4_exact import Instance

EXAMPLE = Path(__file__).parents[2] / "examples" / "false_conjecture.py"
OWN = """
from exp4_exact import Exp4, maximum
from proofs_numeric.claims.claim import step_claim

FLOOR = 0.2
clipped = Exp4(estimator=lambda r: 1 - r.played * ((1 - r.X) / maximum(r.propensity, FLOOR)))

@step_claim
def steady(r, m):
    return r.next_Q[m] <= 20 * r.Q[m]
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path / "own.py"


def test_check_fails_again_on_the_saved_file(cli, tmp_path):
    found = cli("search", "sharper-potential", "--claims", EXAMPLE, "-o", tmp_path / "x.json", "--json", "--jobs", 1)
    again = cli("check", tmp_path / "x.json", "--claims", EXAMPLE, "--json")
    assert (found.code, again.code) == (1, 1)
    assert found.json["check"]["claims"] == again.json["claims"]
    assert Instance.from_dict(found.json["counterexample"]) == Instance.load(tmp_path / "x.json")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_counterexample_is_written_up_for_a_paper(cli, tmp_path):
    (tmp_path / "odd.py").write_text(OWN.replace("@step_claim", r"""@step_claim(name="50% & \\input{x}_")"""))
    result = cli("search", "--claims", tmp_path / "odd.py", "--prior", "1/50,49/50", "-o", tmp_path / "found.tex")
    assert result.code == 1
    assert "\\input{x}" not in (tmp_path / "found.tex").read_text()
    subprocess.run(
        ["pdflatex", "-halt-on-error", "found.tex"], cwd=tmp_path, check=True, capture_output=True, timeout=60
    )


def test_the_variant_is_saved_too(cli, tmp_path):
    options = "--variant", "exp4p", "--gamma", "1/5", "--delta", "0.1"
    assert cli("search", "unbiased", *options, "-o", tmp_path / "x.toml").code == 1
    assert cli("check", tmp_path / "x.toml", "--only", "unbiased").code == 1


def test_an_empty_search_exits_3_with_its_scope_and_writes_no_file(cli, tmp_path):
    bounds = "--n", "1..2", "--advice", "1,0; 1/2,1/2", "--eta-range", "0.1..2", "--budget", 20, "--assume", "n <= k"
    result = cli("search", "potential", *bounds, "-o", tmp_path / "x.json")
    assert result.code == 3
    assert "the advice (1, 0), (1/2, 1/2), η from 1/10 to 2, shapes with n <= k" in " ".join(result.out.split())
    assert "The nearest miss" in result.out
    assert not (tmp_path / "x.json").exists()


def test_the_worst_instance_is_saved(cli, tmp_path):
    bounds = "--eta", "tuned", "--advice", "identity", "--binary", "--k", 2, "--n", "1,2"
    result = cli("search", "regret-bound", "--worst", "regret", *bounds, "-o", tmp_path / "x.json", "--json")
    assert result.code == 3
    assert [float(row["regret"]["lo"]) for row in result.json["worst"]] == pytest.approx([0.5, 0.8677591])
    assert Instance.load(tmp_path / "x.json").rewards == ((1, 0), (1, 0))


@pytest.mark.parametrize(
    "arguments",
    [["nonesuch"], ["potential", "--n", "few"], ["potential", "--eta-range", "1"], ["potential", "--assume", "M <"]],
)
def test_bad_input_gets_one_line(cli, arguments):
    result = cli("search", *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)


def test_the_example_refutes_its_conjecture(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert capsys.readouterr().out.startswith("Counterexample: sharper_potential is false")


def test_own_code_travels_and_the_split_changes_nothing(cli, own):
    arguments = "search", "steady", "--claims", own, "--variant", f"{own}:clipped", "--json"
    alone, split = cli(*arguments, "--jobs", 1), cli(*arguments, "--jobs", 2)
    assert (alone.code, alone.json["check"]["n"]) == (1, 2)
    assert split.json == alone.json


def test_a_cluster_gives_the_local_result(cli, own):
    distributed = pytest.importorskip("distributed")
    arguments = "search", "steady", "--claims", own, "--variant", f"{own}:clipped", "--json"
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert cli(*arguments, "--scheduler", cluster.scheduler_address).json == cli(*arguments, "--jobs", 1).json


def test_a_quick_find_starts_no_process(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "loky", None)
    assert cli("search", "potential-quarter").code == 1
