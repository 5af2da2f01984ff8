"""Polynomials about one round, evaluated in floats at seeded points.

They show the search which goals and guesses are false, and which lemmas give away more than a goal can spare.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from string import ascii_letters
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np

from proofs_numeric.prover.kernel.indexed_sums import POSITIVE, Atom, Form, Index, Monomial, Symbol, summed_in
from proofs_numeric.prover.kernel.language import Inequality

Values: TypeAlias = np.ndarray[Any, Any]

POINTS = 192
USUAL_SIZE, GREATEST_SIZE = 3, 6  # Of k and M. At a greater fixed shape nothing is evaluated.
MOST_SUMS = 5
ROUNDING = 1e-11  # Relative to the size of the terms.


class Probes:
    def __init__(self, k: int | None, M: int | None, prior: Sequence[Fraction] | None):
        self.sizes = {"i": k or USUAL_SIZE, "m": M or USUAL_SIZE}
        self._tables = _basic_values(self.sizes["i"], self.sizes["m"], prior)
        self._is_small = max(self.sizes.values()) <= GREATEST_SIZE
        self._choices: dict[Index, Values] = {}
        self._atoms: dict[tuple[Atom, tuple[Index, ...]], tuple[Values, list[Index]]] = {}
        self._monomials: dict[Monomial, Values] = {}
        self._unknown = np.full(POINTS, np.nan)

    def range_of(self, terms: dict[Monomial, Any]) -> tuple[Values, Values]:
        """The values at each point, and how far rounding may have moved them. They are NaN where they are not known."""
        if not terms:
            return np.zeros(POINTS), np.zeros(POINTS)
        values = np.array([self._of_monomial(monomial) for monomial in terms])
        coefficients = np.array([float(c) for c in terms.values()])
        return coefficients @ values, ROUNDING * (np.abs(coefficients) @ np.array(list(map(self._scale, terms))))

    def _scale(self, monomial: Monomial) -> Values:
        """A logarithm near 0 has the error of its argument, which is near 1."""
        plain = tuple(atom for atom in monomial if atom[0].kind != "log")
        scale: Values = abs(self._of_monomial(monomial)) + (0 if plain == monomial else abs(self._of_monomial(plain)))
        return scale

    def where_true(self, inequality: Inequality) -> Values:
        value, error = self.range_of(inequality.form.terms)
        truth: Values = {">=": value >= -error, ">": value > error, "==": abs(value) <= error}[inequality.relation]
        return truth

    def refute(self, goal: Inequality, points: Values) -> bool:
        value, error = self.range_of(goal.form.terms)
        is_false = (abs(value) if goal.relation == "==" else -value) > 1000 * error
        return bool((is_false & points).any())

    def _of_monomial(self, monomial: Monomial) -> Values:
        if monomial not in self._monomials:
            indices = {v for _, each, _ in monomial for v in each}
            is_known = self._is_small and all(symbol.is_local for symbol, _, _ in monomial)
            is_one_round = all(sum(v[0] == sort for v in indices) <= 1 for sort in "wt")
            if is_known and is_one_round and not any(v[0] in "WT" for v in indices):
                self._monomials[monomial] = self._product(monomial, ())
            else:
                self._monomials[monomial] = self._unknown
        return self._monomials[monomial]

    def _product(self, monomial: Monomial, axes: tuple[Index, ...]) -> Values:
        """With an axis for each of `axes`. Any other free index has a value of its own at each point."""
        summed = sorted(summed_in(monomial))
        shape = (POINTS, *[self.sizes[v[0]] for v in axes])
        if len(summed) + len(axes) > MOST_SUMS:
            return np.full(shape, np.nan)
        letters = dict(zip([*axes, *summed], ascii_letters[1:], strict=False))
        operands = [self._of_atom(atom, axes) for atom in monomial]
        if axes or not operands:
            operands.append((np.ones(shape), list(axes)))
        inputs = ",".join("a" + "".join(map(letters.__getitem__, indices)) for _, indices in operands)
        values: Values = np.einsum(f"{inputs}->a{ascii_letters[1 : len(axes) + 1]}", *[table for table, _ in operands])
        return values

    def _of_atom(self, atom: Atom, axes: tuple[Index, ...]) -> tuple[Values, list[Index]]:
        if (atom, axes) not in self._atoms:
            symbol, all_indices, exponent = atom
            indices = [v for v in all_indices if v[0] in "miMI"]
            chosen = [place for place, v in enumerate(indices) if v >= "a" and v not in axes]
            kept = [place for place in range(len(indices)) if place not in chosen]
            table = self._table(symbol).transpose(0, *[1 + place for place in chosen + kept])
            table = table[(np.arange(POINTS), *[self._choice(indices[place]) for place in chosen])]
            if symbol.kind == "exp":  # Its table has the argument, so that a small power of a huge value is right.
                values = _finite(np.exp(float(exponent) * table), is_positive=True)
            else:
                values = _finite(np.where(table == 0, 0, table ** float(exponent)) + 0 * table)
            self._atoms[atom, axes] = values, [indices[place] for place in kept]
        return self._atoms[atom, axes]

    def _choice(self, index: Index) -> Values:
        if index not in self._choices:
            scores = np.random.default_rng(crc32(index.encode())).random((POINTS, self.sizes[index[0]]))
            if "@" in index:
                scores *= self._tables["vote"] > 0
            self._choices[index] = np.full(POINTS, int(index[2:])) if "=" in index else scores.argmax(axis=1)
        return self._choices[index]

    def _table(self, symbol: Symbol) -> Values:
        if symbol not in self._tables:
            axes = tuple(v for v in symbol.parameters if v[0] in "mi")
            self._tables[symbol] = _defined(symbol, *self._body(symbol.body, axes))
        return self._tables[symbol]

    def _body(self, body: Form, axes: tuple[Index, ...]) -> tuple[Values, Values]:
        terms = [float(c) * self._product(monomial, axes) for monomial, c in body.terms.items()]
        values = np.array(terms or [0 * self._product((), axes)])
        return values.sum(axis=0), ROUNDING * np.abs(values).sum(axis=0)


def _defined(symbol: Symbol, body: Values, error: Values) -> Values:
    body = np.where(abs(body) <= error, 0, body)
    if symbol.kind == "log":
        return _finite(np.where(body == 0, 0, np.log(abs(body))))
    if symbol.kind == "indicator":
        values: Values = (body > 0) + 0 * body
    elif symbol.kind == "argmax":
        values = (np.arange(body.shape[-1]) == body.argmax(axis=-1)[..., None]) + 0 * body.sum(axis=-1)[..., None]
    else:
        values = _finite(body, is_positive=symbol.kind == "value" and symbol.sign == POSITIVE)
    return values


def _finite(values: Values, is_positive: bool = False) -> Values:
    """NaN for what has overflowed or underflowed, or is about to."""
    return np.where((abs(values) < 1e60) & (values > 1e-60 if is_positive else True), values, np.nan)


def _basic_values(k: int, M: int, prior: Sequence[Fraction] | None) -> dict[str, Values]:
    """Ordinary points, and the corners where bounds are tight: zeros and ones, tiny rates, experts who agree."""
    random = np.random.default_rng(0)

    def sometimes(chance: float, special: Any, usual: Values) -> Values:
        return np.where(random.random((POINTS,) + (1,) * (usual.ndim - 1)) < chance, special, usual)

    def distributions(*shape: int, spread: float) -> Values:
        weights = np.exp(random.normal(size=shape) * spread * random.random((POINTS,) + (1,) * (len(shape) - 1)))
        shares: Values = weights / weights.sum(axis=-1, keepdims=True)
        return shares

    def scattered(low: float, high: float) -> Values:
        return np.exp(random.uniform(np.log(low), np.log(high), POINTS))

    Q = sometimes(0.1, 1 / M, distributions(POINTS, M, spread=5))
    advice = sometimes(0.3, np.eye(k)[random.integers(k, size=(POINTS, M))], distributions(POINTS, M, k, spread=4))
    advice = sometimes(0.15, np.eye(k)[np.arange(M) % k], advice)
    advice = sometimes(0.15, sometimes(0.3, 1 / k, advice[:, :1]), advice)
    outcome = sometimes(0.35, random.integers(2, size=(POINTS, k)), random.random((POINTS, k)))
    outcome = sometimes(0.2, sometimes(0.5, 1.0, outcome[:, :1]), sometimes(0.1, outcome / 100, outcome))
    n = np.floor(scattered(1, 1000))
    return {
        "Q": Q,
        "prior": distributions(POINTS, M, spread=3) if prior is None else np.tile(np.array(prior, float), (POINTS, 1)),
        "advice": advice,
        "vote": np.einsum("am,ami->ai", Q, advice),
        "outcome": outcome,
        "eta": scattered(1e-3, 20),
        "gamma": sometimes(0.6, random.random(POINTS), scattered(1e-3, 10)),
        "delta": sometimes(0.5, random.random(POINTS), scattered(1e-4, 1)),
        "n": n,
        "t": np.ceil(n * random.random(POINTS)),
        **{name: np.full(POINTS, float(size)) for name, size in (("k", k), ("M", M), ("paths", np.nan))},
        **{f"same {sort}": np.tile(np.eye(size), (POINTS, 1, 1)) for sort, size in (("m", M), ("i", k))},
        **{f"same {sort}": np.ones(POINTS) for sort in "wt"},
    }
