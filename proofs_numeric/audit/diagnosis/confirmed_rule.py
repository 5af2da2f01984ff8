"""Writing down what the search finds, and confirming it by replaying the log against that very text."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from exp4_exact import Enclosure
from proofs_numeric.audit.diagnosis.candidate_models import CandidateModels
from proofs_numeric.audit.diagnosis.identification import ENOUGH_ROUNDS, PAST_A_MISFIT, RuleSearch
from proofs_numeric.audit.diagnosis.identified_rule import IdentifiedRule
from proofs_numeric.audit.diagnosis.rule_as_formulas import formulas, meant_formulas, meant_member
from proofs_numeric.audit.diagnosis.rule_as_python import PythonRule
from proofs_numeric.audit.diagnosis.rule_family import FamilyMember
from proofs_numeric.audit.logs.log_reader import Log
from proofs_numeric.audit.logs.timing import STALE, Timing
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import StatedAlgorithm

MOST_ATTEMPTS = 4
LAST_PLACES = 1e-15  # The least relative width of a parameter's enclosure.


@dataclass(frozen=True)
class ConfirmedRule:
    """`replay` is the log against `member`, which may hold for only some of the rounds. `meant` is what was stated."""

    member: FamilyMember
    meant: FamilyMember
    written: IdentifiedRule
    replay: LogReplay


def confirmed_rule(
    search: RuleSearch, log: Log, stated: StatedAlgorithm, held: LogReplay, candidates: CandidateModels
) -> ConfirmedRule | None:
    """The rule that lasts longest. Each time one fails, the search goes on to the rounds where it did."""
    best, member = None, search.explaining(max(ENOUGH_ROUNDS, held.summary.rounds + PAST_A_MISFIT))
    for _ in range(MOST_ATTEMPTS):
        if not member:
            break
        source = PythonRule(member, log.shape.k, log.shape.M, stated.n or log.rounds)
        defined: dict[str, Any] = {}
        exec(source.text, defined)  # The text is ours, and has only numbers from the log.
        is_free_start = "fit" in source.options
        as_written = StatedAlgorithm(defined["algorithm"], member.timing, stated.n, fit=False, fit_prior=is_free_start)
        replay = candidates.best(as_written, member)
        if best is None or replay.reach > best.replay.reach:
            meant = meant_member(stated, held.model.description, member)
            written = _written(member, source, replay, search, log, meant_formulas(stated, meant, log))
            best = ConfirmedRule(member, meant, written, replay)
        if not replay.is_mismatch:
            break
        member = search.explaining(replay.summary.rounds + PAST_A_MISFIT) or search.more_exact(replay.summary.rounds)
    return best


def _written(
    member: FamilyMember, source: PythonRule, replay: LogReplay, search: RuleSearch, log: Log, meant: dict[str, str]
) -> IdentifiedRule:
    described, is_statable = replay.model.description, not member.timing.slip
    enclosed: dict[str, Any] = {}
    for name, term in (("eta", "eta"), ("gamma", "gamma" if "gamma" in member else "padding")):
        if (value := getattr(described, name)) is not None:
            radius = float(value) * max(search.relative_radii.get(term, 0), LAST_PLACES)
            enclosed[name] = Enclosure.of_floats(float(value) - radius, float(value) + radius)
    arguments = source.as_options if is_statable else None
    late = f"; rewards applied {member.timing}" * (member.timing != Timing())
    return IdentifiedRule(
        **vars(replace(described, **enclosed)),
        name=f"{described}{late}{'; a stale propensity' * (member.timing.slip in STALE)}"
        if member["eta"]
        else "no learning",
        python=source.text if is_statable else None,
        options=tuple(source.options),
        arguments=None if arguments is None else tuple(arguments),
        parts=formulas(member, log),
        meant=meant,
    )
