"""Naming the fault in a log whose rule is known, from how that differs from the rule that was meant."""

from proofs_numeric.audit.diagnosis.confirmed_rule import ConfirmedRule
from proofs_numeric.audit.findings import Kind
from proofs_numeric.audit.logs.timing import DROPPING

HIDDEN = 0.05  # A padding that is a smaller share of η is an ε in a denominator, and no γ of ix.
_OF_ONE_PART = (Kind.HIDDEN_FLOOR, Kind.STALE_PROPENSITY, Kind.WRONG_PROPENSITY, Kind.REVERSED_SIGN)
CLEAR_RATIO = 0.01  # A rate that is nearer than this to the stated one is given by its digits.


def named_difference(rule: ConfirmedRule, has_moved: bool) -> tuple[Kind, str]:
    """The gravest difference. `has_moved` says whether the weights had moved before the first wrong record."""
    kind, detail = _gravest(rule, has_moved)
    if kind in _OF_ONE_PART and len(rule.written.differences) > 1:
        detail += "; other parts differ too, and may be what this round shows"
    return kind, detail


def _gravest(rule: ConfirmedRule, has_moved: bool) -> tuple[Kind, str]:
    found, meant, parts = rule.member, rule.meant, rule.written.parts
    differences = set(rule.written.differences)
    if not found["eta"]:
        return Kind.NEVER_LEARNS, "the weights stay as they began, in every round"
    if found.timing.slip == "logged after":
        return Kind.WRONG_DISTRIBUTION, "the probabilities are logged after the round's update, and not before it"
    if found.timing.slip in DROPPING:
        return Kind.WRONG_UPDATE, f"rewards are {parts['rewards']}; an indexed += counts a repeated index once"
    if "raw_share" in found:
        return Kind.WRONG_UPDATE, "the share that is added is not multiplied by the sum of the weights"
    if found.timing.slip or found.divisor == "recomputed":
        return Kind.STALE_PROPENSITY, parts["gain"]
    if found["eta"] < 0:
        if found["baseline"] != meant["baseline"] and ("gamma" in found) == ("gamma" in meant):
            return Kind.WRONG_UPDATE, "the update takes each reward for a loss"
        return Kind.REVERSED_SIGN, f"the worse an action does, the more it is played: {parts['rate']}"
    if found.divisor != "propensity":
        return Kind.WRONG_PROPENSITY, parts["gain"]
    if "floor" in found:
        return Kind.HIDDEN_FLOOR, f"each probability is raised to {found['floor']:.3g}"
    if "least_weight" in found:
        return Kind.HIDDEN_FLOOR, f"each weight is raised to {found['least_weight']:.3g}"
    is_padded = "padding" not in meant and 0 < found["padding"] < HIDDEN * found["eta"]
    if is_padded or "least_divisor" in found or "clip" in found:
        return Kind.HIDDEN_FLOOR, parts["gain"]
    if (
        differences == {"rate"}
        and found["eta_power"] == meant["eta_power"]
        and not found.rate_follows_gamma
        and "own" not in rule.written.meant["rate"]
    ):
        ratio = found["eta"] / meant["eta"]
        times = f"{ratio:.3g} times what it should be" if abs(ratio - 1) > CLEAR_RATIO else "to more digits"
        return Kind.WRONG_UPDATE, f"η is {found['eta']:.12g}, {times}"
    if differences == {"rate"}:
        return Kind.WRONG_UPDATE, parts["rate"]
    if "start" in differences and not has_moved:
        return Kind.WRONG_DISTRIBUTION, f"the log starts from {parts['start'].replace('any', 'unequal')}"
    if differences <= {"draw", "rate"} and "gamma" in found and "gamma" in meant:
        return Kind.WRONG_UPDATE if has_moved else Kind.WRONG_DISTRIBUTION, "γ is not the stated one"
    if found["baseline"] == 0 and "gamma" not in found and "padding" not in found:
        return Kind.WRONG_UPDATE, "the update estimates rewards, with no exploration"
    return Kind.OTHER_VARIANT, ""
