"""One thread pool, whose workers each keep BLAS to a single thread."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Past eight, memory bandwidth is the limit and more threads only hold more batches.
WORKERS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def fork_safe_lock() -> threading.RLock:
    """A lock that a fork waits for, since the thread that holds it would not be in the child to release it."""
    lock = threading.RLock()
    _at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


def _at_fork(**steps: Callable[[], Any]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**steps)


def thread_pools(user_api: str) -> Any:
    """The loaded libraries of one kind, "blas" or "openmp". They are looked for again only after an import."""
    return _thread_pools(user_api, len(sys.modules))


@lru_cache(2)
def _thread_pools(user_api: str, n_modules: int) -> Any:
    return ThreadpoolController().select(user_api=user_api)


class _Hold(threading.Thread):
    """A limit of one thread that any caller can end. threadpoolctl lets only the thread that set a limit lift it."""

    def __init__(self, pools: Any) -> None:
        super().__init__(daemon=True)
        self.pools, self.is_set, self.is_over = pools, threading.Event(), threading.Event()
        self.start()
        self.is_set.wait()

    def run(self) -> None:
        with self.pools.limit(limits=1) as self.limit:
            self.is_set.set()
            self.is_over.wait()

    def end(self) -> None:
        self.is_over.set()
        self.join()


class _SerialBlas:
    """Most BLAS libraries have one count for the process, so overlapping passes share a limit until the last ends."""

    def __init__(self) -> None:
        self._lock = fork_safe_lock()
        self._users: set[object] = set()
        self._holds: list[_Hold] = []
        _at_fork(after_in_child=self._forget)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        user, pools = object(), thread_pools("blas")
        try:
            with self._lock:
                self._users.add(user)
                if not self._holds or len(pools) > len(self._holds[-1].pools):
                    self._holds.append(_Hold(pools))
            # Others, such as MKL, have a count for each thread.
            with pools.limit(limits=1):
                yield
        finally:
            with self._lock:
                self._users.discard(user)
                while self._holds and not self._users:
                    self._holds.pop().end()

    def _forget(self) -> None:
        """The parent's passes never end in a child."""
        self._users.clear()
        while self._holds:
            self._holds.pop().limit.restore_original_limits()


def _unlock_cached_properties() -> None:
    """Python 3.11 holds a lock for the whole class while it computes one, which a child may inherit held."""
    modules = [module for name, module in sys.modules.items() if name.startswith("partita.")]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    for attribute in (attribute for owner in classes for attribute in vars(owner).values()):
        if isinstance(attribute, cached_property):
            vars(attribute)["lock"] = threading.RLock()


serial_blas = _SerialBlas()
if sys.version_info < (3, 12):
    _at_fork(after_in_child=_unlock_cached_properties)


def blas_for(multiplications: int) -> AbstractContextManager[None]:
    """One thread for matrices of a middling size. Waking BLAS's others can take ten times as long as the work."""
    return serial_blas() if 10**5 < multiplications < 10**9 else nullcontext()


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads: results come in order, and only a few items are held at a time.

    BLAS stays limited until this is spent or closed.
    """
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    running: deque[Future[R]] = deque()
    blas = thread_pools("blas")
    with serial_blas(), ThreadPoolExecutor(WORKERS, initializer=lambda: blas.limit(limits=1)) as pool:
        try:
            for item in chain((first.pop(0) for _ in range(2)), rest):
                running.append(pool.submit(work, item))
                if len(running) > WORKERS + 1:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()
