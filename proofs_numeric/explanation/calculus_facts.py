"""The facts of calculus that the proof leans on, each established with sympy.

One check serves them all. A change of variable turns the domain into half-lines s > 0, and the fact
into "g(s) ≥ 0" for a smooth g. That is so if its terms make it evident, or if g(0) ≥ 0 and it is so
for g′. Each fact also has a false version, which the same check must reject.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

MOST_DERIVATIVES = 4


@dataclass(frozen=True)
class CalculusFact:
    """`statement` and `false_version` are prose. The two flags are the check's findings on them."""

    name: str
    statement: str
    false_version: str
    is_established: bool
    rejects_false_version: bool


def establishes(relation: Any, variable: Any, covers: Iterable[Any]) -> bool:
    """Whether a sympy relation is proved wherever `variable` is `cover(s)` with s ≥ 0. False proves nothing."""
    import sympy

    s = sympy.Symbol("s", nonnegative=True)

    def is_nonnegative(g: Any, derivatives: int) -> bool:
        if not g.is_real or not derivatives:  # Real for every s means no pole, so g is the integral of g′.
            return False
        return bool(g.is_nonnegative or (g.subs(s, 0).is_nonnegative and is_nonnegative(g.diff(s), derivatives - 1)))

    def is_proved(cover: Any) -> bool:
        is_identity = isinstance(relation, sympy.Eq)
        g = sympy.expand(
            (relation.rhs - relation.lhs if is_identity else relation.gts - relation.lts).subs(variable, cover(s))
        )
        if is_identity:
            return bool(g.is_zero)
        return bool(g.is_positive) if relation.rel_op in ("<", ">") else is_nonnegative(g, MOST_DERIVATIVES)

    return all(map(is_proved, covers))


@cache
def facts() -> tuple[CalculusFact, ...]:
    from sympy import Eq, Ge, Gt, Le, Symbol, exp, log, sqrt

    z, eta = Symbol("z"), Symbol("eta")
    n, k, log_M = (Symbol(name, positive=True) for name in ("n", "k", "log_M"))
    up, down = (lambda s: s), (lambda s: -s)
    above_minus_1 = [lambda s: exp(s) - 1, lambda s: exp(-s) - 1]
    tuned, bound, least = sqrt(2 * log_M / (n * k)), log_M / eta + eta * n * k / 2, sqrt(2 * n * k * log_M)
    every_rate = [lambda s: tuned * exp(s), lambda s: tuned * exp(-s)]
    parabola = Le(exp(z), 1 + z + z**2 / 2)

    def is_best(rate: Any) -> bool:
        value = bound.subs(eta, rate)
        return establishes(Ge(bound, value), eta, every_rate) and establishes(Eq(bound, least), eta, [lambda _: rate])

    return (
        CalculusFact(
            "exp is positive",
            "$exp(z) > 0$",
            "$exp(z) > 1$",
            establishes(Gt(exp(z), 0), z, [up, down]),
            not establishes(Gt(exp(z), 1), z, [up, down]),
        ),
        CalculusFact(
            "exp of a negative",
            "$exp(−z) = 1 / exp(z)$",
            "$exp(−z) = 1 − exp(z)$",
            establishes(Eq(exp(-z), 1 / exp(z), evaluate=False), z, [up, down]),
            not establishes(Eq(exp(-z), 1 - exp(z)), z, [up, down]),
        ),
        CalculusFact(
            "exp under a parabola",
            "$exp(z) ≤ 1 + z + z²/2$ for $z ≤ 0$",
            "the same for $z ≥ 0$",
            establishes(parabola, z, [down]),
            not establishes(parabola, z, [up]),
        ),
        CalculusFact(
            "log under its tangent",
            "$log(1 + u) ≤ u$ for $u > −1$",
            "$log(1 + u) ≤ u − u²/2$",
            establishes(Le(log(1 + z), z), z, above_minus_1),
            not establishes(Le(log(1 + z), z - z**2 / 2), z, above_minus_1),
        ),
        CalculusFact(
            "the best rate",
            "the bound is least at $η = √(2 log M / (n k))$, where it is $√(2 n k log M)$",
            "the same at $η = √(log M / (n k))$",
            is_best(tuned),
            not is_best(tuned / sqrt(2)),
        ),
    )
