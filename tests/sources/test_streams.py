"""Data that arrive in pieces give the results of the whole frame."""

import io
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import partita as pt
from partita.numerics import threads
from tests.helpers import close, mixed, pieces, refused, same_analysis, warned

FRAME = mixed(0, 12_000, gaps=0.05).sort_values("g", ignore_index=True)


def several_files(folder, suffix):
    for i, part in enumerate(pieces(FRAME, 10, 10, 7000)):
        getattr(part, f"to_{suffix}")(folder / f"part-{i}.{suffix}", index=False)
    return str(folder / f"*.{suffix}")


def partitioned(folder):
    FRAME.to_parquet(folder / "rows", partition_cols=["g"])
    (folder / "rows" / "_SUCCESS").touch()
    return folder / "rows"


SOURCES = {
    "glob of text files": lambda folder: several_files(folder, "csv"),
    "glob of Parquet files": lambda folder: several_files(folder, "parquet"),
    "partitioned folder": partitioned,
    "polars query": lambda folder: pl.scan_parquet(several_files(folder, "parquet")),
    "DuckDB relation": lambda folder: duckdb.connect().from_arrow(pa.Table.from_pandas(FRAME)),
    "Arrow reader": lambda folder: pa.Table.from_pandas(FRAME).to_reader(1000),
    "list of frames": lambda folder: [FRAME[:5], pl.from_pandas(FRAME[5:9000]), pa.Table.from_pandas(FRAME[9000:])],
    "pandas reader": lambda folder: pd.read_csv(
        io.StringIO(FRAME.to_csv(index=False)), chunksize=5000, float_precision="round_trip"
    ),
    "overlapping globs": lambda folder: [several_files(folder, "csv"), folder / "part-0.csv"],
    "generator": lambda folder: (part for part in pieces(FRAME, 0, 3, 11_999)),
}


@pytest.mark.parametrize("name", SOURCES)
def test_equal_to_the_frame(name, tmp_path):
    wanted = pt.analyze(FRAME, "g", variables=list(FRAME.columns[:5]))
    same_analysis(pt.analyze(SOURCES[name](tmp_path), "g"), wanted, rtol=1e-10)


def test_a_level_a_wider_type_or_a_first_value_in_the_last_batch():
    def batch(seed, **changes):
        random = np.random.default_rng(seed)
        columns = {
            "g": random.integers(2, size=150_000),
            "x": random.integers(50, size=150_000),
            "y": random.normal(size=150_000),
        }
        return pd.DataFrame(columns).assign(c=random.choice(["a", "b"], 150_000)).assign(**changes)

    last = batch(
        2,
        g=lambda rows: rows["g"] * 2.0,
        x=lambda rows: rows["x"] + 0.75,
        c=lambda rows: rows["c"].replace("a", "new").astype("category"),
    )
    batches = [batch(0), batch(1), last]
    same_analysis(pt.analyze(iter(batches), "g"), pt.analyze(pd.concat(batches), "g"))
    late = [batch(0, z=None), batch(1, z=None), batch(2, z=lambda rows: rows["y"] ** 2)]
    assert pt.describe(late, "g").numeric_by_group.query("variable == 'z'")["n"].sum() == 150_000


def test_a_spent_iterator_and_a_lacking_column_are_refused():
    batches = iter([FRAME])
    pt.manova(batches, "g")
    with refused("no_frames"):
        pt.manova(batches, "g")
    with refused("part_lacks_columns", names=["y"]):
        pt.manova([FRAME, FRAME.drop(columns="y")], "g")


def test_only_the_columns_needed_are_read():
    rows_read = []

    def costly(values):
        rows_read.append(len(values))
        return values

    query = (
        pl.from_pandas(FRAME)
        .lazy()
        .with_columns(extra=pl.col("x").map_batches(costly, pl.Float64, is_elementwise=True))
    )
    assert pt.manova(query, "g", variables=["x", "y"]).n > 10_000
    assert sum(rows_read) < len(FRAME)


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    # With several workers the peak depends on how many happen to overlap, which a short pass leaves to chance.
    monkeypatch.setattr(threads, "WORKERS", 1)

    def peak(n_batches):
        batches = (np.random.default_rng(i).integers(3, size=(50_000, 8)) * 1.5 for i in range(n_batches))
        tracemalloc.start()
        pt.describe(batches, "x0")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(100) < 1.5 * peak(10)


def test_scores_of_a_stream(tmp_path):
    result = pt.discriminant(FRAME, "g")
    with warned("unscored_rows", count=FRAME[["x", "y", "z"]].isna().any(axis=1).sum()):
        close(result.transform(several_files(tmp_path, "csv")), result.transform(FRAME))
