"""The whole of a proof: its setting, that the algorithm is sound, and each claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proofs_numeric.explanation.blocks import (
    ArguedLine,
    Block,
    Glossary,
    Prose,
    listing,
    prose,
    said,
)  # fmt: skip
from proofs_numeric.explanation.proofs.citations import unwrapped
from proofs_numeric.explanation.proofs.fact_writer import FactWriter
from proofs_numeric.explanation.proofs.numbered_facts import FactNumbering
from proofs_numeric.explanation.proofs.polynomial_terms import PolynomialTerms
from proofs_numeric.notation.term_writer import AFTER_THE_DRAW, TermWriter
from proofs_numeric.notation.typeset import Typeset, continued, joined
from proofs_numeric.prover.kernel.certificate import Theorem
from proofs_numeric.prover.kernel.indexed_sums import CHANCE, DRAWN, POSITIVE, VOTE, ZERO, Form, Symbol
from proofs_numeric.prover.kernel.inference import SOUNDNESS, A, Fact, M, T, W
from proofs_numeric.prover.kernel.language import Proposition, words_in

BASIC_MEANINGS = {
    VOTE: "$v_i = Σ_m Q_m E_mi$, the experts’ vote.",
    DRAWN: "$D_i$ is 1 if action $i$ is the one that is drawn, and 0 if not.",
    CHANCE: "$p$ is the probability of the path, so a sum over all paths with the factor $p$ is an expectation.",
}
PARAMETERS = {"eta": "$η > 0$", "gamma": "$γ > 0$", "delta": "$δ > 0$", "prior": "first weights $π_m > 0$ with sum 1"}


class ProofNotes:
    """Its lines are numbered through the `setting` and then the `claims`, in their order."""

    def __init__(self, theorem: Theorem):
        self.theorem, self.theory = theorem, theorem.theory
        self.polynomials = PolynomialTerms(self.theory)
        self.writer = FactWriter(self.polynomials, TermWriter())
        self.numbering = FactNumbering(self.writer)
        worked_out = list(self._worked_out())
        self.soundness = self._soundness()
        self.claims = {name: self._proved(parts) for name, parts in theorem.claims.items()}
        self.statements = {name: [self._stated(each) for each, _ in parts] for name, parts in theorem.claims.items()}
        self.abbreviations = self._abbreviations()
        self.setting = list(self._setting(worked_out))

    def _setting(self, worked_out: Sequence[Typeset]) -> Iterator[Block]:
        process = self.theorem.process
        propositions = [proposition for parts in self.theorem.claims.values() for proposition, _ in parts]
        terms = [term for _, term in process.definitions.values()] + [each.conclusion for each in propositions]
        used = words_in(*terms, *process.assumptions)
        sizes = [f"${name} ≥ 2$" for name, size in (("k", process.k), ("M", process.M)) if not size]
        hypotheses = ["$n ≥ 1$", *sizes, *(words for name, words in PARAMETERS.items() if name in used)]
        assumed = [*map(prose, hypotheses), *((TermWriter()(each),) for each in process.assumptions)]
        yield said(
            "Take any instance, with {}. The weights $Q$ start as “first $Q$”. In each round the action $A$ is drawn "
            "with the probabilities $P$, and the weights become “next $Q$”. After the last round they are “final "
            "$Q$”. The algorithm is:",
            listing(assumed),
        )
        yield Glossary([("", [self._definition(name)]) for name in process.definitions], "the algorithm")
        if "L" in process.definitions:
            yield said("Here $L_m$ stands for expert $m$’s estimated loss so far. Any constant added to it cancels.")
        yield said(
            "Wherever $A$ stands it has $P_A > 0$, "
            "and $E[f | history]$ is $Σ_i P_i f(i)$, where $f(i)$ is the value of $f$ if action $i$ is drawn. In a "
            "sum over actions, a term that would divide by 0 counts as 0."
        )
        yield said(
            "Each line is multiplied out, and simplified by $Σ_m Q_m = 1$, $Σ_i E_mi = 1$, {} and the laws of $exp$ "
            "and $log$. That turns the definitions into:",
            prose("$Σ_m Q_m E_mi = {0}_i$, $Σ_i {0}_i = 1$".format("v" if VOTE in self.polynomials.named else "P")),
        )
        of_losses, of_weights = worked_out[:2], worked_out[2:]
        yield Glossary([("", [each]) for each in of_losses], "the losses")
        if self.abbreviations:
            yield said(
                "These are abbreviations. With $i$ in the place of $A$, each is its value if action $i$ is drawn."
            )
            yield Glossary([("", [meaning]) for meaning in self.abbreviations], "abbreviations")
        yield said("The weights become:")
        yield Glossary([("", [each]) for each in of_weights], "the weights")

    def _abbreviations(self) -> list[Prose]:
        defined: dict[Symbol, Prose] = {}
        while pending := [symbol for symbol in self.polynomials.named if symbol not in defined]:
            defined |= {symbol: self._meaning(symbol) for symbol in pending}
        return list(defined.values())

    def _definition(self, name: str) -> Typeset:
        parameters, term = self.theorem.process.definitions[name]
        writer = self.writer.knowing(parameters, parameters[2:3] if name in AFTER_THE_DRAW else ())
        return writer.terms(("==", (name, *parameters), term))

    def _worked_out(self) -> Iterator[Typeset]:
        theory = self.theory
        action = theory.playable(W, T, A)
        writer = self.writer.knowing([W, T, action], [action])
        loss = ("sub", ("number", "1"), ("X_tilde", W, T, action, M))
        terms = [loss, ("sum", M, ("mul", ("Q", W, T, M), loss)), ("next_Q", W, T, action, M), ("first_Q", M)]
        for term in terms:
            is_summed = term[0] == "sum"
            value = theory.sense(term, {W: W, T: T, action: action} | ({} if is_summed else {M: M})).value
            local = writer if is_summed else writer.knowing([M])
            yield joined([local.terms(term), local.form(value, folds_losses=term is not loss)], " = ")

    def _meaning(self, symbol: Symbol) -> Prose:
        if symbol in BASIC_MEANINGS:
            return prose(BASIC_MEANINGS[symbol])
        actions = [index for index in symbol.parameters if index[0] == "i"]
        writer = self.writer.knowing(symbol.parameters, actions if len(actions) == 1 and symbol.kind == "value" else ())
        if "L̃" not in writer.form(symbol.body).text:
            writer = self.writer.knowing(symbol.parameters)
        name, body = writer.form(symbol(*symbol.parameters)), writer.form(symbol.body)
        if symbol.kind == "argmax":
            return prose("{} is 1 at the first index at which {} is greatest, and 0 at the others.", name, body)
        return (joined([name, body], " = "),)

    def _soundness(self) -> list[Block]:
        for fact in self.theorem.facts:
            if fact.rule == "note_sign":  # The simplifications may then use the sign.
                self.numbering.link(fact)
            elif fact.rule == "soundness":
                for proposition in SOUNDNESS:
                    self._proposition(proposition, fact.arguments[0])
        opening = said(
            "First, the weights stay positive with sum 1 and $P$ is a distribution, so there is a game to speak of."
        )
        return [opening, *self.numbering.taken()]

    def _proved(self, parts: Sequence[tuple[Proposition, list[Fact]]]) -> list[Block]:
        for proposition, facts in parts:
            self._proposition(proposition, facts)
        return self.numbering.taken()

    def _stated(self, proposition: Proposition) -> Prose:
        terms = self.writer.knowing(proposition.variables, proposition.drawn[2:]).terms
        premises = [terms(each) for each in proposition.premises]
        return *(prose("If {}, then ", listing(premises)) if premises else ()), terms(proposition.conclusion)

    def _proposition(self, proposition: Proposition, facts: Sequence[Fact]) -> None:
        numbering, goals = self.numbering, self.theory.goals(proposition)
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
        statement = self._stated(proposition)
        if proposition.conclusion[0] == "finite":
            numbering.add(None, statement, reason or prose("Its formula divides by nothing that can be 0."))
            return
        lower, upper = proposition.conclusion[1:]
        start, end = (self.theory.sense(side, names).value for side in (lower, upper))
        if fact is None or end - start != fact.form:
            start, end = (start, end) if fact is None else (ZERO, fact.form)
            lower, upper = (lower, upper) if fact is None else (("number", "0"), ("sub", upper, lower))
        if fact is None or unwrapped(fact).rule == "plain":
            numbering.add(None, statement, (*reason, " ", *_by_inspection(writer, start, end))[0 if reason else 1 :])
            return
        steps = list(numbering.chain(fact, start, end, writer))
        first, last = claimed.terms(lower), claimed.terms(upper)
        lines = [ArguedLine(first), *_rewritten(first, writer.form(start)), *steps, *_rewritten(writer.form(end), last)]
        numbering.add(fact, statement, reason, lines)


def _by_inspection(writer: FactWriter, lower: Form, upper: Form) -> Prose:
    if lower == upper:
        return prose("By the definitions, both sides are {}.", writer.form(lower))
    why = "which is positive" if (upper - lower).sign == POSITIVE else "in which nothing is negative"
    return prose(f"By the definitions, the right side less the left is {{}}, {why}.", writer.form(upper - lower))


def _rewritten(before: Typeset, after: Typeset) -> list[ArguedLine]:
    return [] if before.latex == after.latex else [ArguedLine(continued("=", after), ["by the definitions"])]
