"""Every method through every interface, at three sizes, plain and with weights and missing values.

Each cell is a time and, in brackets, its multiple of the floor: one XᵀX of the numeric columns for data in memory,
a bare polars read for a file, and that plus Python's start with pandas for the command.
Set ROWS to choose the sizes, as in ROWS="150 100000".
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import partita as pt
from benchmarks import data, shapes
from benchmarks.harness import case, duration, near_floor, timed
from benchmarks.scale import read_only
from benchmarks.small import python

N_NUMERIC, N_CATEGORICAL = 8, 3
METHODS = {
    "manova": lambda rows, by, **options: pt.manova(rows, by, **options).tests,
    "discriminant": lambda rows, by, **options: pt.discriminant(rows, by, **options).axes,
    "describe": lambda rows, by, **options: data.six_tables(pt.describe(rows, by, **options)),
    "analyze": lambda rows, by, **options: str(pt.analyze(rows, by, **options)),
    "summarize": pt.summarize,
    "ca": lambda rows, by, **options: pt.ca(rows, by, "c0", **options).rows.coordinates,
    "pca": lambda rows, by, **options: pt.pca(rows, **options).axes,
    "mca": lambda rows, by, **options: pt.mca(rows, **options).axes,
    "famd": lambda rows, by, **options: pt.famd(rows, **options).axes,
    "describe-column": lambda rows, by, **options: pt.describe_column(rows, "x0", **options).levels,
    "cluster": lambda rows, by, **options: pt.cluster(rows, 4, **options).clusters,
}
INTERFACES = ["NumPy", "category", "str", "object", "polars", "CSV", "Parquet", "command"]


def _rows(n_rows, is_messy):
    frame = data.frame(n_rows, N_NUMERIC, N_CATEGORICAL, n_groups=4).round(4)
    return _with_weights_and_gaps(frame) if is_messy else frame


def _with_weights_and_gaps(frame):
    random = np.random.default_rng(0)
    gapped = {name: frame[name].mask(random.random(len(frame)) < 0.02) for name in frame.columns[1:]}
    return frame.assign(**gapped, w=random.lognormal(0, 0.5, len(frame)).round(3))


def _command(name, path, options):
    words = {
        "ca": ["--rows", "g", "--columns", "c0"],
        "describe-column": ["--column", "x0"],
        "cluster": ["-k", 4],
        "summarize": ["--by", "g", "--save", path.with_suffix(".partita")],
    }.get(name, [] if name in ("pca", "mca", "famd") else ["--by", "g"])
    python("-m", "partita", name, path, *words, *["--weights", "w"] * bool(options))


def _column(interface, frame, folder):
    """The floor's time, and the work of each method."""
    options, numbers = {"weights": "w"} if "w" in frame else {}, frame.filter(regex=r"^x")
    if interface in ("CSV", "Parquet", "command"):
        rows = Path(folder, "rows.parquet" if interface == "Parquet" else "rows.csv")
        table = pl.from_pandas(frame).with_columns(pl.col(pl.Categorical).cast(pl.String))
        (table.write_parquet if interface == "Parquet" else table.write_csv)(rows)
        floor = timed(lambda: read_only((pl.scan_parquet if interface == "Parquet" else pl.scan_csv)(rows)), 0.5)[0]
        if interface == "command":
            return floor + timed(lambda: python("-c", "import pandas"), 1)[0], {
                name: partial(_command, name, rows, options) for name in METHODS
            }
        return floor, {name: partial(method, rows, "g", **options) for name, method in METHODS.items()}
    values = np.ascontiguousarray(numbers)
    floor = timed(lambda: values.T @ values, 0.2)[0]
    if interface == "NumPy":
        options, groups = {"weights": frame["w"].to_numpy()} if options else {}, frame["g"].cat.codes.to_numpy()
        return floor, {
            name: partial(method, values, groups, **options)
            for name, method in METHODS.items()
            if name not in ("ca", "mca")
        }
    rows = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str" if interface == "polars" else interface))
    rows = pl.from_pandas(rows) if interface == "polars" else rows
    return floor, {name: partial(method, rows, "g", **options) for name, method in METHODS.items()}


@case
def grid():
    for n_rows in map(int, os.environ.get("ROWS", "150 100000 10000000").split()):
        for is_messy in (False, True):
            frame, columns = _rows(n_rows, is_messy), []
            with tempfile.TemporaryDirectory() as folder:
                for interface in INTERFACES:
                    floor, works = _column(interface, frame, folder)
                    times = {name: timed(work, 0.15, 5, settle=0)[0] for name, work in works.items()}
                    columns.append(
                        {name: f"{duration(seconds)} ({seconds / floor:,.1f})" for name, seconds in times.items()}
                    )
            print(f"\n{n_rows:,} rows{', with weights and missing values' * is_messy}\n")
            print(f"| | {' | '.join(INTERFACES)} |\n{'|---' * (len(INTERFACES) + 1)}|")
            for name in METHODS:
                print(f"| {name} | {' | '.join(column.get(name, '') for column in columns)} |", flush=True)


@case
def growth():
    large = _rows(shapes.rows(10_000_000), is_messy=True)
    small = large.iloc[: len(large) // 10]
    for name in ("analyze", "famd", "cluster"):
        at = partial(METHODS[name], by="g", weights="w")
        near_floor(f"{name}, 10M rows", "itself on 1M rows", partial(at, large), partial(at, small), 12)


@case
def weights_and_gaps():
    plain = data.frame(*shapes.shape(10_000_000, N_NUMERIC, N_CATEGORICAL), n_groups=4)
    messy = _with_weights_and_gaps(plain)
    for name in ("manova", "discriminant", "describe", "pca"):
        at = partial(METHODS[name], by="g")
        work = f"{name}, 10M rows, with weights and 2 % missing"
        near_floor(work, "the same call without them", partial(at, messy, weights="w"), partial(at, plain), 2)


@case
def describe_column():
    frame = data.frame(*shapes.shape(10_000_000, N_NUMERIC, N_CATEGORICAL), n_groups=4)
    ours, floor = (partial(METHODS[name], frame, "g") for name in ("describe-column", "describe"))
    near_floor("describe_column, 10M rows", "describe", ours, floor, 1.5)
