"""Putting a finished report to the second opinion."""

from exp4_exact import Exp4
from proofs_numeric.second_opinion import ReportedClaim, SecondOpinion


def opinion_on(report, algorithm, **options):
    return SecondOpinion((algorithm or Exp4()).rule_for(report.instance), report.instance, report.paths, **options)


def findings_of(report, claims):
    def finding(claim, result):
        ranges = claim.ranges(report.instance)
        return ReportedClaim(
            claim.name, claim.scope, claim.function, ranges, result.verdict, result.slack, result.witness
        )

    return [finding(claim, report.claims[claim.name]) for claim in claims]
