"""The audit of a log beside a plain replay in Arb. Each reads the file itself, and is timed in CPU seconds.

python tests/benchmarks/audit_speed.py
"""

import gc
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

ETA = "0.003"
REPEATS = 3
AUDIT = [sys.executable, "-c", "from proofs_numeric.cli import main; main()", "audit", "--eta", ETA]
ARB = [sys.executable, __file__]
# A process's peak memory counts its parent's, so a small process starts it.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def arb_replay(path):
    """What one would write by hand: divide by the logged propensity, and find the worst relative error of P."""
    from flint import arb

    eta, losses, worst = arb(ETA), None, 0.0
    with open(path) as file:
        for line in file:
            record = json.loads(line)
            advice, p, action = record["advice"], record["p"], record["action"]
            losses = losses or [arb(0)] * len(advice)
            weights = [(-eta * loss).exp() for loss in losses]
            total = sum(weights)
            for i in range(len(p)):
                exact = sum(weight * row[i] for weight, row in zip(weights, advice, strict=True)) / total
                worst = max(worst, float(abs(p[i] / exact - 1).upper()))
            estimate = (1 - arb(record["reward"])) / p[action]
            losses = [loss + estimate * row[action] for loss, row in zip(losses, advice, strict=True)]
    return worst


def write_log(path, rounds, K=4, M=4, logged=float):
    """A correct float64 run on dense random advice. Each probability in the log has been through `logged`."""
    draw, losses = random.Random(0), [0.0] * M
    with open(path, "w") as file:
        for _ in range(rounds):
            advice = [[draw.random() for _ in range(K)] for _ in range(M)]
            advice = [[entry / sum(row) for entry in row] for row in advice]
            weights = [math.exp(-float(ETA) * (loss - min(losses))) for loss in losses]
            p = [sum(w * row[i] for w, row in zip(weights, advice, strict=True)) / sum(weights) for i in range(K)]
            action, reward = draw.choices(range(K), p)[0], draw.random()
            shown = {"p": list(map(logged, p)), "advice": [list(map(logged, row)) for row in advice]}
            file.write(json.dumps({"action": action, "reward": reward, **shown}) + "\n")
            losses = [loss + row[action] * (1 - reward) / p[action] for loss, row in zip(losses, advice, strict=True)]


def measured(command, repeats=1):
    """The least CPU seconds of a process that must exit 0, and its peak megabytes."""
    with tempfile.TemporaryDirectory() as cache:  # The first run compiles the sources, as installing them would.
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        metered = [sys.executable, "-c", METER, *command]
        outputs = [subprocess.check_output(metered, env=environment) for _ in range(repeats + 1)]
    cpu, peak = min(tuple(map(float, output.split())) for output in outputs)
    return cpu, peak / (2**20 if sys.platform == "darwin" else 2**10)


def seconds(function, *arguments):
    return min(timeit.repeat(lambda: function(*arguments), "gc.enable()", time.process_time, REPEATS, 1, {"gc": gc}))


def rows():
    """(work, measured, target) for each of the audit's targets."""
    from numpy import float32

    from exp4_exact import Exp4
    from proofs_numeric.audit import audit_log

    with tempfile.TemporaryDirectory() as folder:
        log = str(Path(folder, "log.jsonl"))
        write_log(log, 10**5)
        calls = seconds(audit_log, log, Exp4(ETA)), seconds(arb_replay, log)
        (command, memory), (script, _) = measured([*AUDIT, log], REPEATS), measured([*ARB, log], REPEATS)
        others = []
        for name, *shape in (
            ("10^5 rounds in float32", 10**5, 4, 4, lambda x: float(float32(x))),
            ("10^5 rounds in 6 decimals", 10**5, 4, 4, lambda x: round(x, 6)),
            ("300 rounds, k = 16, M = 256", 300, 16, 256),
        ):
            write_log(log, *shape)
            assert audit_log(log, Exp4(ETA)).verdict == "consistent"
            others.append((name, _compared(seconds(audit_log, log, Exp4(ETA)), seconds(arb_replay, log)), "2 times"))
        write_log(log, 10**6)
        long, long_memory = measured([*AUDIT, log])
    return [
        ("audit of 10^5 rounds, k = M = 4, reading included", _compared(*calls), "2 times"),
        ("the same as a command, start-up included", _compared(command, script), "2 times"),
        *others,
        ("audit of 10^6 rounds: time", f"{long:.1f} s, {long / command:.1f} times that of 10^5", "linear"),
        ("audit of 10^6 rounds: memory", f"{long_memory:.0f} MB, and {memory:.0f} MB at 10^5", "flat"),
    ]


def _compared(ours, theirs):
    return f"{ours:.2f} s, {theirs / ours:.1f} times as fast as Arb's {theirs:.2f} s"


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(arb_replay(sys.argv[1]) > 1e-6)
    for row in rows():
        print(*row, sep=" | ")
