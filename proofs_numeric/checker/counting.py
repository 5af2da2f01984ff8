"""How many histories, steps and paths an instance has."""

from collections import Counter
from itertools import accumulate
from operator import mul

from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.arithmetic.precision import ladder
from proofs_numeric.checker.merging import START, Key, Keys
from proofs_numeric.checker.transition import CompiledLevel, Transition
from proofs_numeric.claims.rounds import Rounds


def counts_by_scope(rounds: Rounds, most_histories: int) -> dict[str, int | None]:
    """Where the support depends on the history they are counted by a walk, and are None if that cannot tell."""
    if rounds.has_gaps:
        sizes = _walked(rounds, most_histories)
    else:
        sizes = list(accumulate((len(history.steps) for history in rounds), mul, initial=1))
    if sizes is None:
        return {"history": None, "step": None, "path": None, "instance": 1}
    return {"history": sum(sizes[:-1]), "step": sum(sizes[1:]), "path": sizes[-1], "instance": 1}


def _walked(rounds: Rounds, most_histories: int) -> list[int] | None:
    """The number of sequences of actions that have a positive probability, for each length from 0 to n."""
    transition, exact, keys = Transition(rounds, {}, depth=rounds.n + 1), ladder(digits=30)[0], Keys(rounds.n + 1)
    states, counts, sizes = {START: transition.start(exact)}, Counter({START: 1}), [1]
    for t in range(1, rounds.n + 1):
        if (most_histories := most_histories - len(states)) < 0:
            return None
        level, following, next_counts = CompiledLevel(transition[t], exact), {}, Counter[Key]()
        for key, state in states.items():
            children = zip(keys.after([key], transition.moves(t)), level(state).children, strict=True)
            for branch, (child_key, child) in zip(transition[t].branches, children, strict=True):
                if sign_of(child.is_reached) == signs.POSITIVE:
                    following[child_key] = child
                    next_counts[child_key] += counts[key] * len(branch.actions)
                elif sign_of(child.is_reached) != signs.ZERO:
                    return None
        states, counts = following, next_counts
        sizes.append(counts.total())
    return sizes
