import shutil
import subprocess
from pathlib import Path

import pytest

from exp4_exact import Exp4, lecture
from proofs_numeric import explain, step_claim

pytestmark = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="pdflatex or pdftotext is not installed"
)

REFERENCE = Path(__file__).parents[1] / "reference"


def compiled(path):
    """The text of the PDF. Nothing may run into the margin."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", path.with_suffix(".pdf"), "-"], encoding="utf-8")
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--actions", "1,1,0,1"], "0.865853 38.2% 1.928120102"),
        ([REFERENCE / "tower.json", "--actions", ",".join("0" * 14)], "(tiny, 1.000)"),
        ([REFERENCE / "sparse.json", "--eta", "1e-9", "--variant", "ix"], "this step fails"),
    ],
)
def test_the_walkthrough_compiles(cli, tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    arguments = [Path(shutil.copy(each, ".")) if isinstance(each, Path) else each for each in arguments]
    cli("explain", *arguments, "-o", "proof.tex")
    text = compiled(tmp_path / "proof.tex")
    assert expected in text
    assert "-o proof.tex" in text[-40:]


def test_a_users_text_stays_text(tmp_path):
    text = r"\textbf{x} $a_b^c$ 5% #1 & ~ [y] -- << ,, `q' | é"
    explanation = explain(algorithm=Exp4(name=f"{text} 名\x1b"))
    explanation.save(tmp_path / "named.tex", command=text)
    assert compiled(tmp_path / "named.tex").count(text) == 2
    assert f"{text} 名\\x1b" in repr(explanation)


def test_the_handout_defines_its_symbols_before_the_theorem(tmp_path):
    explain().save(tmp_path / "proof.tex")
    text = compiled(tmp_path / "proof.tex")
    phrases = [
        "bandit problem",
        "sum of products",
        "learning rate η",
        "Exp4’s regret bound Take",
        "its slack is",
        "least slack",
    ]
    assert sorted(phrases, key=text.index) == phrases


def test_a_written_proof_compiles(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("prove", "--only", "second-moment,potential", "-o", "proof.tex").code == 0
    assert "all cancels but the last value less the first" in compiled(tmp_path / "proof.tex")


def test_claims_compile_whatever_their_names(tmp_path):
    algorithm = Exp4(memory={"größe_名": 0}, remember=lambda r: {"größe_名": r.memory["größe_名"] + r.X})
    claims = [
        step_claim(lambda r: {"5% & $x$": r.X <= 0}, name="a_b"),
        step_claim(lambda r: r.losses[0] >= 0, name="#"),
    ]
    explain(lecture(), claims, algorithm=algorithm).save(tmp_path / "claims.tex")
    assert "in the part “5% & $x$”" in compiled(tmp_path / "claims.tex")
