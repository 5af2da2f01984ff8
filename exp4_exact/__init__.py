"""Exp4 over the exact reals: instances, the algorithm and its variants, and runs of it."""

from exp4_exact.arithmetic.enclosure import Enclosure, Real
from exp4_exact.config import Exp4
from exp4_exact.errors import FormulaError, InputError
from exp4_exact.formula.number import Number, number
from exp4_exact.formula.vector import Matrix, Vector, dot, exp, finite, log, maximum, minimum, sqrt
from exp4_exact.instance import Instance, lecture
from exp4_exact.learner import Learner, Record
from exp4_exact.run import Trace

__all__ = [
    "Enclosure", "Exp4", "FormulaError", "InputError", "Instance", "Learner", "Matrix", "Number", "Real",
    "Record", "Trace", "Vector", "dot", "exp", "finite", "lecture", "log", "maximum", "minimum", "number", "sqrt",
]  # fmt: skip
