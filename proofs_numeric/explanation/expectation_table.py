"""The expectations in a claim about a small instance, worked out path by path."""

from collections.abc import Iterator
from functools import reduce

from exp4_exact import Instance, Real
from exp4_exact.round import Rule
from proofs_numeric.explanation.blocks import Grid, prose
from proofs_numeric.explanation.numerals import brief
from proofs_numeric.explanation.path_values import Indices, PathValues
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.prover.kernel.language import Term

MOST_PATHS = 16


def expectation_table(term: Term, writer: TermWriter, at: Indices, rule: Rule, instance: Instance) -> Grid | None:
    """Each path's probability, and its value of each quantity whose mean is in the term. None if there are too many."""
    means, paths = list(dict.fromkeys(_means(term))), _paths(rule, instance)
    if not means or not paths:
        return None
    exact = paths[0].exact
    chances = [reduce(exact.mul, _chances(path)) for path in paths]
    columns = [[path.value(body, at) for path in paths] for *_, body in means]
    rows = [
        [", ".join(map(str, path.actions)), *map(brief, values)]
        for path, *values in zip(paths, chances, *columns, strict=True)
    ]
    last = ["mean", "", *(brief(reduce(exact.add, map(exact.mul, chances, column))) for column in columns)]
    heads = [writer.with_index(index)(body) for _, index, body in means]
    return Grid([prose("path"), prose("probability"), *heads], [*rows, last])


def _means(term: Term) -> Iterator[Term]:
    """Those that stand under no sum or maximum, which would give them an index of its own."""
    if term[0] == "mean":
        yield term
    elif term[0] not in ("sum", "greatest", "every"):
        yield from (mean for each in term[1:] if isinstance(each, tuple) for mean in _means(each))


def _paths(rule: Rule, instance: Instance) -> list[PathValues]:
    paths = [PathValues(rule, instance, ())]
    for t in range(1, instance.n + 1):
        longer = [(*path.actions, action) for path in paths for action in path.supported(t)]
        if len(longer) > MOST_PATHS:
            return []
        paths = [PathValues(rule, instance, actions) for actions in longer]
    return paths


def _chances(path: PathValues) -> Iterator[Real]:
    return (path.values(path.before(t).P)[action] for t, action in enumerate(path.actions, 1))
