"""Each fact that matters as a numbered line, with its reason. A sum of facts becomes a chain of inequalities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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
)  # fmt: skip
from proofs_numeric.explanation.proofs.citations import AT_THE_DRAW, Citation, as_step, citation, unwrapped
from proofs_numeric.explanation.proofs.fact_writer import SIGNS_BETWEEN, FactWriter, sides
from proofs_numeric.notation.typeset import continued, letter
from proofs_numeric.prover.kernel.indexed_sums import ONE, POSITIVE, Form
from proofs_numeric.prover.kernel.inference import Fact, T, W

LONGEST_RESTATED = 64  # Characters of a cited fact, up to which it is repeated where it is used.
NOT_NEGATIVE_TERMS = "no factor of any term is negative"
SELF_EVIDENT = ("plain", "suppose", "axiom", "assumption", "definition")  # They get no number of their own.


class FactNumbering:
    """`blocks` gathers the numbered lines, each after those that it cites."""

    def __init__(self, writer: FactWriter):
        self.writer = writer
        self.blocks: list[Block] = []
        self._numbers: dict[Fact, int] = {}
        self._count = 0

    def taken(self) -> list[Block]:
        blocks, self.blocks = self.blocks, []
        return blocks

    def is_numbered(self, fact: Fact) -> bool:
        return unwrapped(fact) in self._numbers

    def add(self, fact: Fact | None, statement: Prose, reason: Prose, lines: Sequence[ArguedLine] = ()) -> None:
        self._count += 1
        if fact:
            self._numbers.setdefault(unwrapped(fact), self._count)
        self.blocks.append(NumberedFact(self._count, statement, reason, Derivation(lines) if lines else None))

    def link(self, fact: Fact) -> CrossLink:
        """Its number. It is written out first if it has none yet."""
        if (fact := unwrapped(fact)) not in self._numbers:
            writer = self.writer.about(fact)
            statement = (*self.hypotheses(fact, writer), writer.inequality(fact))
            if fact.rule == "add":
                left, right = sides(fact)
                self.add(fact, statement, (), [ArguedLine(writer.form(left)), *self.chain(fact, left, right, writer)])
            else:
                self.add(fact, statement, prose("{}.", _capitalised(self._reason(fact, writer))))
        return CrossLink(f"({self._numbers[fact]})", f"fact-{self._numbers[fact]}")

    def hypotheses(self, fact: Fact, writer: FactWriter) -> Prose:
        given = sorted((writer.inequality(each) for each in fact.given), key=str)
        return prose("If {}, then ", listing(given)) if given else ()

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
            yield ArguedLine(continued(SIGNS_BETWEEN[step.relation], writer.form(start)), [reason])
        if (rest := end - start).terms:
            reason = prose(f"by adding {{}}, in which {NOT_NEGATIVE_TERMS}", writer.form(rest))
            yield ArguedLine(continued("<" if rest.sign == POSITIVE else "≤", writer.form(end)), [reason])

    def cited(self, fact: Fact, writer: FactWriter) -> Prose:
        """Such as "(3), E_mi ≤ 1, times Q_m, summed over m"."""
        use = Citation(fact, fact, ()) if self.is_numbered(fact) else citation(fact)
        if _is_term_of_a_sum(use) and len(use.moves) == 2:
            use = Citation(fact, fact, ())
        writer = writer.about(use.used)
        restated = writer.inequality(use.used)
        if use.source.rule in SELF_EVIDENT or _is_about_an_indicator(use.source):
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
        def cited(each: Fact) -> Prose:
            return self.cited(each, writer)

        if _is_term_of_a_sum(use := citation(fact)):
            (atoms,) = (ONE - use.source.form).terms
            (index,) = set(atoms[0][1]) - {use.moves[1]}
            whole = writer.knowing([index]).terms(("index", index))
            return prose("the left side is never negative, and its sum over all {} is the right side", whole)
        match as_step(fact):
            case "plain", _:
                is_positive = fact.form.is_product and fact.relation == ">"
                return prose("it is made of positive numbers only" if is_positive else NOT_NEGATIVE_TERMS)
            case "square", _ if _is_about_an_indicator(fact):
                return prose("an indicator is 0 or 1")
            case "square", u:
                return prose("the difference of the two sides is the square of {}", writer.form(u))
            case "axiom", _:
                return prose("a rule of the game")
            case ("assumption", _) | ("suppose", _, _):
                return prose("a hypothesis")
            case "cases", _:
                return prose("the index has exactly one of these values")
            case "definition", _:
                return prose("its definition")
            case "maximum", _:
                return prose("no entry is above the greatest")
            case "multiply", a, b if not use.moves:
                return prose("write each as “a difference is not negative”, and multiply {} by {}", cited(a), cited(b))
            case "below_its_sum", _, _:
                return prose("a positive term is less than a sum that has it and at least one more")
            case "either", u, if_positive, otherwise:
                return prose(
                    "by {} if {} is positive, and else by {}", cited(if_positive), writer.form(u), cited(otherwise)
                )
            case "antisymmetry", a, b:
                return prose("each side is at most the other, by {} and {}", cited(a), cited(b))
            case "taylor", u, 1:
                return prose("this is $1 + u ≤ exp(u)$, at $u =$ {}", writer.form(u))
            case "taylor", u, degree:
                return prose(
                    "$exp(u)$ is above its Taylor polynomial of odd degree {}, at $u =$ {}", str(degree), writer.form(u)
                )
            case "tangent", w:
                return prose("this is $log w ≤ w − 1$, at $w =$ {}. It needs {}", writer.form(w.form), cited(w))
            case "bound", name, u, v, premises:
                at = [prose("$u =$ {}", writer.form(u)), *([prose("$v =$ {}", writer.form(v))] if v.terms else [])]
                statement, _, domain = name.partition(", for ")
                needs = listing([cited(each) for each in premises], ", and ")
                return prose(
                    f"calculus gives ${statement}$ for ${domain}$. Take {{}}. It needs {{}}", listing(at), needs
                )
            case "discharge", inner, _, _:
                return prose(
                    "multiply {} by the indicator of its hypothesis: where that is false, both sides are 0",
                    cited(inner),
                )
            case "release", inner, _:
                return prose(
                    "{} is true of every action that can be drawn, and for any other both sides are 0", cited(inner)
                )
            case "absurd", contradiction, _, _:
                return prose("the hypotheses cannot all be true, by {}", cited(contradiction))
            case ("support",):
                return prose("an action that is drawn has a positive probability")
            case "tower", _:
                return prose(
                    "given the history, the action is $i$ with probability $P_i$, and all else in the round is known"
                )
            case "supermartingale", _, each_round:
                return prose("given its history, each round multiplies the mean by at most 1, by {}", cited(each_round))
            case "telescope", potential:
                names = writer.knowing([W, T, "m1"])
                return prose(
                    "in each round {} changes by that round’s terms on the right, by the formula for the next weights. "
                    "The changes add up to its last value less its first",
                    names.terms(potential),
                )
        if use.source is fact:
            return prose("by the rule “{}”", fact.rule)
        return prose("by {}", cited(fact))


def _without_sign(factor: Form) -> Form:
    """Only an equation is multiplied by what is negative, and a reader uses an equation either way round."""
    return -factor if all(c < 0 for c in factor.terms.values()) else factor


def _is_about_an_indicator(fact: Fact) -> bool:
    return fact.rule == "square" and fact.form == fact.arguments[0]


def _is_term_of_a_sum(use: Citation) -> bool:
    """Whether it is Σ_v (1 − 1{u = v}) f(v) ≥ 0."""
    if use.source.rule != "square" or len(use.moves) != 2 or use.used is not use.source:
        return False
    atoms = [atom for monomial in (ONE - use.source.form).terms for atom in monomial]
    return len(atoms) == 1 and atoms[0][0].startswith("same") and use.moves[1] in atoms[0][1]


def _untidiness(line: Form, step: Form) -> tuple[int, int]:
    """A good next step replaces terms that the line has, and takes away none that it lacks."""
    cancels = [monomial for monomial, c in step.terms.items() if c * line.terms.get(monomial, 0) < 0]
    return not cancels, len((line + step).terms)


def _capitalised(words: Prose) -> Prose:
    first = words[0]
    return (first[0].upper() + first[1:] if isinstance(first, str) else first, *words[1:])
