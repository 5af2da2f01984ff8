"""Standard output and error that never raise, so that a full disk or a closed pipe cannot pass for a verdict."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from exp4_exact.errors import quoted
from exp4_exact.writing.ascii_fallback import SPELL_OUT

QUOTED_WIDTH = 80


class Outlet(io.RawIOBase):
    """Passes bytes on to a standard stream, which is None if it was closed. It keeps the first failure."""

    def __init__(self, stream: TextIO | None):
        self._stream = stream
        self._encoding = stream.encoding if stream else "utf-8"
        self.failure: str | None = None

    def as_text(self) -> TextIO:
        return io.TextIOWrapper(self, self._encoding, SPELL_OUT, write_through=True)  # type: ignore[type-var]

    def write(self, data: Any) -> int:
        try:
            self._pass_on(bytes(data))
        except OSError as error:
            # A reader that has left, as `head` does, wanted no more.
            if self.failure is None and not isinstance(error, BrokenPipeError):
                first_line = bytes(data).decode(self._encoding, "replace").partition("\n")[0]
                self.failure = f"{error.strerror}; it began {quoted(first_line, QUOTED_WIDTH)}"
            if self._stream is not None:  # Python's own last flush must not fail either.
                with open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), self.fileno())
        return len(data)

    def _pass_on(self, data: bytes) -> None:
        if self._encoding == "ascii":  # Typer takes ASCII for a mistake, and sends UTF-8.
            data = data.decode(errors="replace").encode("ascii", SPELL_OUT)
        while data:
            if self._stream is None:
                raise OSError(errno.EBADF, "it is closed")
            data = data[self._stream.buffer.write(data) :]
            self._stream.buffer.flush()

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno() if self._stream else super().fileno()


@contextmanager
def forgiving_streams() -> Iterator[Outlet]:
    """Replaces both streams, and gives the outlet of standard output."""
    output = Outlet(sys.stdout)
    with redirect_stdout(output.as_text()), redirect_stderr(Outlet(sys.stderr).as_text()):
        yield output
