"""Headers of several rows, and legends, as survey tools and statistical offices write them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import partita as pt
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from tests.helpers import close, refused

ANSWERS = "F,yes\nF,no\nM,yes\nM,no\n" * 10
IMPORT_IDS = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
COUNTS = "Biology,5,20,31,2\nPhysics,9,14,52,4\nMusic,3,8,17,6\n"
JOINED = ["field", "Hispanic", "Not Hispanic / Asian", "Not Hispanic / White", "Unknown"]


@pytest.fixture(params=["text", "workbook"])
def saved(request, write, tmp_path):
    def as_workbook(text):
        with xlsxwriter.Workbook(tmp_path / "data.xlsx", {"strings_to_numbers": True}) as book:
            sheet = book.add_worksheet()
            for line, cells in enumerate(csv.reader(io.StringIO(text))):
                sheet.write_row(line, 0, cells)
        return tmp_path / "data.xlsx"

    return write if request.param == "text" else as_workbook


def declared(path):
    return open_source(path, FileOptions()).declared


def codes(frame):
    return [note.code for note in frame.attrs["notes"]]


def test_a_row_of_placeholders(saved):
    result = pt.describe(saved("sex,smokes\nResponse,Response\n" + ANSWERS), "sex")
    assert result.counts.to_dict() == {"F": 20, "M": 20}
    close(result.categorical["chi2"], [0])
    assert "header_of_rows" in [note.code for note in result.notes]


@pytest.mark.parametrize("ids", [IMPORT_IDS, "{'ImportId': 'QID1'},{'ImportId': 'QID2'}\n", ""])
@pytest.mark.parametrize("header", [None, [1, 2]])
def test_questions_become_captions(saved, ids, header):
    frame = pt.read(saved('Q1,Q2\nYour sex,"Do you\nsmoke?"\n' + ids + ANSWERS), header=header)
    assert (list(frame), len(frame)) == (["Q1", "Q2"], 40)
    assert frame.attrs["captions"] == {"Q1": "Your sex", "Q2": "Do you smoke?"}


@pytest.mark.parametrize(
    "top", ["V1,V2,Q1\nResponseID,Finished,Your sex\n", "ResponseId,IsFinished,sex\nResponse ID,Is finished,Your sex\n"]
)
def test_the_older_export_of_two_rows(saved, top):
    frame = pt.read(saved(top + "".join(f"R_{i},1,{'FM'[i % 2]}\n" for i in range(12))))
    assert len(frame) == 12
    assert frame.attrs["captions"][frame.columns[-1]] == "Your sex"


def test_a_row_that_may_be_wording_or_answers(saved):
    path = saved("Q1,Q2\nSex,Do you smoke?\n" + ANSWERS)
    with refused("header_unclear"):
        pt.read(path)
    assert len(pt.read(path, header=1)) == 41
    assert pt.read(path, header=[1, 2]).attrs["captions"] == {"Q1": "Sex", "Q2": "Do you smoke?"}


@pytest.mark.parametrize("n_rows", [2, 12])
def test_a_question_that_spans_columns(saved, n_rows):
    body = "".join(f"{100 + i},{'FM'[i % 2]},{1 + i % 2},{2 - i % 2}\n" for i in range(n_rows))
    frame = pt.read(saved("Id,Gender,Rank these,\n,Response,Tea,Coffee\n" + body))
    assert (list(frame), len(frame)) == (["Id", "Gender", "Rank these / Tea", "Rank these / Coffee"], n_rows)


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("field,Hispanic,Not Hispanic,,Unknown\n,,Asian,White,\n", JOINED),
        ("Doctorates,,,,\n\nfield,Hispanic,Not Hispanic,Not Hispanic,Unknown\n,,Asian,White,\n", JOINED),
        (",,Not Hispanic,,\nfield,Hispanic,Asian,White,Unknown\n", ["field", "Hispanic", "Asian", "White", "Unknown"]),
        ("field,M,,F,\n,2019,2020,2019,2020\n", ["field", "M / 2019", "M / 2020", "F / 2019", "F / 2020"]),
        (",M,,F,\nfield,old,new,old,new\n", ["field", "M / old", "M / new", "F / old", "F / new"]),
        ("field,Mark,,,\n,1,2,3,4\n", ["field", "Mark / 1", "Mark / 2", "Mark / 3", "Mark / 4"]),
        ("field,A,,,\n,x,,y,\n,p,q,p,q\n", ["field", "A / x / p", "A / x / q", "A / y / p", "A / y / q"]),
        ("Date:,today,,,\n,a,b,c,d\n", ["column_1", *"abcd"]),
        ("Place,Canada,,,\nfield,a,b,c,d\n,Persons,,,\n", ["field", *"abcd"]),
    ],
)
def test_spanning_headers(saved, top, names):
    path = saved(top + COUNTS)
    assert list(pt.read(path)) == names
    assert pt.ca(path).n == 171


def test_names_merged_over_three_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx", {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        merged = {"A1:E1": "Table 22", "A2:A4": "field", "B2:D2": "Known", "E2:E4": "Unknown", "B3:B4": "Hispanic"}
        for cells, name in (merged | {"C3:D3": "Not Hispanic"}).items():
            sheet.merge_range(cells, name)
        sheet.write_row("C4", ["Asian", "White"])
        for line, text in enumerate(COUNTS.split(), 4):
            sheet.write_row(line, 0, text.split(","))
    observed = pt.ca(tmp_path / "data.xlsx").observed
    assert list(observed) == [*(f"Known / {name}" for name in JOINED[1:4]), "Unknown"]
    assert observed["Known / Not Hispanic / Asian"].tolist() == [20, 14, 8]


def test_stated_lines(saved):
    path = saved("a,b\nsex,smokes\n" + ANSWERS)
    assert list(pt.read(path, header=2)) == ["sex", "smokes"]
    assert list(pt.read(path, header=[1, 2])) == ["a / sex", "b / smokes"]
    assert list(pt.read(saved("10,20,35\n25,15,5\n7,30,11\n"), header=1)) == ["10", "20", "35"]
    for line in (0, 99):
        with refused("no_such_header"):
            pt.read(path, header=line)


@pytest.mark.parametrize(
    "text",
    [
        "patient,outcome\nP1,Response\nP2,Progression\nP3,Stable\n",
        "early,late\nResponse,Response\nNone seen,Response\nResponse,None seen\n",
        "name,city,\nAnn,Lyon,ok\nBob,Paris,fine\nCy,Rome,late\n",
        "g,x,\n,1.5,checked\na,2.5,\nb,3.5,\n",
        "g,x,x\na,2019,2020\nb,2018,2021\nc,2017,2016\n",
        "g,x,x,y,y\na,1,2,1,2\nb,3,1,2,2\nc,2,2,1,4\n",
        "question,answer\nWhat is the capital of Peru?,Lima\nWho wrote Emma?,Austen\nWhy not?,Because\n",
        "sex,smokes\nOther,I would rather not say\n" + ANSWERS,
        "word,kind\nLock,noun\nKey,\nOpen,verb\nShut,verb\n",
    ],
)
def test_data_are_never_taken_for_a_header_or_a_legend(saved, text):
    assert len(pt.read(saved(text))) == text.count("\n") - 1


def test_random_ordinary_files_keep_every_row(write):
    random = np.random.default_rng(0)
    pools = [["a", "b", "c", ""], ["1", "2", "3", ""], ["1.5", "2020", "31"], ["Response", "None seen"], ["x", "", ""]]
    for _ in range(200):
        n_rows, kinds = random.integers(8, 30), random.integers(len(pools), size=random.integers(2, 6))
        columns = [[f"r{i}" for i in range(n_rows)], *(random.choice(pools[kind], n_rows) for kind in kinds)]
        frame = pd.DataFrame(np.transpose(columns), columns=random.choice(list("tuvwxyz"), len(columns)))
        assert pt.read(write(frame.to_csv(index=False))).iloc[0, 0] == "r0"


@pytest.mark.parametrize(
    "legend",
    [
        "Legend:\n*:,Sampling error is large\nS:,Suppressed\n",
        "*,Sampling error is large\nS:,Suppressed\n",
        "\nSymbol legend:\nE,use with caution\n\nFootnotes:\n1,Rounded.\n2,Revised.\n\nHow to cite: Table 1\n",
    ],
)
def test_legends(saved, legend):
    assert pt.ca(saved("field,a,b,c,d\n" + COUNTS + legend)).n == 171
    frame = pt.read(saved("g,x\n" + "a,1\nb,2\n" * 4 + legend))
    assert (len(frame), codes(frame)) == (8, ["legend_rows"])


@pytest.mark.parametrize(
    ("top", "question"),
    [
        ("Id,Drinks,,\n,Tea,Milk,Other (please specify)\n", "Drinks"),
        ("Id,Q5_1,Q5_2,Q5_2_TEXT\n", "Q5"),
        ("Id,drink_1,drink_2,why\nId,Which? - Tea,Which? - Milk,Why\n", "drink"),
        ("Id,drink___1,drink___2,why\n", "drink"),
        ("Id,Drinks (choice=Tea),Drinks (choice=Milk),why\n", "Drinks"),
        ("Id,Q1[SQ001],Q1[SQ002],Q1[other]\n", "Q1"),
        ("Id,Drinks? [Tea],Drinks? [Milk],Drinks? [Other]\n", "Drinks?"),
    ],
)
def test_questions_that_the_header_shows(saved, top, question):
    path = saved(top + "1,Tea,,\n2,,Milk,juice\n3,Tea,Milk,\n4,,,\n")
    frame = pt.read(path)
    assert len(frame) == 4
    assert declared(path).questions == {question: tuple(frame.columns[1:3])}


def test_numbered_measurements_are_no_question(saved):
    assert not declared(saved("g,x_1,x_2\na,1,2\nb,3,4\n")).questions


@pytest.mark.parametrize("first", ["Other,Why not?,Paris", "Non-binary,Other,Maybe", "Other,Why not?,New York"])
def test_a_first_respondent_with_rare_answers(saved, first):
    frame = pt.read(saved(f"Q1,Q2,Q3\n{first}\n" + "F,Tea,Rome\nM,Coffee,Oslo\n" * 8))
    assert (len(frame), frame.iloc[0].tolist()) == (17, first.split(","))
    assert not frame.attrs["notes"]
