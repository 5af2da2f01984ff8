"""Reading the plain notation of the toolkit's own prose and docstrings, so that each formula is written once.

Factors stand apart, as in `η n k`; two or more small letters together are a word. `a/b` divides two
neighbours, and `a b / c d` the whole products on either side. Users' text never comes here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from proofs_numeric.notation import typeset
from proofs_numeric.notation.typeset import CLOSING, Tightness, Typeset

_TOKEN = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?|[a-z]{2,}|_[A-Za-z0-9]+| / |[^\s][\u0302\u0303]?")
_FUNCTIONS = {"exp", "log", "max"}
_SEPARATORS = {"=", "≤", "≥", "<", ">", "≠", "∝", "+", "−", ",", ";", "|"}


@dataclass(frozen=True)
class _Fragment:
    """`token` is what it was made from, if that was one token. Brackets keep their content as `bare`."""

    latex: str
    token: str = ""
    is_tall: bool = False
    bare: str | None = None


@cache
def parsed(text: str) -> Typeset:
    row = _until(None, iter(_TOKEN.findall(text.replace("E[", "𝔼[").replace("1{", "𝟙{"))))
    return Typeset(text, _joined(row), Tightness.STATEMENT, any(each.is_tall for each in row))


def _until(closing: str | None, tokens: Iterator[str]) -> list[_Fragment]:
    row: list[_Fragment] = []
    for token in tokens:
        if token == closing:
            break
        if token == "²" or token.startswith("_"):
            base, script = row.pop(), "^{2}" if token == "²" else f"_{{{token[1:]}}}"
            row.append(_Fragment(base.latex + script, is_tall=base.is_tall))
        else:
            row.append(_atom(token, tokens))
    return _with_fractions(row)


def _atom(token: str, tokens: Iterator[str]) -> _Fragment:
    if token in CLOSING:
        inside = _until(CLOSING[token], tokens)
        if token == "(" and [each.token for each in inside] == ["fraction"]:
            return inside[0]
        inner = Typeset("", _joined(inside), is_tall=any(each.is_tall for each in inside))
        return _Fragment(typeset.bracketed(inner, token).latex, is_tall=inner.is_tall, bare=inner.latex)
    if token == "√":
        return _Fragment(rf"\sqrt{{{_bare([_atom(next(tokens), tokens)])}}}", is_tall=True)
    if token == "𝟙":
        return _Fragment(r"\mathbf{1}")
    if token[0] in "0123456789":
        return _Fragment(typeset.numeral(token).latex, token)
    if len(token) > 1 and token.isalpha():
        return _Fragment(rf"\{token} " if token in _FUNCTIONS else rf"\,\text{{{token}}}\,", token)
    return _Fragment(token if "/" in token else typeset.letter(token).latex, token, is_tall=token == "Σ")


def _with_fractions(row: list[_Fragment]) -> list[_Fragment]:
    for slash in ("/", " / "):
        while slash in (tokens := [each.token for each in row]):
            at = tokens.index(slash)
            start, end = at - 1, at + 2
            while slash == " / " and start > 0 and tokens[start - 1] not in _SEPARATORS:
                start -= 1
            while slash == " / " and end < len(row) and tokens[end] not in _SEPARATORS:
                end += 1
            above, below = _bare(row[start:at]), _bare(row[at + 1 : end])
            row[start:end] = [_Fragment(rf"\frac{{{above}}}{{{below}}}", "fraction", is_tall=True)]
    return row


def _joined(row: list[_Fragment]) -> str:
    return "".join(each.latex for each in row)


def _bare(row: list[_Fragment]) -> str:
    return row[0].bare if len(row) == 1 and row[0].bare is not None else _joined(row)
