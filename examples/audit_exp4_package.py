"""Audit the package `exp4` (pip install --no-deps exp4==0.1.4). It matches no variant."""

import random

from exp4 import exp4

from proofs_numeric.audit import audit_live


class Exp4Package:
    """A generator that takes the last loss with the next advice. Its weights are only in its frame."""

    def __init__(self, k, M, seed):
        random.seed(seed)
        self.player, self.loss = exp4(), None

    def choose(self, advice):
        action = self.player.send((self.loss, advice))
        weights = self.player.gi_frame.f_locals["expert_weights"]
        return action, weights @ advice / weights.sum()

    def observe(self, reward):
        self.loss = 1 - reward


if __name__ == "__main__":
    print(audit_live(Exp4Package))
