"""The game, the algorithm, the theorem and the instance, for a reader who has met none of them."""

from collections.abc import Iterator, Sequence
from functools import cache

from exp4_exact import Exp4, Instance
from exp4_exact.round import Rule
from exp4_exact.writing.sheet import Marked, Table
from proofs_numeric.explanation.blocks import (
    Block,
    Card,
    Equation,
    Glossary,
    Grid,
    Inline,
    Prose,
    Section,
    listing,
    noted,
    prose,
    said,
)
from proofs_numeric.explanation.numerals import MOST_ENTRIES, listed
from proofs_numeric.notation.traced_formulas import Definition, algorithm_definitions
from proofs_numeric.prover.kernel.language import words_in

THEOREM = prose("$R_n ≤ √(2 n k log M)$ at the tuned rate")
SYMBOLS = {
    "$t$, $i$, $m$": "A round, an action and an expert; $j$ is an expert too. Rounds count from 1, and the others from "
    "0. Symbols belong to the current round and do not show it: in $Σ_t$, each term is that of round $t$.",
    "$x_i$": "The reward of action $i$, with $0 ≤ x_i ≤ 1$. Its *loss* is $ℓ_i = 1 − x_i$.",
    "$E_mi$": "The probability that expert $m$ gives to action $i$. The list $E_m$ of these is its advice, and sums "
    "to 1.",
    "$A$, $X$": "The action that the learner picks, and its reward $X = x_A$.",
    "$⟨u, v⟩$": "The sum of products of two lists, entry by entry. So $⟨E_m, x⟩$ is what expert $m$’s advice earns on "
    "average.",
    "$E[…]$": "The expectation, over the learner’s own random draws.",
    "$1{…}$": "The number 1 if what is in the braces is true, and 0 if not.",
    "$exp$, $log$": "The exponential function, and the natural logarithm.",
}
PARTS_IN_WORDS = {
    "weights": "Before round 1, all experts have the same weight.",
    "vote": "The advice is averaged with these weights, which gives each action a probability $P_i$.",
    "draw": "The learner draws its action $A$ at random, with the probabilities $P$, and sees the reward $X$.",
    "estimate": "It makes an estimate $X̂_i$ (“X hat”) of every action’s reward. The loss that it saw is divided by "
    "the probability of seeing it, which makes up for the times when it goes unseen. Other actions are taken to lose "
    "nothing.",
    "credit": "Each expert is credited with $X̃_m$ (“X tilde”): what its advice would earn if the estimates were true.",
    "update": "More credit brings more weight. The sign $∝$ says to divide these numbers by their sum, so that the "
    "next round’s weights sum to 1.",
}
PARAMETERS_IN_WORDS = {
    "gamma": "$γ$ sets how much it explores",
    "delta": "$δ$ is the probability with which its guarantee may fail",
    "share": "$α$ is the share of the weight that is handed back in each round",
    "discount": "$ρ$ is the factor by which old losses fade",
    "prior": "$π_m$ is the first weight of expert $m$",
    "L": "$L_m$ is expert $m$’s estimated loss so far, and starts at 0",
}
ROUND_PARTS = ("vote", "estimate", "credit", "update")
LOSSES = said("The *estimated losses* are $L̂_i = 1 − X̂_i$ for an action, and $L̃_m = 1 − X̃_m$ for an expert.")


def game() -> Section:
    blocks: list[Block] = [
        said(
            "A *learner* plays a game of $n$ *rounds*. In each it picks one of $k$ *actions*, and is paid that "
            "action’s *reward*, a number between 0 and 1. Think of a row of slot machines, or one-armed bandits: the "
            "learner sees what its own pick paid, and never what the others would have. That makes it a *bandit* "
            "problem."
        ),
        said(
            "It has help from $M$ *experts*. Before each pick, every expert shows its *advice*: a probability for "
            "each action. The learner does not know whose advice is good, and wants to earn nearly as much as the "
            "best expert."
        ),
        said(
            "All rewards and advice are fixed before the game, in any way at all, even by an opponent who knows how "
            "the learner works. One such choice is an *instance*. The only chance in the game is in the learner’s own "
            "draws."
        ),
        symbols(),
        said("The *regret* is what the best expert earns in all, less what the learner earns on average:"),
        Equation(prose("$R_n = max_m Σ_t ⟨E_m, x⟩ − E[Σ_t X]$")),
    ]
    return Section("game", "The game", blocks)


def notation() -> Section:
    """The game and its symbols in short, for a document that is no lecture."""
    opening = said(
        "A learner plays $n$ rounds. In each it sees the advice of $M$ experts, draws one of $k$ actions, and sees "
        "only that action’s reward. All rewards and advice are fixed in advance, and make up an *instance*. A *path* "
        "is the list of actions drawn in one game, and a *history* is its part before some round."
    )
    learner = said(
        "The learner gives expert $m$ a weight $Q_m$, which is how far it trusts that expert, and action $i$ a "
        "probability $P_i$. Its learning rate $η$ says how fast the weights move. It estimates the reward of action "
        "$i$ as $X̂_i$, and that of expert $m$ as $X̃_m$. The estimated losses are $L̂ = 1 − X̂$ and $L̃ = 1 − X̃$. "
        "The *regret* is $R_n = max_m Σ_t ⟨E_m, x⟩ − E[Σ_t X]$."
    )
    return Section("notation", "Notation", [opening, symbols(), learner])


def symbols() -> Glossary:
    return Glossary([(prose(symbol), [prose(meaning)]) for symbol, meaning in SYMBOLS.items()], "symbol")


@cache
def book_definitions() -> tuple[Definition, ...]:
    return tuple(each for each in algorithm_definitions(Exp4().rule(1, 2, 2)) if each.part != "rate")


def departures(definitions: Sequence[Definition]) -> list[Definition]:
    """Those that are not the book's. Any constant rate is."""
    return [each for each in definitions if each.part != "rate" and each not in book_definitions()]


def is_the_books(rule: Rule) -> bool:
    """Whether the theorem is about this algorithm."""
    return has_book_weights(rule) and not rule.variant.departs and not rule.is_schedule


def has_book_weights(rule: Rule) -> bool:
    return rule.keeps_weights_positive and rule.prior is None and rule.discount is None


def algorithm(rule: Rule) -> Section:
    formulas = {each.part: [each.formula] for each in book_definitions()}
    blocks: list[Block] = [
        said(
            "*Exp4* is a method for the learner. It keeps a *weight* $Q_m$ for each expert: how far it trusts that "
            "expert. The weights are positive and sum to 1. It has one setting, the *learning rate* $η > 0$ (“eta”), "
            "which says how fast they move."
        ),
        Glossary(
            [(part, [prose(words), *formulas.get(part, [])]) for part, words in PARTS_IN_WORDS.items()],
            "a round of Exp4",
        ),
        LOSSES,
    ]
    if not is_the_books(rule):
        about = said(
            "The theorem is about Exp4. Every number below is for this algorithm, to show what the proof needs."
        )
        blocks.append(Card(f"The algorithm that is tested here: {rule.variant.name}", [about, *own_formulas(rule)]))
    return Section("algorithm", "The algorithm", blocks)


def own_formulas(rule: Rule) -> Iterator[Block]:
    """From the traced round, with a mark on each formula that is not Exp4's."""
    definitions = algorithm_definitions(rule)
    changed, used = departures(definitions), {word for each in definitions for word in words_in(each.right)}
    if meanings := [prose(meaning) for name, meaning in PARAMETERS_IN_WORDS.items() if name in used]:
        yield said("Here {}.", listing(meanings, "; and " if len(meanings) > 2 else ", and "))
    if rule.memory:
        yield said("It also remembers {} from round to round.", listing(list(rule.memory)))
    mark = prose("  {}", Marked("not as in Exp4", "open"))
    entries: list[tuple[Inline, list[Prose]]] = [
        (each.part, [(each.formula, *(mark if each in changed else ()))]) for each in definitions
    ]
    yield Glossary(entries, rule.variant.name)
    if missing := [part for part in ROUND_PARTS if all(each.part != part for each in definitions)]:
        yield noted(
            "The code of its {} cannot be written as one formula, so only its numbers are shown.", listing(missing)
        )


def theorem() -> Section:
    statement: list[Block] = [
        said(
            "Take any instance with $n ≥ 1$ rounds, $k ≥ 2$ actions and $M ≥ 2$ experts, whose rewards lie between 0 "
            "and 1 and whose rewards and advice are fixed in advance. With any learning rate $η > 0$, the regret of "
            "Exp4 satisfies"
        ),
        Equation(prose("$R_n ≤ log M / η + η n k / 2$")),
        said("The right side is *the bound*. It is least at the *tuned* rate $η = √(2 log M / (n k))$, which gives"),
        Equation(prose("$R_n ≤ √(2 n k log M)$")),
    ]
    meaning = said(
        "If $n$ is known and the rate is tuned to it, the bound grows only like the square root of $n$. So the bound "
        "on an average round’s regret goes to 0 as the game gets longer. And $M$ stands under a logarithm, so even "
        "very many experts cost little."
    )
    return Section("theorem", "The theorem", [Card("Exp4’s regret bound", statement, "plain", "the-theorem"), meaning])


def instance_table(instance: Instance) -> Iterator[Block]:
    def row(index: int) -> list[str]:
        return [str(index + 1), *map(listed, (instance.rewards[index], *instance.advice[index][:MOST_ENTRIES]))]

    experts = [prose(f"advice $E_{m}$") for m in range(min(instance.M, MOST_ENTRIES))]
    yield Grid(["round", prose("rewards $x$"), *experts], Table.abridged(instance.n, row))
    if max(instance.k, instance.M) > MOST_ENTRIES:
        yield noted("Here and below, a list of actions or of experts stops after its first {}.", str(MOST_ENTRIES))
