"""Instances as people really type and save them, and files written whole."""

import json
import os
import stat
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exp4_exact import Exp4, InputError, Instance, lecture
from exp4_exact.reading.literals import as_text, rational
from exp4_exact.writing.destination import whole_file

JSON = '{"eta": "1/4",\n"rewards": [[1, 0.1], [0.5, "2/3"]],\n"advice": [[1, 0], [0.125, 0.875]]}\n'
TOML = 'eta = "1/4"\nrewards = [[1, 0.1], [0.5, "2/3"]]\nadvice = [[1, 0], [0.125, 0.875]]\n'
CLEAN = Instance([[1, Fraction(1, 10)], ["1/2", "2/3"]], [[[1, 0], ["1/8", "7/8"]]] * 2, eta=Fraction(1, 4))

SAVED_AS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "letter case": lambda text: text.replace("rewards", "Rewards").replace("eta", "ETA"),
    "stray spaces": lambda text: text.replace('"advice"', '" advice "').replace('"2/3"', '" 2 / 3\u00a0"'),
    "numbers as strings": lambda text: text.replace("0.5", '".5"').replace("[1,", '["+1",'),
    "exponents": lambda text: text.replace("0.125", "1.25E-1").replace('"1/4"', "25e-2"),
}


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize(("name", "text"), [("a.json", JSON), ("a.txt", JSON), ("a.toml", TOML), ("A.TOML", TOML)])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, text, change):
    (tmp_path / name).write_bytes(SAVED_AS[change](text).encode())
    assert Instance.load(tmp_path / name) == CLEAN


def test_a_decimal_in_a_file_is_never_rounded(tmp_path):
    long = "0." + "3" * 50
    for name, text in (("a.json", JSON), ("a.toml", TOML)):
        (tmp_path / name).write_text(text.replace("0.1]", f"{long}]").replace("0.5", "1e-400"))
        rewards = Instance.load(tmp_path / name).rewards
        assert (rewards[0][1], rewards[1][0]) == (Fraction(long), Fraction(1, 10**400))


@pytest.mark.parametrize("convert", [list, np.array, lambda rows: np.array(rows, np.float32), pd.DataFrame])
def test_floats_and_arrays_mean_what_was_typed(convert):
    instance = Instance(convert([[1, 0.1], [-0.0, 0.3]]), convert([[0.7, 0.3], [0, 1]]))
    assert instance == Instance([[1, "1/10"], [0, "3/10"]], [["7/10", "3/10"], [0, 1]])
    assert instance.notes == ()


def test_a_rounded_row_is_divided_by_its_sum_and_the_report_says_so(cli, tmp_path):
    (path := tmp_path / "a.json").write_text(json.dumps({"rewards": [[1, 0, 0]], "advice": [[1 / 3] * 3, [1, 0, 0]]}))
    assert Instance.load(path).advice[0][0] == (Fraction(1, 3),) * 3
    assert "1 row of advice missed 1 by rounding" in cli("run", path).out
    assert len(cli("run", path, "--json").json["notes"]) == 1


@pytest.mark.parametrize("name", ["a.json", "a.toml"])
@pytest.mark.parametrize(
    "instance",
    [
        lecture(),
        CLEAN,
        Instance([["1e-2000", 1]], [[0.3333333, 0.6666666], [0, 1]], eta="anytime", variant="ix", gamma="1e2000"),
    ],
)
def test_saving_loses_nothing(tmp_path, name, instance):
    instance.save(tmp_path / name)
    assert Instance.load(tmp_path / name) == instance


@given(st.fractions() | st.builds(lambda a, b: Fraction(2**13_999 - a, 2**13_999 + b), *[st.integers(0, 99)] * 2))
def test_a_number_reads_back_as_itself(value):
    assert rational(as_text(value), "here") == value


@given(st.text("0123456789.eE+-/ _,", max_size=8))
def test_any_text_is_read_as_python_reads_it_or_refused(text):
    try:
        value = rational(text, "here")
    except InputError:
        return
    assert value == Fraction(text.replace(" ", ""))


def test_a_file_that_could_not_be_read_back_is_not_written(tmp_path):
    with pytest.raises(InputError, match="cannot be read back"):
        Instance([["1e-2000", "1e-2000"]] * 1100, [[1, 0], [0, 1]]).save(tmp_path / "a.toml")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, error):
    def write_half():
        with whole_file(path) as file:
            file.write("new")
            raise error

    (path := tmp_path / "a.json").write_text("old")
    with pytest.raises((KeyboardInterrupt, InputError)):
        write_half()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_writing_follows_a_link_and_keeps_permissions(tmp_path):
    (path := tmp_path / "a.json").touch(0o600)
    (link := tmp_path / "link.json").symlink_to(path)
    CLEAN.save(link)
    assert (link.is_symlink(), Instance.load(path), stat.S_IMODE(path.stat().st_mode)) == (True, CLEAN, 0o600)


@pytest.mark.parametrize(
    "name", ["missing/a.json", "folder.json", "pipe.json", "pipe.json/a.json", "x" * 300 + ".json"]
)
def test_a_place_that_cannot_be_written_is_named(tmp_path, name):
    os.mkfifo(tmp_path / "pipe.json")
    (tmp_path / "folder.json").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        CLEAN.save(tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.json", "pipe.json"]


def test_a_users_name_stays_text_in_the_terminal_and_in_jupyter():
    trace = Exp4(name="[red]<script>\x1b[2J").run(lecture(), seed=0)
    assert "[red]<script>\\x1b[2J" in repr(trace)
    assert "[red]&lt;script&gt;\\x1b[2J" in trace._repr_html_()
