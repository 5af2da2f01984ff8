"""Random claims that `check` refutes. None may be proved. `python tests/prover/false_claims_sweep.py` tries 2,000.

Most are a true comparison with a slip. Some fail only at a large k, M, n or η, or where an action has no vote.
"""

import gc
import random
import re
import sys
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import count

from exp4_exact import Exp4, Instance, dot, exp, implies, indicator, log, maximum, minimum, number, sqrt, where
from proofs_numeric import check, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.lemmas import gain, spread
from proofs_numeric.prover.campaign import Campaign, Stuck
from proofs_numeric.prover.front.any_algorithm import AnyAlgorithm, Coverage
from proofs_numeric.prover.front.propositions import parts_of

NAMES = {each.__name__: each for each in (dot, exp, implies, indicator, log, maximum, minimum, number, sqrt, where)}
NAMES |= {"gain": gain, "spread": spread}
WORK, BATCH = 300, 50

# Pairs a ≤ b that are true of exp4, and for the most part tight. The subject is s, and m, j and i are free.
OF_A_HISTORY = [
    ("s.expect(spread)", "s.k"),
    ("s.expect(spread)", "s.M"),
    ("s.expect(spread)", "maximum(s.advice, axis=0).sum()"),
    ("s.expect(lambda r: r.L_tilde[m])", "dot(s.advice[m], 1 - s.x)"),
    ("-dot(s.Q, log(s.Q))", "log(s.M)"),
    ("dot(s.advice[m], 1 - s.x)", "s.expect(lambda r: r.L_tilde[m])"),
    ("1 / s.k", "dot(s.P, s.P)"),
    ("s.expect(lambda r: 1 / r.propensity)", "s.k"),
    ("(s.P / s.P).sum()", "s.k"),
    ("s.Q[m] * s.advice[m, i]", "s.P[i]"),
    ("s.expect(lambda r: r.L_hat[i])", "1 - s.x[i]"),
    ("sqrt(s.P).sum()", "sqrt(s.k)"),
    ("1 / s.M", "maximum(s.Q)"),
    ("s.expect(lambda r: r.X) ** 2", "s.expect(lambda r: r.X**2)"),
    ("s.P[i] / s.P[i]", "s.P[i] ** 0"),
    ("s.probability(lambda r: r.A == i)", "s.P[i]"),
    ("s.Q[m] * s.Q[j]", "s.Q[m]"),
    ("indicator(s.P[i] > 0)", "number(1)"),
]
OF_A_STEP = [
    ("dot(s.Q, s.L_tilde)", "1 - s.X"),
    ("dot(s.Q, s.L_tilde) ** 2", "spread(s)"),
    ("s.L_tilde[m]", "1 / s.Q[m]"),
    ("s.next_Q[m]", "s.Q[m] * exp(s.eta * (1 - s.X))"),
    ("s.Q[m] * (1 - s.eta * s.L_tilde[m])", "s.next_Q[m]"),
    ("dot(s.Q, log(s.Q / s.next_Q))", "s.eta**2 / 2 * spread(s)"),
    ("dot(s.next_Q, s.L_tilde)", "dot(s.Q, s.L_tilde)"),
    ("abs(s.L_tilde[m] - s.L_tilde[j])", "(1 - s.X) / s.propensity"),
    ("s.P[i] * s.L_hat[i]", "s.played[i]"),
    ("minimum(s.L_hat[i], 1)", "s.L_hat[i]"),
    ("log(1 + s.L_tilde[m])", "s.L_tilde[m]"),
    ("s.t", "s.n"),
]
OF_A_PATH = [
    ("gain(s, m)", "log(s.M) / s.eta + s.eta / 2 * s.sum(spread)"),
    ("s.sum(lambda r: r.X)", "s.n"),
    ("s.regret", "s.n"),
    ("-log(s.final_Q[m])", "log(s.M) + s.eta * s.sum(lambda r: r.L_tilde[m])"),
    ("s.expert_rewards[m]", "s.n"),
    ("s.sum(lambda r: r.X) ** 2", "s.n * s.sum(lambda r: r.X**2)"),
    ("s.sum(lambda r: r.next_Q[m] - r.Q[m])", "1 - 1 / s.M"),
]
OF_A_GAME = [
    ("s.regret", "log(s.M) / s.eta + s.eta * s.n * s.k / 2"),
    ("s.regret", "s.expect(lambda p: p.regret)"),
    ("s.expect(lambda p: p.sum(lambda r: r.X_tilde[m]))", "s.expert_rewards[m]"),
    ("s.regret", "s.n"),
    ("s.expect(lambda p: p.sum(spread))", "s.n * s.k"),
    ("s.expect(lambda p: p.final_Q[m]) ** 2", "s.expect(lambda p: p.final_Q[m] ** 2)"),
    ("s.expect(lambda p: exp(p.eta * p.sum(lambda r: r.X - dot(r.P, r.x))))", "exp(s.n * s.eta**2 / 8)"),
]
SCOPES = [(history_claim, OF_A_HISTORY), (step_claim, OF_A_STEP), (path_claim, OF_A_PATH), (instance_claim, OF_A_GAME)]
SWAPS = [("s.k", "s.M"), ("s.M", "s.k"),
         ("s.k", "number(6)"), ("s.M", "number(6)"), ("s.n", "number(20)"), ("s.eta", "minimum(s.eta, 5)"),
         ("[m]", "[j]"), ("next_Q", "Q"), ("/ 2", "/ 4"), ("/ 8", "/ 9"), ("**2", "**3"), ("L_tilde", "X_tilde"),
         ("1 - ", ""), ("maximum", "minimum"), ("s.P", "s.vote"), (" + ", " - ")]  # fmt: skip
SLIPS = ["{a} < {b}", "{a} == {b}", "{b} <= {a}", "{a} <= ({b}) * '99/100'", "{a} <= {b} - '1/1000'", "{a} <= 6",
         "({a}) ** 2 <= ({b}) ** 2", "exp({a}) <= 1 + ({b})", "abs({a}) <= {b}", "implies(s.eta > 5, {a} < {b})",
         "implies(s.k > 6, {b} <= {a})", "implies(s.M > 6, {a} == {b})", "implies(s.n > 20, {a} < {b})",
         "({a} < {b}) | ({a} > 2)", "({a}) * ({b}) <= ({b}) ** 2 - where(s.eta > 5, 1, 0)"]  # fmt: skip


def _whole(text):
    return re.escape(text) + r"\b" * text[-1].isalnum()


def random_claim(rng, name):
    decorator, pairs = rng.choice(SCOPES)
    (a, b), (c, d) = rng.choice(pairs), rng.choice(pairs)
    if rng.random() < 0.25:
        a, b = (f"({u}) {operator} ({v})" for operator in [rng.choice("+-*")] for u, v in ((a, c), (b, d)))
    text = f"{a} <= {b}"
    if rng.random() < 0.5 and (swaps := [(old, new) for old, new in SWAPS if re.search(_whole(old), text)]):
        old, new = rng.choice(swaps)
        text = re.sub(_whole(old), new, text, count=1)
    elif rng.random() < 0.9:
        text = rng.choice(SLIPS).format(a=a, b=b)
    indices = [name for name in "mji" if any(f"{before}{name}{after}" in text for before in "[ " for after in "],)")]
    return text, decorator(eval(f"lambda {', '.join(['s', *indices])}: {text}", dict(NAMES)), name=name, slack=False)


def instances(rng):
    """Small ones, and then those on which alone some claims fail."""

    def identity(k, M):
        return [[int(i == m % k) for i in range(k)] for m in range(M)]

    def rewards(n, k):
        return [[rng.choice([0, 0, 1, Fraction(1, 2)]) for _ in range(k)] for _ in range(n)]

    yield "small", Instance(rewards(2, 2), [["1/4", "3/4"], [1, 0], [0, 1]], eta="1/2")
    yield "small", Instance([[0, 0]], identity(2, 2), eta="1/20")
    yield "no vote", Instance(rewards(2, 3), [["1/2", "1/2", 0], [1, 0, 0]], eta=1)
    yield "large η", Instance(rewards(2, 2), identity(2, 2), eta=9)
    yield "large k", Instance([[0] * 7], [["1/7"] * 7, identity(7, 1)[0]], eta="1/2")
    yield "large k and M", Instance([[0] * 7], identity(7, 7), eta="1/2")
    yield "large n", Instance([[1, 0]] * 22, [[1, 0], [1, 0]], eta="1/2")


def is_worth_trying(kind, claim, text):
    if kind == "large n":
        return "20" in text or (claim.scope in ("path", "instance") and "<= 6" in text)
    return not kind.startswith("large k") or ("6" in text and (kind == "large k" or claim.scope in ("history", "step")))


def batch(seed, size=BATCH):
    """Counts what happened to so many claims about one variant. It raises if one is both refuted and proved."""
    rng, counts = random.Random(seed), Counter()
    variant = rng.choice(["exp4", "exp4", "exp4", "ix", "auer"])
    gamma = None if variant == "exp4" else Fraction(rng.choice(["1/10", "1/2"]))
    texts = {claim: text for text, claim in (random_claim(rng, f"claim {place}") for place in range(size))}
    refuted = []
    for kind, instance in instances(rng):
        algorithm = Exp4(gamma / instance.k if variant == "auer" else None, variant=variant, gamma=gamma)
        if tried := [each for each, text in texts.items() if each not in refuted and is_worth_trying(kind, each, text)]:
            results = check(instance, tried, algorithm=algorithm, digits=3, jobs=1).claims
            refuted += (found := [claim for claim in tried if results[claim.name].verdict == "fails"])
            counts += Counter({"refuted": len(found), f"refuted at: {kind}": len(found)})
    model = AnyAlgorithm(Coverage(Exp4(variant=variant)))
    stated = {claim: [part.proposition for part in parts_of(claim, model)] for claim in refuted}
    campaign = Campaign(model, [each for parts in stated.values() for each in parts])
    assert not campaign.unsound
    for claim, propositions in stated.items():
        with suppress(Stuck):
            for proposition in propositions:
                campaign.prove(proposition, WORK, is_alone=True)
            raise AssertionError(f"seed {seed}: proved of {variant}, and false: {texts[claim]}")
    return counts


if __name__ == "__main__":
    gc.set_threshold(100_000)
    first, wanted = map(int, sys.argv[1:3]) if sys.argv[1:] else (0, 2000)
    total = Counter()
    for seed in count(first):
        total += batch(seed)
        print(f"seeds {first} to {seed}: {dict(sorted(total.items()))}", flush=True)
        if total["refuted"] >= wanted:
            break
