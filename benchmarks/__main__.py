"""python -m benchmarks [CASE ...]"""

import sys
import warnings

from benchmarks import classifying, core, distances, experiments, factors, grid, limits, scale, surveys, tables, wide  # noqa: F401
from benchmarks.harness import CASES

warnings.simplefilter("ignore")
print("| Work | Peer | partita | Peer's | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
# The grid prints a table of its own, so it comes last. The limits take long, so they are run only by name.
for name in sys.argv[1:] or sorted((name for name in CASES if name != "at_limits"), key=lambda name: name == "grid"):
    CASES[name]()
