"""Seeded tiny instances of the awkward kinds, and seeded learners and formulas for them, as Python text."""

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
    ("where({a} > {b}, {a}, {b})", "maximum({a}, {b})"),
    ("indicator({a} >= {b}) + indicator({a} < {b})", "number(1)"),
    ("log({a} * {b})", "log({a}) + log({b})"),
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


def random_learner(rng, instance):
    """The arguments of an `Exp4`, as text. Some learners have weights or probabilities that turn negative."""
    given, formulas = {}, Formulas(rng, instance, has_memory=rng.random() < 0.35)

    def perhaps(chance, name, choices):
        if rng.random() < chance:
            given[name] = rng.choice(choices)

    weights = [rng.choice([1, 1, 2, 5, 1000]) for _ in range(instance.M)]
    perhaps(0.35, "prior", [str([f"{weight}/{sum(weights)}" for weight in weights])])
    match rng.choice(["losses", "losses", "share", "discount", "exp3s", "update", "normalise"]):
        case "share":
            perhaps(1, "share", _SHARES)
            perhaps(0.2, "update", _UPDATES)
        case "discount":
            perhaps(1, "discount", ["'1/2'", "'9/10'", "1", "'1e-30'"])
        case "exp3s":
            given |= {"variant": "'exp3s'", "gamma": "'1/4'", "share": rng.choice(_SHARES)}
        case "update":
            perhaps(1, "update", _UPDATES)
        case "normalise":
            perhaps(1, "normalise", _NORMALISATIONS)
    perhaps(0.2, "mixing", _MIXINGS)
    perhaps(0.15, "estimator", _ESTIMATORS)
    perhaps(0.1, "eta", ["lambda r: 1 / (r.t + maximum(r.advice, axis=0).sum())"])
    if formulas.has_memory:
        term = formulas.of(formulas.seen_by_learner, rng.randint(0, 1))
        V = rng.choice(_MEMORIES).format(term)
        given["memory"] = f"{{'V': {rng.choice([0, 0, 1, -1])}, 'last': {[0] * instance.k}}}"
        given["remember"] = f"lambda r: {{'V': {V}, 'last': r.played}}"
        perhaps(0.6, "eta", _ADAPTIVE_RATES)
        perhaps(0.15, "mixing", ["lambda r: where(r.t > 1, (r.vote + r.memory.last) / 2, r.vote)"])
    return given


_SHARES = ["'1/10'", "'1/2'", "0", "1", "'1e-30'"]
_UPDATES = [
    "lambda r: r.Q * (1 - r.eta * r.Q * r.L_tilde / 2)",
    "lambda r: r.Q / (1 + r.eta * r.L_tilde ** 2)",
    "lambda r: where(r.L_tilde > '1/2', r.Q / 2, r.Q)",
    "lambda r: r.Q * exp(-r.eta * r.L_tilde) + '1/10'",
    "lambda r: r.Q * maximum(1 - r.L_tilde, 0) + r.prior * r.X",
]
_NORMALISATIONS = [
    "lambda w: (w + '1/10') / (w + '1/10').sum()",
    "lambda w: w ** 2 / (w ** 2).sum()",
    "lambda w: sqrt(w) / sqrt(w).sum()",
]
_MIXINGS = [
    "lambda r: where(r.vote > '1/4', r.vote, 0) / where(r.vote > '1/4', r.vote, 0).sum()",
    "lambda r: where(r.vote >= '1/3', r.vote, 0) / where(r.vote >= '1/3', r.vote, 0).sum()",
    "lambda r: maximum(r.vote - '1/5', 0) / maximum(r.vote - '1/5', 0).sum()",
    "lambda r: where(r.Q[0] > '3/5', r.advice[0], r.vote)",
    "lambda r: (r.vote + 1 / r.k) / 2",
]
_ESTIMATORS = [
    "lambda r: 1 - r.played * (1 - r.X) / maximum(r.propensity, '1/3')",
    "lambda r: 1 - where(r.P > '1/3', r.played * (1 - r.X) / r.P, 0)",
    "lambda r: r.played * r.X",
]
_MEMORIES = ["r.memory.V + {}", "r.memory.V + {}", "maximum(r.memory.V, {})", "r.memory.V / 2 + {}", "{}"]
_ADAPTIVE_RATES = [
    "lambda r: sqrt(log(r.M) / (r.k + abs(r.memory.V)))",
    "lambda r: 1 / (1 + r.memory.V ** 2)",
    "lambda r: where(r.memory.V > '1/2', '1/4', 1)",
    "lambda r: 1 / (1 + dot(r.advice[0], r.memory.last))",
]


class Formulas:
    """`of` and `condition` build on leaves. The other methods give a leaf: something that one scope can speak of."""

    def __init__(self, rng, instance, *, has_memory=False):
        self.rng, self.k, self.M, self.has_memory = rng, instance.k, instance.M, has_memory

    def of(self, leaf, depth):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.15:
            return f"number({rng.choice(CONSTANTS)})" if rng.random() < 0.15 else leaf()
        if rng.random() < 0.15:
            form = rng.choice(["where({}, {}, {})", "where({}, {}, {})", "indicator({})"])
            return form.format(self.condition(leaf), self.of(leaf, depth - 1), self.of(leaf, depth - 1))
        form = rng.choice(
            ["({} + {})", "({} - {})", "({} * {})"] * 3
            + ["({} / {})", "minimum({}, {})", "maximum({}, {})"] * 2
            + ["({} / (1 + {} ** 2))", "({} ** 2)", "(-{})", "abs({})", "exp(-abs({}))", "exp({} / 4)", "log({})"]
            + ["log(1 + {} ** 2)", "sqrt({})", "sqrt(abs({}))", "(3 * {})", "({} / -2)", "(abs({}) ** {})"]
        )
        return form.format(*[self.of(leaf, depth - 1) for _ in range(form.count("{}"))])

    def condition(self, leaf):
        def comparison():
            other = leaf() if self.rng.random() < 0.3 else f"number({self.rng.choice(CONSTANTS)})"
            return f"({leaf()} {self.rng.choice(['<', '<=', '>', '>=', '>=', '==', '!='])} {other})"

        form = self.rng.choice(["{}"] * 5 + ["~{}", "({} & {})", "({} | {})", "implies({}, {})"])
        return form.format(comparison(), comparison())

    def history(self):
        if (draw := self.rng.random()) < 0.1:
            return f"h.probability(lambda r: {self.condition(self.step)})"
        return f"h.expect(lambda r: {self.of(self.step, 1)})" if draw < 0.5 else self._before("h")

    def step(self):
        return self._before("r") if self.rng.random() < 0.35 else self._of("r", [*_AFTER, "{r}.next_Q[{m}]"])

    def seen_by_learner(self):
        return self._of("r", [*_AFTER, "{r}.Q[{m}]", "dot({r}.Q, {r}.L_tilde ** 2)", "number({r}.A)"])

    def path(self):
        if (draw := self.rng.random()) < 0.15:
            return self._of("p", ["{r}.final_Q[{m}]", "{r}.final_Q[{m}]", "{r}.regret", "{r}.n"])
        term = self.of(self.step, self.rng.randint(0, 2))
        if draw < 0.35:
            return self.rng.choice(_FOLDS).format(term)
        return f"p.sum(lambda r: {term})"

    def instance(self):
        if (draw := self.rng.random()) < 0.2:
            return f"g.probability(lambda p: {self.condition(self.path)})"
        return "g.regret" if draw < 0.35 else f"g.expect(lambda p: {self.of(self.path, 1)})"

    def _before(self, subject):
        return self._of(subject, _BEFORE + ["{r}.memory.V", "{r}.memory.V", "{r}.memory.last[{i}]"] * self.has_memory)

    def _of(self, subject, leaves):
        m, i = self.rng.randrange(self.M), self.rng.randrange(self.k)
        return self.rng.choice(leaves).format(r=subject, m=m, i=i)


_BEFORE = ["{r}.Q[{m}]", "{r}.P[{i}]"] * 4 + [
    "{r}.x[{i}]",
    "{r}.advice[{m}][{i}]",
    "{r}.eta",
    "{r}.t",
    "{r}.prior[{m}]",
    "{r}.losses[{m}]",
]
_AFTER = ["{r}.X", "{r}.L_tilde[{m}]", "{r}.propensity"] * 2 + ["{r}.X_tilde[{m}]", "{r}.L_hat[{i}]"]
_AFTER += ["dot({r}.Q, {r}.L_tilde)", "dot({r}.Q, {r}.X_tilde)"]
_FOLDS = [
    "p.fold(lambda value, r: maximum(value, {}), 0)",
    "p.fold(lambda value, r: value / 2 + {}, 1)",
    "p.fold(lambda value, r: value * r.X - {}, -1)",
    "p.fold(lambda value, r: [r.A, value[1] + indicator(value[0] != r.A) * {}], [0, 0])[1]",
]
