"""Seeded tiny instances of the awkward kinds, and seeded formulas about them, as Python text."""

from fractions import Fraction

from exp4_exact import Instance

TINY = (Fraction(1, 10**30), Fraction(1, 10**400))
CONSTANTS = ("1", "2", "-1", "3", "0", "'1/2'", "'1/3'", "'-2/7'", "'1e-30'")
IDENTITIES = (
    ("({a} + {b}) ** 2", "{a} ** 2 + 2 * {a} * {b} + {b} ** 2"),
    ("({a} - {b}) * ({a} + {b})", "{a} ** 2 - {b} ** 2"),
    ("{a} * {b} / {b}", "{a}"),
    ("1 / {a} + 1 / {b}", "({a} + {b}) / ({a} * {b})"),
    ("{a} + {b} - {a}", "{b}"),
    ("minimum({a}, {b}) + maximum({a}, {b})", "{a} + {b}"),
    ("sqrt({a} ** 2)", "{a}"),
    ("exp(log({a}))", "{a}"),
    ("{a}", "{b}"),
)


def random_instance(rng, most_paths=32, *, is_gentle=False, with_variants=False):
    """A gentle one has no tiny entries and a moderate η, so that Arb can follow nearly any formula on it."""
    k, M = rng.choice([2, 2, 2, 3]), rng.choice([2, 2, 3, 3, 4])
    n = rng.choice([n for n in range(1, 13) if k**n <= most_paths for _ in range(min(n, 3))])
    tiny = 0 if is_gentle else rng.choice([0, 0, 0.1, 0.3])
    sparse, extreme = rng.choice([0, 0.3, 0.7]), rng.choice([0, 0.4, 1])

    def reward():
        if rng.random() < tiny:
            return abs(rng.randint(0, 1) - rng.choice(TINY))
        return Fraction(rng.randint(0, 1)) if rng.random() < extreme else Fraction(rng.randint(1, 11), 12)

    def row():
        weights = [0 if rng.random() < sparse else rng.randint(1, 5) for _ in range(k)]
        weights = [rng.choice(TINY) if rng.random() < tiny else weight for weight in weights]
        weights[rng.randrange(k)] += not any(weights)
        return [Fraction(weight) / sum(weights) for weight in weights]

    def matrix():
        rows = [row() for _ in range(M)]
        return [*rows[:-1], rows[0]] if rng.random() < 0.2 else rows

    def repeated(make):
        pool = [make() for _ in range(rng.choice([1, 2, n]))]
        return [pool[t] if len(pool) == n else rng.choice(pool) for t in range(n)]

    power = rng.randint(-2, 0) if is_gentle else rng.choice([rng.randint(-12, 5), rng.randint(-1, 1)])
    given = {"eta": None if rng.random() < 0.25 else rng.choice([1, 3, 10]) * Fraction(10) ** power}
    if with_variants:
        given |= rng.choice([
            {}, {}, {}, {"eta": "anytime"}, {"variant": "ix"}, {"variant": "ix", "gamma": "1/7"},
            {"variant": "auer", "gamma": "1/5"}, {"variant": "auer", "gamma": 0, "eta": "1/4"},
            {"variant": "exp4p", "gamma": "1/3", "delta": "1/10"},
        ])  # fmt: skip
    return Instance(repeated(lambda: [reward() for _ in range(k)]), repeated(matrix), **given)


class Formulas:
    """Each method but `of` gives a leaf: something that a claim of one scope can speak of."""

    def __init__(self, rng, instance):
        self.rng, self.k, self.M = rng, instance.k, instance.M

    def of(self, leaf, depth):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.15:
            return f"number({rng.choice(CONSTANTS)})" if rng.random() < 0.15 else leaf()
        form = rng.choice(
            ["({} + {})", "({} - {})", "({} * {})"] * 3
            + ["({} / {})", "minimum({}, {})", "maximum({}, {})"] * 2
            + ["({} / (1 + {} ** 2))", "({} ** 2)", "(-{})", "abs({})", "exp(-abs({}))", "exp({} / 4)", "log({})"]
            + ["log(1 + {} ** 2)", "sqrt({})", "sqrt(abs({}))", "(3 * {})", "({} / -2)"]
        )
        return form.format(*[self.of(leaf, depth - 1) for _ in range(form.count("{}"))])

    def history(self):
        return f"h.expect(lambda r: {self.of(self.step, 1)})" if self.rng.random() < 0.5 else self._of("h", _BEFORE)

    def step(self):
        return self._of("r", self.rng.choice([_BEFORE, _AFTER, _AFTER]))

    def path(self):
        if self.rng.random() < 0.1:
            return self._of("p", ["{r}.final_Q[{m}]", "{r}.n"])
        return f"p.sum(lambda r: {self.of(self.step, self.rng.randint(0, 2))})"

    def instance(self):
        return "g.regret" if self.rng.random() < 0.2 else f"g.expect(lambda p: {self.of(self.path, 1)})"

    def _of(self, subject, leaves):
        m, i = self.rng.randrange(self.M), self.rng.randrange(self.k)
        return self.rng.choice(leaves).format(r=subject, m=m, i=i)


_BEFORE = ["{r}.Q[{m}]", "{r}.P[{i}]"] * 4 + [
    "{r}.x[{i}]",
    "{r}.advice[{m}][{i}]",
    "{r}.eta",
    "{r}.t",
    "{r}.losses[{m}]",
]
_AFTER = ["{r}.X", "{r}.L_tilde[{m}]", "{r}.propensity"] * 2 + ["{r}.X_tilde[{m}]", "{r}.L_hat[{i}]", "{r}.next_Q[{m}]"]
_AFTER += ["dot({r}.Q, {r}.L_tilde)", "dot({r}.Q, {r}.X_tilde)"]
