"""Deciding claims about Exp4 on every action path, with verdicts that are proofs."""
