"""An algorithm with bounds on its parameters, computed in some dtype: what a log is held against."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exp4_exact import Enclosure, Exp4, Matrix, exp, sqrt
from exp4_exact.arithmetic.batch import Batch
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.description import Description
from exp4_exact.reading.rows import Advice
from exp4_exact.round import Rate, Rule
from exp4_exact.stages import Setting
from exp4_exact.variants import anytime
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.logs.round_block import Bounds, RoundBlock
from proofs_numeric.audit.logs.timing import Timing
from proofs_numeric.audit.replay.allowance import Rounding
from proofs_numeric.audit.replay.interval_formulas import unknown
from proofs_numeric.audit.replay.round_formulas import RoundFormulas

Span = tuple[float, float]

# Where a fit starts. exp4p's δ is fitted as log(M/δ), on which the bonus depends more gently.
GUESSES = {"eta": 0.01, "gamma": 0.05, "confidence": 4.0, "share": 0.01}
PINNED_ETA, PINNED_OTHER = 0.2, 0.1  # Bounds narrower than these are fit to replay with. η's is relative.
DESCRIBED_DIGITS = 15
EARLIER_ROUNDS = 10_000  # How many may have come before a log that starts anywhere, unless it or the horizon says.

_RATE_SHAPES: tuple[Rate, ...] = (lambda _: 1, lambda r: 1 / sqrt(r.t))


@dataclass(frozen=True)
class StatedAlgorithm:
    """What the code is said to be. With `fit`, each parameter that `algorithm` leaves out is free.

    That excepts an η which the variant ties to a stated γ, unless `fit_eta`. With `fit_prior`, the log may start
    from any weights. `n` is the horizon, if it is not the log's length.
    """

    algorithm: Exp4
    timing: Timing = field(default_factory=Timing)
    n: int | None = None
    fit: bool = True
    fit_eta: bool = False
    fit_prior: bool = False

    @property
    def free(self) -> list[str]:
        given, variant = self.algorithm.parameters, self.algorithm.variant
        is_tied = variant.rate_follows_gamma and given.gamma is not None
        has = {"eta": not is_tied, "gamma": variant.has_gamma} | dict.fromkeys(sorted(variant.needs), True)
        left_out = [name for name in has if self.fit and has[name] and getattr(given, name) is None]
        return list(dict.fromkeys(["eta"] * self.fit_eta + left_out))


@dataclass(frozen=True)
class Model:
    """`parameters` has η of round 1, and whichever others are `fitted`. `bounds` hold the true values of those.

    If `earlier_rounds` is given, the log may start from any weights, after at most so many rounds. Unless the log
    shows those weights, they are the parameters "start 0", "start 1", ….
    """

    formulas: RoundFormulas
    rounding: Rounding
    timing: Timing
    first_advice: Advice
    parameters: Mapping[str, Span]
    fitted: tuple[str, ...] = ()
    bounds: Mapping[str, Span] = field(default_factory=dict)
    earlier_rounds: int | None = None

    def is_pinned(self, *names: str) -> bool:
        """Whether these parameters are stated, or else bounded well enough to replay with."""
        spans = {name: self.bounds.get(name, (0, np.inf)) for name in names if name in self.fitted}
        return all(
            hi - lo < (PINNED_ETA * lo if name == "eta" else PINNED_OTHER + 2 * lo) for name, (lo, hi) in spans.items()
        )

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

    def timed(self, blocks: Iterable[RoundBlock]) -> Iterator[RoundBlock]:
        """A log's blocks, with the rewards that are applied in them.

        One that starts anywhere is taken up once the rewards from before it have all been applied.
        """
        skipped = None
        for block in self.timing.with_feedback(blocks):
            if skipped is None:
                waits = (block.applied - block.t)[np.isfinite(block.applied)]
                pending = max(self.timing.due(block.t[0] - 1) - block.t[0] + 1, waits.max(initial=0))
                skipped = 0 if self.earlier_rounds is None else min(int(pending), len(block) - 1)
                block = block[skipped:]
            yield block

    def inputs(self, block: RoundBlock) -> dict[str, Bounds]:
        """What the formulas need, apart from the state."""
        values = {name: np.array(span)[:, None].repeat(len(block), 1) for name, span in self.parameters.items()}
        values |= {name: np.stack([each, each]) for name, each in self.formulas.schedules(block.t).items()}
        values["eta"] *= values["decay"]
        values |= {"t": np.stack([block.t, block.t]).astype(float), "reward": self.rounding.stored(block.reward)}
        return values if block.advice is None else values | {"advice": block.advice}

    @cached_property
    def description(self) -> Description:
        spans = self.bounds if self.is_pinned("eta") else self.parameters
        found: dict[str, Any] = {
            name: Enclosure.of_floats(*spans.get(name, self.parameters[name])) for name in self.fitted
        }
        if "confidence" in found:
            found["delta"] = ROUGH.div(Fraction(self.rule.M), ROUGH.exp(found["confidence"]))
        stand_ins: dict[str, Any] = {"gamma": lambda _: 0, "delta": None, "share": None}
        rule = replace(self.rule, **{name: stand_ins[name] for name in found.keys() & stand_ins})
        stated = Description.of(rule, DESCRIBED_DIGITS, self.first_advice)
        if "eta" in found:
            lo, hi = spans["eta"]
            if rule.is_schedule and lo <= float(anytime(Setting(rule, 1)).value_in(ROUGH)) <= hi:
                stated = replace(stated, rate="anytime")
            if stated.gamma is not None and rule.gamma is rule.variant.gamma:
                found["gamma"] = ROUGH.mul(stated.gamma, found["eta"])
        return replace(stated, **{name: found[name] for name in found.keys() & {"eta", *stand_ins}})


def models(stated: StatedAlgorithm, log: Log, rounding: Rounding) -> Iterator[Model]:
    """What the stated algorithm may mean, simplest first."""
    free, shape, advice = stated.free, log.shape, log.head().advice
    rows = np.eye(shape.k) if advice is None else advice[..., 0].mean(0)
    first_advice = tuple(tuple(map(Fraction, row)) for row in rows.tolist())
    with_stand_ins = stated.algorithm.with_parameters(**dict.fromkeys(free, "1/2")).rule(stated.n, shape.k, shape.M)
    earlier = (0 if log.first_round > 1 else max(stated.n or 0, EARLIER_ROUNDS)) if stated.fit_prior else None
    for rate in _RATE_SHAPES if "eta" in free else (with_stand_ins.rate,):
        rule = replace(with_stand_ins, rate=rate)
        eta = Batch.of(Setting(rule.traced, 1, Matrix(first_advice)).eta.value_in(ROUGH))
        if "delta" in free:
            rule = replace(rule, delta=shape.M * exp(-unknown("confidence")))
        if "share" in free:
            rule = replace(rule, share=unknown("share"))
        choices = [(replace(rule, gamma=lambda _: unknown("gamma")) if "gamma" in free else rule, free)]
        if "gamma" in free and rule.variant.gamma and rule.is_schedule:  # The default γ follows the schedule.
            choices.append((replace(rule, gamma=rule.variant.gamma), [name for name in free if name != "gamma"]))
        for rule, names in choices:
            fitted = tuple("confidence" if name == "delta" else name for name in names)
            spans = {"eta": (float(eta.lo), float(eta.hi))} | {name: (GUESSES[name],) * 2 for name in fitted}
            formulas = RoundFormulas(rule, shape, stated.timing != Timing() or log.has_own_timing)
            yield Model(formulas, rounding, stated.timing, first_advice, spans, fitted, earlier_rounds=earlier)
