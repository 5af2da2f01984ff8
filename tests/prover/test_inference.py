"""Whatever a rule gives is true, and a rule whose side condition fails gives nothing."""

import ast
import inspect
import random
import sys
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
from proving_by_hand import process_of
from test_indexed_sums import DEFINED, random_form
from worlds import World

from exp4_exact import Exp4
from proofs_numeric.prover import kernel
from proofs_numeric.prover.campaign import Campaign
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.kernel.indexed_sums import (
    DRAWN,
    FINAL_WEIGHT,
    ONE,
    OUTCOME,
    SIZES,
    VOTE,
    WEIGHT,
    Rejected,
    as_form,
)
from proofs_numeric.prover.kernel.inference import BOUNDS, RULES, Theory

AXIOMS = ["k ≥ 2", "M ≥ 2", "n ≥ 1", "t ≥ 1", "t ≤ n", "δ < 1", "rewards are in [0, 1]"]
LOG_Q = ("log", ("Q", "w0", "t0", "m1"))
POTENTIALS = [LOG_Q, ("mul", ("t", "t0"), LOG_Q), ("sum", "m2", ("square", ("Q", "w0", "t0", "m2"))), ("t", "t0")]
X = OUTCOME("t0", "i0")


def sound_theory(algorithm=None, **coverage):
    return Campaign(AnyAlgorithm(Coverage(algorithm or Exp4(), **coverage)), []).seeker


@pytest.mark.parametrize("name", BOUNDS)
def test_each_bound_is_true_wherever_its_premises_are(name):
    world, tested = World(process_of(), 0), 0
    values = [Fraction(each) for each in ["0", "1/1000", "1/3", "1/2", "0.6", "1", "1.001", "2", "3", "40"]]
    for u in {*values, *[-each for each in values]} - ({0} if "log" in name else set()):
        for v in {*values, *[-each for each in values]} if "v" in name else [0]:
            premises, conclusion = BOUNDS[name](as_form(u), as_form(v))
            if all(premise.rational >= 0 for premise in premises):
                tested += 1
                assert world.form(conclusion, {}) >= 0, (u, v)
    assert tested >= 5


@pytest.mark.parametrize("variant", ["exp4", "auer"])
def test_rules_that_are_applied_at_random_give_only_true_facts(variant):
    rng, used = random.Random(5), Counter()
    theory = sound_theory(Exp4(variant=variant), k=2, M=2)
    worlds = [w for seed in range(12) if (w := World(theory.process, seed, theory.in_losses)).is_assumed][:3]
    facts = [theory.axiom(name) for name in AXIOMS]
    free = ["w0", "t0", "t1", "m0", "i0", "i1@w0,t0", "m=0", "i=1"]

    def argument(kind, rule):
        fact = rng.choice(facts[-25:] + facts[:6])
        forms = [random_form(rng, 1, may_sum=False), fact.form, -fact.form, X, *[each.form for each in fact.given]]
        words = {"axiom": AXIOMS, "bound": list(BOUNDS)}.get(rule, [">=", ">", "=="])
        options = {"Fact": [fact], "list[Fact]": [[fact]], "Form": forms, "Index": free, "str": words, "int": [0, 1, 3]}
        options |= {
            "Symbol": DEFINED,
            "Term": POTENTIALS,
            "Names": [{rng.choice(free): rng.choice(free)}],
        }
        return rng.choice(options[kind])

    for _ in range(800):
        rule = rng.choice(sorted(RULES.keys() - {"soundness", "note_sign"}))
        kinds = [kind for name, kind in inspect.get_annotations(RULES[rule]).items() if name != "return"]
        try:
            fact = RULES[rule](theory, *[argument(kind, rule) for kind in kinds])
        except (Rejected, IndexError):
            continue
        if sum(map(len, fact.form.terms)) < 14 and len(fact.given) < 3 and used[rule] < 7:
            used[rule] += 1
            assert all(world.bears_out(fact) for world in worlds), (rule, fact.form.terms)
            facts.append(fact)
    assert len(used) >= len(RULES) - 8, used


def refusals():
    def supposed(theory):
        return theory.suppose(X - Fraction(1, 2), ">=")

    supported = VOTE("w0", "t0", "i0@w0,t0")
    return {
        "a negative term": lambda t: t.plain(X - 1),
        "something left over": lambda t: t.add(-X, [t.axiom("rewards are in [0, 1]")]),
        "an inequality times anything": lambda t: t.scale(t.plain(X), -ONE),
        "a vote below 1": lambda t: t.below_its_sum(VOTE("w0", "t0", "i0"), "i0"),
        "an even Taylor polynomial": lambda t: t.taylor(X, 2),
        "the logarithm of what may be 0": lambda t: t.tangent(t.plain(X)),
        "a bound without its premise": lambda t: t.bound(next(iter(BOUNDS)), -X, ONE, [t.plain(X)]),
        "generalising a hypothesis": lambda t: t.instance(supposed(t), {"i0": "i1"}),
        "summing a hypothesis": lambda t: t.total(supposed(t), "t0"),
        "generalising a supported action": lambda t: t.instance(t.plain(supported), {"i0@w0,t0": "i1"}),
        "moving it to another round": lambda t: t.instance(t.plain(supported), {"t0": "t1"}),
        "releasing it under a hypothesis": lambda t: t.release(t.suppose(supported - 1, ">="), "i0@w0,t0"),
        "an expert for an action": lambda t: t.instance(t.plain(X), {"i0": "m0"}),
        "a sign under a hypothesis": lambda t: t.note_sign(supposed(t)),
        "a sign at supported actions only": lambda t: t.note_sign(t.plain(supported)),
        "cases of an open shape": lambda t: t.cases("i0"),
        "no contradiction": lambda t: t.absurd(t.plain(ONE), -ONE, ">="),
        "a tower over the draw": lambda t: t.tower(DRAWN("w0", "t0", "i0")),
        "a tower over the future": lambda t: t.tower(FINAL_WEIGHT("w0", "m0")),
        "a tower over all rounds": lambda t: t.tower((WEIGHT("w0", "t1", "m0") * X).sum("t1")),
        "a tower over another round": lambda t: t.tower(WEIGHT("w0", "t1", "m0")),
        "a step that is not the martingale's": lambda t: t.supermartingale(X, t.plain(ONE)),
        "a potential in the rewards": lambda t: t.telescope(("sum", "i1", ("x", "t0", "i1"))),
        "a potential in the action": lambda t: t.telescope(("sum", "i1", ("same i", "i0", "i1"))),
        "a potential in P": lambda t: t.telescope(("sum", "i1", ("square", ("P", "w0", "t0", "i1")))),
        "a potential in other rounds": lambda t: t.telescope(("sum", "t1", ("Q", "w0", "t1", "m1"))),
        "an undefined potential": lambda t: t.telescope(("log", ("sub", ("t", "t0"), ("number", "1")))),
        "a run before soundness": lambda t: Theory(t.process, True).telescope(("t", "t0")),
        "soundness from nothing": lambda t: Theory(t.process, True).soundness([t.plain(SIZES["i"]())]),
    }


@pytest.mark.parametrize("attempt", refusals().values(), ids=refusals())
def test_a_side_condition_that_fails_is_refused(attempt):
    with pytest.raises(Rejected):
        attempt(sound_theory())


def test_the_kernel_imports_the_standard_library_alone_and_has_no_float():
    for file in Path(kernel.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) and node.level != 1 else []
            assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names, file
            assert not (isinstance(node, ast.Constant) and isinstance(node.value, float)), file
