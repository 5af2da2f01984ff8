"""Shortening a run that shows a fault."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from proofs_numeric.audit.findings import Finding, Kind, Reproduction
from proofs_numeric.audit.live.adapter_run import Game
from proofs_numeric.audit.live.scenarios import Scenario
from proofs_numeric.audit.logs.file_formats import Record
from proofs_numeric.audit.replay.log_replay import Examination
from proofs_numeric.audit.replay.model import Model

MOST_TRIES, MOST_ROUNDS = 60, 20_000


def reproduced(finding: Finding, name: str, game: Game, model: Model, play: Callable[[Scenario], Game]) -> Finding:
    """The finding as the shortest run found shows it: ever fewer rounds are left out, while the fault stays."""
    records = game.records[: finding.round]
    size, start, tries, budget = len(records) - 2, 0, MOST_TRIES, MOST_ROUNDS
    if game.is_forceable and finding.kind != Kind.WRONG_SAMPLER:
        symptom = _symptom(Examination(model, game.log().blocks()))
        while size > 0 and (tries := tries - 1) and (budget := budget - len(records) + size) > 0:
            shorter = play(partial(_repeated, [*records[:start], *records[start + size :]]))
            examination = Examination(model, shorter.log().blocks())
            if examination.scene and _symptom(examination) == symptom:
                finding = examination.breakdown or examination.scene.finding(finding.kind, finding.detail)
                records = shorter.records[: finding.round]
            else:
                start += size
            if start + size >= len(records):
                size, start = min(size // 2, len(records) - 1), 0
    return replace(finding, reproduction=Reproduction(name, _log10_probability(records), tuple(records)))


def _symptom(examination: Examination) -> object:
    scene = examination.scene
    return examination.breakdown.kind if examination.breakdown else scene and bool(scene.lost_weight())


def _repeated(records: Sequence[Record], game: Game) -> None:
    for record in records:
        game.offer(record.get("advice", np.empty(0)))
        game.play([record["reward"]] * game.shape.k, record["action"])


def _log10_probability(records: Sequence[Record]) -> float:
    """Of the actions that lead to the fault. The last is among them only if its update raised."""
    played = records if "exception" in records[-1] and records[-1]["p"].sum() > 0 else records[:-1]
    chances = [record["p"][record["action"]] if record["p"].ndim else record["p"] for record in played]
    return float(np.log10(np.clip(chances, 1e-300, 1)).sum())
