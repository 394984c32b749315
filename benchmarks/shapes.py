"""Sizes drawn at random, so that no code can be tuned to one shape.

SEED repeats the shapes of an earlier run. SCALE=0.01 shrinks the rows, to check the cases and not to time them.
"""

import os
import random

SEED = int(os.environ.get("SEED", random.randrange(10**6)))
SCALE = float(os.environ.get("SCALE", "1"))
_random = random.Random(SEED)


def start(case_name):
    """A case gets the same shapes from a seed, whichever others are run."""
    _random.seed(f"{SEED} {case_name}")


def about(nominal):
    """A whole number within a fifth of the nominal one."""
    return _random.randint(nominal - nominal // 5, nominal + nominal // 5)


def rows(nominal):
    return about(max(round(nominal * SCALE), min(nominal, 500)))


def shape(n_rows, *other_sizes):
    return rows(n_rows), *map(about, other_sizes)
