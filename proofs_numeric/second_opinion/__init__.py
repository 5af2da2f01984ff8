"""A second opinion on what the checker reports, from a plain walk in Arb.

It calls the algorithm's round and the claims' own functions on concrete numbers, and uses nothing of
the tracer, the simplifier or the checker. It never gives a verdict. It confirms one; or abstains, as
at an exact tie or on a tower that Arb cannot follow; or raises `Disagreement`, which it does only
where its balls make the contradiction certain.
"""

from proofs_numeric.second_opinion.reported import Opinion, ReportedClaim
from proofs_numeric.second_opinion.reviewer import MOST_PATHS_CONFIRMED, SecondOpinion

__all__ = ["MOST_PATHS_CONFIRMED", "Opinion", "ReportedClaim", "SecondOpinion"]
