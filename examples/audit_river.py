"""Audit river's Exp3 (pip install river). It is the `auer` variant, and its weights overflow."""

from river import bandit

from exp4_exact import Exp4
from proofs_numeric.audit import audit_live


class RiverExp3:
    """river draws its own actions. An adapter that takes no M is audited as Exp3."""

    def __init__(self, k, seed):
        self.policy, self.arms = bandit.Exp3(gamma=0.1, seed=seed), list(range(k))

    def choose(self):
        self.arm = self.policy.pull(self.arms)
        return self.arm, [self.policy._probabilities[arm] for arm in self.arms]

    def observe(self, reward):
        self.policy.update(self.arm, reward)


if __name__ == "__main__":
    print(audit_live(RiverExp3, Exp4(), k=2))
