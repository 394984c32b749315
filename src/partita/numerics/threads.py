"""One thread pool, whose workers each keep BLAS to a single thread."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Past eight, memory bandwidth is the limit and more threads only hold more batches.
WORKERS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class _SerialBlas:
    """BLAS's thread count is global, so overlapping passes share one limit and the last one lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


@cache
def _controller() -> Any:
    return ThreadpoolController()


serial_blas = _SerialBlas()


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads: results come in order, and only a few items are held at a time."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    running: deque[Future[R]] = deque()
    with serial_blas(), ThreadPoolExecutor(WORKERS) as pool:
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
