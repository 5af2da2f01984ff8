"""Sums of terms c × Π symbol^power, with rational c and rational powers.

A symbol stands for a real number of which only the possible signs are known. A whole sum can be a
symbol too, which is how a term comes to hold a product of sums, a denominator or a root.

The invariant is that every power in a term is a real number: a symbol with a negative power is not
0, and one with a fractional power is not negative. So powers of one symbol may always be added.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.signs import Sign

SymbolId: TypeAlias = int
Power: TypeAlias = Fraction | int
Powers: TypeAlias = tuple[tuple[SymbolId, Power], ...]  # Sorted, and without a power of 0.
Expansion: TypeAlias = dict[Powers, Fraction]  # Without a coefficient of 0.

LONGEST_COEFFICIENT_BITS = 30_000
BITS_PER_UNIT_OF_WORK = 256


class ExpansionTooLong(Exception):
    """Going on would take too long."""


class PowerProduct(NamedTuple):
    coefficient: Fraction
    powers: Powers = ()

    def as_sum(self) -> Expansion:
        return {self.powers: self.coefficient} if self.coefficient else {}


def raised(symbol: SymbolId, power: Power = 1) -> PowerProduct:
    return PowerProduct(Fraction(1), ((symbol, power),))


def add_to(total: Expansion, terms: Iterable[tuple[Powers, Fraction]]) -> Expansion:
    for powers, coefficient in terms:
        if coefficient := total.pop(powers, 0) + coefficient:
            total[powers] = coefficient
    return total


class PowerAlgebra:
    """The symbols of one calculation, and the work that is left for it, counted in factors handled."""

    def __init__(self, work: int):
        self._work = work
        self._symbols: dict[Hashable, SymbolId] = {}
        self._sums: dict[SymbolId, Expansion] = {}
        self._primes: dict[SymbolId, int] = {}
        self.signs: dict[SymbolId, Sign] = {}

    def spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0:
            raise ExpansionTooLong

    def symbol(self, name: Hashable, sign: Sign) -> SymbolId:
        symbol = self._symbols.setdefault(name, len(self._symbols))
        self.signs[symbol] = self.signs.get(symbol, signs.REAL) & sign
        return symbol

    def prime(self, value: int) -> SymbolId:
        """A symbol for a whole number above 1. That it is prime only helps equal numbers to look alike."""
        self._primes[symbol := self.symbol(value, signs.POSITIVE)] = value
        return symbol

    def is_prime(self, symbol: SymbolId) -> bool:
        return symbol in self._primes

    def named(self, total: Expansion) -> SymbolId:
        """A symbol for a sum."""
        sign = signs.ZERO
        for powers, coefficient in total.items():
            sign = signs.ADD[sign][self._sign(PowerProduct(coefficient, powers))]
        self._sums[symbol := self.symbol(frozenset(total.items()), sign)] = total
        return symbol

    def product(self, *terms: PowerProduct) -> PowerProduct:
        coefficient, powers = terms[0].coefficient, dict(terms[0].powers)
        for term in terms[1:]:
            coefficient *= term.coefficient
            for symbol, power in term.powers:
                powers[symbol] = powers.get(symbol, 0) + power
        self._spend_on(_bits(coefficient), len(powers))
        return PowerProduct(coefficient, tuple(sorted(each for each in powers.items() if each[1])))

    def as_term(self, total: Expansion, sign: Sign = signs.REAL) -> PowerProduct:
        """A sum as one term, in which all its multiples have the same symbol. `sign` is a proved sign of it."""
        if len(total) > 1:
            total = self.expanded(total)
        if not total:
            return PowerProduct(Fraction(0))
        term = PowerProduct(total[first := min(total)], first)
        if len(total) > 1:
            scaled = {powers: coefficient / term.coefficient for powers, coefficient in total.items()}
            term = PowerProduct(term.coefficient, ((self.named(scaled), 1),))
        self._learn(term, sign)
        return term

    def expanded(self, total: Expansion) -> Expansion:
        """The same number, with whole powers of primes, and positive whole powers of sums, multiplied out."""
        done: Expansion = {}
        while total:
            pending: Expansion = {}
            for powers, coefficient in total.items():
                self.spend(1 + len(powers))
                if (terms := self._opened(PowerProduct(coefficient, powers))) is None:
                    add_to(done, [(powers, coefficient)])
                else:
                    add_to(pending, [(term.powers, term.coefficient) for term in terms])
            total = pending
        return done

    def factors(self, term: PowerProduct) -> Iterator[tuple[SymbolId | Fraction, Power]]:
        """Bases b and powers p with |term| = Π |b|^p. No sum among them has a denominator or a common factor."""
        pending: list[tuple[PowerProduct, Power]] = [(term, 1)]
        while pending:
            term, outer = pending.pop()
            yield term.coefficient, outer
            for symbol, power in term.powers:
                if symbol in self._sums and (common := _least_powers(self._sums[symbol])):
                    pending.append((self._factored(symbol, common), power * outer))
                else:
                    yield symbol, power * outer

    def _factored(self, symbol: SymbolId, common: Powers) -> PowerProduct:
        # Denominators are cleared first, since that alone shows most zeros.
        common = tuple(each for each in common if each[0] in self._sums) or common
        inverse = PowerProduct(Fraction(1), tuple((each, -power) for each, power in common))
        rest = [
            self.product(PowerProduct(coefficient, powers), inverse)
            for powers, coefficient in self._sums[symbol].items()
        ]
        term = self.product(
            self.as_term({each.powers: each.coefficient for each in rest}), PowerProduct(Fraction(1), common)
        )
        self._learn(term, self.signs[symbol])
        return term

    def _opened(self, term: PowerProduct) -> list[PowerProduct] | None:
        """The term with one factor multiplied out, if it has such a factor."""
        for symbol, power in term.powers:
            if symbol in self._primes and (whole := math.floor(power)):
                self._spend_on(abs(whole) * self._primes[symbol].bit_length(), 1)
                return [self.product(term, PowerProduct(Fraction(self._primes[symbol]) ** whole, ((symbol, -whole),)))]
            if symbol in self._sums and power >= 1:
                rest = self.product(term, raised(symbol, -1))
                return [self.product(rest, PowerProduct(value, powers)) for powers, value in self._sums[symbol].items()]
        return None

    def _sign(self, term: PowerProduct) -> Sign:
        sign = sign_of(term.coefficient)
        for symbol, power in term.powers:
            sign = signs.MUL[sign][self.signs[symbol] if power % 2 == 1 else signs.SQUARE[self.signs[symbol]]]
        return sign

    def _learn(self, term: PowerProduct, sign: Sign) -> None:
        """The sign of a term gives that of one factor with an odd power, if the others' signs are strict."""
        unsure = [each for each in term.powers if self.signs[each[0]] not in (signs.POSITIVE, signs.NEGATIVE)]
        if term.coefficient and len(unsure) == 1 and unsure[0][1] % 2 == 1:
            others = PowerProduct(term.coefficient, tuple(each for each in term.powers if each != unsure[0]))
            self.signs[unsure[0][0]] &= signs.MUL[sign][self._sign(others)]

    def _spend_on(self, bits: int, factors: int) -> None:
        if bits > LONGEST_COEFFICIENT_BITS:
            raise ExpansionTooLong
        self.spend(1 + factors + bits // BITS_PER_UNIT_OF_WORK)


def _least_powers(total: Expansion) -> Powers:
    """The least power of each symbol over all the terms, where that is not 0."""
    found: dict[SymbolId, list[Power]] = {}
    for powers in total:
        for symbol, power in powers:
            found.setdefault(symbol, []).append(power)
    least = {symbol: min(seen if len(seen) == len(total) else [0, *seen]) for symbol, seen in found.items()}
    return tuple(sorted(each for each in least.items() if each[1]))


def _bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()
