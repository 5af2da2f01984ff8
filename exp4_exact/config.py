"""`Exp4`: a choice of variant and parameters, checked and ready to meet an instance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH
from exp4_exact.errors import InputError, quoted
from exp4_exact.formula.number import number
from exp4_exact.formula.vector import Vector
from exp4_exact.instance import Instance
from exp4_exact.learner import Learner
from exp4_exact.parameters import Parameters
from exp4_exact.progress import Progress, silent
from exp4_exact.reading.literals import whole
from exp4_exact.round import Rate, Round, Rule, Setting, Step, Variant
from exp4_exact.run import Trace, run
from exp4_exact.variants import EXP4, RATES, VARIANTS, uniform_mixing


class Exp4:
    """The algorithm of Lattimore and Szepesvári's §18.3, or a variant of it.

    `eta` is a number, "tuned", "anytime", or a function of the round such as `lambda r: 1 / sqrt(r.t)`.
    `variant` is "exp4", "ix", "auer" or "exp4p". `estimator`, `mixing`, `bonus` and `normalise` each
    replace one part of it with your own function. What is left out comes from the instance, and
    failing that from the variant.

    >>> from exp4_exact import Instance
    >>> Exp4(eta="1/4").run(Instance(rewards=[[1, 0]], advice=[[1, 0], [0, 1]]), actions=[1]).rounds[0].X_hat
    (Fraction(1, 1), Fraction(-1, 1))
    """

    def __init__(
        self,
        eta: object = None,
        *,
        variant: str | None = None,
        gamma: object = None,
        delta: object = None,
        estimator: Callable[[Step], Vector] | None = None,
        mixing: Callable[[Round], Vector] | None = None,
        bonus: Callable[[Step], Vector] | None = None,
        normalise: Callable[[Vector], Vector] | None = None,
        name: str | None = None,
    ):
        self.parameters = Parameters.read(eta=eta, variant=variant, gamma=gamma, delta=delta)
        parts = {"estimator": estimator, "mixing": mixing, "bonus": bonus, "normalise": normalise}
        self.parts: dict[str, Any] = {key: part for key, part in parts.items() if part is not None}
        self.name = name
        for key, part in self.parts.items():
            if not callable(part):
                raise InputError(f"{key}: expected a function, not {quoted(part)}")

    def with_parameters(self, **given: Any) -> Exp4:
        """A copy in which each of eta, variant, gamma and delta that is given, and not None, is replaced."""
        parameters = Parameters.read(**given).over(self.parameters)
        return Exp4(**vars(parameters), **self.parts, name=self.name)

    @property
    def variant(self) -> Variant:
        base = VARIANTS[self.parameters.variant or EXP4.name]
        default_name = f"{base.name} with its own {' and '.join(self.parts)}" if self.parts else base.name
        return replace(base, name=self.name or default_name, **self.parts)

    def for_instance(self, instance: Instance) -> Exp4:
        """A copy that takes from the instance whichever parameters were left out."""
        if not isinstance(instance, Instance):
            raise InputError(f"expected an Instance, not {quoted(instance)}; Instance.load(path) reads one from a file")
        inherited = instance.parameters
        if self.parameters.variant not in (None, inherited.variant) and inherited.variant is not None:
            inherited = Parameters(eta=inherited.eta)  # The file's γ and δ belong to the file's variant.
        return self.with_parameters(**vars(self.parameters.over(inherited)))

    def rule(self, n: int | None, k: int, M: int) -> Rule:
        """The round itself, for an instance of this shape."""
        given, variant = self.parameters, self.variant
        self._check_parameters(variant)
        rate = variant.rate if given.eta is None else _as_rate(given.eta)
        gamma = variant.gamma if given.gamma is None else _as_rate(given.gamma)
        rule = Rule(variant, n, k, M, rate, gamma, None if given.delta is None else number(given.delta))
        for t in range(1, (n or 1) + 2 if rule.is_schedule else 2):
            if (eta := Setting(rule, t).eta).arithmetic is GRAPH and eta.node.sign != signs.POSITIVE:
                raise InputError(f"eta must be positive, and the rate of {variant.name} in round {t} is not; give eta")
        return rule

    def rule_for(self, instance: Instance) -> Rule:
        return self.for_instance(instance).rule(instance.n, instance.k, instance.M)

    def run(
        self,
        instance: Instance,
        *,
        actions: Sequence[int] | None = None,
        seed: int | None = None,
        digits: int = 12,
        progress: Progress = silent,
    ) -> Trace:
        """Play `actions`, or else sample them exactly from `seed`. Values get `digits` significant digits."""
        return run(self.rule_for(instance), instance, actions, seed, digits, progress)

    def learner(self, *, k: int, M: int, n: int | None = None, seed: int | None = None, digits: int = 12) -> Learner:
        """A learner to step through your own environment. Only the tuned rate and exp4p need `n`."""
        if min(whole(k, "k"), whole(M, "M")) < 2:
            raise InputError(f"k and M must each be at least 2, not {k} and {M}")
        if n is not None and whole(n, "n") < 1:
            raise InputError(f"n must be at least 1, not {n}")
        return Learner(self.rule(n, k, M), seed=seed, digits=digits)

    def _check_parameters(self, variant: Variant) -> None:
        given = self.parameters
        if variant.mixing is uniform_mixing:
            if given.gamma is None:
                raise InputError(f"gamma: {variant.name} has no default; give one between 0 and 1")
            if not callable(given.gamma) and ((gamma := number(given.gamma).rational) or 0) > 1:
                raise InputError(f"gamma: {variant.name} needs one between 0 and 1, not {gamma}")
        if given.variant == "exp4p" and given.delta is None:
            raise InputError("delta: exp4p has no default; give one between 0 and 1")
        if self.parts or callable(given.eta):
            return
        if given.gamma and given.variant in (None, "exp4"):
            raise InputError("gamma: exp4 has none; choose the variant ix, auer or exp4p")
        if given.delta is not None and given.variant != "exp4p":
            raise InputError(f"delta: {variant.name} has none; choose the variant exp4p")

    def __repr__(self) -> str:
        given = {**vars(self.parameters), **self.parts, "name": self.name}
        shown = {key: getattr(value, "__name__", None) or repr(str(value)) for key, value in given.items()}
        return f"Exp4({', '.join(f'{key}={shown[key]}' for key in given if given[key] is not None)})"


def algorithm_or_default(algorithm: object) -> Exp4:
    if not isinstance(algorithm, Exp4 | None):
        raise InputError(f"algorithm: expected one such as Exp4(variant='ix'), and found {type(algorithm).__name__}")
    return algorithm or Exp4()


def _as_rate(value: Any) -> Rate:
    if isinstance(value, str):
        return RATES[value]
    return value if callable(value) else lambda _: value
