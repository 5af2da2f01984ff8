"""Bounds on the ratios of the experts' weights, carried forward and narrowed by what was logged.

`gaps[m, j]` is an upper bound on log(w_m / w_j), and so `−gaps[j, m]` is a lower one. Each round
takes the least of it and of what the log shows, then adds to it. Such a recurrence is a running
minimum, so a whole block is done at once. What the log shows depends in turn on the gaps; every
pass is sound, and a few passes get nearly all that going round by round would.
"""

import numpy as np

from proofs_numeric.audit.logs.round_block import Array, Bounds


def carried(start: Array, growth: Array, seen: Array | None = None) -> Array:
    """The gaps before each round and after the last, where next = min(gaps, seen) + growth."""
    total = np.concatenate([np.zeros_like(growth[..., :1]), growth.cumsum(-1)], -1)
    if seen is None:
        gaps: Array = total + start[..., None]
    else:
        offsets = np.where(total[..., :-1] < np.inf, seen - total[..., :-1], np.inf)
        gaps = total + np.fmin.accumulate(np.concatenate([start[..., None], offsets], -1), -1)
    gaps[np.isnan(gaps)] = np.inf
    gaps[np.diag_indices(len(start))] = 0
    return gaps


def gaps_of(deficits: Bounds) -> Array:
    """The gaps that bounds on each −log w_m imply."""
    gaps = np.nan_to_num(deficits[1][None] - deficits[0][:, None], nan=np.inf, posinf=np.inf, neginf=np.inf)
    gaps[np.diag_indices(len(gaps))] = 0
    return np.asarray(gaps)


def behind_leader(gaps: Array) -> Bounds:
    """log(w_leader / w_m), for whichever expert is most surely near the lead in each round."""
    leader, rounds = gaps.max(0).argmin(0), np.arange(gaps.shape[-1])
    return np.stack([-gaps[:, leader, rounds], gaps[leader, :, rounds].T])


def widths(gaps: Array) -> Array:
    """Negative where no ratio is left."""
    return np.asarray(gaps + gaps.swapaxes(0, 1))
