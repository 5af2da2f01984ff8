"""Shortening a run that shows a fault."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from proofs_numeric.audit.findings import Finding, Kind, Reproduction
from proofs_numeric.audit.live.adapter_run import AdapterRun
from proofs_numeric.audit.live.scenarios import Scenario
from proofs_numeric.audit.logs.file_formats import LogRecord
from proofs_numeric.audit.replay.log_replay import LogReplay
from proofs_numeric.audit.replay.model import Model

MOST_TRIES, MOST_ROUNDS = 60, 20_000
LEAST_CHANCE = 1e-300


def reproduced(
    finding: Finding, name: str, run: AdapterRun, model: Model, play: Callable[[Scenario], AdapterRun]
) -> Finding:
    """The finding as the shortest run found shows it: ever fewer rounds are left out, while the fault stays."""
    records, cure = run.records[: finding.round], finding.cure
    size, start, tries, budget = len(records) - 2, 0, MOST_TRIES, MOST_ROUNDS
    if run.is_forceable and finding.kind != Kind.WRONG_SAMPLER and "applied" not in records[0]:
        symptom = _symptom(LogReplay(model, run.log().blocks()))
        while size > 0 and (tries := tries - 1) and (budget := budget - len(records) + size) > 0:
            shorter = play(partial(_repeated, [*records[:start], *records[start + size :]]))
            replay = LogReplay(model, shorter.log().blocks())
            if replay.fault and _symptom(replay) == symptom:
                finding = replay.shown(replay.breakdown or replay.fault.finding(finding.kind, finding.detail))
                records = shorter.records[: finding.round]
            else:
                start += size
            if start + size >= len(records):
                size, start = min(size // 2, len(records) - 1), 0
    return replace(finding, cure=cure, reproduction=Reproduction(name, _log10_probability(records), tuple(records)))


def _symptom(replay: LogReplay) -> object:
    fault = replay.fault
    return replay.breakdown.kind if replay.breakdown else fault and bool(fault.lost_weight())


def _repeated(records: Sequence[LogRecord], run: AdapterRun) -> None:
    for record in records:
        run.offer(record.get("advice", np.empty(0)))
        run.play([record["reward"]] * run.shape.k, record["action"])


def _log10_probability(records: Sequence[LogRecord]) -> float:
    """Of the actions that lead to the fault. The last is among them only if its update raised."""
    played = records if "exception" in records[-1] and records[-1]["p"].sum() > 0 else records[:-1]
    chances = [record["p"][record["action"]] if record["p"].ndim else record["p"] for record in played]
    return float(np.log10(np.clip(chances, LEAST_CHANCE, 1)).sum())
