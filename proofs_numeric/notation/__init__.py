"""Formulas in the book's notation, each as plain text and as LaTeX.

typeset           a formula in both forms, and the ways to combine formulas
plain_notation    reading the formulas that the toolkit's own prose has in plain text
term_writer       writing a term: a formula with indices, as the prover's front end makes it
traced_formulas   the terms of a user's claim, and of an algorithm's parts
"""
