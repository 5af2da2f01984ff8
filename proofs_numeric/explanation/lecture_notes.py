"""The lecture, from the game to what breaks. A page has all of it, and a handout what needs no pointer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exp4_exact import Exp4, Trace
from exp4_exact.progress import silent
from exp4_exact.round import Rule
from exp4_exact.writing.sheet import Marked
from proofs_numeric.checker.empty_bounds import greatest_regret
from proofs_numeric.checker.reasons import of_emptiness
from proofs_numeric.checker.report import Report
from proofs_numeric.claims.rounds import Rounds
from proofs_numeric.explanation import horizons, introduction
from proofs_numeric.explanation.blocks import (
    ArguedLine,
    Block,
    Card,
    CrossLink,
    Derivation,
    Document,
    Figure,
    Grid,
    Paragraph,
    Prose,
    Section,
    noted,
    prose,
    said,
    stamp,
)
from proofs_numeric.explanation.calculus_facts import CalculusFact
from proofs_numeric.explanation.chain_values import ChainLink
from proofs_numeric.explanation.gallery_refutations import what_breaks
from proofs_numeric.explanation.lemma_lessons import lemma_section
from proofs_numeric.explanation.lemma_proofs import lemma_proofs
from proofs_numeric.explanation.numerals import MOST_ENTRIES, brief
from proofs_numeric.explanation.overview import Overview
from proofs_numeric.explanation.path_tree import grow
from proofs_numeric.explanation.path_values import PathValues
from proofs_numeric.explanation.proof_steps import LEGEND
from proofs_numeric.explanation.regret_law import regret_law
from proofs_numeric.explanation.slider_stops import slider_stops
from proofs_numeric.explanation.witness_words import counterexample
from proofs_numeric.explanation.worked_path import worked_path
from proofs_numeric.lemmas import potential, regret_bound
from proofs_numeric.notation.plain_parser import parsed
from proofs_numeric.notation.traced_formulas import algorithm_definitions, claim_statements

EMPTY_BOUND = (
    "*On this instance the theorem says nothing:* even a learner that always picked the worst action would have a "
    "regret of only {}, which is within the bound. A small game serves to follow the proof, and the bound is for {}."
)


@dataclass(frozen=True, repr=False)
class Lecture:
    """`report` is the check of the five lemmas. `chain` runs from the regret up to the bound."""

    algorithm: Exp4
    rounds: Rounds
    report: Report
    chain: tuple[ChainLink, ...]
    facts: tuple[CalculusFact, ...]
    run: Trace | None

    @cached_property
    def rule(self) -> Rule:
        return self.algorithm.rule_for(self.report.instance)

    @cached_property
    def overview(self) -> Overview:
        return Overview(self.report, self.chain)

    @property
    def notes(self) -> list[str]:
        """Without the note on an empty bound, for which a document has a paragraph."""
        return [note for note in self.overview.notes if note != of_emptiness(regret_bound.name, self.report.instance)]

    def document(self, is_page: bool, **options: Any) -> Document:
        """The options are those of `check`."""
        options.get("progress", silent)("Writing the lecture", 0)
        rule, instance, is_exp4 = self.rule, self.report.instance, introduction.is_the_books(self.rule)
        sections = [introduction.game(), introduction.algorithm(rule), introduction.theorem(), self._example()]
        sections += [lemma_section(self.report, self.facts, lemma_proofs(), is_exp4, is_page), self.chain_section()]
        sections += [self._tree()] if is_page else []
        sections += self.worked_sections()
        sections.append(regret_law(self.report, self.algorithm, **options))
        sections += [self._rate(options)] if is_page else []
        sections += [horizons.longer_games(instance, **options), what_breaks()]
        lead = "How to do nearly as well as the best of many advisers, when you see only what your own choices pay."
        if is_exp4:
            return Document(
                "Why Exp4’s regret bound holds", [said(f"{lead} The proof is followed on an example.")], sections
            )
        tested = said(f"{lead} Exp4’s proof is then tried on another algorithm, {{}}.", rule.variant.name)
        return Document("Exp4’s regret proof, tested", [tested], sections)

    def _example(self) -> Section:
        overview, instance = self.overview, self.report.instance
        verdict: list[Block] = [Paragraph(overview.sizes), *(noted("{}", note) for note in self.notes)]
        verdict.append(
            noted("{} Every digit shown is certain: rounding errors are bounded, not ignored.", overview.scope)
        )
        blocks = [
            said(
                "The rest follows the proof on this instance, in which each list has one number for each action. A "
                "*path* is the list of all the actions that the learner draws in one game. An action of probability 0 "
                "is never drawn, so not every list is a path. Each path has a probability, and an expectation is a "
                "sum over the paths. The proof’s five steps, its lemmas, come next."
            ),
            *introduction.instance_table(instance),
            Card(prose("{}: {}", stamp(overview.verdict), overview.finding), verdict, overview.tone, "verdict"),
        ]
        if self.report.claims[regret_bound.name].is_empty:
            blocks.append(said(EMPTY_BOUND, brief(greatest_regret(instance)), CrossLink("longer games", "horizon")))
        return Section("instance", "An example", blocks)

    def chain_section(self) -> Section:
        opening = said(
            "Laid end to end, the lemmas make one chain of inequalities from the regret up to the bound. The *gap* is "
            "the bound less the regret. Each step gives a little away, which is its *rise*. {}",
            self.overview.moral,
        )
        blocks: list[Block] = [
            opening,
            Figure("waterfall", self.overview.bars),
            said(f"Line by line, it reads as follows. {LEGEND}"),
        ]
        return Section("chain", "Where the bound loses", [*blocks, self.derivation()])

    def derivation(self) -> Derivation:
        lines = []
        for place, (link, bar) in enumerate(zip(self.chain, self.overview.bars, strict=False)):
            step = link.step
            reasons = [
                *([prose("By {}.", parsed(step.inequality))] if step.inequality and not link.unmet else []),
                *_reasons(link),
            ]
            title = prose("{}  {}", step.name, Marked("this step fails", "bad")) if link.breaks else step.name
            worth = bar.value + f"  ({bar.share} of the gap)" * bool(bar.share)
            lines.append(ArguedLine(parsed(f"{link.relation} {step.line}"), reasons, title, worth, f"step-{place}"))
        return Derivation(lines)

    def _tree(self) -> Section:
        tree = grow(self.rounds, self.report, [self.run.actions] if self.run else [])
        blocks: list[Block] = [
            said(
                "Each node is a history, or at the far right a whole path. It is labelled with its last action, and a "
                "thicker branch is likelier. Choose a node, by pointer or with the arrow keys, to see its numbers. "
                "Average the draws with the probabilities $P_A$: the column $X̃$ gives the left side of the lemma "
                "“unbiased”, and the column $V$ that of “second-moment”. “Potential so far” is that lemma with "
                "its sums taken over the rounds already played."
            ),
            Figure("tree", (tree, self.overview)),
        ]
        return Section("paths", "The tree of paths", blocks)

    def worked_sections(self) -> list[Section]:
        return [Section("worked", "One path, by hand", list(self._worked(self.run)))] if self.run else []

    def _worked(self, run: Trace) -> Iterator[Block]:
        instance = self.report.instance
        path = PathValues(self.rule, instance, run.actions)
        yield from worked_path(path, algorithm_definitions(self.rule))
        (statement,) = claim_statements(potential, instance.k, instance.M)
        yield said("On this path the potential lemma, {}, has these sides.", statement.formula)
        rows = [
            [str(m), *(brief(path.value(side, {statement.arguments["m"]: m})) for side in statement.term[1:])]
            for m in range(min(instance.M, MOST_ENTRIES))
        ]
        yield Grid([prose("expert $m$"), "left side", "right side"], rows)

    def _rate(self, options: dict[str, Any]) -> Section:
        stops = slider_stops(self.report.instance, self.algorithm, self.overview.path_count, **options)
        opening = said(
            "A small $η$ is slow to find the best expert, which costs $log M / η$. A large one overreacts to a few "
            "unlucky draws, which costs $η n k / 2$. The tuned rate makes the two equal. It is the best rate for the "
            "bound, and need not be the best for this instance."
        )
        return Section("rate", "The learning rate", [opening, Figure("slider", stops)])


def _reasons(link: ChainLink) -> Sequence[Prose]:
    """The step's reason, or where that does not apply, the assumptions that are not met."""
    if not link.unmet:
        return [prose(link.step.reason)]
    reasons = []
    for assumption, result in link.unmet:
        if result is None:
            finding = prose("This algorithm has a rule of its own for its weights.")
        else:
            finding = counterexample(result) if result.verdict == "fails" else prose("That could not be decided here.")
        reasons.append(prose(f"The step assumes that {assumption.words}. {{}}", finding))
    if link.breaks:
        return reasons
    ending = "Whether the step is true is not decided" if link.relation == "?" else "The step happens to be true"
    return [*reasons, prose(f"{ending} on this instance.")]
