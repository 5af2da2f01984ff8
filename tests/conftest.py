import json
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from proofs_numeric.cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `exp4-exact` with the given arguments in this process."""

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["exp4-exact", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return invoke
