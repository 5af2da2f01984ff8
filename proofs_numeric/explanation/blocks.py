"""What a document is made of. The page, the handout and the terminal each show the same blocks in their own way.

A plain string is always text, whoever wrote it. Only `prose` reads markup, and only in the toolkit's own sentences.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from exp4_exact.writing.sheet import Marked, Tone
from proofs_numeric.checker.report import TONES, Verdict
from proofs_numeric.notation.plain_parser import parsed
from proofs_numeric.notation.typeset import Typeset


@dataclass(frozen=True)
class CrossLink:
    text: str
    anchor: str


Inline: TypeAlias = str | Typeset | Marked | CrossLink
Prose: TypeAlias = tuple[Inline, ...]


def prose(sentence: str, *inserted: Inline | Prose) -> Prose:
    """Formulas stand between $ signs, a word that is being defined between stars, and each {} takes an insertion."""
    rest = iter(inserted)
    found: list[Inline] = []
    for part in re.split(r"(\$.*?\$|\*.*?\*|\{\})", sentence):
        if part == "{}":
            found += as_prose(next(rest))
        elif part:
            found.append(parsed(part[1:-1]) if part[0] == "$" else Marked(part[1:-1]) if part[0] == "*" else part)
    return tuple(found)


def as_prose(content: Inline | Prose) -> Prose:
    return content if isinstance(content, tuple) else (content,)


def as_text(content: Inline | Prose) -> str:
    def text(inline: Inline) -> str:
        return inline if isinstance(inline, str) else inline.word if isinstance(inline, Marked) else inline.text

    return "".join(map(text, as_prose(content)))


def listing(items: Sequence[Inline | Prose], last: str = " and ") -> Prose:
    """a, b and c"""
    joints = [*[", "] * (len(items) - 2), last, ""][-len(items) :]
    return tuple(each for item, joint in zip(items, joints, strict=False) for each in (*as_prose(item), joint))


def stamp(verdict: Verdict) -> Marked:
    return Marked(verdict, TONES[verdict])


def anchor_of(name: str) -> str:
    return name.replace(" ", "-")


@dataclass(frozen=True)
class Paragraph:
    content: Inline | Prose
    is_note: bool = False


@dataclass(frozen=True)
class Equation:
    """A formula on a line of its own."""

    content: Inline | Prose


@dataclass(frozen=True)
class SourceCode:
    text: str


@dataclass(frozen=True)
class Glossary:
    """Labels, each with its lines."""

    entries: Sequence[tuple[Inline | Prose, Sequence[Inline | Prose]]]
    heading: str = ""


@dataclass(frozen=True)
class Grid:
    columns: Sequence[Inline | Prose]
    rows: Sequence[Sequence[Inline | Prose]]


@dataclass(frozen=True)
class ArguedLine:
    """A line of a derivation, with why it follows from the one before, and what it is `worth` in numbers."""

    formula: Typeset
    reasons: Sequence[Inline | Prose] = ()
    title: Inline | Prose = ""
    worth: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class Derivation:
    lines: Sequence[ArguedLine]


@dataclass(frozen=True)
class NumberedFact:
    """A line of a proof that others can cite, with a reason, a derivation or both."""

    number: int
    statement: Prose
    reason: Prose
    derivation: Derivation | None


@dataclass(frozen=True)
class Card:
    title: Inline | Prose
    blocks: Sequence[Block]
    tone: Tone | None = None
    anchor: str = ""
    badge: Inline | Prose = ""


@dataclass(frozen=True)
class CardDeck:
    """Small cards, side by side where there is room."""

    cards: Sequence[Card]


@dataclass(frozen=True)
class Aside:
    """On a page it opens with a click. A handout leaves it out."""

    summary: Inline | Prose
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Figure:
    """A view draws it with its own template of this name, and leaves it out if it has none."""

    template: str
    subject: Any


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


Block: TypeAlias = (
    Paragraph | Equation | SourceCode | Glossary | Grid | Derivation | NumberedFact | Card | CardDeck | Aside | Figure
)


@dataclass(frozen=True)
class Document:
    title: str
    opening: Sequence[Block]
    sections: Sequence[Section]


def said(sentence: str, *inserted: Inline | Prose) -> Paragraph:
    return Paragraph(prose(sentence, *inserted))


def noted(sentence: str, *inserted: Inline | Prose) -> Paragraph:
    return Paragraph(prose(sentence, *inserted), is_note=True)
