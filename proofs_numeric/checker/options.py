"""How a check is to be carried out."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from exp4_exact import InputError, Instance
from exp4_exact.errors import quoted
from exp4_exact.parameters import Parameters
from exp4_exact.progress import Progress, silent
from exp4_exact.reading.literals import whole
from exp4_exact.writing.decimals import checked_digits
from proofs_numeric.checker.limits import Limits
from proofs_numeric.workers import Workers

DIGITS = 9
MOST_PATHS = 2**32  # About a minute on one core, in native code.
MOST_SAMPLES = 10_000_000
MOST_ENTRIES = 2_000_000  # n × k × M.
MOST_ACTIONS_OR_EXPERTS = 1_000
MOST_ADVICE = 100_000  # k × M. The formulas of one such round take about a gigabyte.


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
    confirm: bool = False
    """Have the second opinion walk every path, and not only each witness."""
    progress: Progress = silent
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        checked_digits(self.digits)
        whole(self.seed, "seed")
        for name in ("sample", "max_paths", "jobs"):
            if (value := getattr(self, name)) is not None:
                whole(value, name)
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
            known = ", ".join(each for each in cls.__dataclass_fields__ if each != "limits")
            raise InputError(f"there is no option {quoted(name)}; there are {known}")
        return cls(**given)

    @property
    def most_paths(self) -> int:
        return self.max_paths or (self.limits.on_request if self.arithmetic == "exact" else MOST_PATHS)

    @property
    def workers(self) -> Workers:
        return Workers(self.jobs, self.scheduler, self.executor)


def require_checkable(instance: Instance) -> Instance:
    if isinstance(instance, Instance):
        require_checkable_shape(instance.n, instance.k, instance.M)
    return instance


def require_checkable_shape(n: int, k: int, M: int) -> None:
    for name, size, most in [
        ("k", k, MOST_ACTIONS_OR_EXPERTS),
        ("M", M, MOST_ACTIONS_OR_EXPERTS),
        ("k × M", k * M, MOST_ADVICE),
        ("n × k × M", n * k * M, MOST_ENTRIES),
    ]:
        if size > most:
            raise InputError(f"the instance is too large to check: {name} is {size:,}, and may be at most {most:,}")
