"""Delimited text as people save and type it."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from tests.helpers import close, mixed, noted, printed, same_analysis, same_frame, wilks

HEADER = "g,x,y\n"
BODY = "a,1.5,2\na,2.5,1\na,2.0,4\nb,4.5,3\nb,5.5,7\nb,6.5,5\n"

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
    return gzip.compress(content) if d["gzip"] else content


@given(st.integers(0, 1000), dialects, st.sampled_from([12, 900]))
def test_any_dialect_reads_back_the_same(small_blocks, write, seed, dialect, n_rows):
    random = np.random.default_rng(seed)
    values = (random.normal(size=(n_rows, 2)) * [3, 1e5]).round(2)
    frame = pd.DataFrame(values, columns=["größe", "price"]).mask(random.random((n_rows, 2)) < 0.1)
    frame.insert(0, "site", random.choice(["Évry", "a, b", 'say "x"', "c;d"], n_rows))
    same_frame(pt.read(write(saved(frame, dialect))), frame, rtol=0)


LOCALES = {
    "Excel": {"index": False, "lineterminator": "\r\n", "encoding": "utf-8-sig"},
    "R": {"na_rep": "NA", "quoting": csv.QUOTE_NONNUMERIC},
    "R write.table": {"na_rep": "NA", "sep": " ", "index_label": False},
    "French": {"index": False, "sep": ";", "decimal": ",", "encoding": "cp1252"},
    "German Unicode text": {"index": False, "sep": "\t", "decimal": ",", "encoding": "utf-16"},
}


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


@pytest.mark.parametrize("filler", [0, 3000])
def test_a_file_has_one_decimal_mark(small_blocks, write, filler):
    rows = "a;2,5;7\n" * filler
    frame = pt.read(write(f"g;x;y\na;1,5;900\n{rows}b;2,25;1.234\n{rows}"))
    assert frame["y"][filler + 1] == 1234


@pytest.mark.parametrize("content", ["g\tx\na\t1,234\nb\t2,500\n", "g;x\na;1.234\nb;2.500\n"])
def test_an_ambiguous_mark_is_refused(write, content):
    with pytest.raises(pt.DataError, match="`decimal`"):
        pt.read(write(content))
    assert {pt.read(write(content), decimal=mark)["x"][0] for mark in ".,"} == {1234, 1.234}


@pytest.mark.parametrize(("separator", "late"), [(",", "2.75"), (";", "2,75"), (";", "2.75")])
def test_a_late_fraction_in_an_integer_column(write, separator, late):
    rows = f"a{separator}1\nb{separator}2\n"
    path = write(f"g{separator}x\n{rows * 500_000}c{separator}{late}\n{rows * 5000}")
    assert pt.describe(path, "g").numeric_by_group["mean"].tolist() == [1, 2, 2.75]


@pytest.mark.parametrize("filler", [0, 3000])
def test_na_among_labels(small_blocks, write, filler):
    rows = "EU,1.5\nNA,2.5\nAS,4.0\n" * (filler + 2)
    region = pt.describe(write(f"g,x\n{rows}"), "g")
    assert "NA" in region.counts
    noted(region, "'NA' in 'g'", "a label")
    gap = pt.describe(write(f"g,x\n{rows}EU,NA\n{rows}"), "g")
    assert "NA" not in gap.counts
    noted(gap, "'NA' in 'g'", "as missing")
    assert "NA" not in pt.describe(write(f"g,x\n{rows}"), "g", missing_values="NA").counts


def test_stated_missing_values(write):
    frame = pt.read(write(HEADER + BODY + "b,-99,unknown\n"), missing_values=[-99, "unknown"])
    assert frame.iloc[-1].isna().tolist() == [False, True, True]


@pytest.mark.parametrize("filler", [1, 600])
@pytest.mark.parametrize("cell", ["12 mg", "<0.1", "1.2.3", '"1,5"'])
def test_a_dirty_cell_is_named(small_blocks, write, cell, filler):
    path = write(f"{HEADER}{BODY * filler}b,{cell},2\n{BODY * filler}")
    with pytest.raises(pt.DataError, match=f"'x'.* line {6 * filler + 2} of data.csv has '{cell.strip(chr(34))}'"):
        pt.analyze(path, "g")
    assert pt.manova(path, "g", exclude="x").n == 12 * filler + 1


def test_a_dirty_cell_in_a_frame_is_named(iris):
    frame = iris.astype({"Petal.Width": object})
    frame.loc[7, "Petal.Width"] = "<0.1"
    with pytest.raises(pt.DataError, match=r"row 7 has '<0\.1'"):
        pt.manova(frame, "Species")


def test_numbers_with_one_unit_or_an_accountants_sign(write):
    frame = pt.read(write("g,x,y,z\na,1.5%,$2.50,(3.5)\nb,20%,$10.00,4-\nc,3.25%,$1.00,−7\n"))
    close(frame.iloc[:, 1:], [[1.5, 2.5, -3.5], [20, 10, -4], [3.25, 1, -7]])


def test_labels_are_kept_as_typed(write):
    path = write("g,code,flag,x\n" + "01,01,T,1.5\n1,1,F,2.5\n001,001,T,4\n" * 3)
    result = pt.describe(path, "g")
    assert set(result.counts.index) == {"01", "1", "001"}
    assert set(result.levels["level"]) == {"01", "1", "001", "T", "F"}


def test_spellings_of_one_label_merge(iris):
    frame = iris.replace("virginica", "é")
    frame.loc[[0, 1, 2, 149], "Species"] = ["Setosa", "setosa ", "SETOSA", unicodedata.normalize("NFD", "é")]
    result = pt.manova(frame, "Species")
    assert result.counts.to_dict() == {"setosa": 50, "versicolor": 50, "é": 50}
    noted(result, "merged", "'SETOSA'")


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["AaBb", "aabb", "AABB"]])
def test_short_codes_stay_apart(iris, codes):
    result = pt.manova(iris.iloc[:, :4], np.repeat(codes, 50))
    printed(wilks(result), "0.0234386")
    noted(result, "codes", codes[0])


def test_column_names_are_found_loosely_when_unambiguous(write):
    assert pt.manova(write("Site ,x,y\n" + BODY), "site").n == 6
    with pytest.raises(pt.DataError, match="could be"):
        pt.manova(write("Site,SITE,y\n" + BODY), "site")


@pytest.mark.parametrize("filler", [2, 600])
@pytest.mark.parametrize(
    ("top", "bottom"),
    [
        ("", "Total,{x},{y}\n"),
        ("", "Everything,{x},{y}\n"),
        ("", "Mean,3.75,3.67\n"),
        ("", "\nSource: our survey,,\n"),
        ("name,cm,kg\n", ""),
        (",(cm),(kg)\n", ""),
        ("# checked twice\n", ""),
    ],
)
def test_totals_units_and_remarks_are_never_a_group(small_blocks, write, top, bottom, filler):
    result = pt.manova(write(HEADER + top + BODY * filler + bottom.format(x=22.5 * filler, y=22 * filler)), "g")
    assert result.counts.to_dict() == {"a": 3 * filler, "b": 3 * filler}
    assert any("set aside" in note.lower() for note in result.notes)


def test_a_row_of_totals_in_a_frame(pottery):
    totals = pottery.iloc[:, 1:].sum().to_frame().T.assign(Site="Total")
    printed(wilks(pt.manova(pd.concat([totals, pottery]), "Site")), "0.01230091")


@pytest.mark.parametrize("filler", [1, 600])
@pytest.mark.parametrize("row", ["b,1.5", "b,1,5,2", 'b,1.5,"2'])
def test_ragged_rows_are_refused_by_line(small_blocks, write, row, filler):
    with pytest.raises(pt.DataError, match=f"line {6 * filler + 2} of data.csv"):
        pt.manova(write(f"{HEADER}{BODY * filler}{row}\n{BODY * filler}"), "g", variables="x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "nothing to read"),
        (HEADER, "no rows"),
        ("a,5.1,3.5,1.4\n" * 5, "no header"),
        (b"PAR1 and no more", "Cannot read"),
        (b"PK\x03\x04 and no more", "Cannot read"),
        (b"$FL2 and no more", "Cannot read"),
        (gzip.compress((HEADER + BODY).encode())[:30], "Cannot read"),
    ],
)
def test_unreadable_files(write, content, message):
    with pytest.raises(pt.DataError, match=message):
        pt.manova(write(content), "g")


def test_stated_encoding_and_separator(write):
    path = write("g:x\nМосква:1.5\nТула:2\n", encoding="cp1251")
    assert pt.read(path, encoding="cp1251", separator=":")["g"].tolist() == ["Москва", "Тула"]
    with pytest.raises(pt.DataError, match="`encoding`"):
        pt.read(path, encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(write, encoding):
    assert "été" in pt.describe(write(HEADER + BODY * 20_000 + "été,1,2\n", encoding=encoding), "g").counts


def test_a_full_stop_or_wide_letters_make_no_new_group(iris):
    iris.loc[[0, 1], "Species"] = ["setosa.", "ｓｅｔｏｓａ"]
    assert pt.manova(iris, "Species").counts.tolist() == [50, 50, 50]


def test_a_column_of_remarks_beside_a_table(write):
    result = pt.ca(write(pt.datasets.caith().assign(Remarks=["checked", "", "", ""]).to_csv()))
    assert result.observed.shape == (4, 5)
    noted(result, "'Remarks'")


def long_file(write, changes):
    lines = [f"{'ab'[i % 2]},{i % 97}.5,{['small', 'large', 'large'][i % 3]}" for i in range(4000)]
    return write("g,x,size\n" + "".join(changes.get(i, line) + "\n" for i, line in enumerate(lines)))


@pytest.mark.parametrize("where", [20, 2000])
def test_odd_lines_are_read_alike_near_the_top_and_far_down(small_blocks, write, where):
    assert pt.manova(long_file(write, {where: 'a,1.5,5"', where + 90: 'a,1.5,5"'}), "g").n == 4000
    for line in (",,", "g,x,size", "# note, x"):
        assert pt.ca(long_file(write, {where: line}), "g", "size").n == 3999
    assert "(missing)" in pt.describe(long_file(write, {where: "a,NaN,NaN"}), "g").levels["level"].tolist()
    for changes in ({where: 'a,1.5,"x', where + 9: 'a,1.5,y"'}, {where: "a,1.5", where + 9: "a,1,5,small"}):
        with pytest.raises(pt.DataError, match=f"line {where + 2} "):
            pt.manova(long_file(write, changes), "g", variables="x")


@pytest.mark.parametrize(
    "content", ["g,x\na,ND\na,2.5\nb,3\nb,4\nb,4.4\n", "g,x\n" + "a,ND\nb,ND\n" * 9 + "a,1.5\na,2.5\nb,3.5\n"]
)
def test_words_in_a_measurement_are_neither_units_nor_labels(write, content):
    with pytest.raises(pt.DataError, match=r"line 2 .* 'ND'"):
        pt.describe(write(content), "g")


@pytest.mark.parametrize(("footer", "n"), [("Mean,3.8,3.7\nSD,1.9,2.2", 6), ("SD,1.9,2.2", 7), ("Somme,2,2", 7)])
def test_last_rows_that_may_be_statistics(write, footer, n):
    assert pt.describe(write(HEADER + BODY + footer), "g").n == n


def test_headers_that_are_easy_to_miss(write):
    assert list(pt.read(write("Results, 2020\ng,x\na,1.5\na,2\nb,3\n"))) == ["g", "x"]
    assert list(pt.read(write("r,2021,2019,2020\na,1,2,3\nb,4,5,6\n"))) == ["r", "2021", "2019", "2020"]
    assert list(pt.read(write("g,sex,city,\n" + "a,m,Lyon,ok\n" * 4)))[:3] == ["g", "sex", "city"]
    for content in ("10,20,35\n25,15,5\n7,30,11\n", "a,1.5\na,2.5\nb,3\n"):
        with pytest.raises(pt.DataError, match="no header"):
            pt.read(write(content))


def test_marks_in_a_table_of_counts_are_not_guessed(write):
    with pytest.raises(pt.DataError, match="`decimal`"):
        pt.ca(write("r\ta\tb\nx\t1.234\t500\ny\t500\t2.001\n"))
