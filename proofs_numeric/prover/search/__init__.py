"""The search for proofs. It is not trusted: all that it can do is call the kernel's rules. It knows no lemma by name.

A goal is a polynomial that must not be negative. Its negative terms are debts, and its positive ones credits. A lemma
times a monomial, summed, is a column, and a linear programme looks for columns that pay every debt.
"""
