"""The law of the regret: how one game's regret is spread around the average that the theorem bounds."""

from typing import Any

from exp4_exact import Exp4
from proofs_numeric.checker.report import Report
from proofs_numeric.explanation.blocks import Block, Equation, Figure, Grid, Section, noted, prose, said
from proofs_numeric.explanation.numerals import brief, is_pinned, short
from proofs_numeric.laws import distribution

MOST_VALUES = 12  # More are put in bins.
MOST_PATHS = 2**20
DIGITS = 6


def regret_law(report: Report, algorithm: Exp4, **options: Any) -> Section:
    """The options are those of `distribution`."""
    blocks: list[Block] = [
        said("The theorem is about an average. In any one game the learner may be lucky or not, and falls behind by"),
        Equation(prose("$max_m Σ_t ⟨E_m, x⟩ − Σ_t X$")),
        said(
            "This is the *random regret*, and $R_n$ is its mean. Its *law* gives the probability of each of its values."
        ),
    ]
    if (report.paths or 0) > MOST_PATHS or not is_pinned(report.regret):
        blocks.append(
            noted("This instance has too many paths to show that here. Try the command “exp4-exact distribution”.")
        )
        return Section("law", "The law of the regret", blocks)
    law = distribution(
        report.instance, algorithm=algorithm, name="random regret", max_atoms=MOST_VALUES, digits=DIGITS, **options
    )
    rows = [
        [short(atom.value), brief(atom.probability), brief(tail)]
        for atom, tail in zip(law.atoms, law.tails, strict=True)
    ]
    blocks += [Figure("plot", law.plots()[0]), Grid(["random regret", "probability", "of this or more"], rows)]
    if any(atom.is_bin for atom in law.atoms):
        blocks.append(noted("A range in brackets gathers all the values that lie in it."))
    return Section("law", "The law of the regret", blocks)
