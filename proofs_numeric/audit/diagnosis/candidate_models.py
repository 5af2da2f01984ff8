"""The models that a log may be held against: each dtype, numbering of the actions and fit of the parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice, product
from operator import add

import numpy as np

from exp4_exact import InputError
from proofs_numeric.audit.diagnosis.identification import likely_start
from proofs_numeric.audit.diagnosis.parameter_fit import fitted
from proofs_numeric.audit.diagnosis.rule_family import FamilyMember
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.logs.round_block import RoundBlock, first
from proofs_numeric.audit.replay.allowance import DOUBLE, SINGLE, Rounding
from proofs_numeric.audit.replay.interval_replay import shows_start
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import Model, StatedAlgorithm, models

MOST_FITTED_BLOCKS = 16
FLOAT32_DIGITS = 9  # No more are needed to print a float32, so no more can show that a number is one.
FEW_VALUES = 3  # So few probabilities, such as 0.5 throughout, may all be float32s by chance.
FAR_LONGER = 2
LEAST_START = 1e-12


def likely_roundings(log: Log) -> list[Rounding]:
    """What the logged probabilities suggest, the likeliest first."""
    head = sound_rounds(log.head())
    is_constant = log.precision.may_be_float32 and len(np.unique(head.logged[np.isfinite(head.slack)])) <= FEW_VALUES
    if log.precision.digits <= FLOAT32_DIGITS or is_constant:
        return [DOUBLE, SINGLE]
    return [SINGLE if log.precision.may_be_float32 else DOUBLE]


def sound_rounds(block: RoundBlock) -> RoundBlock:
    """The rounds before the first that is wrong whatever the algorithm."""
    return block[: first(block.is_broken)]


class CandidateModels:
    """Trying a model sets the log's `first_action` to suit it."""

    def __init__(self, log: Log, roundings: Sequence[Rounding]):
        self._log, self.roundings = log, roundings

    def best(self, stated: StatedAlgorithm, guess: FamilyMember | None = None) -> LogReplay:
        """The first model that matches, or else the one that matches longest. `guess` has likely first weights."""
        tried = []
        for model in self._models(stated, guess):
            replay = LogReplay(model, self._log.blocks())
            if replay.reach == np.inf:
                return replay
            tried.append((replay, self._log.first_action))

        def merit(replay: LogReplay) -> float:
            """More lenient rounding always lasts a little longer, so it counts only if it lasts far longer."""
            is_preferred = replay.model.rounding == self.roundings[0] and replay.is_mismatch
            return (replay.summary.rounds + 1) * (FAR_LONGER if is_preferred else 1)

        best, self._log.first_action = max(tried, key=lambda each: merit(each[0]))
        if best.model.rounding.dtype == SINGLE.dtype:  # That settles it for any other algorithm.
            self.roundings = [SINGLE]
        return best

    def _models(self, stated: StatedAlgorithm, guess: FamilyMember | None) -> Iterator[Model]:
        log, lenient, meanings = self._log, [], self._meanings(stated)
        for rounding, first_action in product(self.roundings, log.possible_first_actions):
            log.first_action = first_action
            for model in (replace(meaning, rounding=rounding) for meaning in meanings):
                if stated.fit_prior and not shows_start(model, log.head()):
                    model = self._with_start(model, guess or self._guessed_start(model))
                found, explains = self._fitted(model)
                yield found
                if model.fitted and (explains or found.is_pinned(*model.fitted)):
                    yield (found := found.with_parameters(**found.bounds))
                if model.rule.stores_weights and not model.formulas.is_additive:
                    lenient.append((replace(found, rounding=replace(rounding, is_rescaled=False)), first_action))
        for model, log.first_action in lenient:
            yield model

    def _meanings(self, stated: StatedAlgorithm) -> list[Model]:
        """Counting the rounds takes a pass over the log, so it is done only for a formula that uses n."""
        try:
            found = list(models(stated, self._log, self.roundings[0]))
            found[0].formulas.trace()
        except InputError:
            if stated.n:
                raise
            return self._meanings(replace(stated, n=self._log.rounds))
        return found

    def _guessed_start(self, model: Model) -> FamilyMember:
        """The regression finds its way from afar better than the fit does, and need only come near."""
        opening = sound_rounds(next(model.timed([self._log.head()])))
        return likely_start(opening.take(slice(None)), model.rule.k, model.rounding, model.timing)

    @staticmethod
    def _with_start(model: Model, guess: FamilyMember) -> Model:
        """The first weights become parameters, in units of the heaviest."""
        log_prior = model.formulas.log_prior
        weights = guess.first_weights(model.rule.M) / (1 if log_prior is None else np.exp(log_prior))
        start = {f"start {m}": max(float(weight), LEAST_START) for m, weight in enumerate(weights / weights.max())}
        free = tuple(name for m, name in enumerate(start) if m != weights.argmax())
        return replace(model.with_parameters(**{name: (x, x) for name, x in start.items()}), fitted=model.fitted + free)

    def _fitted(self, model: Model) -> tuple[Model, bool]:
        if not model.fitted:
            return model, True
        found, explains = fitted(model, sound_rounds(next(model.timed([head := self._log.head()]))))
        if explains and not found.is_pinned("eta") and len(head) == self._log.block_rounds:
            return fitted(model, sound_rounds(reduce(add, islice(model.timed(self._log.blocks()), MOST_FITTED_BLOCKS))))
        return found, explains
