"""Exp4's lemmas by a plain recursive walk, in someone else's intervals. It shares no code with the product.

It is the oracle of the tests and the baseline of the benchmark, so it is written to be fast as well
as plain: prefixes are shared, constants are converted once, and no weights are computed after the last round.
"""

# ruff: noqa: B905 (strict zips would slow the baseline)
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import flint
import mpmath


class Arb:
    def __init__(self, bits):
        self.bits = bits

    def __enter__(self):
        self._before, flint.ctx.prec = flint.ctx.prec, self.bits
        return self

    def __exit__(self, *_):
        flint.ctx.prec = self._before

    exp, log, sqrt, least = map(staticmethod, (flint.arb.exp, flint.arb.log, flint.arb.sqrt, flint.arb.min))

    @staticmethod
    def of(value):
        return flint.arb(flint.fmpq(*Fraction(value).as_integer_ratio()))


class MpmathIntervals:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    exp, log, sqrt = map(staticmethod, (mpmath.iv.exp, mpmath.iv.log, mpmath.iv.sqrt))

    @staticmethod
    def of(value):
        return mpmath.iv.mpf(Fraction(value).numerator) / Fraction(value).denominator

    @staticmethod
    def least(a, b):
        return mpmath.iv.mpf([min(a.a, b.a), min(a.b, b.b)])


@dataclass
class Walked:
    """The least slack of each inequality, and the lowest that E[X̃_m] − ⟨E_m, x⟩ comes."""

    paths: int = 0
    regret: Any = None
    regret_bound: Any = None
    bias: Any = None
    second_moment: Any = None
    potential: Any = None


def plain_walk(instance, numbers):
    with numbers:
        return _walk(instance, numbers)


def _walk(instance, numbers):
    n, k, M = instance.n, instance.k, instance.M
    of, exp, least = numbers.of, numbers.exp, numbers.least
    zero, one, log_M = of(0), of(1), numbers.log(of(M))
    given = instance.parameters.eta
    eta = numbers.sqrt(2 * log_M / (n * k)) if given in (None, "tuned") else of(given)
    start, half_eta, experts = log_M / eta, eta / 2, range(M)
    rounds, fair = [], []
    for x, advice in zip(instance.rewards, instance.advice, strict=True):
        columns = [(of(x[i]), of(1 - x[i]), [row[i] for row in advice]) for i in range(k)]
        rounds.append([(reward, loss, list(map(of, column))) for reward, loss, column in columns if any(column)])
        fair.append([of(sum(row[i] * (1 - x[i]) for i in range(k))) for row in advice])
    found = Walked(bias=one, second_moment=of(k))
    earned = zero

    def visit(t, Q, probability, slacks):
        nonlocal earned
        mean_loss, moment, reward_now = [zero] * M, zero, zero
        for reward, loss, column in rounds[t]:
            P = sum([q * e for q, e in zip(Q, column)])
            estimate = loss / P
            L = [e * estimate for e in column]
            weighted = [q * each for q, each in zip(Q, L)]
            spread = sum([w * each for w, each in zip(weighted, L)])
            mean_loss = [mean + P * each for mean, each in zip(mean_loss, L)]
            moment += P * spread
            reward_now += P * reward
            shared = half_eta * spread - sum(weighted)
            after = [slack + shared + each for slack, each in zip(slacks, L)]
            if t + 1 < n:
                weights = [q * exp(-eta * each) for q, each in zip(Q, L)]
                total = sum(weights)
                visit(t + 1, [w / total for w in weights], probability * P, after)
            else:
                found.paths += 1
                for slack in after:
                    found.potential = slack if found.potential is None else least(found.potential, slack)
        earned += probability * reward_now
        found.second_moment = least(found.second_moment, k - moment)
        for m in experts:
            found.bias = least(found.bias, fair[t][m] - mean_loss[m])

    visit(0, [one / M] * M, one, [start] * M)
    best = max(
        sum(advice[m][i] * x[i] for x, advice in zip(instance.rewards, instance.advice, strict=True) for i in range(k))
        for m in experts
    )
    found.regret = of(best) - earned
    found.regret_bound = start + half_eta * n * k - found.regret
    return found
