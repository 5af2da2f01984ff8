"""Audit your own Exp4, from a log and live. This one keeps normalised weights, and can lose one."""

import tempfile
from pathlib import Path

import numpy as np

from exp4_exact import Exp4
from proofs_numeric.audit import Recorder, audit_live, audit_log


class MyExp4:
    eta = 0.5

    def __init__(self, k, M):
        self.Q = np.full(M, 1 / M)

    def probabilities(self, advice):
        self.advice, self.P = advice, self.Q @ advice
        return self.P

    def update(self, action, reward):
        self.Q = self.Q * np.exp(-self.eta * self.advice[:, action] * (1 - reward) / self.P[action])
        self.Q /= self.Q.sum()


def write_log(path, rounds=500):
    random, bandit = np.random.default_rng(0), MyExp4(k=3, M=4)
    with Recorder(path) as record:
        for _ in range(rounds):
            advice = random.dirichlet(np.ones(3), size=4)
            P = bandit.probabilities(advice)
            action, reward = random.choice(3, p=P), random.random()
            record(action=action, reward=reward, p=P, advice=advice)
            bandit.update(action, reward)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_log(log := Path(folder, "run.jsonl"))
        print(audit_log(log, Exp4(eta=0.5)), end="\n\n")
    print(audit_live(MyExp4, Exp4(eta=0.5), n=10_000))
