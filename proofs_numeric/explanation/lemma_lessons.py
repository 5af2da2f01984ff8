"""The five lemmas: what each says, why it is true, what the checker found on the instance, and its proof for all."""

from collections.abc import Sequence
from typing import NamedTuple

from exp4_exact.writing.sheet import Marked
from proofs_numeric.checker.report import TONES, Report, Result
from proofs_numeric.explanation.blocks import (
    Aside,
    Block,
    Card,
    CardDeck,
    Equation,
    Figure,
    Glossary,
    Inline,
    Prose,
    Section,
    anchor_of,
    noted,
    prose,
    said,
    stamp,
)
from proofs_numeric.explanation.calculus_facts import CalculusFact
from proofs_numeric.explanation.lemma_dependencies import dependencies
from proofs_numeric.explanation.numerals import in_formula
from proofs_numeric.explanation.proofs.proof_notes import ProofNotes
from proofs_numeric.explanation.witness_words import counterexample, place_of
from proofs_numeric.lemmas import potential, regret_bound, second_moment, unbiased, well_defined


class Lesson(NamedTuple):
    """In `why`, an entry that begins with a formula stands on a line of its own."""

    meaning: str
    statement: str
    why: Sequence[str]


LESSONS = {
    well_defined.name: Lesson(
        "Nothing goes wrong in a round: the weights and $P$ are probabilities, and no estimated loss is negative.",
        "$Q_m > 0$,   $Σ_m Q_m = 1$,   $P_i ≥ 0$,   $Σ_i P_i = 1$,   $L̂_i ≥ 0$,   $L̃_m ≥ 0$",
        [
            "The update multiplies each weight by a positive number and divides by the sum. $P$ is an average of the "
            "experts’ probabilities, and as every weight is positive, $P_i$ is 0 only if $E_mi = 0$ for every expert. "
            "An action that is drawn has $P_A > 0$, so it is safe to divide by. Putting $X̂$ into $X̃$ gives",
            "$L̃_m = E_mA ℓ_A / P_A ≥ 0$",
        ],
    ),
    unbiased.name: Lesson(
        "After every history, each expert’s credit is right on average.",
        f"${unbiased.summary}$",
        [
            "Action $i$ is drawn with probability $P_i$, which cancels. Actions with $P_i = 0$ have $E_mi = 0$ and "
            "add nothing.",
            "$E[L̃_m | history] = Σ_i P_i (E_mi ℓ_i / P_i) = Σ_i E_mi ℓ_i = 1 − ⟨E_m, x⟩$",
        ],
    ),
    second_moment.name: Lesson(
        "One estimate can be huge, but their weighted mean square $V = Σ_m Q_m L̃_m²$ is small on average.",
        "$E[V | history] ≤ k$",
        [
            "Sum over the actions with $P_i > 0$, and use $E_mi² ≤ E_mi$, $ℓ_i² ≤ 1$ and $Σ_m Q_m E_mi = P_i$.",
            "$E[V | history] = Σ_i P_i Σ_m Q_m (E_mi² ℓ_i² / P_i²) ≤ Σ_i (1/P_i) Σ_m Q_m E_mi = Σ_i 1 ≤ k$",
        ],
    ),
    potential.name: Lesson(
        "On every path, no expert’s credit gets far ahead of the weighted average of the credits. The lemma is named "
        "for $log Q_m$, which it follows from round to round as physics follows a potential energy.",
        "$Σ_t (X̃_m − ⟨Q, X̃⟩) ≤ log M / η + (η/2) Σ_t V$",
        [
            "Put $X̃ = 1 − L̃$ into the update, and cancel $exp(η)$ above and below. The next weight of expert $m$ is "
            "$Q_m exp(−η L̃_m) / Z$, with $Z = Σ_j Q_j exp(−η L̃_j)$. Use $exp(z) ≤ 1 + z + z²/2$, which is true for "
            "$z ≤ 0$, and then $log(1 + u) ≤ u$:",
            "$log Z ≤ log(1 − η ⟨Q, L̃⟩ + η² V / 2) ≤ −η ⟨Q, L̃⟩ + η² V / 2$",
            "So in one round $log Q_m$ rises by",
            "$−η L̃_m − log Z ≥ η (X̃_m − ⟨Q, X̃⟩) − η² V / 2$",
            "But it starts at $−log M$ and never passes 0, so over all rounds it rises by at most $log M$. Add up the "
            "rounds, and divide by $η$.",
        ],
    ),
    regret_bound.name: Lesson(
        "The lemmas together give the theorem.",
        f"${regret_bound.summary}$",
        [
            "Take the expectation of the potential lemma, for the best expert $m$. What is true on average after every "
            "history is true on average overall. So on the left $X̃_m$ becomes $⟨E_m, x⟩$, and on the right each $V$ "
            "becomes at most $k$. That leaves $⟨Q, X̃⟩$, which is just the learner’s reward $X$, because",
            "$⟨Q, L̃⟩ = Σ_m Q_m E_mA (ℓ_A / P_A) = ℓ_A$",
        ],
    ),
}


def lemma_section(
    report: Report, facts: Sequence[CalculusFact], proofs: ProofNotes, is_exp4: bool, is_page: bool
) -> Section:
    """`proofs` has the checked proof of each lemma, for Exp4 and every instance."""
    blocks: list[Block] = [
        said(
            "A *history* is the list of actions drawn before some round. Once it is known, so are that round’s $Q$ "
            "and $P$, and only the draw is left to chance. The average over that one draw is written $E[… | history]$."
        ),
        said(
            "A *lemma* is a step on the way to the theorem. Each is checked in two ways. It *holds* on the example if "
            "it is true at every history or on every path, and there its *slack* is how far its larger side is above "
            "its smaller. It is also *proved* for Exp4 on every instance: one program found a proof, not always the "
            "one given under “Why”, and another checked each step."
        ),
    ]
    blocks.append(Aside("Show what the checked proofs start from", [*proofs.setting, *proofs.soundness]))
    for name, result in report.claims.items():
        lesson, scope = LESSONS[name], "for every instance" if is_exp4 else "for Exp4 itself, on every instance"
        first, *rest = lesson.why
        why = [Equation(prose(each)) if each[0] == "$" else said(each) for each in rest]
        findings: list[tuple[str, list[Inline | Prose]]] = [
            ("on the example", [_finding(result, is_page)]),
            (scope, [Marked("proved", "good")]),
        ]
        card: list[Block] = [said(lesson.meaning), Equation(prose(lesson.statement))]
        card += [said(f"*{'Why' if is_exp4 else 'Why it is true of Exp4'}.* {first}"), *why, Glossary(findings)]
        card.append(Aside("Show the checked proof, step by step", proofs.claims[name]))
        blocks.append(Card(name, card, TONES[result.verdict], name, stamp(result.verdict)))
    if not is_page:
        blocks.append(noted("The command “exp4-exact prove -o proof.tex” writes out the checked proofs, step by step."))
    blocks += [said("The lemmas use five facts of calculus."), CardDeck(list(map(_fact, facts)))]
    return Section(
        "lemmas", "The proof, in five lemmas", [*blocks, Figure("dependencies", (dependencies(facts), report))]
    )


def _finding(result: Result, has_tree: bool) -> Prose:
    if result.verdict == "fails":
        return prose("{}. {}", stamp("fails"), counterexample(result, has_tree=has_tree))
    if result.verdict == "undecided":
        return prose("{}: {}.", stamp("undecided"), result.reason or "")
    finding = prose(
        "{}" if result.scope == "instance" else "{}, in each of {}",
        stamp("holds"),
        result.checked.replace("step", "possible draw"),
    )
    if result.slack is None or result.witness is None or result.witness.relation == "==":
        return (*finding, ".")
    if result.scope == "instance":
        return prose("{}, with a slack of {}.", finding, in_formula(result.slack))
    where = place_of(result.witness, result.scope)
    return prose("{}. The least slack is {}, {}.", finding, in_formula(result.slack), where)


def _fact(fact: CalculusFact) -> Card:
    badge = Marked("proved", "good") if fact.is_established else Marked("not proved", "open")
    statement = fact.statement[0].upper() + fact.statement[1:]
    return Card(fact.name, [said(f"{statement}. {fact.why}")], anchor=anchor_of(fact.name), badge=badge)
