"""Which files a path stands for, and what each holds."""

import pandas as pd
import pyarrow as pa
import pytest

import partita as pt

ROWS = pd.DataFrame({"k": ["a", "b"] * 30, "x": [i % 7 + 0.5 for i in range(60)]})


def save(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    ROWS.to_parquet(path)


def code_of(data):
    with pytest.raises(pt.DataError) as raised:
        pt.describe(data, "k")
    return raised.value.code


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/00001-a.metadata.json", ".hoodie/hoodie.properties"])
def test_a_table_with_versions_is_refused(tmp_path, log):
    for name in ["data/old.parquet", "data/new.parquet", log]:
        save(tmp_path / "table" / name)
    for pattern in ["", "table", "table/data", "table/**/*.parquet"]:
        assert code_of(tmp_path / pattern) == "versioned_table"
    assert pt.describe(tmp_path / "table/data/new.parquet", "k").n == 60


@pytest.mark.parametrize("pattern", ["", "*", "**", "**/*.parquet"])
@pytest.mark.parametrize("target", ["outside", "table/g=a"])
def test_a_linked_partition_is_followed_but_no_loop(tmp_path, pattern, target):
    for folder in ["table/g=a", "table/g=b", "outside"]:
        save(tmp_path / folder / "0.parquet")
    (tmp_path / "table/g=c").symlink_to(tmp_path / target)
    (tmp_path / "table/g=a/up").symlink_to(tmp_path / "table")
    (tmp_path / "table/g=b/further").symlink_to(tmp_path)
    assert pt.describe(tmp_path / "table" / pattern, "g").counts.to_dict() == {"a": 60, "b": 60, "c": 60}


@pytest.mark.parametrize("target", ["gone", "g=b"])
def test_a_broken_link_is_refused(tmp_path, target):
    save(tmp_path / "g=a/0.parquet")
    (tmp_path / "g=b").symlink_to(tmp_path / target)
    assert code_of(tmp_path) == code_of(tmp_path / "g=b") == "unreadable"


def test_a_second_name_for_a_folder_adds_no_rows(tmp_path):
    save(tmp_path / "2024/0.parquet")
    (tmp_path / "latest").symlink_to(tmp_path / "2024")
    assert pt.describe(tmp_path, "k").n == 60


@pytest.mark.parametrize("litter", ["_SUCCESS", "Thumbs.db", "~$a.xlsx"])
def test_litter_beside_the_data(tmp_path, write, litter):
    write(b"\0\1", litter)
    for name in ["a.csv", "b.csv"]:
        write(ROWS.to_csv(index=False), name)
    for data in [tmp_path, tmp_path / "*", sorted(map(str, tmp_path.iterdir()))]:
        assert pt.describe(data, "k").n == 120


def test_a_glob_keeps_data_whose_name_starts_with_an_underscore(tmp_path):
    for name in ["_a.parquet", "b.parquet"]:
        save(tmp_path / name)
    assert pt.describe(tmp_path / "*.parquet", "k").n == 120


def test_partitions_whose_name_starts_with_an_underscore(tmp_path):
    for folder in ["_g=a", "_g=b", "_temporary"]:
        save(tmp_path / folder / "0.parquet")
    assert pt.describe(tmp_path, "_g").counts.to_dict() == {"a": 60, "b": 60}


@pytest.mark.parametrize("name", ["PAR1", "ARROW1", "BZh9"])
def test_a_first_column_named_like_a_format(write, name):
    assert pt.describe(write(ROWS.to_csv(index=False, header=[name, "x"])), name).n == 60


@pytest.mark.parametrize("name", ["rows.csv.gz", "rows.csv"])
@pytest.mark.parametrize("compression", [None, "gzip", "bz2", "zstd", "lz4"])
def test_the_content_says_how_text_is_compressed(tmp_path, name, compression):
    with pa.output_stream(tmp_path / name, compression) as file:
        file.write(ROWS.to_csv(index=False).encode())
    assert pt.describe(tmp_path / name, "k").n == 60
