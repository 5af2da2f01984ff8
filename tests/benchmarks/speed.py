"""Times the product beside hand-written peers, in the same run, and prints a table for each part.

    python tests/benchmarks/speed.py [large] [small] [shapes] [features] [audit] [cores]

It needs a C compiler. Times are the processor's, on one core, except in `cores`.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

import audit_speed
from made_instances import dense, towers
from plain_walk import Arb, plain_walk

from exp4_exact import Exp4, dot, log, sqrt
from proofs_numeric import check, distribution, explain, prove, search, sweep

FOLDER = tempfile.TemporaryDirectory()
FILES = (Path(FOLDER.name, str(number)) for number in count())
SEEDS = count(2027)
# Sources are compiled once, as they are in an installed package.
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": FOLDER.name}
MAIN = "from proofs_numeric.cli import main; main()"
WITHOUT_THE_EXTRA = f"import sys; sys.modules['llvmlite'] = None; {MAIN}"
# A process's peak memory counts its parent's, so a small process starts it.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(code not in (0, 1, 3))
"""
MEMORY = {
    "memory": {"V": 1},
    "remember": lambda r: {"V": r.memory.V + dot(r.Q, r.L_tilde**2)},
    "eta": lambda r: sqrt(log(r.M) / r.memory.V),
}


class Usage(NamedTuple):
    seconds: float
    wall_seconds: float
    megabytes: float


def fresh(n, k, M):
    """No instance is used twice in this process, so no result can be remembered."""
    return dense(n, k, M, next(SEEDS))


def saved(instance):
    instance.save(path := next(FILES).with_suffix(".json"))
    return path


def process(*arguments, given=""):
    metered = [sys.executable, "-c", METER, *map(str, arguments)]
    return Usage(*map(float, subprocess.check_output(metered, env=ENVIRONMENT, input=given, text=True).split()))


def command(*arguments, code=MAIN):
    return process(sys.executable, "-c", code, *arguments)


def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


@cache
def one_walk():
    return min(seconds(plain_walk, fresh(9, 3, 4), Arb(53)) for _ in range(3))


def in_walks(took):
    return f"{took:.2f} s", f"{took / one_walk():.1f} walks of {one_walk():.2f} s"


def in_c(instance):
    """The seconds of `simd_walk.c`, in the build that is fastest on the instance's first rounds."""

    def timed(program, n):
        numbers = [n, math.sqrt(2 * math.log(instance.M) / (instance.n * instance.k))]
        for rewards, advice in zip(instance.rewards[:n], instance.advice[:n], strict=True):
            numbers += [float(x) for x in (*(1 - x for x in rewards), *(x for row in advice for x in row))]
        return process(program, given=" ".join(map(str, numbers))).seconds

    builds = {lanes: next(FILES) for lanes in (2, 4, 8)}
    for lanes, program in builds.items():
        shape = [f"-DACTIONS={instance.k}", f"-DEXPERTS={instance.M}", f"-DLANES={lanes}"]
        flags = ["-O3", "-march=native", "-frounding-math", "-Wno-psabi", "-o", program]
        subprocess.run(["cc", *flags, *shape, Path(__file__).with_name("simd_walk.c"), "-lm"], check=True)
    return timed(min(builds.values(), key=lambda program: timed(program, int(math.log(5e6, instance.k)))), instance.n)


def large():
    """check as a command, start-up included | time | paths a second | peak memory | SIMD C | C's time over ours"""

    def row(work, instance, peer=None, **how):
        ours, paths = command("check", saved(instance), "--jobs", 1, **how), instance.k**instance.n
        beside = [f"{peer:.1f} s", f"{peer / ours.seconds:.2f}"] if peer else ["", ""]
        return (
            work,
            f"{ours.seconds:.1f} s",
            f"{paths / ours.seconds / 1e6:.0f} million",
            f"{ours.megabytes:.0f} MB",
            *beside,
        )

    for n, k, M in [(27, 2, 3), (17, 3, 5), (29, 2, 3), (15, 4, 6)]:
        yield row(f"{k}^{n} = {k**n / 1e6:,.0f} million paths, M = {M}", instance := fresh(n, k, M), in_c(instance))
    yield row("2^27 paths of towers, M = 2", towers(27))
    yield row(
        "3^16 paths, M = 5, without the extra", instance := fresh(16, 3, 5), in_c(instance), code=WITHOUT_THE_EXTRA
    )


def small():
    """check from Python, on a second instance of one shape | time | plain Arb walk | Arb's time over ours"""
    for shape, digits, bits in [((7, 3, 3), 9, 53), ((5, 4, 8), 9, 53), ((9, 3, 4), 40, 200)]:
        check(fresh(*shape), digits=digits)
        ours = median(seconds(check, fresh(*shape), digits=digits, jobs=1) for _ in range(5))
        peer = median(seconds(plain_walk, fresh(*shape), Arb(bits)) for _ in range(5))
        work = f"(n, k, M) = {shape}, {digits} digits against {bits} bits"
        yield work, f"{ours:.3f} s", f"{peer:.3f} s", f"{peer / ours:.2f}"


def shapes():
    """from Python | time | in plain Arb walks of 3^9 paths"""
    check(fresh(3, 3, 6))
    for shape in [(1000, 4, 4), (3, 2, 150), (3, 2, 1000)]:
        yield f"check, (n, k, M) = {shape}", *in_walks(seconds(check, fresh(*shape), jobs=1))
    for shape in [(2, 6, 6), (1, 10, 10)]:
        for algorithm in (Exp4(variant="auer", gamma="0.1"), Exp4(variant="exp4p", gamma="0.1", delta="0.1")):
            took = seconds(check, fresh(*shape), algorithm=algorithm, jobs=1)
            yield f"check under {algorithm.variant.name}, {shape}", *in_walks(took)
    for name, algorithm in {"": Exp4(), ", with a share": Exp4(share="0.01"), ", with memory": Exp4(**MEMORY)}.items():
        yield (
            f"run, (5000, 3, 4), 30 digits{name}",
            *in_walks(seconds(algorithm.run, fresh(5000, 3, 4), seed=1, digits=30)),
        )
    yield "explain, (3, 2, 50)", *in_walks(seconds(lambda instance: str(explain(instance, jobs=1)), fresh(3, 2, 50)))


def features():
    """work | as a command | from Python"""
    page = Path(FOLDER.name, "proof.html")

    def checking(shape, *flags, **options):
        instance, one_core = fresh(*shape), ["--jobs", 1]
        return ["check", saved(instance), *flags, *one_core], lambda: check(instance, jobs=1, **options)

    law, swept = fresh(10, 3, 4), fresh(7, 3, 4)
    for work, (arguments, call) in {
        "check, the built-in instance": (["check"], check),
        "check, (10, 4, 4)": checking((10, 4, 4)),
        "the same under ix": checking((10, 4, 4), "--variant", "ix", algorithm=Exp4(variant="ix")),
        "the same with a share": checking((10, 4, 4), "--share", "0.1", algorithm=Exp4(share="0.1")),
        "the same with a discount": checking((10, 4, 4), "--discount", "0.9", algorithm=Exp4(discount="0.9")),
        "the same with memory": (None, lambda: check(fresh(10, 4, 4), algorithm=Exp4(**MEMORY), jobs=1)),
        "check --digits 40, (11, 3, 4)": checking((11, 3, 4), "--digits", 40, digits=40),
        "check --arithmetic exact, (6, 3, 4)": checking((6, 3, 4), "--arithmetic", "exact", arithmetic="exact"),
        "check --confirm, (5, 3, 4)": checking((5, 3, 4), "--confirm", confirm=True),
        "prove, the five lemmas": (["prove"], prove),
        "distribution, (10, 3, 4)": (["distribution", saved(law)], lambda: distribution(law)),
        "sweep, (7, 3, 4)": (["sweep", saved(swept), "--jobs", 1], lambda: sweep(swept, jobs=1)),
        "search potential-quarter": (["search", "potential-quarter"], lambda: search("potential-quarter")),
        "explain -o proof.html": (["explain", "-o", page], lambda: explain().save(page)),
    }.items():
        yield work, f"{command(*arguments).seconds:.1f} s" if arguments else "", f"{seconds(call):.2f} s"


def audit():
    """work | measured"""
    return (row[:2] for row in audit_speed.rows())


def cores():
    """check as a command, by the clock | one core | every core"""
    for work, *arguments in [
        ("3^19 paths", saved(fresh(19, 3, 5))),
        ("3^13 paths, 40 digits", saved(fresh(13, 3, 4)), "--digits", 40),
    ]:
        yield work, *(f"{command('check', *arguments, *jobs).wall_seconds:.1f} s" for jobs in (["--jobs", 1], []))


PARTS = {part.__name__: part for part in (large, small, shapes, features, audit, cores)}

if __name__ == "__main__":
    command("explain", "-o", Path(FOLDER.name, "warm.html"))
    command("check", saved(fresh(22, 2, 2)))
    for part in [PARTS[name] for name in sys.argv[1:] or PARTS]:
        print(f"\n| {part.__doc__} |\n{'|---' * (part.__doc__.count('|') + 1)}|")
        for row in part():
            print("|", " | ".join(row), "|", flush=True)
