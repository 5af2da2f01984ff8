"""Is this floating-point code the Exp4 that it is meant to be? Audit its log, or audit it live."""

from proofs_numeric.audit.audit_report import AuditReport
from proofs_numeric.audit.diagnosis.identified_rule import IdentifiedRule
from proofs_numeric.audit.findings import Finding, Kind
from proofs_numeric.audit.live.live_audit import assert_matches, audit_live, with_saved_logs
from proofs_numeric.audit.log_audit import audit_log
from proofs_numeric.audit.logs.recorder import Recorder

__all__ = [
    "AuditReport",
    "Finding",
    "IdentifiedRule",
    "Kind",
    "Recorder",
    "assert_matches",
    "audit_live",
    "audit_log",
    "with_saved_logs",
]
