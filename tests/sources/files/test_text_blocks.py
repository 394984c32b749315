"""Quotes, encodings and odd lines, in the head of a file and far down it."""

import csv
import io
import signal
import subprocess
import sys
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from partita.sources.chunk import Place
from partita.sources.files import delimited
from partita.sources.files.blocks import Dialect
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.sources.source import Request

ROWS = "a,1.5,small\nb,2.5,large\n"
pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture(params=[2, 1500], ids=["small", "large"])
def pairs(request):
    return request.param


def around(lines, pairs):
    return f"g,x,note\n{ROWS * pairs}{lines}\n{ROWS * pairs}"


def refusal(path, **options):
    with pytest.raises(pt.DataError) as raised:
        pt.manova(path, "g", variables="x", **options)
    return raised.value


@pytest.mark.parametrize("separator", ["\t", ",", ", "])
@pytest.mark.parametrize(
    "lines",
    ['a,1,"as seen\nb,2,pipe 5"', 'a,1,"as seen\n\nb,2,x\nb,2,pipe 5"', '"a,1,x\nb",2,y', 'a,1,"never closed'],
)
def test_stray_quotes_never_cost_a_row(write, pairs, separator, lines):
    error = refusal(write(around(lines, pairs).replace(",", separator)))
    assert error.code == "bad_quotes"
    assert error.parameters["place"].parameters["number"] == str(2 * pairs + 2)


def test_a_quote_left_open_on_the_last_line(write, pairs):
    assert refusal(write(f'g,x,note\n{ROWS * pairs}a,1,"open')).code == "bad_quotes"


@pytest.mark.parametrize(
    "cell",
    [
        "Dear team,\nfast, cheap, good\nthanks, A, B",
        "1 High St\nLeeds, LS1, UK",
        "x" * 140_000,
        "line\n" * 30_000 + ".",
    ],
    ids=["letter", "address", "long", "tall"],
)
def test_long_quoted_cells_are_read(write, pairs, cell):
    notes = open_source(write(around(f'a,1,"{cell}"', pairs)), FileOptions()).collect().columns["note"]
    assert (len(notes), notes[2 * pairs].as_py()) == (4 * pairs + 1, cell)


@pytest.mark.parametrize("line", [",,", " , , ", '"g","x","note"', "---,---,---", ""])
def test_filler_lines_are_no_rows(write, pairs, line):
    assert pt.ca(write(around(line, pairs)), "g", "note").n == 4 * pairs


def test_a_repeated_header_of_years_is_no_row(write, pairs):
    half = "g,2020,2021\n" + "a,1.5,2\nb,2.5,7\n" * pairs
    assert pt.describe(write(half * 2), "g").counts.to_dict() == {"a": 2 * pairs, "b": 2 * pairs}


def test_a_value_after_the_last_column_is_refused(write):
    text = around("a,1,x,y", 1500).replace("\n", ",\n").replace("y,", "y")
    assert refusal(write(text)).code == "ragged_row"


def test_padding_makes_no_new_level(write, pairs):
    result = pt.describe(write(around("a,1,small", pairs).replace(",", ", ")), "note")
    assert result.counts.to_dict() == {"large": 2 * pairs, "small": 2 * pairs + 1}


@pytest.mark.parametrize("pairs", [*range(80, 92), *range(420, 440)])
def test_a_footer_is_found_wherever_the_head_ends(write, pairs):
    assert pt.describe(write(f"g,x,note\n{ROWS * pairs}Total,9999,\nSource: us\n"), "g").n == 2 * pairs


def test_a_guessed_code_page_is_named(write, pairs):
    path = write(around("Москва,1,x\nМосква,2,x", pairs), encoding="cp1251")
    (note,) = [note for note in pt.describe(path, "g").notes if note.code == "encoding_taken"]
    assert note.parameters["encoding"] == "cp1252"
    stated = pt.describe(path, "g", encoding="cp1251")
    assert stated.counts["Москва"] == 2
    assert "encoding_taken" not in [note.code for note in stated.notes]


def test_a_table_of_counts_names_its_code_page_too(write):
    result = pt.ca(write("город,да,нет\nМосква,10,5\nТула,3,9\n", encoding="cp1251"))
    assert "encoding_taken" in [note.code for note in result.notes]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_usual_encodings(write, pairs, encoding):
    result = pt.describe(write(around("çà,1,x", pairs), encoding=encoding), "g")
    assert result.counts["çà"] == 1
    assert ("encoding_taken" in [note.code for note in result.notes]) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("pattern", ["data.csv", "*.csv"])
def test_text_that_is_ascii_for_a_long_way(write, encoding, pattern):
    write(around("a,1,x", 2), name="before.csv")
    result = pt.describe(write(around("été,1,x", 100_000), encoding=encoding).with_name(pattern), "g")
    assert result.counts["été"] == 1
    assert ("encoding_taken" in [note.code for note in result.notes]) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("shift", range(-3, 2))
def test_a_first_accent_where_a_read_ends(write, encoding, shift):
    start = f"g,x,note\n{ROWS * 70}a,1,".ljust(delimited.HEAD_BYTES + shift, "x")
    assert pt.read(write(f"{start}é\n{ROWS * 500}", encoding=encoding))["note"][140].endswith("xé")


def test_two_encodings_in_one_file_are_refused(write):
    error = refusal(write(around("été,1,x", 1500).encode() + f"été,1,x\n{ROWS * 1500}".encode("cp1252")))
    assert (error.code, error.parameters["encoding"]) == ("wrong_encoding", "utf-8")


def test_a_stray_nul_is_still_text(write):
    assert pt.describe(write(f"g,x,note\na,1,é\0x\n{ROWS * 20}"), "g").n == 41
    assert refusal(write(b"g,x\0\0\1\0" * 50)).code == "not_text"


def test_utf8_loads_no_detector(write):
    program = "import sys, partita as pt; pt.read(sys.argv[1]); print('chardet' in sys.modules)"
    command = [sys.executable, "-c", program, write(around("été,1,x", 2))]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize("names", [["g", "x"], ["g", "x", "note"]])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", [",", ", ", " "])
def test_quoted_line_breaks_are_parsed_in_columns_and_keep_their_lines(write, names, line_end, separator):
    rows = 'a|1|"Good, but\n\nslow"\nb|2|"He said, ""no"""\n' * 1500
    path = write(f"g|x|note\n{rows}".replace("|", separator).replace("\n", line_end))
    source = open_source(path, FileOptions(separator=separator[0]))
    chunks = [piece() for piece in source.pieces(Request(names, ["x"], ["g", "note"]))]
    assert {chunk.columns["x"].type for chunk in chunks[1:-1]} == {pa.float64()}
    assert [line for chunk in chunks for line in chunk.positions] == [2 + 2 * i + i % 2 for i in range(3000)]
    if "note" in names:
        assert set(chunks[1].columns["note"].to_pylist()) == {f"Good, but{line_end * 2}slow", 'He said, "no"'}


@given(st.sampled_from(",\t|"), st.lists(st.lists(st.text('a ,"\n\t|é', max_size=4), max_size=4), max_size=6))
def test_ragged_rows_are_split_as_the_csv_module_wrote_them(separator, rows):
    # Spaces that start an unquoted cell are padding, and a separator beside a line break may be taken for rows.
    rows = [[cell.replace(separator, "") if "\n" in cell else cell.lstrip(" ") for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    found = Dialect(separator, b"\n").rows(text.getvalue().encode(), 1, Place("row"))
    assert [row.cells for row in found] == list(filter(None, rows))


@pytest.mark.parametrize(
    ("cell", "known", "is_number"),
    [
        ("7", {}, True),
        ("7.5", {}, False),
        ("0x1F", {}, False),
        ("7.5", {"decimal": "."}, True),
        ("7,5", {"decimal": ","}, True),
        ("1.234", {"decimal": ","}, False),
        ("NaN", {"decimal": "."}, False),
        ("NA", {"decimal": "."}, False),
        ("NA", {"gap_words": frozenset(["NA"])}, True),
        ("?", {"missing_values": frozenset("?")}, True),
    ],
)
def test_what_a_block_hands_over(write, cell, known, is_number):
    source = open_source(write("g;x;code\n" + f"NA;{cell};007\n" * 5000), FileOptions())
    source.learn(replace(source.spelling, **known))
    chunks = [piece() for piece in source.pieces(Request(["g", "x", "code"], ["x"], ["g"]))]
    assert chunks[1].columns["x"].type == (pa.float64() if is_number else pa.large_string())
    assert all(pa.types.is_dictionary(chunk.columns["g"].type) for chunk in chunks)
    assert {(chunk.columns["g"][0].as_py(), chunk.columns["code"][0].as_py()) for chunk in chunks} == {("NA", "007")}
    assert source.head.columns["g"].type == pa.large_string()


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_reads_after_its_parent(write):
    program = """
import multiprocessing, sys, partita as pt
def count(path):
    return pt.describe(path, "g").n
first = count(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(first, pool.apply_async(count, sys.argv[1:]).get(60), "polars" in sys.modules)
"""
    command = [sys.executable, "-c", program, write("g,x,note\n" + ROWS * 50_000)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "100000 100000 False\n"


@pytest.mark.skipif(sys.platform != "linux", reason="uses SIGUSR1, which Arrow does not intercept")
def test_a_signal_that_comes_while_arrow_hands_back_a_row_is_not_lost(monkeypatch):
    read = Dialect._read

    def interrupted(self, block, width, types, hold, **converting):
        def signalling(row):
            signal.raise_signal(signal.SIGUSR1)
            return hold(row)

        return read(self, block, width, types, signalling, **converting)

    monkeypatch.setattr(Dialect, "_read", interrupted)
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Dialect(",", b"\n").records(b"a,b\n")
    finally:
        signal.signal(signal.SIGUSR1, usual)
