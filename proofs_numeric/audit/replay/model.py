"""An algorithm with bounds on its parameters, computed in some dtype: what a log is held against."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from exp4_exact import Enclosure, Exp4, exp, sqrt
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.description import Description
from exp4_exact.round import Rate, Rule, Setting
from exp4_exact.variants import anytime
from proofs_numeric.audit.logs.round_block import Bounds, LogShape, RoundBlock
from proofs_numeric.audit.replay.allowance import Rounding
from proofs_numeric.audit.replay.round_formulas import RoundFormulas, unknown

Span = tuple[float, float]

# Where a fit starts. exp4p's δ is fitted as log(M/δ), on which the bonus depends more gently.
GUESSES = {"eta": 0.01, "gamma": 0.05, "confidence": 4.0}
_SHAPES: tuple[Rate, ...] = (lambda _: 1, lambda r: 1 / sqrt(r.t))


@dataclass(frozen=True)
class Model:
    """`parameters` has η of round 1, and whichever others are `fitted`. `bounds` hold the true values of those."""

    formulas: RoundFormulas
    rounding: Rounding
    parameters: Mapping[str, Span]
    fitted: tuple[str, ...] = ()
    bounds: Mapping[str, Span] = field(default_factory=dict)

    def is_pinned(self, *names: str) -> bool:
        """Whether these parameters are stated, or else bounded well enough to replay with."""
        spans = {name: self.bounds.get(name, (0, np.inf)) for name in names if name in self.fitted}
        return all(hi - lo < (0.2 * lo if name == "eta" else 0.1 + 2 * lo) for name, (lo, hi) in spans.items())

    @property
    def widened(self) -> Model:
        """The model with any parameters that the fit allows, and not only the likeliest."""
        return self.with_parameters(**self.bounds) if self.is_pinned(*self.fitted) else self

    @property
    def rule(self) -> Rule:
        return self.formulas.rule

    @property
    def eta(self) -> float:
        return sum(self.parameters["eta"]) / 2

    def with_parameters(self, **spans: Span) -> Model:
        return replace(self, parameters={**self.parameters, **spans})

    def inputs(self, block: RoundBlock) -> dict[str, Bounds]:
        """What the formulas need, apart from the state."""
        values = {name: np.array(span)[:, None].repeat(len(block), 1) for name, span in self.parameters.items()}
        values["eta"] *= self.formulas.decay(block.t)
        values |= {"t": np.stack([block.t, block.t]).astype(float), "reward": self.rounding.stored(block.reward)}
        return values if block.advice is None else values | {"advice": block.advice}

    @cached_property
    def description(self) -> Description:
        spans = self.bounds if self.is_pinned("eta") else self.parameters
        found: dict[str, Any] = {name: Enclosure.of_floats(*spans[name]) for name in self.fitted}
        if "confidence" in found:
            found["delta"] = ROUGH.div(ROUGH.constant(Setting(self.rule, 1).M.node), ROUGH.exp(found["confidence"]))
        stand_ins: dict[str, Any] = {"gamma": lambda _: 0, "delta": None}
        stated = Description.of(replace(self.rule, **{name: stand_ins[name] for name in found.keys() & stand_ins}), 15)
        if "eta" in found:
            lo, hi = spans["eta"]
            if self.rule.is_schedule and lo <= float(anytime(Setting(self.rule, 1)).value_in(ROUGH)) <= hi:
                stated = replace(stated, rate="anytime")
            if stated.gamma is not None and self.rule.gamma is self.rule.variant.gamma:
                found["gamma"] = ROUGH.mul(stated.gamma, found["eta"])
        return replace(stated, **{name: found[name] for name in found.keys() & {"eta", "gamma", "delta"}})


def models(algorithm: Exp4, shape: LogShape, n: int | None, rounding: Rounding, *, fit: bool) -> Iterator[Model]:
    """What `algorithm` may mean, simplest first. With `fit`, each parameter that it leaves out is free."""
    given = algorithm.parameters
    has = {"eta": True, "gamma": given.variant not in (None, "exp4"), "delta": given.variant == "exp4p"}
    free = [name for name in has if fit and has[name] and getattr(given, name) is None]
    stated = algorithm.with_parameters(**dict.fromkeys(free, "1/2")).rule(n, shape.k, shape.M)
    for rate in _SHAPES if "eta" in free else (stated.rate,):
        rule = replace(stated, rate=rate)
        eta = Batch.of(Setting(rule, 1).eta.value_in(ROUGH))
        if "delta" in free:
            rule = replace(rule, delta=shape.M * exp(-unknown("confidence")))
        choices = [(replace(rule, gamma=lambda _: unknown("gamma")) if "gamma" in free else rule, free)]
        if "gamma" in free and rule.variant.gamma and rule.is_schedule:  # The default γ follows the schedule.
            choices.append((replace(rule, gamma=rule.variant.gamma), [name for name in free if name != "gamma"]))
        for rule, names in choices:
            fitted = tuple("confidence" if name == "delta" else name for name in names)
            spans = {"eta": (float(eta.lo), float(eta.hi))} | {name: (GUESSES[name],) * 2 for name in fitted}
            yield Model(RoundFormulas(rule, shape.is_exp3), rounding, spans, fitted)
