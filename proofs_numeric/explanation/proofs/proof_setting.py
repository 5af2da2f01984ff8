"""What a written proof starts from: its hypotheses, the algorithm, the rules of simplifying, and abbreviations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from proofs_numeric.explanation.blocks import Block, Glossary, Prose, listing, prose, said
from proofs_numeric.explanation.proofs.fact_writer import FactWriter
from proofs_numeric.notation.term_writer import AFTER_THE_DRAW, ONE
from proofs_numeric.notation.typeset import Typeset, joined
from proofs_numeric.prover.kernel.certificate import Theorem
from proofs_numeric.prover.kernel.indexed_sums import CHANCE, DRAWN, VOTE, Symbol
from proofs_numeric.prover.kernel.inference import A, M, T, W
from proofs_numeric.prover.kernel.language import Term, words_in

BASIC_MEANINGS = {
    VOTE: "$v_i = Σ_m Q_m E_mi$ is the experts’ vote.",
    DRAWN: "$D_i$ is 1 if action $i$ is the one that is drawn, and 0 if not.",
    CHANCE: "$p$ is the probability of the path, so a sum over all paths with the factor $p$ is an expectation.",
}
PARAMETERS = {
    "eta": "$η > 0$",
    "gamma": "$γ > 0$",
    "delta": "$0 < δ < 1$",
    "prior": "first weights $π_m > 0$ with sum 1",
}


class ProofSetting:
    def __init__(self, theorem: Theorem, writer: FactWriter):
        self.theorem, self.writer = theorem, writer
        action = theorem.theory.playable(W, T, A)
        loss, other_loss = (("sub", ONE, ("X_tilde", W, T, action, m)) for m in (M, "m1"))
        self.loss = self._worked_out(loss, action, folds_losses=False)
        self.mean_loss = self._worked_out(("sum", "m1", ("mul", ("Q", W, T, "m1"), other_loss)), action)
        self.next_weights = self._worked_out(("next_Q", W, T, action, M), action)
        self.first_weights = self._worked_out(("first_Q", M), action)

    def _worked_out(self, term: Term, action: str, *, folds_losses: bool = True) -> Typeset:
        indices = [W, T, action, *([] if term[0] == "sum" else [M])]
        value = self.theorem.theory.sense(term, dict(zip(indices, indices, strict=True))).value
        writer = self.writer.knowing(indices, [action])
        return joined([writer.terms(term), writer.form(value, folds_losses=folds_losses)], " = ")

    def definition(self, name: str) -> Typeset:
        parameters, term = self.theorem.process.definitions[name]
        writer = self.writer.knowing(parameters, parameters[2:3] if name in AFTER_THE_DRAW else ())
        return writer.terms(("==", (name, *parameters), term))

    def unfolding(self, *terms: Term) -> Prose:
        """The formulas that turn these terms into polynomials."""
        words = words_in(*terms)
        formulas = {
            "P": self.definition("P"),
            "X_hat": self.definition("X_hat"),
            "X_tilde": self.loss,
            "first_Q": self.first_weights,
            "next_Q": self.next_weights,
        }
        used: list[Typeset | Prose] = [prose("$X̃ = 1 − L̃$")] if any(map(_has_bare_credit, terms)) else []
        used += [formula for word, formula in formulas.items() if word in words]
        used += [self.mean_loss] if any(map(_has_mean_loss, terms)) else []
        return listing(used) if used else ("the definitions",)

    def blocks(self) -> Iterator[Block]:
        """Ask for them once the proofs are written, when the abbreviations are known."""
        process, named = self.theorem.process, self.writer.polynomials.named
        propositions = [proposition for parts in self.theorem.claims.values() for proposition, _ in parts]
        claimed = [term for each in propositions for term in (*each.premises, each.conclusion)]
        used = words_in(*claimed, *(term for _, term in process.definitions.values()), *process.assumptions)
        sizes = [f"${name} ≥ 2$" for name, size in (("k", process.k), ("M", process.M)) if not size]
        hypotheses = ["$n ≥ 1$", *sizes, *(words for name, words in PARAMETERS.items() if name in used)]
        assumed = [*map(prose, hypotheses), *((self.writer.terms(each),) for each in process.assumptions)]
        yield said(
            "Take any instance, with {}. The weights $Q$ start as “first $Q$”. In each round the action $A$ is drawn "
            "with the probabilities $P$, and the weights become “next $Q$”. After the last round they are “final "
            "$Q$”. The algorithm is:",
            listing(assumed),
        )
        yield _lines(map(self.definition, process.definitions))
        if "L" in process.definitions:
            yield said("The plain $L_m$ is only a way to write the weight $Q_m$ as an exponential, and cancels below.")
        yield said(
            "The action $A$ that is drawn has $P_A > 0$. For anything that depends on it, such as $L̃_m$, we write "
            "$L̃_m(i)$ for its value if action $i$ is drawn. So $E[f | history]$ is $Σ_i P_i f(i)$. A term that would "
            "divide by 0 counts as 0, so that $P_i / P_i$ is $1{P_i > 0}$, and not always 1."
        )
        vote = self.writer.polynomials.vote
        yield said(
            "Each line is multiplied out, and simplified by the laws of $exp$ and $log$, by $Σ_i E_mi = 1$, and by "
            "what follows from weights that are positive with sum 1, as the next part proves that they are: "
            f"$Σ_m Q_m = 1$; $Σ_m Q_m E_mi = {vote}_i$; $Σ_i {vote}_i = 1$; and $E_mi = 0$ wherever ${vote}_i = 0$. "
            "That turns the definitions into:"
        )
        yield _lines([self.loss, self.mean_loss])
        if abbreviations := self.meanings(named):
            yield said("For short:")
            yield _lines(abbreviations)
        yield said("The weights become:")
        yield _lines([self.next_weights, self.first_weights])

    def meanings(self, symbols: Iterable[Symbol]) -> list[Prose]:
        """Of these abbreviations, and of those that they use in turn."""
        polynomials, found = self.writer.polynomials, dict[Symbol, Prose]()
        polynomials.used = dict.fromkeys(symbols)
        while pending := [symbol for symbol in polynomials.used if symbol not in found]:
            found |= {symbol: self._meaning(symbol) for symbol in pending}
        return list(found.values())

    def _meaning(self, symbol: Symbol) -> Prose:
        if symbol in BASIC_MEANINGS:
            return prose(BASIC_MEANINGS[symbol])
        actions = [index for index in symbol.parameters if index[0] == "i"]
        plain, drawn = (self.writer.knowing(symbol.parameters, each) for each in ((), actions[:1]))
        name, body = plain.form(symbol(*symbol.parameters)), plain.form(symbol.body)
        if symbol.kind == "argmax":
            index = plain.terms(("index", symbol.parameters[-1]))
            return prose("{} is 1 for the first {} at which {} is greatest, and 0 for the others.", name, index, body)
        if "L̃" not in (folded := drawn.form(symbol.body)).text:
            return (joined([name, body], " = "),)
        at_the_draw = joined([drawn.form(symbol(*symbol.parameters)), folded], " = ")
        return prose("{}, and {} is its value if action $i$ is drawn.", at_the_draw, name)


def _has_bare_credit(term: Term) -> bool:
    """Whether it is written with X̃ somewhere, and not only with L̃."""
    match term:
        case ("sub", ("number", "1"), ("X_tilde", *_)):
            return False
    return term[0] == "X_tilde" or any(_has_bare_credit(each) for each in term[1:] if isinstance(each, tuple))


def _has_mean_loss(term: Term) -> bool:
    match term:
        case ("sum", _, ("mul", ("Q", *_), ("X_tilde", *_) | ("sub", _, ("X_tilde", *_)))):
            return True
    return any(_has_mean_loss(each) for each in term[1:] if isinstance(each, tuple))


def _lines(lines: Iterable[Typeset | Prose]) -> Glossary:
    return Glossary([("", [line]) for line in lines])
