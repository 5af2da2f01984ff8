"""Why a log departs from the algorithm: each usual mistake is replayed on the rounds around the fault.

The name is a best explanation. The verdict does not rest on it.
"""

from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from exp4_exact import maximum
from exp4_exact.formula.vector import Vector
from exp4_exact.round import Round
from proofs_numeric.audit.diagnosis.parameter_fit import fitted
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.logs.round_block import Bounds, RoundBlock
from proofs_numeric.audit.replay.fault_context import RARE, FaultContext
from proofs_numeric.audit.replay.interval_replay import ReplayedRounds, StateBounds, clears
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.round_formulas import RoundFormulas, unknown

CONFIRMING_ROUNDS = 8
MOST_SUSPECTS = 8
GREATEST_EPSILON = 0.01
NEARLY_EQUAL = 1e-5  # Two rates this close print alike.
HIDDEN = 0.05  # An ix whose γ is a smaller share of η is an ε in a denominator.


def diagnosed(fault: FaultContext, instead: Model | None = None) -> Finding:
    """`instead` is another model that the log matches."""
    if instead is None:
        if finding := fault.lost_weight() or _hidden_floor(fault) or _wrong_propensity(fault):
            return finding
        if not fault.has_moved:
            return fault.finding(Kind.WRONG_DISTRIBUTION, _wrong_start(fault))
        return fault.finding(Kind.WRONG_UPDATE, _swapped(fault) or _restarted(fault) or _changed_rate(fault))
    name, (least_gamma, most_gamma) = instead.rule.variant.name, instead.bounds.get("gamma", (1, 1))
    if name == fault.model.rule.variant.name:
        if not fault.has_moved:
            return fault.finding(Kind.WRONG_DISTRIBUTION, "γ is not the stated one")
        if abs(instead.eta / fault.model.eta - 1) < NEARLY_EQUAL and instead.fitted == ("eta",):
            return _hidden_floor(fault) or fault.finding(Kind.WRONG_UPDATE, f"η is {instead.eta:.12g}, to more digits")
        return _wrong_propensity(fault) or fault.finding(Kind.WRONG_UPDATE, "the parameters are not the stated ones")
    if name == "ix" and most_gamma < HIDDEN * instead.eta:
        return fault.finding(Kind.HIDDEN_FLOOR, f"the update divides by P + {(least_gamma + most_gamma) / 2:.3g}")
    if name == "auer" and least_gamma == 0:
        return fault.finding(Kind.WRONG_UPDATE, "the update estimates rewards, with no exploration, and not losses")
    return fault.finding(Kind.OTHER_VARIANT)


def _hidden_floor(fault: FaultContext) -> Finding | None:
    if fault.is_clipped():
        return fault.finding(Kind.HIDDEN_FLOOR, "P never goes below that")
    if level := _unlogged_clip(fault):
        return fault.finding(Kind.HIDDEN_FLOOR, f"another action's probability is raised to {level:.3g}")
    model, floor, earlier = fault.model, unknown("floor"), fault.block.played(fault.block.logged)[: fault.index]
    rare = {p for p in (*earlier[-1:], earlier.min(initial=1)) if 0 < p < RARE / fault.k}
    suspects = [(partial(add, floor), 0.0, 0, GREATEST_EPSILON, "P + {:.3g}")]
    suspects += [(partial(maximum, floor), 1.01 * p, fault.index - 1, RARE, "max(P, {:.3g})") for p in rare]
    for divisor, guess, begin, greatest, text in suspects:
        suspect = replace(model, formulas=RoundFormulas(model.rule, model.formulas.is_exp3, divisor))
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
        return raised / raised.sum()

    rule = replace(model.rule, variant=replace(model.rule.variant, mixing=clipped))
    suspect = replace(model, formulas=RoundFormulas(rule, model.formulas.is_exp3))
    return _explaining(fault, suspect.with_parameters(floor=(guess, guess)), "floor", fault.index)


def _wrong_start(fault: FaultContext) -> str:
    if fault.round > 1:
        return "the weights have had no reason to move yet"
    return "a log must begin with equal weights" + (", and one with no advice is Exp3" * fault.model.formulas.is_exp3)


def _swapped(fault: FaultContext) -> str:
    rounds = fault.block[: fault.index + CONFIRMING_ROUNDS]
    if rounds.t[0] > 1 or len(rounds) < CONFIRMING_ROUNDS:
        return ""
    rounds = replace(rounds, reward=1 - rounds.reward[::-1])
    is_swapped = clears(fitted(fault.model, rounds, all_of=len(rounds))[0].widened, [rounds]) == np.inf
    return "the update takes each reward for a loss" if is_swapped else ""


def _restarted(fault: FaultContext) -> str:
    rounds = fault.block[fault.index : fault.index + CONFIRMING_ROUNDS]
    is_fresh = len(rounds) == CONFIRMING_ROUNDS and clears(fault.model.widened, [rounds]) == np.inf
    return "the weights are equal again, as if a second run began here" if is_fresh else ""


def _changed_rate(fault: FaultContext) -> str:
    can_confirm = fault.index + CONFIRMING_ROUNDS < len(fault.block) and fault.model.is_pinned("eta")
    eta = can_confirm and _explaining(fault, fault.model, "eta", fault.index - 1)
    return f"from here η seems to be {eta / fault.model.eta:.3g} times what it was" if eta else ""


def _explaining(fault: FaultContext, suspect: Model, parameter: str, begin: int) -> float | None:
    """The parameter's value, if there is one that takes the suspect from `begin` to well past the fault."""
    state, rounds = fault.since(begin)
    rounds = rounds[: fault.round - int(rounds.t[0]) + 4 * CONFIRMING_ROUNDS]
    found = fitted(replace(suspect, fitted=(parameter,)), rounds, state, all_of=len(rounds))[0]
    return found.parameters[parameter][0] if clears(found.widened, [rounds], state) == np.inf else None


def _wrong_propensity(fault: FaultContext) -> Finding | None:
    """Whether dividing by one expert's Q_m E_mA, or by its Q_m, explains round after round."""
    model, factors = fault.model, [1.0]
    is_misfitted = "eta" in model.fitted and fault.round <= 4 * CONFIRMING_ROUNDS
    state, rounds = fault.since(0 if is_misfitted else fault.index - 2)
    rounds = rounds[: fault.round - int(rounds.t[0]) + CONFIRMING_ROUNDS]
    if is_misfitted:  # The first wrong update has been taken for a different η.
        replay = ReplayedRounds(model, state, rounds)
        at = int((np.ptp(replay.steps[0], axis=0) > 1e-9 * model.eta).argmax())
        factors += [float(each.mean() / rounds.played(replay.forecast)[:, at].mean()) for each in _shares(replay, at)]
    lo, hi = model.widened.parameters["eta"]
    if any(_divides_by_shares(model.with_parameters(eta=(lo * c, hi * c)), state, rounds) for c in factors):
        return fault.finding(Kind.WRONG_PROPENSITY, "the update divides by one expert's weight, or its share of P_A")
    return None


def _divides_by_shares(model: Model, state: StateBounds, rounds: RoundBlock) -> bool:
    for at in range(len(rounds) - 1):
        pair = rounds[at : at + 2]
        shares = _shares(ReplayedRounds(model, state, pair[:1]), 0)
        tries = (ReplayedRounds(model, state, pair, propensity=share.repeat(2, 1)) for share in shares)
        if not (passed := next((each for each in tries if not each.is_faulty), None)):
            return False
        state = passed.state_after(1)
    return len(rounds) > 2


def _shares(replay: ReplayedRounds, at: int) -> list[Bounds]:
    """Bounds on Q_m E_mA and on Q_m, for the experts that gave most to the action."""
    block, Q = replay.block, replay.forecast[:, replay.model.rule.k :, at]
    action = block.action[at]
    shares = Q * (np.arange(Q.shape[1]) == action if block.advice is None else block.advice[:, :, action, at])
    experts = np.argsort(-shares[0])[:MOST_SUSPECTS]
    return [each[:, m, None] for each in (shares, Q) for m in experts if each[0, m] > 0]
