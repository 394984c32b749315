"""Delimited text as programs save it."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from tests.helpers import BODY, HEADER, at_line, mixed, refused, same_analysis, same_frame

dialects = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "thousands": st.sampled_from(["", "mark", " ", "\u202f", "'"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "gap": st.sampled_from(["", "NA", "n/a", ".", "#N/A"]),
        "title": st.booleans(),
        "blank_rows": st.booleans(),
        "padding": st.sampled_from(["", " "]),
        "trailing": st.booleans(),
        "gzip": st.booleans(),
    }
)
LOCALES = {
    "Excel": {"index": False, "lineterminator": "\r\n", "encoding": "utf-8-sig"},
    "R": {"na_rep": "NA", "quoting": csv.QUOTE_NONNUMERIC},
    "R write.table": {"na_rep": "NA", "sep": " ", "index_label": False},
    "French": {"index": False, "sep": ";", "decimal": ",", "encoding": "cp1252"},
    "German Unicode text": {"index": False, "sep": "\t", "decimal": ",", "encoding": "utf-16"},
}


def saved(frame, d):
    thousands = {"mark": ".,".replace(d["decimal"], "")}.get(d["thousands"], d["thousands"])
    thousands = "\xa0" if thousands == "\u202f" and d["encoding"] == "cp1252" else thousands

    def cell(value):
        if isinstance(value, float):
            text = f"{value:,.2f}".translate({ord(","): thousands, ord("."): d["decimal"]})
            value = d["gap"] if np.isnan(value) else text
        return d["padding"] + value + d["padding"]

    rows = [[cell(value) for value in row] + [""] * d["trailing"] for row in [frame.columns, *frame.to_numpy()]]
    if d["blank_rows"]:
        rows[5:5] = [[], [""] * len(rows[0])]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=d["separator"], quoting=d["quoting"], lineterminator=d["line_end"])
    writer.writerows([["Field survey, spring"], []] * d["title"] + rows)
    content = text.getvalue().encode(d["encoding"])
    return gzip.compress(content, mtime=0) if d["gzip"] else content


@given(st.integers(0, 1000), dialects, st.sampled_from([12, 900]))
def test_any_dialect_reads_back_the_same(small_blocks, write, seed, dialect, n_rows):
    random = np.random.default_rng(seed)
    values = (random.normal(size=(n_rows, 2)) * [3, 1e5]).round(2)
    frame = pd.DataFrame(values, columns=["größe", "price"]).mask(random.random((n_rows, 2)) < 0.1)
    frame.insert(0, "site", random.choice(["Évry", "a, b", 'say "x"', "c;d"], n_rows))
    same_frame(pt.read(write(saved(frame, dialect))), frame, rtol=0)


@pytest.mark.parametrize("locale", LOCALES)
def test_shipped_data_as_other_programs_save_it(locale, tmp_path, penguins, pottery):
    path, options = tmp_path / "saved.csv", LOCALES[locale]
    for frame, by in [(penguins, "species"), (pottery, "Site")]:
        frame.to_csv(path, **options)
        same_analysis(pt.analyze(path, by), pt.analyze(frame, by))
    pt.datasets.caith().to_csv(path, **(options | {"index": True}))
    same_frame(pt.ca(path).rows.coordinates, pt.ca(pt.datasets.caith()).rows.coordinates)


def test_large_file_path_equals_the_frame(small_blocks, write):
    frame = mixed(0, 3000, gaps=0.05)
    frame.loc[2000, "colour"] = "two\nlines"
    same_analysis(pt.analyze(write(frame.to_csv(index=False, na_rep="NA")), "g"), pt.analyze(frame, "g"))


@pytest.mark.parametrize("filler", [1, 600])
@pytest.mark.parametrize("row", ["b,1.5", "b,1,5,2", 'b,1.5,"2'])
def test_ragged_rows_are_refused_by_line(small_blocks, write, row, filler):
    with refused("bad_quotes" if '"' in row else "ragged_row", place=at_line(6 * filler + 2)):
        pt.manova(write(f"{HEADER}{BODY * filler}{row}\n{BODY * filler}"), "g", variables="x")


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param(b"", "nothing_to_read", id="empty"),
        pytest.param(HEADER, "no_rows", id="header alone"),
        pytest.param("a,5.1,3.5,1.4\n" * 5, "no_header", id="no header"),
        pytest.param(b"PAR1\x15\x00 and no more", "unreadable", id="Parquet"),
        pytest.param(b"PK\x03\x04 and no more", "bad_workbook", id="workbook"),
        pytest.param(b"$FL2 and no more", "bad_statistical_file", id="SPSS"),
        pytest.param(gzip.compress((HEADER + BODY).encode(), mtime=0)[:30], "unreadable", id="gzip"),
    ],
)
def test_unreadable_files(write, content, code):
    with refused(code):
        pt.manova(write(content), "g")


def test_stated_encoding_and_separator(write):
    path = write("g:x\nМосква:1.5\nТула:2\n", encoding="cp1251")
    assert pt.read(path, encoding="cp1251", separator=":")["g"].tolist() == ["Москва", "Тула"]
    with refused("wrong_encoding", name="data.csv", encoding="utf-8"):
        pt.read(path, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(write, encoding):
    assert "été" in pt.describe(write(HEADER + BODY * 20_000 + "été,1,2\n", encoding=encoding), "g").counts


def long_file(write, changes):
    lines = [f"{'ab'[i % 2]},{i % 97}.5,{['small', 'large', 'large'][i % 3]}" for i in range(4000)]
    return write("g,x,size\n" + "".join(changes.get(i, line) + "\n" for i, line in enumerate(lines)))


@pytest.mark.parametrize("where", [20, 2000])
def test_odd_lines_are_read_alike_near_the_top_and_far_down(small_blocks, write, where):
    assert pt.manova(long_file(write, {where: 'a,1.5,5"', where + 90: 'a,1.5,5"'}), "g").n == 4000
    for line in (",,", "g,x,size", "# note, x"):
        assert pt.ca(long_file(write, {where: line}), "g", "size").n == 3999
    assert "(missing)" in pt.describe(long_file(write, {where: "a,NaN,NaN"}), "g").levels["level"].tolist()
    for code, changes in [
        ("bad_quotes", {where: 'a,1.5,"x', where + 9: 'a,1.5,y"'}),
        ("ragged_row", {where: "a,1.5", where + 9: "a,1,5,small"}),
    ]:
        with refused(code, place=at_line(where + 2)):
            pt.manova(long_file(write, changes), "g", variables="x")
