"""Both sides of the lemmas along a path, taken from the lemmas' own statements."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from exp4_exact import Real
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.arithmetic.node import Node, evaluate, variables
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.claims.claim import Claim, Statement
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.explanation.numerals import MOST_ENTRIES
from proofs_numeric.lemmas import potential, second_moment, unbiased

BITS = 256
# For each kind of relation: the signs that it allows lhs − rhs, how it is written, and how its opposite is.
SIGNS = {
    "==": (signs.ZERO, "=", "≠"),
    "<=": (signs.NONPOSITIVE, "≤", ">"),
    "<": (signs.NEGATIVE, "<", "≥"),
    ">=": (signs.NONNEGATIVE, "≥", "<"),
    ">": (signs.POSITIVE, ">", "≤"),
}


@dataclass(frozen=True)
class LemmaSides:
    """One statement of a lemma, in numbers."""

    lemma: str
    expert: int | None
    lhs: Real
    kind: str
    rhs: Real

    def relation(self, is_known_to_hold: bool) -> str:
        return relation_between(self.lhs, self.kind, self.rhs, is_known_to_hold)


def relation_between(lhs: Real, kind: str, rhs: Real, is_known_to_hold: bool = False) -> str:
    """The sign for a claim of this kind, or its opposite if the claim is certainly false, or else a question mark."""
    sign, (allowed, if_true, if_false) = sign_of(ROUGH.sub(lhs, rhs)), SIGNS[kind]
    return if_true if is_known_to_hold or signs.implies(sign, allowed) else "?" if sign & allowed else if_false


class LemmaEvaluator:
    """Of many experts it follows only the first few."""

    def __init__(self, rounds: Rounds, exact: Exact):
        self.rounds, self.exact = rounds, exact
        self._statements: dict[int | None, list[tuple[Claim, Statement]]] = defaultdict(list)
        for claim in (unbiased, second_moment, potential):
            shown = partial(_for_first_experts, claim) if claim.index_names else claim.function
            for statement in replace(claim, function=shown).statements(rounds):
                self._statements[statement.t].append((claim, statement))
        sides = [side.node for _, each in self._statements[None] for side in (each.relation.lhs, each.relation.rhs)]
        self.no_sums: dict[Node, Real] = dict.fromkeys(variables(*sides), Fraction(0))

    def before_draw(self, replay: Replay, t: int) -> list[LemmaSides]:
        """The lemmas about the history that round t starts from."""
        return self._sides(t, lambda node: replay.value(node, t))

    def advanced(self, sums: dict[Node, Real], replay: Replay, t: int, action: int) -> dict[Node, Real]:
        """The path lemma's sums, with round t's terms added."""
        index = self.rounds.actions(t).index(action)
        return {
            name: self.exact.add(total, replay.value(name.label.terms[t - 1][index], t)) for name, total in sums.items()
        }

    def so_far(self, sums: dict[Node, Real]) -> list[LemmaSides]:
        """The path lemma, as if the game ended here."""
        known = dict(sums)
        return self._sides(None, lambda node: evaluate(node, self.exact, known))

    def _sides(self, t: int | None, value: Callable[[Node], Real]) -> list[LemmaSides]:
        return [
            LemmaSides(
                claim.name,
                statement.ordinal if claim.index_names else None,
                value(statement.relation.lhs.node),
                statement.relation.kind,
                value(statement.relation.rhs.node),
            )
            for claim, statement in self._statements[t]
        ]


def _for_first_experts(claim: Claim, subject: Any) -> list[Any]:
    return [claim(subject, m) for m in subject.experts[:MOST_ENTRIES]]
