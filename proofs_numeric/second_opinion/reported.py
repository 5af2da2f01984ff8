"""What the second opinion is asked about, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from exp4_exact import Real


class ReportedCase(Protocol):
    """A witness: the actions that lead to it, the values of the claim's indices in order, and the statement there."""

    @property
    def path(self) -> Sequence[int]: ...
    @property
    def indices(self) -> Mapping[str, int]: ...
    @property
    def lhs(self) -> Real: ...
    @property
    def relation(self) -> str: ...
    @property
    def rhs(self) -> Real: ...


@dataclass(frozen=True)
class ReportedClaim:
    """A claim, and what the checker says of it. `index_ranges` has a range for each index that the function takes."""

    name: str
    scope: str
    function: Callable[..., Any]
    index_ranges: Sequence[range]
    verdict: str
    slack: Real | None = None
    witness: ReportedCase | None = None


@dataclass(frozen=True)
class Opinion:
    status: Literal["confirmed", "abstained"]
    reason: str | None = None


CONFIRMED = Opinion("confirmed")


def abstained(reason: str) -> Opinion:
    return Opinion("abstained", reason)
