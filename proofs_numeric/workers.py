"""Spreading tasks over processes or a Dask cluster, through the standard executor interface."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, TypeVar

from exp4_exact import InputError

T = TypeVar("T")

TASKS_PER_WORKER = 3  # So many are under way at a time: no worker waits, and memory stays flat.
CONNECTION_SECONDS = 10
FIRST_WORKER_SECONDS = 60
POLL_SECONDS = 0.5


class WorkerLost(RuntimeError):
    """Part of the work never came back, so there is no verdict."""


@dataclass(frozen=True)
class Workers:
    """`jobs` processes, or every core if None; or else the cluster of a Dask `scheduler`; or any `executor`."""

    jobs: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None
    patience: float = 20  # The seconds that a cluster has to replace its last worker.

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs: must be at least 1, not {self.jobs}")

    @contextmanager
    def results(self, function: Callable[[Any], T], tasks: Iterable[Any], *, is_large: bool) -> Iterator[Iterator[T]]:
        """function(task) for each task, in order. Work that is not large stays here unless workers were named."""
        with self._opened(is_large) as pool:
            yield map(function, tasks) if pool is None else pool.in_order(function, tasks)

    def _opened(self, is_large: bool) -> AbstractContextManager["_Pool | None"]:
        if self.scheduler is not None:
            return _cluster(self.scheduler, self.patience)
        if self.executor is None and (self.jobs == 1 or (self.jobs is None and not is_large)):
            return nullcontext()
        import loky

        size = self.jobs or loky.cpu_count()
        if self.executor is not None:
            return nullcontext(_Pool(self.executor.submit, size))
        return nullcontext() if size == 1 else _processes(size)


@dataclass(frozen=True)
class _Pool:
    submit: Callable[[Callable[[Any], Any], Any], Future[Any]]
    size: int
    result: Callable[[Future[Any]], Any] = methodcaller("result")

    def in_order(self, function: Callable[[Any], T], tasks: Iterable[Any]) -> Iterator[T]:
        waiting: deque[Future[T]] = deque()
        try:
            for task in tasks:
                waiting.append(self.submit(function, task))
                if len(waiting) > TASKS_PER_WORKER * self.size:
                    yield self.result(waiting.popleft())
            while waiting:
                yield self.result(waiting.popleft())
        except (BrokenExecutor, CancelledError):
            raise WorkerLost("a worker stopped before it had finished, so there is no verdict") from None


@contextmanager
def _processes(size: int) -> Iterator[_Pool]:
    """Unlike the standard pool, loky sends lambdas, and does not run the user's script again in each process."""
    from multiprocessing import Pipe

    import loky

    def submit(function: Callable[[Any], T], task: Any) -> Future[T]:
        with _signals_deferred():  # Submitting is what starts the processes.
            future: Future[T] = executor.submit(function, task)
        return future

    workers_end, parents_end = Pipe(duplex=False)
    with workers_end, parents_end, ExitStack() as stack:
        with _signals_deferred():
            executor = loky.ProcessPoolExecutor(size, initializer=_defer_to_parent, initargs=(workers_end,))
            stack.callback(executor.shutdown, kill_workers=True)
        yield _Pool(submit, size)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C and SIGTERM wait for the end of this block, and a process that it starts is deaf to Ctrl-C."""
    from multiprocessing import resource_tracker

    with ExitStack() as afterwards, ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            if threading.current_thread() is threading.main_thread() and callable(usual := signal.getsignal(number)):
                stack.callback(signal.signal, number, usual)
                signal.signal(number, lambda number, _: afterwards.callback(signal.raise_signal, number))
        if os.name == "posix":  # A new process inherits the mask, but not the handler.
            resource_tracker.ensure_running()  # If loky had to start it, that would clear the mask.
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, []))
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        yield


def _defer_to_parent(pipe: Any) -> None:
    """Ctrl-C and standard output are the parent's. The pipe closes when the parent ends, however it does."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            pipe.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):  # Standard error may be closed.
        os.dup2(2, 1)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str, patience: float) -> Iterator[_Pool]:
    try:
        import distributed
    except ImportError:
        raise InputError("scheduler: Dask is not installed; install exp4-exact[dask]") from None
    try:
        client = distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: cannot connect: {error}") from None

    def result(future: Future[T]) -> T:
        last_seen = time.monotonic()
        while not wait([future], POLL_SECONDS).done:
            if client.status == "running" and client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > patience:
                raise WorkerLost(f"the cluster has had no worker for {patience:g} s, so there is no verdict")
        return future.result()

    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            yield _Pool(client.get_executor(pure=False).submit, sum(client.nthreads().values()), result)
        except (distributed.KilledWorker, OSError) as error:
            raise WorkerLost(f"the cluster did not finish the work, so there is no verdict: {error}") from None
