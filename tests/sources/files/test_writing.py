"""Rows that are written back keep their cells."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import partita as pt
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.vocabulary import limits
from tests.helpers import SHARED, close, needs_shared
from tests.sources.files.spss import write_sav

ROWS = pd.DataFrame({"x": [1.5, 2, 4, 7, 8, 9.5], "y": [3.0, 1, 2, 9, 7, 8]})
MAY_2020 = (datetime.date(2020, 5, 1) - datetime.date(1582, 10, 14)).days * 86_400.0
RAW = {"user_missing": True, "disable_datetime_conversion": True}


@pytest.fixture
def model():
    return pt.discriminant(ROWS.assign(g=["low"] * 3 + ["very high"] * 3), "g")


@pytest.fixture
def predict(model, tmp_path):
    def written(data, suffix, **options):
        """The output, with the codes of the warnings in `written.codes`."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", pt.DataWarning)
            pt.predict(model, data, tmp_path / f"out.{suffix}", **options)
        written.codes = [warning.message.code for warning in caught if warning.category is pt.DataWarning]
        return tmp_path / f"out.{suffix}"

    return written


@pytest.fixture
def survey(tmp_path):
    frame = ROWS.assign(
        id=1e6 * np.array([1, 2, 3, 4, 5, 6e6]),
        g=[5, 5, 5, 7, 7, 9.0],
        age=[30, 999, 40, np.nan, 50, 60],
        month=MAY_2020,
        town=["a", "b", "", "a", "X", "b"],
        w=[1, 2, 1, 1, 2, 1.0],
    )
    return write_sav(
        frame,
        tmp_path / "in.sav",
        weight_record=8,
        column_labels={"age": "Age in years"},
        variable_value_labels={"g": {5: "low", 7: "very high", 9: "Refused"}, "age": {999: "Refused"}},
        missing_ranges={"g": [9], "town": ["X"]},
        variable_measure={"g": "ordinal", "age": "scale"},
        variable_format={"month": "MOYR8", "x": "F5.1"},
    )


def as_typed(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


def test_spss_to_text_and_parquet(survey, predict):
    text = as_typed(predict(survey, "csv"))
    assert text.iloc[1, :9].tolist() == ["2", "1", "2000000", "5", "999", "2020-05-01", "b", "2", "low"]
    assert (text["id"][5], text["g"][5], text["town"][4], text["age"][3]) == ("6000000000000", "9", "X", "")
    table = pq.read_table(predict(survey, "parquet"))
    assert table.select(["id", "g", "month"]).schema.types == [pa.int64(), pa.int64(), pa.date32()]
    assert table["age"].to_pylist() == [30, 999, 40, None, 50, 60]


def assert_kept(source, output, read):
    (before, old), (after, new) = read(source, **RAW), read(output, **RAW)
    pd.testing.assert_frame_equal(after[before.columns], before, check_dtype=False)
    for part in ["column_names_to_labels", "variable_value_labels", "missing_ranges", "variable_measure"]:
        assert getattr(old, part).items() <= getattr(new, part).items()
    assert old.original_variable_types.items() <= new.original_variable_types.items()
    return after, new


def test_spss_to_spss(survey, predict):
    output = predict(survey, "sav")
    frame, meta = assert_kept(survey, output, pyreadstat.read_sav)
    assert meta.variable_value_labels["predicted"] == {5: "low", 7: "very high"}
    assert frame["predicted"].tolist() == [5, 5, 5, 7, 7, 7]
    assert all(meta.column_names_to_labels[name] for name in ["predicted", "p_low", "p_very_high"])
    assert open_source(output, FileOptions()).declared.weights == "w"


def test_several_spss_files(survey, predict, tmp_path):
    (tmp_path / "in2.sav").write_bytes(survey.read_bytes())
    assert as_typed(predict(str(tmp_path / "in*.sav"), "csv"))["g"].tolist() == list("555779") * 2


def test_missing_codes_stay_missing_in_the_other_program(survey, predict, tmp_path):
    stata = predict(survey, "dta").rename(tmp_path / "in.dta")
    assert "missing_codes_changed" in predict.codes
    frame, meta = pyreadstat.read_dta(stata, user_missing=True)
    assert frame["g"].tolist() == [5, 5, 5, 7, 7, "a"]
    assert meta.variable_value_labels["g"] == {5: "low", 7: "very high", "a": "Refused"}
    assert pd.read_stata(stata)["month"][0] == pd.Timestamp("2020-05-01")

    assert_kept(stata, predict(stata, "dta"), pyreadstat.read_dta)
    assert as_typed(predict(stata, "csv"))["g"][5] == ".a"
    frame, meta = pyreadstat.read_sav(predict(stata, "sav"))
    assert (frame["g"].isna().sum(), frame["month"][0]) == (1, datetime.date(2020, 5, 1))
    assert "Refused" in meta.variable_value_labels["g"].values()


@needs_shared
@pytest.mark.parametrize(("name", "read"), [("bank.sav", pyreadstat.read_sav), ("hsb2.dta", pyreadstat.read_dta)])
def test_real_files_through_cluster(name, read, run, tmp_path):
    source = SHARED / "untidy" / name
    assert run("cluster", source, "--k", 3, "--output", tmp_path / name)[0] == 0
    frame, meta = assert_kept(source, tmp_path / name, read)
    assert (set(frame["cluster"]), bool(meta.column_names_to_labels["cluster"])) == ({1, 2, 3}, True)


@pytest.mark.parametrize(("suffix", "read"), [("sav", pyreadstat.read_sav), ("dta", pyreadstat.read_dta)])
def test_a_frame_to_a_statistical_file(suffix, read, predict):
    moment = pd.Timestamp("2020-05-01 10:11:12")
    frame = ROWS.assign(
        id=2**60 + np.arange(6),
        size=pd.Categorical([*"SLSLS", None], list("SL"), ordered=True),
        ok=True,
        seen=moment,
        wait=pd.Timedelta(minutes=2),
        essay=["é" * 1500, None, "", "a", "b", "c"],
        **{"2 a": 1, "2_a": 2, "with": 3, "n" * 70: 4},
    )
    got, meta = read(predict(frame, suffix), disable_datetime_conversion=False)
    assert predict.codes == ["names_changed"]
    assert got["id"].tolist() == frame["id"].astype(str).tolist()
    assert (meta.variable_value_labels["size"], got["seen"][0]) == ({1: "S", 2: "L"}, moment)
    assert got["essay"][0] == frame["essay"][0]
    assert meta.column_names[8:11] == ["v_2_a", "v_2_a_2", "v_with"]
    assert meta.column_labels[8:11] == ["2 a", "2_a", "with"]


def test_text_to_spss(write, predict):
    frame, _ = pyreadstat.read_sav(predict(write("x;y;code;n\n1,5;2;007;3\n2,5;1;008;NA\n"), "sav"))
    assert frame["code"].tolist() == ["007", "008"]
    close(frame[["x", "n"]], [[1.5, 3], [2.5, np.nan]])


def test_the_limit_on_rows(model, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HELD_ROWS", limits.HELD_ROWS._replace(most=10))
    with pytest.raises(pt.DataError) as caught:
        pt.predict(model, iter([ROWS, ROWS]), tmp_path / "out.sav")
    assert (caught.value.code, list(tmp_path.iterdir())) == ("too_many_rows_to_write", [])


def test_a_workbook(predict, tmp_path):
    days = [datetime.date(2020, 5, 1), datetime.datetime(2020, 5, 1, 10, 30)] * 3
    frame = ROWS.assign(id=10**6 + np.arange(6), mixed=[10**6, "A1", 2.5, None, True, 10**12], day=days)
    frame.to_excel(tmp_path / "in.xlsx", index=False)
    text = as_typed(predict(tmp_path / "in.xlsx", "csv"))
    assert text["id"][0] == "1000000"
    assert text["mixed"].tolist() == ["1000000", "A1", "2.5", "", "True", "1000000000000"]
    assert text["day"][1] == "2020-05-01 10:30:00"
    assert pq.read_table(predict(tmp_path / "in.xlsx", "parquet"))["id"].type == pa.int64()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "sav"])
@pytest.mark.parametrize("command", ["predict", "cluster"])
def test_signed_and_unsigned_identifiers(suffix, command, run, model, tmp_path):
    ids = [2**60 + i for i in range(11)] + [2**64 - 1]
    ROWS.assign(id=np.array(ids[:6], dtype=np.int64)).to_parquet(tmp_path / "in1.parquet")
    ROWS.assign(id=np.array(ids[6:], dtype=np.uint64)).to_parquet(tmp_path / "in2.parquet")
    model.save(tmp_path / "model")
    start = ["predict", tmp_path / "model"] if command == "predict" else ["cluster", "--exclude", "id"]
    output = tmp_path / f"out.{suffix}"
    assert run(*start, tmp_path / "in*.parquet", "--output", output)[0] == 0
    read = {"csv": as_typed, "parquet": pd.read_parquet, "sav": lambda path: pyreadstat.read_sav(path)[0]}[suffix]
    assert list(map(int, read(output)["id"])) == ids


@pytest.mark.parametrize("index", [pd.Index(list("abcdef"), name="id"), pd.RangeIndex(10, 16, name="id")])
def test_a_named_index_is_written(index, predict, tmp_path):
    frame = ROWS.set_axis(index)
    frame.to_parquet(tmp_path / "in.parquet")
    frame.to_feather(tmp_path / "in.arrow", chunksize=4)
    for data in [frame, [frame[:2], frame[2:]], iter([frame]), pa.table(frame), *sorted(tmp_path.glob("in.*"))]:
        assert pd.read_csv(predict(data, "csv"))["id"].tolist() == index.tolist()


def test_quotes_only_where_needed(write, predict):
    lines = ['x;y;"a;b"', '1,5;2;"one; two"', '2,5;1;"5"" pipe"', '3;1;"up\rdown"', "4;1;plain, simple"]
    for kept in (lines, [lines[0], lines[-1]]):
        written = predict(write("\n".join(kept) + "\n"), "csv", separator=";", decimal=",").read_bytes().decode()
        assert [line.rsplit(";", 4)[0] for line in written.split("\n")[:-1]] == kept
        assert "." not in written


def test_a_stated_missing_code_is_written_as_it_came(write, predict):
    frame = pd.read_parquet(predict(write("x,y\n1.5,2\n-99,1\n"), "parquet", missing_values=-99))
    assert (frame["x"].tolist(), frame["predicted"].isna().tolist()) == ([1.5, -99], [False, True])


def test_types_of_a_frame(predict):
    frame = ROWS.assign(
        size=pd.Categorical([1, 2, 1, 2, 1, None]),
        level=pd.Categorical(list("baabba"), list("ba"), ordered=True),
        month=pd.period_range("2020-01", periods=6, freq="M"),
        day=datetime.date(2020, 5, 1),
        n=pd.array([2**60 + 1, None, 1, 2, 3, 4], dtype="Int64"),
    )
    text = as_typed(predict(frame, "csv"))
    assert text.iloc[0, 2:7].tolist() == ["1", "b", "2020-01", "2020-05-01", str(2**60 + 1)]
    got = pq.read_table(predict(frame, "parquet"))
    assert got["size"].to_pylist() == [1, 2, 1, 2, 1, None]
    assert got["level"].to_pandas().dtype == frame["level"].dtype
    assert got["day"].type == pa.date32()
