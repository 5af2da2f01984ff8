"""The runs that a live audit plays. Each is a function of a `Game`, and of the model fitted so far."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product

import numpy as np

from exp4_exact.variants import no_mixing
from proofs_numeric.audit.live.adapter_run import Game
from proofs_numeric.audit.logs.round_block import Array
from proofs_numeric.audit.replay.model import Model

Scenario = Callable[[Game], None]

MOST_PATHS = 32
SHORT, MEDIUM = 300, 2_000
PAST_UNDERFLOW = 1.1  # A weight is 0.0 by then, in either dtype.


def random_rounds(game: Game, rounds: int = SHORT) -> None:
    for _ in range(min(rounds, game.n)):
        game.offer(_dense(game))
        game.play(game.random.random(game.shape.k).tolist())


def hard_scenarios(model: Model, n: int, *, is_first: bool, is_last: bool) -> Iterator[tuple[str, Scenario]]:
    """Short ones first. Each long one is played on one shape only: the first or the last."""
    k = model.rule.k
    for path in islice(product(range(k), repeat=max(int(math.log(MOST_PATHS, k)), 1)), max(MOST_PATHS, k)):
        yield "the paths of a small instance", partial(_path, path)
    if not model.formulas.is_exp3:
        yield "unsupported actions", _unsupported
        yield "rare advice", _rare_advice
    yield "rare actions", _rare_actions
    yield "equal rewards", _equal_rewards
    if is_last:
        yield "a long random run", partial(random_rounds, rounds=n)
    if is_first:
        yield "a one-sided run", partial(_one_sided, model)
        yield "a reversal of the best expert", partial(_reversal, model)


def _path(path: tuple[int, ...], game: Game) -> None:
    instance = np.random.default_rng(0)
    for action in (*path, None)[: game.n]:  # One more round shows the last update.
        game.offer(_dense(game, instance))
        game.play((instance.integers(0, 5, game.shape.k) / 4).tolist(), action)


def _unsupported(game: Game) -> None:
    for t in range(min(SHORT, game.n)):
        advice = _dense(game)
        advice[:, t % game.shape.k] *= t % 3 == 2
        game.offer(advice / advice.sum(1, keepdims=True))
        game.play(game.random.random(game.shape.k).tolist())


def _rare_advice(game: Game) -> None:
    for t in range(min(24, game.n)):
        advice = _dense(game)
        advice[:, 0] *= 1 if t % 2 else 10.0 ** -(t // 2)  # An ordinary round then shows what the rare one did.
        game.offer(advice / advice.sum(1, keepdims=True))
        game.play([0.5] * game.shape.k, None if t % 2 else 0)


def _rare_actions(game: Game) -> None:
    for t in range(min(MEDIUM, game.n)):
        P = game.offer(_votes(game))
        possible = [action for action in range(game.shape.k) if game.can_force(action)]
        rarest = min(possible, key=P.__getitem__, default=None)
        # The loss is small enough to leave the action in reach, and rarer, for many rounds.
        loss = 0.5 if rarest is None else min(5 * P[rarest], 0.9)
        game.play([1 - loss if action == rarest else 1 for action in range(game.shape.k)], rarest if t % 2 else None)


def _equal_rewards(game: Game) -> None:
    for _ in range(min(MEDIUM, game.n)):
        game.offer(_votes(game))
        game.play([1] * game.shape.k)


def _one_sided(model: Model, game: Game) -> None:
    """A third of the horizon, or more if raw weights would overflow later, and yet within it."""
    advice, overflow = _votes(game), model.rounding.underflow / model.eta
    needed = min(int(PAST_UNDERFLOW * overflow) + SHORT, game.n) if overflow < game.n else 0
    for _ in range(max(needed, game.n // 3)):
        game.offer(advice)
        game.play([1] + [0] * (game.shape.k - 1))


def _reversal(model: Model, game: Game) -> None:
    """The last action loses until its weight has just underflowed, and then wins until that weight is back."""
    advice, last, eta = _votes(game), game.shape.k - 1, model.eta
    depth, rounds = PAST_UNDERFLOW * model.rounding.underflow + 15, game.n // 3
    is_mixed, behind = model.rule.variant.mixing is not no_mixing, 0.0
    while behind < depth and len(game.records) < rounds:
        P = game.offer(advice)
        if is_mixed or not game.can_force(last):
            game.play([1] * last + [0], len(game.records) % last)
            behind += eta / last if is_mixed or not game.is_forceable else depth
        else:  # Steer to the probability at which one more loss goes all the way.
            p, ledge = P[last], eta / depth
            loss = min(depth * p / eta if p < ledge else p * math.log(2 * p / ledge) / eta, 1)
            game.play([1] * last + [1 - loss], last)
    for t in range(min(int(3 * last * depth / eta), rounds)):
        P = game.offer(advice)
        game.play([0] * last + [1], last if is_mixed and t % 2 else None)
        if P[last] > 0.5:
            return


def _dense(game: Game, random: np.random.Generator | None = None) -> Array:
    weights = (random or game.random).random((game.shape.M, game.shape.k)) ** 3 + 0.01
    advice: Array = weights / weights.sum(1, keepdims=True)
    return advice


def _votes(game: Game) -> Array:
    """Each expert backs one action, and the last expert alone backs the last."""
    k, M = game.shape.k, game.shape.M
    return np.eye(k)[[*(m % (k - 1) for m in range(M - 1)), k - 1]]
