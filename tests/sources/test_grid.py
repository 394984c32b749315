"""Headers, units, remarks and totals around the rows of a file."""

import pytest

import partita as pt
from tests.helpers import BODY, HEADER, at_line, codes, noted, refused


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
    assert codes(result) & {"total_row", "group_of_totals", "statistic_row", "remark_row", "units_row", "comment_row"}


def test_notes_from_far_down_several_files_all_arrive_in_order(small_blocks, write):
    content = HEADER + (BODY * 200 + "# remark\n") * 4 + BODY + "Total,1,1\n"
    notes = pt.manova([write(content, "a.csv"), write(content, "b.csv")], "g").notes
    assert [note.parameters["place"] for note in notes if note.code in ("comment_row", "total_row")] == [
        at_line(line, f"{name}.csv") for name in "ab" for line in (1202, 2403, 3604, 4805, 4812)
    ]


@pytest.mark.parametrize(("footer", "n"), [("Mean,3.8,3.7\nSD,1.9,2.2", 6), ("SD,1.9,2.2", 7), ("Somme,2,2", 7)])
def test_last_rows_that_may_be_statistics(write, footer, n):
    assert pt.describe(write(HEADER + BODY + footer), "g").n == n


def test_headers_that_are_easy_to_miss(write):
    assert list(pt.read(write("Results, 2020\ng,x\na,1.5\na,2\nb,3\n"))) == ["g", "x"]
    assert list(pt.read(write("r,2021,2019,2020\na,1,2,3\nb,4,5,6\n"))) == ["r", "2021", "2019", "2020"]
    assert list(pt.read(write("g,sex,city,\n" + "a,m,Lyon,ok\n" * 4)))[:3] == ["g", "sex", "city"]
    for content in ("10,20,35\n25,15,5\n7,30,11\n", "a,1.5\na,2.5\nb,3\n"):
        with refused("no_header", place=at_line(1)):
            pt.read(write(content))


def test_a_column_of_remarks_beside_a_table(write):
    result = pt.ca(write(pt.datasets.caith().assign(Remarks=["checked", "", "", ""]).to_csv()))
    assert result.observed.shape == (4, 5)
    noted(result, "set_aside", names=["Remarks"])
