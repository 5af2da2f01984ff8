"""The normal form, the functions and the meaning of terms, against direct evaluation at random shapes and points."""

import random
from collections import Counter
from fractions import Fraction

import pytest
from proving_by_hand import process_of
from worlds import Undefined, World, is_close, logarithm, mp, real

from exp4_exact import Exp4
from proofs_numeric.prover.kernel import elementary
from proofs_numeric.prover.kernel.indexed_sums import (
    ADVICE,
    BASIC,
    ONE,
    OUTCOME,
    POSITIVE,
    SAME,
    SIZES,
    VOTE,
    WEIGHT,
    Form,
    Rejected,
    as_form,
    normal,
)
from proofs_numeric.prover.kernel.language import ARITY, Interpreter

PROCESS = process_of()
WORLDS = [World(PROCESS, seed, in_losses=seed % 2 == 0) for seed in range(12)]
INDICES = {
    "w": ["w0", "w0", "w0", "W0"],
    "t": ["t0", "t0", "t0", "t0", "t1", "T0"],
    "m": ["m0", "M0", "M0", "M1", "m=0", "m=1"],
    "i": ["i0", "I0", "I0", "I1", "i1@w0,t0", "i=0", "i=1"],
}
GAP = OUTCOME("t0", "i0") - ADVICE("t0", "m0", "i0")  # It has either sign, and is often 0.
DEFINED = [elementary.define(kind, ("t0", "i0", "m0"), GAP) for kind in ("value", "exp", "log", "indicator", "argmax")]
SYMBOLS = [
    *BASIC.values(),
    *DEFINED,
    elementary.define("number", (), as_form(2)),
    *[WEIGHT, ADVICE, VOTE, SAME["i"]] * 5,
]


def random_atoms(rng, may_sum=True):
    atoms = []
    for symbol in rng.choices(SYMBOLS, k=rng.randint(1, 4)):
        indices = tuple(rng.choice([v for v in INDICES[u[0]] if may_sum or v[0].islower()]) for u in symbol.parameters)
        atoms.append((symbol, indices, rng.choice([1, 1, 1, 1, 1, 2, 0, -1, Fraction(1, 2) if symbol.sign else 3])))
    if may_sum and rng.random() < 0.2:
        atoms += [
            (WEIGHT, ("w0", "t0", "M1"), 1),
            (ADVICE, (rng.choice(["t0", "t1"]), "M1", rng.choice(INDICES["i"])), 1),
        ]
    return tuple(atoms)


def random_form(rng, terms=2, may_sum=True):
    return sum(Form.of(random_atoms(rng, may_sum), rng.choice([1, -1, 2, Fraction(3, 4)])) for _ in range(terms))


def some_points(rng, count=2):
    for world in rng.sample(WORLDS, count):
        at = {v: rng.choice(world.values_of(v)) for v in ("w0", "t0", "t1", "m0", "i0")}
        at["i1@w0,t0"] = rng.choice([i for i in world.values_of("i") if world.basic("vote", at["w0"], at["t0"], i)])
        yield world, at


def test_the_normal_form_keeps_the_value_and_its_sign_is_right():
    rng, changed = random.Random(1), 0
    for _ in range(500):
        atoms, also_summed = random_atoms(rng), rng.choice([(), (), ("I0",), ("M0",), ("T0",)])
        coefficient, monomial = normal(atoms, also_summed)
        changed += len(monomial) != len(atoms)
        sign = Form([(monomial, 1)]).sign
        for world, at in some_points(rng):
            value = world.product(monomial, at)
            assert is_close(real(coefficient) * value, world.product(atoms, at, also_summed)), atoms
            assert not sign or value > 0 or (value == 0 and sign != POSITIVE), monomial
    assert changed > 150


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (WEIGHT("w0", "t0", "m0").sum("m0"), ONE),
        (ONE.sum("i0"), SIZES["i"]()),
        ((SAME["i"]("i0", "i1") * OUTCOME("t0", "i0")).sum("i0"), OUTCOME("t0", "i1")),
        ((WEIGHT("w0", "t0", "m0") * ADVICE("t0", "m0", "i0")).sum("m0"), VOTE("w0", "t0", "i0")),
        (ADVICE("t0", "m0", "i0") * VOTE("w0", "t0", "i0", exponent=0), ADVICE("t0", "m0", "i0")),
        (VOTE("w0", "t0", "i0@w0,t0", exponent=0), ONE),
        (SAME["m"]("m=0", "m=1"), Form()),
        (elementary.power(as_form(8), Fraction(1, 2)), 2 * elementary.power(as_form(2), Fraction(1, 2))),
    ],
)
def test_each_rule_of_the_normal_form_fires(form, expected):
    assert form == expected


def test_a_vote_over_itself_is_not_one_unless_its_action_is_supported_in_that_very_round():
    for indices in [("w0", "t0", "i0"), ("w0", "t1", "i0@w0,t0"), ("w1", "t0", "i0@w0,t0"), ("w0", "t0", "i0@w0,t01")]:
        assert VOTE(*indices) * VOTE(*indices, exponent=-1) != ONE


def test_products_sums_and_substitutions():
    rng = random.Random(2)
    for _ in range(40):
        a, b = random_form(rng), random_form(rng, 1)
        for world, at in some_points(rng, 1):
            assert is_close(world.form(a * b, at), world.form(a, at) * world.form(b, at))
            entries = [world.form(a, at | {"m0": m}) for m in world.values_of("m")]
            assert is_close(world.form(a.sum("m0"), at), sum(entries))
            assert is_close(world.form(elementary.greatest(a, "m0"), at), max(entries))
            assert is_close(world.form(a.at({"i0": "i1@w0,t0"}), at), world.form(a, at | {"i0": at["i1@w0,t0"]}))


def test_functions_are_split_by_their_laws():
    rng = random.Random(3)
    for _ in range(120):
        u, w = random_form(rng, rng.randint(1, 2)), random_form(rng, 1, may_sum=False)
        for world, at in some_points(rng, 1):
            value, product = world.form(u, at), world.form(w, at)
            assert abs(value) > 100 or is_close(world.form(elementary.exp(u), at), mp.exp(value))
            assert is_close(world.form(elementary.indicator(u), at), int(value > 0))
            if u.terms:
                shared, rest = elementary.factored(u, 0)
                assert is_close(world.form(shared, at) * world.form(rest, at), value)
            if product:
                assert is_close(world.form(elementary.log(w), at), logarithm(abs(product)))
                assert is_close(world.form(elementary.exp(elementary.log(w)), at), abs(product))
                assert is_close(world.form(elementary.power(w, -2), at), product**-2)


def random_term(rng, names, depth):
    def pick(sort):
        return rng.choice([v for v in names if v[0] == sort])

    if depth == 0 or rng.random() < 0.1:
        leaves = {
            "Q": "wtm",
            "P": "wti",
            "x": "ti",
            "advice": "tmi",
            "X_hat": "wtii",
            "same i": "ii",
            "k": "",
            "eta": "",
        }
        word = rng.choice([*leaves, "number", "number"])
        return (
            ("number", rng.choice(["0", "1", "-1", "1/3", "2"]))
            if word == "number"
            else (word, *map(pick, leaves[word]))
        )
    word = rng.choice([*ARITY, "mul", "sub", "sum", "greatest", "expect", "played", "mean"])
    if word in ARITY:
        return word, *[random_term(rng, names, depth - 1) for _ in range(ARITY[word])]
    sort = {"sum": rng.choice("tmi"), "greatest": rng.choice("mi"), "mean": "w"}.get(word, "i")
    index, place = f"{sort}{len(names)}", [pick("w"), pick("t")] * (word in ("expect", "played"))
    return word, *place, index, random_term(rng, [*names, index, index], depth - 1)


@pytest.mark.parametrize("mixing", [None, lambda r: r.vote**2 / (r.vote**2).sum()], ids=["vote", "squared vote"])
def test_a_term_is_defined_and_has_its_value_wherever_there_is_no_doubt(mixing):
    process, rng, seen = process_of(Exp4(mixing=mixing)), random.Random(4), Counter()
    worlds, names = [World(process, seed) for seed in range(8)], ["w0", "t0", "m0", "i0"]
    for _ in range(250):
        term, world = random_term(rng, names, rng.randint(1, 3)), rng.choice(worlds)
        at = {v: rng.choice(world.values_of(v)) for v in names}
        try:
            value, doubt = Interpreter(process, in_losses=True).sense(term, {v: v for v in names})
            truth = world.term(term, at)
        except (Rejected, OverflowError):
            continue
        except Undefined:
            seen["undefined"] += 1
            assert world.form(doubt, at) > 0, term
            continue
        assert world.form(doubt, at) >= 0, term
        if world.form(doubt, at) == 0:
            seen["defined"] += 1
            assert is_close(world.form(value, at), truth), term
    assert seen["undefined"] > 8
    assert seen["defined"] > 150
