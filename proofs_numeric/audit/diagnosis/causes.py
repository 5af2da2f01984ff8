"""Why a log departs from the algorithm: each usual mistake is replayed on the rounds around the fault.

The name is a best explanation. The verdict does not rest on it.
"""

from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from exp4_exact import maximum
from exp4_exact.formula.vector import Vector
from exp4_exact.stages import Round
from proofs_numeric.audit.diagnosis.parameter_fit import fitted
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.round_block import Array, Bounds, RoundBlock
from proofs_numeric.audit.logs.timing import with_newest
from proofs_numeric.audit.replay.fault_context import RARE, FaultContext
from proofs_numeric.audit.replay.interval_formulas import unknown
from proofs_numeric.audit.replay.interval_replay import passes, replay_of
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.replayed_rounds import ReplayedRounds, StateBounds

CONFIRMING_ROUNDS = 8  # A cause must explain so many rounds after the fault,
ROUNDS_TO_FIT = 32  # or so many if it has a parameter to fit.
MOST_SUSPECTS = 8
GREATEST_EPSILON = 0.01
JUST_ABOVE = 1.01
SMALLEST_MOVE = 1e-9  # Relative to η.
CLEAR_CHANGE = 0.05  # A rate that seems to change by less may only have been known too roughly.
UNIFORM_ERROR = 1e-6


def evident_cause(fault: FaultContext, moves: int) -> Finding | None:
    """A cause that leaves no room for another rule. `moves` counts the updates that matched before the fault."""
    if finding := _fallback(fault) or fault.lost_weight() or _wrong_propensity(fault):
        return finding
    changed = moves >= CONFIRMING_ROUNDS and _changed_rate(fault)
    return (_hidden_floor(fault) or fault.finding(Kind.WRONG_UPDATE, changed)) if changed else None


def likeliest_cause(fault: FaultContext) -> Finding:
    """For a fault with no evident cause, in a log that follows no other rule."""
    if finding := _hidden_floor(fault) or _stale_propensity(fault):
        return finding
    if not fault.has_moved:
        return fault.finding(Kind.WRONG_DISTRIBUTION, _wrong_start(fault))
    return fault.finding(Kind.WRONG_UPDATE, _swapped(fault) or _changed_rate(fault))


def _fallback(fault: FaultContext) -> Finding | None:
    """Whether the weights are as at the start again, and either stay so or learn afresh."""
    model, rounds = fault.model.widened, fault.block[fault.index : fault.index + CONFIRMING_ROUNDS]
    if not fault.has_moved or not fault.index or model.earlier_rounds is not None:
        return None
    is_unmoved, was_unmoved = (
        _is_unmoved(model, each) for each in (rounds, fault.block[fault.index - 1 : fault.index])
    )
    if not is_unmoved[0] or was_unmoved[0]:
        return None
    if len(rounds) == CONFIRMING_ROUNDS and not is_unmoved.all() and passes(model, rounds):
        again = "the weights are equal again, as if they were reset, or a second run began here (see --group)"
        return fault.finding(Kind.UNIFORM_FALLBACK, again)
    if is_unmoved.all() or (rounds.has_all_of(fault.k) and fault.round > CONFIRMING_ROUNDS):
        return fault.finding(Kind.UNIFORM_FALLBACK, "the code plays as if it had learnt nothing")
    return None


def _is_unmoved(model: Model, rounds: RoundBlock) -> Array:
    """Which rounds have a uniform P, or the P of the first weights."""
    replay, k = replay_of(model, None, rounds, narrowing=False), model.rule.k
    is_uniform = (abs(rounds.logged - 1 / k) <= rounds.slack + UNIFORM_ERROR)[:k].all(0)
    return np.asarray(is_uniform | ~replay.excludes(replay.unmoved).any(0))


def _stale_propensity(fault: FaultContext) -> Finding | None:
    state, rounds = fault.since(fault.index - 1)
    if rounds.feedback is None or not rounds.has_all_of(fault.k):
        return None
    for and_advice in (False, True):
        if passes(fault.model.widened, with_newest(rounds[:ROUNDS_TO_FIT], and_advice), state):
            return fault.finding(Kind.STALE_PROPENSITY, "a late reward is divided by the newest P")
    return None


def _hidden_floor(fault: FaultContext) -> Finding | None:
    if fault.is_clipped():
        return replace(fault.finding(Kind.HIDDEN_FLOOR, "P never goes below that"), update_round=None)
    if level := _unlogged_clip(fault):
        return fault.finding(Kind.HIDDEN_FLOOR, f"another action's probability is raised to {level:.3g}")
    model, floor, earlier = fault.model, unknown("floor"), fault.block.played(fault.block.logged)[: fault.index]
    rare = {p for p in (*earlier[-1:], earlier.min(initial=1)) if 0 < p < RARE / fault.k}
    suspects = [(partial(add, floor), 0.0, 0, GREATEST_EPSILON, "P + {:.3g}")]
    suspects += [(partial(maximum, floor), JUST_ABOVE * p, fault.index - 1, RARE, "max(P, {:.3g})") for p in rare]
    for divisor, guess, begin, greatest, text in suspects:
        suspect = replace(model, formulas=model.formulas.with_parts(divisor=divisor))
        size = _explaining(fault, suspect.with_parameters(floor=(guess, guess)), "floor", begin)
        if size and size < greatest:
            return fault.finding(Kind.HIDDEN_FLOOR, f"the update divides by {text.format(size)}")
    return None


def _unlogged_clip(fault: FaultContext) -> float | None:
    """Where only the propensity is logged, a clip shows as a shortfall in it once P is normalised again."""
    model, P, action = fault.model, fault.forecast[:, : fault.k].mean(0), fault.block.action[fault.index]
    guess = P.min() + P[action] / fault.logged[action] - 1
    if fault.block.has_all_of(fault.k) or not P.min() < guess < RARE / fault.k:
        return None

    def clipped(r: Round) -> Vector:
        raised = Vector(maximum(p, unknown("floor")) for p in model.rule.variant.mixing(r))
        return Vector(raised / raised.sum())

    rule = replace(model.rule, variant=model.rule.variant.with_parts(mixing=clipped))
    suspect = replace(model, formulas=model.formulas.with_parts(rule))
    return _explaining(fault, suspect.with_parameters(floor=(guess, guess)), "floor", fault.index)


def _wrong_start(fault: FaultContext) -> str:
    if fault.index:
        return "the weights have had no reason to move yet"
    exp3 = ", and a log with no advice is Exp3" * fault.model.formulas.shape.is_exp3
    return f"these are not the first weights{exp3}"


def _swapped(fault: FaultContext) -> str:
    rounds = fault.block[: fault.index + CONFIRMING_ROUNDS]
    if fault.start.has_moved or len(rounds) < CONFIRMING_ROUNDS or rounds.feedback is not None:
        return ""
    rounds = replace(rounds, reward=1 - rounds.reward[::-1])
    is_swapped = passes(fitted(fault.model, rounds, all_of=len(rounds))[0].widened, rounds)
    return "the update takes each reward for a loss" if is_swapped else ""


def _changed_rate(fault: FaultContext) -> str:
    can_confirm = fault.index + CONFIRMING_ROUNDS < len(fault.block) and fault.model.is_pinned("eta")
    eta = can_confirm and _explaining(fault, fault.model, "eta", fault.index - 1)
    ratio = eta / fault.model.eta if eta else 1
    return f"from here η seems to be {ratio:.3g} times what it was" if abs(ratio - 1) > CLEAR_CHANGE else ""


def _explaining(fault: FaultContext, suspect: Model, parameter: str, begin: int) -> float | None:
    """The parameter's value, if there is one that takes the suspect from `begin` to well past the fault."""
    state, rounds = fault.since(begin)
    rounds = rounds[: fault.round - int(rounds.t[0]) + ROUNDS_TO_FIT]
    found = fitted(replace(suspect, fitted=(parameter,)), rounds, state, all_of=len(rounds))[0]
    return found.parameters[parameter][0] if passes(found.widened, rounds, state) else None


def _wrong_propensity(fault: FaultContext) -> Finding | None:
    """Whether dividing by one expert's Q_m E_mA, or by its Q_m, explains round after round."""
    model, factors = fault.model, [1.0]
    if fault.block.feedback is not None or not fault.has_moved:
        return None
    is_misfitted = "eta" in model.fitted and fault.round <= ROUNDS_TO_FIT
    state, rounds = fault.since(0 if is_misfitted else fault.index - 2)
    rounds = rounds[: fault.round - int(rounds.t[0]) + CONFIRMING_ROUNDS]
    if is_misfitted:  # The first wrong update has been taken for a different η.
        replay = replay_of(model, state, rounds)
        at = int((np.ptp(replay.steps[0], axis=0) > SMALLEST_MOVE * model.eta).argmax())
        factors += [float(each.mean() / rounds.played(replay.forecast)[:, at].mean()) for each in _shares(replay, at)]
    lo, hi = model.widened.parameters["eta"]
    if any(_divides_by_shares(model.with_parameters(eta=(lo * c, hi * c)), state, rounds) for c in factors):
        return fault.finding(Kind.WRONG_PROPENSITY, "the update divides by one expert's weight, or its share of P_A")
    return None


def _divides_by_shares(model: Model, state: StateBounds, rounds: RoundBlock) -> bool:
    """In some round the share must differ from P_A, or else it explains nothing."""
    differs = False
    for at in range(len(rounds) - 1):
        pair = rounds[at : at + 2]
        shares = _shares(replay_of(model, state, pair[:1]), 0)
        tries = ((share, replay_of(model, state, pair, propensity=share.repeat(2, 1))) for share in shares)
        if not (passed := next((each for each in tries if not each[1].is_faulty), None)):
            return False
        (least, most), (lo, hi) = passed[0][:, 0], pair.played(pair.bounds)[:, 0]
        state, differs = passed[1].state_after(1), differs or bool(most < lo or least > hi)
    return differs and len(rounds) > 2


def _shares(replay: ReplayedRounds, at: int) -> list[Bounds]:
    """Bounds on Q_m E_mA and on Q_m, for the experts that gave most to the action."""
    block, Q = replay.block, replay.forecast[:, replay.model.rule.k :, at]
    action = block.action[at]
    shares = Q * (np.arange(Q.shape[1]) == action if block.advice is None else block.advice[:, :, action, at])
    experts = np.argsort(-shares[0])[:MOST_SUSPECTS]
    return [each[:, m, None] for each in (shares, Q) for m in experts if each[0, m] > 0]
