"""Spreading tasks over processes or a Dask cluster, through the standard executor interface."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from exp4_exact import InputError

T = TypeVar("T")

IDLE_SECONDS = 10  # After which a process leaves by itself, should its parent have been killed.


class WorkerLost(RuntimeError):
    """Part of the work never came back, so there is no verdict."""


@dataclass(frozen=True)
class Workers:
    """`jobs` processes, or every core if None; or else the cluster of a Dask `scheduler`; or any `executor`."""

    jobs: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs: must be at least 1, not {self.jobs}")

    @contextmanager
    def results(self, function: Callable[[Any], T], tasks: Iterable[Any], *, is_large: bool) -> Iterator[Iterator[T]]:
        """function(task) for each task, in order. Work that is not large stays here unless workers were named."""
        with self._opened(is_large) as (executor, size):
            yield map(function, tasks) if executor is None else _in_order(executor, function, tasks, 3 * size)

    @contextmanager
    def _opened(self, is_large: bool) -> Iterator[tuple[Executor | None, int]]:
        if self.scheduler is not None:
            with _cluster(self.scheduler) as opened:
                yield opened
        elif self.executor is None and (self.jobs == 1 or (self.jobs is None and not is_large)):
            yield None, 1
        else:
            # Unlike the standard pool, loky sends lambdas, and does not run the user's script again in each process.
            import loky

            size = self.jobs or loky.cpu_count()
            if self.executor is not None or size == 1:
                yield self.executor, size
                return
            pool = loky.ProcessPoolExecutor(size, timeout=IDLE_SECONDS, initializer=_defer_to_parent)
            try:
                yield pool, size
            finally:
                pool.shutdown(kill_workers=True)


def _defer_to_parent() -> None:
    """Ctrl-C and standard output are the parent's."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        import distributed
    except ImportError:
        raise InputError("scheduler: Dask is not installed; install exp4-exact[dask]") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: cannot connect: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (distributed.KilledWorker, OSError) as error:
            raise WorkerLost(f"the cluster did not finish the work, so there is no verdict: {error}") from None


def _in_order(executor: Executor, function: Callable[[Any], T], tasks: Iterable[Any], ahead: int) -> Iterator[T]:
    """Like `executor.map`, but only a few tasks exist at a time, so memory stays flat."""
    waiting: deque[Future[T]] = deque()
    try:
        for task in tasks:
            waiting.append(executor.submit(function, task))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except (BrokenExecutor, CancelledError):
        raise WorkerLost("a worker stopped before it had finished, so there is no verdict") from None
