"""Any claim about any variant, evaluated as written at every history, in fractions and Arb.

It shares no code with the product, and it never simplifies, merges or cuts.
"""

import operator
from fractions import Fraction
from functools import reduce
from types import SimpleNamespace

from flint import arb, fmpq


def ball(value):
    return value if isinstance(value, arb) else arb(fmpq(*value.as_integer_ratio()))


def _binary(on_fractions, on_balls=None):
    def method(a, b):
        x, y = a.value, Value(b).value
        if on_fractions is operator.mul:  # An exact zero wins even over an undefined factor.
            if any(isinstance(each, Fraction) and not each for each in (x, y)):
                return Value(0)
            if None in (x, y) and any(isinstance(each, arb) and not each != 0 for each in (x, y)):  # noqa: SIM202
                return Value(arb.nan())
        if x is None or y is None:
            return Value(None)
        if isinstance(x, Fraction) and isinstance(y, Fraction):
            return Value(on_fractions(x, y))
        x, y = ball(x), ball(y)
        return Value((on_balls or on_fractions)(x, y) if x.is_finite() and y.is_finite() else arb.nan())

    return method


class Value:
    """A fraction, a ball, or None where it is undefined. A ball that is not finite says nothing."""

    def __init__(self, value):
        value = value.value if isinstance(value, Value) else value
        self.value = Fraction(value) if isinstance(value, int | str) else value

    __add__ = __radd__ = _binary(operator.add)
    __mul__ = __rmul__ = _binary(operator.mul)
    min, max = _binary(min, arb.min), _binary(max, arb.max)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -Value(other)

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, other):
        divisor = Value(other).value
        return self * Value(None if divisor is None or divisor == 0 else 1 / divisor)

    def __rtruediv__(self, other):
        return Value(other) / self

    def __pow__(self, power):
        return reduce(operator.mul, [self] * power)

    def __abs__(self):
        return self.max(-self)

    @property
    def is_known(self):
        return not isinstance(self.value, arb) or self.value.is_finite()

    def __repr__(self):
        return self.value.str(30) if isinstance(self.value, arb) else str(self.value)


def exp(a):
    x = Value(a).value
    return Value(None if x is None else 1 if x == 0 else ball(x).exp())


def log(a):
    x = Value(a).value
    return Value(None if x is None or x <= 0 else 0 if x == 1 else ball(x).log())


def sqrt(a):
    x = Value(a).value
    return Value(None if x is None or x < 0 else 0 if x == 0 else ball(x).sqrt())


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


FUNCTIONS = {"exp": exp, "log": log, "sqrt": sqrt, "dot": dot, "number": Value}
FUNCTIONS |= {"minimum": lambda a, b: Value(a).min(b), "maximum": lambda a, b: Value(a).max(b)}


class Tree:
    """`cases[scope]` maps the actions so far to what a claim of that scope is given there."""

    def __init__(self, instance):
        self.instance, self.given = instance, instance.parameters
        self.variant = self.given.variant or "exp4"
        self.facts = {"n": Value(instance.n), "k": Value(instance.k), "M": Value(instance.M)}
        self.cases, self._paths = {"history": {}, "step": {}, "path": {}}, []
        self._visit((), [], [Value(0)] * instance.M, Value(1))
        rounds = list(zip(instance.advice, instance.rewards, strict=True))
        best = max(sum(dot(advice[m], x) for advice, x in rounds) for m in range(instance.M))
        regret = best - self._expect(lambda path: path.sum(lambda r: r.X))
        self.cases["instance"] = {(): SimpleNamespace(**self._at(1), regret=regret, expect=self._expect)}

    def _expect(self, quantity):
        return sum(probability * quantity(path) for probability, path in self._paths)

    def _at(self, t):
        n, k, M = self.facts.values()
        gamma, eta = Value(self.given.gamma), self.given.eta
        if eta is None and self.variant in ("auer", "exp4p"):
            eta = gamma / k / (1 if self.variant == "auer" else 2)
        elif eta is None or eta == "anytime":
            eta = sqrt(log(M) / (t * k) if eta else 2 * log(M) / (n * k))
        return self.facts | {"eta": Value(eta), "gamma": Value(eta) / 2 if gamma.value is None else gamma}

    def _weights(self, losses, t):
        eta = self._at(t)["eta"]
        return [1 / (1 + sum(exp(eta * (own - other)) for other in losses[:m] + losses[m + 1 :]))
                for m, own in enumerate(losses)]  # fmt: skip

    def _visit(self, actions, steps, losses, probability):
        t, instance = len(actions) + 1, self.instance
        if t > instance.n:
            path = SimpleNamespace(**self._at(1), sum=lambda term: sum(Value(term(r)) for r in steps))
            path.final_Q, self.cases["path"][actions] = steps[-1].next_Q, path
            self._paths.append((probability, path))
            return
        E, x = [list(map(Value, row)) for row in instance.advice[t - 1]], list(map(Value, instance.rewards[t - 1]))
        h = SimpleNamespace(**self._at(t), t=Value(t), advice=E, x=x, losses=losses, Q=self._weights(losses, t))
        mixed = h.gamma if self.variant in ("auer", "exp4p") else Value(0)
        h.P = [(1 - mixed) * dot(h.Q, column) + mixed / h.k for column in zip(*E, strict=True)]
        supported = [i for i in range(instance.k) if mixed.value or any(row[i].value for row in E)]
        after = [self._step(h, action) for action in supported]
        h.expect = lambda quantity: sum(r.propensity * quantity(r) for r in after)
        self.cases["history"][actions] = h
        for r in after:
            self.cases["step"][*actions, r.A] = r
            self._visit((*actions, r.A), [*steps, r], r.next_losses, probability * r.propensity)

    def _step(self, h, A):
        r = SimpleNamespace(**vars(h), A=A, X=h.x[A], propensity=h.P[A])
        if self.variant in ("auer", "exp4p"):
            r.X_hat = [(r.X / p if i == A else Value(0)) for i, p in enumerate(h.P)]
        else:
            floor = h.gamma if self.variant == "ix" else 0
            r.X_hat = [1 - ((1 - r.X) / (p + floor) if i == A else Value(0)) for i, p in enumerate(h.P)]
        r.X_tilde = [dot(row, r.X_hat) for row in h.advice]
        if self.variant == "exp4p":
            size = sqrt(log(h.M / self.given.delta) / (h.k * h.n))
            r.X_tilde = [X + size * dot(row, [1 / p for p in h.P]) for X, row in zip(r.X_tilde, h.advice, strict=True)]
        r.L_hat, r.L_tilde = [1 - X for X in r.X_hat], [1 - X for X in r.X_tilde]
        r.next_losses = [before + L for before, L in zip(h.losses, r.L_tilde, strict=True)]
        r.next_Q = self._weights(r.next_losses, h.t + 1)
        return r
