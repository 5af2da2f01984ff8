"""The README, the docs and the example scripts do what they show."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = {
    "disagreement_rate.py": "holds: adaptive_bound",
    "fixed_share.py": "holds: one_switch",
    "prior_bound.py": "holds: prior_bound",
    "false_conjecture.py": "fails",
    "ix_high_probability.py": "holds: ix_regret",
    "ix_lemma.py": "holds: ix_lemma",
    "regret_tails.py": " 8            7.5713e-02   1.2939e-02",
    "new_estimator.py": "fails: well-defined, potential",
    "sharper_second_moment.py": "holds: sharper_second_moment",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def is_shown_by(output, shown):
    """A line that is only … stands for any lines."""
    lines = ["(?:.*\n)*" if line.strip() == "…" else re.escape(line.rstrip()) + "\n" for line in shown.splitlines()]
    return not shown or re.fullmatch("".join(lines), output)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:python|console)")], ids=lambda page: page.name)
def test_a_page_runs_as_shown(page, cli):
    namespace = {"__name__": "manual"}
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), namespace)
    for session in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ exp4-exact (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
            outcome = cli(*shlex.split(command, comments=True))
            assert outcome.code != 2 or shown.startswith("error"), outcome.err
            assert is_shown_by(outcome.out or outcome.err, shown.rstrip("\n")), f"{command}\n{outcome.out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(("script", "expected"), SCRIPTS.items())
def test_an_example_script(script, expected, capsys):
    runpy.run_path(f"examples/{script}", run_name="__main__")
    assert expected in capsys.readouterr().out
