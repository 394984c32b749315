"""python -m benchmarks [CASE ...]"""

import gc
import sys
import time
import traceback
import warnings

from benchmarks import (  # noqa: F401
    classifying,
    core,
    distances,
    experiments,
    factors,
    features,
    grid,
    limits,
    scale,
    shapes,
    small,
    surveys,
    tables,
    wide,
)
from benchmarks.harness import CASES, run

# These take long, and the last three print tables of their own.
ONLY_BY_NAME = (
    "survey",
    "tabulate",
    "larger_than_memory",
    "cluster_larger_than_memory",
    "grid",
    "features",
    "at_limits",
)

names, failed = sys.argv[1:] or [name for name in CASES if name not in ONLY_BY_NAME], []
if unknown := set(names) - set(CASES):
    sys.exit(f"There is no case {', '.join(unknown)}. The cases are {', '.join(CASES)}.")
warnings.simplefilter("ignore")
# Otherwise the collection before each timing would go through all the peers' modules.
gc.freeze()
print(f"SEED={shapes.SEED}\n")
print("| Work | Peer | partita | Peer's | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
for name in names:
    start = time.perf_counter()
    try:
        run(name)
    except Exception:
        traceback.print_exc()
        failed.append(name)
    print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
if failed:
    sys.exit(f"These cases failed: {', '.join(failed)}.")
