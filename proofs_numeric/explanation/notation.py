"""Typesetting the plain notation of the claims' docstrings, so that each formula is written once.

Factors stand apart, as in `η n k`; two or more small letters together are a word. `a/b` divides two
neighbours, and `a b / c d` the whole products on either side. In prose, formulas stand between `$` signs.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_TOKEN = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?|[a-z]{2,}|_[A-Za-z0-9]+²?| / |[^\s][\u0302\u0303]?")
_BRACKETS = {"(": ")", "[": "]", "⟨": "⟩", "{": "}"}
_FUNCTIONS = {"exp", "log", "max"}
RELATIONS = {"=", "≤", "≥", "<", ">", "≠"}
_SEPARATORS = RELATIONS | {"+", "−", ",", ";", "|"}


@dataclass(frozen=True)
class Language:
    """A format for each construct. `symbol` spells a character that has no construct of its own."""

    symbol: Callable[[str], str]
    letter: str
    number: str
    operator: str
    sign: str
    sum: str
    function: str
    word: str
    expectation: str
    hat: str
    tilde: str
    subscript: str
    limit: str
    squared_subscript: str
    power: str
    fraction: str
    root: str
    brackets: str
    tall_brackets: str


@dataclass(frozen=True)
class Piece:
    """`token` is what it was made from, if that was one token. Brackets keep their content as `bare`."""

    text: str
    token: str = ""
    is_tall: bool = False
    bare: str | None = None


def pieces(formula: str, language: Language) -> list[Piece]:
    """The formula's outermost parts. A line may break between them."""
    return _Parser(formula, language).until(None)


def prose(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    return "".join((formula if index % 2 else words)(part) for index, part in enumerate(text.split("$")))


def plain(text: str) -> str:
    """Prose for a terminal, where the notation is shown as it is."""
    return prose(text, str, str)


def as_prose(summary: str) -> str:
    """A claim's summary is a formula, perhaps with a remark after it."""
    formula, *remark = re.split(r"(?=, [a-z]{4})", summary, maxsplit=1)
    return f"${formula}${''.join(remark)}"


class _Parser:
    def __init__(self, formula: str, language: Language):
        self.language = language
        self.tokens: Iterator[str] = iter(_TOKEN.findall(formula.replace("E[", "𝔼[")))

    def until(self, closing: str | None) -> list[Piece]:
        row: list[Piece] = []
        for token in self.tokens:
            if token == closing:
                break
            if token == "²" or token.startswith("_"):
                row.append(self._scripted(row.pop(), token))
            else:
                row.append(self._atom(token, row[-1].token if row else "="))
        return self._with_fractions(row)

    def _atom(self, token: str, previous: str) -> Piece:
        language = self.language
        if token in _BRACKETS:
            return self._bracketed(token)
        if token == "√":
            return Piece(language.root.format(_bare([self._atom(next(self.tokens), token)])), is_tall=True)
        if token[0].isdigit():
            return Piece(self._numeral(token), token)
        if len(token) > 1 and token.isalpha():
            return Piece((language.function if token in _FUNCTIONS else language.word).format(token), token)
        if token == "−" and previous in _SEPARATORS:
            return Piece(language.sign)
        if token in ("Σ", "𝔼"):
            return Piece(language.sum if token == "Σ" else language.expectation, token)
        text = (language.letter if token[0].isalpha() else language.operator).format(language.symbol(token[0]))
        return Piece({"\u0302": language.hat, "\u0303": language.tilde}.get(token[1:], "{}").format(text), token)

    def _numeral(self, token: str) -> str:
        language = self.language
        mantissa, _, exponent = token.partition("e")
        if not exponent:
            return language.number.format(mantissa)
        power = language.power.format(language.number.format(10), _joined(pieces(exponent.replace("-", "−"), language)))
        return power if mantissa == "1" else _joined(pieces(f"{mantissa} ×", language)) + power

    def _scripted(self, base: Piece, token: str) -> Piece:
        if token == "²":
            return Piece(self.language.power.format(base.text, self._numeral("2")), is_tall=base.is_tall)
        language, index = self.language, re.sub("([a-z])", r" \1", token.strip("_²"))
        has_limit = base.token in ("Σ", "max")
        form = language.limit if has_limit else language.squared_subscript if "²" in token else language.subscript
        return Piece(form.format(base.text, _joined(pieces(index, language))), is_tall=base.token == "Σ")

    def _bracketed(self, opening: str) -> Piece:
        inside = self.until(_BRACKETS[opening])
        is_tall = any(piece.is_tall for piece in inside)
        if opening == "(" and len(inside) == 1 and inside[0].token == "fraction":
            return inside[0]
        left, right = map(self.language.symbol, (opening, _BRACKETS[opening]))
        form = self.language.tall_brackets if is_tall else self.language.brackets
        return Piece(form.format(left, _joined(inside), right), is_tall=is_tall, bare=_joined(inside))

    def _with_fractions(self, row: list[Piece]) -> list[Piece]:
        for slash in ("/", " / "):
            while slash in (tokens := [piece.token for piece in row]):
                at = tokens.index(slash)
                start, end = at - 1, at + 2
                while slash == " / " and start > 0 and tokens[start - 1] not in _SEPARATORS:
                    start -= 1
                while slash == " / " and end < len(row) and tokens[end] not in _SEPARATORS:
                    end += 1
                fraction = self.language.fraction.format(_bare(row[start:at]), _bare(row[at + 1 : end]))
                row[start:end] = [Piece(fraction, "fraction", is_tall=True)]
        return row


def _joined(row: list[Piece]) -> str:
    return "".join(piece.text for piece in row)


def _bare(row: list[Piece]) -> str:
    return row[0].bare if len(row) == 1 and row[0].bare is not None else _joined(row)
