"""The tree of action paths, cut to a size that a page can show, with the numbers at each of its histories."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from exp4_exact import Instance, Number, Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.round import Rule
from exp4_exact.state import State
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.checker.requirements import Actions
from proofs_numeric.claims.history import Play
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.explanation.lemma_sides import BITS, LemmaEvaluator, LemmaSides
from proofs_numeric.explanation.numerals import MOST_ENTRIES
from proofs_numeric.lemmas import spread

MOST_DEPTH, MOST_FORKS = 60, 240
LEAVES_OF_WHOLE_TREE, LEAVES_OF_CUT_TREE = 16, 10
BEAM_EFFORT = 1_000  # Histories that the search for likely paths may visit.


@dataclass(frozen=True)
class PossibleDraw:
    """What one action would bring."""

    action: int
    probability: Real
    reward: Real
    X_hat: tuple[Real, ...]
    X_tilde: tuple[Real, ...]
    spread: Real


@dataclass(frozen=True)
class TreeNode:
    """A history, or at the end of the game a whole path. Then it has no P and no outcomes."""

    path: Actions
    probability: Real
    Q: tuple[Real, ...]
    P: tuple[Real, ...]
    outcomes: tuple[PossibleDraw, ...]
    lemmas: tuple[LemmaSides, ...]


@dataclass(frozen=True)
class PathTree:
    """`forks` is in path order. `tightest` is among the `leaves`, unless the checker found no such path."""

    forks: tuple[TreeNode, ...]
    leaves: tuple[Actions, ...]
    tightest: Actions | None

    @property
    def depth(self) -> int:
        return len(self.leaves[0])


def grow(rule: Rule, instance: Instance, paths: int, tightest: Actions | None, others: Iterable[Actions]) -> PathTree:
    """All paths if they are few. Else the likeliest, with `tightest` and `others`."""
    depth, exact = min(instance.n, MOST_DEPTH), Exact(BITS)
    rounds = Rounds.of(rule, Instance(instance.rewards[: depth + 1], instance.advice[: depth + 1]))
    tightest = tightest and tightest[:depth]
    given = {path[:depth] for path in (tightest, *others) if path}
    room = MOST_FORKS // depth
    count = paths if paths <= min(room, LEAVES_OF_WHOLE_TREE) else min(room, LEAVES_OF_CUT_TREE) - len(given)
    leaves = sorted(given.union(_likeliest(rounds, depth, count, exact)))
    lemmas = LemmaEvaluator(rounds, exact)
    forks: dict[Actions, TreeNode] = {}
    for leaf in leaves:
        _follow(leaf, lemmas, forks)
    return PathTree(tuple(forks.values()), tuple(leaves), tightest)


def _likeliest(rounds: Rounds, depth: int, count: int, exact: Exact) -> list[Actions]:
    """By beam search. Its ranking only chooses what to show."""
    rule, width = rounds.rule, max(count, BEAM_EFFORT // depth)
    first = rule.first_state.with_numbers(Number(exact, each.value_in(exact)) for each in rule.first_state.numbers())
    beam: list[tuple[Actions, Number, State]] = [((), Number(exact, Fraction(1)), first)]
    for t in range(1, depth + 1):
        branches = []
        for path, chance, state in beam:
            before = rule.distribution(state, rounds[t].advice, t)
            branches += [((*path, action), chance * before.P[action], before) for action in rounds.actions(t)]
        beam = [
            (path, chance, rule.next_state(rule.update(before, path[-1], rounds[t].x[path[-1]])))
            for path, chance, before in heapq.nlargest(width, branches, lambda each: exact.enclose(each[1].value).hi)
        ]
    return [path for path, _, _ in beam[:count]]


def _follow(leaf: Actions, lemmas: LemmaEvaluator, forks: dict[Actions, TreeNode]) -> None:
    """Add each history along `leaf` that `forks` lacks."""
    rounds, exact = lemmas.rounds, lemmas.exact
    replay, sums = Replay(rounds, leaf, exact), lemmas.no_sums
    probability: Real = Fraction(1)
    for t in range(1, len(leaf) + 2):
        path = leaf[: t - 1]
        if path:
            probability = exact.mul(probability, replay.value(rounds[t - 1].P[path[-1]].node, t - 1))
            sums = lemmas.advanced(sums, replay, t - 1, path[-1])
        if path in forks:
            continue
        so_far = lemmas.so_far(sums) if path else []
        if t > rounds.n:
            last = rounds.step(t - 1, path[-1])
            forks[path] = TreeNode(path, probability, _values(replay, last.next_Q, t - 1), (), (), tuple(so_far))
        else:
            Q, P = _values(replay, rounds[t].Q, t), _values(replay, rounds[t].P, t)
            shown = heapq.nlargest(MOST_ENTRIES, rounds[t].steps, lambda step: exact.enclose(P[step.A]).hi)  # noqa: B023
            outcomes = tuple(_outcome(replay, step, t) for step in rounds[t].steps if step in shown)
            forks[path] = TreeNode(path, probability, Q, P, outcomes, (*lemmas.before_draw(replay, t), *so_far))


def _outcome(replay: Replay, step: Play, t: int) -> PossibleDraw:
    probability, reward, V = _values(replay, [step.propensity, step.X, spread(step)], t)
    return PossibleDraw(
        step.A, probability, reward, _values(replay, step.X_hat, t), _values(replay, step.X_tilde, t), V
    )


def _values(replay: Replay, numbers: Iterable[Number], t: int) -> tuple[Real, ...]:
    return tuple(replay.value(number.node, t) for number in numbers)
