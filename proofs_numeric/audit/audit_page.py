"""An audit's report as a web page."""

from proofs_numeric.audit.audit_report import TONES, AuditReport
from proofs_numeric.audit.replay.allowance import Rounding
from proofs_numeric.pages import environment
from proofs_numeric.pages.plot import Axis, Line, Mark, Plot


def page(report: AuditReport, command: str) -> str:
    template = environment("proofs_numeric.audit").get_template("audit.html")
    plot = _plot(report) if len(report.series) > 1 else None
    return template.render(title="Audit", report=report, tone=TONES[report.verdict], plot=plot, command=command)


def _plot(report: AuditReport) -> Plot:
    least = Rounding(report.dtype).unit / 10  # An error of 0 has no place on a logarithmic axis.
    errors = [(point.round, max(point.error, least)) for point in report.series]
    allowances = [(point.round, point.allowance) for point in report.series]
    last, fault = report.series[-1].round, report.first_fault
    values = [value * margin for _, value in errors + allowances for margin in (0.5, 2)]
    return Plot(
        "The relative error of the logged probabilities, and its allowance, by round.",
        Axis("round", 0, last * 1.02),
        Axis.around("relative to the exact probability", values, log=True),
        [Line("allowance for rounding", allowances, "second"), Line("error", errors, "first")],
        [Mark(str(fault.kind), last, "bad")] if fault and not fault.reproduction else [],
    )
