"""Exp4 in floats as people write it, rightly and wrongly, and logs of it."""

import numpy as np

from exp4_exact import Exp4


class Bandit:
    """Correct in each `style`: it keeps cumulative losses or rewards, log weights, or normalised weights."""

    eta, gamma, delta = 0.1, 0.0, 0.05
    variant, style, dtype = "exp4", "losses", np.float64

    def __init__(self, k, M, n, seed=0):
        self.k, self.M, self.n, self.t = k, M, n, 1
        self.state = np.full(M, 1 / M if self.style == "normalised" else 0, self.dtype)
        self.random = np.random.default_rng(seed)

    def rate(self):
        return self.dtype(np.sqrt(np.log(self.M) / (self.t * self.k)) if self.eta == "anytime" else self.eta)

    def expert_weights(self):
        if self.style == "normalised":
            return self.state
        scores = {"losses": -self.rate(), "rewards": self.rate(), "log": 1}[self.style] * self.state
        weights = np.exp(scores - scores.max())
        if self.style == "rewards":
            return np.exp(scores - (scores.max() + np.log(weights.sum())))
        return weights / weights.sum()

    def mixed(self, vote):
        return (1 - self.gamma) * vote + self.gamma / self.k if self.variant in ("auer", "exp4p") else vote

    def probabilities(self, advice):
        self.advice, self.Q = np.asarray(advice, self.dtype), self.expert_weights()
        self.P = self.mixed(self.Q @ self.advice)
        return self.P

    def draw(self):
        totals = self.P.cumsum(dtype=float)
        return min(int(totals.searchsorted(self.random.random() * totals[-1], "right")), self.k - 1)

    def divisor(self, action):
        return self.P[action] + (self.gamma if self.variant == "ix" else 0)

    def losses(self, action, reward):
        if self.variant in ("exp4", "ix"):
            return self.advice[:, action] * ((1 - reward) / self.divisor(action))
        gains = self.advice[:, action] * (reward / self.divisor(action))
        if self.variant == "exp4p":
            gains += self.dtype(np.sqrt(np.log(self.M / self.delta) / (self.k * self.n))) * (self.advice @ (1 / self.P))
        return -gains

    def update(self, action, reward):
        losses = self.losses(action, self.dtype(reward))
        if self.style == "losses":
            self.state = self.state + losses
        elif self.style == "rewards":
            self.state = self.state + (1 - losses)
        elif self.style == "log":
            self.state = self.state - self.rate() * losses
            self.state -= self.state.max()
        else:
            weights = self.state * np.exp(-self.rate() * losses)
            self.state = weights / weights.sum()
        self.t += 1


def made(base=Bandit, **settings):
    return type(base.__name__, (base,), settings)


class RawWeights(Bandit):
    variant, gamma, eta = "auer", 0.5, 0.25

    def expert_weights(self):
        weights = np.exp(-self.rate() * self.state)
        return weights / weights.sum()


class NoShift(Bandit):
    style, eta = "rewards", 1.0

    def expert_weights(self):
        return np.exp(self.eta * self.state) / np.exp(self.eta * self.state).sum()


class LostWeight(Bandit):
    style, eta = "normalised", 1.0


class ZeroOverZero(Bandit):
    def losses(self, action, reward):
        return self.advice @ ((np.arange(self.k) == action) * (1 - reward) / self.P)


class SampledExpertsPropensity(Bandit):
    def divisor(self, action):
        joint = self.Q * self.advice[:, action]
        return self.random.choice(joint, p=joint / joint.sum())


class ExpertsWeightAsPropensity(Bandit):
    def divisor(self, action):
        return self.Q[self.advice[:, action].argmax()]


class GammaTimesK(Bandit):
    variant, gamma = "auer", 0.1

    def mixed(self, vote):
        return (1 - self.gamma) * vote + self.gamma * self.k


class FloorForOne(GammaTimesK):
    def mixed(self, vote):
        return (1 - self.gamma) * vote + (np.arange(self.k) == 0) * self.gamma / self.k


class AddsExponential(Bandit):
    style = "normalised"

    def update(self, action, reward):
        weights = self.state + np.exp(-self.eta * self.losses(action, reward))
        self.state = weights / weights.sum()


class FlippedSign(Bandit):
    def losses(self, action, reward):
        return -super().losses(action, reward)


class SwapsLossAndReward(Bandit):
    def losses(self, action, reward):
        return super().losses(action, 1 - reward)


class DoubledFrom(Bandit):
    start = 1

    def losses(self, action, reward):
        return super().losses(action, reward) * (2 if self.t >= self.start else 1)


class ClippedP(Bandit):
    def mixed(self, vote):
        return np.maximum(vote, 1e-3) / np.maximum(vote, 1e-3).sum()


class ClippedPUnnormalised(Bandit):
    def mixed(self, vote):
        return np.maximum(vote, 1e-3)


class ClippedDivisor(Bandit):
    def divisor(self, action):
        return max(self.P[action], 1e-3)


class PaddedDivisor(Bandit):
    def divisor(self, action):
        return self.P[action] + 1e-8


class PlaysArgmax(Bandit):
    def draw(self):
        return int(self.P.argmax())


class DrawsAfresh(Bandit):
    def draw(self):
        return next((i for i, total in enumerate(self.P.cumsum()) if self.random.random() < total), self.k - 1)


def logged(kind, n, *, k=3, M=4, seed=0, advice="dense", rewards=None, actions=None, decimals=None, fields=("p",)):
    """The records of one run. `advice` is "dense", "votes", "exp3" or a matrix; `rewards` maps t to k of them."""
    random = np.random.default_rng([seed, 1])
    is_exp3 = isinstance(advice, str) and advice == "exp3"
    M = k if is_exp3 else M
    if not isinstance(advice, str):
        matrices, (M, k) = [np.array(advice, float)] * n, np.shape(advice)
    elif advice == "dense":
        matrices = random.dirichlet(np.ones(k), (n, M))
    else:
        matrices = [np.eye(k)] * n if is_exp3 else np.eye(k)[random.integers(k, size=(n, M))]
    table = random.random((n, k))
    bandit, records = kind(k, M, n, seed), []

    def printed(values):
        values = np.asarray(values, float)
        return (values if decimals is None else values.round(decimals)).tolist()

    with np.errstate(all="ignore"):
        for t, matrix in enumerate(matrices, 1):
            P = bandit.probabilities(matrix)
            action = bandit.draw() if actions is None else actions(t, P)
            reward = (table[t - 1] if rewards is None else rewards(t))[action]
            shown = {"p": P, "propensity": P[action], "q": bandit.Q}
            record = {"action": action, "reward": printed(reward)} | {name: printed(shown[name]) for name in fields}
            record |= {} if actions is None else {"forced": True}
            records.append(record if is_exp3 else record | {"advice": printed(matrix)})
            bandit.update(action, reward)
    return records


def stated(kind):
    """The algorithm that a class is meant to be."""
    delta = kind.delta if kind.variant == "exp4p" else None
    return Exp4(kind.eta, variant=kind.variant, gamma=kind.gamma or None, delta=delta)


def first_difference(records, twins, field="p"):
    """The first round in which two runs along the same actions log visibly different numbers."""
    pairs = enumerate(zip(records, twins, strict=True), 1)
    return next(t for t, (a, b) in pairs if not np.allclose(a[field], b[field], rtol=1e-11, atol=1e-290))
