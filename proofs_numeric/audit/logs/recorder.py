"""Writing a log from a running program."""

from __future__ import annotations

import json
import os
from typing import Any, Self

from exp4_exact.errors import InputError
from proofs_numeric.audit.logs.file_formats import LogRecord


class Recorder:
    """Call it once a round. Lists, NumPy arrays and tensors are all written at full precision.

    Each line is on disk when the call returns, because the run that crashes is the one to audit. A
    file that exists is left alone unless `overwrite` is set.
    """

    def __init__(self, path: str | os.PathLike[str], *, overwrite: bool = False):
        try:
            self._file = open(path, "w" if overwrite else "x", encoding="utf-8", buffering=1)  # noqa: SIM115
        except FileExistsError:
            raise InputError(f"{path}: the file exists; choose another name, or pass overwrite=True") from None

    def __call__(
        self,
        *,
        action: Any,
        reward: Any = None,
        loss: Any = None,
        p: Any = None,
        propensity: Any = None,
        advice: Any = None,
        q: Any = None,
    ) -> None:
        if (reward is None) == (loss is None) or (p is None and propensity is None):
            raise InputError("a record needs either reward or loss, and p or propensity")
        fields = {"action": action, "reward": reward, "loss": loss, "p": p, "propensity": propensity}
        fields |= {"advice": advice, "q": q}
        self._file.write(as_line({name: value for name, value in fields.items() if value is not None}))

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def as_line(record: LogRecord) -> str:
    return json.dumps(record, default=lambda value: value.tolist() if hasattr(value, "tolist") else float(value)) + "\n"
