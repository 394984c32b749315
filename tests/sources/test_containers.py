"""One answer from every container: saved indexes, declared orders, wide integers and odd types."""

import datetime
import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import partita as pt
from partita import estimators
from partita.rows.batch import Coded
from partita.sources.columns import as_numbers, concatenate, from_pandas
from tests.helpers import close, mixed

LEVELS = ["low", "mid", "high"]
LONG = [10**17 + 1, 10**17 + 2, 10**17 + 300]
X = np.random.default_rng(0).normal(size=30)


def groups(data, by="g"):
    return pt.manova(data, by).counts.index.tolist()


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (pd.Categorical(["high", None, "low"], LEVELS, ordered=True), [3, np.nan, 1]),
        (pd.Categorical([10, None, 2.5], [10, 2.5], ordered=True), [10, np.nan, 2.5]),
        (pd.to_timedelta(["90s", None, "1D"]), [90, np.nan, 86_400]),
        (np.array([datetime.timedelta(hours=1), None], dtype=object), [3600, np.nan]),
        (pd.to_datetime(["1970-01-02 12:00", None]), [1.5, np.nan]),
        (pd.to_datetime(["1970-01-02 12:00", None], utc=True), [1.5, np.nan]),
        (np.array([datetime.date(1969, 12, 31), None]), [-1, np.nan]),
        (pd.PeriodIndex(["1970-02", None], freq="M"), [31, np.nan]),
        (np.array([datetime.time(0, 1), None]), [60, np.nan]),
        (np.array([True, False]), [1, 0]),
        (pd.array([True, None, False]), [1, np.nan, 0]),
        (pd.Categorical(LEVELS), None),
        (LEVELS, None),
    ],
)
def test_columns_as_numbers(values, numbers):
    series = pd.Series(values)
    for column in (from_pandas(series), pa.array(series)):
        for whole, times in [(column, 1), (concatenate([column[:1], column[1:], column]), 2)]:
            assert as_numbers(whole) is None if numbers is None else close(as_numbers(whole), numbers * times) is None


def test_pieces_may_give_one_label_different_codes():
    pieces = [Coded(np.array([0, 1]), ["no", "yes"], codes, codes) for codes in ([0, 1], [2, 1])]
    close(as_numbers(concatenate(pieces)), [0, 1, 2, 1])


def test_durations_are_numbers():
    frame = pd.DataFrame({"wait": pd.to_timedelta(X.round(3), unit="s"), "g": LEVELS * 10})
    duckdb = pytest.importorskip("duckdb")
    for data in (frame, pa.table(frame), duckdb.from_arrow(pa.table(frame))):
        close(pt.manova(data, "g").means, pt.manova(frame.assign(wait=X.round(3)), "g").means, atol=1e-5)


def test_declared_orders():
    duckdb, dd = pytest.importorskip("duckdb"), pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"x": X, "g": pd.Categorical(LEVELS * 10, LEVELS, ordered=True)})
    table, unknown = pa.table(frame), dd.from_pandas(frame, 3)
    unknown["g"] = unknown["g"].cat.as_unknown()
    assert not unknown["g"].cat.known
    relation = duckdb.from_arrow(table).project("x, g::ENUM('low', 'mid', 'high') as g")
    for data in (table, table.to_reader(), table.to_pandas(types_mapper=pd.ArrowDtype), relation, unknown):
        assert groups(data) == LEVELS


def test_unknown_categories_of_integers_stay_categories():
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"x": X, "g": LEVELS * 10, "zone": np.arange(30) // 6})
    lazy = dd.from_pandas(frame, 3).astype({"zone": "category"})
    assert not lazy["zone"].cat.known
    assert pt.describe(lazy, "g").schema.categorical == ("zone",)


@pytest.mark.parametrize("kind", ["decimal", "Int128"])
def test_long_integers_as_groups(kind, tmp_path):
    if kind == "decimal":
        data = pa.table({"x": X, "g": pa.array(map(Decimal, LONG * 10), pa.decimal128(38, 0))})
    else:
        pl = pytest.importorskip("polars")
        data = pl.DataFrame({"x": X, "g": pl.Series(LONG * 10, dtype=pl.Int128)})
        assert groups(data.lazy()) == groups(data.select("x"), data["g"]) == LONG
    assert groups(data) == LONG
    result = pt.describe(data, "g")
    result.to_excel(tmp_path / "out.xlsx")
    assert set(pd.read_excel(tmp_path / "out.xlsx", "numeric_by_group", dtype=str, engine="openpyxl")["group"]) == set(
        map(str, LONG)
    )
    lines = json.loads(result.to_json(), parse_int=float)["numeric_by_group"]
    assert {int(line["group"]) for line in lines} == set(LONG)


def test_periods_as_groups(tmp_path):
    frame = pd.DataFrame({"x": X, "g": pd.period_range("2020-01", periods=3, freq="M").repeat(10)})
    frame.to_parquet(tmp_path / "a.parquet")
    for data in (frame, pa.table(frame), tmp_path / "a.parquet"):
        assert groups(data) == ["2020-01", "2020-02", "2020-03"]
    assert groups(frame[["x"]], frame["g"]) == groups(frame[["x"]], pd.PeriodIndex(frame["g"])) == groups(frame)
    # In a new process, pandas has not yet told Arrow of its types.
    command = [sys.executable, "-m", "partita", "describe", tmp_path / "a.parquet", "--by", "g", "--json"]
    assert "2020-03" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_big_endian_numbers():
    codes = np.array([1, 70_000, 3] * 10, dtype=">i4")
    frame = pd.DataFrame({"x": X.astype(">f8"), "g": codes})
    assert not frame["g"].dtype.isnative
    assert groups(frame) == groups(X.astype(">f8"), codes) == groups(frame.to_records(index=False)) == [1, 3, 70_000]


def test_a_column_of_a_multiindex_as_groups():
    frame = pd.DataFrame({("size", "x"): X, ("key", "g"): LEVELS * 10})
    assert groups(frame, frame["key", "g"]) == sorted(LEVELS)


@pytest.mark.parametrize("name", [None, "site"])
def test_a_saved_index_is_no_variable(name, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"x": X, "g": np.repeat(LEVELS, 10)}, pd.Index(np.arange(30) // 5, name=name))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_feather(tmp_path / "a.arrow")
    dd.from_pandas(frame, 2).to_parquet(tmp_path / "dask")
    table = pa.table(frame)
    assert table.num_columns == 3
    for data in (*tmp_path.iterdir(), table, table.to_reader(), [table[:9], table[9:]]):
        result = pt.manova(data, "g")
        assert list(result.schema.set_aside.values()) == [pt.Reason.SAVED_INDEX]
        close(result.tests["p_value"], pt.manova(frame, "g").tests["p_value"])
    if name:
        assert groups(tmp_path / "a.parquet", name) == groups(table, name) == list(range(6))


def test_a_saved_range_is_read_with_every_row_group(tmp_path):
    frame = pd.DataFrame({"x": np.arange(9000.0)}, pd.RangeIndex(5, 18_005, 2, name="id"))
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=2500)
    assert pq.read_schema(tmp_path / "a.parquet").names == ["x"]
    assert pt.read(tmp_path / "a.parquet")["id"].tolist() == frame.index.tolist()
    assert pt.describe_column(tmp_path / "a.parquet", "x", variables=["x", "id"]).n == 9000


ESTIMATORS = [
    estimators.DiscriminantAnalysis,
    estimators.PrincipalComponentAnalysis,
    estimators.MixedDataAnalysis,
    estimators.CorrespondenceAnalysis,
]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_estimators_take_columns_by_position(kind):
    random, y = np.random.default_rng(0), np.arange(60) % 3
    values = random.random((60, 12)) + np.eye(12)[y + 2]
    frame = pd.DataFrame(values, columns=sorted(f"x{j}" for j in range(12)))
    wanted = kind().fit(values, y).transform(values)
    for data in (frame, pa.table(frame)):
        close(kind().fit(data, y).transform(data), wanted, atol=1e-9)
    with pytest.warns(UserWarning, match="feature names"):
        close(kind().fit(frame, y).transform(values), wanted, atol=1e-9)


def test_estimators_take_weights_by_position():
    frame, weights = mixed(0).sample(frac=1, random_state=0), np.arange(1.0, 121)
    first, second = (estimators.MixedDataAnalysis().fit(frame, sample_weight=w) for w in (weights, pd.Series(weights)))
    close(first.transform(frame), second.transform(frame))
