"""A member of the family as formulas in a log's own words, and the member that a stated algorithm is."""

from dataclasses import replace
from fractions import Fraction

from exp4_exact.description import Description
from proofs_numeric.audit.diagnosis.rule_family import FamilyMember
from proofs_numeric.audit.diagnosis.short_numbers import anytime_rate, spelled, written_prior
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.replay.model import StatedAlgorithm

SHOWN_DIGITS = 12
MOST_WEIGHTS_SHOWN = 10

# The part of the rule that each of the user's own functions replaces.
_REPLACED = {"mixing": "draw", "estimator": "gain", "bonus": "update", "update": "update", "normalise": "weights"}
_DIVISORS = {
    "newest P": "(the newest {p})",
    "newest P and advice": "(the newest {p})",
    "previous P": "(the round before's {p})",
    "vote": "({p} before mixing)",
    "recomputed": "({p} from the newest weights)",
}


def formulas(member: FamilyMember, log: Log) -> dict[str, str]:
    """A formula for each part of the rule."""
    is_exp3, weights = log.shape.is_exp3, _weights(member, log)
    vote = "q[i]" if is_exp3 else "Σ_m q[m] advice[m][i]"
    draw = f"(1 − γ) {vote} + γ/k, γ = {_scheduled(member, 'gamma')}" if "gamma" in member else vote
    if "floor" in member:
        draw = f"{draw}; then raised to {_number(member, 'floor')}, and normalised"
    is_anytime = member.terms["eta"] == anytime_rate(log.shape.k, log.shape.M)
    rate = _scheduled(member, "eta", "√(log M / k)" if is_anytime else None) + " × γ" * member.rate_follows_gamma
    return {
        "start": _start(member, log.shape.M),
        "draw": f"p[i] = {draw}",
        "gain": f"gain = {_gain(member, log)}",
        "rate": f"η = {rate}",
        **weights,
        "rewards": "applied when the log says" if "applied" in log.columns else f"applied {member.timing}",
    }


def meant_member(stated: StatedAlgorithm, described: Description, found: FamilyMember | None) -> FamilyMember:
    """What was stated. A parameter that was left to be fitted is the one `found`, so that it makes no difference."""
    variant, free = stated.algorithm.variant, stated.free
    numbers = {"eta": described.eta, "discount": described.discount}
    numbers["gamma" if variant.mixes_uniformly else "padding"] = described.gamma if variant.has_gamma else None
    numbers["exp3s_share" if "share" in variant.needs else "share"] = described.share
    terms = {name: _as_fraction(value) for name, value in numbers.items() if value is not None and float(value)}
    terms["baseline"] = Fraction(not variant.mixes_uniformly)
    if described.rate in ("anytime", "schedule"):
        terms["eta_power"] = Fraction(1, 2)
    if "delta" in variant.needs:
        terms["bonus"] = Fraction(found["bonus"] if found and "bonus" in found and "delta" in free else 0)
    for name in ("eta", "gamma", "padding", "exp3s_share") if found else ():
        is_free = {"padding": "gamma", "exp3s_share": "share"}.get(name, name) in free
        if is_free and found and name in terms and found[name] and not (name == "eta" and found.rate_follows_gamma):
            terms = {key: value for key, value in terms.items() if not key.startswith(name)}
            terms |= {key: abs(Fraction(value)) for key, value in found.terms.items() if key in (name, f"{name}_power")}
    member = FamilyMember(terms, stated.timing)
    if stated.fit_prior:
        starts = {name: found[name] for name in found.starts} if found else {"start 0": 0.0}
        return replace(member.with_terms(starts), keeps_prior=False)
    return member.with_prior([float(weight) for weight in described.prior or ()])


def meant_formulas(stated: StatedAlgorithm, member: FamilyMember, log: Log) -> dict[str, str]:
    algorithm = stated.algorithm
    own = {_REPLACED[part]: f"your own {part}" for part in algorithm.parts}
    own |= {"rate": "your own schedule"} if callable(algorithm.parameters.eta) and not stated.fit_eta else {}
    own |= {"draw": "your own schedule of γ"} if callable(algorithm.parameters.gamma) and "gamma" in member else {}
    return formulas(member, log) | own


def _as_fraction(value: object) -> Fraction:
    return value if isinstance(value, Fraction) else Fraction(float(value))  # type: ignore[arg-type]


def _number(member: FamilyMember, name: str) -> str:
    return _short(Fraction(member.terms[name]))


def _short(value: Fraction) -> str:
    return min(spelled(value), f"{float(value):.{SHOWN_DIGITS}g}", key=len).replace("-", "−", value < 0)


def _plus(text: str, value: Fraction, factor: str = "") -> str:
    return f"{text} {'−' if value < 0 else '+'} {_short(abs(value))}{factor}"


def _scheduled(member: FamilyMember, name: str, value: str | None = None) -> str:
    text = value or _number(member, name)
    if f"{name}_power" not in member:
        return text
    clock = "(Σ of Σ_i max_m advice[m][i] so far)" if name == "eta" and member.counts_disagreement else "t"
    if (offset := "eta_offset" if name == "padding" else f"{name}_offset") in member.terms:
        clock = f"({_plus(clock, Fraction(member.terms[offset]))})"
    power = member[f"{name}_power"]
    text += (
        f" / √{clock}" if 2 * power == 1 else f" / {clock}" + f"^({_number(member, f'{name}_power')})" * (power != 1)
    )
    if f"{name}_cap" in member:
        return f"min({_number(member, f'{name}_cap')}, {text})"
    return f"min(1, {text})" if name == "gamma" and member.first_gamma > 1 else text


def _start(member: FamilyMember, M: int) -> str:
    if not member.starts:
        return "equal weights"
    if (prior := written_prior(member, M)) is None:
        return "any weights"
    return f"prior = ({', '.join([*map(_short, prior[:MOST_WEIGHTS_SHOWN]), *'…' * (M > MOST_WEIGHTS_SHOWN)])})"


def _gain(member: FamilyMember, log: Log) -> str:
    if not member["eta"]:
        return "0"
    reward, baseline = log.reward_words, Fraction(member.terms.get("baseline", 0))
    text = f"−(1 − {reward})" if baseline == 1 else f"({_plus(reward, -baseline)})" if baseline else reward
    if member.divisor != "none":
        divisor = _DIVISORS.get(member.timing.slip or member.divisor, "{p}")
        divisor = divisor.format(p=log.propensity_words)
        divisor = f"({divisor} + {_scheduled(member, 'padding')})" if "padding" in member else divisor
        text += " / " + (
            f"max({divisor}, {_number(member, 'least_divisor')})" if "least_divisor" in member else divisor
        )
    text = f"clip({text}, ±{_number(member, 'clip')})" if "clip" in member else text
    text = _plus(text, Fraction(member.terms["constant"])) if "constant" in member else text
    return _plus(text, Fraction(member.terms["linear"]), f" × {reward}") if "linear" in member else text


def _weights(member: FamilyMember, log: Log) -> dict[str, str]:
    action, has_prior = log.columns.name_of("action"), written_prior(member, log.shape.M) is not None
    newest = "the newest " * (member.timing.slip == "newest P and advice" and not log.shape.is_exp3)
    credit = f"[m = {action}] × gain" if log.shape.is_exp3 else f"{newest}advice[m][{action}] × gain"
    if "bonus" in member:
        size = _number(member, "bonus") if member["bonus"] else "√(log(M/δ) / (kn))"
        credit = f"({credit} + {size} " + ("/ p[m])" if log.shape.is_exp3 else "Σ_i advice[m][i] / p[i])")
    if member.stores_weights:
        kept = f"q[m]^{_number(member, 'discount')}" if "discount" in member else "q[m]"
        kept = "w[m]" if "raw_share" in member else kept
        update = f"w[m] = {kept} " + (f"(1 + η × {credit})" if member.is_linear else f"exp(η × {credit})")
        update += f" + e × {_number(member, 'exp3s_share')} / M" if "exp3s_share" in member else ""
        if "raw_share" in member:
            update += f" + e × {_number(member, 'raw_share')} / M, from w[m] = 1 and never normalised"
        weights = "w[m] / Σw"
        if "share" in member:
            weights = f"(1 − α) {weights} + α{' prior[m]' if has_prior else '/M'}, α = {_scheduled(member, 'share')}"
        if "least_weight" in member:
            weights += f"; then raised to {_number(member, 'least_weight')}, and normalised"
        return {"update": update, "weights": f"q[m] = {weights}"}
    is_per_round = member.rate_per_round and member.has_schedule
    kept = f"{_number(member, 'discount')} × " if "discount" in member else ""
    return {
        "update": f"score[m] ← {kept}score[m] + {'η × ' * is_per_round}{credit}",
        "weights": f"q[m] ∝ {'prior[m] ' * has_prior}exp({'η × ' * (not is_per_round)}score[m])",
    }
