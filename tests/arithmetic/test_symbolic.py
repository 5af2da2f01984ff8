"""The symbolic arithmetic, held against the exact and batch ones on random formulas about random rounds."""

import os
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from soundness.random_cases import Formulas, random_instance

import exp4_exact
from exp4_exact import Exp4
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import evaluate
from proofs_numeric.claims.rounds import Rounds

EXACT = Exact(300)


def meet(a, b):
    """Whether two enclosures can be of one number."""
    if isinstance(a, Fraction):
        return a == b if isinstance(b, Fraction) else a in b
    if isinstance(b, Fraction):
        return b in a
    return bool(a.sign & b.sign & signs.UNDEFINED or (a.sign & b.sign and a.lo <= b.hi and b.lo <= a.hi))


def random_history(rng, rounds):
    """Rational weights, often near a corner of the simplex, where the ends of a range are."""
    weights = [rng.randint(1, 4) * Fraction(10) ** -rng.choice([0, 0, 1, 9, 40]) for _ in rounds.inputs(1).Q]
    losses = {loss: Fraction(rng.randint(-3, 9), 4) for loss in rounds.losses}
    return losses | {Q: weight / sum(weights) for Q, weight in zip(rounds.inputs(1).Q, weights, strict=True)}


def hold_against_each_other(seed):
    """Returns how many of the formulas had a bounded range."""
    rng = random.Random(seed)
    instance = random_instance(rng, 3, is_gentle=seed % 4 > 0, with_variants=True)
    rounds, made, batched = Rounds.of(Exp4().rule_for(instance), instance), Formulas(rng, instance), Batched()
    names = vars(exp4_exact) | {"h": rounds[1], "r": rng.choice(rounds[1].steps)}
    texts = [made.of(rng.choice([made.history, made.step]), rng.randint(1, 3)) for _ in range(6)]
    nodes = [eval(text, names).node for text in texts]
    formulas = rounds.simplify(nodes)
    for history in [random_history(rng, rounds) for _ in range(4)]:
        floats = {variable: Batch.of(value) for variable, value in history.items()}
        for text, node, formula in zip(texts, nodes, formulas, strict=True):
            value = evaluate(node, EXACT, dict(history))
            assert meet(value, evaluate(formula.node, EXACT, dict(history))), text
            assert meet(value, formula.enclosure(EXACT, wanted=signs.ZERO)), text
            assert sign_of(value) & formula.sign(signs.POSITIVE), text
            for form in (node, formula.node):
                assert meet(value, batched.enclosure(evaluate(form, batched, dict(floats)))), text
    return sum(None not in (formula.range.low, formula.range.high) for formula in formulas)


def test_normal_forms_ranges_and_batches_agree_with_the_formula_as_written():
    assert sum(map(hold_against_each_other, range(120))) > 200


@pytest.mark.parametrize("ground_types", ["python", "flint"])
def test_either_kind_of_sympy_rational_will_do(ground_types):
    script = f"""
from sympy.external.gmpy import GROUND_TYPES
from test_symbolic import hold_against_each_other
from proofs_numeric import check
assert GROUND_TYPES == {ground_types!r}
assert sum(map(hold_against_each_other, range(1000, 1025))) and check()
"""
    here = Path(__file__).parent
    paths = os.pathsep.join(map(str, [here, *here.parents[:2]]))
    environment = os.environ | {"SYMPY_GROUND_TYPES": ground_types, "PYTHONPATH": paths}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=120)
