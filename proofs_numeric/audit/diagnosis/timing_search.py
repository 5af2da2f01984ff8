"""Which delays and batches a log may have, judged by how long its weights stay as they began."""

from collections.abc import Callable

from proofs_numeric.audit.diagnosis.regression import Regression
from proofs_numeric.audit.diagnosis.rule_family import FamilyMember
from proofs_numeric.audit.diagnosis.stepwise_search import FIRST_GAMMA, start_terms
from proofs_numeric.audit.logs.timing import Timing

USUAL_DELAYS, USUAL_BATCHES = range(1, 11), (*range(2, 11), 16, 20, 25, 32)
LONGEST_COMBINED = 32  # A delay is tried together with a batch only where the first update comes no later.
MIXINGS: tuple[dict[str, float], ...] = (
    {},
    {"gamma": FIRST_GAMMA},
    {"gamma": 0.5, "gamma_power": 0.5},
    {"gamma": 1.3, "gamma_power": 0.5},  # It starts at its cap of 1.
)
LONGEST_STILL = 1024
IDLE_UPDATES = 8  # So many updates at the start may all have moved nothing, as rewards of 0 or 1 do.


def before_learning(regression_on: Callable[[int], Regression], rounds: int) -> tuple[FamilyMember, int]:
    """A member that never learns, and how many rounds it explains. Its mixing may follow a schedule."""
    whole = regression_on(min(rounds, LONGEST_STILL))
    start = {} if whole.may_start_equal else start_terms(whole)
    best, still = FamilyMember(start), 1
    for mixing in MIXINGS:
        member, count = FamilyMember(mixing | start), 0
        # With fewer rounds than these, its free terms could explain anything.
        trial = max(len(member.free) // whole.numbers_per_round + 2, 2 * len(mixing))
        while trial <= len(whole.block) and (fit := regression_on(trial).fitted(member)).is_exact:
            member, count = fit.member, max(trial, whole.measured(fit.member).exact_rounds)
            trial = count + 1
        if count > still:
            best, still = member, count
    return best, still


def likely_timings(still_rounds: int, M: int) -> list[Timing]:
    """Those under which the first update comes about then, the likeliest first. A prior can hide it for M rounds."""
    near = range(still_rounds, max(still_rounds - M - IDLE_UPDATES, 0), -1)
    timings = [timing for wait in near for timing in (Timing(wait - 1), Timing(0, wait))]
    timings += [Timing(delay) for delay in USUAL_DELAYS] + [Timing(0, batch) for batch in USUAL_BATCHES]
    for batch in (size for size in range(2, still_rounds + 1) if still_rounds % size == 0):
        delays = range(still_rounds - batch, still_rounds) if still_rounds <= LONGEST_COMBINED else ()
        timings += [Timing(delay, batch) for delay in (0, *delays)]
    return list(dict.fromkeys(timings))
