"""What a search asks, and how it is put to the tracer and to the checker."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, TypeAlias

from exp4_exact import Exp4, InputError, Instance, Matrix, Number
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.graph import GRAPH, ONE, variable
from exp4_exact.arithmetic.node import Node
from exp4_exact.config import algorithm_or_default
from exp4_exact.errors import quoted
from exp4_exact.user_code import blamed_on_user
from proofs_numeric.catalogue import exhibit_of, named
from proofs_numeric.claims.claim import Claim, instance_claim
from proofs_numeric.claims.path_variables import Given
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.counterexamples.drafts import Drafts
from proofs_numeric.counterexamples.float_claim import FloatClaim
from proofs_numeric.counterexamples.shapes import Shape
from proofs_numeric.counterexamples.space import RATES, Space

Worst: TypeAlias = Literal["slack", "regret"] | None

GREATEST_BUDGET = 3_600
LARGEST_BY_DEFAULT, LARGEST_FOR_THE_WORST = Shape(20, 8, 16), Shape(8, 3, 3)

_NO_REGRET = instance_claim(lambda game: game.regret <= 0, name="regret")


@dataclass(frozen=True, eq=False)
class Task:
    claim: Claim
    algorithm: Exp4
    space: Space
    worst: Worst
    seed: int
    budget: float

    @classmethod
    def read(
        cls, claim: Claim | str, algorithm: Exp4 | None, worst: Any, seed: int, budget: float, rates: Any, **bounds: Any
    ) -> Task:
        claim = named(claim) if isinstance(claim, str) else claim
        if not isinstance(claim, Claim):
            raise InputError("expected a claim; put @history_claim, @path_claim or @instance_claim on the function")
        algorithm = algorithm_or_default(algorithm)
        if exhibit := exhibit_of(claim):
            algorithm = exhibit.completed(algorithm)
        if worst not in (None, "slack", "regret"):
            raise InputError(f"worst: expected slack or regret, not {quoted(worst)}")
        if worst == "slack" and not claim.slack:
            raise InputError(f"worst: {claim.name} has no slack")
        if not isinstance(seed, Integral) or seed < 0:
            raise InputError(f"seed: expected a whole number that is not negative, not {quoted(seed)}")
        if not isinstance(budget, int | float) or not 0 < budget <= GREATEST_BUDGET:
            raise InputError(f"budget: expected seconds, above 0 and at most {GREATEST_BUDGET:,}, not {quoted(budget)}")
        if algorithm.parameters.eta is not None and rates is not None:
            raise InputError("give either eta or a range of eta, not both")
        rates = (rates or RATES) if algorithm.parameters.eta is None else None
        if (prior := algorithm.parameters.prior) is not None:
            sizes = bounds["M"] if isinstance(bounds["M"], Iterable) else [bounds["M"] or len(prior)]
            if len(prior) not in sizes:
                raise InputError(f"prior: it is for {len(prior)} experts, which is not among the given M")
            bounds["M"] = len(prior)
        largest = LARGEST_FOR_THE_WORST if worst else LARGEST_BY_DEFAULT
        return cls(claim, algorithm, Space.read(**bounds, rates=rates, largest=largest), worst, seed, budget)

    def instance(self, draft: Drafts) -> Instance:
        """It carries each of the algorithm's parameters that a file can hold."""
        return draft.instance(**self.algorithm.parameters.as_data)

    def traced_on_shape(self, shape: Shape) -> FloatClaim:
        """The claim with η, the rewards and the advice as unknowns, in the order of `Drafts.values`."""
        unknowns: list[Node] = []

        def unknown(sign: signs.Sign = signs.NONNEGATIVE) -> Number:
            unknowns.append(variable(Given(len(unknowns)), sign))
            return Number(GRAPH, unknowns[-1])

        eta, fixed = unknown(signs.POSITIVE), self.space.fixed_advice(shape)
        rows = range(1 if fixed else 1 + shape.M)
        table = [[[unknown() for _ in range(shape.k)] for _ in rows] for _ in range(shape.n)]
        with blamed_on_user("the algorithm"):
            rule = self.algorithm.with_parameters(eta=eta if self.space.rates else None).rule(*shape)
        rounds = _UnprovedRounds(rule, [rows[0] for rows in table], [Matrix(fixed or rows[1:]) for rows in table])
        return FloatClaim(self._guiding_claim, rounds, unknowns)

    def traced_on_draft(self, draft: Drafts) -> FloatClaim:
        instance = self.instance(draft)
        with blamed_on_user("the algorithm"):
            rule = self.algorithm.rule_for(instance)
        return FloatClaim(self._guiding_claim, _UnprovedRounds.of(rule, instance), [])

    @property
    def _guiding_claim(self) -> Claim:
        """The greatest regret is the least slack of "the regret is at most 0"."""
        return _NO_REGRET if self.worst == "regret" else self.claim


class _UnprovedRounds(Rounds):
    """Rounds that prove nothing on the way, and play every action that may be supported.

    The checker has the last word on all that is assumed here.
    """

    def _made_defined(self, node: Node) -> tuple[Node, Node]:
        return ONE, node

    def _sign(self, node: Node, wanted: signs.Sign) -> signs.Sign:
        return node.sign

    def _is_on_simplex(self, weights: Sequence[Node]) -> bool:
        return True

    def _support(self, probability: Node) -> signs.Sign:
        return probability.sign & signs.POSITIVE
