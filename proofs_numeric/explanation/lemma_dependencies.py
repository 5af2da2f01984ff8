"""How the lemmas depend on the facts and on each other."""

from collections.abc import Sequence
from dataclasses import dataclass

from proofs_numeric.explanation.calculus_facts import CalculusFact
from proofs_numeric.lemmas import potential, regret_bound, second_moment, unbiased, well_defined

THEOREM = "the theorem"


@dataclass(frozen=True)
class DependencyBox:
    """A fact, a lemma or the theorem, with its place in the diagram."""

    name: str
    row: int
    column: float
    uses: tuple[str, ...] = ()


def dependencies(facts: Sequence[CalculusFact]) -> dict[str, DependencyBox]:
    positive, negation, parabola, tangent, best_rate = (fact.name for fact in facts)
    boxes = [
        DependencyBox(positive, 0, 0),
        DependencyBox(negation, 0, 1),
        DependencyBox(parabola, 0, 2),
        DependencyBox(tangent, 0, 3),
        DependencyBox(well_defined.name, 1, 0.5, (positive,)),
        DependencyBox(unbiased.name, 2, 0, (well_defined.name,)),
        DependencyBox(second_moment.name, 2, 1, (well_defined.name,)),
        DependencyBox(potential.name, 2, 2, (well_defined.name, negation, parabola, tangent)),
        DependencyBox(regret_bound.name, 3, 1, (unbiased.name, second_moment.name, potential.name)),
        DependencyBox(best_rate, 3, 3),
        DependencyBox(THEOREM, 4, 2, (regret_bound.name, best_rate)),
    ]
    return {box.name: box for box in boxes}
