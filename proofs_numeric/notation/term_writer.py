"""Writing a term in the book's notation. `prover/kernel/language.py` says what terms there are.

As in the book, a symbol does not show its path or its round, or the action that was drawn, unless there are several.
A few more terms serve only for display:

| term | is written as |
|---|---|
| `("numeral", "0.25")`, `("…",)` | a rounded number; terms that are left out |
| `("named", NAME, index, …)` | a symbol with a name of its own, such as a number in a learner's memory |
| `("and", a, b)`, `("or", a, b)`, `("not", a)`, `("every", index, a)`, `("indicator", a)` | logic |
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, count

from proofs_numeric.notation import typeset
from proofs_numeric.notation.typeset import Tightness, Typeset, joined, letter, of_event, subscripted, word
from proofs_numeric.prover.kernel.language import Term

LETTERS = {
    **{"eta": "η", "gamma": "γ", "delta": "δ", "share": "α", "discount": "ρ", "prior": "π", "advice": "E"},
    **{"X_hat": "X̂", "X_tilde": "X̃", "L_hat": "L̂", "L_tilde": "L̃", "loss": "ℓ", "rate": "η", "exploration": "γ"},
}
PREFIXED = {"next_Q": "next", "final_Q": "final", "first_Q": "first", "next_L": "next"}
AFTER_THE_DRAW = ("X_hat", "X_tilde", "L_hat", "L_tilde", "next_Q", "next_L")  # Their third index is the action drawn.
INDEX_LETTERS = {"m": "mjlp", "i": "iabc", "t": "tsr", "w": "ω", "A": "AB"}
RELATIONS = {"<=": "≤", "<": "<", "==": "=", ">=": "≥", ">": ">", "!=": "≠", "∝": "∝"}
INNER_PRODUCTS = ({"Q", "X_tilde"}, {"Q", "L_tilde"})
ZERO, ONE = ("number", "0"), ("number", "1")


@dataclass(frozen=True)
class TermWriter:
    """`shown` has the letter of each index that is in scope. With `has_numerals`, products get their signs."""

    shown: Mapping[str, str] = field(default_factory=dict)
    has_numerals: bool = False

    def with_index(self, index: str, *, is_drawn: bool = False) -> TermWriter:
        letters = INDEX_LETTERS["A" if is_drawn else index[0].lower()]
        spare = chain(letters, (letters[0] + "′" * marks for marks in count(1)))
        chosen = next(each for each in spare if each not in self.shown.values())
        return TermWriter({**self.shown, index: chosen}, self.has_numerals)

    def __call__(self, term: Term) -> Typeset:
        match term:
            case ("number" | "numeral", text):
                return typeset.numeral(text)
            case ("sub", ("number", "1"), ("X_hat" | "X_tilde" as name, *indices)):
                return self((name.replace("X", "L"), *indices))
            case ("sum", index, ("number", "1")) if index[0] == "m":
                return letter("M")
            case ("sub", ("greatest", _, _), ("mean", *_)) if _is_regret(term):
                return subscripted(letter("R"), ["n"])
            case ("add" | "sub" | "neg" | "mul" | "reciprocal", *_):
                return self._sum(term)
            case ("square", a):
                return typeset.power(self(a), typeset.numeral("2"))
            case ("pow", a, b):
                return typeset.power(self(a), self(b))
            case ("exp", ("number", "1")):
                return letter("e")
            case ("sqrt", a):
                return typeset.root(self(a))
            case ("max", ("max", a, b), ("number", "0")) if a == ("neg", b) or b == ("neg", a):
                inner = self(a)
                return Typeset(f"|{inner}|", rf"\left|{inner.latex}\right|", is_tall=inner.is_tall)
            case ("exp" | "log" | "min" | "max" as name, *arguments):
                return typeset.applied(name, *map(self, arguments))
            case ("where", condition, a, b):
                return self._choice(condition, a, b)
            case ("indicator", statement):
                return of_event("𝟙", self(statement))
            case ("same m" | "same i" | "defined", *_):
                return self(("indicator", _positive(term)))
            case ("sum" | "greatest" | "mean" | "expect" | "played" as name, *at, index, body):
                return self._bound(name, index, body, is_drawn=bool(at))
            case (kind, lhs, rhs) if kind in RELATIONS:
                return joined([self(lhs), self(rhs)], f" {RELATIONS[kind]} ")
            case ("finite" | "and" | "or" | "not" | "every", *_):
                return self._logic(term)
        return self._symbol(term[0], term[1:])

    def _sum(self, term: Term) -> Typeset:
        (is_negative, total), *others = [self._product(each, sign) for sign, each in _summands(term)]
        total = typeset.negated(total) if is_negative else total
        for is_negative, each in others:
            total = joined([total, each.at_least(Tightness.FRACTION)], " − " if is_negative else " + ", Tightness.SUM)
        return total

    def _product(self, term: Term, is_negative: bool) -> tuple[bool, Typeset]:
        """Whether it has a minus before it, and the rest. Each quotient stays where it was written."""
        above: list[Typeset] = []
        below: list[Typeset] = []
        for each in _factors(term):
            match each:
                case ("reciprocal", divisor):
                    below.append(self(divisor))
                case ("number", text):
                    size, is_negative = abs(Fraction(text)), is_negative != text.startswith("-")
                    for factors, whole in ((above, size.numerator), (below, size.denominator)):
                        factors[:0] = [typeset.numeral(str(whole))] * (whole != 1)
                case _:
                    above, below = [*([self._quotient(above, below)] if below else above), self(each)], []
        return is_negative, self._quotient(above, below)

    def _quotient(self, above: Sequence[Typeset], below: Sequence[Typeset]) -> Typeset:
        return typeset.fraction(self._multiplied(above), self._multiplied(below)) if below else self._multiplied(above)

    def _multiplied(self, factors: Sequence[Typeset]) -> Typeset:
        return typeset.product(factors, with_signs=self.has_numerals) if factors else typeset.numeral("1")

    def _choice(self, condition: Term, a: Term, b: Term) -> Typeset:
        if event := _event(("where", condition, a, b)):
            return self(("indicator", event))
        chosen = joined([self(a), self(_positive(condition))], " if ")
        return typeset.bracketed(joined([chosen, self(b)], " else "))

    def _bound(self, name: str, index: str, body: Term, *, is_drawn: bool) -> Typeset:
        inner = self.with_index(index, is_drawn=is_drawn)
        if name == "played":
            return inner(body)
        if name in ("mean", "expect"):
            event = _event(body)
            inside = inner(event or body)
            return of_event("ℙ" if event else "𝔼", joined([inside, word("history")], " | ") if is_drawn else inside)
        if name == "sum" and (vectors := inner._inner_product(index, body)):
            return typeset.bracketed(joined(vectors, ", "), "⟨")
        return typeset.ranging("Σ" if name == "sum" else "max", inner.shown[index], inner(body))

    def _inner_product(self, index: str, body: Term) -> list[Typeset]:
        """The two vectors of ⟨Q, X̃⟩, ⟨Q, L̃⟩ or ⟨E_m, x⟩, if that is what the sum is."""
        match body:
            case ("mul", ("Q" | "advice", *_) as a, ("sub", ("number", "1"), ("X_tilde", *indices))):
                return self._inner_product(index, ("mul", a, ("L_tilde", *indices)))
            case ("mul", a, b) if a[-1] == b[-1] == index and {a[0], b[0]} in (*INNER_PRODUCTS, {"advice", "x"}):
                return [self._symbol(each[0], each[1:-1]) for each in (a, b)]
        return []

    def _logic(self, term: Term) -> Typeset:
        match term:
            case ("finite", a):
                return joined([self(a), word(" is finite")], "")
            case ("not", ("==", a, b)):
                return self(("!=", a, b))
            case ("or", ("not", premise), conclusion):
                return joined([self(conclusion), self(premise)], " where ")
            case ("not", a):
                return joined([word("not "), typeset.bracketed(self(a))], "")
            case ("every", index, a):
                inner = self.with_index(index)
                return joined([inner(a), word(" for every "), letter(inner.shown[index])], "")
        is_nested = [each[0] in ("and", "or", "every") and each[0] != term[0] for each in term[1:]]
        parts = [
            typeset.bracketed(self(a)) if nested else self(a) for a, nested in zip(term[1:], is_nested, strict=True)
        ]
        return joined(parts, f" {term[0]} ")

    def _symbol(self, name: str, indices: Sequence[str]) -> Typeset:
        if name == "named":
            name, *indices = indices
            return subscripted(
                letter(name) if len(name) == 1 and name.isalpha() else word(name), self._letters(indices)
            )
        if name in ("t", "index"):
            return _index(self._letter(indices[0]))
        if name == "x" and self._letters(indices) == ["A"]:
            return letter("X")
        drawn = None
        if name in AFTER_THE_DRAW:
            drawn, indices = self._letter(indices[2]), [*indices[:2], *indices[3:]]
        text = name.partition("_")[2] if name in PREFIXED else LETTERS.get(name, name)
        symbol = subscripted(word(text) if text.isalpha() and text[1:] else letter(text), self._letters(indices))
        if name in PREFIXED:
            symbol = joined([word(f"{PREFIXED[name]} "), symbol], "", Tightness.POWER)
        if drawn is None or drawn == "A" or drawn.isdigit():
            return symbol
        return joined([symbol, typeset.bracketed(_index(drawn))], "", Tightness.POWER)

    def _letter(self, index: str) -> str:
        return self.shown.get(index) or index.partition("=")[2]

    def _letters(self, indices: Sequence[str]) -> list[str]:
        hidden = [sort for sort in "wt" if sum(index[0].lower() == sort for index in self.shown) <= 1]
        return [self._letter(index) for index in indices if index[0].lower() not in hidden]


def _index(text: str) -> Typeset:
    return Typeset(text, "".join(typeset.COMMANDS.get(character, character) for character in text))


def _summands(term: Term) -> Iterator[tuple[bool, Term]]:
    """Each with whether it is subtracted. Brackets that were written on the right of a minus are kept."""
    match term:
        case ("sub", ("number", "1"), ("X_hat" | "X_tilde", *_)):
            yield False, term
        case ("add", a, b):
            yield from chain(_summands(a), _summands(b))
        case ("sub", a, b) if not _is_regret(term):
            yield from chain(_summands(a), [(True, b)])
        case _:
            yield False, term


def _factors(term: Term) -> Iterator[Term]:
    match term:
        case ("mul", a, ("mul", _, ("reciprocal", _) | ("number", _)) as quotient):
            yield from chain(_factors(a), [quotient])
        case ("mul", a, b):
            yield from chain(_factors(a), _factors(b))
        case ("neg", a):
            yield from chain([("number", "-1")], _factors(a))
        case _:
            yield term


def _positive(condition: Term) -> Term:
    """The statement that the term is positive."""
    match condition:
        case ("same m" | "same i", u, v):
            return "==", ("index", u), ("index", v)
        case ("defined", a):
            return "finite", a
        case ("neg", ("sub", ("number", _) as a, b)):
            return ">", b, a
        case ("sub", ("number", _) as a, b):
            return "<", b, a
        case ("neg", ("sub", a, b)):
            return "<", a, b
        case ("sub", a, b):
            return ">", a, b
        case ("neg", a):
            return "<", a, ZERO
    return ">", condition, ZERO


def _event(term: Term) -> Term | None:
    """The statement whose indicator the term is, if it is one."""
    match term:
        case ("where", ("neg", u), ("number", "0"), ("where", v, ("number", "0"), ("number", "1"))) if u == v:
            return "==", *_positive(u)[1:]
        case ("where", condition, ("number", "1"), ("number", "0")):
            return _positive(condition)
        case ("where", condition, ("number", "0"), ("number", "1")):
            statement = _positive(condition)
            opposite = {">": "<=", "<": ">="}.get(statement[0])
            return (opposite, *statement[1:]) if opposite else ("not", statement)
    return None


def _is_regret(term: Term) -> bool:
    match term:
        case (
            "sub",
            ("greatest", m, ("sum", t, ("sum", i, ("mul", advice, reward)))),
            ("mean", w, ("sum", s, ("played", *at, a, earned))),
        ):
            return (advice, reward, at, earned) == (("advice", t, m, i), ("x", t, i), [w, s], ("x", s, a))
    return False
