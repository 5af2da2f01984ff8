"""Recognising a formula that is exactly 0, such as log 4 − 2 log 2 or √Q² − Q. No enclosure can show that.

The formula is rewritten as a sum of terms, by rules that hold for all real numbers:

    log x = Σ p log |b|  and  x^q = Π |b|^(p q)    where x = ± Π b^p, and the rationals are split into primes
    exp Σ c m = Π exp(m)^c                         where each c is rational
    exp log |b| = |b|  and  log exp m = m

What is left of exp, log and every other operation is an opaque symbol, so nothing is evaluated.
A rule is applied only where the graph's signs prove that the operation and its arguments are defined.
"""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import lru_cache

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import Real, sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.node import Node, ordered
from exp4_exact.symbolic.power_products import (
    Expansion,
    ExpansionTooLong,
    Power,
    PowerAlgebra,
    PowerProduct,
    Powers,
    SymbolId,
    add_to,
    raised,
)

WORK = 100_000  # About a fifth of a second.
FULLY_FACTORED_BITS = 128  # A longer number gives up only its primes of SMALL_PRIME_BITS bits.
SMALL_PRIME_BITS = 12
WORK_PER_FACTORED_BIT = 4

ONE = PowerProduct(Fraction(1))


def value_of(constant: Node, exact: Exact) -> Real:
    value = exact.constant(constant)
    may_be_tie = sign_of(value) in (signs.REAL, signs.NONNEGATIVE, signs.NONPOSITIVE)
    return Fraction(0) if may_be_tie and is_zero(constant) else value


@lru_cache(maxsize=256)
def is_zero(node: Node, work: int = WORK) -> bool:
    """Whether it is defined and 0, for all values of its variables. False only means that no proof was found."""
    if not node.is_defined or not node.sign & signs.ZERO:
        return False
    try:
        return _Rewriter(work).is_zero(node)
    except ExpansionTooLong:
        return False


def _is_opaque(node: Node) -> bool:
    return not node.is_defined or not all(arg.is_defined for arg in node.args)


class _Rewriter:
    def __init__(self, work: int):
        self.terms = PowerAlgebra(work)
        self._sums: dict[Node, Expansion] = {}
        self._as_terms: dict[Node, PowerProduct] = {}
        self._exponents: dict[SymbolId, Powers] = {}  # The m of each symbol exp(m).
        self._logged: dict[Powers, SymbolId] = {}  # The b of each log |b|.

    def is_zero(self, root: Node) -> bool:
        for node in ordered([root], _is_opaque):
            self.terms.spend(1)
            self._sums[node] = self._symbol(node, node) if _is_opaque(node) else self._rewritten(node)
        return self._vanishes(self._sums[root])

    def _vanishes(self, total: Expansion) -> bool:
        factors = self.terms.factors(self.terms.as_term(total))
        return any(isinstance(base, Fraction) and not base for base, _ in factors)

    def _rewritten(self, node: Node) -> Expansion:
        if node.rational is not None or node.sign == signs.ZERO:
            return PowerProduct(node.rational or Fraction(0)).as_sum()
        sums, product = [self._sums[arg] for arg in node.args], self.terms.product
        match node.op, node.args:
            case "narrow", [a]:
                return self.terms.as_term(sums[0], node.sign).as_sum()
            case "add", _:
                return add_to(dict(sums[0]), sums[1].items())
            case "sub", _:
                return self._difference(*sums)
            case "neg", _:
                return self._difference({}, sums[0])
            case "mul", [a, b]:
                return product(self._term(a), self._term(b)).as_sum()
            case "square", [a]:
                return product(self._term(a), self._term(a)).as_sum()
            case "reciprocal", [a]:
                coefficient, powers = self._term(a)
                return PowerProduct(1 / coefficient, tuple((symbol, -power) for symbol, power in powers)).as_sum()
            case "exp", _:
                return self._exp(sums[0])
            case "log", [a]:
                return self._log(self._term(a))
            case "sqrt", [a]:
                return self._power(self._term(a), Fraction(1, 2))
            case "pow", [a, b] if b.rational and signs.implies(a.sign, signs.NONNEGATIVE):
                return self._power(self._term(a), b.rational)
            case "pow", [a, b] if a.sign == signs.POSITIVE:
                return self._exp(product(self.terms.as_term(self._log(self._term(a))), self._term(b)).as_sum())
            case "min" | "max", _ if self._vanishes(self._difference(*sums)):
                return sums[0]
            case "where", _ if self._vanishes(sums[0]) or self._vanishes(self._difference(*sums[1:])):
                return sums[2]
        return self._symbol((node.op, node.label, *map(self._term, node.args)) if node.args else node, node)

    def _symbol(self, name: Hashable, node: Node) -> Expansion:
        return raised(self.terms.symbol(name, node.sign)).as_sum()

    def _term(self, node: Node) -> PowerProduct:
        if node not in self._as_terms:
            self._as_terms[node] = self.terms.as_term(self._sums[node], node.sign)
        return self._as_terms[node]

    def _difference(self, a: Expansion, b: Expansion) -> Expansion:
        self.terms.spend(len(b))
        return add_to(dict(a), ((powers, -coefficient) for powers, coefficient in b.items()))

    def _exp(self, exponent: Expansion) -> Expansion:
        factors = [ONE]
        for powers, coefficient in self.terms.expanded(exponent).items():
            if powers in self._logged:
                factors.append(self._absolute(self._logged[powers], coefficient))
            else:
                self._exponents[symbol := self.terms.symbol(("exp", powers), signs.POSITIVE)] = powers
                factors.append(raised(symbol, coefficient))
        return self.terms.product(*factors).as_sum()

    def _log(self, term: PowerProduct) -> Expansion:
        total: Expansion = {}
        for base, power in self._bases(term):
            if (powers := self._exponents.get(base)) is None:
                sign = signs.POSITIVE if self.terms.is_prime(base) else signs.REAL
                self._logged[powers := raised(self.terms.symbol(("log", base), sign)).powers] = base
            add_to(total, [(powers, Fraction(power))])
        return total

    def _power(self, term: PowerProduct, exponent: Fraction) -> Expansion:
        """|term|^exponent, which is known to be defined."""
        if self._vanishes(term.as_sum()):
            return {}
        factors = [self._absolute(base, power * exponent) for base, power in list(self._bases(term))]
        return self.terms.product(ONE, *factors).as_sum()

    def _absolute(self, base: SymbolId, power: Power) -> PowerProduct:
        """|base|^power"""
        if signs.implies(sign := self.terms.signs[base], signs.NONNEGATIVE) or power % 2 == 0:
            return raised(base, power)
        if signs.implies(sign, signs.NONPOSITIVE):
            return raised(self.terms.named({raised(base).powers: Fraction(-1)}), power)
        return raised(self.terms.named(raised(base, 2).as_sum()), Fraction(power, 2))

    def _bases(self, term: PowerProduct) -> Iterator[tuple[SymbolId, Power]]:
        """Symbols b and powers p with |term| = Π |b|^p, for a term that does not vanish."""
        for base, power in self.terms.factors(term):
            if not isinstance(base, Fraction):
                yield base, power
                continue
            for whole, direction in ((abs(base.numerator), 1), (base.denominator, -1)):
                self.terms.spend(WORK_PER_FACTORED_BIT * (whole.bit_length() - 1))
                yield from ((self.terms.prime(prime), direction * count * power) for prime, count in _primes(whole))


@lru_cache(maxsize=1024)
def _primes(whole: int) -> list[tuple[int, int]]:
    from flint import fmpz

    is_short = whole.bit_length() <= FULLY_FACTORED_BITS
    factors = fmpz(whole).factor() if is_short else fmpz(whole).factor_smooth(SMALL_PRIME_BITS)
    return [(int(prime), int(count)) for prime, count in factors]
