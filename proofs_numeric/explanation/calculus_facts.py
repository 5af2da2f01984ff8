"""The facts of calculus that the proof leans on, each established in rational arithmetic.

One check serves them all. A change of variable turns the domain into half-lines s ≥ 0, and the fact into
"g(s) ≥ 0" for a sum g of terms c sᵃ exp(b s). That is so if no c is negative, or if g(0) ≥ 0 and it is so
for g′. Nothing is evaluated but exp(0) = 1. Each fact also has a false version, which the check must reject.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

MOST_DERIVATIVES = 4
HALF = Fraction(1, 2)


class ExpPolynomial:
    """Σ c sᵃ exp(b s). `terms` has the coefficient c of each (a, b)."""

    def __init__(self, terms: Iterable[tuple[tuple[int, int], Fraction | int]]):
        total: dict[tuple[int, int], Fraction] = {}
        for key, c in terms:
            total[key] = total.get(key, Fraction(0)) + c
        self.terms = {key: c for key, c in total.items() if c}

    def __add__(self, other: ExpPolynomial | Fraction | int) -> ExpPolynomial:
        return ExpPolynomial([*self.terms.items(), *_lifted(other).terms.items()])

    def __sub__(self, other: ExpPolynomial | Fraction | int) -> ExpPolynomial:
        return self + _lifted(other) * -1

    def __mul__(self, other: ExpPolynomial | Fraction | int) -> ExpPolynomial:
        others = _lifted(other).terms.items()
        return ExpPolynomial(((a + p, b + q), c * d) for (a, b), c in self.terms.items() for (p, q), d in others)

    def derivative(self) -> ExpPolynomial:
        terms = self.terms.items()
        return ExpPolynomial(each for (a, b), c in terms for each in [((a - 1, b), a * c), ((a, b), b * c)])

    def at_zero(self) -> Fraction:
        return sum((c for (a, _), c in self.terms.items() if not a), Fraction(0))

    def is_nonnegative(self, derivatives: int = MOST_DERIVATIVES) -> bool:
        """For every s ≥ 0. False proves nothing."""
        if all(c > 0 for c in self.terms.values()):
            return True
        return derivatives > 0 and self.at_zero() >= 0 and self.derivative().is_nonnegative(derivatives - 1)

    def is_positive(self) -> bool:
        return all(c > 0 for c in self.terms.values()) and self.at_zero() > 0

    def is_zero(self) -> bool:
        return not self.terms


def _lifted(value: ExpPolynomial | Fraction | int) -> ExpPolynomial:
    return value if isinstance(value, ExpPolynomial) else ExpPolynomial([((0, 0), value)])


AboutExp = Callable[[ExpPolynomial, ExpPolynomial, ExpPolynomial], bool]
NEGATIVE, POSITIVE, ALL = (-1,), (1,), (-1, 1)


def establishes(statement: AboutExp, sides: Iterable[int] = ALL) -> bool:
    """Whether a statement about z, exp(z) and exp(−z) is proved for z = side × s, on each of those sides of 0."""
    return all(
        statement(ExpPolynomial([((1, 0), side)]), ExpPolynomial([((0, side), 1)]), ExpPolynomial([((0, -side), 1)]))
        for side in sides
    )


@dataclass(frozen=True)
class CalculusFact:
    """`statement`, `why` and `false_version` are prose. The two flags are the check's findings."""

    name: str
    statement: str
    why: str
    false_version: str
    is_established: bool
    rejects_false_version: bool


@cache
def facts() -> tuple[CalculusFact, ...]:
    def parabola(z: ExpPolynomial, exp_z: ExpPolynomial, _: ExpPolynomial) -> bool:
        return (z * z * HALF + z + 1 - exp_z).is_nonnegative()

    return (
        CalculusFact(
            "exp is positive",
            "$exp(z) > 0$",
            "It is a power of the positive number $e$.",
            "$exp(z) > 1$",
            establishes(lambda z, exp_z, _: exp_z.is_positive()),
            not establishes(lambda z, exp_z, _: (exp_z - 1).is_positive()),
        ),
        CalculusFact(
            "exp of a negative",
            "$exp(−z) = 1 / exp(z)$",
            "Exponents add, so $exp(z) exp(−z) = exp(0) = 1$.",
            "$exp(−z) = 1 − exp(z)$",
            establishes(lambda z, exp_z, exp_minus_z: (exp_z * exp_minus_z - 1).is_zero()),
            not establishes(lambda z, exp_z, exp_minus_z: (exp_minus_z + exp_z - 1).is_zero()),
        ),
        CalculusFact(
            "exp under a parabola",
            "$exp(z) ≤ 1 + z + z²/2$ for $z ≤ 0$",
            "At 0 the two sides have the same value and slope. For $z ≤ 0$ their second derivatives are $exp(z) ≤ 1$ "
            "and 1.",
            "the same for $z ≥ 0$",
            establishes(parabola, NEGATIVE),
            not establishes(parabola, POSITIVE),
        ),
        CalculusFact(
            "log under its tangent",
            "$log(1 + u) ≤ u$ for $u > −1$",
            "With $z = log(1 + u)$ it says $1 + z ≤ exp(z)$, and $exp$ curves upward, away from its tangent at 0.",
            "$log(1 + u) ≤ u − u²/2$",
            establishes(lambda z, exp_z, _: (exp_z - 1 - z).is_nonnegative()),
            not establishes(lambda z, exp_z, _: (exp_z - 1 - (exp_z - 1) * (exp_z - 1) * HALF - z).is_nonnegative()),
        ),
        CalculusFact(
            "the best rate",
            "the bound is least at $η = √(2 log M / (n k))$, where it is $√(2 n k log M)$",
            "At $u$ times that rate its two terms are $u$ and $1/u$ times half that value, and $u + 1/u ≥ 2$.",
            "that it is least at twice that rate",
            establishes(lambda z, u, inverse: (u + inverse - 2).is_nonnegative()),
            not establishes(lambda z, u, inverse: (u + inverse - 2 - HALF).is_nonnegative()),
        ),
    )
