"""Which of a log's columns holds which field, and in what units."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from exp4_exact.errors import InputError, quoted

USUAL_NAMES = {
    "action": ("action", "arm", "chosen_action", "chosen_arm"),
    "reward": ("reward",),
    "loss": ("loss", "cost"),
    "p": ("p", "probs", "probabilities"),
    "propensity": ("propensity", "propensity_score", "probability", "prob"),
    "advice": ("advice", "expert_advice"),
    **{name: (name,) for name in ("q", "round", "applied", "forced", "exception")},
}
ARRAY_FIELDS = ("p", "q", "advice")
LONGEST_NAME = 100

_INDEXED = re.compile(r"(.*?)[_\[]*((?:\d{1,6}[_\[\]]*){0,2})")


@dataclass(frozen=True)
class LogLayout:
    """`columns` gives fields other names than the usual ones; an empty name leaves the field out.

    `rewards` is the range of the rewards or losses, and `arms` names the actions in the order of p.
    With `skip_missing`, a round with no reward is one whose reward was never applied.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    rewards: tuple[float, float] = (0, 1)
    arms: Sequence[str] | None = None
    skip_missing: bool = False

    def __post_init__(self) -> None:
        if unknown := [name for name in self.columns if name not in USUAL_NAMES]:
            raise InputError(f"column: {quoted(unknown[0])} is no field; they are {', '.join(USUAL_NAMES)}")
        if len(self.rewards) != 2 or not -math.inf < self.rewards[0] < self.rewards[1] < math.inf:
            raise InputError("rewards: expected the least reward and then a greater one, as in 0..5")
        if self.arms is not None and len(set(self.arms)) < len(self.arms):
            raise InputError("arms: a name is given twice")

    def field_of(self, column: object) -> tuple[str | None, tuple[int, ...]]:
        """The field that a column holds, and which entry of it: `Advice_0_1` is ("advice", (0, 1))."""
        if (name := plain_name(column)) in self._fields:
            return self._fields[name], ()
        match = _INDEXED.fullmatch(name)
        assert match
        held, index = self._fields.get(match[1]), tuple(map(int, re.findall(r"\d+", match[2])))
        return (held, index) if not index or held in ARRAY_FIELDS else (None, ())

    @cached_property
    def _fields(self) -> dict[str, str]:
        replaced = set(self.columns) | ({"reward", "loss"} if self.columns.keys() & {"reward", "loss"} else set())
        usual = {name: held for held, names in USUAL_NAMES.items() if held not in replaced for name in names}
        return usual | {plain_name(name): held for held, name in self.columns.items() if name}


def plain_name(column: object) -> str:
    """A column's name without the case and the separators, which make no difference."""
    return re.sub(r"[\s.-]+", "_", str(column).strip().lower()[:LONGEST_NAME])
