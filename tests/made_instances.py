"""Instances for tests and benchmarks: the reference ones, and seeded random ones."""

import json
import random
from fractions import Fraction
from pathlib import Path

from exp4_exact import Instance

REFERENCE = Path(__file__).parent / "reference"
EXPECTED = json.loads((REFERENCE / "expected.json").read_text())
IDENTITY = [[1, 0], [0, 1]]


def reference(name):
    return Instance.load(REFERENCE / f"{name}.json")


def dense(n, k, M, seed=0, **parameters):
    """No entry is 0 or 1, so every action is supported and no two histories merge."""
    generator = random.Random(seed)

    def row():
        weights = [generator.randint(1, 99) for _ in range(k)]
        return [Fraction(weight, sum(weights)) for weight in weights]

    rewards = [[Fraction(generator.randint(1, 99), 100) for _ in range(k)] for _ in range(n)]
    return Instance(rewards, [[row() for _ in range(M)] for _ in range(n)], **parameters)


def towers(n, **parameters):
    return Instance([[0, 0]] * n, IDENTITY, **parameters)
