"""Numbers and missing values as people type them."""

import pytest

import partita as pt
from tests.helpers import BODY, HEADER, at_line, at_row, close, noted, refused


@pytest.mark.parametrize("filler", [0, 3000])
def test_a_file_has_one_decimal_mark(small_blocks, write, filler):
    rows = "a;2,5;7\n" * filler
    frame = pt.read(write(f"g;x;y\na;1,5;900\n{rows}b;2,25;1.234\n{rows}"))
    assert frame["y"][filler + 1] == 1234


def test_the_first_mark_in_the_file_wins_whichever_thread_is_first(small_blocks, write):
    rows = "a;1\nb;2\n" * 1250
    # The blank line sends the block with the comma down the slow path, so that the next block overtakes it.
    path = write(f"g;x\n{rows}\nc;2,5\n{rows}d;1.234\n{rows}{rows}")
    for _ in range(5):
        assert pt.describe(path, "g").numeric_by_group["mean"].tolist() == [1, 2, 2.5, 1234]


@pytest.mark.parametrize("content", ["g\tx\na\t1,234\nb\t2,500\n", "g;x\na;1.234\nb;2.500\n"])
def test_an_ambiguous_mark_is_refused(write, content):
    with refused("ambiguous_decimal", cell=content.splitlines()[1][2:]):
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
    noted(region, "words_read_as_labels", names=[pt.Note("word_in_column", word="NA", name="g")])
    gap = pt.describe(write(f"g,x\n{rows}EU,NA\n{rows}"), "g")
    assert "NA" not in gap.counts
    noted(gap, "words_read_as_missing", names=[pt.Note("word_in_column", word="NA", name="g")])
    assert "NA" not in pt.describe(write(f"g,x\n{rows}"), "g", missing_values="NA").counts


def test_stated_missing_values(write):
    frame = pt.read(write(HEADER + BODY + "b,-99,unknown\n"), missing_values=[-99, "unknown"])
    assert frame.iloc[-1].isna().tolist() == [False, True, True]


@pytest.mark.parametrize("filler", [1, 600])
@pytest.mark.parametrize("cell", ["12 mg", "<0.1", "1.2.3", '"1,5"'])
def test_a_dirty_cell_is_named(small_blocks, write, cell, filler):
    path = write(f"{HEADER}{BODY * filler}b,{cell},2\n{BODY * filler}")
    with refused("not_a_number", name="x", place=at_line(6 * filler + 2), cell=cell.strip('"')):
        pt.analyze(path, "g")
    assert pt.manova(path, "g", exclude="x").n == 12 * filler + 1


def test_a_dirty_cell_in_a_frame_is_named(iris):
    frame = iris.astype({"Petal.Width": object})
    frame.loc[7, "Petal.Width"] = "<0.1"
    with refused("not_a_number", name="Petal.Width", place=at_row(7), cell="<0.1"):
        pt.manova(frame, "Species")


def test_numbers_with_one_unit_or_an_accountants_sign(write):
    frame = pt.read(write("g,x,y,z\na,1.5%,$2.50,(3.5)\nb,20%,$10.00,4-\nc,3.25%,$1.00,−7\n"))
    close(frame.iloc[:, 1:], [[1.5, 2.5, -3.5], [20, 10, -4], [3.25, 1, -7]])


@pytest.mark.parametrize(
    "content", ["g,x\na,ND\na,2.5\nb,3\nb,4\nb,4.4\n", "g,x\n" + "a,ND\nb,ND\n" * 9 + "a,1.5\na,2.5\nb,3.5\n"]
)
def test_words_in_a_measurement_are_neither_units_nor_labels(write, content):
    with refused("not_a_number", name="x", place=at_line(2), cell="ND"):
        pt.describe(write(content), "g")


def test_marks_in_a_table_of_counts_are_not_guessed(write):
    with refused("ambiguous_decimal", cell="1.234"):
        pt.ca(write("r\ta\tb\nx\t1.234\t500\ny\t500\t2.001\n"))
