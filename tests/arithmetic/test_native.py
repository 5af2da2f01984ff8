"""The batch arithmetic as native code, against Arb and against itself in NumPy."""

import platform
import random
import subprocess
import sys

import numpy as np
import pytest
from arithmetic.arb_truth import BINARY, UNARY, precise_arb, true  # noqa: F401
from arithmetic.test_batch import compared, points, some_batch
from flint import arb

from exp4_exact.arithmetic import batch, native, signs
from exp4_exact.arithmetic.batch import Batch, Batched
from exp4_exact.arithmetic.native import ENTRIES_PER_CALL, Kernel, Processor, Stage
from exp4_exact.arithmetic.operations import OPERATIONS

pytestmark = pytest.mark.filterwarnings("error")

OPS = [*UNARY, *BINARY, "pow", "where"]
SIZE = 24
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="names a processor of that family")


def arity(op):
    return 2 if op == "div" else OPERATIONS[op].arity


def natively(formula, operands, *, for_towers=False, processor=None):
    """formula(batched, *operands), and which entries are valid. Each gets a call of its own, and so its own flags."""
    stage = Stage(2 * len(operands), has_guards=not for_towers)
    ends = iter(stage.inputs)
    result = formula(
        Batched(uses_flags=not for_towers), *(Batch(next(ends), next(ends), a.sign, a.owed) for a in operands)
    )
    stage.minima = {"lo": result.lo, "hi": result.hi}
    kernel = Kernel([stage], processor)
    found = [kernel([end[i] for a in operands for end in (a.lo, a.hi)], 1) for i in range(len(operands[0].lo))]
    lo, hi = (np.concatenate([each.by_name[end] for each in found]) for end in ("lo", "hi"))
    return Batch(lo, hi, result.sign, result.owed), np.concatenate([each.is_valid for each in found])


def compared_where_valid(result, is_valid, truths):
    return compared(result[is_valid], [truth for truth, is_kept in zip(truths, is_valid, strict=True) if is_kept])


@pytest.mark.parametrize("op", OPS)
def test_each_operation_contains_the_truth_or_is_sent_back(op):
    rng, counts = random.Random(op), {False: 0, True: 0}
    for for_towers, is_wild in [(False, False), (False, True), (True, True)] * (6 if op == "pow" else 3):
        operands, truths = zip(*(some_batch(rng, is_wild, SIZE) for _ in range(arity(op))), strict=True)
        result, is_valid = natively(lambda b, *xs: getattr(b, op)(*xs), operands, for_towers=for_towers)
        assert is_valid.all() or not for_towers
        counts[for_towers] += compared_where_valid(
            result, is_valid, [true(op, *xs) for xs in zip(*truths, strict=True)]
        )
    assert min(counts.values()) > SIZE


def some_chain(rng):
    """A formula of three operands, and the same on truths. Sums of products are common, as they may be fused."""
    steps = [(op, rng.choices(range(1, 4), k=arity(op))) for op in rng.choices(OPS + ["mul", "add"] * 6, k=6)]

    def through(apply, values):
        for op, places in steps:
            values = [*values, apply(op, *(values[-place] for place in places))]
        return values[-1]

    return lambda b, *xs: through(lambda op, *ys: getattr(b, op)(*ys), xs), lambda *xs: through(true, xs)


@pytest.mark.parametrize(("for_towers", "is_wild"), [(False, False), (False, True), (True, True)])
def test_chains_contain_the_truth_or_are_sent_back(for_towers, is_wild):
    rng, count = random.Random(1), 0
    for _ in range(24):
        formula, truth_of = some_chain(rng)
        operands, truths = zip(*(some_batch(rng, is_wild, SIZE) for _ in range(3)), strict=True)
        count += compared_where_valid(*natively(formula, operands, for_towers=for_towers), list(map(truth_of, *truths)))
    assert count > 4 * SIZE


@on_x86
@pytest.mark.parametrize("width", [1, 8])
def test_a_processor_that_cannot_fuse_gives_the_bits_of_numpy(width):
    rng = np.random.default_rng(width)
    x, y = (Batch(lo, lo + 1e-9, signs.POSITIVE, 3) for lo in rng.uniform(0.1, 9, (2, SIZE)))

    def formula(b, x, y):
        mixed = b.sub(b.exp(b.neg(b.div(x, y))), b.sqrt(b.add(b.mul(x, y), x)))
        return b.settle(b.add(b.mul(b.max(mixed, b.neg(x)), b.reciprocal(mixed)), b.where(b.sub(x, y), x, b.square(y))))

    ours, is_valid = natively(formula, [x, y], processor=Processor("x86-64", "", width))
    numpys = formula(Batched(), x, y)
    assert is_valid.all()
    assert (list(ours.lo), list(ours.hi), ours.sign) == (list(numpys.lo), list(numpys.hi), numpys.sign)


def test_underflow_overflow_and_towers_are_sent_back_and_ordinary_entries_are_not():
    x, _ = points(1.5, 1e-200, 1e200, 5e-324, 3.0, sign=signs.POSITIVE)
    assert list(natively(lambda b, x: b.mul(x, x), [x])[1]) == [True, False, False, False, True]
    x, _ = points(-255.0, -257.0, 257.0, -1e300, 0.0)
    assert list(natively(Batched.exp, [x])[1]) == [True, False, False, False, True]
    wide = Batch(np.array([0.0, 0.0, -np.inf]), np.array([0.01, 1.0, np.inf]))
    assert list(natively(Batched.exp, [wide])[1]) == [True, False, False]
    assert list(natively(Batched.log, [points(2.0, 0.0, -1.0)[0]])[1]) == [True, False, False]


def test_exp_keeps_its_error_bound_where_the_series_is_worst():
    steps = np.random.default_rng(0).integers(-65536, 65536, 300)
    x, truths = points(*(steps + 0.5) / 256)
    assert compared_where_valid(*natively(Batched.exp, [x]), list(map(arb.exp, truths))) == 300


@pytest.mark.parametrize("size", [1, 5, 2 * ENTRIES_PER_CALL + 3])
def test_a_tree_of_stages_visits_each_child_once_and_a_flag_spoils_only_its_own_call(size):
    first, second, third = Stage(1), Stage(2), Stage(1)
    first.children = [[first.inputs[0] + step, 7.0] for step in (1, 2, 3)]
    second.children = [[second.inputs[0] * factor] for factor in (10, -10)]
    second.sums["total"], third.sums["visits"], third.minima["least"] = second.inputs[0], 1.0, third.inputs[0]
    kernel, x = Kernel([first, second, third]), np.arange(size, dtype=float)
    found, is_valid = kernel([x], size)
    assert is_valid.all()
    assert [list(found[name]) for name in ("total", "visits", "least")] == [
        list(3 * x + 6),
        [6] * size,
        list(-10 * x - 30),
    ]
    x[0] = 1e308
    assert list(kernel([x], size).is_valid) == [index >= ENTRIES_PER_CALL for index in range(size)]


def test_an_operation_that_has_no_instruction_or_a_look_at_the_entries_raises():
    (x,) = Stage(1).inputs
    for misuse in (np.exp, np.min, np.add.reduce, lambda x: bool(x > 0)):
        with pytest.raises(TypeError):
            misuse(x)


def test_where_the_flags_do_not_work_every_result_is_flushed_and_nothing_is_compiled(monkeypatch):
    assert batch.flags_work()
    assert native.is_usable()
    x, truths = points(1e-200, 1e200, 3.0, sign=signs.POSITIVE)
    with monkeypatch.context() as patch:
        patch.setattr(np, "seterr", lambda as_usual=np.seterr, **_: as_usual(all="ignore"))
        batch.flags_work.cache_clear()
        batched, is_usable = Batched(), native.is_usable.__wrapped__()
    batch.flags_work.cache_clear()
    assert not is_usable
    assert compared(batched.mul(x, x), [truth * truth for truth in truths]) == 3


def test_small_work_does_not_import_llvmlite():
    code = "import sys, proofs_numeric; assert proofs_numeric.check(); assert 'llvmlite' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
