"""An executor on a Dask cluster. Workers read the files themselves, and only tallies come back."""

import logging
import os
import pickle
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache
from pkgutil import resolve_name
from time import monotonic, sleep
from typing import Any, TypeVar

from evaldsl.base.diagnostics import DataError, error
from evaldsl.data.storage import Location
from evaldsl.messages import Message, msg
from evaldsl.version import __version__

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_Stamp = tuple[object, ...] | None

PATIENCE_SECONDS = 15.0  # with a scheduler that does not answer, or that has no workers
_POLL_SECONDS = 0.25
_IN_FLIGHT_PER_THREAD = 3
_VERSION = "evaldsl.version:__version__"
_SAME_VERSION = msg(
    "install evaldsl {version} on the scheduler and on every worker", version=__version__
)


@contextmanager
def connect(address: str, files: Callable[[], Iterable[Location]]) -> Iterator["Cluster"]:
    """`files` gives those that the next scan may read."""
    with _without_logging(), _client_of(address) as client:
        cluster = Cluster(client, address, files)
        cluster.check_workers()
        yield cluster


@contextmanager
def _without_logging() -> Iterator[None]:
    """Dask would log a traceback for each failure that this module reports as an error."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


@contextmanager
def _client_of(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        hint = msg("install evaldsl with its extra, as `evaldsl[cluster]`")
        raise _failure(msg("--scheduler needs dask.distributed"), hint) from None
    hint = msg("give the address that `dask scheduler` prints, such as tcp://HOST:8786")
    # Given no address, Dask would start a cluster of its own, or take one from its settings.
    if not re.fullmatch(r"(\w+://)?\S+:\d+", address):
        raise _failure(msg("`{address}` is not the address of a scheduler", address=address), hint)
    try:
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as problem:
        message = msg(
            "no scheduler answers at {address}: {cause}", address=address, cause=str(problem)
        )
        raise _failure(message, hint) from None
    try:
        yield client
    finally:
        with suppress(OSError, CancelledError):
            client.close(timeout=2)


class Cluster:
    def __init__(self, client: Any, address: str, files: Callable[[], Iterable[Location]]) -> None:
        self._client, self._address, self._files = client, address, files

    def check_workers(self) -> None:
        """Asks with the standard library alone, which works where evaldsl is missing too."""
        with self._losses_reported():
            self._threads()
            found = self._client.run(resolve_name, _VERSION, on_error="return")
        for worker, version in sorted(found.items()):
            if isinstance(version, ImportError):
                message = msg("the worker {worker} does not have evaldsl", worker=worker)
                raise _failure(message, _SAME_VERSION)
            if isinstance(version, str) and version != __version__:
                message = msg(
                    "the worker {worker} has evaldsl {version}", worker=worker, version=version
                )
                raise _failure(message, _SAME_VERSION)

    def map(self, task: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        # Everything travels as bytes, since Dask would look into tuples for tasks of its own.
        stamps = {file.absolute(): _stamp(file) for file in self._files()}
        payload = pickle.dumps((__version__, stamps, pickle.dumps(task), os.urandom(16)))
        running: deque[Any] = deque()
        with self._losses_reported():
            # Unlike scattered data, a computed value can be made again if its worker is lost.
            shared = self._client.submit(bytes, payload, pure=False)
            most = _IN_FLIGHT_PER_THREAD * self._threads()
        try:
            for item in items:
                with self._losses_reported():
                    running.append(
                        self._client.submit(_work, shared, pickle.dumps(item), pure=False)
                    )
                if len(running) >= most:
                    yield self._outcome(running.popleft())
            while running:
                yield self._outcome(running.popleft())
        finally:
            for future in (*running, shared):
                future.release()

    def _outcome(self, future: Any) -> Any:
        with self._losses_reported():
            while not _is_done(future):
                self._threads()
            succeeded, outcome = pickle.loads(future.result())
        if not succeeded:
            raise outcome
        return outcome

    def _threads(self) -> int:
        """How many the workers have in all. Dask itself would wait for ever for the first."""
        deadline = monotonic() + PATIENCE_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if monotonic() > deadline:
                hint = msg("start some with `dask worker {address}`", address=self._address)
                message = msg("the scheduler at {address} has no workers", address=self._address)
                raise _failure(message, hint)
            sleep(_POLL_SECONDS)
        return int(threads)

    @contextmanager
    def _losses_reported(self) -> Iterator[None]:
        try:
            yield
        except DataError:
            raise
        except Exception as problem:  # Dask has many kinds, some of them plain `Exception`
            cause = str(problem).partition("\n")[0] or type(problem).__name__
            message = msg(
                "the cluster at {address} failed: {cause}", address=self._address, cause=cause
            )
            raise _failure(message, msg("see its logs; the scheduler needs evaldsl too")) from None


def _is_done(future: Any) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=4 * _POLL_SECONDS)
    return bool(future.done())


def _work(payload: bytes, item: bytes) -> bytes:
    """Runs on a worker. A mistake in the data is an outcome, to be raised in its turn."""
    try:
        return pickle.dumps((True, _task_in(payload)(pickle.loads(item))), pickle.HIGHEST_PROTOCOL)
    except Exception as problem:
        return pickle.dumps((False, problem))


@lru_cache(maxsize=4)
def _task_in(payload: bytes) -> Any:
    """Every worker checks for itself, since some may join after the run has begun."""
    version, stamps, task, _nonce = pickle.loads(payload)
    if version != __version__:
        hint = msg("install evaldsl {version} on every worker", version=version)
        raise _failure(msg("a worker has evaldsl {version}", version=__version__), hint)
    _check_files(stamps)
    return pickle.loads(task)


def _check_files(stamps: Mapping[Location, _Stamp]) -> None:
    for file, stamp in stamps.items():
        if (own := _stamp(file)) != stamp:
            if own is None:
                message = msg("a worker has no file {path}", path=str(file))
            else:
                message = msg(
                    "a worker has another size or date for the file {path}", path=str(file)
                )
            hint = msg(
                "every worker needs the same file at that path, as a shared file system gives it"
            )
            if not file.is_local:
                hint = msg("give every worker this machine's endpoint and credentials")
            raise _failure(message, hint)


def _stamp(file: Location) -> _Stamp:
    """The size and the second of the last change. Machines may differ on anything finer.

    An object store tells them all the same.
    """
    try:
        stamp = file.stamp()
    except OSError:
        return None
    return (stamp.size, (stamp.modified_ns or 0) // 10**9) if file.is_local else stamp


def _failure(message: Message, hint: Message) -> DataError:
    return DataError(error("cluster", message, hint))
