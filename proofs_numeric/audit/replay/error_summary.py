"""What a replay has seen so far: its errors, and whether it could have seen a fault at all."""

import numpy as np

from proofs_numeric.audit.findings import ErrorPoint
from proofs_numeric.audit.logs.round_block import Array
from proofs_numeric.audit.replay.replayed_rounds import ReplayedRounds

MOST_POINTS = 400
TELLING = 20  # A probability that has moved by this many allowances shows how the update works.
VAGUE = 0.1  # An allowance as large as this shows next to nothing.


class ErrorSummary:
    def __init__(self) -> None:
        self.rounds = self.moves = self.vague_rounds = 0
        self.is_telling = False
        self.worst: ErrorPoint | None = None
        self._stride = 1
        self._points: dict[int, ErrorPoint] = {}

    @property
    def series(self) -> tuple[ErrorPoint, ...]:
        """From each run of equally many rounds, the point that is nearest to its allowance."""
        return tuple(self._points.values())

    def add(self, replay: ReplayedRounds) -> None:
        if not (count := replay.done + (replay.is_faulty and not replay.block.is_broken[replay.done])):
            return
        block, forecast = replay.block[:count], replay.forecast[..., :count]
        lo, hi = forecast
        exact = np.where(lo > 0, np.sqrt(lo) * np.sqrt(hi), hi / 2)  # Bounds widen by factors, evenly on both sides.
        is_outside = replay.is_outside[:, :count]
        allowance = np.where(is_outside & (block.logged < exact), exact - lo, (hi - lo) / 2) + block.slack
        is_nearest = is_outside | ~is_outside.any(0)
        is_logged = np.isfinite(block.slack)
        self.rounds += count
        self.moves += int(replay.moves[:count].sum())
        self.vague_rounds += int((np.where(is_logged, allowance, 0).max(0) > VAGUE).sum())
        if not self.is_telling:
            self.is_telling = bool((abs(exact - replay.unmoved[..., :count].mean(0)) > TELLING * allowance).any())

        # A probability that printing or underflow has erased has no relative error worth the name.
        size, distance = np.maximum(exact, np.where(lo > 0, 0, block.logged)), abs(block.logged - exact)
        counts = is_logged & ((allowance < VAGUE * size) | is_outside)
        errors, allowances = np.where(counts, distance / size, 0), np.where(counts, allowance / size, np.inf)
        entry, index = np.unravel_index(errors.argmax(), errors.shape)
        if counts[entry, index] and (self.worst is None or errors[entry, index] > self.worst.error):
            self.worst = ErrorPoint(int(block.t[index]), float(errors[entry, index]), float(allowances[entry, index]))
        nearest = np.where(counts & is_nearest, errors / allowances, -1).argmax(0), np.arange(count)
        self._plot(block.t, errors[nearest], allowances[nearest])

    def _plot(self, t: Array, errors: Array, allowances: Array) -> None:
        while t[-1] > self._stride * MOST_POINTS:
            self._stride *= 2
            points, self._points = self.series, {}
            self._keep(*points)
        runs = (t - 1) // self._stride
        order = np.lexsort((np.where(allowances < np.inf, errors / allowances, -1), runs))
        best = order[np.diff(runs, append=-1) != 0]
        self._keep(
            *(ErrorPoint(int(t[i]), float(errors[i]), float(allowances[i])) for i in best if allowances[i] < np.inf)
        )

    def _keep(self, *points: ErrorPoint) -> None:
        for point in points:
            kept = self._points.setdefault(run := (point.round - 1) // self._stride, point)
            if point.error * kept.allowance > kept.error * point.allowance:
                self._points[run] = point
