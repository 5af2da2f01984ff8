"""A whole run of Exp4 on an instance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from exp4_exact.arithmetic.enclosure import Real
from exp4_exact.description import Description
from exp4_exact.errors import InputError
from exp4_exact.exact_rounds import Reals
from exp4_exact.instance import Instance
from exp4_exact.learner import Learner, Record
from exp4_exact.progress import Progress
from exp4_exact.round import Rule
from exp4_exact.writing.decimals import as_json, written
from exp4_exact.writing.display import Displayed
from exp4_exact.writing.sheet import MOST_ROWS, Sheet, Table, headline


@dataclass(frozen=True, repr=False)
class Trace(Displayed):
    """Each round's (Q, P, A, X, X̂, X̃), and the final weights. `seed` is None if the actions were given."""

    instance: Instance
    algorithm: Description
    rounds: tuple[Record, ...]
    final_Q: Reals
    seed: int | None
    digits: int

    @property
    def eta(self) -> Real:
        return self.algorithm.eta

    @property
    def actions(self) -> tuple[int, ...]:
        return tuple(record.action for record in self.rounds)

    def to_json(self) -> dict[str, Any]:
        def reals(values: Reals) -> list[dict[str, str]]:
            return [as_json(value, self.digits) for value in values]

        rounds = [
            {"Q": reals(r.Q), "P": reals(r.P), "action": r.action, "reward": as_json(r.reward, self.digits)}
            | {"X_hat": reals(r.X_hat), "X_tilde": reals(r.X_tilde)}
            for r in self.rounds
        ]
        results = {"rounds": rounds, "final_Q": reals(self.final_Q), "notes": list(self.instance.notes)}
        return self.algorithm.to_json(self.digits) | {"seed": self.seed} | results

    def sheet(self) -> Sheet:
        def stacked(values: Reals) -> str:
            return "\n".join(written(value, self.digits) for value in values)

        def row(index: int) -> list[str]:
            r = self.rounds[index]
            drawn = [str(r.action), written(r.reward, self.digits)]
            return [str(index + 1), stacked(r.Q), stacked(r.P), *drawn, stacked(r.X_hat), stacked(r.X_tilde)]

        n = len(self.rounds)
        source = "given actions" if self.seed is None else f"actions drawn with seed {self.seed}"
        return [
            headline("Run", f"{n:,} round{'s' * (n > 1)} of {self.algorithm}; {source}"),
            Table(["t", "Q", "P", "A", "X", "X̂", "X̃"], Table.abridged(n, row)),
            f"Final Q: {'; '.join(written(weight, self.digits) for weight in self.final_Q)}",
            *(["The middle rounds are left out here; the JSON output has them all."] if n > MOST_ROWS else []),
            *self.instance.notes,
        ]


def run(
    rule: Rule, instance: Instance, actions: Sequence[int] | None, seed: int | None, digits: int, progress: Progress
) -> Trace:
    if actions is not None and seed is not None:
        raise InputError("give either actions or a seed, not both")
    if actions is not None and len(actions) != instance.n:
        raise InputError(f"actions: expected {instance.n:,}, one for each round, and found {len(actions):,}")
    learner = Learner(rule, seed=seed, digits=digits)
    rounds = []
    for index, (rewards, advice) in enumerate(zip(instance.rewards, instance.advice, strict=True)):
        progress("Running", index / instance.n)
        action = learner.play(advice, None if actions is None else actions[index])
        rounds.append(learner.observe(rewards[action]))
    used_seed = learner.seed if actions is None else None
    return Trace(
        instance, Description.of(rule, digits, instance.advice[0]), tuple(rounds), learner.Q, used_seed, learner.digits
    )
