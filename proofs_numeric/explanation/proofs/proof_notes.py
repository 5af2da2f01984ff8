"""The whole of a proof: its setting, that the algorithm is well defined, and each claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proofs_numeric.explanation.blocks import ArguedLine, Block, Prose, as_text, listing, noted, prose, said
from proofs_numeric.explanation.proofs.citations import unwrapped
from proofs_numeric.explanation.proofs.fact_writer import FactWriter
from proofs_numeric.explanation.proofs.numbered_facts import FactNumbering
from proofs_numeric.explanation.proofs.polynomial_terms import PolynomialTerms
from proofs_numeric.explanation.proofs.proof_setting import ProofSetting
from proofs_numeric.explanation.proofs.rule_reasons import evident_sign
from proofs_numeric.notation.term_writer import TermWriter
from proofs_numeric.notation.typeset import continued
from proofs_numeric.prover.kernel.certificate import Theorem
from proofs_numeric.prover.kernel.indexed_sums import POSITIVE, ZERO, Form
from proofs_numeric.prover.kernel.inference import SOUNDNESS, Fact
from proofs_numeric.prover.kernel.language import Proposition, Term, words_in

INDUCTION = (
    "The weights stay positive with sum 1, by induction on the round. The lines about “first $Q$” start it. The "
    "others suppose that $Q_m > 0$ and $Σ_m Q_m = 1$ in some round, and show that $P$ is then a distribution, and "
    "that the same is true of the next weights."
)


class ProofNotes:
    """Its lines are numbered through `soundness` and then the `claims`, in their order."""

    def __init__(self, theorem: Theorem):
        self.theorem, self.theory = theorem, theorem.theory
        self.polynomials = PolynomialTerms(self.theory)
        self.writer = FactWriter(self.polynomials, TermWriter())
        self.numbering = FactNumbering(self.writer)
        self._setting = ProofSetting(theorem, self.writer)
        self._earlier: dict[str, Prose] = {}  # A link to each statement that has been proved, by its text.
        self.soundness = self._soundness()
        self.claims = {name: self._proved(parts) for name, parts in theorem.claims.items()}
        self.statements = {name: [self._stated(each) for each, _ in parts] for name, parts in theorem.claims.items()}
        self.abbreviations = self._setting.meanings(self.polynomials.named)
        self.setting = list(self._setting.blocks())

    def _soundness(self) -> list[Block]:
        for fact in self.theorem.facts:
            if fact.rule == "note_sign":  # The simplifications may then use the sign.
                self.numbering.link(fact)
            elif fact.rule == "soundness":
                for proposition in SOUNDNESS:
                    self._proposition(proposition, fact.arguments[0])
        statement = prose("$Q_m > 0$ and $Σ_m Q_m = 1$ in every round, and the same is true of final $Q$.")
        link = self.numbering.add(None, statement, prose("By induction, from the lines above."))
        self.numbering.about_weights = link
        self._earlier |= dict.fromkeys(("0 < Q_m", "Σ_m Q_m = 1"), (link,))
        return [said(INDUCTION), *self.numbering.taken()]

    def _proved(self, parts: Sequence[tuple[Proposition, list[Fact]]]) -> list[Block]:
        self.polynomials.used = {}
        for proposition, facts in parts:
            self._proposition(proposition, facts)
        reminders = [noted("Recall that {}", meaning) for meaning in self._setting.meanings(self.polynomials.used)]
        return [*reminders, *self.numbering.taken()]

    def _stated(self, proposition: Proposition) -> Prose:
        terms = self.writer.knowing(proposition.variables, proposition.drawn[2:]).terms
        premises = [terms(each) for each in proposition.premises]
        return *(prose("If {}, then ", listing(premises)) if premises else ()), terms(proposition.conclusion)

    def _proposition(self, proposition: Proposition, facts: Sequence[Fact]) -> None:
        numbering, goals, statement = self.numbering, self.theory.goals(proposition), self._stated(proposition)
        if as_text(statement) in self._earlier:
            numbering.add(None, statement, prose("This is {}.", self._earlier[as_text(statement)]))
            return
        *earlier, fact = [next((each for each in facts if each.settles(*goal)), None) for goal in goals]
        names = {index: index for index in proposition.variables}
        if proposition.drawn and proposition.drawn[2] in names:
            names[proposition.drawn[2]] = self.theory.playable(*proposition.drawn)
        claimed = self.writer.knowing(proposition.variables, proposition.drawn[2:])
        writer = FactWriter(self.polynomials, TermWriter({names[v]: each for v, each in claimed.terms.shown.items()}))
        needed = [
            numbering.link(each) for each, (_, goal) in zip(earlier, goals, strict=False) if each and goal.form.terms
        ]
        reason = prose("Nothing in it is undefined, by {}.", listing(needed)) if needed else ()
        if proposition.conclusion[0] == "finite":
            numbering.add(None, statement, reason or prose("Its formula divides by nothing that can be 0."))
            return
        lower, upper = proposition.conclusion[1:]
        start, end = (self.theory.sense(side, names).value for side in (lower, upper))
        if fact is None or end - start != fact.form:
            start, end = (start, end) if fact is None else (ZERO, fact.form)
            lower, upper = (lower, upper) if fact is None else (("number", "0"), ("sub", upper, lower))
        is_evident = fact is None or unwrapped(fact).rule == "plain"
        if is_evident and "expect" not in words_in(lower, upper):
            inspection = self._by_inspection(proposition, writer, start, end)
            link = numbering.add(None, statement, (*reason, " ", *inspection) if reason else inspection)
        elif fact and not (reason or numbering.is_numbered(fact)) and numbering.statement(fact) == statement:
            link = numbering.link(fact)
        else:
            lines = [ArguedLine(claimed.terms(lower)), *self._rewritten(lower, claimed, writer, start, is_forward=True)]
            lines += numbering.chain(fact, start, end, writer) if fact else []
            lines += self._rewritten(upper, claimed, writer, end, is_forward=False)
            link = numbering.add(None if is_evident else fact, statement, reason, lines)
        self._earlier[as_text(statement)] = (link,)

    def _by_inspection(self, proposition: Proposition, writer: FactWriter, lower: Form, upper: Form) -> Prose:
        by = self._setting.unfolding(*proposition.conclusion[1:])
        if lower == upper:
            return prose("By {}, both sides are {}.", by, writer.form(lower))
        difference = upper - lower
        if lower == ZERO and by != ("the definitions",):
            if difference.sign == POSITIVE:
                return prose("By {}, the right side is built of positive numbers.", by)
            return prose("By {}, the right side is {}, {}.", by, writer.form(difference), evident_sign(difference))
        return prose(
            "By {}, the right side less the left is {}, {}.", by, writer.form(difference), evident_sign(difference)
        )

    def _rewritten(
        self, side: Term, claimed: FactWriter, writer: FactWriter, value: Form, *, is_forward: bool
    ) -> Iterator[ArguedLine]:
        """The equations that lead from a side of the claim to its polynomial, or back."""
        stages = [claimed.terms(side), claimed.terms(_with_draws_summed(side)), writer.form(value)]
        reasons = [prose("by the meaning of $E[… | history]$"), prose("by {}", self._setting.unfolding(side))]
        order = 1 if is_forward else -1
        stages, reasons = stages[::order], reasons[::order]
        for before, after, reason in zip(stages, stages[1:], reasons, strict=False):
            if before.latex != after.latex:
                yield ArguedLine(continued("=", after), [reason])


def _with_draws_summed(term: Term) -> Term:
    """With each expectation over one draw as a sum over the actions."""
    parts = tuple(_with_draws_summed(each) if isinstance(each, tuple) else each for each in term)
    match parts:
        case ("expect", w, t, action, body):
            return "sum", action, ("mul", ("P", w, t, action), body)
    return parts
