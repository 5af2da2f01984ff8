"""One seeded check, held against an oracle. Each trial asserts that they agree, and counts what it compared."""

import random
from collections import Counter
from contextlib import nullcontext, suppress
from fractions import Fraction
from unittest.mock import patch

from flint import ctx
from plain_walk import Arb, plain_walk
from random_cases import IDENTITIES, Formulas, random_instance, random_learner

import exp4_exact
from exp4_exact.progress import silent
from exp4_exact.writing.decimals import is_tight
from proofs_numeric import Claim, check
from proofs_numeric.checker.limits import Limits
from proofs_numeric.checker.shared_walk import SharedWalk
from proofs_numeric.second_opinion import ReportedClaim
from proofs_numeric.second_opinion.balls import Abstention, Balls, as_arb, is_number
from proofs_numeric.second_opinion.evaluation import can_be
from proofs_numeric.second_opinion.full_walk import walked
from proofs_numeric.second_opinion.plain_tree import NoDistribution, PlainTree

BITS, PLENTY = 700, 10**9
SUBJECTS = {"history": "h", "step": "r", "path": "p", "instance": "g"}
HAIRS = [Fraction(0), *(Fraction(1, 10**digits) for digits in (1, 10, 17, 30, 100))]
# Limits so low that a tiny tree is walked depth first, overflows its suspects, and is cut or finished in floats.
LOW_LIMITS = [{"block": 2}, {"merged_in_one_round": 2, "task_leaves": 4}, {"suspects": 1}, {"at_once": 2}]
NATIVE = {"worth_compiling": 0, "merged_in_one_round": 9}  # All rounds after the first few are compiled.
IN_ARB = {"worth_arb": 0, "arb_task_leaves": 4}
LOW_EFFORT = {"arb_leaves": 2, "after_floats": 4, "in_one_round": 1, "for_counting": 2}


def lemmas_trial(seed):
    """The five lemmas on an awkward instance, against the plain walk, which does not even share the round."""
    rng, counts = random.Random(f"lemmas {seed}"), Counter()
    instance = random_instance(rng, rng.choice([4, 9, 9, 27, 64]))
    plain = plain_walk(instance, Arb(BITS))
    report, is_starved = _checked_at_random(rng, instance)
    verdicts = {result.verdict for result in report.claims.values()}
    assert verdicts <= ({"holds", "undecided"} if is_starved else {"holds"}), report
    assert report.paths == plain.paths
    assert report.claims["unbiased"].slack == 0
    for name in ("regret", "second-moment", "potential", "regret-bound"):
        ours = report.regret if name == "regret" else report.claims[name].slack
        truth = getattr(plain, name.replace("-", "_"))
        with ctx.workprec(BITS):
            assert can_be(ours, truth), (name, ours, truth)
        counts["comparisons"] += 1
        counts["finite comparisons"] += is_number(truth)
        counts[f"wide: {name}"] += not is_starved and not is_tight(ours, 9)
    return counts + Counter({"with a finite comparison": counts["finite comparisons"] > 0, "starved": is_starved})


def claim_trial(seed):
    """A random claim about a random learner, true or false by a hair. The second opinion raises if it disagrees."""
    rng = random.Random(f"claim {seed}")
    instance = random_instance(rng, rng.choice([4, 9, 16]), is_gentle=rng.random() < 0.7, with_variants=True)
    given = random_learner(rng, instance) if rng.random() < 0.8 else {}
    learner = f"Exp4({', '.join(f'{name}={text}' for name, text in given.items())})"
    algorithm, scope = eval(learner, dict(vars(exp4_exact))), rng.choice([*SUBJECTS, "path"])

    def claim_of(text):
        function = eval(f"lambda {SUBJECTS[scope]}: {text}", dict(vars(exp4_exact)))
        return Claim(function, scope, "claim", slack=rng.random() < 0.7)

    formulas = Formulas(rng, instance, has_memory="memory" in given)
    text = _random_statement(rng, formulas, scope, lambda lhs: _near_least(claim_of(lhs), instance, algorithm))
    try:
        report, is_starved = _checked_at_random(rng, instance, claim_of(text), algorithm=algorithm, confirm=True)
        result, truth = report.claims["claim"], _truth(claim_of(text), instance, algorithm)
        assert "concrete numbers" not in (result.second_opinion.reason or ""), result.second_opinion
    except BaseException as error:
        error.add_note(f"{text}\n{learner}\n{instance.to_dict()}")
        raise
    features = [*given, *(word for word in ("where", "indicator", "fold", "probability") if word in text)]
    outcome = f"{truth}, {'starved' if is_starved else result.verdict}"
    return Counter([outcome, result.second_opinion.status, *(f"with {feature}" for feature in features)])


def _random_statement(rng, formulas, scope, near_least):
    leaf, kind = getattr(formulas, scope), rng.choice([">=", ">=", ">=", ">", ">", "==", "finite"])
    if kind == "==" or (kind != "finite" and rng.random() < 0.1):
        parts = {"a": formulas.of(leaf, 1), "b": formulas.of(leaf, 1)}
        lhs, rhs = (side.format(**parts) for side in rng.choice(IDENTITIES))
        rhs += rng.choice(["", "", " + number('1e-100')", " - number('1e-100')"])
    else:
        lhs = formulas.of(leaf, rng.randint(0, 3))
        rhs = f"number('{near_least(lhs) + rng.choice([-1, 1]) * rng.choice(HAIRS)}')"
    text = f"finite({lhs})" if kind == "finite" else f"({lhs} {kind} {rhs})"
    return rng.choice(["{0}"] * 17 + ["~{0}", "{0} | {1}", "implies({1}, {0})"]).format(text, formulas.condition(leaf))


def _tally(function, scope, instance, algorithm):
    tree = PlainTree(algorithm.rule_for(instance), instance, Balls(PLENTY), PLENTY)
    with ctx.workprec(BITS):
        return walked(tree, [ReportedClaim("claim", scope, function, [], "holds")], PLENTY, silent).tallies[0]


def _truth(claim, instance, algorithm):
    try:
        tally = _tally(claim.function, claim.scope, instance, algorithm)
    except NoDistribution:
        return "no distribution"
    return "unknown" if tally.abstention else tally.truth


def _near_least(quantity, instance, algorithm):
    """A rational within 1e-120 of the least value of moderate size."""
    values = []

    def record(subject):
        value = quantity(subject)
        values.append(value.value_in(subject._tree.balls))
        return []

    with suppress(Abstention):
        _tally(record, quantity.scope, instance, algorithm)
    with ctx.workprec(BITS):
        known = [value for value in values if is_number(value) and abs(value) < 10**200]
        least = min(known, key=lambda value: as_arb(value).mid(), default=Fraction(0))
        if isinstance(least, Fraction) and least.denominator < 10**150:
            return least
        return Fraction(int((as_arb(least).mid() * 10**120).mid().floor().mid().unique_fmpz()), 10**120)


def _checked_at_random(rng, *arguments, **options):
    """A check with random options and limits. One that is *starved* may give up, but must not be wrong."""
    options |= rng.choice([{}] * 16 + [{"arithmetic": "exact"}] * 2 + [{"digits": 25}, {"max_paths": 2}])
    is_starved = rng.random() < 0.1
    lowered = {name: value for group in LOW_LIMITS if rng.random() < 0.3 for name, value in group.items()}
    ratios_first = patch.object(SharedWalk, "settle", _settle_by_ratios) if rng.random() < 0.3 else nullcontext()
    lowered |= NATIVE if rng.random() < 0.15 else {}
    lowered |= IN_ARB if rng.random() < 0.5 else {}
    options |= {"jobs": 1, "limits": Limits(**lowered, **(LOW_EFFORT if is_starved else {}))}
    try:
        with ratios_first:
            return check(*arguments, **options), is_starved
    except BaseException as error:
        error.add_note(str({name: value for name, value in options.items() if name != "algorithm"}))
        raise


def _settle_by_ratios(driver, slack_set, as_usual=SharedWalk.settle):
    """The last resort, taken first."""
    return (driver.is_walked and driver._second_try(slack_set)) or as_usual(driver, slack_set)
