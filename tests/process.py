"""The state that a library shares with its host, and ways to run code beside it."""

import multiprocessing
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import matplotlib
from threadpoolctl import threadpool_info

PATIENCE = 120


def thread_counts(user_api="blas"):
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == user_api}


def settings():
    return sys.stdout, sys.stderr, dict(dict.items(matplotlib.rcParams)), list(warnings.filters)


def together(work, count=4):
    start = Barrier(count)

    def run(_):
        start.wait()
        return work()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def in_child(work, *arguments):
    """A child that hangs fails the test."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work, arguments).get(PATIENCE)
