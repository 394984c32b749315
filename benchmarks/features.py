"""Designs, checks and tables through each interface, on a small and a large table.

Each is one call with options that the command has too, and ends in its printout.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import partita as pt
from benchmarks import data, shapes
from benchmarks.harness import case, duration, timed
from benchmarks.small import python

NUMBERS = [f"x{j}" for j in range(8)]
# The method, its options, and the most rows that it is timed on.
FEATURES = {
    "`manova`, one factor": ("manova", {"by": "g", "variables": NUMBERS}, np.inf),
    "`terms`": ("manova", {"terms": "c0 + g*c1", "variables": NUMBERS}, np.inf),
    "`repeated`": ("manova", {"by": "g", "repeated": "x{time}"}, np.inf),
    '`scale="clr"`': ("manova", {"by": "g", "variables": NUMBERS, "scale": "clr"}, np.inf),
    "`robustness`": ("manova", {"by": "g", "variables": NUMBERS, "robustness": True}, np.inf),
    "`describe`": ("describe", {"by": "g"}, np.inf),
    "`unit`": ("describe", {"by": "g", "unit": "school"}, np.inf),
    "`tabulate`": ("tabulate", {"by": "g"}, np.inf),
    "`cluster`": ("cluster", {}, np.inf),
    "`permanova`": ("permanova", {"by": "g", "variables": NUMBERS}, 2000),
}


def _call(method, rows, robustness=False, **options):
    result = getattr(pt, method)(rows, **options)
    return str(result.robustness() if robustness else result)


def _command(method, path, **options):
    words = []
    for name, value in options.items():
        words += [f"--{name}"] + ([] if value is True else [",".join(value) if isinstance(value, list) else value])
    python("-m", "partita", method, path, *words)


def _interfaces(frame, folder):
    table = pl.from_pandas(frame).with_columns(pl.col(pl.Categorical).cast(pl.String))
    table.write_parquet(parquet := Path(folder, "rows.parquet"))
    table.write_csv(csv := Path(folder, "rows.csv"))
    return [*((_call, rows) for rows in (frame, table, parquet, csv)), (_command, csv)]


@case
def features():
    print("\n| Feature | Rows | pandas | polars | Parquet | CSV | Command |\n|---|---|---|---|---|---|---|")
    for name, (method, options, most) in FEATURES.items():
        for nominal in (200, min(1_000_000, most)):
            frame = data.frame(n_rows := shapes.rows(nominal), len(NUMBERS), 2, n_groups=4).round(4)
            if "unit" in options:
                frame["school"] = np.arange(n_rows) % min(n_rows // 5, 1000)
            with tempfile.TemporaryDirectory() as folder:
                works = [partial(run, method, rows, **options) for run, rows in _interfaces(frame, folder)]
                times = [duration(timed(work, 0.15, 3, settle=0)[0]) for work in works]
            print(f"| {name} | {nominal:,} | {' | '.join(times)} |", flush=True)
