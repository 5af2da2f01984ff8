"""Writing proofs down as a certificate: the steps that they rest on, in an order in which the kernel can take them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from proofs_numeric.prover.kernel.certificate import FORMAT, VERSION
from proofs_numeric.prover.kernel.indexed_sums import BASIC, Form, Symbol
from proofs_numeric.prover.kernel.inference import Fact
from proofs_numeric.prover.kernel.language import Proposition
from proofs_numeric.prover.search.tactics import Seeker

Proved = Sequence[tuple[Proposition, list[Fact]]]


def certificate_of(seeker: Seeker, claims: Mapping[str, Proved]) -> dict[str, Any]:
    recorder, process = _Recorder(), seeker.process
    for fact in seeker.kept:
        recorder.written(fact)
    listed = [
        {"name": name, "parts": [recorder.written(vars(part) | {"facts": facts}) for part, facts in parts]}
        for name, parts in claims.items()
    ]
    definitions = [[name, *definition] for name, definition in process.definitions.items()]
    return {
        "format": FORMAT,
        "version": VERSION,
        "process": recorder.written(vars(process) | {"definitions": definitions}),
        "claims": listed,
        "in_losses": seeker.in_losses,
        "steps": recorder.steps,
    }


class _Recorder:
    def __init__(self) -> None:
        self.steps: list[list[Any]] = []
        self._places: dict[Fact | Symbol, int] = {}
        self._by_text: dict[str, int] = {}

    def written(self, value: Any) -> Any:
        if isinstance(value, Symbol) and value in BASIC:
            return str(value)
        if isinstance(value, Fact | Symbol):
            if value not in self._places:
                self._places[value] = self._add(value)
            return self._places[value]
        if isinstance(value, Form):
            return [[str(c), [self.written([s, v, str(e)]) for s, v, e in atoms]] for atoms, c in value.terms.items()]
        if isinstance(value, dict):
            return {key: self.written(each) for key, each in value.items()}
        return list(map(self.written, value)) if isinstance(value, list | tuple) else value

    def _add(self, value: Fact | Symbol) -> int:
        if isinstance(value, Fact):
            step = self.written([value.rule, *value.arguments])
        else:
            step = self.written(["symbol", value.kind, value.parameters, value.body, value.sign])
        if repr(step) not in self._by_text:
            self._by_text[repr(step)] = len(self.steps)
            self.steps.append(step)
        return self._by_text[repr(step)]
