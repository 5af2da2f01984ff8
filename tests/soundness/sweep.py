"""The full sweep: `python tests/soundness/sweep.py`. It exits with 1 if any trial disagrees, crashes or hangs."""

import argparse
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from trials import claim_trial, lemmas_trial

MOST_SECONDS = 30  # Of processor time, for one trial.


def sweep(trial, seeds):
    counts, start = Counter(), time.process_time()
    for seed in seeds:
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            counts += trial(seed)
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, KeyboardInterrupt) and not error.args:
                raise
            counts["FAULTS"] += 1
            print(f"{trial.__name__}({seed})", traceback.format_exc(limit=-6), flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{trial.__name__}: {len(seeds):,} seeds in {time.process_time() - start:.0f} s")
    print(*(f"{count:>8,} {name}" for name, count in sorted(counts.items())), sep="\n", flush=True)
    return counts["FAULTS"]


def _hang(*_):
    raise KeyboardInterrupt("it hangs")  # The checker would report an Exception as the claim's own.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lemmas", type=int, default=2_000, help="how many instances to check the lemmas on")
    parser.add_argument("--claims", type=int, default=5_000, help="how many random claims to check")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    given = parser.parse_args()
    signal.signal(signal.SIGPROF, _hang)
    plan = {lemmas_trial: given.lemmas, claim_trial: given.claims}
    faults = sum(sweep(trial, range(given.first, given.first + count)) for trial, count in plan.items() if count)
    sys.exit(bool(faults))
