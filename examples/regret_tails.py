"""The tails of the regret under exp4 and ix, side by side, when the better arm changes after 6 rounds of 18."""

from exp4_exact import Exp4, Instance
from proofs_numeric import distribution

if __name__ == "__main__":
    instance = Instance(rewards=[[0, 1]] * 6 + [[1, 0]] * 12, advice=[[1, 0], [0, 1]], eta="1/2")
    exp4, ix = (distribution(instance, algorithm=Exp4(variant=variant)) for variant in ("exp4", "ix"))
    print(" c   P(regret ≥ c): exp4           ix")
    for c in range(0, 13, 2):
        print(f"{c:2}   {exp4.tail(c):19.4e}   {ix.tail(c):10.4e}")
