"""The arithmetics that evaluate Exp4 and its lemmas.

They share one invariant: *the result contains the truth*. If the operands describe some real
numbers, then the result describes the exact result of the operation on those numbers.
"""
