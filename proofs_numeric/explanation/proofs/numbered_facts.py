"""Each fact that matters as a numbered line, with its reason. A sum of facts becomes a chain of inequalities."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from proofs_numeric.explanation.blocks import (
    ArguedLine,
    Block,
    CrossLink,
    Derivation,
    NumberedFact,
    Prose,
    listing,
    prose,
)
from proofs_numeric.explanation.proofs.citations import (
    AT_THE_DRAW,
    Citation,
    citation,
    is_term_of_a_sum,
    simplifications,
    unwrapped,
)
from proofs_numeric.explanation.proofs.fact_writer import SIGNS_BETWEEN, FactWriter, sides
from proofs_numeric.explanation.proofs.rule_reasons import evident_sign, is_about_an_indicator, reason_for
from proofs_numeric.notation.typeset import continued, letter
from proofs_numeric.prover.kernel.indexed_sums import ONE, POSITIVE, Form
from proofs_numeric.prover.kernel.inference import Fact

LONGEST_RESTATED = 64  # Characters of a cited fact, up to which it is repeated where it is used.
SELF_EVIDENT = ("plain", "suppose", "axiom", "assumption", "definition")  # They get no number of their own.


class FactNumbering:
    """`blocks` gathers the numbered lines, each after those that it cites."""

    def __init__(self, writer: FactWriter):
        self.writer = writer
        self.blocks: list[Block] = []
        self._numbers: dict[Hashable, int] = {}
        self._count = 0
        self.about_weights: CrossLink | None = None  # The line that they are positive with sum 1, once it is proved.

    def taken(self) -> list[Block]:
        blocks, self.blocks = self.blocks, []
        return blocks

    def is_numbered(self, fact: Fact) -> bool:
        return _key(fact) in self._numbers

    def add(self, fact: Fact | None, statement: Prose, reason: Prose, lines: Sequence[ArguedLine] = ()) -> CrossLink:
        self._count += 1
        if fact:
            self._numbers.setdefault(_key(fact), self._count)
        self.blocks.append(NumberedFact(self._count, statement, reason, Derivation(lines) if lines else None))
        return _link(self._count)

    def link(self, fact: Fact) -> CrossLink:
        """Its number. It is written out first if it has none yet."""
        if not self.is_numbered(fact := unwrapped(fact)):
            writer, statement = self.writer.about(fact), self.statement(fact)
            if fact.rule == "add":
                left, right = sides(fact)
                self.add(fact, statement, (), [ArguedLine(writer.form(left)), *self.chain(fact, left, right, writer)])
            else:
                self.add(fact, statement, prose("{}.", _capitalised(self._reason(fact, writer))))
        return _link(self._numbers[_key(fact)])

    def statement(self, fact: Fact) -> Prose:
        writer = self.writer.about(fact)
        given = sorted((writer.inequality(each) for each in fact.given), key=str)
        return *(prose("If {}, then ", listing(given)) if given else ()), writer.inequality(fact)

    def chain(self, fact: Fact, start: Form, end: Form, writer: FactWriter) -> Iterator[ArguedLine]:
        """From `start` up to `end`, which differ by the fact. Each step adds one of the facts that it is a sum of."""
        fact = unwrapped(fact)
        parts = fact.arguments[1] if fact.rule == "add" and not self.is_numbered(fact) else [fact]
        pending = [each for each in parts if each.rule != "plain" and (each.form.terms or each.relation == ">")]
        while pending:
            step = min(pending, key=lambda each: _untidiness(start, each.form))
            pending.remove(step)
            start += step.form
            reason = prose("by {}", self.cited(step, writer))
            if not self.is_numbered(step) and (
                rules := list(dict.fromkeys(simplifications(step, writer.polynomials.vote)))
            ):
                reason = prose("{}; then use {}", reason, listing(list(map(prose, rules))))
            yield ArguedLine(continued(SIGNS_BETWEEN[step.relation], writer.form(start)), [reason])
        if (rest := end - start).terms:
            reason = prose("as the two lines differ by {}, {}", writer.form(rest), evident_sign(rest))
            yield ArguedLine(continued("<" if rest.sign == POSITIVE else "≤", writer.form(end)), [reason])

    def cited(self, fact: Fact, writer: FactWriter) -> Prose:
        """Such as "(3), E_mi ≤ 1, times Q_m, summed over m"."""
        use = Citation(fact, fact, ()) if self.is_numbered(fact) else citation(fact)
        if is_term_of_a_sum(use) and len(use.moves) == 2:
            use = Citation(fact, fact, ())
        writer = writer.about(use.used)
        restated = writer.inequality(use.used)
        if use.source.rule in SELF_EVIDENT or is_about_an_indicator(use.source):
            words = [prose("{} ({})", restated, self._reason(use.source, writer))]
        else:
            is_repeated = len(restated.text) <= LONGEST_RESTATED
            words = [prose("{}: {}", self.link(use.source), restated) if is_repeated else (self.link(use.source),)]
        for is_factor, moves in groupby(use.moves, lambda move: isinstance(move, Form)):
            group = list(moves)
            writer = writer.knowing([each for move in group for each in (move.free if isinstance(move, Form) else ())])
            factors = [_without_sign(move) for move in group if isinstance(move, Form)]
            words += [prose("times {}", writer.form(factor)) for factor in factors if factor != ONE]
            if AT_THE_DRAW in group:
                words.append(prose("for the action that is drawn"))
            if indices := [move for move in group if not is_factor and isinstance(move, str) and move != AT_THE_DRAW]:
                writer = writer.knowing(indices)
                names = ["all paths" if index[0] == "w" else letter(writer.terms.shown[index][0]) for index in indices]
                words.append(prose("summed over {}", listing(names)))
        return listing(words, ", ")

    def _reason(self, fact: Fact, writer: FactWriter) -> Prose:
        reason = reason_for(fact, writer, lambda each: self.cited(each, writer))
        rests_on_weights = fact.rule == "plain" or is_term_of_a_sum(citation(fact))
        symbols = {symbol.kind for monomial in fact.form.terms for symbol, _, _ in monomial}
        if self.about_weights and rests_on_weights and symbols & {"Q", "final_Q", "value", "vote"}:
            return prose("{}, by {}", reason, self.about_weights)
        return reason


def _link(number: int) -> CrossLink:
    return CrossLink(f"({number})", f"fact-{number}")


def _key(fact: Fact) -> Hashable:
    """A certificate may prove one thing twice, and a reader needs it once."""
    fact = unwrapped(fact)
    return fact.form, fact.relation, fact.given


def _without_sign(factor: Form) -> Form:
    """Only an equation is multiplied by what is negative, and a reader uses an equation either way round."""
    return -factor if all(c < 0 for c in factor.terms.values()) else factor


def _untidiness(line: Form, step: Form) -> tuple[int, int]:
    """A good next step replaces terms that the line has, and takes away none that it lacks."""
    cancels = [monomial for monomial, c in step.terms.items() if c * line.terms.get(monomial, 0) < 0]
    return not cancels, len((line + step).terms)


def _capitalised(words: Prose) -> Prose:
    first = words[0]
    return (first[0].upper() + first[1:] if isinstance(first, str) else first, *words[1:])
