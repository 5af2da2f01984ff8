"""One seeded check, held against an oracle. Each trial asserts that they agree, and counts what it compared."""

import random
from collections import Counter
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import reduce
from unittest.mock import patch

from brute_force import FUNCTIONS, Tree, Value, ball
from flint import arb, ctx
from mpmath import libmp
from plain_walk import Arb, plain_walk
from random_cases import IDENTITIES, Formulas, random_instance

import exp4_exact
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import Claim, check
from proofs_numeric.checker import exact_expectations, float_walk, merging, walk_summary
from proofs_numeric.checker.driver import Driver

BITS = 700
SUBJECTS = {"history": "h", "step": "r", "path": "p", "instance": "g"}
HAIRS = [Fraction(0), *(Fraction(1, 10**digits) for digits in (1, 10, 17, 30, 100))]
# Limits so low that a tiny tree is walked depth first, overflows its suspects, and is cut or finished in floats.
LOW_LIMITS = [
    [(merging, "BLOCK", 2), (float_walk, "BLOCK", 2)],
    [(merging, "WIDEST_HEAD", 2), (float_walk, "TASK_LEAVES", 4)],
    [(walk_summary, "MOST_SUSPECTS", 1)],
    [(exact_expectations, "AT_ONCE", 2)],
]
LOW_EFFORT = [(limits, "ESCALATION", 4), (limits, "WIDE", 1)]


def lemmas_trial(seed):
    """The five lemmas on an awkward instance, against the plain walk."""
    rng, counts = random.Random(f"lemmas {seed}"), Counter()
    instance = random_instance(rng, rng.choice([4, 9, 9, 27, 64]))
    walked = plain_walk(instance, Arb(BITS))
    with _conditions(rng) as (options, is_starved):
        report = check(instance, **options)
        verdicts = {result.verdict for result in report.claims.values()}
        assert verdicts <= ({"holds", "undecided"} if is_starved else {"holds"}), report
        assert report.paths == walked.paths
        assert report.claims["unbiased"].slack == 0
        for name in ("regret", "second-moment", "potential", "regret-bound"):
            ours = report.regret if name == "regret" else report.claims[name].slack
            truth = Value(getattr(walked, name.replace("-", "_")))
            assert agrees(ours, truth), (name, ours, truth)
            counts["comparisons"] += 1
            counts["finite comparisons"] += truth.is_known
            counts[f"wide: {name}"] += not is_starved and not is_tight(ours, 9)
    return counts + Counter({"with a finite comparison": counts["finite comparisons"] > 0, "starved": is_starved})


def claim_trial(seed):
    """A random claim about a random variant, true or false by a hair, against brute force."""
    rng = random.Random(f"claim {seed}")
    instance = random_instance(rng, rng.choice([4, 9, 16]), is_gentle=rng.random() < 0.7, with_variants=True)
    scope, formulas = rng.choice([*SUBJECTS, "path"]), Formulas(rng, instance)
    leaf, kind = getattr(formulas, scope), rng.choice([">=", ">=", ">=", ">", ">", "==", "finite"])
    with _conditions(rng) as (options, is_starved):
        cases = Tree(instance).cases[scope]

        def values(text):
            function = eval(f"lambda {SUBJECTS[scope]}: {text}", dict(FUNCTIONS))
            return {actions: Value(function(subject)) for actions, subject in cases.items()}

        if kind == "==" or rng.random() < 0.1:
            parts = {"a": formulas.of(leaf, 1), "b": formulas.of(leaf, 1)}
            lhs, rhs = (side.format(**parts) for side in rng.choice(IDENTITIES))
            rhs += rng.choice(["", "", " + number('1e-100')", " - number('1e-100')"])
        else:
            lhs = formulas.of(leaf, rng.randint(0, 3))
            rhs = f"number('{_near_least(values(lhs).values()) + rng.choice([-1, 1]) * rng.choice(HAIRS)}')"
        text = f"finite({lhs})" if kind == "finite" else f"{lhs} {kind} {rhs}"
        slacks = values(lhs if kind == "finite" else f"-abs({lhs} - ({rhs}))" if kind == "==" else f"{lhs} - ({rhs})")
        function = eval(f"lambda {SUBJECTS[scope]}: {text}", dict(vars(exp4_exact)))
        try:
            report = check(instance, Claim(function, scope, "claim", slack=rng.random() < 0.7), **options)
            assert agrees(report.regret, Tree(instance).cases["instance"][()].regret)
            truth = _assert_right(result := report.claims["claim"], kind, slacks)
            if witness := result.witness:
                assert agrees(witness.lhs, values(lhs)[witness.path])
        except BaseException as error:
            error.add_note(f"{text}\n{options}\n{instance.to_dict()}")
            raise
    return Counter({f"{truth}, {'starved' if is_starved else result.verdict}": 1})


def agrees(ours, truth):
    """Whether a value of the product can be the oracle's."""
    if not truth.is_known:
        return True
    if isinstance(ours, Fraction):
        return ours == truth.value if not isinstance(truth.value, arb) else truth.value.overlaps(ball(ours))
    if truth.value is None:
        return not ours.is_bounded and "undefined" in repr(ours)
    if isinstance(truth.value, Fraction):
        return truth.value in ours
    low, high = (_end(end) for end in (ours.low, ours.high))
    return repr(ours) != "undefined" and not truth.value < low and not truth.value > high


def _assert_right(result, kind, slacks):
    """Returns what the oracle makes of the claim."""
    states = {actions: _state(kind, slack) for actions, slack in slacks.items()}
    truth = next(state for state in ("false", "undefined", "too close", "true") if state in states.values())
    if result.verdict == "holds":
        assert truth in ("true", "too close"), (result, slacks)
    if result.verdict == "fails":
        assert states[result.witness.path] in ("false", "too close"), (result, slacks)
    if result.slack is not None and kind != "finite":
        assert agrees(result.slack, reduce(Value.min, slacks.values())), (result, slacks)
    return truth


def _state(kind, slack):
    if not slack.is_known:
        return "too close"
    if (x := slack.value) is None:
        return "false" if kind == "finite" else "undefined"
    if kind == "finite" or (x > 0 if kind == ">" else x >= 0):
        return "true"
    return "false" if (x <= 0 if kind == ">" else x < 0) else "too close"


def _near_least(values):
    known = [each.value for each in values if each.value is not None and each.is_known and abs(each.value) < 10**200]
    least = min(known, key=lambda x: ball(x).mid(), default=Fraction(0))
    if isinstance(least, Fraction) and least.denominator < 10**150:
        return least
    return Fraction(int((ball(least).mid() * 10**120).mid().floor().mid().unique_fmpz()), 10**120)


def _end(end):
    if end in (libmp.finf, libmp.fninf):
        return arb.pos_inf() if end == libmp.finf else arb.neg_inf()
    return arb((int(-end[1] if end[0] else end[1]), int(end[2])))


@contextmanager
def _conditions(rng):
    """Random options and limits. A *starved* check may give up, but must not be wrong."""
    options = rng.choice([{}] * 16 + [{"arithmetic": "exact"}] * 2 + [{"digits": 25}, {"max_paths": 2}])
    lowered = [limit for group in LOW_LIMITS if rng.random() < 0.3 for limit in group]
    is_starved = rng.random() < 0.1
    lowered += [(Driver, "settle", _settle_by_ratios)] * (rng.random() < 0.3)
    with ExitStack() as stack:
        stack.enter_context(ctx.workprec(BITS))
        for module, name, value in [*lowered, *(LOW_EFFORT if is_starved else []), (Exact, "intersect", _intersect)]:
            stack.enter_context(patch.object(module, name, value))
        yield options | {"jobs": 1}, is_starved


def _settle_by_ratios(driver, slack_set, as_usual=Driver.settle):
    """The last resort, taken first."""
    return (driver.is_walked and driver._second_try(slack_set)) or as_usual(driver, slack_set)


def _intersect(exact, a, b, unguarded=Exact.intersect):
    """Two enclosures of one number that do not meet show a fault, even where the verdict survives it."""
    x, y = exact.enclose(a), exact.enclose(b)
    assert x.sign & y.sign, (a, b)
    assert (x.sign | y.sign) & signs.UNDEFINED or (x.lo <= y.hi and y.lo <= x.hi), (a, b)
    return unguarded(exact, a, b)
