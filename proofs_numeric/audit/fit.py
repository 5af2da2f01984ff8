"""Finding the parameters that a log was made with, and bounds on them.

Gauss–Newton minimises the errors, each in units of its allowance. At the true parameters every such
error is within 1, so they lie within |J⁺|·1 of the minimum, to first order. The fit takes in ever
more rounds and keeps the last that it can explain, so that a later fault does not bend it.
"""

from dataclasses import replace

import numpy as np

from exp4_exact.variants import uniform_mixing
from proofs_numeric.audit.block import Array, Block
from proofs_numeric.audit.model import Model
from proofs_numeric.audit.replay import State, Stretch

MOST_STEPS = 30
MARGIN = 1.5
USABLE = 0.3  # A probability that is vaguer than this, relatively, is left out.
ENOUGH_ROUNDS = 512
MOST_CONFIDENCE = 50
_RESTARTS: tuple[dict[str, float], ...] = ({}, {"eta": 0.3, "gamma": 0.4}, {"eta": 1e-3, "gamma": 1e-3})


def fitted(model: Model, block: Block, start: State | None = None, *, all_of: int = 0) -> tuple[Model, bool]:
    """The model with its free parameters fitted, and whether the fit ran out of rounds.

    A fit that cannot explain `all_of` the first so many rounds is given up at once.
    """
    start = start or State.initial(model.rule.M)
    best, good, bad = replace(model, bounds={}), 0, len(block) + 1
    while model.fitted and good + 1 < bad and bad > min(all_of, len(block)):
        rounds = min(4 * good or 2, len(block)) if bad > len(block) else (good + bad) // 2
        is_pinned = best.is_pinned(*model.fitted)
        guesses = (
            np.array([restart.get(name, best.parameters[name][0]) for name in model.fitted])
            for restart in (_RESTARTS[:1] if is_pinned else _RESTARTS)
        )
        if better := next(filter(None, (_solved(best, start, block[:rounds], guess) for guess in guesses)), None):
            best, good = better, rounds
            if is_pinned and good >= max(ENOUGH_ROUNDS, all_of):
                break
        else:
            bad = rounds
    return best, good == len(block)


def _solved(model: Model, start: State, block: Block, theta: Array) -> Model | None:
    is_eta = np.array(model.fitted) == "eta"
    greatest = {"confidence": MOST_CONFIDENCE, "gamma": 1 if model.rule.variant.mixing is uniform_mixing else np.inf}
    ceiling = [greatest.get(name, np.inf) for name in model.fitted]
    printing = block.slack / (block.logged - block.slack).clip(0)
    for _ in range(MOST_STEPS):
        exact, spread = _forecast(_at(model, theta), start, block)
        nudges = np.diag(1e-6 * np.maximum(theta, np.where(is_eta, 0, 1e-4)))
        changes = np.stack([_forecast(_at(model, theta + nudge), start, block)[0] - exact for nudge in nudges], -1)
        changes[abs(changes) < 2.0**-48] = 0  # That is the replay's own rounding.
        allowance = spread + printing
        usable = (allowance < USABLE) & np.isfinite(changes).all(-1)
        jacobian = changes[usable] / nudges.sum(0) / allowance[usable, None]
        errors = (np.log(block.logged) - exact)[usable] / allowance[usable]
        inverse, leverage, is_resolved = _least_squares(jacobian)
        moved = np.clip(theta + inverse @ errors, is_eta * theta / 10, np.minimum(np.maximum(10 * theta, 0.1), ceiling))
        if abs(jacobian @ (moved - theta)).max(initial=0) <= 1e-3 * max(abs(errors).max(initial=0), 1):
            break
        theta = moved
    if (abs(errors) > 1 + leverage).any() or 2 * usable.sum() < (printing < USABLE).sum():
        return None
    radius = np.where(is_resolved, MARGIN * abs(inverse).sum(1) + 1e-15 * theta, np.inf)
    bounds = {}
    for name, x, r in zip(model.fitted, theta, radius, strict=True):
        # Rounding piles up, so a fit to fewer rounds can be the sharper one. The truth is in both.
        lo, hi = model.bounds.get(name, (0.0, np.inf))
        bounds[name] = (max(x - r, lo), min(x + r, hi)) if lo <= x <= hi else (max(x - r, 0.0), x + r)
    return replace(_at(model, theta), bounds=bounds)


def _at(model: Model, theta: Array) -> Model:
    return model.with_parameters(**{name: (x, x) for name, x in zip(model.fitted, theta, strict=True)})


def _forecast(model: Model, start: State, block: Block) -> tuple[Array, Array]:
    """The logarithm of each probability, and half the width of its bounds."""
    lo, hi = np.log(Stretch(model, start, block, narrowing=False).forecast)
    return (lo + hi) / 2, (hi - lo) / 2


def _least_squares(jacobian: Array) -> tuple[Array, Array, Array]:
    """J⁺, a bound on how far errors within 1 can move each residual, and which parameters J resolves."""
    sizes = np.maximum(np.linalg.norm(jacobian, axis=0), 1e-300)
    left, values, right = np.linalg.svd(jacobian / sizes, full_matrices=False)
    left, values, right = left[:, kept := values > 1e-6], values[kept], right[kept]
    inverse = (right.T / values) @ left.T / sizes[:, None]
    return inverse, abs(left) @ abs(left).sum(0), (right**2).sum(0) > 1 - 1e-6
