"""Laws, against the reference values, the second opinion, and each other."""

import csv
import json
from dataclasses import replace
from fractions import Fraction

import pytest
from learners import ROWS, learner_of
from made_instances import IDENTITY, REFERENCE, dense, reference

from exp4_exact import Disagreement, Exp4, InputError, Instance, exp, indicator, lecture, log, maximum, sqrt, where
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import distribution, enclose
from proofs_numeric.checker.limits import Limits
from proofs_numeric.laws.atoms import Atom
from proofs_numeric.second_opinion import SecondOpinion

FLOATS_ALONE = Limits(instead_of_floats=0, after_floats=0)
SMALL_BLOCKS = replace(FLOATS_ALONE, block=4)
EXACT = {"arithmetic": "exact"}
ROUTES = pytest.mark.parametrize("route", [EXACT, {"limits": SMALL_BLOCKS}], ids=["exact", "floats"])


def is_near(value, expected):
    return is_tight(value, 9) and abs(float(value) - float(expected)) < 1e-9


def confirmed(*arguments, **options):
    law = distribution(*arguments, confirm=True, **options)
    assert law.second_opinion.status == "confirmed", law.second_opinion
    return law


def values_of(law):
    return [atom.value for atom in law.atoms]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['instance']} {row['algorithm']}")
def test_the_reference_laws(row):
    instance, algorithm = reference(row["instance"]), learner_of(row)
    law = distribution(instance, algorithm=algorithm, confirm=True)
    assert law.second_opinion.status == "confirmed"
    assert [atom.is_bin for atom in law.atoms] == [False] * row["atoms"]
    assert is_near(law.mean, row["regret"])
    assert is_near(law.tail(row["c"]), row["P(regret >= c)"])
    assert is_near(law.tail(row["c"], strict=True), row["P(regret > c)"])
    lead = distribution(instance, lambda path: path.final_Q[0] - path.final_Q[1], algorithm=algorithm)
    assert is_near(lead.tail("1/100", strict=True), row["P(final_Q[0] > final_Q[1] + 1/100)"])


QUANTITIES = {
    "regret": (lambda path: path.regret, True),
    "two sums": (lambda path: path.sum(lambda r: r.X) / (1 + path.sum(lambda r: r.played[0])), True),
    "a fold": (lambda path: path.fold(lambda best, r: maximum(best / 2, r.X), 0), True),
    "a count": (lambda path: path.sum(lambda r: indicator(r.propensity < "0.45")), True),
    "a constant": (lambda path: path.n, True),
    "irrational": (lambda path: exp(path.regret), False),
    "an estimate": (lambda path: path.sum(lambda r: r.L_tilde[0]), False),
}


@ROUTES
@pytest.mark.parametrize(("quantity", "is_rational"), QUANTITIES.values(), ids=QUANTITIES)
def test_any_quantity_has_the_second_opinions_law(quantity, is_rational, route):
    law = confirmed(dense(5, 2, 3), quantity, **route)
    assert not any(atom.is_bin for atom in law.atoms)
    assert all(isinstance(value, Fraction) for value in values_of(law)) == is_rational
    assert is_near(law.mean, enclose(lambda game: game.expect(quantity), dense(5, 2, 3))[0])


@ROUTES
def test_values_a_hair_apart_are_told_apart(route):
    hair = Fraction(1, 10**40)
    law = confirmed(Instance([[1, 1 - hair]] * 4, IDENTITY), **route)
    assert values_of(law) == [count * hair for count in range(5)]
    assert is_near(law.tail(hair), Fraction(15, 16))
    assert law.tail(hair, strict=True) < law.tail(hair)


@ROUTES
def test_an_atom_of_tower_small_probability_is_an_atom(route):
    law = distribution(Instance([[1, 0]] * 8, IDENTITY, eta=3), **route)
    assert values_of(law) == list(range(9))
    assert 0 < law.atoms[-1].probability < Fraction(1, 10**250)
    assert (law.quantile(1), law.tail(8) > 0, law.tail(8, strict=True)) == (8, True, 0)


def pruned(r):
    kept = where(r.vote > "3/10", r.vote, 0)
    return kept / kept.sum()


@ROUTES
def test_a_path_of_probability_0_gives_no_atom(route):
    instance, algorithm = Instance([[1, 0]] * 6, IDENTITY, eta="1/5"), Exp4(mixing=pruned)
    if "limits" in route:
        route = {"limits": Limits(instead_of_floats=0, block=4)}
    law = confirmed(instance, algorithm=algorithm, **route)
    assert values_of(law) == [0, 1, 2]  # After two losses the second arm's weight is 0.288.


def test_a_pruned_tree_may_have_few_paths_among_very_many_sequences():
    instance = Instance([["9/10", 0]] * 32, IDENTITY, eta=2)
    greedy = Exp4(mixing=lambda r: [indicator(r.vote[0] > "2/5"), 1 - indicator(r.vote[0] > "2/5")])
    law = confirmed(instance, algorithm=greedy)
    assert (law.paths, len(law.atoms), law.atoms[0].probability) == (1, 1, 1)


def test_merging_keeps_a_long_horizon_quick():
    law = distribution(reference("long"))
    assert values_of(law) == list(range(201))
    assert law.is_sharp
    assert abs(float(law.mean) - 62.730074) < 1e-6


@pytest.mark.parametrize("route", [EXACT, {"limits": replace(SMALL_BLOCKS, after_floats=1)}], ids=["exact", "floats"])
@pytest.mark.parametrize("quantity", [QUANTITIES["regret"][0], QUANTITIES["an estimate"][0]], ids=["keyed", "enclosed"])
def test_bins_hold_the_truth(quantity, route):
    instance = dense(6, 2, 2)
    whole, binned = distribution(instance, quantity), confirmed(instance, quantity, max_atoms=8, **route)
    assert 2 < len(binned.atoms) <= 8 < len(whole.atoms)
    for p in ("0.1", "0.5", "0.9", 1):
        ROUGH.intersect(binned.quantile(p), whole.quantile(p))
    inside_a_bin = Fraction(float(next(atom for atom in binned.atoms if atom.is_bin).value))
    assert is_near(binned.tail(inside_a_bin), whole.tail(inside_a_bin))


def test_values_that_cannot_be_told_apart_share_a_bin():
    def quantity(path):
        return path.sum(lambda r: [log(6), log(2) + log(3) + exp(-1000)][r.A])

    (atom,) = distribution(Instance([[1, 0]], IDENTITY), quantity).atoms
    assert (atom.is_bin, atom.probability) == (True, 1)


def test_values_that_only_algebra_shows_to_be_equal_are_one_atom():
    law = distribution(dense(4, 2, 30), lambda path: path.sum(lambda r: r.propensity * r.L_hat[r.A] / (1 - r.X) / 7))
    assert law.atoms == (Atom(Fraction(4, 7), 1),)


def test_quantiles_and_tails_at_their_edges():
    law = distribution()
    assert law.atoms[0] == Atom(0, Fraction(3, 16))
    assert [law.quantile(p) for p in ("3/16", "0.1875001", "0.99", "0.999", 1)] == [0, 1, 2, 3, 3]
    assert [law.tail(-1), law.tail(0), law.tail(0, strict=True), law.tail(sqrt(10))] == [1, 1, Fraction(13, 16), 0]


def test_an_exact_start_sharpens_what_floats_alone_blur():
    instance, algorithm = dense(10, 2, 3), Exp4(3, share="1/10")
    blurred, sharp = (
        distribution(instance, algorithm=algorithm, digits=13, limits=Limits(on_request=0, in_one_round=histories))
        for histories in (1, 256)
    )
    assert (blurred.is_sharp, sharp.is_sharp) == (False, True)
    assert values_of(blurred) == values_of(sharp)
    for before, after in zip(blurred.atoms, sharp.atoms, strict=True):
        ROUGH.intersect(before.probability, after.probability)


def test_more_digits_on_request():
    assert all(is_tight(atom.probability, 40) for atom in distribution(dense(5, 3, 2), digits=40).atoms)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda atoms: atoms[:-1],
        lambda atoms: [*atoms, Atom(Fraction(9), Fraction(1, 10**50))],
        lambda atoms: [replace(atoms[0], probability=Fraction(3, 16) + Fraction(1, 10**30)), *atoms[1:]],
        lambda atoms: [replace(atoms[0], value=Fraction(1, 10**30)), *atoms[1:]],
    ],
    ids=["an atom lost", "one invented", "a mass off", "a value off"],
)
def test_the_second_opinion_sees_a_wrong_law(spoil):
    second = SecondOpinion(Exp4().rule_for(lecture()), lecture(), 8)
    with pytest.raises(Disagreement):
        second.on_law(lambda path: path.regret, spoil(list(distribution().atoms)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: distribution(dense(40, 2, 2)), "1,099,511,627,776 paths are too many"),
        (lambda: distribution(lecture(), lambda path: path.final_Q), "one number"),
        (lambda: distribution(lecture(), lambda path: path.regret >= 1), "indicator"),
        (lambda: distribution(lecture(), lambda path: log(path.regret)), r"line \d+: on some path it may be undefined"),
        (lambda: distribution(lecture(), Exp4()), "algorithm="),
        (lambda: distribution(algorithm=Exp4(mixing=lambda r: 2 * r.vote)), "ΣP = 1"),
        (lambda: distribution(max_atoms=1), "max-atoms"),
        (lambda: distribution(sample=5), "sample"),
        (lambda: distribution().quantile(0), "above 0"),
        (lambda: distribution().tail("high"), "tail"),
    ],
)
def test_what_has_no_law_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_command_and_its_files(cli, tmp_path):
    options = "distribution", REFERENCE / "three.json", "--eta", "1/3", "--prior", "1/2,1/3,1/6"
    atoms = cli(*options, "--json", "-o", tmp_path / "law.json").json["atoms"]
    assert json.loads((tmp_path / "law.json").read_text())["atoms"] == atoms
    assert cli(*options, "-o", tmp_path / "law.csv").code == 0
    rows = list(csv.DictReader((tmp_path / "law.csv").read_text().splitlines()))
    assert [row["value"] for row in rows] == [atom["value"]["exact"] for atom in atoms]
    (row,) = [row for row in rows if row["value"] == "1/4"]
    assert Fraction(row["tail_lo"]) < Fraction("0.650955366319149211693") < Fraction(row["tail_hi"])
    assert cli(*options, "-o", tmp_path / "law.txt").code == 2


def test_a_quantity_from_a_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def plays(path):\n    return path.sum(lambda r: r.played[0])\n")
    found = cli("distribution", "--quantity", f"{tmp_path}/mine.py:plays", "--json").json
    assert (found["quantity"], [atom["value"]["exact"] for atom in found["atoms"]]) == ("plays", ["1", "2", "3", "4"])
    assert cli("distribution", "--quantity", f"{tmp_path}/mine.py:other").code == 2


@pytest.mark.parametrize(
    ("instance", "quantity"),
    [
        (lecture(), None),
        (dense(9, 2, 2), None),
        (Instance([[0, 0]] * 6, IDENTITY, eta=5), lambda path: path.sum(lambda r: r.L_tilde[0])),
    ],
    ids=["stems", "columns", "towers"],
)
def test_pages_have_two_plots_and_keep_text_as_text(instance, quantity, tmp_path):
    law = distribution(instance, quantity, name="<b>$x$")
    law.save(tmp_path / "law.html")
    page = (tmp_path / "law.html").read_text()
    assert (page.count("<figure"), page.count("<tr>")) == (2, len(law.atoms) + 1)
    assert "<b>" not in page + law._repr_html_()
    assert "nan" not in page
    assert law._repr_html_().count("&lt;figure") == 2
