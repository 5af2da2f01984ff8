"""An audit's report as a web page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from proofs_numeric.audit.findings import ErrorPoint, Finding
from proofs_numeric.audit.replay.allowance import Rounding
from proofs_numeric.pages import environment
from proofs_numeric.pages.plot import Axis, Line, Mark, Plot

if TYPE_CHECKING:
    from proofs_numeric.audit.audit_report import AuditReport

RIGHT_MARGIN = 1.02
BELOW_ROUNDING = 10  # An error of 0 has no place on a logarithmic axis, so it is drawn this far under the unit.


def page(report: AuditReport, tone: str, command: str) -> str:
    """Findings that one replay shows share a plot, which follows the last of them."""
    sharing: dict[tuple[ErrorPoint, ...], list[Finding]] = {}
    for finding in report.findings:
        sharing.setdefault(finding.series, []).append(finding)
    plots = {
        report.findings.index(group[-1]): _plot(report, series, group) for series, group in sharing.items() if series
    }
    plot = _plot(report, report.series, []) if len(report.series) > 1 and not report.findings else None
    template = environment("proofs_numeric.audit").get_template("audit.html")
    tone = tone
    return template.render(title="Audit", report=report, tone=tone, plot=plot, plots=plots, command=command)


def _plot(report: AuditReport, series: tuple[ErrorPoint, ...], findings: list[Finding]) -> Plot:
    least = Rounding(report.dtype).unit / BELOW_ROUNDING
    errors = [(point.round, max(point.error, least)) for point in series]
    allowances = [(point.round, point.allowance) for point in series]
    last = max([series[-1].round, *(finding.round for finding in findings)])
    values = [value * margin for _, value in errors + allowances for margin in (0.5, 2)]
    return Plot(
        "The relative error of the logged probabilities, and its allowance, by round.",
        Axis("round", 0, last * RIGHT_MARGIN),
        Axis.around("relative to the exact probability", values, log=True),
        [Line("allowance for rounding", allowances, "second"), Line("error", errors, "first")],
        [Mark(str(finding.kind), finding.round, "bad") for finding in findings],
    )
