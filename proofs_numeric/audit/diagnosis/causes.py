"""Why a log departs from the algorithm: each usual mistake is replayed, to see whether it explains the scene.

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
from proofs_numeric.audit.logs.round_block import Block, Bounds
from proofs_numeric.audit.replay.fault_context import RARE, Scene
from proofs_numeric.audit.replay.interval_replay import State, Stretch, clears
from proofs_numeric.audit.replay.model import Model
from proofs_numeric.audit.replay.round_formulas import Formulas, unknown

CONFIRMING_ROUNDS = 8
MOST_SUSPECTS = 8
GREATEST_EPSILON = 0.01
NEARLY_EQUAL = 1e-5  # Two rates this close print alike.
HIDDEN = 0.05  # An ix whose γ is a smaller share of η is an ε in a denominator.


def diagnosed(scene: Scene, instead: Model | None = None) -> Finding:
    """`instead` is another model that the log matches."""
    if instead is None:
        if finding := scene.lost_weight() or _hidden_floor(scene) or _wrong_propensity(scene):
            return finding
        if not scene.has_moved:
            return scene.finding(Kind.WRONG_DISTRIBUTION, _wrong_start(scene))
        return scene.finding(Kind.WRONG_UPDATE, _swapped(scene) or _restarted(scene) or _changed_rate(scene))
    name, (least_gamma, most_gamma) = instead.rule.variant.name, instead.bounds.get("gamma", (1, 1))
    if name == scene.model.rule.variant.name:
        if not scene.has_moved:
            return scene.finding(Kind.WRONG_DISTRIBUTION, "γ is not the stated one")
        if abs(instead.eta / scene.model.eta - 1) < NEARLY_EQUAL and instead.fitted == ("eta",):
            return _hidden_floor(scene) or scene.finding(Kind.WRONG_UPDATE, f"η is {instead.eta:.12g}, to more digits")
        return _wrong_propensity(scene) or scene.finding(Kind.WRONG_UPDATE, "the parameters are not the stated ones")
    if name == "ix" and most_gamma < HIDDEN * instead.eta:
        return scene.finding(Kind.HIDDEN_FLOOR, f"the update divides by P + {(least_gamma + most_gamma) / 2:.3g}")
    if name == "auer" and least_gamma == 0:
        return scene.finding(Kind.WRONG_UPDATE, "the update estimates rewards, with no exploration, and not losses")
    return scene.finding(Kind.OTHER_VARIANT)


def _hidden_floor(scene: Scene) -> Finding | None:
    if scene.is_clipped():
        return scene.finding(Kind.HIDDEN_FLOOR, "P never goes below that")
    if level := _unlogged_clip(scene):
        return scene.finding(Kind.HIDDEN_FLOOR, f"another action's probability is raised to {level:.3g}")
    model, floor, earlier = scene.model, unknown("floor"), scene.block.played(scene.block.logged)[: scene.index]
    rare = {p for p in (*earlier[-1:], earlier.min(initial=1)) if 0 < p < RARE / scene.k}
    suspects = [(partial(add, floor), 0.0, 0, GREATEST_EPSILON, "P + {:.3g}")]
    suspects += [(partial(maximum, floor), 1.01 * p, scene.index - 1, RARE, "max(P, {:.3g})") for p in rare]
    for divisor, guess, begin, greatest, text in suspects:
        suspect = replace(model, formulas=Formulas(model.rule, model.formulas.is_exp3, divisor))
        size = _explaining(scene, suspect.with_parameters(floor=(guess, guess)), "floor", begin)
        if size and size < greatest:
            return scene.finding(Kind.HIDDEN_FLOOR, f"the update divides by {text.format(size)}")
    return None


def _unlogged_clip(scene: Scene) -> float | None:
    """Where only the propensity is logged, a clip shows as a shortfall in it once P is normalised again."""
    model, P, action = scene.model, scene.forecast[:, : scene.k].mean(0), scene.block.action[scene.index]
    guess = P.min() + P[action] / scene.logged[action] - 1
    if scene.block.has_all_of(scene.k) or not P.min() < guess < RARE / scene.k:
        return None

    def clipped(r: Round) -> Vector:
        raised = Vector(maximum(p, unknown("floor")) for p in model.rule.variant.mixing(r))
        return raised / raised.sum()

    rule = replace(model.rule, variant=replace(model.rule.variant, mixing=clipped))
    suspect = replace(model, formulas=Formulas(rule, model.formulas.is_exp3))
    return _explaining(scene, suspect.with_parameters(floor=(guess, guess)), "floor", scene.index)


def _wrong_start(scene: Scene) -> str:
    if scene.round > 1:
        return "the weights have had no reason to move yet"
    return "a log must begin with equal weights" + (", and one with no advice is Exp3" * scene.model.formulas.is_exp3)


def _swapped(scene: Scene) -> str:
    rounds = scene.block[: scene.index + CONFIRMING_ROUNDS]
    if rounds.t[0] > 1 or len(rounds) < CONFIRMING_ROUNDS:
        return ""
    rounds = replace(rounds, reward=1 - rounds.reward[::-1])
    is_swapped = clears(fitted(scene.model, rounds, all_of=len(rounds))[0].widened, [rounds]) == np.inf
    return "the update takes each reward for a loss" if is_swapped else ""


def _restarted(scene: Scene) -> str:
    rounds = scene.block[scene.index : scene.index + CONFIRMING_ROUNDS]
    is_fresh = len(rounds) == CONFIRMING_ROUNDS and clears(scene.model.widened, [rounds]) == np.inf
    return "the weights are equal again, as if a second run began here" if is_fresh else ""


def _changed_rate(scene: Scene) -> str:
    can_confirm = scene.index + CONFIRMING_ROUNDS < len(scene.block) and scene.model.is_pinned("eta")
    eta = can_confirm and _explaining(scene, scene.model, "eta", scene.index - 1)
    return f"from here η seems to be {eta / scene.model.eta:.3g} times what it was" if eta else ""


def _explaining(scene: Scene, suspect: Model, parameter: str, begin: int) -> float | None:
    """The parameter's value, if there is one that takes the suspect from `begin` to well past the fault."""
    state, rounds = scene.since(begin)
    rounds = rounds[: scene.round - int(rounds.t[0]) + 4 * CONFIRMING_ROUNDS]
    found = fitted(replace(suspect, fitted=(parameter,)), rounds, state, all_of=len(rounds))[0]
    return found.parameters[parameter][0] if clears(found.widened, [rounds], state) == np.inf else None


def _wrong_propensity(scene: Scene) -> Finding | None:
    """Whether dividing by one expert's Q_m E_mA, or by its Q_m, explains round after round."""
    model, factors = scene.model, [1.0]
    is_misfitted = "eta" in model.fitted and scene.round <= 4 * CONFIRMING_ROUNDS
    state, rounds = scene.since(0 if is_misfitted else scene.index - 2)
    rounds = rounds[: scene.round - int(rounds.t[0]) + CONFIRMING_ROUNDS]
    if is_misfitted:  # The first wrong update has been taken for a different η.
        stretch = Stretch(model, state, rounds)
        at = int((np.ptp(stretch.steps[0], axis=0) > 1e-9 * model.eta).argmax())
        factors += [float(each.mean() / rounds.played(stretch.forecast)[:, at].mean()) for each in _shares(stretch, at)]
    lo, hi = model.widened.parameters["eta"]
    if any(_divides_by_shares(model.with_parameters(eta=(lo * c, hi * c)), state, rounds) for c in factors):
        return scene.finding(Kind.WRONG_PROPENSITY, "the update divides by one expert's weight, or its share of P_A")
    return None


def _divides_by_shares(model: Model, state: State, rounds: Block) -> bool:
    for at in range(len(rounds) - 1):
        pair = rounds[at : at + 2]
        shares = _shares(Stretch(model, state, pair[:1]), 0)
        tries = (Stretch(model, state, pair, propensity=share.repeat(2, 1)) for share in shares)
        if not (passed := next((each for each in tries if not each.is_faulty), None)):
            return False
        state = passed.state_after(1)
    return len(rounds) > 2


def _shares(stretch: Stretch, at: int) -> list[Bounds]:
    """Bounds on Q_m E_mA and on Q_m, for the experts that gave most to the action."""
    block, Q = stretch.block, stretch.forecast[:, stretch.model.rule.k :, at]
    action = block.action[at]
    shares = Q * (np.arange(Q.shape[1]) == action if block.advice is None else block.advice[:, :, action, at])
    experts = np.argsort(-shares[0])[:MOST_SUSPECTS]
    return [each[:, m, None] for each in (shares, Q) for m in experts if each[0, m] > 0]
