"""Bad input gets one line that names the place and the cause, and exit code 2."""

import json
import os
import random
import resource
import subprocess
import sys
import time

import pytest

from exp4_exact import Exp4, InputError, Instance, lecture

GOOD = {"rewards": [[1, 0], [0, 1]], "advice": [[1, 0], [0, 1]]}
COMMAND = [sys.executable, "-c", "from proofs_numeric.cli import main; main()", "run"]
TOML = "rewards = [[1, 0]]\nadvice = [[1, 0], [0, 1]]\n"


def assert_refused(outcome, message):
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert outcome.err.rstrip("\n").isprintable()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": [[1, 0], [0, 1.5]]}, "rewards, round 2, action 1: the reward '1.5' is outside [0, 1]"),
        ({"rewards": [["-1e-400", 0]]}, "round 1, action 0: the reward '-1e-400' is outside"),
        ({"rewards": [[float("nan"), 0]]}, "round 1, action 0: 'NaN' is not a finite number"),
        ({"rewards": [[None, 0]]}, "round 1, action 0: expected a number"),
        ({"rewards": [[True, 0]]}, "round 1, action 0: 'True' is not a finite number"),
        ({"rewards": [["0,5", 0]]}, "write a decimal point, not a comma"),
        ({"rewards": [["1/0", 0]]}, "divides by zero"),
        ({"rewards": [["\x1b[2J\n1", 0]]}, r"'\x1b[2J\n1' is not a finite number"),
        ({"rewards": [[1, 0], [1]]}, "rewards, round 2: expected 2 entries"),
        ({"rewards": [[[1], 0]]}, "expected a number, not a list"),
        ({"rewards": [1, 0]}, "rewards, round 1: expected a list"),
        ({"rewards": []}, "from 1 to 1,000,000 rounds"),
        ({"rewards": [[1]]}, "from 2 to 10,000 actions, not 1"),
        ({"rewards": [[0] * 10_001]}, "from 2 to 10,000 actions, not 10,001"),
        ({"advice": [[1, 0]]}, "from 2 to 10,000 experts, not 1"),
        ({"advice": []}, "from 2 to 10,000 experts, not 0"),
        ({"advice": [[1, 0], [0.5, 0.4]]}, "expert 1: the row sums to 9/10, not 1"),
        ({"advice": [[1, 0], [0.5, 0.500002]]}, "expert 1: the row sums to 1.000002, not 1"),
        ({"advice": [[1, 0], ["1/2", "5000001/10000000"]]}, "expert 1: the row sums to 1 + 1e-7, not 1"),
        ({"advice": [[1, 0], [1.5, -0.5]]}, "expert 1, action 1: the probability -1/2 is negative"),
        ({"advice": [[1, 0], [0, 0, 1]]}, "expert 1: expected 2 entries"),
        ({"advice": [GOOD["advice"]] * 3}, "matrices for 3 rounds, but rewards for 2"),
        ({"advice": [GOOD["advice"], [[1, 0]]]}, "advice, round 2: expected 2 entries"),
        ({"eta": 0}, "eta: must be positive"),
        ({"eta": "__import__('os')"}, "is not a finite number"),
        ({"variant": "mine.py:mine"}, "is none of exp4, ix, auer, exp4p"),
        ({"variant": ["ix"]}, "variant: expected a name"),
        ({"reward": 1}, "unknown key 'reward'"),
        ({"Rewards ": [[0, 0]]}, "the key 'rewards' is given twice"),
    ],
)
def test_bad_instance(cli, tmp_path, change, message):
    (path := tmp_path / "a.json").write_text(json.dumps(GOOD | change))
    assert_refused(outcome := cli("run", path), message)
    assert outcome.err.startswith(f"error: {path}: ")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b" \n", "the file is empty"),
        ("a.json", b"[1]", "expected an object"),
        ("a.json", b'{"rewards": [[1, 0]]}', "the key 'advice' is missing"),
        ("a.json", b'{"eta": 1,\n"gamma": 1/3}', "line 2, column 11: not valid JSON near"),
        ("a.json", b'{"variant": "\xe9"}', "not UTF-8"),
        ("a.toml", "eta = 1".encode("utf-16"), "not UTF-8"),
        ("a.toml", b"eta = 1/3", "not valid TOML"),
        ("a.toml", f"{TOML}eta = inf".encode(), "'inf' is not a finite number"),
        ("a.toml", f"{TOML}eta = 2020-01-01".encode(), "'2020-01-01' is not a finite number"),
        ("missing.json", None, "cannot be read"),
        (".", None, "cannot be read"),
    ],
)
def test_bad_file(cli, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_refused(cli("run", tmp_path / name), message)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--actions 0,0,1,0", "round 3: action 1 is impossible, because its probability is 0"),
        ("--actions 1,2,1,2", "round 2: there is no action '2'; they are 0 to 1"),
        ("--actions -1,0,0,0", "round 1: there is no action '-1'"),
        ("--actions 0,0", "expected 4, one for each round, and found 2"),
        ("--actions a,b", "expected whole numbers"),
        ("--actions 0,0,0,0 --seed 1", "either actions or a seed"),
        ("--digits 0", "digits: must be from 1 to 2,000"),
        ("--digits 2001", "digits: must be from 1 to 2,000"),
        ("--eta -1", "eta: must be positive"),
        ("--eta nan", "not a finite number"),
        ("--eta 1e999999999", "out of range"),
        ("--gamma 0.1", "gamma: exp4 has none"),
        ("--variant ix --gamma -1", "gamma: must not be negative"),
        ("--variant auer", "gamma: auer has no default"),
        ("--variant auer --gamma 2", "between 0 and 1"),
        ("--variant auer --gamma 0", "eta must be positive"),
        ("--variant exp4p --gamma 0.1", "delta: exp4p has no default"),
        ("--variant exp4p --gamma 0.1 --delta 1", "delta: must be between 0 and 1"),
    ],
)
def test_bad_option(cli, options, message):
    assert_refused(cli("run", *options.split()), message)


@pytest.mark.parametrize(
    ("estimator", "message"), [("r.played / 3 * (1 / 3)", "looks rounded"), ("r.nonsense", "AttributeError")]
)
def test_a_mistake_in_a_users_variant_names_its_line(cli, tmp_path, estimator, message):
    (file := tmp_path / "mine.py").write_text(
        f"import exp4_exact\nmine = exp4_exact.Exp4(estimator=lambda r: {estimator})"
    )
    assert_refused(outcome := cli("run", "--variant", f"{file}:mine"), message)
    assert "mine.py, line 2" in outcome.err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Exp4().run(lecture(), digits=2.5), "digits"),
        (lambda: Exp4().run(lecture(), seed=1.0), "seed"),
        (lambda: Exp4().run(lecture(), actions=[0.5] * 4), "there is no action"),
        (lambda: Exp4().learner(k=2, M=2, n=0), "n must be"),
        (lambda: Exp4(eta=1).learner(k=1, M=2), "at least 2"),
        (lambda: Exp4(eta=lambda r: 3 - r.t).run(lecture()), "in round 3"),
        (lambda: Exp4(estimator=lambda r: [1]).run(lecture()), "one number for each action"),
        (lambda: Exp4(mixing=0.5), "expected a function"),
        (lambda: Instance([[0] * 10_000] * 1000, [[1] + [0] * 9_999] * 2), "more than 5,000,000 numbers"),
    ],
)
def test_bad_call(call, message):
    with pytest.raises(InputError, match=message):
        call()


def unrelated_fractions():
    rng = random.Random(0)
    return json.dumps({"rewards": [[0] * 500], "advice": [[f"1/{rng.getrandbits(6000)}" for _ in range(500)]] * 2})


PAST_A_LIMIT = {
    "exponent.json": (lambda: '{"rewards": [[1e999999999, 0]], "advice": [[1, 0], [0, 1]]}', "out of range"),
    "digits.json": (lambda: json.dumps(GOOD | {"eta": "0." + "1" * 10**6}), "too long"),
    "digits.toml": (lambda: TOML + "eta = " + "1" * 10**6, "too long"),
    "hex.toml": (lambda: TOML + "eta = 0x" + "f" * 10**6, "too long"),
    "denominators.json": (unrelated_fractions, "common denominator is too long"),
    "brackets.json": (lambda: "[" * 100_000, "nested too deeply"),
    "brackets.toml": (lambda: "rewards = " + "[" * 100_000, "nested too deeply"),
    "keys.toml": (lambda: "a." * 100_000 + "a = 1", "nested too deeply"),
    "numbers.json": (lambda: "[" + "10," * 20_000_000 + "0]", "more than 5,000,000 numbers"),
    "lists.json": (lambda: "[" + "[[[[[[[[]]]]]]]]," * 3_000_000 + "0]", "more than 5,000,000 numbers or lists"),
    "size.json": (lambda: " " * (64 * 2**20 + 1), "larger than 64 MiB"),
    "size.toml": (lambda: " " * (4 * 2**20 + 1), "larger than 4 MiB"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_within_five_seconds_and_a_gigabyte(tmp_path, name):
    def capped():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    content, message = PAST_A_LIMIT[name]
    (path := tmp_path / name).write_text(content())
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread reserves memory.
    done = subprocess.run([*COMMAND, path], preexec_fn=capped, env=environment, capture_output=True, text=True)
    path.unlink()
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


def test_ten_times_the_file_costs_about_ten_times_as_much(tmp_path):
    def seconds(n):
        rng = random.Random(n)
        rows = [[p := rng.random(), 1 - p] for _ in range(n)]
        (path := tmp_path / "a.json").write_text(json.dumps({"rewards": rows, "advice": [[r, r] for r in rows]}))
        start = time.process_time()
        assert Instance.load(path).n == n
        return time.process_time() - start

    assert seconds(10_000) < 35 * seconds(1_000)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_gives_no_traceback(options):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = subprocess.run([*COMMAND, *options], stdout=closed, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
