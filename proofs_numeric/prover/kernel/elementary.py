"""Functions of polynomials. Each is split as far as its laws allow, and what is left becomes a symbol.

| kind of symbol | its value |
|---|---|
| `value` | its body. It lets a sum be divided by, or stand under a logarithm or a root |
| `number` | its body, a whole number above 1. It is there for roots such as √2 |
| `exp` | exp(body) |
| `log` | log \\|body\\|, and 0 where the body is 0 |
| `indicator` | 1 if the body is positive, and else 0 |
| `argmax` | 1 if its last index is the first at which the body is greatest, and else 0 |
"""

from __future__ import annotations

from fractions import Fraction
from hashlib import sha256
from math import prod

from .indexed_sums import (
    ANY_SIGN,
    DELTA,
    NOT_NEGATIVE,
    ONE,
    POSITIVE,
    SIZES,
    ZERO,
    Atom,
    Form,
    Index,
    Rational,
    Symbol,
    as_form,
    require,
    sign_of_atom,
    summed_in,
    whole_power,
)

KINDS = ("value", "number", "exp", "log", "indicator", "argmax")
SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47)


def define(kind: str, parameters: tuple[Index, ...], body: Form, proved_sign: int = ANY_SIGN) -> Symbol:
    """Equal definitions give the same symbol. `proved_sign` is that of the body."""
    require(kind in KINDS and set(body.free) <= set(parameters), "a symbol is not well defined")
    require(len(set(parameters)) == len(parameters), "a symbol has one parameter twice")
    require(kind != "number" or (body.rational or 0) > 1, "a number under a root must be above 1")
    require(kind != "argmax" or (parameters and parameters[-1][0] in "mi"), "a maximum is over experts or actions")
    is_above_one = (body.rational or 0) > 1 or body in (SIZES["m"](), SIZES["i"](), DELTA(exponent=-1))
    signs = {"value": max(body.sign, proved_sign), "log": POSITIVE if is_above_one else ANY_SIGN}
    sign = signs.get(kind, POSITIVE if kind in ("number", "exp") else NOT_NEGATIVE)
    terms = sorted((monomial, str(c)) for monomial, c in body.terms.items())
    symbol = Symbol(f"{kind} {sha256(repr((parameters, terms, sign)).encode()).hexdigest()}")
    symbol.kind, symbol.parameters, symbol.body, symbol.sign = kind, parameters, body, sign
    symbol.is_indicator, symbol.is_distribution = kind in ("indicator", "argmax"), kind == "argmax"
    symbol.is_local = is_local(body)
    return symbol


def is_local(u: Form) -> bool:
    return all(s.is_local and not any(v[0] in "WT" for v in indices) for atoms in u.terms for s, indices, _ in atoms)


def abstracted(u: Form, *last: Index) -> tuple[tuple[Index, ...], Form, list[Index]]:
    """Parameters, a body in them, and the indices at which that body is u."""
    indices = [v for v in u.free if v not in last] + list(last)
    parameters = tuple(f"{v[0]}{place}" for place, v in enumerate(indices))
    return parameters, u.at(dict(zip(indices, parameters, strict=True))), indices


def applied(kind: str, u: Form, *last: Index, exponent: Rational = 1) -> Form:
    parameters, body, indices = abstracted(u, *last)
    return define(kind, parameters, body)(*indices, exponent=exponent)


def body_at(symbol: Symbol, indices: tuple[Index, ...]) -> Form:
    return symbol.body.at(dict(zip(symbol.parameters, indices, strict=True)))


def factored(u: Form, least_sign: int) -> tuple[Form, Form]:
    """u, which is not 0, as a product of atoms that all its terms share and of at least that sign, times the rest."""
    exponents = [{(symbol, indices): e for symbol, indices, e in monomial} for monomial in u.terms]
    shared = {
        key: min(each[key] for each in exponents)
        for key in exponents[0]
        if all(key in each for each in exponents) and sign_of_atom(*key) >= least_sign and not summed_in([(*key, 1)])
    }
    rest = ZERO
    for each, c in zip(exponents, u.terms.values(), strict=True):
        rest += Form.of([(*key, e - shared.get(key, 0)) for key, e in each.items() if e != shared.get(key)], c)
    scale = abs(Fraction(rest.terms[min(rest.terms)] if rest.terms else 1))
    return Form.of([(*key, e) for key, e in shared.items()], scale), rest * (1 / scale)


def _prime_factors(c: Rational) -> list[tuple[Form, int]]:
    """Numbers and exponents whose product is |c|. What has no small factor is left whole."""
    factors = []
    for whole, direction in ((abs(c.numerator), 1), (c.denominator, -1)):
        for prime in SMALL_PRIMES:
            while whole % prime == 0:
                whole //= prime
                factors.append((as_form(prime), direction))
        factors += [(as_form(whole), direction)] * (whole > 1)
    return factors


def power(u: Form, exponent: Rational) -> Form:
    """u^exponent, for a product u. Every power of 0 is 0."""
    require(u.is_product, "only a product can be raised to a power")
    ((atoms, c),) = u.terms.items()
    raised = [(symbol, indices, e * exponent) for symbol, indices, e in atoms]
    if exponent.denominator == 1:
        return Form.of(raised, whole_power(c, int(exponent)))
    require(c > 0 and all(symbol.sign for symbol, _, _ in atoms), "a root of what may be negative")
    return Form.of(raised + [(define("number", (), prime), (), e * exponent) for prime, e in _prime_factors(c)])


def exp(u: Form) -> Form:
    """exp(a + c b) = exp(a) exp(b)^c;  exp(c log w) = w^c for w > 0;  exp(σ b) = 1 − σ + σ exp(b) for σ = 1{u = v}."""
    factors = []
    for atoms, c in u.terms.items():
        same = [atom for atom in atoms if atom[0].startswith("same")]
        match atoms:
            case [(symbol, indices, 1)] if symbol.kind == "log" and _is_positive_product(w := body_at(symbol, indices)):
                factors.append(power(w, c))
            case _ if same:
                sigma = Form.of(same[:1])
                factors.append(1 - sigma + sigma * exp(Form.of([atom for atom in atoms if atom != same[0]], c)))
            case _:
                factors.append(applied("exp", Form.of(atoms), exponent=c))
    return prod(factors, start=ONE)


def _is_positive_product(w: Form) -> bool:
    return w.is_product and w.sign == POSITIVE


def log(w: Form) -> Form:
    """log |w| wherever the product w is not 0: the sum of the logarithms of its factors."""
    require(w.is_product, "only a product can stand under a logarithm")
    ((atoms, c),) = w.terms.items()
    total = sum((e * applied("log", prime) for prime, e in _prime_factors(c)), ZERO)
    for symbol, indices, e in atoms:
        if symbol.kind == "exp":
            total += e * body_at(symbol, indices)
        elif symbol is DELTA:  # log(1/δ) has a sign that can be seen.
            total -= e * applied("log", DELTA(exponent=-1))
        elif not symbol.is_indicator:
            total += e * applied("log", symbol.body if symbol.kind == "number" else symbol(*indices))
    return total


def indicator(u: Form) -> Form:
    """1{u > 0}"""
    if (-u).sign or u.sign == POSITIVE:
        return ONE if u.sign == POSITIVE else ZERO
    if u.is_product and u.sign:
        return power(u, 0)
    if all(symbol.is_indicator or e == 0 for atoms in u.terms for symbol, _, e in atoms) and u * u == u:
        return u
    return applied("indicator", factored(u, POSITIVE)[1])


def given_that(atom: Atom, u: Form, is_one: bool = True) -> Form:
    """What u is where an indicator, which has no summed index, is 1; or else where it is 0."""
    kept = [(atoms, c) for atoms, c in u.terms.items() if is_one or atom not in atoms]
    return sum((Form.of([each for each in atoms if each != atom], c) for atoms, c in kept), ZERO)


def greatest(u: Form, index: Index) -> Form:
    """The maximum of u over the index."""
    return (applied("argmax", u, index) * u).sum(index) if index in u.free else u
