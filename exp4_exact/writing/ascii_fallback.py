"""Mathematical text in an encoding that lacks its symbols, such as Windows's cp1252: η ≤ 1 becomes eta <= 1."""

import codecs
import unicodedata

SPELL_OUT = "exp4-exact-spell-out"  # The name of an error handler, for `errors=`.

_SPELLINGS = {
    **{"−": "-", "–": "-", "×": "x", "·": "*", "÷": "/", "±": "+-", "√": "sqrt ", "∞": "inf", "∝": "~", "²": "^2"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "→": "->", "←": "<-", "⟨": "<", "⟩": ">", "′": "'", "§": "section "},
    **{"Σ": "sum", "∑": "sum", "Π": "prod", "“": '"', "”": '"', "’": "'", "⋮": ":", "─": "-", "█": "#", "▒": "+"},
    **{"\N{COMBINING CIRCUMFLEX ACCENT}": "_hat", "\N{COMBINING TILDE}": "_tilde"},
}


def spelled(text: str, encoding: str) -> str:
    return text.encode(encoding, SPELL_OUT).decode(encoding)


def _in_ascii(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if (name := unicodedata.name(character, "")).startswith("GREEK SMALL LETTER "):
        return name.split()[-1].lower()
    plain = unicodedata.normalize("NFKC", character)  # Such as 1 for a subscript 1.
    return plain if plain.isascii() else ascii(character)[1:-1]


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


codecs.register_error(SPELL_OUT, _spell_out)
