"""python -m benchmarks [CASE ...]"""

import sys
import warnings

from benchmarks import core  # noqa: F401
from benchmarks.harness import CASES

warnings.simplefilter("ignore")
print("| Work | Peer | partita | Peer's | Ratio | Target | Met |\n|---|---|---|---|---|---|---|")
for name in sys.argv[1:] or CASES:
    CASES[name]()
