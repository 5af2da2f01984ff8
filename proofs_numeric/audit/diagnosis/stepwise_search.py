"""Stepwise regression: add whichever term helps most until the log is explained, and then drop those not needed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import get_args

import numpy as np

from proofs_numeric.audit.diagnosis.regression import Fit, Regression
from proofs_numeric.audit.diagnosis.rule_family import TERMS, Divisor, FamilyMember
from proofs_numeric.audit.logs.timing import DROPPING, STALE, Timing

FIRST_ETA, FIRST_GAMMA, FIRST_SHARE = 0.02, 0.1, 1e-3
TRIAL_STEPS = 5  # A change gets so many steps to show its promise,
FINALISTS = 3  # and so many of the changes are then fitted in full.
MOST_CHANGES = 9
MOST_RETRIES = 2  # At a dead end, the search goes back to so many changes that it passed over.
WORTHWHILE = 0.7  # A change must leave at most this share of the squared error.
QUANTILES = (0, 0.3)  # A floor or a clip has no slope until it bites, so it starts at these among the values seen.
RARE_TERMS, HANDICAP = ("linear", "least_weight", "eta_offset", "gamma_offset", "share_power"), 3
CAPPED_ROUNDS = (3, 12)  # Guesses at how long a schedule stays at its cap.
LARGE_DIVISOR = 0.08  # A floor under the divisor that is as high may stand for no division at all.
FIRST_FALLING_GAMMAS = (0.5, 1.5)
JUST_PAST = 1.05
LEAST_WEIGHT = 1e-12
DIVISOR_TERMS = ("padding", "padding_power", "least_divisor", "clip", "linear", "constant")
HALF = Fraction(1, 2)
FORGETTING = {"discount": 1.0, "share": FIRST_SHARE, "exp3s_share": FIRST_SHARE}


def simplest_members(regression: Regression, still: FamilyMember, timing: Timing) -> list[Fit]:
    """A member that does not learn, given the usual estimates of losses and of rewards. The best comes first."""
    base = replace(still, timing=timing).with_terms({"eta": FIRST_ETA})
    base = base if "gamma" in base else base.with_terms({"gamma": FIRST_GAMMA})
    members = [base.with_terms({"baseline": Fraction(baseline)}) for baseline in (1, 0)]
    return sorted((regression.fitted(member, TRIAL_STEPS) for member in members), key=_rank)


def unusual_members(regression: Regression, timing: Timing) -> list[Fit]:
    """Those that no single change to a simple one comes near to. The best comes first."""
    members = []
    for baseline in (1, 0):
        base = FamilyMember({"eta": FIRST_ETA, "gamma": FIRST_GAMMA, "baseline": Fraction(baseline)}, timing)
        members.append(replace(base, divisor="none"))
        if timing == Timing():
            members.append(replace(base, timing=Timing(slip="logged after"), divisor="recomputed"))
        for gamma, per_round in product(FIRST_FALLING_GAMMAS, (False, True)):
            tied = base.with_terms({"eta": 1 / regression.k, "gamma": gamma, "gamma_power": HALF})
            members.append(replace(tied, rate_follows_gamma=True, rate_per_round=per_round))
    return sorted((regression.fitted(member, 2 * TRIAL_STEPS) for member in members), key=_rank)


def grown(regression: Regression, fit: Fit, timings: Sequence[Timing] = ()) -> Fit:
    """The best that a series of changes makes of a member, each the one that helps most."""
    best = fit = _without_idle_terms(regression, regression.fitted(fit.member))
    passed_over: list[Fit] = []
    retries = MOST_RETRIES
    for _ in range(MOST_CHANGES + MOST_RETRIES):
        if fit.is_exact:
            return fit
        changed, *others = _best_changes(regression, fit.member, timings)
        if changed.is_exact or changed.cost < WORTHWHILE * fit.cost:
            passed_over += [other for other in others if other.cost < WORTHWHILE * fit.cost]
        elif passed_over and retries:
            changed, retries = passed_over.pop(0), retries - 1
        else:
            break
        fit = changed if changed.is_exact else _without_idle_terms(regression, changed)
        best = min(best, fit, key=_rank)
    return best


def _best_changes(regression: Regression, member: FamilyMember, timings: Sequence[Timing]) -> list[Fit]:
    trials = []
    for changed in _changes(regression, member, timings):
        trials.append(regression.fitted(changed, TRIAL_STEPS))
        if trials[-1].is_exact:
            break
    return sorted((regression.fitted(trial.member) for trial in sorted(trials, key=_rank)[:FINALISTS]), key=_rank)


def _rank(fit: Fit) -> tuple[bool, float]:
    """Rare features are good at mimicking a common one that is yet to be found, so they must do far better."""
    member = fit.member
    rare = sum(name in member for name in RARE_TERMS) + member.is_linear + (member["bonus"] < 0) + bool(member.starts)
    return not fit.is_exact, fit.cost * HANDICAP**rare


def look_alikes(member: FamilyMember) -> Iterator[FamilyMember]:
    """Members that may fit a coarse log as well as this one, and with shorter numbers."""
    if FORGETTING.keys() & member.terms.keys():
        others = {
            name: value for name, value in FORGETTING.items() if {name} != FORGETTING.keys() & member.terms.keys()
        }
        for swapped in _added(member.without(*FORGETTING, "share_power"), **others):
            yield replace(swapped, rate_per_round=member.rate_per_round or member.stores_weights)
    if (least := max(member["least_divisor"], member["padding"])) > LARGE_DIVISOR:
        rates = {name: member[name] / least for name in ("eta", "eta_cap") if name in member}
        unweighted = member.without(*DIVISOR_TERMS).with_terms(rates)
        yield replace(unweighted, divisor="none")


def pruned(regression: Regression, fit: Fit) -> Fit:
    """An exact fit, without whatever it stays exact without."""
    while simpler := next(
        (trial for member in _simplifications(fit.member) if (trial := regression.fitted(member)).is_exact), None
    ):
        fit = simpler
    return fit


def _without_idle_terms(regression: Regression, fit: Fit) -> Fit:
    """A term that was added to stand in for one that has now been found would only slow the search."""
    for name in [name for name in fit.member.free if name in TERMS and name not in ("eta", "baseline")]:
        if name in fit.member:
            trial = regression.fitted(_without(fit.member, name), 2)
            fit = trial if WORTHWHILE**0.5 * trial.cost < fit.cost else fit
    return fit


def _without(member: FamilyMember, name: str) -> FamilyMember:
    """The member with neither the term nor those that only modify it."""
    modifiers = [other for other in TERMS if other.startswith(f"{name}_")]
    if name.endswith("_power"):
        modifiers = [name.replace("power", part) for part in ("offset", "cap")]
    return member.without(name, *modifiers)


def _simplifications(member: FamilyMember) -> Iterator[FamilyMember]:
    yield from (
        _without(member, name) for name in reversed(TERMS) if name in member and name not in ("eta", "baseline")
    )
    if member.starts:
        yield member.without(*member.starts)
    plain = FamilyMember()
    for choice in (
        "divisor",
        "rate_per_round",
        "keeps_prior",
        "is_linear",
        "counts_disagreement",
        "rate_follows_gamma",
    ):
        if getattr(member, choice) != getattr(plain, choice):
            yield replace(member, **{choice: getattr(plain, choice)})
    if member.timing.slip:
        yield replace(member, timing=replace(member.timing, slip=None))


def _changes(regression: Regression, member: FamilyMember, timings: Sequence[Timing]) -> Iterator[FamilyMember]:
    """The members that differ from this one in one respect, the commonest first."""
    yield from _added(member, gamma=FIRST_GAMMA, padding=0.0, **FORGETTING)
    yield from _schedules(regression, member)
    yield from _added(member, constant=0.0, bonus=0.0, linear=0.0)
    if "baseline" not in member.free:
        yield member.with_terms({"baseline": member["baseline"]})
        yield member.with_terms({"baseline": Fraction(member["baseline"] == 0)})
    if not member.starts:
        yield member.with_terms(start_terms(regression))
    elif member.forgets:
        yield replace(member, keeps_prior=not member.keeps_prior)
    else:
        yield from _added(replace(member, keeps_prior=False), discount=1.0, share=FIRST_SHARE)
    yield from _floors(regression, member)
    if regression.block.has_all_of(regression.k):
        is_late = member.timing.is_late or not np.isnan(regression.block.applied).all()
        for slip in STALE:
            if slip != member.timing.slip and (is_late or slip == "previous P"):
                yield replace(member, timing=replace(member.timing, slip=slip), divisor="propensity")
    if member.timing.batch > 1:
        yield from (replace(member, timing=replace(member.timing, slip=slip)) for slip in DROPPING)
    for divisor in get_args(Divisor):
        is_plain = (divisor == "vote" and "gamma" not in member) or (
            divisor == "recomputed" and not member.timing.is_late
        )
        if divisor != member.divisor and not is_plain:
            yield replace(member, divisor=divisor, timing=replace(member.timing, slip=None))
    if member.divisor != "none":
        unweighted = member.without(*DIVISOR_TERMS).with_terms({"eta": abs(member["eta"]), "baseline": Fraction(0)})
        yield replace(unweighted, divisor="none")
    if FORGETTING.keys() & member.terms.keys():
        yield member.without(*FORGETTING, "share_power").with_terms({"raw_share": FIRST_SHARE})
    yield replace(member, is_linear=not member.is_linear)
    yield from look_alikes(member)
    for timing in (each for each in timings if each != member.timing):
        yield replace(member, timing=timing)
        yield replace(member.without("eta_power", "eta_offset", "eta_cap"), timing=timing)


def _added(member: FamilyMember, **terms: float) -> Iterator[FamilyMember]:
    return (member.with_terms({name: value}) for name, value in terms.items() if name not in member)


def _schedules(regression: Regression, member: FamilyMember) -> Iterator[FamilyMember]:
    # A constant that was fitted to a falling schedule is about its value in the first few rounds.
    falling: dict[str, dict[str, float | Fraction]]
    falling = {name: {f"{name}_power": HALF, name: 2 * member[name]} for name in ("eta", "gamma", "padding", "share")}
    falling = {name: terms for name, terms in falling.items() if name in member and f"{name}_power" not in member}
    if member.rate_follows_gamma:
        yield replace(member, rate_per_round=not member.rate_per_round)
    elif "eta" in falling:
        together = [{}, *(falling[name] for name in ("gamma", "padding") if name in falling)]
        for terms in together:
            for per_round in (False, True)[: 2 - member.stores_weights]:
                yield replace(member.with_terms(falling["eta"] | terms), rate_per_round=per_round)
        capped = falling["eta"] | {"eta_cap": abs(member["eta"]), "eta": member["eta"] * CAPPED_ROUNDS[-1] ** 0.5}
        for per_round in (False, True)[: 2 - member.stores_weights]:
            yield replace(member.with_terms(capped), rate_per_round=per_round)
    else:
        if not member.stores_weights:
            yield replace(member, rate_per_round=not member.rate_per_round)
        if regression.block.advice is not None:
            yield replace(member, counts_disagreement=not member.counts_disagreement)
    yield from (member.with_terms(terms) for name, terms in falling.items() if name != "eta")
    if member["gamma"] < FIRST_GAMMA:
        yield from (member.with_terms({"gamma": first, "gamma_power": HALF}) for first in FIRST_FALLING_GAMMAS)
    powers = [name for name in member.terms if name.endswith("_power")]
    for name in (name for name in powers if name not in member.free or name.replace("power", "offset") in member):
        yield member.without(name.replace("power", "offset")).with_terms({name: member[name]})
    for name in ("eta", "gamma"):
        if f"{name}_power" in member:
            yield from _added(member, **{f"{name}_offset": 0.0})
            if f"{name}_cap" not in member and member[name] > 0:
                for early in CAPPED_ROUNDS:
                    cap = min(member[name] / early ** member[f"{name}_power"], TERMS[f"{name}_cap"].most)
                    yield member.without(f"{name}_offset").with_terms({f"{name}_cap": cap})
            elif f"{name}_offset" not in member:
                yield member.without(f"{name}_cap").with_terms({f"{name}_offset": 1.0})


def _floors(regression: Regression, member: FamilyMember) -> Iterator[FamilyMember]:
    block, replay = regression.block, regression.replay(member.timing)
    rarest = np.where(np.isfinite(block.slack), block.logged, 1)[: regression.k].min(0)
    numerators = abs(replay.reward - member["baseline"])[:-1]
    propensities, numerators = replay.propensity[:-1][numerators > 0], numerators[numerators > 0]
    for quantile in QUANTILES if len(numerators) else ():
        yield from _added(
            member,
            floor=JUST_PAST * float(np.quantile(rarest, quantile)),
            least_divisor=JUST_PAST * float(np.quantile(propensities, quantile)),
            clip=float(np.quantile(numerators / propensities, 1 - quantile)) / JUST_PAST,
        )
    if "least_weight" not in member and member["eta"]:
        Q = replay.probabilities(member, np.array([[member[name] for name in member.free]]))[0, regression.k :]
        for quantile in QUANTILES:
            yield member.with_terms({"least_weight": JUST_PAST**4 * float(np.quantile(Q.min(0), quantile))})


def start_terms(regression: Regression) -> dict[str, float]:
    """Terms for the first weights."""
    block, k, M = regression.block, regression.k, regression.M
    is_logged, logged = np.isfinite(block.slack[:, 0]), block.logged[:, 0]
    shown = logged[k:] if is_logged[k:].all() else logged[:k] if block.advice is None and is_logged[:k].all() else None
    weights = np.ones(M) if shown is None else np.maximum(shown / shown.max(), LEAST_WEIGHT)
    return {f"start {m}": float(np.log(weights[m])) for m in range(M) if m != weights.argmax()}
