"""python -m benchmarks [CASE ...]"""

import sys
import warnings

from benchmarks import classifying, core, experiments, factors, grid, scale, surveys, tables  # noqa: F401
from benchmarks.harness import CASES

warnings.simplefilter("ignore")
print("| Work | Peer | partita | Peer's | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
# The grid prints a table of its own, so it comes last.
for name in sys.argv[1:] or sorted(CASES, key=lambda name: name == "grid"):
    CASES[name]()
