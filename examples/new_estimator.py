"""A new estimator: charge every action a loss of 1/2, and correct that for the one that was played.

It is still unbiased, but an estimated loss can now be negative, and the proof does not survive that.

    exp4-exact check --variant examples/new_estimator.py:centred
"""

from exp4_exact import Exp4, Instance
from proofs_numeric import check

centred = Exp4(estimator=lambda r: 0.5 + r.played * (r.X - 0.5) / r.propensity, name="centred")

if __name__ == "__main__":
    print(check(Instance(rewards=[[1, 1]] * 4, advice=[[1, 0], [0, 1]], eta=1), algorithm=centred))
