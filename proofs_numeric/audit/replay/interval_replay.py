"""Replaying a log in enclosures.

Exp4 is chaotic along a fixed sequence of actions, so the replay never runs free: it divides by the
logged propensity. It then holds every state that a correct implementation could be in after the
rounds so far, and forecasts from these what the next round may log.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from proofs_numeric.audit.logs.log_reader import BLOCK_ROUNDS
from proofs_numeric.audit.logs.round_block import Bounds, RoundBlock
from proofs_numeric.audit.replay.additive_replay import AdditiveReplay
from proofs_numeric.audit.replay.linearised_replay import LinearisedReplay
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.ratio_bounds import behind_leader, gaps_of
from proofs_numeric.audit.replay.replayed_rounds import ReplayedRounds, StateBounds

FEWEST_ROUNDS = 32
MOST_DRIFT = 0.5  # Narrowing works poorly on ratios that have drifted further.


def replay_of(
    model: Model,
    start: StateBounds | None,
    block: RoundBlock,
    *,
    narrowing: bool = True,
    propensity: Bounds | None = None,
) -> ReplayedRounds:
    """One replay of as many of these rounds as it can follow. With no `start`, they are the log's first."""
    kind = AdditiveReplay if model.formulas.is_additive else LinearisedReplay
    return kind(model, start or first_bounds(model, block), block, narrowing=narrowing, propensity=propensity)


def first_bounds(model: Model, block: RoundBlock) -> StateBounds:
    """The algorithm's first state, or else the weights that a log which may start anywhere starts from."""
    M, formulas = model.rule.M, model.formulas
    box = formulas.first_coordinates.copy()
    state = StateBounds(gaps_of(box[:, :M]), box, np.zeros(M), np.zeros(M, bool))
    if model.earlier_rounds is None:
        return state
    rate = model.eta if not (formulas.is_additive or model.rule.stores_weights) else 1
    if "start 0" in model.parameters:
        deficits = -np.log([model.parameters[f"start {m}"][::-1] for m in range(M)]).T / rate
    else:
        opening = replay_of(model, state, block[:1], narrowing=False)
        assert opening.gaps_shown is not None
        decay = 1 if model.rule.stores_weights else opening.values["decay"][0, 0]
        deficits = behind_leader(opening.gaps_shown / decay)[..., 0] / rate
    box[:, :M] = deficits
    losses = np.where(deficits[0] < np.inf, deficits[0], 0) * rate
    return replace(state, gaps=gaps_of(deficits), box=box, losses=losses)


def shows_start(model: Model, block: RoundBlock) -> bool:
    """Whether a log's first record shows the weights outright."""
    return replay_of(replace(model, earlier_rounds=None), None, block[:1], narrowing=False).gaps_shown is not None


def replayed(model: Model, blocks: Iterable[RoundBlock], state: StateBounds | None = None) -> Iterator[ReplayedRounds]:
    """Replays that cover the rounds in turn, as far as the first fault."""
    is_on_trial = bool(model.fitted) and state is None  # A fit that went wrong shows at once, and at little cost.
    length = FEWEST_ROUNDS if is_on_trial else BLOCK_ROUNDS
    for block in blocks:
        while len(block):
            yield (replay := replay_of(model, state, block[:length]))
            if replay.is_faulty:
                return
            done, length, is_on_trial = replay.done, BLOCK_ROUNDS if is_on_trial else length, False
            affordable = MOST_DRIFT / replay.drift[:, done - 1].min()
            length = int(
                max(min(2 * (length if done == len(replay.block) else done), affordable, BLOCK_ROUNDS), FEWEST_ROUNDS)
            )
            state, block = replay.state_after(done), block[done:]


def passes(model: Model, block: RoundBlock, state: StateBounds | None = None) -> bool:
    return not any(replay.is_faulty for replay in replayed(model, [block], state))
