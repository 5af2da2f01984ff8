"""What to do about each finding, in the words of the log and for the algorithm that was stated."""

import shlex

from proofs_numeric.audit.diagnosis.identified_rule import IdentifiedRule
from proofs_numeric.audit.findings import Kind
from proofs_numeric.audit.logs.log_reader import Log

_CURES = {
    Kind.OVERFLOW: "Keep log weights, and subtract their maximum before calling exp.",
    Kind.LOST_WEIGHT: "Keep log weights or cumulative losses, so that a weight that underflows can come back.",
    Kind.UNIFORM_FALLBACK: "Keep log weights, and subtract their maximum: the sum then needs no guard.",
    Kind.ZERO_OVER_ZERO: "Divide only by {p}, and give the actions that were not played no estimate.",
    Kind.WRONG_PROPENSITY: "Divide by {p}, the whole probability that the action was drawn with.",
    Kind.STALE_PROPENSITY: "Store {p} with each decision, and divide its reward by that when it arrives.",
    Kind.NOT_A_DISTRIBUTION: "Normalise the weights, and for every action use {draw}.",
    Kind.WRONG_UPDATE: "The update should be: {gain}; {update}; {weights}; {rate}.",
    Kind.NEVER_LEARNS: "Keep the weights from one decision to the next, and check that each reward reaches the update.",
    Kind.REVERSED_SIGN: "Turn the sign in the exponent round: {gain}; {weights}, with η positive.",
    Kind.HIDDEN_FLOOR: "Remove the clip or the ε, which biases the estimates; ix and auer are floors with a proof.",
    Kind.WRONG_SAMPLER: "Draw one uniform number a round, and compare it with the cumulative sums of p.",
    Kind.OTHER_VARIANT: "Mend the parts that are marked as different.",
    Kind.WRONG_DISTRIBUTION: "Start from {start}, use {draw}, and log p before each update.",
    Kind.EXCEPTION: "Run the reproduction under a debugger; valid advice and rewards should never raise.",
}
# What may be meant so, and then needs only to be stated.
_STATABLE = (Kind.OTHER_VARIANT, Kind.WRONG_UPDATE, Kind.WRONG_DISTRIBUTION, Kind.HIDDEN_FLOOR)


def cure(kind: Kind, log: Log, meant: dict[str, str], instead: IdentifiedRule | None) -> str:
    text = _CURES[kind].format(p=log.propensity_words, **meant)
    if instead and instead.python and kind in _STATABLE:
        words = instead.arguments or ("--variant", "rule.py:algorithm", *instead.options)
        saved = "" if instead.arguments else "save it with --save-rule rule.py, and "
        return f"{text} If the code is as you meant, {saved}pass {shlex.join(words)}."
    if kind == Kind.WRONG_DISTRIBUTION:
        return f"{text} If the log starts mid-run, pass --prior fit."
    return text
