"""A checked certificate, as a proof that a student can follow.

polynomial_terms   the kernel's polynomials in the book's notation
citations          how a step uses an earlier fact: renamed, multiplied and summed
fact_writer        a fact as an inequality between two sides
numbered_facts     each fact that matters as a numbered line, with its reason or its chain of inequalities
proof_notes        the whole document
"""
