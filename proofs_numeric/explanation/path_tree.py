"""The tree of action paths, cut to a size that a page can show, with the numbers at each of its histories."""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from exp4_exact import Enclosure, Number, Real
from exp4_exact.arithmetic.exact import Exact
from exp4_exact.state import State
from exp4_exact.writing.decimals import is_tower
from proofs_numeric.checker.path_replay import Replay
from proofs_numeric.checker.report import Report, Result, Witness
from proofs_numeric.checker.slack_requirement import Actions
from proofs_numeric.claims.history_and_round import Play
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.explanation.introduction import is_the_books
from proofs_numeric.explanation.lemma_sides import BITS, LemmaEvaluator, LemmaSides
from proofs_numeric.explanation.numerals import MOST_ENTRIES
from proofs_numeric.lemmas import potential, spread

MOST_DEPTH, MOST_NODES = 60, 240
LEAVES_OF_WHOLE_TREE, LEAVES_OF_CUT_TREE = 16, 10
MOST_SIMPLIFIED = 20  # Entries of a round's advice. With more, algebra is slow, and formulas are taken as written.
BEAM_EFFORT = 4_000  # Histories, times the entries of the advice, that the search for likely paths may visit.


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
    """`nodes` is in path order. `tightest` is among the `leaves`, unless the checker found no such path.

    `failures` has, for the node of each witness, the lemmas that fail there. `true_lemmas` hold at every node.
    """

    nodes: tuple[TreeNode, ...]
    leaves: tuple[Actions, ...]
    tightest: Actions | None
    failures: Mapping[Actions, Sequence[tuple[str, Witness]]]
    true_lemmas: Collection[str]

    @property
    def has_tower(self) -> bool:
        return any(isinstance(weight, Enclosure) and is_tower(weight) for node in self.nodes for weight in node.Q)

    @property
    def depth(self) -> int:
        return len(self.leaves[0])


def grow(rounds: Rounds, report: Report, others: Iterable[Actions] = ()) -> PathTree:
    """All paths if they are few. Else the likeliest, with the tightest, those through witnesses, and `others`."""
    depth, exact = min(rounds.n, MOST_DEPTH), Exact(BITS)
    true_lemmas = {name for name, result in report.claims.items() if result.verdict == "holds"}
    if not is_the_books(rounds.rule):  # On part of a path it is then not known, though it holds on every whole path.
        true_lemmas.discard(potential.name)
    if rounds.n > depth + 1:
        rounds = Rounds(rounds.rule, rounds.rewards[: depth + 1], rounds.advice[: depth + 1])
    if rounds.rule.k * rounds.rule.M > MOST_SIMPLIFIED:
        rounds = rounds.as_written()
    failures: dict[Actions, list[tuple[str, Witness]]] = {}
    for name, result in report.claims.items():
        if result.verdict == "fails" and result.witness and is_in_tree(result):
            failures.setdefault(result.witness.path, []).append((name, result.witness))
    least = report.claims[potential.name].witness
    tightest = least.path[:depth] if least else None

    def to_a_leaf(path: Actions) -> Actions:
        return (*path[:depth], *(rounds.actions(t)[0] for t in range(len(path) + 1, depth + 1)))

    given = {to_a_leaf(path) for path in (tightest, *failures, *others) if path is not None}
    room, paths = MOST_NODES // depth, report.paths or 0
    count = paths if paths <= min(room, LEAVES_OF_WHOLE_TREE) else min(room, LEAVES_OF_CUT_TREE) - len(given)
    leaves = sorted(given.union(_likeliest(rounds, depth, max(count, 1), exact)))
    lemmas = LemmaEvaluator(rounds, exact)
    nodes: dict[Actions, TreeNode] = {}
    for leaf in leaves:
        _follow(leaf, lemmas, nodes)
    return PathTree(tuple(nodes.values()), tuple(leaves), tightest, failures, true_lemmas)


def is_in_tree(result: Result) -> bool:
    return result.witness is not None and result.scope != "instance" and len(result.witness.path) <= MOST_DEPTH


def node_anchor(path: Actions) -> str:
    return "-".join(["h", *map(str, path)])


def _likeliest(rounds: Rounds, depth: int, count: int, exact: Exact) -> list[Actions]:
    """By beam search. Its ranking only chooses what to show."""
    rule, width = rounds.rule, max(count, BEAM_EFFORT // (depth * rounds.rule.k * rounds.rule.M))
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


def _follow(leaf: Actions, lemmas: LemmaEvaluator, nodes: dict[Actions, TreeNode]) -> None:
    """Add each history along `leaf` that `nodes` lacks."""
    rounds, exact = lemmas.rounds, lemmas.exact
    replay, sums = Replay(rounds, leaf, exact), lemmas.no_sums
    probability: Real = Fraction(1)
    for t in range(1, len(leaf) + 2):
        path = leaf[: t - 1]
        if path:
            probability = exact.mul(probability, replay.value(rounds[t - 1].P[path[-1]].node, t - 1))
            sums = lemmas.advanced(sums, replay, t - 1, path[-1])
        if path in nodes:
            continue
        so_far = lemmas.so_far(sums) if path else []
        if t > rounds.n:
            last = rounds.step(t - 1, path[-1])
            nodes[path] = TreeNode(path, probability, _values(replay, last.next_Q, t - 1), (), (), tuple(so_far))
        else:
            Q, P = _values(replay, rounds[t].Q, t), _values(replay, rounds[t].P, t)
            chances = {step: exact.enclose(replay.value(step.chance.node, t)).hi for step in rounds[t].steps}
            shown = heapq.nlargest(MOST_ENTRIES, chances, chances.__getitem__)
            outcomes = tuple(_outcome(replay, step, t) for step in rounds[t].steps if step in shown)
            nodes[path] = TreeNode(path, probability, Q, P, outcomes, (*lemmas.before_draw(replay, t), *so_far))


def _outcome(replay: Replay, step: Play, t: int) -> PossibleDraw:
    probability, reward, V = _values(replay, [step.propensity, step.X, spread(step)], t)
    return PossibleDraw(
        step.A, probability, reward, _values(replay, step.X_hat, t), _values(replay, step.X_tilde, t), V
    )


def _values(replay: Replay, numbers: Iterable[Number], t: int) -> tuple[Real, ...]:
    """One more than is shown, so that a list can say that it goes on."""
    return tuple(replay.value(number.node, t) for number in islice(numbers, MOST_ENTRIES + 1))
