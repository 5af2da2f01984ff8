"""The linear programme: which multiples of the columns leave a goal with no debt, or else with the cheapest debts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from math import inf
from typing import Any

import numpy as np

from proofs_numeric.prover.kernel.indexed_sums import Rational

Terms = Mapping[Any, Rational]

NEGLIGIBLE = 1e-9
PRIMAL_SIMPLEX, MOST_ITERATIONS = 4, 20_000
OPTIONS: dict[str, Any] = {"output_flag": False, "presolve": "off", "threads": 1}
OPTIONS |= {"simplex_strategy": PRIMAL_SIMPLEX, "simplex_iteration_limit": MOST_ITERATIONS}


class Programme:
    """It grows, and each solution starts from the one before. A row may be left unpaid on a side, at a price."""

    def __init__(self) -> None:
        import highspy  # Only a search pays for this import.

        self._solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in OPTIONS.items():
            self._solver.setOptionValue(name, value)
        self.rows: dict[Hashable, int] = {}
        self._count = 0

    def add_row(self, key: Hashable, goal: float, is_equation: bool) -> None:
        self.rows[key] = len(self.rows)
        self._solver.addRow(goal if is_equation else -inf, goal, 0, np.empty(0, np.int32), np.empty(0))

    def add_column(self, terms: Terms, cost: float, greatest: float = inf) -> int:
        rows = np.array([self.rows[key] for key in terms], np.int32)
        self._solver.addCol(cost, 0, greatest, len(rows), rows, np.array([float(c) for c in terms.values()]))
        self._count += 1
        return self._count - 1

    def set_cost(self, column: int, cost: float) -> None:
        self._solver.changeColCost(column, cost)

    def forbid(self, column: int) -> None:
        self._solver.changeColBounds(column, 0, 0)

    def solve(self) -> tuple[dict[int, float], int]:
        """The multiples that are not 0, and how many steps the solver took."""
        self._solver.run()
        values = np.array(self._solver.getSolution().col_value)
        used = {int(column): float(values[column]) for column in np.flatnonzero(values > NEGLIGIBLE)}
        return used, self._solver.getInfo().simplex_iteration_count


def rational_multiples(goal: Terms, columns: Sequence[Terms], multiples: Sequence[float]) -> list[Fraction]:
    """Rationals near the multiples, such that each row that they nearly cancel is cancelled exactly."""
    rows: dict[Any, dict[int, Fraction]] = {key: {} for key in goal}
    for place, column in enumerate(columns):
        for key, c in column.items():
            rows.setdefault(key, {})[place] = Fraction(c)
    solved: list[tuple[int, dict[int, Fraction], Fraction]] = []  # x[place] = constant − Σ row[other] x[other]
    for key, row in sorted(rows.items(), key=lambda each: len(each[1])):
        constant = Fraction(goal.get(key, 0))
        parts = [float(c) * multiples[place] for place, c in row.items()]
        if abs(constant - sum(parts)) > NEGLIGIBLE * (1 + sum(map(abs, parts))):
            continue
        for place, earlier, value in solved:
            if factor := row.pop(place, 0):
                constant -= factor * value
                for other, c in earlier.items():
                    row[other] = row.get(other, Fraction(0)) - factor * c
        if row := {place: c for place, c in row.items() if c}:
            pivot, c = row.popitem()
            solved.append((pivot, {other: d / c for other, d in row.items()}, constant / c))
    exact = [Fraction(multiple).limit_denominator(10**9) for multiple in multiples]
    for place, row, constant in reversed(solved):
        exact[place] = constant - sum(c * exact[other] for other, c in row.items())
    return exact
