"""Statements and polynomials evaluated directly, on one small instance, with nothing of the normal form."""

import random
from fractions import Fraction
from functools import cache
from itertools import product

import mpmath

mp = mpmath.mp.clone()
mp.dps = 70
TINY = mp.mpf(10) ** -50


class Undefined(Exception):
    pass


def real(value):
    value = Fraction(value)
    return mp.mpf(value.numerator) / value.denominator


def total(values):
    """A sum in which what cancels is exactly 0."""
    values = list(values)
    result = mp.fsum(values)
    return result if abs(result) > TINY * mp.fsum(map(abs, values)) else mp.mpf(0)


def logarithm(value):
    return mp.log(value) if abs(value - 1) > TINY else mp.mpf(0)


def distribution(rng, size, may_be_zero):
    weights = [rng.choice([0, 0, 1, 2, 5] if may_be_zero else [1, 2, 5, 20]) for _ in range(size)]
    weights[rng.randrange(size)] += not any(weights)
    return [real(Fraction(weight, sum(weights))) for weight in weights]


class World:
    """A random instance and parameters, and every path of the process on it. Zeros and ones are common."""

    def __init__(self, process, seed, in_losses=True):
        rng = random.Random(seed)
        self.process, self.in_losses = process, in_losses
        n, k, M = rng.choice([1, 2, 2]), process.k or rng.choice([2, 3]), process.M or rng.choice([2, 3])
        self.x = [[real(rng.choice(["0", "1", "1/2", "1/5", "9/10"])) for _ in range(k)] for _ in range(n)]
        self.advice = [[distribution(rng, k, True) for _ in range(M)] for _ in range(n)]
        self.prior = distribution(rng, M, False)
        self.constants = {name: real(rng.choice(["1/20", "1/3", "9/10", "2"])) for name in ("eta", "gamma")}
        self.constants["delta"] = real(rng.choice(["1/20", "9/10"]))
        self.constants |= {"n": real(n), "k": real(k), "M": real(M)}
        self.sizes = {"t": n, "i": k, "m": M}
        self.Q, self.defined, self.defined_symbol = {}, cache(self._defined), cache(self._defined_symbol)
        self.chances = {(): mp.mpf(1)}
        self.Q[()] = [self.defined("first_Q", m) for m in range(M)]
        for t in range(n):
            longer = {}
            for w, i in product(self.chances, range(k)):
                if (chance := self.defined("P", w, t, i)) > 0:
                    longer[*w, i] = self.chances[w] * chance
                    self.Q[*w, i] = [self.defined("next_Q", w, t, i, m) for m in range(M)]
            self.chances = longer

    def values_of(self, index):
        sort = index[0].lower()
        return list(self.chances) if sort == "w" else [int(index[2:])] if "=" in index else range(self.sizes[sort])

    def assignments(self, indices):
        """Every value of the indices. One with an @ takes only the actions that have a vote."""
        indices = sorted({*indices, *[u for v in indices if "@" in v for u in v.partition("@")[2].split(",")]})
        for values in product(*map(self.values_of, indices)):
            at = dict(zip(indices, values, strict=True))
            tied = [(*map(at.get, v.partition("@")[2].split(",")), at[v]) for v in indices if "@" in v]
            if all(self.basic("vote", *place) > 0 for place in tied):
                yield at

    def basic(self, name, *at):
        match name, *at:
            case ("same m" | "same i" | "same t" | "same w", a, b):
                return mp.mpf(a == b)
            case ("Q", w, t, m):
                return self.Q[w[:t]][m]
            case ("vote", w, t, i):
                return mp.fsum(q * row[i] for q, row in zip(self.Q[w[:t]], self.advice[t], strict=True))
            case ("advice", t, m, i):
                return self.advice[t][m][i]
            case ("x" | "outcome", t, i):
                return 1 - self.x[t][i] if name == "outcome" and self.in_losses else self.x[t][i]
            case ("drawn", w, t, i):
                return mp.mpf(w[t] == i)
            case ("final_Q", w, m):
                return self.Q[w][m]
            case ("chance", w):
                return self.chances[w]
            case ("prior", m):
                return self.prior[m]
            case ("t", t):
                return mp.mpf(t + 1)
        return mp.mpf(len(self.chances)) if name == "paths" else self.constants[name]

    # Terms.

    def _defined(self, name, *at):
        parameters, term = self.process.definitions[name]
        return self.term(term, dict(zip(parameters, at, strict=True)))

    def term(self, term, at):
        word, *rest = term
        if word == "number":
            return real(rest[0])
        if word in ("sum", "greatest", "mean", "expect", "played"):
            return self._bound(word, [at[v] for v in rest[:-2]], *rest[-2:], at)
        if rest and isinstance(rest[0], tuple):
            return self._operation(word, rest, at)
        indices = [int(v[2:]) if "=" in v else at[v] for v in rest]
        return self.defined(word, *indices) if word in self.process.definitions else self.basic(word, *indices)

    def _bound(self, word, place, index, body, at):
        def value(each):
            return self.term(body, at | {index: each})

        if word == "played":
            return value(place[0][place[1]])
        if word == "expect":
            return total(p * value(i) for i in self.values_of(index) if (p := self.defined("P", *place, i)) > 0)
        if word == "mean":
            return total(chance * value(w) for w, chance in self.chances.items())
        return (total if word == "sum" else max)(map(value, self.values_of(index)))

    def _maybe(self, term, at):
        try:
            return self.term(term, at)
        except Undefined:
            return None

    def _operation(self, word, terms, at):
        if word == "where":
            return self.term(terms[1] if self.term(terms[0], at) > 0 else terms[2], at)
        values = [self._maybe(each, at) for each in terms]
        if word == "defined" or (word == "mul" and 0 in values):
            return mp.mpf(word == "defined" and values[0] is not None)
        a, b = values[0], values[-1]
        outside = {"reciprocal": lambda: a == 0, "log": lambda: a <= 0, "sqrt": lambda: a < 0}
        outside["pow"] = lambda: b != 0 and (a < 0 or (a == 0 and b < 0))
        if None in values or outside.get(word, bool)():
            raise Undefined
        if word == "exp" and a > 10**6:
            raise OverflowError
        return {
            "add": lambda: total([a, b]), "sub": lambda: total([a, -b]), "neg": lambda: -a, "mul": lambda: a * b,
            "reciprocal": lambda: 1 / a, "square": lambda: a * a, "sqrt": lambda: mp.sqrt(a), "exp": lambda: mp.exp(a),
            "log": lambda: logarithm(a), "pow": lambda: a**b, "min": lambda: min(a, b), "max": lambda: max(a, b),
        }[word]()  # fmt: skip

    def is_true(self, comparison, at):
        kind, *sides = comparison
        values = [self.term(side, at) for side in sides]
        return kind == "finite" or stands(total([values[1], -values[0]]), kind.replace("<", ">"))

    @property
    def is_assumed(self):
        return all(self.is_true(assumption, {}) for assumption in self.process.assumptions)

    def satisfies(self, proposition):
        for at in self.assignments([*proposition.variables, *proposition.drawn]):
            if proposition.drawn and not self.defined("P", *map(at.get, proposition.drawn)) > 0:
                continue
            try:
                is_claimed = all(self.is_true(each, at) for each in proposition.premises)
                if is_claimed and not self.is_true(proposition.conclusion, at):
                    return False
            except Undefined:
                return False
        return True

    # Polynomials.

    def _defined_symbol(self, symbol, *values):
        at = dict(zip(symbol.parameters, values, strict=True))
        body = self.form(symbol.body, at)
        if symbol.kind == "argmax":
            last = symbol.parameters[-1]
            entries = [self.form(symbol.body, at | {last: each}) for each in self.values_of(last)]
            return mp.mpf(at[last] == next(v for v, entry in enumerate(entries) if not total([max(entries), -entry])))
        if symbol.kind == "log":
            return logarithm(abs(body)) if body else body
        return mp.exp(body) if symbol.kind == "exp" else mp.mpf(body > 0) if symbol.kind == "indicator" else body

    def product(self, atoms, at, also_summed=()):
        """Summed over the indices in upper case."""
        summed = sorted({v for _, indices, _ in atoms for v in indices if v[0].isupper()} | {*also_summed})
        terms = []
        for values in product(*map(self.values_of, summed)):
            inner, result = at | dict(zip(summed, values, strict=True)), mp.mpf(1)
            for symbol, indices, exponent in atoms:
                where = [int(v[2:]) if "=" in v else inner[v] for v in indices]
                value = self.defined_symbol(symbol, *where) if hasattr(symbol, "body") else self.basic(symbol, *where)
                result *= value and value ** (int(exponent) if exponent % 1 == 0 else real(exponent))
            terms.append(result)
        return total(terms)

    def form(self, form, at):
        return total(real(c) * self.product(atoms, at) for atoms, c in form.terms.items())

    def bears_out(self, fact):
        for at in self.assignments({*fact.form.free, *[v for each in fact.given for v in each.form.free]}):
            is_claimed = all(stands(self.form(form, at), relation) for form, relation in fact.given)
            if is_claimed and not stands(self.form(fact.form, at), fact.relation):
                return False
        return True


def stands(value, relation):
    return {">=": value >= 0, ">": value > 0, "==": value == 0}[relation]


def is_close(a, b):
    return abs(a - b) <= 10**10 * TINY * (1 + abs(a))
