"""Statements and polynomials, written for people."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from itertools import chain, count

from proofs_numeric.prover.kernel.elementary import body_at
from proofs_numeric.prover.kernel.indexed_sums import Atom, Form, Monomial, renamed, summed_in
from proofs_numeric.prover.kernel.language import BINDERS, Process, Proposition, Term

LETTERS = {"eta": "η", "gamma": "γ", "delta": "δ", "advice": "E", "prior": "π", "X_hat": "X̂", "X_tilde": "X̃"}
RATES = {"rate": "η", "exploration": "γ"}  # Definitions that take the letter of a parameter, if that is not in use.
INDEX_LETTERS = {"m": "mjl", "i": "iab", "t": "ts", "w": "ω", "A": "AB"}
NOUNS = {"m": "expert", "i": "action", "t": "round", "w": "path"}
RELATIONS = {"<=": "≤", "<": "<", "==": "="}
SUM, PRODUCT, POWER, ATOM = range(4)  # How tightly each binds.
LONGEST_BODY = 90  # A symbol's body is shown up to so many characters.

Shown = Mapping[str, str]  # The letter for each index.


def _letter(sort: str, shown: Shown) -> str:
    letters = INDEX_LETTERS[sort]
    return next(each for each in chain(letters, (f"{letters[0]}{n}" for n in count(2))) if each not in shown.values())


def _with(shown: Shown, index: str, sort: str | None = None) -> dict[str, str]:
    return {**shown, index: _letter(sort or index[0].lower(), shown)}


def _subscripted(name: str, indices: tuple[str, ...] | list[str], shown: Shown) -> str:
    """Path and round are left out where there is only one of each."""
    is_alone = {sort: sum(v[0].lower() == sort for v in shown) == 1 for sort in "wt"}
    kept = [shown.get(v, v[2:]) for v in indices if not is_alone.get(v[0].lower())]
    return f"{name}[{', '.join(kept)}]" if kept else name


class Writer:
    def __init__(self, process: Process, used: set[str]):
        """`used` has every word of the statement."""
        self.process = process
        free = {name: letter for name, letter in RATES.items() if letter not in map(LETTERS.get, used)}
        self.letters = LETTERS | free

    def proposition(self, proposition: Proposition) -> str:
        shown: Shown = {}
        for v in proposition.variables:
            shown = _with(shown, v, "A" if v in proposition.drawn[2:] else None)
        nouns = [f"{NOUNS[v[0]]} {shown[v]}" for v in shown if _subscripted("", [v], shown)]
        places = [NOUNS[v[0]] for v in shown if not _subscripted("", [v], shown)]
        scope = ["history"] if places == ["path", "round"] else places
        premises = [self.comparison(premise, shown) for premise in proposition.premises]
        if proposition.drawn:
            premises.insert(0, f"{_subscripted('P', proposition.drawn, shown)} > 0")
        every = f"for every {', '.join(scope + nouns)}" if scope + nouns else ""
        condition = f"{' with ' if every else 'if '}{' and '.join(premises)}" if premises else ""
        return f"{every}{condition}{': ' * bool(every or condition)}{self.comparison(proposition.conclusion, shown)}"

    def definition(self, name: str) -> str:
        parameters, term = self.process.definitions[name]
        shown: Shown = {}
        for place, v in enumerate(parameters):
            shown = _with(shown, v, "A" if v[0] == "i" and place < len(parameters) - 1 else None)
        return f"{_subscripted(self.letters.get(name, name), parameters, shown)} = {self.term(term, shown)}"

    def comparison(self, comparison: Term, shown: Shown) -> str:
        kind, *sides = comparison
        texts = [self.term(side, shown) for side in sides]
        return f"{texts[0]} is finite" if kind == "finite" else f" {RELATIONS[kind]} ".join(texts)

    def term(self, term: Term, shown: Shown, least: int = SUM) -> str:
        text, tightness = self._written(term, shown)
        return text if tightness >= least else f"({text})"

    def _written(self, term: Term, shown: Shown) -> tuple[str, int]:
        def part(each: Term, least: int = SUM) -> str:
            return self.term(each, shown, least)

        match term:
            case ("number", text):
                return text.replace("-", "−"), SUM if "-" in text else PRODUCT if "/" in text else ATOM
            case ("add", a, ("neg", b)) | ("sub", a, b):
                return f"{part(a)} − {part(b, PRODUCT)}", SUM
            case ("add", a, b):
                return f"{part(a)} + {part(b)}", SUM
            case ("neg", a):
                return f"−{part(a, PRODUCT)}", SUM
            case ("mul", a, ("reciprocal", b)):
                return f"{part(a, PRODUCT)} / {part(b, POWER)}", PRODUCT
            case ("mul", a, b):
                return f"{part(a, PRODUCT)} × {part(b, PRODUCT)}", PRODUCT
            case ("reciprocal", a):
                return f"1 / {part(a, POWER)}", PRODUCT
            case ("square", a):
                return f"{part(a, ATOM)}²", POWER
            case ("pow", a, b):
                return f"{part(a, ATOM)}^{part(b, ATOM)}", POWER
            case ("where", c, a, b):
                return f"({part(a)} if {part(c)} > 0 else {part(b)})", ATOM
            case ("sqrt" | "exp" | "log" | "min" | "max" | "defined" as word, *arguments):
                return f"{'√' if word == 'sqrt' else word}({', '.join(map(part, arguments))})", ATOM
            case (word, *at, index, body) if word in BINDERS:
                return self._bound(word, at, index, body, shown), SUM if word == "played" else POWER
            case ("same m" | "same i", u, v):
                return f"1{{{shown.get(u, u[2:])} = {shown.get(v, v[2:])}}}", ATOM
            case ("t", t):
                return shown[t], ATOM
        return _subscripted(self.letters.get(term[0]) or term[0], term[1:], shown), ATOM

    def _bound(self, word: str, at: list[str], index: str, body: Term, shown: Shown) -> str:
        inner = _with(shown, index, "A" if at else None)
        text, letter = self.term(body, inner), inner[index]
        if word == "played":
            place = _subscripted("", at, shown)
            return f"{text} at the played {letter}{place}" if place or letter != "A" else text
        if word == "expect":
            return f"𝔼_{letter}~{_subscripted('P', at, shown)}({text})"
        if word == "mean":
            return f"𝔼({text})" if letter == "ω" else f"𝔼_{letter}({text})"
        return f"{'Σ' if word == 'sum' else 'max'}_{letter}({text})"


def written(form: Form, in_losses: bool) -> str:
    """A polynomial, in the names that claims use."""
    shown: Shown = {}
    for v in form.free:
        shown = shown if "=" in v else _with(shown, v, "A" if "@" in v else None)
    return _form(form, shown, in_losses)


def _form(form: Form, shown: Shown, in_losses: bool) -> str:
    terms = [("−" if c < 0 else "+", _monomial(m, abs(Fraction(c)), shown, in_losses)) for m, c in form.terms.items()]
    return " ".join(chain(*terms)).removeprefix("+ ") or "0"


def _monomial(monomial: Monomial, c: Fraction, shown: Shown, in_losses: bool) -> str:
    sums = []
    for v in sorted(summed_in(monomial), reverse=True):
        free = f"{v[0].lower()}{1000 + len(shown)}"
        monomial, shown = renamed(monomial, {v: free}), _with(shown, free)
        sums.append(f"Σ_{shown[free]}")
    above = [_atom(atom, shown, in_losses) for atom in monomial if atom[2] >= 0 or atom[0].kind == "exp"]
    below = [_atom((s, v, -e), shown, in_losses) for s, v, e in monomial if e < 0 and s.kind != "exp"]
    size = str(c) if c.denominator < 1000 else f"{float(c):.4g}"
    factors = [size] * (c != 1) + sums + (above or ["1"] * (c == 1 or bool(sums)))
    return " ".join(factors) + (f" / {below[0]}" if len(below) == 1 else f" / ({' '.join(below)})" * bool(below))


def _atom(atom: Atom, shown: Shown, in_losses: bool) -> str:
    symbol, indices, e = atom
    if hasattr(symbol, "body"):
        body = _form(body_at(symbol, indices) * (e if symbol.kind == "exp" else 1), shown, in_losses)
        body = body if len(body) <= LONGEST_BODY else body[:LONGEST_BODY] + " …"
        shapes = {"exp": "exp({})", "log": "log({})", "indicator": "1{{{} > 0}}", "argmax": "1{{{} is greatest}}"}
        text, e = shapes.get(symbol.kind, "({})").format(body), 1 if symbol.kind == "exp" else e
    elif symbol.startswith("same"):
        text = "1{{{} = {}}}".format(*[shown.get(v, v[2:]) for v in indices])
    elif symbol == "outcome":
        text = _subscripted("x", indices, shown)
        text = f"(1 − {text})" if in_losses else text
    else:
        text = _subscripted(LETTERS.get(symbol, symbol), indices, shown)
    return f"1{{{text} ≠ 0}}" if e == 0 else text + {1: "", 2: "²", 3: "³"}.get(e, f"^({e})")  # type: ignore[arg-type]
