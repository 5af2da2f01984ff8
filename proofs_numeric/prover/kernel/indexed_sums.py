"""Polynomials in indexed sums, kept in a normal form that is the same for every n, k and M.

A monomial is a product of atoms, symbol(indices)^exponent, summed over those indices that are in upper case.
**Every power of 0 is 0.** So x⁻¹ is 0 at 0, x⁰ is the indicator of x ≠ 0, and exponents always add.
Only a symbol that is never negative may have a fractional exponent.

An index begins with its sort: w, t, m or i. Two indices of one sort may be equal, or not. Beside the likes of `m1`
there are `m=0`, which is expert 0, and `i1@w0,t0`, which is an action with a positive vote in round t0 of path w0.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from itertools import chain, permutations, product
from math import factorial, floor, inf, prod
from typing import TypeAlias

ANY_SIGN, NOT_NEGATIVE, POSITIVE = range(3)
MOST_BITS_OF_A_COEFFICIENT, MOST_BITS_OF_AN_EXPONENT, MOST_ATOMS, MOST_RENAMINGS = 4096, 256, 48, 144

Index: TypeAlias = str
Rational: TypeAlias = int | Fraction
Atom: TypeAlias = "tuple[Symbol, tuple[Index, ...], Rational]"
Monomial: TypeAlias = "tuple[Atom, ...]"


class Rejected(Exception):
    """A step does not follow, or a statement has no meaning."""


class OverLimit(Rejected):
    """A limit on size or on work was reached."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


_work_left: ContextVar[float] = ContextVar("work_left", default=inf)


@contextmanager
def allowance(work: float) -> Iterator[None]:
    """Raise `OverLimit` once so much work has been done. Its unit is one atom put in its place."""
    token = _work_left.set(work)
    try:
        yield
    finally:
        _work_left.reset(token)


def spend(work: int) -> None:
    _work_left.set(left := _work_left.get() - work)
    if left < 0:
        raise OverLimit("it takes too much work")


class Symbol(str):
    """A real function of its parameters. Its text identifies it, and a defined one has a `body` in the parameters.

    An indicator is 0 or 1. A distribution sums to 1 over its last parameter.
    A local symbol reads no round but its own, and nothing that is drawn in that round.
    """

    kind: str
    parameters: tuple[Index, ...]
    sign: int
    body: Form
    is_indicator = is_distribution = False
    is_local = True

    def __call__(self, *indices: Index, exponent: Rational = 1) -> Form:
        require([v[0] for v in indices] == [v[0] for v in self.parameters], f"{self.kind} has other indices")
        return Form.of([(self, indices, exponent)])


BASIC: dict[str, Symbol] = {}


def _basic(name: str, sorts: str, sign: int, **properties: bool) -> Symbol:
    symbol = BASIC[name] = Symbol(name)
    vars(symbol).update(properties, kind=name, parameters=tuple(sorts), sign=sign)
    return symbol


SIZES = {sort: _basic(name, "", POSITIVE) for sort, name in zip("wtmi", ("paths", "n", "M", "k"), strict=True)}
SAME = {sort: _basic(f"same {sort}", 2 * sort, NOT_NEGATIVE, is_indicator=True) for sort in SIZES}
PARAMETERS = ETA, GAMMA, DELTA = [_basic(name, "", POSITIVE) for name in ("eta", "gamma", "delta")]  # δ < 1.
ROUND = _basic("t", "t", POSITIVE)  # The round's number, from 1.
PRIOR = _basic("prior", "m", POSITIVE, is_distribution=True)
ADVICE = _basic("advice", "tmi", NOT_NEGATIVE, is_distribution=True)
OUTCOME = _basic("outcome", "ti", NOT_NEGATIVE)  # At most 1: the reward, or else the loss.
WEIGHT = _basic("Q", "wtm", POSITIVE, is_distribution=True)
VOTE = _basic("vote", "wti", NOT_NEGATIVE, is_distribution=True)  # Σ_m Q_m E_mi.
DRAWN = _basic("drawn", "wti", NOT_NEGATIVE, is_distribution=True, is_indicator=True, is_local=False)
FINAL_WEIGHT = _basic("final_Q", "wm", POSITIVE, is_distribution=True, is_local=False)
CHANCE = _basic("chance", "w", POSITIVE, is_distribution=True, is_local=False)  # The path's probability.


def indices_of(atoms: Iterable[Atom]) -> set[Index]:
    return {v for _, indices, _ in atoms for v in indices}


def summed_in(atoms: Iterable[Atom]) -> set[Index]:
    return {v for _, indices, _ in atoms for v in indices if v < "a"}


def renamed(atoms: Iterable[Atom], names: Mapping[Index, Index]) -> Monomial:
    return tuple([(symbol, tuple(map(names.get, indices, indices)), power) for symbol, indices, power in atoms])


def sign_of_atom(symbol: Symbol, indices: tuple[Index, ...], exponent: Rational = 1) -> int:
    if symbol is VOTE and indices[2].endswith(f"@{indices[0]},{indices[1]}"):
        return POSITIVE
    return symbol.sign or (NOT_NEGATIVE if exponent % 2 == 0 else ANY_SIGN)


@lru_cache(2**16)
def sign_of_monomial(atoms: Monomial) -> int:
    """Atoms that may be 0 still have a positive sum, if each has a summed index of its own at which it is not 0."""
    doubtful = [atom for atom in atoms if sign_of_atom(*atom) != POSITIVE]
    if not all(sign_of_atom(*atom) for atom in doubtful):
        return ANY_SIGN
    uses = [v for _, indices, _ in doubtful for v in indices]
    own = [_somewhere_positive_in(symbol, indices) for symbol, indices, _ in doubtful]
    return POSITIVE if all(v and v < "a" and uses.count(v) == 1 for v in own) else NOT_NEGATIVE


def _somewhere_positive_in(symbol: Symbol, indices: tuple[Index, ...]) -> Index | None:
    """Some expert plays an action that has a vote, and some entry of a distribution is positive."""
    if symbol is ADVICE and "@" in indices[2] and indices[2].endswith(f",{indices[0]}"):
        return indices[1]
    return indices[-1] if symbol.is_distribution else None


@lru_cache(2**17)
def normal(atoms: Monomial, also_summed: tuple[Index, ...] = ()) -> tuple[Rational, Monomial]:
    """The product of the atoms, summed, as a coefficient and a monomial in normal form."""
    summed = summed_in(atoms).union(also_summed)
    coefficient: Rational = 1
    while True:
        factor, atoms = _merged(atoms)
        coefficient *= factor
        if (simpler := _with_equal_indices_joined(atoms, summed)) is None:
            simpler = _with_one_sum_done(atoms, summed)
        if simpler is None:
            return coefficient, _least_renaming(atoms, summed)
        atoms = simpler


def _merged(atoms: Monomial) -> tuple[Rational, Monomial]:
    exponents: dict[tuple[Symbol, tuple[Index, ...]], Rational] = {}
    for symbol, indices, exponent in atoms:
        key = symbol, tuple(sorted(indices)) if symbol.startswith("same") else indices
        exponents[key] = exponents.get(key, 0) + exponent
    coefficient: Rational = 1
    kept: list[Atom] = []
    for (symbol, indices), exponent in exponents.items():
        if symbol.kind == "number":  # 2^(3/2) = 2 × 2^(1/2)
            coefficient *= whole_power(symbol.body.terms[()], floor(exponent))
            exponent %= 1
        elif symbol.startswith("same"):
            if indices[0] == indices[1]:
                continue
            if all("=" in v for v in indices):
                return 0, ()
        if exponent == 0 and sign_of_atom(symbol, indices) == POSITIVE:
            continue
        if exponent == 0 and symbol is VOTE and any(s is ADVICE and v[::2] == indices[1:] for s, v in exponents):
            continue  # Where an expert plays an action, its vote is positive.
        kept.append((symbol, indices, 1 if symbol.is_indicator else int(exponent) if exponent % 1 == 0 else exponent))
    return coefficient, tuple(kept)


def _with_equal_indices_joined(atoms: Monomial, summed: set[Index]) -> Monomial | None:
    """Σ_u 1{u = v} f(u) = f(v), and 1{u = v} f(u) = 1{u = v} f(v)."""
    for atom in atoms:
        if atom[0].startswith("same"):
            v, u = sorted(atom[1], key=lambda v: (v in summed, "=" not in v, "@" not in v, v))
            others = [other for other in atoms if other is not atom]
            if u in summed:
                summed.remove(u)
                return renamed(others, {u: v})
            if u in indices_of(others):
                return (atom, *renamed(others, {u: v}))
    return None


def _with_one_sum_done(atoms: Monomial, summed: set[Index]) -> Monomial | None:
    """Σ_v 1 is the number of values of v, a distribution sums to 1, and Σ_m Q_m E_mi is the vote."""
    for v in sorted(summed):
        result: Monomial
        match sorted([atom for atom in atoms if v in atom[1]]):
            case []:
                result = ((SIZES[v[0].lower()], (), 1),)
            case [(symbol, indices, 1)] if symbol.is_distribution and v not in indices[:-1]:
                result = ()
            case [("Q", (w, t, m), 1), ("advice", (same_t, same_m, i), 1)] if t == same_t and v == m == same_m:
                result = ((VOTE, (w, t, i), 1),)
            case _:
                continue
        summed.remove(v)
        return (*[atom for atom in atoms if v not in atom[1]], *result)
    return None


def _least_renaming(atoms: Monomial, summed: set[Index]) -> Monomial:
    by_sort = [group for sort in "WTMI" if (group := [v for v in summed if v[0] == sort])]
    if prod(factorial(len(group)) for group in by_sort) > MOST_RENAMINGS:
        raise OverLimit("a term has too many sums")
    names = [f"{v[0]}{place}" for group in by_sort for place, v in enumerate(group)]
    orders = (dict(zip(chain(*order), names, strict=True)) for order in product(*map(permutations, by_sort)))
    return min(tuple(sorted(renamed(atoms, order))) for order in orders)


def _put_in_place(atoms: Monomial, also_summed: tuple[Index, ...], c: Rational) -> tuple[Monomial, Rational]:
    sorts = [v[0] for v in summed_in(atoms)]
    if len(atoms) > MOST_ATOMS or any(bits(e) > MOST_BITS_OF_AN_EXPONENT for _, _, e in atoms):
        raise OverLimit("a term has too many factors, or too long an exponent")
    renamings = min(prod(factorial(sorts.count(sort)) for sort in "WTMI"), MOST_RENAMINGS)
    joins = sum(symbol.startswith("same") for symbol, _, _ in atoms)
    spend((len(atoms) + 1) * (renamings + len(sorts) + joins**2))
    factor, monomial = normal(atoms, also_summed)
    return monomial, c if factor == 1 else c * factor


def bits(c: Rational) -> int:
    return max(abs(c.numerator), c.denominator).bit_length()


def whole_power(base: Rational, exponent: int) -> Fraction:
    if (bits(base) - 1) * abs(exponent) > MOST_BITS_OF_A_COEFFICIENT:
        raise OverLimit("a number is too long")
    return Fraction(base) ** exponent


class Form:
    """A polynomial: `terms` has the coefficient of each monomial."""

    __slots__ = ("terms",)

    def __init__(self, terms: Iterable[tuple[Monomial, Rational]] = ()):
        total: dict[Monomial, Rational] = {}
        for monomial, c in terms:
            total[monomial] = c = total[monomial] + c if monomial in total else c
            if (length := bits(c)) > MOST_BITS_OF_A_COEFFICIENT:
                raise OverLimit("a number is too long")
            spend(1 + length // 128)
        self.terms = {monomial: c.numerator if c.denominator == 1 else c for monomial, c in total.items() if c}

    @staticmethod
    def of(atoms: Iterable[Atom] = (), coefficient: Rational = 1) -> Form:
        return Form([_put_in_place(tuple(atoms), (), coefficient)])

    def __add__(self, other: Form | Rational) -> Form:
        return Form([*self.terms.items(), *as_form(other).terms.items()])

    def __neg__(self) -> Form:
        return Form((monomial, -c) for monomial, c in self.terms.items())

    def __sub__(self, other: Form | Rational) -> Form:
        return self + -other

    def __rsub__(self, other: Rational) -> Form:
        return -self + other

    def __mul__(self, other: Form | Rational) -> Form:
        apart = [(renamed(b, {v: v + "'" for v in summed_in(b)}), d) for b, d in as_form(other).terms.items()]
        return Form(_put_in_place(a + b, (), c * d) for a, c in self.terms.items() for b, d in apart)

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Form) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def at(self, names: Mapping[Index, Index]) -> Form:
        """With free indices replaced by others."""
        require(all(u[0] == v[0] and u >= "a" for u, v in names.items()), "an index is replaced by one of another sort")
        return Form(_put_in_place(renamed(monomial, names), (), c) for monomial, c in self.terms.items())

    def sum(self, index: Index) -> Form:
        bound = index[0].upper() + "*"
        return Form(_put_in_place(renamed(atoms, {index: bound}), (bound,), c) for atoms, c in self.terms.items())

    @property
    def free(self) -> list[Index]:
        spend(len(self.terms))
        return sorted({v for monomial in self.terms for v in indices_of(monomial) if v >= "a"})

    @property
    def sign(self) -> int:
        """What can be seen term by term."""
        signs = [sign_of_monomial(monomial) if c > 0 else ANY_SIGN for monomial, c in self.terms.items()]
        return ANY_SIGN if ANY_SIGN in signs else max(signs, default=NOT_NEGATIVE)

    @property
    def rational(self) -> Rational | None:
        return self.terms.get((), 0) if self.terms.keys() <= {()} else None

    @property
    def is_product(self) -> bool:
        """Whether it is one term, with no sum."""
        return len(self.terms) == 1 and not summed_in(*self.terms)


def as_form(value: Form | Rational) -> Form:
    return value if isinstance(value, Form) else Form([((), value)])


ZERO, ONE = as_form(0), as_form(1)
