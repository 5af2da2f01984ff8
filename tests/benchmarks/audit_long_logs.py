"""Long logs of each kind of learner: a correct one must pass, and one whose update doubles halfway must not.

python tests/benchmarks/audit_long_logs.py [KIND …]
"""

import sys
import time
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "audit"))
from configured_bandit import played

from exp4_exact import Exp4
from proofs_numeric.audit import audit_log

ROUNDS, SKIPPED = 100_000, 1_000
ETA = 0.02
AUER = {"gamma": 0.06, "estimate": "reward"}  # Its η = γ/k is the same.
# What the code does, and how that is stated.
KINDS = {
    "delay": ({"delay": 3}, Exp4(ETA), {"delay": 3}),
    "batch": ({"batch": 10}, Exp4(ETA), {"batch": 10}),
    "prior": ({"prior": [0.7, 0.2, 0.1]}, Exp4(ETA, prior=[0.7, 0.2, 0.1]), {}),
    "mid-run": ({}, Exp4(ETA), {"fit_prior": True}),
    "share": ({"share": 0.001}, Exp4(ETA, share=0.001), {}),
    "discount": ({"discount": 0.999}, Exp4(ETA, discount=0.999), {}),
    "exp3s": (AUER | {"exp3s": 0.0001}, Exp4(variant="exp3s", gamma=0.06, share=0.0001), {}),
}
PRECISIONS = {"float64": {}, "float32": {"dtype": np.float32}, "6 decimals": {"decimals": 6}}


def audited(kind, precision, M, doubled_from):
    features, algorithm, options = KINDS[kind]
    skipped = SKIPPED * (kind == "mid-run")
    features = features | PRECISIONS[precision] | {"doubled_from": doubled_from + skipped}
    records = played(ROUNDS + skipped, M=M, eta=ETA, **features)[skipped:]
    start = time.process_time()
    report = audit_log(records, algorithm, **options)
    found = f" ({report.first_fault.kind} in round {report.first_fault.round:,})" if report.findings else ""
    return f"{report.verdict}{found}, {time.process_time() - start:.1f} s"


if __name__ == "__main__":
    for count, (kind, precision) in enumerate(product(sys.argv[1:] or KINDS, PRECISIONS)):
        M = (3, None)[count % 2]
        outcomes = (audited(kind, precision, M, doubled_from) for doubled_from in (np.inf, ROUNDS // 2))
        print(kind, precision, "advice" if M else "Exp3", *outcomes, sep=" | ", flush=True)
