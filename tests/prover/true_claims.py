"""True claims that between them need every part of the search. Each is listed with what it is true of."""

from exp4_exact import Exp4, dot, exp, implies, indicator, log, maximum, minimum, sqrt, where
from proofs_numeric import history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.lemmas import gain, spread

TRUE = {}
IX, AUER = Exp4(variant="ix"), Exp4(variant="auer")
CLIPPED = Exp4(estimator=lambda r: 1 - r.played * (1 - r.X) / maximum(r.propensity, r.gamma))
HALF_UNIFORM = Exp4(mixing=lambda r: r.vote / 2 + 1 / (2 * r.k))
SHARPENED = Exp4(mixing=lambda r: r.vote**2 / (r.vote**2).sum())
PROD = Exp4(update=lambda r: r.Q / (1 + r.eta * r.L_tilde))


def true(decorator, name, function, algorithm=None, **coverage):
    TRUE[name] = decorator(function, name=name), algorithm, coverage


def history(*arguments, **coverage):
    true(history_claim, *arguments, **coverage)


def step(*arguments, **coverage):
    true(step_claim, *arguments, **coverage)


def path(*arguments, **coverage):
    true(path_claim, *arguments, **coverage)


def instance(*arguments, **coverage):
    true(instance_claim, *arguments, **coverage)


def kl(p, q):
    return dot(p, log(p / q))


def rewards(p):
    return p.sum(lambda r: r.X)


def surplus(p):
    return p.sum(lambda r: r.X - dot(r.P, r.x))


def overshoot(p, m):
    return p.sum(lambda r: r.L_tilde[m] - dot(r.advice[m], 1 - r.x))


history("moment by the best advice", lambda h: h.expect(spread) <= maximum(h.advice, axis=0).sum())
history("best advice", lambda h: maximum(h.advice, axis=0).sum() <= minimum(h.k, h.M))
history("best advice from below", lambda h: maximum(h.advice, axis=0).sum() >= 1)
history("P between the advice", lambda h: [minimum(h.advice, axis=0) <= h.P, maximum(h.advice, axis=0) >= h.P])
history("greatest weight", lambda h: maximum(h.Q) >= 1 / h.M)
history("support", lambda h: h.expect(lambda r: 1 / r.propensity) == indicator(h.P > 0).sum())
history("support at most k", lambda h: h.expect(lambda r: 1 / r.propensity) <= h.k)
history("entropy of P", lambda h: h.expect(lambda r: -log(r.propensity)) <= log(h.k))
history("roots", lambda h: sqrt(h.P).sum() <= sqrt(h.k))
history("harmonic", lambda h: (1 / h.Q).sum() >= h.M**2)
history("collision entropy", lambda h: -log(dot(h.Q, h.Q)) <= -dot(h.Q, log(h.Q)))
history("entropy is positive", lambda h: dot(h.Q, log(h.Q)) < 0)
history("estimate of an action", lambda h, i: implies(h.P[i] > 0, h.expect(lambda r: r.X_hat[i]) == h.x[i]))
history("moment of an action", lambda h, i: h.P[i] * h.expect(lambda r: r.L_hat[i] ** 2) <= 1)
history("Markov", lambda h, m: h.probability(lambda r: r.L_tilde[m] >= 4) <= "1/4")
history("rare actions", lambda h: h.probability(lambda r: r.propensity < h.delta / h.k) <= h.delta)
history("chance of an action", lambda h, i: h.probability(lambda r: i == r.A) == h.P[i])
history("Cauchy–Schwarz", lambda h, m, j: dot(h.advice[m], h.advice[j]) ** 2 <= dot(h.advice[m], h.advice[m]))
history("Jensen for exp", lambda h: h.expect(lambda r: exp(-h.eta * r.X)) >= exp(-h.eta * dot(h.P, h.x)))
history("chord", lambda h: h.expect(lambda r: exp(h.eta * r.X)) <= 1 + (exp(h.eta) - 1) * dot(h.P, h.x))
history("Hoeffding", lambda h: h.expect(lambda r: exp(h.eta * (r.X - dot(h.P, h.x)))) <= exp(h.eta**2 / 8))
history("small rate", lambda h: implies(h.eta <= 1, dot(h.P, exp(h.eta * h.x)) <= 1 + h.eta + h.eta**2))
history("lower tail", lambda h, m: h.expect(lambda r: exp(-h.eta * r.L_tilde[m])) <= 1)
history("mean deviation", lambda h: h.expect(lambda r: abs(r.X - dot(h.P, h.x))) <= "1/2")
history("covariance", lambda h, i, a: implies(i != a, h.expect(lambda r: r.L_hat[i] * r.L_hat[a]) == 0))
history("variance of a difference", lambda h, m, j: h.expect(lambda r: (r.L_tilde[m] - r.L_tilde[j]) ** 2) >= (
    dot(h.advice[m] - h.advice[j], h.x) ** 2
))  # fmt: skip
history("constants", lambda h: [log(2) < "0.7", exp(1) > "2.7", sqrt(2) < "1.42", log(h.M) >= "0.69"])
history("third moment", lambda h: h.expect(lambda r: r.propensity * dot(r.Q, r.L_tilde**3)) <= h.k)
history("distance to uniform", lambda h: abs(h.Q - 1 / h.M).sum() <= 2)
history("prior", lambda h: kl(h.Q, h.prior) >= 0, is_any_prior=True)

step("range", lambda r, m: [r.X_tilde[m] <= 1, r.L_tilde[m] <= 1 / r.Q[m], r.L_tilde[m] <= 1 / r.propensity])
step("weights stay below 1", lambda r, m: (r.next_Q[m] > 0) & (r.next_Q[m] < 1))
step("no loss, no move", lambda r, m: implies(r.X == 1, r.next_Q[m] == r.Q[m]))
step("order", lambda r, m, j: implies(r.L_tilde[m] <= r.L_tilde[j], r.next_Q[m] / r.Q[m] >= r.next_Q[j] / r.Q[j]))
step("slow growth", lambda r: r.next_Q <= r.Q * exp(r.eta))
step("reverse divergence", lambda r: kl(r.next_Q, r.Q) >= 0)
step("tilting lowers the loss", lambda r: dot(r.next_Q, r.L_tilde) <= dot(r.Q, r.L_tilde))
step("soft maximum", lambda r: log(exp(r.X_tilde).sum()) >= maximum(r.X_tilde))
step("soft maximum from above", lambda r: log(exp(r.X_tilde).sum()) <= maximum(r.X_tilde) + log(r.M))
step("mix loss", lambda r: -log(dot(r.Q, exp(-r.eta * r.L_tilde))) / r.eta >= minimum(r.L_tilde))
step("logarithm", lambda r, m: log(1 + r.L_tilde[m]) >= r.L_tilde[m] - r.L_tilde[m] ** 2 / 2)
step("clipping", lambda r, i: minimum(r.L_hat[i], 1) >= where(i == r.A, 1 - r.X, 0))
step("overlap", lambda r: sqrt(r.Q * r.next_Q).sum() <= 1)

path("rewards", lambda p: [rewards(p) >= 0, rewards(p) <= p.n])
path("Cauchy–Schwarz in time", lambda p: rewards(p) ** 2 <= p.n * p.sum(lambda r: r.X**2))
path("scaled potential", lambda p, m: 2 * p.eta * gain(p, m) <= 2 * log(p.M) + p.eta**2 * p.sum(spread))
path("best expert", lambda p: maximum(p.sum(lambda r: r.X_tilde)) - rewards(p) <= (
    log(p.M) / p.eta + p.eta * p.sum(spread) / 2
))  # fmt: skip
path("final weight", lambda p, m: p.final_Q[m] >= exp(-p.eta * p.sum(lambda r: r.L_tilde[m])) / p.M)
path("closed form", lambda p, m, j: log(p.final_Q[m] / p.final_Q[j]) == p.eta * (gain(p, m) - gain(p, j)))
path("telescope", lambda p: p.sum(lambda r: dot(r.next_Q, r.next_Q) - dot(r.Q, r.Q)) <= 1)
path("average expert", lambda p: p.sum(lambda r: r.X_tilde.sum() / r.M - r.X) <= p.eta * p.sum(spread) / 2)
path("potential with a prior", lambda p, m: gain(p, m) <= (
    -log(p.prior[m]) / p.eta + p.eta / 2 * p.sum(spread)
), is_any_prior=True)  # fmt: skip

instance("trivial regret", lambda g: g.regret <= g.n)
instance("martingale", lambda g: g.expect(surplus) == 0)
instance("mean random regret", lambda g: g.expect(lambda p: p.regret) == g.regret)
instance("unbiased totals", lambda g: g.expect(lambda p: p.sum(lambda r: r.X_tilde)) == g.expert_rewards)
instance("variance", lambda g: g.expect(lambda p: rewards(p) ** 2) >= g.expect(rewards) ** 2)
instance("exponential mean", lambda g: g.expect(lambda p: exp(-rewards(p))) <= 1)
instance("Azuma", lambda g: g.expect(lambda p: exp(p.eta * surplus(p))) <= exp(g.n * g.eta**2 / 8))
instance("Azuma's tail", lambda g: g.probability(lambda p: surplus(p) > sqrt(g.n * log(1 / g.delta) / 2)) <= g.delta)
instance("regret by the best advice", lambda g: g.regret <= log(g.M) / g.eta + g.eta / 2 * g.expect(
    lambda p: p.sum(lambda r: maximum(r.advice, axis=0).sum())
))  # fmt: skip
instance("regret with a prior", lambda g, m: g.expert_rewards[m] - g.expect(rewards) <= (
    log(1 / g.prior[m]) / g.eta + g.eta * g.n * g.k / 2
), is_any_prior=True)  # fmt: skip
instance("rounded theorem", lambda g: g.regret <= 2 * sqrt(g.n * g.k * log(g.M)), Exp4("tuned"))
instance("another rate", lambda g: g.regret <= "1.5" * sqrt(g.n * g.k * log(g.M)), Exp4(
    lambda r: sqrt(log(r.M) / (r.n * r.k))
))  # fmt: skip
instance("a rate in numbers", lambda g: g.regret <= 10 * log(g.M) + g.n * g.k / 20, Exp4("1/10"))

history("ix moment", lambda h: h.expect(spread) < h.k, IX)
history("ix variance", lambda h, m: h.expect(lambda r: r.L_tilde[m] ** 2) <= 1 / (4 * h.gamma) * h.k, IX)
history("ix exponential", lambda h, m: h.expect(lambda r: exp(2 * r.gamma * r.L_tilde[m])) <= (
    1 + 2 * h.gamma * dot(h.advice[m], 1 - h.x)
), IX)  # fmt: skip
step("ix range", lambda r, m: r.L_tilde[m] < 1 / r.gamma, IX)
instance("ix regret", lambda g: g.regret <= log(g.M) / g.eta + (g.eta / 2 + g.gamma) * g.n * g.k, IX)
instance("ix tail", lambda g, m: g.probability(lambda p: overshoot(p, m) >= log(1 / g.delta) / (2 * g.gamma)) <= (
    g.delta
), IX)  # fmt: skip

history("floor", lambda h: [h.gamma / h.k <= h.P, h.P < 1, (1 / h.P).sum() <= h.k**2 / h.gamma], AUER)
history("cost of exploring", lambda h: dot(h.P, h.x) >= dot(h.vote, h.x) - h.gamma, AUER)
history("auer moment", lambda h: h.expect(lambda r: dot(r.Q, r.X_tilde**2)) <= h.x.sum() / (1 - h.gamma), AUER)
step("auer stability", lambda r, m: [r.next_Q[m] <= exp(1) * r.Q[m], r.next_Q[m] >= r.Q[m] / exp(1)], AUER)
instance("auer regret", lambda g: g.regret <= (exp(1) - 1) * g.gamma * g.n + g.k * log(g.M) / g.gamma, AUER)
instance("auer regret, rounded", lambda g: g.regret <= 2 * g.gamma * g.n + g.k * log(g.M) / g.gamma, AUER)

history("clipped bias", lambda h, m: h.expect(lambda r: r.L_tilde[m]) <= dot(h.advice[m], 1 - h.x), CLIPPED)
history("clipped moment", lambda h: h.expect(spread) <= h.k, CLIPPED)
history("half uniform", lambda h: h.expect(spread) <= 2 * h.k, HALF_UNIFORM)
history("sharpened", lambda h, m: h.expect(lambda r: r.L_tilde[m]) <= dot(h.advice[m], 1 - h.x), SHARPENED)
path("sharpened potential", lambda p, m: gain(p, m) <= log(p.M) / p.eta + p.eta / 2 * p.sum(spread), SHARPENED)
path("another update", lambda p, m: gain(p, m) <= log(p.M) / p.eta + p.eta * p.sum(spread), PROD)
step("share", lambda r: r.next_Q >= r.share / r.M, Exp4(share="1/10"))
history("schedule", lambda h: h.expect(spread) <= h.k, Exp4("anytime", discount="1/2"))

history("entries", lambda h: h.P[0] + h.P[1] == 1, k=2, M=3)
history("loop", lambda h: h.expect(spread) <= sum(maximum(column) for column in h.advice.columns), k=2, M=2)
history("loop over experts", lambda h: h.expect(lambda r: sum(r.Q[m] * r.L_tilde[m] ** 2 for m in h.experts)) <= (
    5
), k=5, M=5)  # fmt: skip
history("branch", lambda h: h.expect(lambda r: r.X if r.A == 0 else 0) <= h.P[0], k=3, M=2)
instance("prior in numbers", lambda g: g.regret <= log(4) / g.eta + g.eta * g.n * g.k / 2, Exp4(prior="1/4,3/4"), M=2)
