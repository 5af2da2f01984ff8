"""Following a reported witness round by round, and evaluating its claim there."""

from collections.abc import Sequence
from typing import Any

from exp4_exact.errors import Disagreement
from proofs_numeric.second_opinion.evaluation import Truth, can_be, decisive, evaluated, exceeds, shown
from proofs_numeric.second_opinion.plain_tree import (
    PlainGame,
    PlainHistory,
    PlainPath,
    PlainStep,
    PlainTree,
)
from proofs_numeric.second_opinion.reported import ReportedCase, ReportedClaim


class WitnessReplay:
    """Follows witnesses, which often begin with the same actions."""

    def __init__(self, tree: PlainTree):
        self._tree, self._game = tree, PlainGame(tree)
        self._histories: dict[PlainStep | None, PlainHistory] = {}

    def truth_at(self, claim: ReportedClaim, witness: ReportedCase) -> Truth:
        """For `fails`, that of the statement reported; else that of all that the claim says at this case."""
        returned = claim.function(self._subject(claim, witness.path), *witness.indices.values())
        statements = list(evaluated(returned, self._tree.balls))
        matching = [
            each
            for each in statements
            if each.kind == witness.relation and can_be(witness.lhs, each.lhs) and can_be(witness.rhs, each.rhs)
        ]
        if not matching:
            found = "; ".join(f"{shown(each.lhs)} {each.kind} {shown(each.rhs)}" for each in statements[:3])
            raise Disagreement(
                f"{claim.name}: {place_of_case(witness.path)} the checker has {witness.lhs} {witness.relation} "
                f"{witness.rhs}, and Arb has {found}"
            )
        for each in statements:
            # The least slack is undefined if any case's is, and then says nothing of this one.
            is_above = claim.slack is not None and not can_be(claim.slack, None) and exceeds(claim.slack, each.slack)
            if each.has_slack and is_above:
                raise Disagreement(
                    f"{claim.name}: the checker's least slack is {claim.slack}, "
                    f"and {place_of_case(witness.path)} Arb finds {shown(each.slack)}"
                )
        return decisive([each.truth for each in (matching if claim.verdict == "fails" else statements)], claim.verdict)

    def _subject(self, claim: ReportedClaim, actions: Sequence[int]) -> Any:
        steps: list[PlainStep] = []
        for action in actions:
            if not (history := self._history(steps)).is_possible(action):
                raise Disagreement(
                    f"{claim.name}: the witness cannot occur: {place_of_case(actions)} the probability is 0"
                )
            steps.append(history.step(action))
        if claim.scope == "history":
            return self._history(steps)
        if claim.scope == "step":
            return steps[-1]
        return PlainPath(self._tree, steps) if claim.scope == "path" else self._game

    def _history(self, steps: Sequence[PlainStep]) -> PlainHistory:
        if (last := steps[-1] if steps else None) not in self._histories:
            self._histories[last] = self._tree.history_after(steps)
        return self._histories[last]


def place_of_case(actions: Sequence[int]) -> str:
    return f"after the actions {','.join(map(str, actions))}" if actions else "at the start"
