"""`Exp4`: a choice of variant and parameters, checked and ready to meet an instance."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from exp4_exact.errors import InputError, quoted
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.vector import Vector
from exp4_exact.instance import Instance
from exp4_exact.learner import Learner
from exp4_exact.parameters import Parameters
from exp4_exact.progress import Progress, silent
from exp4_exact.reading.literals import whole
from exp4_exact.round import Rate, Rule, Variant
from exp4_exact.run import Trace, run
from exp4_exact.stages import Round, Setting, Step
from exp4_exact.state import first_memory
from exp4_exact.variants import EXP4, RATES, VARIANTS


class Exp4:
    """The algorithm of Lattimore and Szepesvári's §18.3, or a variant of it.

    `eta` is a number, "tuned", "anytime", or a function of the round such as `lambda r: 1 / sqrt(r.t)`.
    `variant` is "exp4", "ix", "auer", "exp4p" or "exp3s". `prior`, `share` and `discount` combine with any.
    `estimator`, `mixing`, `bonus`, `update` and `normalise` each replace one part with your own function.
    `memory` names the first values of numbers that any part can read, and `remember` gives their next ones.
    What is left out comes from the instance, and failing that from the variant.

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
        prior: object = None,
        share: object = None,
        discount: object = None,
        estimator: Callable[[Step], Vector] | None = None,
        mixing: Callable[[Round], Vector] | None = None,
        bonus: Callable[[Step], Vector] | None = None,
        update: Callable[[Step], Vector] | None = None,
        normalise: Callable[[Vector], Vector] | None = None,
        memory: Mapping[str, Any] | None = None,
        remember: Callable[[Step], Mapping[str, Any]] | None = None,
        name: str | None = None,
    ):
        self.parameters = Parameters.read(
            eta, variant, gamma=gamma, delta=delta, prior=prior, share=share, discount=discount
        )
        parts = {"estimator": estimator, "mixing": mixing, "bonus": bonus, "update": update, "normalise": normalise}
        self.parts: dict[str, Any] = {key: part for key, part in parts.items() if part is not None}
        self.memory, self.remember, self.name = None if memory is None else first_memory(memory), remember, name
        for key, part in (self.parts | {"remember": remember}).items():
            if part is not None and not callable(part):
                raise InputError(f"{key}: expected a function, not {quoted(part)}")
        if (memory is None) != (remember is None):
            raise InputError("memory and remember go together: one has the first values, and the other the next")

    def with_parameters(self, **given: Any) -> Exp4:
        """A copy in which each parameter that is given, and not None, is replaced."""
        parameters = Parameters.read(**given).over(self.parameters)
        return Exp4(**vars(parameters), **self.parts, memory=self.memory, remember=self.remember, name=self.name)

    @property
    def own_code(self) -> list[str]:
        """What the user has added that no file can hold, apart from formulas for the parameters."""
        return [*self.parts, *(["memory"] if self.memory else [])]

    @property
    def variant(self) -> Variant:
        base = VARIANTS[self.parameters.variant or EXP4.name]
        default_name = f"{base.name} with its own {' and '.join(self.own_code)}" if self.own_code else base.name
        return replace(base.with_parts(**self.parts), name=self.name or default_name)

    def for_instance(self, instance: Instance) -> Exp4:
        """A copy that takes from the instance whichever parameters were left out."""
        if not isinstance(instance, Instance):
            raise InputError(f"expected an Instance, not {quoted(instance)}; Instance.load(path) reads one from a file")
        inherited = instance.parameters
        if self.parameters.variant not in (None, inherited.variant) and inherited.variant is not None:
            of_that_variant = {"variant", "gamma", "delta", *VARIANTS[inherited.variant].needs}
            inherited = replace(inherited, **dict.fromkeys(of_that_variant))
        return self.with_parameters(**vars(self.parameters.over(inherited)))

    def rule(self, n: int | None, k: int, M: int) -> Rule:
        """The round itself, for an instance of this shape."""
        given, variant = self.parameters, self.variant
        self._check_parameters(variant)
        given.require_experts(M)
        rule = Rule(
            variant,
            n,
            k,
            M,
            rate=variant.rate if given.eta is None else _as_rate(given.eta),
            gamma=variant.gamma if given.gamma is None else _as_rate(given.gamma),
            delta=_as_number(given.delta),
            prior=None if given.prior is None else Vector(given.prior),
            share=_as_number(given.share),
            discount=_as_number(given.discount),
            memory=self.memory or {},
            remember=self.remember,
        )
        if not rule.is_schedule:
            _ = Setting(rule.traced, 1).eta  # A rate that is not positive, or lacks n, is refused here.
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
        if missing := [name for name, value in vars(given).items() if value is None and name in variant.needs]:
            raise InputError(f"{missing[0]}: {variant.name} has no default; give one between 0 and 1")
        if variant.mixes_uniformly and not callable(given.gamma) and ((gamma := number(given.gamma).rational) or 0) > 1:
            raise InputError(f"gamma: {variant.name} needs one between 0 and 1, not {gamma}")
        is_gamma_unread = not (variant.has_gamma or self.own_code or callable(given.eta))
        if is_gamma_unread and (isinstance(given.gamma, Number) or given.gamma):
            *others, last = (name for name, each in VARIANTS.items() if each.has_gamma)
            raise InputError(f"gamma: {variant.name} has none; choose the variant {', '.join(others)} or {last}")
        if given.discount is not None and (given.share is not None or variant.update):
            raise InputError("discount: it acts on the cumulative losses, so it cannot go with a share or an update")
        if given.share is not None and "normalise" in variant.departs:
            raise InputError("share: it normalises the weights itself; with your own normalise, write it in update")

    def __repr__(self) -> str:
        given = {**self.parameters.given, **self.parts, "remember": self.remember, "name": self.name}
        given |= {"prior": self.parameters.prior and ",".join(map(str, self.parameters.prior))}
        shown = {key: getattr(value, "__name__", None) or repr(str(value)) for key, value in given.items()}
        return f"Exp4({', '.join(f'{key}={shown[key]}' for key in given if given[key] is not None)})"


def algorithm_or_default(algorithm: object) -> Exp4:
    if not isinstance(algorithm, Exp4 | None):
        raise InputError(f"algorithm: expected one such as Exp4(variant='ix'), and found {type(algorithm).__name__}")
    return algorithm or Exp4()


def _as_number(value: Any) -> Number | None:
    return None if value is None else number(value)


def _as_rate(value: Any) -> Rate:
    if isinstance(value, str):
        return RATES[value]
    return value if callable(value) else lambda _: value
