"""How often the rule of a random implementation is found, and how long that takes on 10,000 rounds, in CPU seconds.

python tests/benchmarks/audit_identification.py [IMPLEMENTATIONS]
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "audit"))
from configured_bandit import played, random_features

from proofs_numeric.audit import audit_log

ROUNDS, SECOND_ROUNDS, FIRST_SEED = 10_000, 400, 1000


def outcome(seed):
    """Whether the rule that is found passes a second log, and the time that finding it took."""
    features = random_features(seed)
    records = played(ROUNDS, seed=seed, **features)
    start = time.process_time()
    report = audit_log(records)
    seconds = time.process_time() - start
    if not (rule := report.matches_instead):
        return report.verdict == "consistent", seconds
    defined, given = {}, dict(zip(rule.options[::2], rule.options[1::2], strict=True))
    exec(rule.python, defined)
    timing = {name: int(given[f"--{name}"]) for name in ("delay", "batch") if f"--{name}" in given}
    second = played(SECOND_ROUNDS, seed=seed + FIRST_SEED, **features)
    return audit_log(
        second, defined["algorithm"], fit_prior="--prior" in given, **timing
    ).verdict == "consistent", seconds


if __name__ == "__main__":
    outcomes = []
    for seed in range(FIRST_SEED, FIRST_SEED + int(sys.argv[1] if sys.argv[1:] else 40)):
        outcomes.append(outcome(seed))
        print(seed, "found" if outcomes[-1][0] else "not found", f"{outcomes[-1][1]:.1f} s", flush=True)
    times = sorted(seconds for _, seconds in outcomes)
    found = sum(found for found, _ in outcomes)
    print(f"{found} of {len(times)}; median {times[len(times) // 2]:.1f} s, most {times[-1]:.1f} s")
