"""A user's own claims: each as a formula, with its verdict, and its tightest or failing case worked through."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from textwrap import dedent

from exp4_exact import Real
from exp4_exact.arithmetic import signs
from exp4_exact.arithmetic.enclosure import sign_of
from exp4_exact.round import Rule
from exp4_exact.writing.sheet import Table
from proofs_numeric.checker.report import TONES, Report, Result, Witness
from proofs_numeric.claims.claim import EXPERT_NAMES, Claim
from proofs_numeric.explanation import introduction
from proofs_numeric.explanation.blocks import (
    Block,
    Card,
    Document,
    Equation,
    Glossary,
    Grid,
    Inline,
    Paragraph,
    Prose,
    Section,
    SourceCode,
    listing,
    noted,
    prose,
    said,
    stamp,
)
from proofs_numeric.explanation.expectation_table import expectation_table
from proofs_numeric.explanation.numerals import brief, in_formula
from proofs_numeric.explanation.path_values import NOW, Indices, PathValues, with_index
from proofs_numeric.explanation.witness_words import place_of, sides_of
from proofs_numeric.explanation.worked_path import WITH_SIGNS, worked_path
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.notation.traced_formulas import (
    DRAWN,
    ROUND,
    TracedStatement,
    algorithm_definitions,
    claim_statements,
)
from proofs_numeric.notation.typeset import joined
from proofs_numeric.prover.kernel.language import Term

SCOPES = {
    "history": "at every history",
    "step": "at every history, for every action that can be drawn",
    "path": "on every path",
    "instance": "of the instance",
}


def claims_document(report: Report, claims: Sequence[Claim], rule: Rule) -> Document:
    instance = report.instance
    verdicts = [prose("{} {}", name, stamp(result.verdict)) for name, result in report.claims.items()]
    opening = [
        said("On this instance, {}.", listing(verdicts)),
        noted(
            "Every digit shown is certified. A claim that holds here may fail on another instance; one that fails is "
            "false."
        ),
        *(noted("{}", note) for note in report.notes),
    ]
    shape = said(
        "Its size is {}. The algorithm is {}.",
        instance.dimensions,
        str(report.algorithm),
    )
    sections = [
        introduction.notation(),
        Section(
            "instance",
            "The instance",
            [shape, *introduction.instance_table(instance), *introduction.own_formulas(rule)],
        ),
    ]
    for place, claim in enumerate(claims):
        sections.append(Section(f"claim-{place}", claim.name, list(claim_blocks(claim, report, rule))))
    is_one_failure = len(claims) == 1 and report.verdict == "fails"
    return Document(
        f"A counterexample to {claims[0].name}" if is_one_failure else "Claims, worked through", opening, sections
    )


def claim_blocks(claim: Claim, report: Report, rule: Rule) -> Iterator[Block]:
    instance, result = report.instance, report.claims[claim.name]
    statements, witness = claim_statements(claim, instance.k, instance.M), result.witness
    path = PathValues(rule, instance, witness.path) if witness and claim.scope != "instance" else None
    arithmetic = list(_arithmetic(statements, witness, path)) if witness and path else []
    yield Card(
        "The claim",
        [*_stated(claim, statements), *_finding(result)],
        TONES[result.verdict],
        badge=stamp(result.verdict),
    )
    if arithmetic:
        yield said("*The arithmetic.*")
        yield from arithmetic
    if path and path.actions:
        yield said("*The path that leads there.*")
        yield from worked_path(path, algorithm_definitions(rule))
    elif claim.scope == "instance":
        yield said("The regret is $R_n =$ {}.", in_formula(report.regret))
        for case in islice(_cases(statements, witness), 1) if witness else ():
            if table := expectation_table(*case, rule, instance):
                yield from (said("*The arithmetic.* An expectation weighs each path by its probability."), table)


def _stated(claim: Claim, statements: Sequence[TracedStatement]) -> Iterator[Block]:
    if claim.summary:
        yield noted("{}", claim.summary)
    every = ["expert" if name in EXPERT_NAMES else "action" for name in claim.index_names]
    yield Paragraph(SCOPES[claim.scope].capitalize() + "".join(f", for every {noun}" for noun in every) + ":")
    for each in statements:
        yield Equation(prose("{}   ({})", each.formula, each.label) if each.label else each.formula)
    if not statements:
        yield noted("It cannot be written as one formula, as it has a running value, or goes through a list.")
        with suppress(OSError, TypeError):  # A function that was typed at a prompt has no source.
            yield SourceCode(dedent(inspect.getsource(claim.function)).rstrip())


def _finding(result: Result) -> Iterator[Block]:
    witness = result.witness
    if result.verdict == "undecided":
        yield said("It is undecided: {}.", result.reason or "")
    elif result.verdict == "holds" and result.scope != "instance":
        yield said("It holds in each of {}.", result.checked.replace("step", "possible draw"))
    if witness and result.verdict != "undecided":
        which = "It is false" if result.verdict == "fails" else "It is tightest"
        where = place_of(witness, result.scope)
        yield said(f"{which} {{}}, where its two sides are {{}}.", where, sides_of(witness, result.verdict == "holds"))


def _arithmetic(statements: Sequence[TracedStatement], witness: Witness, path: PathValues) -> Iterator[Block]:
    """Nothing, unless a formula that is shown gives the very sides that the checker found."""
    for case in _cases(statements, witness):
        term, writer, at = case
        values = [path.value(side, at) for side in term[1:]]
        if all(map(_may_be_equal, [path] * 2, values, (witness.lhs, witness.rhs))):
            break
    else:
        return
    if totals := list(dict.fromkeys(each for side in term[1:] for each in _totals(side))):
        yield _table(totals, writer, path, at)
    entries: list[tuple[Inline | Prose, list[Inline | Prose]]] = []
    for name, side, value in zip(("left side", "right side"), term[1:], values, strict=True):
        texts = dict.fromkeys([writer(side), WITH_SIGNS(path.with_numbers(side, at)), in_formula(value)])
        entries.append((name, [joined(list(texts), " = ")]))
    yield Glossary(entries, "the two sides")


def _cases(statements: Sequence[TracedStatement], witness: Witness) -> Iterator[tuple[Term, TermWriter, Indices]]:
    """The comparisons that the witness may be about, each with the values of its indices there."""
    for each in statements:
        at = {each.arguments[name]: place for name, place in witness.indices.items()}
        if witness.round:
            at |= {ROUND: witness.round, NOW: witness.round}
        if DRAWN in each.writer.shown:
            at[DRAWN] = witness.path[-1]
        term, label = each.term, witness.part
        if each.is_vector and (entry := re.fullmatch(r"(?:(.*), )?entry (\d+)", witness.part or "")):
            _, index, term = term
            label, at[index] = entry[1], int(entry[2])
        if label == each.label and term[0] == witness.relation != "finite":
            places = {index: str(place) for index, place in at.items() if index[0] in "mi" and index != DRAWN}
            yield term, TermWriter({**each.writer.shown, **places}), at


def _may_be_equal(path: PathValues, a: Real, b: Real) -> bool:
    return bool(sign_of(path.exact.sub(a, b)) & signs.ZERO)


def _totals(term: Term) -> Iterator[Term]:
    """Its sums over rounds, and its expectations over one draw, that stand under no other sum."""
    if term[0] == "expect" or (term[0] == "sum" and term[1][0] == "t"):
        yield term
    elif term[0] not in ("sum", "greatest"):
        yield from (total for each in term[1:] if isinstance(each, tuple) for total in _totals(each))


def _table(totals: Sequence[Term], writer: TermWriter, path: PathValues, at: Indices) -> Grid:
    """What each round adds to each sum, or what each draw adds to each expectation."""
    is_over_draws = totals[0][0] == "expect"
    places = path.supported(at[ROUND]) if is_over_draws else path.range_of("t")
    chances = path.values(path.before(at[ROUND]).P) if is_over_draws else []

    def row(position: int) -> list[str]:
        place = places[position]
        values = [brief(path.value(total[-1], with_index(at, total[-2], place))) for total in totals]
        return [str(place), brief(chances[place] if is_over_draws else Fraction(path.actions[place - 1])), *values]

    heads = [prose("$A$"), prose("$P_A$")] if is_over_draws else [prose("round"), prose("$A$")]
    columns = [writer.with_index(total[-2], is_drawn=is_over_draws)(total[-1]) for total in totals]
    last = ["mean" if is_over_draws else "sum", "", *(brief(path.value(total, at)) for total in totals)]
    return Grid([*heads, *columns], [*Table.abridged(len(places), row), last])
