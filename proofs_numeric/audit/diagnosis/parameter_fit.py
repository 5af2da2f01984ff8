"""Finding the parameters that a log was made with, and bounds on them.

Gauss–Newton minimises the errors, each in units of its allowance. At the true parameters every such
error is within 1, so they lie within |J⁺|·1 of the minimum, to first order. The fit takes in ever
more rounds and keeps the last that it can explain, so that a later fault does not bend it.
"""

from dataclasses import replace

import numpy as np

from proofs_numeric.audit.logs.round_block import Array, RoundBlock
from proofs_numeric.audit.replay.interval_replay import replay_of
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.replayed_rounds import StateBounds

MOST_STEPS = 24
PATIENCE = 5  # A search that has not halved its worst error in so many steps is going nowhere.
MARGIN = 1.5
USABLE = 0.3  # A probability that is vaguer than this, relatively, is left out.
ENOUGH_ROUNDS, GROWTH = 512, 4
ENOUGH_FOR_A_START = 32  # Later rounds say little more of the first weights than the replay learns from them anyway.
NUDGE, LEAST_NUDGED = 1e-6, 1e-4  # Derivatives are differences over NUDGE × the parameter, or × this if it is less.
OWN_ROUNDING = 2.0**-48  # A change this small is the replay's own rounding.
NEAR_ENOUGH = 10  # Errors within so many allowances are worth pursuing, however slowly they fall.
CONVERGED = 0.01  # The share of the worst error that a step must change.
GREATEST_FACTOR, GREATEST_LEAP = 10, 0.1  # A step may multiply a parameter by the one, or raise it to the other.
TYPICAL_SIZE = 0.03  # Of a parameter other than η, which may be 0.
RESOLVED = 1e-6  # A direction whose singular value is smaller is one that the log says nothing of.
LAST_PLACES, TINY = 1e-15, 1e-300
_LIMITS = {"eta": (0, 1e9), "gamma": (0, 1e9), "confidence": (0.5, 50), "floor": (0, 1), "share": (0, 1)}
_START_LIMITS = (TINY, 1e9)
_RESTARTS: tuple[dict[str, float], ...] = ({}, {"eta": 0.01}, {"eta": 0.3, "gamma": 0.4}, {"eta": 1e-3, "gamma": 1e-3})


def fitted(model: Model, block: RoundBlock, start: StateBounds | None = None, *, all_of: int = 0) -> tuple[Model, bool]:
    """The model with its free parameters fitted, and whether it explains all the rounds that it tried.

    A fit that cannot explain `all_of` the first so many rounds is given up at once.
    """
    best, good, bad = replace(model, bounds={}), 0, len(block) + 1
    enough = ENOUGH_FOR_A_START if all(name.startswith("start") for name in model.fitted) else ENOUGH_ROUNDS
    while model.fitted and good + 1 < bad and bad > min(all_of, len(block)):
        rounds = min(GROWTH * good or 2, len(block)) if bad > len(block) else (good + bad) // 2
        is_pinned = best.is_pinned(*model.fitted)
        is_settled = (is_pinned and good >= 2 * len(model.fitted)) or not {"eta", "gamma"} & set(model.fitted)
        guesses = (
            np.array([restart.get(name, (model if restart else best).parameters[name][0]) for name in model.fitted])
            for restart in (_RESTARTS[:1] if is_settled else _RESTARTS)
        )
        if better := next(filter(None, (_gauss_newton(best, start, block[:rounds], guess) for guess in guesses)), None):
            best, good = better, rounds
            if is_pinned and good >= max(enough, all_of):
                break
        else:
            bad = rounds
            if is_pinned and GROWTH * good >= max(enough, GROWTH * all_of):  # More rounds would add little.
                break
    return best, bad > len(block)


def _gauss_newton(model: Model, start: StateBounds | None, block: RoundBlock, theta: Array) -> Model | None:
    is_eta = np.array(model.fitted) == "eta"
    is_mixed = model.rule.variant.mixes_uniformly
    limits = dict.fromkeys(model.fitted, _START_LIMITS) | _LIMITS
    limits |= {"gamma": (0, 1 - 1e-9)} if is_mixed else {}
    floor, ceiling = np.transpose([limits[name] for name in model.fitted])
    precision = block.slack / (block.logged - block.slack).clip(0)
    worst: list[float] = []
    for _ in range(MOST_STEPS):
        exact, spread = _forecast(_at(model, theta), start, block)
        nudges = np.diag(NUDGE * np.maximum(theta, np.where(is_eta, 0, LEAST_NUDGED)))
        changes = np.stack([_forecast(_at(model, theta + nudge), start, block)[0] - exact for nudge in nudges], -1)
        changes[abs(changes) < OWN_ROUNDING] = 0
        allowance = spread + precision
        usable = (allowance < USABLE) & np.isfinite(changes).all(-1)
        jacobian = changes[usable] / nudges.sum(0) / allowance[usable, None]
        errors = (np.log(block.logged) - exact)[usable] / allowance[usable]
        step = _step(jacobian, errors, theta, is_eta, floor, ceiling)
        worst.append(abs(errors).max(initial=0))
        is_stuck = len(worst) > PATIENCE and min(worst[-PATIENCE:]) > max(min(worst[:-PATIENCE]) / 2, NEAR_ENOUGH)
        if is_stuck or abs(jacobian @ step).max(initial=0) <= CONVERGED * max(worst[-1], 1):
            break
        if is_mixed and model.fitted[:2] == ("eta", "gamma"):  # P moves with η (1 − γ), so keep that on its line.
            kept = theta[0] + step[0] * (1 - theta[1]) / (1 - theta[1] - step[1])
            step[0] = np.clip(kept, theta[0] / GREATEST_FACTOR, theta[0] * GREATEST_FACTOR) - theta[0]
        theta = theta + step
    inverse, leverage, is_resolved = _least_squares(jacobian)
    if (abs(errors) > 1 + leverage).any() or 2 * usable.sum() < (precision < USABLE).sum():
        return None
    radius = np.where(is_resolved, MARGIN * abs(inverse).sum(1) + LAST_PLACES * theta, np.inf)
    bounds = {}
    for name, x, r in zip(model.fitted, theta, radius, strict=True):
        # Rounding piles up, so a fit to fewer rounds can be the sharper one. The truth is in both.
        lo, hi = model.bounds.get(name, limits[name])
        lo, hi = (lo, hi) if lo <= x <= hi else limits[name]
        bounds[name] = (max(x - r, lo), min(x + r, hi))
    return replace(_at(model, theta), bounds=bounds)


def _step(jacobian: Array, errors: Array, theta: Array, is_eta: Array, floor: Array, ceiling: Array) -> Array:
    """A step that stays near, and does not wander in directions that the errors hardly depend on."""
    least = np.maximum(is_eta * theta / GREATEST_FACTOR, floor) - theta
    most = np.minimum(np.maximum(GREATEST_FACTOR * theta, GREATEST_LEAP), (theta + ceiling) / 2) - theta
    jacobian = np.vstack([jacobian, np.diag(1 / np.where(is_eta, theta, theta + TYPICAL_SIZE))])
    errors = np.append(errors, 0 * theta)
    step: Array = (aim := _least_squares(jacobian)[0] @ errors).clip(least, most)
    if (is_free := step == aim).any() and not is_free.all():  # The others make up for one that is held back.
        step[is_free] += _least_squares(jacobian[:, is_free])[0] @ (errors - jacobian @ step)
    return step.clip(least, most)


def _at(model: Model, theta: Array) -> Model:
    return model.with_parameters(**{name: (x, x) for name, x in zip(model.fitted, theta, strict=True)})


def _forecast(model: Model, start: StateBounds | None, block: RoundBlock) -> tuple[Array, Array]:
    """The logarithm of each probability, and half the width of its bounds."""
    lo, hi = np.log(replay_of(model, start, block, narrowing=False).forecast)
    return (lo + hi) / 2, (hi - lo) / 2


def _least_squares(jacobian: Array) -> tuple[Array, Array, Array]:
    """J⁺, a bound on how far errors within 1 can move each residual, and which parameters J resolves."""
    sizes = np.maximum(np.linalg.norm(jacobian, axis=0), TINY)
    left, values, right = np.linalg.svd(jacobian / sizes, full_matrices=False)
    left, values, right = left[:, kept := values > RESOLVED], values[kept], right[kept]
    inverse = (right.T / values) @ left.T / sizes[:, None]
    return inverse, abs(left) @ abs(left).sum(0), (right**2).sum(0) > 1 - RESOLVED
