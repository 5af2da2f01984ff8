"""The gallery of false claims, each put to the checker, for "what breaks without it"."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from exp4_exact import Instance
from exp4_exact.description import Description
from exp4_exact.reading.rows import Row
from proofs_numeric.checker import check
from proofs_numeric.checker.report import TONES
from proofs_numeric.claims.claim import Claim
from proofs_numeric.explanation.blocks import (
    Block,
    Card,
    CardDeck,
    Glossary,
    Inline,
    Paragraph,
    Prose,
    Section,
    prose,
    said,
    stamp,
)
from proofs_numeric.explanation.introduction import THEOREM, book_definitions, departures
from proofs_numeric.explanation.numerals import listed, short
from proofs_numeric.explanation.witness_words import place_of, sides_of
from proofs_numeric.gallery import CONTROL, GALLERY, Exhibit
from proofs_numeric.lemmas import LEMMAS
from proofs_numeric.notation.traced_formulas import algorithm_definitions
from proofs_numeric.prover.kernel.language import words_in

DIGITS = 7


@cache
def what_breaks() -> Section:
    opening = said(
        "Each card changes one thing in the algorithm or in a lemma, and tests the result on an instance of its own. "
        "The last one looks as false as the others, and survives its test."
    )
    return Section("breaks", "What breaks", [opening, CardDeck([_card(each) for each in (*GALLERY.values(), CONTROL)])])


def statement_of(claim: Claim) -> Prose:
    """The summary of a claim of the toolkit's own is a formula, perhaps with a remark after it."""
    formula, *remark = re.split(r"(?=, [a-z]{4})", claim.summary, maxsplit=1)
    return prose(f"${formula}${''.join(remark)}")


def _card(exhibit: Exhibit) -> Card:
    instance = exhibit.instance
    report = check(instance, [exhibit.claim], algorithm=exhibit.algorithm, digits=DIGITS, jobs=1)
    result = report.claims[exhibit.name]
    assert result.witness is not None
    sides = prose("{} {}", sides_of(result.witness, result.verdict == "holds"), place_of(result.witness, result.scope))
    setting: list[tuple[str, Sequence[Inline | Prose]]] = [
        *_setting(instance),
        ("settings", [_parameters(report.algorithm)]),
        ("two sides", [sides]),
    ]
    blocks: list[Block] = [Glossary(_change(exhibit)), Paragraph(exhibit.lesson), Glossary(setting)]
    return Card(exhibit.title, blocks, TONES[report.verdict], badge=stamp(report.verdict))


def _change(exhibit: Exhibit) -> list[tuple[str, list[Inline | Prose]]]:
    """What was, and what is now. An exhibit's name begins with that of the lemma that it alters."""
    rule = exhibit.algorithm.rule_for(exhibit.instance)
    if not rule.variant.departs:
        lemma = next((each for each in LEMMAS if exhibit.name.startswith(each.name)), None)
        return [("before", [statement_of(lemma) if lemma else THEOREM]), ("now", [statement_of(exhibit.claim)])]
    changed = departures(algorithm_definitions(rule))
    if Description.of(rule, DIGITS).gamma == 0:
        changed = [each for each in changed if "gamma" not in words_in(each.right)]  # With γ = 0 they are the book's.
    before = [each.formula for each in book_definitions() if each.part in {each.part for each in changed}]
    return [
        ("before", [*before]),
        ("now", [each.formula for each in changed]),
        ("claim", [statement_of(exhibit.claim)]),
    ]


def _parameters(algorithm: Description) -> str:
    rate = f"η = {short(algorithm.eta)}" + " (tuned)" * (algorithm.rate == "tuned")
    return f"{rate}, and the constant γ (“gamma”) = {short(algorithm.gamma)}" if algorithm.gamma else rate


def _setting(instance: Instance) -> list[tuple[str, list[str]]]:
    """Every exhibit's advice is the same in all rounds."""
    runs = [(row, len(list(run))) for row, run in groupby(instance.rewards)]

    def unbroken(row: Row) -> str:
        return listed(row).replace(" ", "")

    return [
        ("size", [instance.dimensions]),
        ("rewards, by round", [", ".join(unbroken(row) + f" for {count} rounds" * (count > 1) for row, count in runs)]),
        ("advice, by expert", [", ".join(map(unbroken, instance.advice[0]))]),
    ]
