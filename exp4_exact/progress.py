"""How long work tells its caller where it is. Computation itself prints nothing."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with what is being done, and the share of it that is finished."""


def silent(task: str, share: float) -> None:
    """Ignore progress."""
