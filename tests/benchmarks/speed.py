"""Times the product beside hand-written walks, and holds it against its targets.

    python tests/benchmarks/speed.py [walk] [hard] [cores] [start] [audit] [features]

Each time is the best of a few whole processes, start-up included. Run it on a quiet machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import audit_speed
from made_instances import dense, towers
from plain_walk import Arb, MpmathIntervals, plain_walk

COMMAND = Path(sys.executable).with_name("exp4-exact")
EXAMPLES = Path(__file__).parents[2] / "examples"
FOLDER = tempfile.TemporaryDirectory()
SEED = 2027
# Sources are compiled once, as they are in an installed package.
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": FOLDER.name}
# (k, M): rounds for the product, for Arb and for mpmath. A plain walk's rate does not depend on n.
ROUNDS = {(2, 2): (25, 17, 13), (3, 4): (16, 10, 8), (4, 8): (12, 8, 6)}


def saved(instance):
    instance.save(path := Path(FOLDER.name) / f"{abs(hash(instance))}.json")
    return path


@cache
def measured(*command, repeats=3):
    """Seconds, and the peak memory of any one process in MB."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT
        )
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
            raise SystemExit(f"failed: {command}")
        results.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(results)


def checking(instance, *options, jobs=1, repeats=3):
    return measured(COMMAND, "check", saved(instance), "--jobs", jobs, *options, repeats=repeats)


def rate_of_plain_walk(instance, numbers):
    def once():
        start = time.perf_counter()
        return plain_walk(instance, numbers).paths / (time.perf_counter() - start)

    return max(once() for _ in range(3))


def walk():
    for (k, M), (n, n_arb, n_mpmath) in ROUNDS.items():
        ours = k**n / checking(dense(n, k, M, SEED))[0]
        arb = rate_of_plain_walk(dense(n_arb, k, M, SEED), Arb(53))
        iv = rate_of_plain_walk(dense(n_mpmath, k, M, SEED), MpmathIntervals())
        rates = f"{ours:,.0f} paths/s: {ours / arb:.0f} × Arb ({arb:,.0f}), {ours / iv:,.0f} × mpmath.iv ({iv:,.0f})"
        yield f"check, one core, k = {k}, M = {M}, {k**n:,} paths", rates, "20 × Arb"


def hard():
    n = ROUNDS[2, 2][0]
    yield "towers", f"{checking(towers(n))[0] / checking(dense(n, 2, 2, SEED))[0]:.2f} × dense", "1.5 ×"
    for (k, M), (n, *_) in ROUNDS.items():
        instance = dense(n, k, M, SEED)
        ratio = checking(instance, "--claims", EXAMPLES / "restated_lemmas.py")[0] / checking(instance)[0]
        yield f"restated lemmas, k = {k}, M = {M}", f"{ratio:.2f} × built in", "1.5 ×"


def cores():
    for n in (27, 29):
        (one, memory), (two, shared) = (checking(dense(n, 2, 2, SEED), jobs=jobs, repeats=2) for jobs in (1, 2))
        yield f"two cores, {2**n:,} paths", f"{one / two:.2f} × one ({one:.1f} s, {two:.1f} s)", "1.7 ×"
        yield f"memory, {2**n:,} paths", f"{max(memory, shared):.0f} MB a process", "300 MB"


def start():
    ours, sympy = measured(COMMAND, "check", repeats=7)[0], measured(sys.executable, "-c", "import sympy", repeats=7)[0]
    yield "check, built-in instance", f"{ours / sympy:.1f} × import sympy ({ours:.2f} s, {sympy:.2f} s)", "3 ×"


def features():
    million, long = saved(dense(10, 4, 4, SEED)), saved(dense(1000, 4, 4, SEED))
    page = Path(FOLDER.name) / "proof.html"
    for work, arguments in {
        "check, 4^10 paths, M = 4": ["check", million],
        "the same under ix": ["check", million, "--variant", "ix"],
        "the same under auer": ["check", million, "--variant", "auer", "--gamma", "0.1"],
        "the same under exp4p": ["check", million, "--variant", "exp4p", "--gamma", "0.1", "--delta", "0.1"],
        "the same at the anytime rate": ["check", million, "--eta", "anytime"],
        "check --digits 40, 4^7 paths": ["check", saved(dense(7, 4, 4, SEED)), "--digits", 40],
        "check, n = 1,000, k = M = 4": ["check", long],
        "the same with --sample 1000": ["check", long, "--sample", 1000],
        "run, 10,000 rounds, 30 digits": ["run", saved(dense(10_000, 2, 2, SEED)), "--seed", 1, "--digits", 30],
        "search potential-quarter": ["search", "potential-quarter"],
        "explain -o proof.html, built-in instance": ["explain", "-o", page],
        "explain, 4^10 paths": ["explain", million],
    }.items():
        yield work, f"{measured(COMMAND, *arguments, repeats=1)[0]:.1f} s", ""


PARTS = {part.__name__: part for part in (walk, hard, cores, start, features)} | {"audit": audit_speed.rows}

if __name__ == "__main__":
    measured(COMMAND, "explain", "-o", Path(FOLDER.name) / "warm.html", repeats=1)
    print("| work | measured | target |\n|---|---|---|")
    for name in sys.argv[1:] or PARTS:
        for row in PARTS[name]():
            print("|", " | ".join(row), "|", flush=True)
