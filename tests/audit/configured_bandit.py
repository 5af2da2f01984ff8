"""A float bandit whose features combine at will, and random choices of them."""

import numpy as np

ESTIMATES = {
    "loss": lambda x, p: -(1 - x) / p,
    "reward": lambda x, p: x / p,
    "played only": lambda x, p: 1 - (1 - x) / p,
    "centred": lambda x, p: (x - 0.5) / p,
    "unweighted": lambda x, p: x,
}


def played(
    n=300, k=3, M=None, seed=0, *, eta=0.1, gamma=0.0, estimate="loss", padding=0.0, least_divisor=0.0, clip=np.inf,
    floor=0.0, bonus=0.0, per_round=False, prior=None, discount=1.0, share=0.0, exp3s=0.0, delay=0, batch=1, stale=None,
    doubled_from=np.inf, dtype=np.float64, decimals=None, fields=("p",), binary=False,
):  # fmt: skip
    """The records of a run of Exp3, or of Exp4 if M is given. `eta` and `gamma` may be functions of the round."""
    random, size = np.random.default_rng(seed), M or k
    rate, mix = (value if callable(value) else lambda t, value=value: value for value in (eta, gamma))
    start = np.array(prior or [1 / size] * size, dtype)
    sums, weights, waiting, records = np.zeros(size, dtype), start, [], []
    all_advice = random.dirichlet(np.ones(k), (n, M)) if M else [np.eye(k)] * n
    rewards = random.beta(2 + np.arange(k) / k, 2, (n, k))
    rewards = 1.0 * (random.random((n, k)) < rewards) if binary else rewards.round(3)

    def distribution(t, advice):
        scores = sums * (1 if per_round else float(rate(t)))
        Q = weights if share or exp3s else start * np.exp(scores - scores.max())
        Q = Q / Q.sum()
        P = float(1 - mix(t)) * (Q @ advice) + float(mix(t) / k)
        return Q, np.maximum(P, floor) / np.maximum(P, floor).sum() if floor else P

    def printed(values):
        return (np.asarray(values, float) if decimals is None else np.asarray(values, float).round(decimals)).tolist()

    for t, (exact_advice, uniform) in enumerate(zip(all_advice, random.random(n), strict=True), 1):
        advice = exact_advice.astype(dtype)
        Q, newest = distribution(t, advice)
        totals = newest.cumsum(dtype=float)
        action = int(totals.searchsorted(uniform * totals[-1], "right"))
        shown = {"p": newest, "propensity": newest[action], "q": Q, "advice": exact_advice}
        records.append({"action": action, "reward": float(rewards[t - 1, action])})
        records[-1] |= {name: printed(shown[name]) for name in (*fields, *["advice"] * bool(M))}
        waiting.append((t, advice, action, newest))
        while len(waiting) > delay and t % batch == 0:
            drawn, advice, a, P = waiting.pop(0)
            P = newest if stale == "newest" else distribution(t, advice)[1] if stale else P
            gain = ESTIMATES[estimate](dtype(rewards[drawn - 1, a]), max(P[a] + padding, least_divisor))
            gains = advice[:, a] * dtype(min(max(gain, -clip), clip) * (2 if drawn >= doubled_from else 1))
            gains = gains + bonus * (advice @ (1 / P)) if bonus else gains
            if share or exp3s:
                moved = weights * np.exp(float(rate(drawn)) * gains) + np.e * exp3s / size * weights.sum()
                weights = (1 - share) * moved / moved.sum() + share * start
            else:
                sums = discount * sums + gains * (float(rate(drawn)) if per_round else 1)
    return records


def random_features(seed):
    """Options for `played`: a shape, a way of logging, and a rule with a few features."""
    random = np.random.default_rng([seed, 7])

    def pick(*choices):
        return choices[random.integers(len(choices))]

    k, M = pick(2, 3, 4, 6, 10), pick(None, None, 3, 5, 10)
    eta, estimate = pick(0.02, 0.05, 0.1, 0.25, 0.0371), pick("loss", "loss", "loss", "reward", "reward", *ESTIMATES)
    features = {"k": k, "M": M, "eta": eta, "estimate": estimate, "binary": pick(False, False, True)}
    features |= pick({}, {}, {"dtype": np.float32}, {"decimals": 6})
    features["fields"] = pick(("p",), ("p",), ("p",), ("p", "q"), ("propensity",))
    if estimate != "loss" or pick(True, False, False):
        features["gamma"] = pick(0.05, 0.1, 0.3, lambda t: 0.5 / t**0.5, lambda t: min(1, 1.5 / t ** (1 / 3)))
    if pick(True, False, False):
        rate = pick(
            lambda t: 3 * eta / t**0.5, lambda t: 3 * eta / (t + 1) ** 0.5, lambda t: min(eta, 3 * eta / t**0.5)
        )
        features |= {"eta": rate, "per_round": pick(True, False)}
    if estimate in ("loss", "reward"):
        floors = {"padding": 0.05}, {"least_divisor": 0.6 / k}, {"clip": float(k)}, {"floor": 0.4 / k}
        features |= pick({}, {}, {}, {}, {}, *floors, {"bonus": 0.02} if "gamma" in features else {})
    features |= pick({}, {}, {}, {}, {"discount": 0.98}, {"share": 0.01}, {"exp3s": 0.005})
    features |= pick({}, {}, {}, {}, {}, {"delay": pick(1, 3, 20)}, {"batch": pick(4, 10, 50)})
    if pick(True, False, False, False):
        counts = 1 + random.multinomial(20 - (M or k), np.ones(M or k) / (M or k))
        features["prior"] = (counts / 20).tolist()
    return features
