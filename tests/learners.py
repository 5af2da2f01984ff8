"""The learners of the reference values."""

import json

from made_instances import REFERENCE

from exp4_exact import Exp4, dot, log, maximum, sqrt, where

ROWS = json.loads((REFERENCE / "learners.json").read_text())


def disagreement(r):
    return r.memory.E + maximum(r.advice, axis=0).sum()


RATES = {
    "disagreement": {
        "memory": {"E": 0},
        "remember": lambda r: {"E": disagreement(r)},
        "eta": lambda r: sqrt(log(r.M) / disagreement(r)),
    },
    "spread": {
        "memory": {"V": 0},
        "remember": lambda r: {"V": r.memory.V + dot(r.Q, r.L_tilde**2)},
        "eta": lambda r: sqrt(log(r.M) / (r.k + r.memory.V)),
    },
}


def learner_of(row):
    given = dict(row["algorithm"])
    if clip := given.pop("clip", None):
        given["estimator"] = lambda r: 1 - r.played * (1 - r.X) / where(r.propensity > clip, r.propensity, clip)
    return Exp4(**RATES.get(given.pop("rate", None), {}), **given)
