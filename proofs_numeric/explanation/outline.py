"""How the lemmas depend on the facts and on each other."""

from collections.abc import Sequence
from dataclasses import dataclass

from proofs_numeric.explanation.facts import Fact
from proofs_numeric.lemmas import potential, regret_bound, second_moment, unbiased, well_defined

THEOREM = "the theorem"
THEOREM_STATEMENT = "$R_n ≤ √(2 n k log M)$ at the tuned rate"


@dataclass(frozen=True)
class Box:
    """A fact, a lemma or the theorem, with its place in the diagram."""

    name: str
    row: int
    column: float
    uses: tuple[str, ...] = ()


def outline(facts: Sequence[Fact]) -> dict[str, Box]:
    positive, negation, parabola, tangent, best_rate = (fact.name for fact in facts)
    boxes = [
        Box(positive, 0, 0),
        Box(negation, 0, 1),
        Box(parabola, 0, 2),
        Box(tangent, 0, 3),
        Box(well_defined.name, 1, 0.5, (positive,)),
        Box(unbiased.name, 2, 0, (well_defined.name,)),
        Box(second_moment.name, 2, 1, (well_defined.name,)),
        Box(potential.name, 2, 2, (well_defined.name, negation, parabola, tangent)),
        Box(regret_bound.name, 3, 1, (unbiased.name, second_moment.name, potential.name)),
        Box(best_rate, 3, 3),
        Box(THEOREM, 4, 2, (regret_bound.name, best_rate)),
    ]
    return {box.name: box for box in boxes}
