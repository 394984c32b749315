"""Timing, checking and printing.

A case is run on several shapes, which it draws from `shapes`. Each of its measurements becomes one line of the table:
that of the shape with the median ratio.
"""

import gc
import time
import tracemalloc
from functools import wraps
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks import shapes

CASES = {}
N_SHAPES = 3
SLOW = 3.0
"""Work that takes more seconds than this is timed once, on one shape."""


class Reading(NamedTuple):
    ratio: float
    cells: tuple[str, ...]
    """The line of the table, up to its target."""
    is_met: bool
    is_final: bool
    """Whether to do without further shapes."""


# The readings of the running case: a list for each of its measurements, and those not yet reached on this shape.
_lines, _waiting = [], []


def case(function):
    CASES[function.__name__] = function
    return function


def run(name):
    shapes.start(name)
    _lines.clear()
    try:
        for _ in range(N_SHAPES):
            _waiting[:] = _lines
            CASES[name]()
            if all(readings[-1].is_final for readings in _lines):
                break
    finally:
        for readings in filter(None, _lines):
            # Where there is no middle one, a miss comes before a hit.
            ordered = sorted(readings)
            median = min(ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2], key=lambda one: one.is_met)
            print(f"| {' | '.join(median.cells)} | {'yes' if median.is_met else 'MISSED'} |", flush=True)


def measurement(measure):
    """Keep what the function reads, and pass over it on later shapes once a reading is final."""

    @wraps(measure)
    def kept(*arguments, **named):
        if not _waiting:
            _lines.append([])
        readings = _waiting.pop(0) if _waiting else _lines[-1]
        if not (readings and readings[-1].is_final):
            readings.append(measure(*arguments, **named))

    return kept


def timed(work, budget=0.7, most=15, settle=0.3):
    """The best time over repeats that fit the budget, and the work's value."""
    best, spent = np.inf, 0.0
    # BLAS threads spin for a while after the previous work, whichever side did it.
    time.sleep(settle)
    for repeat in range(most):
        value = None
        gc.collect()
        start = time.perf_counter()
        value = work()
        seconds = time.perf_counter() - start
        best, spent = min(best, seconds), spent + seconds
        if spent > budget and (repeat or seconds > SLOW):
            break
    return best, value


def extra_megabytes(work):
    """The peak of what NumPy, Python and Arrow allocate during the work."""
    usual = pa.default_memory_pool()
    _POOLS.append(pa.proxy_memory_pool(usual))
    pa.set_memory_pool(_POOLS[-1])
    tracemalloc.start()
    try:
        work()
        return (tracemalloc.get_traced_memory()[1] + _POOLS[-1].max_memory()) / 1e6
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(usual)


# A pool must outlive every buffer taken from it.
_POOLS = []


def agree(ours, theirs, rtol=1e-8):
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=rtol, atol=rtol / 100)


def duration(seconds):
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _of_times(work, peer, ours, theirs, ratio, result, target, is_met):
    is_slow = max(ours, theirs) > SLOW
    cells = work, peer, duration(ours), duration(theirs), result + ", timed once" * is_slow, target
    return Reading(ratio, cells, is_met, is_slow)


def faster(work, peer, our_time, their_time, target):
    ratio = their_time / our_time
    return _of_times(work, peer, our_time, their_time, ratio, f"{ratio:.1f}×", f"{target:g}×", ratio >= target)


@measurement
def race(work, peer, ours, theirs, target, rtol=1e-8, check=None):
    """Time both sides and check that they agree, to `rtol` or by a `check` of the two values.

    `theirs` may be several rivals, of which the fastest counts.
    """
    our_time, our_value = timed(ours)
    if isinstance(theirs, list):
        theirs = min(theirs, key=lambda rival: timed(rival, most=1, settle=0)[0])
    their_time, their_value = timed(theirs)
    if check:
        check(our_value, their_value)
    elif rtol is not None:
        agree(our_value, their_value, rtol)
    return faster(work, peer, our_time, their_time, target)


@measurement
def near_floor(work, floor_name, ours, floor, most):
    """For work that no peer does: its time as a multiple of a cost that it cannot avoid."""
    our_time, floor_time = timed(ours)[0], timed(floor)[0]
    ratio = our_time / floor_time
    return _of_times(
        work, floor_name, our_time, floor_time, ratio, f"{ratio:.2f}× the time", f"at most {most:g}×", ratio <= most
    )


def under(work, amount, limit, unit, remark=""):
    """A reading that has a limit and no peer. One shape is enough for it."""
    cells = work, "", f"{amount:.3g} {unit}{remark}", "", "", f"under {limit:.3g} {unit}"
    return Reading(amount / limit, cells, amount < limit, is_final=True)


@measurement
def memory(work, ours, limit):
    return under(f"{work}: extra memory", extra_megabytes(ours), limit, "MB")
