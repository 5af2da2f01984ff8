"""Exp4 and the chain, straight from their formulas in mpmath. It shares no arithmetic with the product."""

from fractions import Fraction

from mpmath import mp

mp = mp.clone()
mp.dps = 60


def real(value):
    return mp.mpf(Fraction(value).numerator) / Fraction(value).denominator


def dot(a, b):
    return mp.fdot(a, b)


def tuned(instance):
    return mp.sqrt(2 * mp.log(instance.M) / (instance.n * instance.k))


def draws(instance, eta, t, Q):
    """Each possible action of round t + 1, with P_A, its reward, L̃ and the next Q."""
    advice = [list(map(real, row)) for row in instance.advice[t]]
    for action, column in enumerate(zip(*advice, strict=True)):
        if P := dot(Q, column):
            reward = real(instance.rewards[t][action])
            losses = [share * (1 - reward) / P for share in column]
            weights = [q * mp.exp(-eta * loss) for q, loss in zip(Q, losses, strict=True)]
            yield action, P, reward, losses, [weight / sum(weights) for weight in weights]


def chain(instance, eta):
    def totals(t, Q):
        found = mp.zeros(4, 1)
        for _, P, reward, losses, next_Q in draws(instance, eta, t, Q) if t < instance.n else []:
            mean, V = dot(Q, losses), dot(Q, [loss**2 for loss in losses])
            weights = mean + mp.log(dot(Q, [mp.exp(-eta * loss) for loss in losses])) / eta
            parabola = mean + mp.log(1 - eta * mean + eta**2 * V / 2) / eta
            found += P * (mp.matrix([reward, weights, parabola, V]) + totals(t + 1, next_Q))
        return found

    earned, weights, parabola, V = totals(0, [1 / mp.mpf(instance.M)] * instance.M)
    rounds = list(zip(instance.rewards, instance.advice, strict=True))
    best = max(sum(dot(map(real, E[m]), map(real, x)) for x, E in rounds) for m in range(instance.M))
    losses = [real(1 - x[i]) for x, E in rounds for i in range(instance.k) if any(row[i] for row in E)]
    halves = [V, dot(losses, losses), len(losses), instance.n * instance.k]
    c = mp.log(instance.M) / eta
    return [best - earned, best - earned, c + weights, c + parabola, *(c + eta / 2 * each for each in halves)]
