"""What the web page and the LaTeX document both draw on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from exp4_exact.writing.display import Table
from proofs_numeric.checker.report import TONES
from proofs_numeric.explanation import lemma_dependencies, notation, numerals
from proofs_numeric.explanation.gallery_refutations import refutations
from proofs_numeric.explanation.proof_steps import LEGEND, ROUND
from proofs_numeric.lemmas import LEMMAS

if TYPE_CHECKING:
    from proofs_numeric.explanation.walkthrough import Explanation

PACKAGE = "proofs_numeric.explanation.views"
FILTERS: dict[str, Callable[..., Any]] = {
    "short": numerals.short,
    "listed": numerals.listed,
    "is_pinned": numerals.is_pinned,
    "span": numerals.span,
    "decimal": numerals.decimal,
    "tone": TONES.__getitem__,
}


def context(explanation: Explanation, command: str) -> dict[str, Any]:
    instance, most = explanation.instance, numerals.MOST_ENTRIES

    def row(index: int) -> list[str]:
        return [str(index + 1), *map(numerals.listed, (instance.rewards[index], *instance.advice[index][:most]))]

    return {
        "title": "Why Exp4’s regret bound holds" if explanation.verdict == "holds" else "Exp4’s regret proof, tested",
        "command": command,
        "explanation": explanation,
        "overview": explanation.overview,
        "instance": instance,
        "instance_rows": Table.abridged(instance.n, row),
        "most_entries": most,
        "round": ROUND,
        "legend": LEGEND,
        "statements": {
            lemma.name: lemma.summary if lemma.summary.endswith(".") else notation.as_prose(lemma.summary)
            for lemma in LEMMAS
        },
        "theorem": lemma_dependencies.THEOREM_STATEMENT,
        "refutations": refutations(),
    }
