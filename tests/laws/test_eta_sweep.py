import csv
from fractions import Fraction

import pytest
from made_instances import dense

from exp4_exact import Exp4, InputError, lecture, log
from proofs_numeric import GALLERY, check, instance_claim, sweep


def test_each_point_is_the_check_at_that_rate():
    algorithm, claims = Exp4(variant="ix", prior=["2/3", "1/3"]), ["unbiased", "potential"]
    result = sweep(lecture(), claims, eta_range=("0.1", 2), points=3, algorithm=algorithm)
    assert [point.eta for point in result.points] == [Fraction(1, 10), Fraction(2, 5), 2]
    for point, shown in zip(result.points, result.to_json()["points"], strict=True):
        report = check(lecture(), claims, algorithm=algorithm.with_parameters(eta=point.eta)).to_json()
        assert shown == {key: report[key] for key in shown}
    assert not result


def test_the_report_says_where_a_claim_fails():
    result = sweep(claims=GALLERY["potential-quarter-binary"], etas=[2, "1/4", "0.01"])
    assert [point.claims["potential-quarter-binary"].verdict for point in result.points] == ["holds", "fails", "holds"]
    assert "fails at η = 0.25." in repr(result)


def test_the_regret_alone_at_rates_that_are_formulas():
    result = sweep(claims=[], etas=["tuned", log(2), "1/2"], algorithm=Exp4("anytime"))
    assert [round(float(point.eta), 4) for point in result.points] == [0.4163, 0.5, 0.6931]
    assert [float(point.regret) for point in result.points[:2]] == pytest.approx([1.062267310, 1.033386249])
    assert "own rate is set aside" in repr(result)


def test_too_many_paths_leave_it_undecided(tmp_path):
    result = sweep(dense(14, 2, 2), instance_claim(lambda game: game.regret >= 0), etas=["1/4"], max_paths=8)
    result.save(tmp_path / "sweep.html")
    assert result.verdict == "undecided"


def test_sharing_the_rates_out_changes_nothing():
    claim = instance_claim(lambda game: game.regret <= game.eta, name="mine")
    alone, shared = (
        sweep(dense(3, 2, 20), [claim, "unbiased"], etas=[log(2), "tuned", "0.001"], jobs=jobs) for jobs in (1, 2)
    )
    assert alone.to_json() == shared.to_json()


def test_the_command_and_its_files(cli, tmp_path):
    options = "sweep", "--eta-range", "0.1..1", "--points", 2, "--only", "unbiased,regret-bound"
    result = cli(*options, "--json", "-o", tmp_path / "sweep.csv")
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert (result.code, [row["eta"] for row in rows]) == (0, ["0.1", "1"])
    assert rows[1]["slack_lo_regret-bound"] == result.json["points"][1]["claims"]["regret-bound"]["slack"]["lo"]
    assert cli(*options, "--variant", "ix", "-o", tmp_path / "sweep.html").code == 1
    assert (tmp_path / "sweep.html").read_text().count("<figure") == 3


def test_a_claims_name_stays_text(tmp_path):
    result = sweep(claims=instance_claim(lambda game: game.regret <= 9, name="=<i>"), etas=[1])
    for suffix in ("html", "csv"):
        result.save(tmp_path / f"sweep.{suffix}")
    assert "<i>" not in (tmp_path / "sweep.html").read_text() + result._repr_html_()
    assert ",=" not in (tmp_path / "sweep.csv").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eta_range": (1, "0.5")}, "lower end first"),
        ({"eta_range": (0, 1)}, "between"),
        ({"eta_range": 1}, "two ends"),
        ({"points": 10**6}, "points"),
        ({"etas": ["anytime"]}, "not a schedule"),
        ({"etas": [1], "points": 3}, "not both"),
        ({"etas": []}, "from 1 to"),
        ({"etas": [-1]}, "positive"),
    ],
)
def test_bad_rates_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sweep(**options)
