"""What a case analysis proves of a random formula is true at rational weights, ties between them included."""

import random
from fractions import Fraction
from itertools import product

from made_instances import dense

from exp4_exact import Exp4, maximum, minimum, number, where
from exp4_exact.arithmetic.graph import ROUGH
from exp4_exact.arithmetic.node import evaluate
from proofs_numeric.checker.case_analysis import CaseAnalysis
from proofs_numeric.claims.rounds import Rounds

FORMS = [
    lambda a, b, c: a + b,
    lambda a, b, c: a - b,
    lambda a, b, c: a * b - c,
    lambda a, b, c: a / b,
    lambda a, b, c: maximum(a, b) - c,
    lambda a, b, c: minimum(a, b),
    lambda a, b, c: abs(a - b),
    lambda a, b, c: where(a > b, c, a),
    lambda a, b, c: where(a >= b, a - b, c),
]


def test_what_is_proved_is_true():
    instance, rng, proved = dense(1, 2, 3), random.Random(0), 0
    rounds = Rounds.of(Exp4(1).rule_for(instance), instance)
    leaves = [*rounds[1].Q, rounds[1].P[0], number("1/3"), number(0)]

    def formula(depth):
        return (
            rng.choice(FORMS)(formula(depth - 1), formula(rng.randrange(depth)), formula(0))
            if depth
            else rng.choice(leaves)
        )

    for slack in (formula(rng.randint(2, 3)).node for _ in range(150)):
        if CaseAnalysis(rounds.simplify).proves(slack):
            proved += 1
            for weights in product((1, 2, 50), repeat=3):
                at = {Q: Fraction(weight, sum(weights)) for Q, weight in zip(rounds.inputs(1).Q, weights, strict=True)}
                assert evaluate(slack, ROUGH, at) >= 0, slack
    assert proved > 30
