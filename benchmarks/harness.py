"""Timing, checking and printing."""

import gc
import time
import tracemalloc

import numpy as np
import pyarrow as pa

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def timed(work, budget=3.0, most=9, settle=0.3):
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
        if spent > budget and (repeat or seconds > 2 * budget):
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


def line(work, peer, ours, theirs, result, target, is_met):
    print(
        f"| {work} | {peer} | {ours} | {theirs} | {result} | {target} | {'yes' if is_met else 'MISSED'} |", flush=True
    )


def race(work, peer, ours, theirs, target, rtol=1e-8):
    """Time both sides and check that they agree. `theirs` may be several rivals, of which the fastest counts."""
    our_time, our_value = timed(ours)
    their_time, their_value = min((timed(rival) for rival in np.atleast_1d(theirs)), key=lambda run: run[0])
    if rtol is not None:
        agree(our_value, their_value, rtol)
    ratio = their_time / our_time
    line(work, peer, duration(our_time), duration(their_time), f"{ratio:.1f}×", f"{target:g}×", ratio >= target)


def memory(work, ours, limit):
    used = extra_megabytes(ours)
    line(f"{work}: extra memory", "", f"{used:.0f} MB", "", "", f"under {limit:.0f} MB", used < limit)


def near_floor(work, floor_name, ours, floor, most):
    """For work that no peer does: its time as a multiple of a cost that it cannot avoid."""
    our_time, floor_time = timed(ours)[0], timed(floor)[0]
    ratio = our_time / floor_time
    line(
        work,
        floor_name,
        duration(our_time),
        duration(floor_time),
        f"{ratio:.2f}× the time",
        f"at most {most:g}×",
        ratio <= most,
    )
