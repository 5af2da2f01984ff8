"""Exp4 over the exact reals: instances, the algorithm and its variants, and runs of it."""

from exp4_exact.arithmetic.enclosure import Enclosure, Real
from exp4_exact.config import Exp4
from exp4_exact.errors import Disagreement, FormulaError, InputError
from exp4_exact.formula.functions import dot, exp, finite, implies, indicator, log, maximum, minimum, sqrt, where
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.vector import Matrix, Vector
from exp4_exact.instance import Instance, lecture
from exp4_exact.learner import Learner, Record
from exp4_exact.run import Trace

__all__ = [
    "Disagreement", "Enclosure", "Exp4", "FormulaError", "InputError", "Instance", "Learner", "Matrix", "Number",
    "Real", "Record", "Trace", "Vector", "dot", "exp", "finite", "implies", "indicator", "lecture", "log", "maximum",
    "minimum", "number", "sqrt", "where",
]  # fmt: skip
