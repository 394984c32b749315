"""Files, many levels, sparse tables, and pictures of many rows."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse, stats
from scipy.sparse.linalg import LinearOperator, eigsh

import partita as pt
from benchmarks import data, shapes
from benchmarks.harness import case, duration, measurement, memory, near_floor, race, timed, under


def read_only(query):
    return sum(len(batch) for batch in query.collect_batches())


@case
def large_files():
    rows = pl.from_pandas(data.frame(*shapes.shape(5_000_000, 20, 9)))
    rows = rows.with_columns(pl.col(pl.Float64).round(4), pl.col(pl.Categorical).cast(pl.String))
    with tempfile.TemporaryDirectory() as folder:
        for name, write, scan, most in [
            ("CSV", rows.write_csv, pl.scan_csv, 2),
            ("Parquet", rows.write_parquet, pl.scan_parquet, 2.5),
        ]:
            write(path := Path(folder, f"rows.{name.lower()}"))
            _describe_file(f"describe, {name} of 5M × 30", path, scan, most)


def _describe_file(work, path, scan, most):
    near_floor(
        work,
        "polars, only reading",
        lambda: data.six_tables(pt.describe(path, "g")),
        lambda: read_only(scan(path)),
        most,
    )


@case
def larger_than_memory():
    rows = data.frame(*shapes.shape(1_000_000, 20, 0), text="str")
    for millions in (5, 100):
        _resident(f"manova, {millions}M × 20 in Parquet", rows, millions, "pt.manova(folder, 'g').tests")


@case
def cluster_larger_than_memory():
    """One decimal keeps the output to about a gigabyte."""
    rows = data.frame(*shapes.shape(1_000_000, 20, 0), n_groups=4)
    planted = rows.pop("g").cat.codes.to_numpy()
    rows = (rows + 3 * np.random.default_rng(0).normal(size=(4, rows.shape[1]))[planted]).round(1)
    command = "from partita.cli import main; main(['cluster', folder, '--output', folder + '.parquet'])"
    for millions in (5, 50):
        _resident(f"`partita cluster --output`, {millions}M × 20 in Parquet", rows, millions, command)


@measurement
def _resident(work, rows, millions, statement):
    """A million rows are written once and linked many times, which spares the disk but not the reader."""
    program = (
        f"import sys, time, partita as pt; folder, start = sys.argv[1], time.time(); {statement}; "
        "print(time.time() - start, *(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"
    )
    with tempfile.TemporaryDirectory() as place:
        (folder := Path(place, "rows")).mkdir()
        pl.from_pandas(rows).write_parquet(first := folder / "0.parquet")
        for i in range(1, millions):
            (folder / f"{i}.parquet").hardlink_to(first)
        printed = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, text=True, check=True)
    seconds, kilobytes = map(float, printed.stdout.split()[-2:])
    return under(f"{work}: resident", kilobytes * 1024 / 1e6, 700, "MB", f", {duration(seconds)}")


@case
def exact_tails():
    random = np.random.default_rng(0)
    n_levels, n_groups = shapes.shape(50_000, 50)
    counts = random.poisson(np.outer(random.uniform(0.5, 1.5, n_groups), 1 + 2000 / np.arange(1, n_levels + 1) ** 0.8))
    sizes, totals, n = counts.sum(axis=1, keepdims=True), counts.sum(axis=0), counts.sum()
    is_over = counts * n > sizes * totals

    def ours():
        return pt.describe(counts).levels_by_group["p_one_sided"].to_numpy()[is_over.ravel()]

    race(
        "describe, 50,000 levels × 50 groups",
        "hypergeom.sf alone",
        ours,
        lambda: stats.hypergeom.sf(counts - 1, n, totals, sizes)[is_over],
        1,
        1e-6,
    )


@case
def sparse_ca():
    random = np.random.default_rng(0)
    n_rows, in_a_row, in_a_topic = *shapes.shape(100_000, 20), shapes.rows(800)
    rows, width = np.arange(n_rows * in_a_row) % n_rows, 25 * in_a_topic
    own_topic = rows % 25 * in_a_topic + random.integers(in_a_topic, size=len(rows))
    columns = np.where(
        random.random(len(rows)) < 0.3 + rows % 25 / 100, own_topic, random.integers(width, size=len(rows))
    )
    # Without the columns that nothing fell in.
    used, columns = np.unique(columns, return_inverse=True)
    table = sparse.coo_array((np.ones(len(rows)), (rows, columns))).tocsr()

    def ours():
        result = pt.ca(table, n_axes=10)
        assert result.rows.coordinates.size + result.columns.coordinates.size
        return result.axes["eigenvalue"]

    def bare():
        down, across = (sparse.diags_array(table.sum(axis=axis) ** -0.5) for axis in (1, 0))
        scaled = (down @ table @ across).tocsr()
        gram = LinearOperator((len(used), len(used)), lambda x: scaled.T @ (scaled @ x), dtype=float)
        return eigsh(gram, 11, rng=0)[0][-2::-1]

    race("ca, sparse 100k × 20k, 2M entries, 10 axes", "a bare eigsh", ours, bare, 1)
    memory("the same", ours, 300)


@case
def pictures():
    frame = data.frame(*shapes.shape(1_000_000, 20, 5))
    _fit_and_plot(frame)
    _size_of_report(frame)


@measurement
def _fit_and_plot(frame):
    seconds, _ = timed(lambda: pt.discriminant(frame, "g").plot().figure.canvas.draw(), most=2)
    return under("fit and plot, 1M × 20", seconds, 2, "s")


@measurement
def _size_of_report(frame):
    return under("report of 1M × 25: size", len(pt.analyze(frame, "g").to_html().encode()) / 1e6, 2, "MB")
