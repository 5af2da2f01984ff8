"""A checked certificate, as a proof that a student can follow.

`polynomial_terms` and `fact_writer` put the kernel's facts in the book's notation. `citations` finds how a step
uses an earlier fact, and `rule_reasons` says why a fact is true. `numbered_facts` makes numbered lines of them,
`proof_setting` says what they start from, and `proof_notes` puts the whole together.
"""
