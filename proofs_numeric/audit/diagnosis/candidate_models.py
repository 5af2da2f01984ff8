"""The models that a log may be held against: each dtype, numbering of the actions and fit of the parameters."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, product
from operator import add

import numpy as np

from exp4_exact import Exp4, InputError
from proofs_numeric.audit.diagnosis.parameter_fit import fitted
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.logs.round_block import RoundBlock, first
from proofs_numeric.audit.replay.allowance import DOUBLE, SINGLE, Rounding
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import Model, models

MOST_FITTED_BLOCKS = 16
FLOAT32_DIGITS = 9  # No more are needed to print a float32, so no more can show that a number is one.


def likely_roundings(log: Log) -> list[Rounding]:
    """What the logged probabilities suggest, the likeliest first."""
    log.head()
    if log.precision.digits <= FLOAT32_DIGITS:
        return [DOUBLE, SINGLE]
    return [SINGLE if log.precision.may_be_float32 else DOUBLE]


class CandidateModels:
    """Trying a reading sets the log's `first_action` to suit it."""

    def __init__(self, log: Log, n: int | None, roundings: Sequence[Rounding]):
        self._log, self._n, self.roundings = log, n, roundings

    def best(self, algorithm: Exp4, fit: bool) -> LogReplay:
        """The first reading that matches, or else the one that matches longest."""
        tried = []
        for model in self.of(algorithm, fit):
            log_replay = LogReplay(model, self._log.blocks())
            if log_replay.reach == np.inf:
                return log_replay
            tried.append((log_replay, self._log.first_action))
        # A coarser dtype always lasts a little longer; it is the better reading only if it lasts far longer.
        best, self._log.first_action = max(
            tried, key=lambda each: (each[0].reach + 1) * (2 if each[0].model.rounding == self.roundings[0] else 1)
        )
        if best.model.rounding == SINGLE:  # That settles it, and other algorithms need not be tried in float64.
            self.roundings = [SINGLE]
        return best

    def of(self, algorithm: Exp4, fit: bool, all_of: int = 0) -> Iterator[Model]:
        """A fit is given up once it cannot explain `all_of` the first so many rounds."""
        log, n = self._log, self._horizon(algorithm, fit)
        for rounding, first_action in product(self.roundings, log.possible_first_actions):
            log.first_action = first_action
            for model in models(algorithm, log.shape, n, rounding, fit=fit):
                found, explains = self._fitted(model, all_of)
                yield found
                if model.fitted and (explains or found.is_pinned(*model.fitted)):
                    yield found.with_parameters(**found.bounds)

    def _horizon(self, algorithm: Exp4, fit: bool) -> int | None:
        """Counting the rounds takes a pass over the log, so it is done only for a formula that uses n."""
        try:
            next(models(algorithm, self._log.shape, self._n, self.roundings[0], fit=fit)).formulas.losses(0)
        except InputError:
            return self._n or self._log.rounds
        return self._n

    def _fitted(self, model: Model, all_of: int) -> tuple[Model, bool]:
        found, explains = fitted(model, _sound(head := self._log.head()), all_of=all_of)
        if explains and not found.is_pinned("eta") and len(head) == self._log.block_rounds:
            return fitted(model, _sound(reduce(add, islice(self._log.blocks(), MOST_FITTED_BLOCKS))), all_of=all_of)
        return found, explains


def _sound(block: RoundBlock) -> RoundBlock:
    return block[: first(block.is_broken)]
