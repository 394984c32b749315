"""A text file with more columns than rows gives the same as a matrix as it does a column at a time."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.sources.files import delimited
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_wide
from partita.vocabulary import limits
from tests.helpers import close, refused, same_frame

N_ROWS, WIDTH = 120, 210


def awkward():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.poisson(40, (N_ROWS, WIDTH))).add_prefix("x")
    frame["x50"] = random.normal(size=N_ROWS).round(2)
    frame["x51"] = np.where(np.arange(N_ROWS) == 110, None, frame["x51"])
    frame["x52"] = np.where(np.arange(N_ROWS) == 111, "007", frame["x52"])
    frame["x53"], frame["x54"], frame["x55"] = None, 3, np.arange(N_ROWS) + 1
    frame["x56"] = random.choice(["EU", "NA"], N_ROWS)
    frame["x57"], frame["x58"] = np.arange(N_ROWS) % 3, random.normal(size=N_ROWS) * 1e-9
    frame["x60"] += 30 * frame["x57"]
    return frame.assign(g=frame["x57"].map("group {}".format))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 2**12)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2**13)


@pytest.mark.parametrize(
    ("name", "writing", "options"),
    [
        ("a.csv", {"na_rep": "NA"}, {"by": "g"}),
        ("a.tsv.gz", {"sep": "\t"}, {"by": "x57", "categorical": "x70", "missing_values": ["41"]}),
        ("a.csv", {"sep": ";", "decimal": ","}, {"by": "g", "weights": "x71"}),
    ],
)
def test_the_matrix_gives_the_roles_and_figures_of_the_columns(tmp_path, monkeypatch, name, writing, options):
    awkward().to_csv(path := tmp_path / name, index=False, **writing)
    assert {"x50", "x58", "x100"} <= open_wide(path, FileOptions()).head.columns.position.keys()
    got = pt.describe(path, **options)
    monkeypatch.setattr(limits, "MOST_CELLS_OF_WIDE_TEXT", 0)
    wanted = pt.describe(path, **options)
    assert got.schema == wanted.schema
    assert got.notes == wanted.notes
    for table in ("numeric_by_group", "levels_by_group", "markers"):
        same_frame(getattr(got, table), getattr(wanted, table))


def test_thousands_of_columns_have_the_means_that_pandas_finds(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(10**6, size=(12, 2100))).add_prefix("x")
    frame.assign(g=list("ab") * 6).to_csv(path := tmp_path / "a.csv", index=False)
    result = pt.describe(path, "g")
    close(result.numeric_by_group["mean"], frame.groupby(list("ab") * 6).mean().to_numpy().ravel())
    with refused("output_is_input"):
        result.to_json(path)


def test_an_odd_cell_is_cited_by_its_line(tmp_path):
    frame = awkward().astype({"x50": object})
    frame.loc[100, "x50"] = "1.2.3"
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(pt.DataError, match="102"):
        pt.describe(path, "g")
