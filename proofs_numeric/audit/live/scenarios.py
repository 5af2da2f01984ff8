"""The runs that a live audit plays. Each is a function of a `AdapterRun`, and of the model fitted so far."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product

import numpy as np

from proofs_numeric.audit.live.adapter_run import AdapterRun
from proofs_numeric.audit.logs.round_block import Array
from proofs_numeric.audit.replay.model import Model

Scenario = Callable[[AdapterRun], None]

MOST_PATHS = 32
SHORT, MEDIUM = 300, 2_000
PAST_UNDERFLOW = 1.1  # A weight is 0.0 by then, in either dtype.
FURTHER_DOWN = 15  # And it is pushed so much further, in its logarithm.
RARE_ADVICE_ROUNDS = 24  # The advice gets 10 times rarer every two rounds.
RARE_LOSS, GREATEST_RARE_LOSS = 5, 0.9  # A rare action loses so many times its probability, up to this.
REWARD_STEPS = 4
SKEW, LEAST_ADVICE = 3, 0.01  # Random advice is uniform numbers to this power, plus this, normalised.
LATEST, MISSING = 5, 0.1  # Of the late rewards, this share never comes.


def random_rounds(run: AdapterRun, rounds: int = SHORT) -> None:
    for _ in range(min(rounds, run.n)):
        run.offer(_dense(run))
        run.play(run.random.random(run.shape.k).tolist())


def late_rewards(run: AdapterRun) -> None:
    """Out of order, and some never. Only an update that is told whose reward it gets can follow."""
    for _ in range(min(SHORT, run.n)):
        run.offer(_dense(run))
        wait = math.inf if run.random.random() < MISSING else int(run.random.integers(LATEST + 1))
        run.play(run.random.random(run.shape.k).tolist(), wait=wait)


def hard_scenarios(model: Model, n: int, *, is_first: bool, is_last: bool) -> Iterator[tuple[str, Scenario]]:
    """Short ones first. Each long one is played on one shape only: the first or the last."""
    k = model.rule.k
    for path in islice(product(range(k), repeat=max(int(math.log(MOST_PATHS, k)), 1)), max(MOST_PATHS, k)):
        yield "the paths of a small instance", partial(_path, path)
    if not model.formulas.shape.is_exp3:
        yield "unsupported actions", _unsupported
        yield "rare advice", _rare_advice
    yield "rare actions", _rare_actions
    yield "equal rewards", _equal_rewards
    if is_last:
        yield "a long random run", partial(random_rounds, rounds=n)
    if is_first:
        yield "a one-sided run", partial(_one_sided, model)
        yield "a reversal of the best expert", partial(_reversal, model)


def _path(path: tuple[int, ...], run: AdapterRun) -> None:
    instance = np.random.default_rng(0)
    for action in (*path, None)[: run.n]:  # One more round shows the last update.
        run.offer(_dense(run, instance))
        run.play((instance.integers(REWARD_STEPS + 1, size=run.shape.k) / REWARD_STEPS).tolist(), action)


def _unsupported(run: AdapterRun) -> None:
    for t in range(min(SHORT, run.n)):
        advice = _dense(run)
        advice[:, t % run.shape.k] *= t % 3 == 2
        run.offer(advice / advice.sum(1, keepdims=True))
        run.play(run.random.random(run.shape.k).tolist())


def _rare_advice(run: AdapterRun) -> None:
    for t in range(min(RARE_ADVICE_ROUNDS, run.n)):
        advice = _dense(run)
        advice[:, 0] *= 1 if t % 2 else 10.0 ** -(t // 2)  # An ordinary round then shows what the rare one did.
        run.offer(advice / advice.sum(1, keepdims=True))
        run.play([0.5] * run.shape.k, None if t % 2 else 0)


def _rare_actions(run: AdapterRun) -> None:
    for t in range(min(MEDIUM, run.n)):
        P = run.offer(_votes(run))
        possible = [action for action in range(run.shape.k) if run.can_force(action)]
        rarest = min(possible, key=P.__getitem__, default=None)
        # The loss is small enough to leave the action in reach, and rarer, for many rounds.
        loss = 0.5 if rarest is None else min(RARE_LOSS * P[rarest], GREATEST_RARE_LOSS)
        run.play([1 - loss if action == rarest else 1 for action in range(run.shape.k)], rarest if t % 2 else None)


def _equal_rewards(run: AdapterRun) -> None:
    for _ in range(min(MEDIUM, run.n)):
        run.offer(_votes(run))
        run.play([1] * run.shape.k)


def _one_sided(model: Model, run: AdapterRun) -> None:
    """A third of the horizon, or more if raw weights would overflow later, and yet within it."""
    advice, overflow = _votes(run), model.rounding.underflow / model.eta
    needed = min(int(PAST_UNDERFLOW * overflow) + SHORT, run.n) if overflow < run.n else 0
    for _ in range(max(needed, run.n // 3)):
        run.offer(advice)
        run.play([1] + [0] * (run.shape.k - 1))


def _reversal(model: Model, run: AdapterRun) -> None:
    """The last action loses until its weight has just underflowed, and then wins until that weight is back."""
    advice, last, eta = _votes(run), run.shape.k - 1, model.eta
    depth, rounds = PAST_UNDERFLOW * model.rounding.underflow + FURTHER_DOWN, run.n // 3
    is_mixed, behind = "mixing" in model.rule.variant.departs, 0.0
    while behind < depth and len(run.records) < rounds:
        P = run.offer(advice)
        if is_mixed or not run.can_force(last):
            run.play([1] * last + [0], len(run.records) % last)
            behind += eta / last if is_mixed or not run.is_forceable else depth
        else:  # Steer to the probability at which one more loss goes all the way.
            p, ledge = P[last], eta / depth
            loss = min(depth * p / eta if p < ledge else p * math.log(2 * p / ledge) / eta, 1)
            run.play([1] * last + [1 - loss], last)
    for t in range(min(int(3 * last * depth / eta), rounds)):
        P = run.offer(advice)
        run.play([0] * last + [1], last if is_mixed and t % 2 else None)
        if P[last] > 0.5:
            return


def _dense(run: AdapterRun, random: np.random.Generator | None = None) -> Array:
    weights = (random or run.random).random((run.shape.M, run.shape.k)) ** SKEW + LEAST_ADVICE
    advice: Array = weights / weights.sum(1, keepdims=True)
    return advice


def _votes(run: AdapterRun) -> Array:
    """Each expert backs one action, and the last expert alone backs the last."""
    k, M = run.shape.k, run.shape.M
    return np.eye(k)[[*(m % (k - 1) for m in range(M - 1)), k - 1]]
