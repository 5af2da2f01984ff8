"""Vectors and matrices that are known to sum to 1, which makes some of their averages simple."""

from typing import Any

from exp4_exact.formula.vector import Matrix, Vector


class Distribution(Vector):
    __slots__ = ()

    def dot(self, other: Any) -> Any:
        # Where the experts agree, the average is rational even though the weights are not.
        if type(other) is Vector and len(other) == len(self):
            agreed = other[0].rational
            if agreed is not None and all(entry.rational == agreed for entry in other):
                return other[0]
        return super().dot(other)


class StochasticMatrix(Matrix):
    """Each row is a distribution, as in a round's advice."""

    def __matmul__(self, other: Any) -> Any:
        """Most estimators give one constant to all actions but the played one. That takes M products, and not M k."""
        if type(other) is Vector and len(other) == len(self.columns):
            values = [entry.rational for entry in other]
            for usual in [value for value in values[:2] if value is not None]:
                if len(odd := [index for index, value in enumerate(values) if value != usual]) == 1:
                    column, entry = self.columns[odd[0]], other[odd[0]]
                    return usual - column * (usual - entry) if usual else column * entry
        return super().__matmul__(other)
