"""What must be true of an algorithm on an instance before there are any paths, or expectations, to speak of."""

from typing import Any

from exp4_exact import finite
from proofs_numeric.claims.claim import history_claim, step_claim
from proofs_numeric.claims.history_and_round import History, Play


@history_claim(slack=False)
def before_the_draw(h: History) -> Any:
    return {"η > 0": h.eta > 0, "ΣP = 1": h.P.sum() == 1, "P ≥ 0": h.P >= 0}


@step_claim(slack=False)
def finite_estimates(r: Play) -> Any:
    return {"the estimates are finite": finite(r.X_tilde)}


@step_claim(slack=False)
def finite_state(r: Play) -> Any:
    return {"the next state is finite": finite(r.next_numbers)}


PREMISES = (before_the_draw, finite_estimates, finite_state)
