"""Exit code 1 means "proved false". No full disk, closed pipe, narrow encoding or fault of ours may give it."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from exp4_exact import Exp4, lecture
from exp4_exact.errors import Disagreement
from exp4_exact.writing.ascii_fallback import spelled
from proofs_numeric import check, checker, counterexamples, explain, explanation

COMMAND = [sys.executable, "-c", "from proofs_numeric.cli import main; main()"]
needs_full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def full_disk():
    return open("/dev/full", "w")


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "w")


@needs_full_disk
@pytest.mark.parametrize("arguments", ["--help", "--version", "check -h", "check", "run --seed 1 --json"])
def test_output_to_a_full_disk_is_one_line_of_error(cli, arguments):
    with full_disk() as full, redirect_stdout(full):
        outcome = cli(*arguments.split())
    assert outcome.code == 2
    assert outcome.err.startswith("error: the output cannot be written: No space left")
    assert outcome.err.count("\n") == 1


@needs_full_disk
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_verdict_outlives_the_output(cli, options):
    with full_disk() as full, redirect_stdout(full):
        assert "holds" in cli("check", *options).err


def test_a_closed_output_is_an_error(cli):
    with redirect_stdout(None):
        assert cli("check").code == 2


@pytest.mark.parametrize(
    ("arguments", "code"),
    [("--help", 0), ("", 2), ("check --nonsense", 2), ("check none.json", 2), ("explain -o proof.tex", 0)],
)
def test_a_closed_pipe_leaves_the_exit_code_alone(cli, arguments, code, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with closed_pipe() as out, closed_pipe() as err, redirect_stdout(out), redirect_stderr(err):
        assert cli(*arguments.split()).code == code
    assert Path("proof.tex").exists() == ("-o" in arguments)


@needs_full_disk
def test_nothing_fails_on_the_way_out_either():
    with full_disk() as full:
        assert subprocess.run([*COMMAND, "check", "none.json"], stderr=full, timeout=60).returncode == 2
        done = subprocess.run([*COMMAND, "--help"], stdout=full, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


def raising(error):
    def function(*_, **__):
        raise error

    return function


@pytest.mark.parametrize("error", [BrokenPipeError(32, "Broken pipe"), EOFError(), MemoryError()], ids=repr)
def test_no_stray_error_passes_for_a_verdict(cli, monkeypatch, error):
    monkeypatch.setattr(checker, "check", raising(error))
    assert cli("check").code == 2


def test_a_disagreement_gives_no_verdict(cli, monkeypatch):
    monkeypatch.setattr(checker, "check", raising(Disagreement("4 is not below 3.958")))
    outcome = cli("check", "--json")
    assert (outcome.code, outcome.out) == (4, "")
    assert "4 is not below 3.958" in outcome.err
    assert "report" in outcome.err


@pytest.mark.parametrize("place", ["/proc/out", "folder", "link", "x" * 300], ids=lambda place: place[:9])
@pytest.mark.parametrize(("command", "suffix"), [("explain", ".html"), ("search potential", ".json")])
def test_a_place_that_cannot_be_written_is_found_before_the_work(cli, monkeypatch, tmp_path, command, suffix, place):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(explanation, "explain", raising(AssertionError))
    monkeypatch.setattr(counterexamples, "search", raising(AssertionError))
    Path(f"folder{suffix}").mkdir()
    Path(f"link{suffix}").symlink_to("nowhere/file")
    outcome = cli(*command.split(), "-o", place + suffix)
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert "cannot be written" in outcome.err


def test_a_file_that_fails_late_does_not_lose_the_verdict(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(Path, "replace", raising(OSError(28, "No space left on device")))
    outcome = cli("explain", "-o", tmp_path / "proof.tex", "--json")
    assert (outcome.code, outcome.json["verdict"]) == (2, "holds")
    assert not list(tmp_path.iterdir())


@pytest.fixture(params=["cp1252", "ascii"])
def narrow(request):
    return io.TextIOWrapper(io.BytesIO(), request.param, write_through=True)


@pytest.mark.parametrize("arguments", ["--help", "check -h", "search -h", "audit -h", "check", "run --seed 1"])
def test_a_command_writes_in_a_narrow_encoding(cli, narrow, arguments):
    with redirect_stdout(narrow):
        assert cli(*arguments.split()).code == 0
    text = narrow.buffer.getvalue().decode(narrow.encoding)
    assert text
    assert "\\u" not in text


def test_results_print_in_a_narrow_encoding(narrow):
    report = check()
    with redirect_stdout(narrow):
        print(report, lecture(), Exp4().run(lecture(), seed=1), explain(), Exp4())
    text = narrow.buffer.getvalue().decode(narrow.encoding)
    assert "eta = 0.416277" in text
    assert "\\u" not in text


def test_only_what_the_encoding_lacks_is_spelled_out():
    assert spelled("η₁ × X̃ ≤ é 木", "cp1252") == "eta1 × X_tilde <= é \\u6728"
    assert spelled("η₁ × X̃ ≤ é 木", "utf-8") == "η₁ × X̃ ≤ é 木"
