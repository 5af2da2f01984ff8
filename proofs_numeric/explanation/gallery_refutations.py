"""The gallery of false claims, each put to the checker, for "what breaks without it"."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby

from exp4_exact import Instance
from exp4_exact.reading.rows import Row
from proofs_numeric.checker import check
from proofs_numeric.explanation.lemma_sides import relation_between
from proofs_numeric.explanation.notation import as_prose
from proofs_numeric.explanation.numerals import decimal, listed
from proofs_numeric.gallery import CONTROL, GALLERY, Exhibit

DIGITS = 7


@dataclass(frozen=True)
class Refutation:
    """What the checker found. `claim` is prose, and `sides` a formula: the claim's two sides at `place`."""

    exhibit: Exhibit
    verdict: str
    claim: str
    setting: dict[str, str]
    place: str
    sides: str


@cache
def refutations() -> tuple[Refutation, ...]:
    """The last is the control, which holds."""
    return tuple(map(_checked, (*GALLERY.values(), CONTROL)))


def _checked(exhibit: Exhibit) -> Refutation:
    instance = exhibit.instance
    report = check(instance, [exhibit.claim], algorithm=exhibit.algorithm, digits=DIGITS, jobs=1)
    witness = report.claims[exhibit.name].witness
    assert witness is not None
    relation = relation_between(witness.lhs, witness.relation, witness.rhs)
    return Refutation(
        exhibit,
        report.verdict,
        as_prose(exhibit.claim.summary),
        _setting(instance) | {"algorithm": str(report.algorithm)},
        witness.place,
        f"{decimal(witness.lhs, DIGITS)} {relation} {decimal(witness.rhs, DIGITS)}",
    )


def _setting(instance: Instance) -> dict[str, str]:
    """Every exhibit's advice is the same in all rounds."""
    runs = [(row, len(list(run))) for row, run in groupby(instance.rewards)]

    def unbroken(row: Row) -> str:
        return listed(row).replace(" ", "")

    return {
        "size": instance.dimensions,
        "rewards": ", ".join(unbroken(row) + f" for {count} rounds" * (count > 1) for row, count in runs),
        "advice": ", ".join(map(unbroken, instance.advice[0])),
    }
