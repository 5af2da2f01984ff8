"""Blocks as a sheet, for the terminal."""

from collections.abc import Iterable, Iterator

from exp4_exact.writing.sheet import Cell, Marked, Sheet, Table
from proofs_numeric.explanation import blocks
from proofs_numeric.explanation.blocks import ArguedLine, Block, NumberedFact, Section, as_text
from proofs_numeric.explanation.proofs.proof_notes import ProofNotes


def as_sheet(content: Iterable[Block | Section]) -> Sheet:
    return [cell for block in content for cell in _cells(block)]


def short_proof(notes: ProofNotes) -> Sheet:
    """Each claim's last chain, after the bare statements that it rests on."""
    sheet: list[Cell | Table] = []
    for name, proof in notes.claims.items():
        *earlier, last = [block for block in proof if isinstance(block, NumberedFact)]
        rows = [[f"({each.number})", as_text(each.statement)] for each in earlier]
        lines = map(_argued, last.derivation.lines) if last.derivation else [as_text(last.statement)]
        sheet.append(Table(["", name], [*rows, [f"({last.number})", "\n".join(lines)]]))
    return [*sheet, *(f"Here {as_text(each)}" for each in notes.abbreviations)]


def _cells(block: Block | Section) -> Iterator[Cell | Table]:
    match block:
        case Section(_, title, inner):
            yield Marked(f"\n{title}")
            yield from as_sheet(inner)
        case blocks.Card(title, inner, _, _, badge):
            is_bare = len(inner) == 1 and isinstance(inner[0], blocks.Glossary)
            yield from [] if is_bare else [Marked(as_text(title), rest=f": {as_text(badge)}" if badge else "")]
            yield from as_sheet(inner)
        case blocks.CardDeck(cards):
            yield from as_sheet(cards)
        case blocks.Paragraph(content):
            yield as_text(content)
        case blocks.Equation(content):
            yield f"    {as_text(content)}"
        case blocks.SourceCode(text):
            yield text
        case blocks.Glossary(entries, heading):
            yield Table([heading, ""], [[as_text(label), "\n".join(map(as_text, lines))] for label, lines in entries])
        case blocks.Grid(columns, rows):
            yield Table(list(map(as_text, columns)), [list(map(as_text, row)) for row in rows])
        case blocks.Derivation(lines):
            spaces = ["\n"] * (len(lines) - 1) + [""]
            rests = ["\n".join(["", line.formula.text, *map(as_text, line.reasons)]) for line in lines]
            named = zip(lines, rests, spaces, strict=True)
            yield Table(
                ["the proof"], [[Marked(as_text(line.title), rest=rest + space)] for line, rest, space in named]
            )


def _argued(line: ArguedLine) -> str:
    return "\n".join([line.formula.text, *(f"      {as_text(reason)}" for reason in line.reasons)])
