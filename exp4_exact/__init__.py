"""Exp4 over the exact reals: instances, the algorithm and its variants, and runs of it."""

from exp4_exact.algorithm import Exp4
from exp4_exact.arithmetic.enclosure import Enclosure, Real
from exp4_exact.errors import FormulaError, InputError
from exp4_exact.instance import Instance, lecture
from exp4_exact.learner import Learner, Record
from exp4_exact.number import Number, number
from exp4_exact.trace import Trace
from exp4_exact.vector import Matrix, Vector, dot, exp, finite, log, maximum, minimum, sqrt

__all__ = [
    "Enclosure", "Exp4", "FormulaError", "InputError", "Instance", "Learner", "Matrix", "Number", "Real",
    "Record", "Trace", "Vector", "dot", "exp", "finite", "lecture", "log", "maximum", "minimum", "number", "sqrt",
]  # fmt: skip
