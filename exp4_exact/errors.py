"""The toolkit's errors. None of them is ever a verdict."""


class InputError(ValueError):
    """Bad data or a bad option. The message is one line that names the place and the cause."""


class FormulaError(InputError):
    """A claim, or a part of an algorithm, does something that exact arithmetic cannot follow."""


class Disagreement(RuntimeError):
    """Two of the toolkit's own methods contradict each other. That is a fault in the toolkit, not in the input."""


def quoted(value: object, width: int = 40) -> str:
    """A user's value, short enough for a one-line message and free of control characters."""
    text = value if isinstance(value, str) else str(value)
    return repr(text if len(text) <= width else text[: width - 1] + "…")
