"""Putting a report to the second opinion, which raises `Disagreement` if it contradicts it."""

from collections.abc import Sequence
from dataclasses import replace

from exp4_exact.round import Rule
from proofs_numeric.checker.options import Options
from proofs_numeric.checker.report import Confirmation, Report
from proofs_numeric.claims.claim import Claim


def confirmed(report: Report, claims: Sequence[Claim], rule: Rule, options: Options) -> Report:
    """It always looks at each witness. With the option `confirm` it also walks every path."""
    from proofs_numeric.second_opinion import ReportedClaim, SecondOpinion  # Arb is slow to import.

    second = SecondOpinion(rule, report.instance, report.paths)
    findings = [
        ReportedClaim(
            claim.name, claim.scope, claim.function, claim.ranges(rule), each.verdict, each.slack, each.witness
        )
        for claim, each in zip(claims, report.claims.values(), strict=True)
    ]
    opinions = {finding.name: second.on_witness(finding) for finding in findings}
    if options.confirm:
        walked = second.on_every_path(findings, report.regret, progress=options.progress)
        # One path is all that a refutation needs, however many others there are.
        refuted = [each.name for each in findings if each.verdict == "fails"]
        opinions = walked | {name: opinions[name] for name in refuted if opinions[name].status == "confirmed"}
    scope = "every path" if options.confirm else "the witness"
    results = {
        name: replace(result, second_opinion=Confirmation(opinions[name].status, scope, opinions[name].reason))
        for name, result in report.claims.items()
    }
    return replace(report, claims=results)
