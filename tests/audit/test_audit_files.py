"""Logs as people save them, logs that are malformed, and the command's output."""

import gzip
import json
import re
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from float_bandits import Bandit, DoubledFrom, logged, made

from exp4_exact import Exp4, InputError
from proofs_numeric.audit import Recorder, audit_log
from proofs_numeric.audit.logs.printed_precision import PrintedPrecision

GOOD, BAD = (logged(kind, 40, k=3, M=2) for kind in (Bandit, made(DoubledFrom, start=30)))


def lines(records, change=lambda record: record):
    return "".join(json.dumps(change(record)) + "\n" for record in records)


def cells(records, convert):
    return pd.DataFrame([record | {name: convert(record[name]) for name in ("p", "advice")} for record in records])


def wide(records, base=0):
    def spread(r):
        p = {f"p_{i + base}": x for i, x in enumerate(r["p"])}
        advice = {f"advice_{m + base}_{i + base}": x for (m, i), x in np.ndenumerate(r["advice"])}
        return {"action": r["action"] + base, "reward": r["reward"]} | p | advice

    return pd.DataFrame(map(spread, records))


def renamed(r):
    return {
        "Action": r["action"],
        "cost": 1 - r["reward"],
        "propensity_score": r["p"][r["action"]],
        " ADVICE": r["advice"],
    }


def numpy_scalars(values):
    return [numpy_scalars(row) for row in values] if isinstance(values, list) else np.float64(values)


FORMS = {
    "json": lines,
    "json array": json.dumps,
    "json array, indented": lambda rs: json.dumps(rs, indent=2),
    "json, BOM, CRLF and blank lines": lambda rs: "\ufeff\r\n" + lines(rs).replace("\n", "\r\n \r\n"),
    "json, numbers as strings": lambda rs: lines(
        rs, lambda r: {k: np.array(v).astype(str).tolist() for k, v in r.items()}
    ),
    "json, other names": lambda rs: lines(rs, renamed),
    "json, actions from 1": lambda rs: lines(rs, lambda r: r | {"action": r["action"] + 1}),
    "pandas json": lambda rs: pd.DataFrame(rs).to_json(orient="records", lines=True),
    "pandas lists, index, float actions": lambda rs: pd.DataFrame(rs).astype({"action": float}).to_csv(),
    "pandas arrays": lambda rs: cells(rs, np.array).to_csv(),
    "pandas NumPy scalars": lambda rs: cells(rs, numpy_scalars).to_csv(),
    "pandas lists of arrays": lambda rs: cells(rs, lambda x: list(np.array(x))).to_csv(),
    "pandas other names": lambda rs: pd.DataFrame(map(renamed, rs)).to_csv(),
    "columns": lambda rs: wide(rs).to_csv(index=False),
    "columns in another order": lambda rs: wide(rs).iloc[:, ::-1].to_csv(index=False),
    "five decimals": lambda rs: wide(rs).to_csv(float_format="%.5f"),
    "six significant digits": lambda rs: wide(rs).to_csv(float_format="%g"),
    "R": lambda rs: (
        wide(rs, 1).rename(columns=lambda name: name.replace("_", ".")).to_csv(quoting=2, float_format="%.15g")
    ),
    "semicolons and decimal commas": lambda rs: wide(rs).to_csv(sep=";", decimal=","),
    "decimal commas in lists": lambda rs: cells(rs, np.array).to_csv(sep=";").replace(".", ","),
    "tabs": lambda rs: wide(rs).to_csv(sep="\t"),
    "title, case and spaces": lambda rs: (
        "Run 7, Monday\n\n" + wide(rs).rename(columns=lambda n: f" {n.upper()} ").to_csv()
    ),
    "csv, BOM, CRLF and empty rows": lambda rs: (
        "\ufeff" + wide(rs).to_csv(index=False, lineterminator="\r\n\r\n,,\r\n")
    ),
}


@pytest.fixture
def log(tmp_path):
    def write(text):
        (path := tmp_path / "log").write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(form, log):
    good = audit_log(log(FORMS[form](GOOD)), Exp4(0.1))
    assert (good.verdict, good.rounds) == ("consistent", 40)
    spoilt = [*GOOD[:30], GOOD[30] | {"p": [-p for p in GOOD[30]["p"]]}]
    fault = audit_log(log(FORMS[form](spoilt)), Exp4(0.1)).first_fault
    assert (fault.kind, fault.round) == ("not a distribution", 31)


def test_a_data_frame_is_a_log():
    assert audit_log(pd.DataFrame(BAD), Exp4(0.1)).first_fault.round == 31


def test_actions_that_could_count_from_either_0_or_1_are_tried_both_ways():
    records = logged(Bandit, 12, actions=lambda t, P: t % 2)
    report = audit_log([record | {"action": record["action"] + 1} for record in records], Exp4(0.1))
    assert report.verdict == "consistent"
    assert "counts actions from 1" in repr(report)


@pytest.mark.parametrize(
    "printed",
    [
        lambda x: float(f"{x:.6f}"),
        lambda x: float(f"{x:.4g}"),
        lambda x: float(f"{x:.15f}"),
        lambda x: float(np.float32(round(x, 5))),
        lambda x: float(f"{x:.8e}" if hash(x) % 2 or x < 1e-4 else f"{x:.8f}"),
    ],
)
def test_the_slack_covers_what_printing_did(printed):
    truth = np.random.default_rng(0).random(3000) ** np.repeat([1, 10, 100], 1000)
    values = np.array([printed(x) for x in truth.tolist()])
    slack = PrintedPrecision().slack(values)
    assert (abs(values - truth) <= slack + 6e-8 * values * (values == values.astype(np.float32))).all()
    assert np.median(slack[:1000]) < 5 * np.median(abs(values - truth)[:1000]) + 1e-14


@pytest.mark.parametrize("field", ["p", "q"])
@pytest.mark.parametrize("value", [float("nan"), None, -1e-3, float("inf")])
@pytest.mark.parametrize("form", ["json", "pandas lists, index, float actions"])
def test_nan_or_a_negative_number_is_a_finding(field, value, form, log):
    records = logged(Bandit, 9, fields=("p", "q"))
    records[6][field][1] = value
    fault = audit_log(log(FORMS[form](records)), Exp4(0.1)).first_fault
    assert (fault.round, fault.entry) == (7, f"{field}[1]")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(GOOD[0])[:-9], "not valid JSON"),
        ("[1, 2]", "expected a JSON object"),
        (json.dumps({"action": 0, "p": GOOD[0]["p"]}), "there is no 'reward'"),
        *[
            (json.dumps(GOOD[0] | change), cause)
            for change, cause in [
                ({"action": 7}, "there is no action 7"),
                ({"action": 0.5}, "there is no action 0.5"),
                ({"reward": 1.5}, "the reward 1.5 is not a number in"),
                ({"reward": None}, "the reward nan is not"),
                ({"reward": "high"}, "cannot read reward: 'high'"),
                ({"p": [0.5, 0.5]}, "p should be 3 numbers"),
                ({"p": "[0.1 ... 0.2]"}, "p was shortened"),
                ({"advice": [[1, 0, 0], [1, 0]]}, "cannot read advice"),
                ({"advice": [[1, 0, 0], [0.5, 0.2, 0.2]]}, "a row of the advice sums to 0.9"),
                ({"advice": [[1, 0, 0], [1.5, -0.5, 0]]}, "the advice has -0.5"),
            ]
        ],
        (json.dumps(GOOD[0] | {"reward": 2}).replace('": 2,', '": 1e999999999,'), "the reward inf"),
        ('{"reward": ' + "1" * 10**6 + "}", "not valid JSON"),
        ('{"p": ' + "[" * 100_000, "brackets are nested too deeply"),
        ("x" * 2**21, "a line may have"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_malformed_record_names_its_line_even_after_a_fault(line, cause, log, cli):
    start = time.process_time()
    outcome = cli(
        "audit", log(lines(GOOD[:39]) + lines([GOOD[39] | {"p": [1, 1, 1]}]) + "\n" + line + "\n"), "--eta", 0.1
    )
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert f"line 42: {cause}" in outcome.err
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "found neither"),
        ("action,reward,p\n", "no rounds"),
        ("action,p\n0,0.5\n", "line 2: there is no reward or loss"),
        ("action,reward,p,p\n0,1,0.5,0.5\n", "'p' is given twice"),
        ("action,arm,reward,p\n0,1,1,0.5\n", "both give action"),
        ("action,reward,p_0,p_2\n0,1,0.5,0.5\n", "have a gap"),
        ('action,reward,p\n0,1,"[0.5\n 0.5]"\n0,1\n', "line 4: expected 3 cells and found 2"),
        ("action,reward,p\n0,1,0,5\n", "line 2: expected 3 cells and found 4"),
        ("round,action,reward,p\n1,0,1,0.5\n3,0,1,0.5\n", "line 3: round 3 is out of turn"),
        ("action,reward,p\n0,1,0.5\n2,1,0.5\n", "line 3: there is no action 2"),
        ("action,reward,p\n0,1,0.001\n", "k and M may be from 2 to 256"),
        (json.dumps([GOOD[0], 3]), "entry 2 of the array is not a JSON object"),
        (lines(GOOD).encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda text: repr(text[-24:]),
)
def test_a_file_that_is_no_log_gets_a_message_with_the_cause(text, cause, log):
    with pytest.raises(InputError, match=cause):
        audit_log(log(text))


def test_memory_does_not_grow_with_the_log(log):
    peaks = []
    for rounds in (7_000, 14_000):
        path = log('{"action": 0, "reward": 1, "p": [0.5, 0.5], "forced": true}\n' * rounds)
        tracemalloc.start()
        assert audit_log(path, Exp4(0.1)).rounds == rounds
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_the_recorder_writes_a_log_and_never_replaces_one(tmp_path):
    with Recorder(path := tmp_path / "run.jsonl") as record:
        for r in GOOD:
            record(action=np.int64(r["action"]), loss=1 - r["reward"], p=np.array(r["p"]), advice=np.array(r["advice"]))
        assert audit_log(path, Exp4(0.1)).verdict == "consistent"
    with pytest.raises(InputError, match="exists"):
        Recorder(path)
    assert audit_log(path, Exp4(0.1)).rounds == 40


def test_the_commands_json_and_exit_codes(cli, log):
    good = cli("audit", log(lines(GOOD)), "--json")
    assert (good.code, good.json["verdict"], good.json["first_fault"]) == (0, "consistent", None)
    assert float(good.json["eta"]["lo"]) <= 0.1 <= float(good.json["eta"]["hi"])
    assert good.json["worst_error"]["ulps"] < 100
    other = cli("audit", log(lines(GOOD)), "--eta", "1/5", "--json")
    assert (other.code, other.json["variant"], other.json["rounds"]) == (1, "exp4", 40)
    assert {"variant": "exp4", "gamma": None}.items() <= other.json["matches_instead"].items()
    assert cli("audit", log(lines(GOOD[:1])), "--eta", "0.1").code == 3
    assert cli("audit", log(lines(GOOD)), "--dtype", "float8").code == 2


def test_the_page_plots_the_error_and_keeps_text_as_text(cli, log, tmp_path):
    path = log(lines([*GOOD[:20], GOOD[20] | {"exception": "<script>alert(1)</script>"}]))
    page = tmp_path / "report.html"
    assert cli("audit", path, "--eta", 0.1, "-o", page).code == 1
    html = page.read_text()
    assert "Exception in round 21" in html
    assert "&lt;script&gt;alert" in html
    assert html.count("<polyline") == 2
    assert cli("audit", path, "-o", path).code == 2


def test_gzip_and_parquet_are_known_by_their_content(log, tmp_path):
    pd.DataFrame(BAD).to_parquet(tmp_path / "table")
    for path in (log(gzip.compress(wide(BAD).to_csv().encode())), tmp_path / "table"):
        assert audit_log(path, Exp4(0.1)).first_fault.round == 31
    with pytest.raises(InputError, match="the Parquet file is damaged"):
        audit_log(log((tmp_path / "table").read_bytes()[:-20]))


@pytest.mark.parametrize(
    "content",
    [
        lines(GOOD)[:-9],
        wide(GOOD).to_csv()[:-9],
        wide(GOOD).to_csv()[:-60],
        cells(GOOD, np.array).to_csv()[:-9],
        gzip.compress(lines(GOOD).encode())[:-60],
    ],
    ids=["json", "csv, in a number", "csv, cells short", "csv, in a list", "gzip"],
)
def test_a_record_that_a_crash_cut_off_is_left_out(content, log):
    report = audit_log(log(content), Exp4(0.1))
    assert (report.verdict, report.rounds) == ("consistent", 39)
    assert "middle of a record" in report.notes[0]


ARMS = ["red", "green", "blue"]
EXP3 = logged(Bandit, 40, advice="exp3")


def by_arm(values):
    return dict(zip(ARMS, values, strict=True))


@pytest.mark.parametrize(
    ("records", "fields", "options"),
    [
        (EXP3, lambda r: {"p": by_arm(r["p"])}, {}),
        (EXP3, lambda r: {f"p_{arm}": p for arm, p in by_arm(r["p"]).items()}, {}),
        (EXP3, lambda r: {"propensity": r["p"][r["action"]]}, {}),
        (EXP3, lambda r: {"p": r["p"]}, {"arms": ARMS}),
        (GOOD, lambda r: {"p": dict(sorted(by_arm(r["p"]).items())), "advice": [*map(by_arm, r["advice"])]}, {}),
    ],
    ids=["object", "columns", "propensity", "list", "advice"],
)
@pytest.mark.parametrize("form", [lines, lambda rs: pd.DataFrame(rs).to_csv()], ids=["json", "csv"])
def test_named_arms(records, fields, options, form, log):
    named = [{"action": ARMS[r["action"]], "reward": r["reward"]} | fields(r) for r in records]
    assert audit_log(log(form(named)), Exp4(0.1), **options).verdict == "consistent"


def test_a_report_uses_the_logs_own_words_and_lines(cli, log):
    stars = [
        {"user": 7, "choice": r["action"], "stars": 1 + 4 * r["reward"], "p": r["p"], "advice": r["advice"]}
        for r in BAD
    ]
    words = "--column", "action=choice", "--column", "reward=stars", "--rewards", "1..5"
    found = cli("audit", log("Monday\n" + pd.DataFrame(stars).to_csv(index=False)), "--eta", 0.1, "--json", *words).json
    assert [found["first_fault"][key] for key in ("round", "update_round", "line")] == [31, 30, 33]
    assert "(1 − (stars − 1)/4) / p[choice]" in found["first_fault"]["cure"]
    assert found["ignored_columns"] == ["user"]


@pytest.mark.parametrize(
    ("change", "option"),
    [
        (lambda r: {"choice": r["action"], "reward": r["reward"], "p": r["p"]}, "--column action=NAME"),
        (lambda r: r | {"reward": 1 + r["reward"]}, "--rewards"),
        (lambda r: r | {"reward": None}, "--skip-missing"),
        (lambda r: r | {"action": ARMS[r["action"]]}, "--arms"),
        (lambda r: r | {"round": 1}, "--group"),
    ],
)
def test_a_refusal_names_the_option_that_would_read_the_log(change, option):
    with pytest.raises(InputError, match=option):
        audit_log(map(change, EXP3))


def test_each_run_in_a_file_is_audited_by_itself(cli, log):
    both = [
        record | {"run": run} for pair in zip(GOOD, BAD, strict=True) for run, record in zip("ab", pair, strict=True)
    ]
    outcome = cli("audit", log(lines(both)), "--eta", 0.1, "--group", "run", "--json")
    verdicts = {name: run["verdict"] for name, run in outcome.json["runs"].items()}
    assert (outcome.code, verdicts) == (1, {"a": "consistent", "b": "inconsistent"})
    assert (outcome.json["first_fault"]["round"], outcome.json["first_fault"]["line"]) == (31, 62)


def test_rewards_that_come_out_of_order_or_never():
    random, sums, due, records = np.random.default_rng(0), np.zeros(3), {}, []
    for t in range(1, 2200):  # Some wait across the end of a block.
        P = np.exp(0.01 * sums) / np.exp(0.01 * sums).sum()
        action, reward, wait = random.choice(3, p=P), random.random(), random.integers(12)
        is_lost = wait > 9
        records.append({"action": action, "reward": None if is_lost else reward, "p": P})
        records[-1]["applied"] = None if is_lost else t + wait
        due.setdefault(records[-1]["applied"], []).append((action, (1 - reward) / P[action]))
        for arm, loss in due.pop(t, ()):
            sums[arm] -= loss
    assert audit_log(records, Exp4(0.01)).verdict == "consistent"
    records = records[:60]
    late = next(record for record in records[40:] if record["applied"])
    late["applied"] += 1
    assert audit_log(records, Exp4(0.01)).first_fault.round == late["applied"]


def test_the_page_marks_each_finding_at_its_round(cli, log, tmp_path):
    kind = made(DoubledFrom, start=150, draw=lambda self: int(self.P.argmax()))
    found = cli("audit", log(lines(logged(kind, 200))), "--eta", 0.1, "--json", "-o", tmp_path / "report.html").json
    assert [each["kind"] for each in found["findings"]] == ["wrong sampler", "wrong update"]
    marks = re.findall(r'<text x="([\d.]+)%" dx="-?6"[^>]*>([a-z ]+)<', (tmp_path / "report.html").read_text())
    assert {label: round(float(x) / 100 * 151 * 1.02) for x, label in marks} == {
        each["kind"]: each["round"] for each in found["findings"]
    }


def test_a_longer_log_hides_less_bias_in_the_sampler():
    short, long = (audit_log(logged(Bandit, n), Exp4(0.1)).sampler_bias for n in (100, 1600))
    assert 0.07 < long < 0.1 < 0.28 < short
