"""Deciding claims about Exp4 on every action path, with verdicts that are proofs."""

from proofs_numeric.checker import Report, check, enclose
from proofs_numeric.claims.claim import Claim, history_claim, instance_claim, path_claim, step_claim
from proofs_numeric.counterexamples import search
from proofs_numeric.explanation import explain, explain_proof
from proofs_numeric.gallery import GALLERY
from proofs_numeric.laws import distribution
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.prover import confirm, prove
from proofs_numeric.sweeps import sweep

__all__ = [
    "GALLERY", "LEMMAS", "Claim", "Report", "check", "confirm", "distribution", "enclose", "explain",
    "explain_proof", "history_claim", "instance_claim", "path_claim", "prove", "search", "step_claim", "sweep",
]  # fmt: skip
