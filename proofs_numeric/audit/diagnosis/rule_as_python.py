"""A member of the family as an `Exp4`, in the text of a Python file. Built-in parts are used wherever they serve."""

import json
import math
import re
from decimal import Decimal
from fractions import Fraction
from itertools import count

from exp4_exact.formula.number import TYPED_DIGITS
from proofs_numeric.audit.diagnosis.rule_family import FamilyMember
from proofs_numeric.audit.diagnosis.short_numbers import anytime_rate, spelled, written_prior

SHORT_DELTA, SHORT_BONUS = 2, 4  # In digits. A bonus that is long where its δ is short is exp4p's.
PLAIN_OPTIONS = ("variant", "eta", "gamma", "delta", "prior", "share", "discount")


class PythonRule:
    """`arguments` are those of `Exp4`, as source text. `n` is the horizon that exp4p's bonus would use."""

    def __init__(self, member: FamilyMember, k: int, M: int, n: int):
        self._member, self._k, self._M, self._n = member, k, M, n
        self._prior = written_prior(member, M)
        self._is_ix = "padding" in member and "gamma" not in member and "floor" not in member
        self._is_ix &= self._member.terms.get("baseline") == 1 and self._is_plain_estimate(besides="padding")
        self._delta = self._short_delta() if "bonus" in member and "gamma" in member else None
        self.arguments = {name: text for name, text in self._arguments().items() if text}

    @property
    def text(self) -> str:
        call = "".join(f"    {name}={text},\n" for name, text in self.arguments.items())
        used = [name for name in ("exp", "log", "maximum", "minimum", "number", "sqrt") if f"{name}(" in call]
        helper = _FLOORED if "floored(" in call else ""
        names = sorted({"Exp4", *used, *(["maximum"] if helper else [])})
        return f"from exp4_exact import {', '.join(names)}\n\n{helper}algorithm = Exp4(\n{call})\n"

    @property
    def options(self) -> list[str]:
        """What `audit` needs besides the file."""
        is_free_start = bool(self._member.starts) and self._prior is None
        horizon = ["--horizon", str(self._n)] if self._delta else []
        return [*self._member.timing.options, *["--prior", "fit"] * is_free_start, *horizon]

    @property
    def as_options(self) -> list[str] | None:
        """The whole rule in command-line words, if it needs no file."""
        if not all(name in PLAIN_OPTIONS and "lambda" not in text for name, text in self.arguments.items()):
            return None
        words = [word for name, text in self.arguments.items() for word in (f"--{name}", re.sub(r'["\[\] ]', "", text))]
        return words + self.options

    def _arguments(self) -> dict[str, str | None]:
        member, update = self._member, self._update()
        is_exp3s = "exp3s_share" in member and update is None
        variant = "exp3s" if is_exp3s else "exp4p" if self._delta else "auer" if "gamma" in member else None
        if is_exp3s:
            self._delta = None
        memory = {"disagreement": _DISAGREEMENT[1:-1]} if member.counts_disagreement and "eta_power" in member else {}
        if update and "raw_share" in member:
            memory["log_mean"] = f"r.memory.log_mean + log(({update.removeprefix('lambda r: ')}).sum())"
        share = "exp3s_share" if is_exp3s else "share"
        return {
            "variant": '"ix"' if self._is_ix else variant and f'"{variant}"',
            "eta": self._rate(),
            "gamma": self._parameter("padding" if self._is_ix else "gamma"),
            "delta": f'"{spelled(self._delta)}"' if self._delta else None,
            "prior": json.dumps([*map(spelled, self._prior)]) if self._prior else None,
            "share": None if update else self._parameter(share),
            "discount": None if update else self._parameter("discount"),
            "mixing": f"lambda r: floored({self._mixed('r.vote')}, {self._number('floor')})"
            if "floor" in member
            else None,
            "estimator": self._estimator(is_mixed=variant is not None),
            "bonus": None if self._delta or "bonus" not in member else self._bonus(),
            "update": update,
            "memory": "{" + ", ".join(f'"{name}": 0' for name in memory) + "}" if memory else None,
            "remember": "lambda r: {" + ", ".join(f'"{name}": {text}' for name, text in memory.items()) + "}"
            if memory
            else None,
        }

    def _number(self, name: str, *, sign: int = 1) -> str:
        return _literal(sign * Fraction(self._member.terms[name]))

    def _parameter(self, name: str) -> str | None:
        if name not in self._member:
            return None
        if f"{name}_power" in self._member:
            return f"lambda r: {self._scheduled(name)}"
        return f'"{spelled(min(abs(Fraction(self._member.terms[name])), 1 if name == "gamma" else math.inf))}"'

    def _rate(self) -> str | None:
        member = self._member
        if not member["eta"]:
            return '"1"'
        if member.rate_follows_gamma:
            return f"lambda r: {self._number('eta', sign=-1 if member['eta'] < 0 else 1)} * r.gamma"
        is_anytime = member.terms["eta"] == anytime_rate(self._k, self._M) and member.terms.get("eta_power") == 0.5
        if is_anytime and not ("eta_offset" in member or "eta_cap" in member or member.counts_disagreement):
            return '"anytime"'
        return self._parameter("eta")

    def _scheduled(self, name: str) -> str:
        member = self._member
        value = self._number(name, sign=-1 if member[name] < 0 else 1)
        if f"{name}_power" not in member:
            return value
        clock = _DISAGREEMENT if name == "eta" and member.counts_disagreement else "r.t"
        if (offset := "eta_offset" if name == "padding" else f"{name}_offset") in member.terms:
            clock = _plus(clock, Fraction(member.terms[offset]))
            clock = f"({clock})" if member[offset] > 0 else f"maximum({clock}, 1)"
        power = Fraction(member.terms[f"{name}_power"])
        below = f"sqrt({clock.removeprefix('(')}" + ")" * (clock[0] != "(") if 2 * power == 1 else clock
        text = f"{value} / {below}" + ("" if power in (0.5, 1) else f" ** {_literal(power)}")
        if f"{name}_cap" in member:
            return f"minimum({self._number(f'{name}_cap')}, {text})"
        return f"minimum(1, {text})" if name == "gamma" and member.first_gamma > 1 else text

    def _mixed(self, vote: str) -> str:
        return f"(1 - r.gamma) * {vote} + r.gamma / r.k" if "gamma" in self._member else vote

    def _is_plain_estimate(self, besides: str = "") -> bool:
        member = self._member
        extras = {"padding", "least_divisor", "clip", "constant", "linear"} & member.terms.keys() - {besides}
        return not extras and member.divisor == "propensity" and member["eta"] > 0 and not self._needs_zeros

    @property
    def _needs_zeros(self) -> bool:
        """Whether it matters that actions which were not played get 0, and not the book's 1."""
        return (
            bool({"exp3s_share", "raw_share"} & self._member.terms.keys()) or self._member.is_linear
        ) and self._member["baseline"] != 0

    def _estimator(self, *, is_mixed: bool) -> str | None:
        member = self._member
        if not member["eta"]:
            return "lambda r: 0 * r.played"
        if self._is_ix or (self._is_plain_estimate() and member["baseline"] == (0 if is_mixed else 1)):
            return None
        divisor = {
            "propensity": "r.propensity",
            "vote": "((r.propensity - r.gamma / r.k) / (1 - r.gamma))",
            "recomputed": f"(r.played * ({self._mixed('r.vote')})).sum()",
            "none": "",
        }[member.divisor]
        if divisor and "padding" in member:
            divisor = f"({divisor} + {self._scheduled('padding')})"
        if divisor and "least_divisor" in member:
            divisor = f"maximum({divisor}, {self._number('least_divisor')})"
        is_loss = member["baseline"] == 1
        credit = (
            "(1 - r.X)"
            if is_loss
            else f"({_plus('r.X', -Fraction(member.terms['baseline']))})"
            if member["baseline"]
            else "r.X"
        )
        credit += f" / {divisor}" * bool(divisor)
        if "clip" in member:
            credit = f"minimum({credit}, {self._number('clip')})"
            credit = credit if member["baseline"] in (0, 1) else f"maximum({credit}, {self._number('clip', sign=-1)})"
        if is_loss and not ("constant" in member or "linear" in member or self._needs_zeros):
            return f"lambda r: 1 {'-' if member['eta'] > 0 else '+'} r.played * ({credit})"
        credit = (
            f"{self._number('constant')} {'-' if is_loss else '+'} {credit}"
            if "constant" in member
            else "-" * is_loss + credit
        )
        credit += f" + {self._number('linear')} * r.X" if "linear" in member else ""
        return f"lambda r: {'-' * (member['eta'] < 0)}r.played * ({credit})"

    def _bonus(self) -> str:
        return f"lambda r: {self._number('bonus', sign=-1 if self._member['eta'] < 0 else 1)} * (r.advice @ (1 / r.P))"

    def _short_delta(self) -> Fraction | None:
        bonus = self._member["bonus"]
        digits = next(digits for digits in count(1) if float(f"{bonus:.{digits}g}") == bonus)
        delta = float(f"{self._M * math.exp(-bonus * bonus * self._k * self._n):.{SHORT_DELTA}g}")
        if digits <= SHORT_BONUS or min(bonus, self._member["eta"]) <= 0 or not 0 < delta < 1:
            return None
        implied = math.sqrt(math.log(self._M / delta) / (self._k * self._n))
        return Fraction(repr(delta)) if math.isclose(implied, bonus, rel_tol=10.0 ** (2 - digits)) else None

    def _update(self) -> str | None:
        """None where a share or a discount says it all."""
        member = self._member
        forgets = [name for name in ("discount", "share", "exp3s_share") if name in member]
        is_own = member.is_linear or "least_weight" in member or "share_power" in member or len(forgets) > 1
        is_own |= "raw_share" in member or ("exp3s_share" in member and "gamma" not in member)
        is_own |= member.has_schedule and member.rate_per_round and not member.stores_weights
        if not is_own and member["discount"] <= 1:
            return None
        kept = f"r.prior * (r.Q / r.prior) ** {self._number('discount')}" if "discount" in member else "r.Q"
        moved = f"{kept} * " + ("(1 + r.eta * r.X_tilde)" if member.is_linear else "exp(r.eta * r.X_tilde)")
        moved += f" + exp(1) * {self._number('exp3s_share')} / r.M" if "exp3s_share" in member else ""
        if "raw_share" in member:
            moved += f" + exp(1 - r.memory.log_mean) * {self._number('raw_share')} / r.M**2"
        if "share" in member or "least_weight" in member:
            moved = f"(w := {moved}) / w.sum()"
        if "share" in member:
            share = f"number({self._scheduled('share')})"
            moved = f"(1 - {share}) * {moved} + {share} * r.prior"
        return "lambda r: " + (
            f"maximum({moved}, {self._number('least_weight')})" if "least_weight" in member else moved
        )


_DISAGREEMENT = "(r.memory.disagreement + maximum(r.advice, axis=0).sum())"
_FLOORED = "\ndef floored(P, least):\n    return maximum(P, least) / maximum(P, least).sum()\n\n\n"


def _literal(value: Fraction) -> str:
    """A short decimal stands for itself in a formula. Any other number must be given as text."""
    text = spelled(value)
    is_short = "/" not in text and len(Decimal(text).as_tuple().digits) <= TYPED_DIGITS[8]
    return text if is_short else f'number("{text}")'


def _plus(text: str, value: Fraction) -> str:
    return f"{text} {'-' if value < 0 else '+'} {_literal(abs(value))}"
