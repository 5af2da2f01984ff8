"""How a check is to be carried out."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal, Self

from exp4_exact import InputError
from exp4_exact.errors import quoted
from exp4_exact.parameters import Parameters
from exp4_exact.progress import Progress, silent
from exp4_exact.writing.decimals import checked_digits
from proofs_numeric.checker.limits import ON_REQUEST
from proofs_numeric.workers import Workers

DIGITS = 9
MOST_PATHS = 2**30
MOST_SAMPLES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `check` and `enclose`."""

    digits: int = DIGITS
    """Slacks and expectations are enclosed to 10^−digits × max(1, |value|)."""
    arithmetic: Literal["batch", "exact"] = "batch"
    max_paths: int | None = None
    """A tree that has more paths than this, after merging, is not walked."""
    sample: int | None = None
    """Look for a failure on this many random paths, drawn from `seed`, instead of walking them all."""
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None
    progress: Progress = silent

    def __post_init__(self) -> None:
        checked_digits(self.digits)
        if self.arithmetic not in ("batch", "exact"):
            raise InputError(f"arithmetic: expected batch or exact, not {quoted(self.arithmetic)}")
        if self.sample is not None and not 1 <= self.sample <= MOST_SAMPLES:
            raise InputError(f"sample: must be from 1 to {MOST_SAMPLES:,}, not {self.sample:,}")
        if self.sample is not None and self.arithmetic == "exact":
            raise InputError("sample: paths are screened in floats, so it cannot go with the exact arithmetic")
        if self.max_paths is not None and self.max_paths < 1:
            raise InputError(f"max-paths: must be at least 1, not {self.max_paths:,}")

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        for name in given.keys() - cls.__dataclass_fields__.keys():
            if name in vars(Parameters()):
                raise InputError(f"{name} belongs to the algorithm; write algorithm=Exp4({name}=…)")
            raise InputError(f"there is no option {quoted(name)}; there are {', '.join(cls.__dataclass_fields__)}")
        return cls(**given)

    @property
    def most_paths(self) -> int:
        return self.max_paths or (ON_REQUEST if self.arithmetic == "exact" else MOST_PATHS)

    @property
    def workers(self) -> Workers:
        return Workers(self.jobs, self.scheduler, self.executor)
