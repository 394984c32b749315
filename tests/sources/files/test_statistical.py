"""What SPSS, Stata and SAS files declare of their columns."""

import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import partita as pt
from partita.sources.files.options import FileOptions
from partita.sources.files.value_labels import are_categories, non_answers
from partita.sources.opening import open_source
from tests.helpers import SHARED, close, needs_shared
from tests.sources.files.spss import write_sav

AGREE = {1: "Not at all", 2: "Little", 3: "Somewhat", 4: "Much", 5: "Fully"}
ITEM = {**AGREE, 8: "Don't know", 9: "Refused"}
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
MAY_2020 = (datetime.date(2020, 5, 1) - datetime.date(1960, 1, 1)).days
SPSS_MAY_2020 = (datetime.date(2020, 5, 1) - datetime.date(1582, 10, 14)).days * 86_400


def opened(path):
    return open_source(path, FileOptions())


def codes(notes):
    return [note.code for note in notes]


@pytest.fixture
def items():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, 6, (60, 3)).astype(float), columns=["q1", "q2", "q3"])
    return frame.assign(g=np.arange(60) % 2 + 1.0)


def labelled_items(frame, path, **metadata):
    labels = {"q1": ITEM, "q2": ITEM, "q3": ITEM, "g": {1: "men", 2: "women"}}
    return write_sav(frame, path, variable_value_labels=labels, **metadata)


@pytest.mark.parametrize(
    ("suffix", "display", "stored", "meant"),
    [
        ("dta", "%tm", 724, "2020-05-01"),
        ("dta", "%tmMon_CCYY", -1, "1959-12-01"),
        ("dta", "%tq", 241, "2020-04-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%tw", 60 * 52 + 2, "2020-01-15"),
        ("dta", "%ty", 1500, "1500-01-01"),
        ("dta", "%tdnn/dd/CCYY", MAY_2020, "2020-05-01"),
        ("dta", "%-td", MAY_2020, "2020-05-01"),
        ("dta", "%dD_m_Y", MAY_2020, "2020-05-01"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", MAY_2020 * 86_400_000 + 1500, "2020-05-01 00:00:01.500000"),
        ("dta", "%tcHH:MM", 60_000, "00:01:00"),
        *(("sav", x, SPSS_MAY_2020, "2020-05-01") for x in ("MOYR8", "QYR6", "WKYR10", "ADATE8", "JDATE7")),
        ("sav", "DATETIME22", SPSS_MAY_2020 + 61, "2020-05-01 00:01:01"),
        *(("xpt", x, MAY_2020, "2020-05-01") for x in ("MONYY7.", "YYQ6.", "DDMMYYS10.", "E8601DA10.", "WORDDATE18.")),
        ("xpt", "DTDATE9.", MAY_2020 * 86_400 + 1, "2020-05-01 00:00:01"),
    ],
)
def test_dates(suffix, display, stored, meant, tmp_path):
    path = tmp_path / f"dates.{suffix}"
    frame = pd.DataFrame({"day": [stored, np.nan, stored, stored], "x": [1, 2, 4, 7.5], "g": list("aabb")})
    WRITERS[suffix](frame, str(path), variable_format={"day": display})
    read = pt.read(path)["day"]
    assert (str(read[0]), pd.isna(read[1])) == (meant, True)
    assert pt.describe(path, "g").schema.set_aside["day"] == "dates"


def test_durations_are_seconds_and_other_formats_are_numbers(tmp_path):
    frame = pd.DataFrame(dict.fromkeys("abcd", (3.0, 90_000.0)))
    formats = {"a": "DTIME12", "b": "TIME8", "c": "DOLLAR8", "d": "DOT8"}
    close(pt.read(write_sav(frame, tmp_path / "a.sav", variable_format=formats)), frame)


def test_a_labelled_refusal_among_ages(tmp_path):
    frame = pd.DataFrame({"age": [30, 35, 40, 45, 50, 999], "g": list("aabbab")})
    path = write_sav(frame, tmp_path / "a.sav", variable_value_labels={"age": {999: "Refused"}})
    assert pyreadstat.read_sav(path)[0]["age"].max() == 999
    assert pt.read(path)["age"].mean() == 40
    assert "labelled_codes_missing" in codes(pt.describe(path, "g").notes)


@pytest.mark.parametrize(
    ("labels", "present", "apart", "is_categorical"),
    [
        ({999: "Ei vastausta"}, [30, 50, 999], {999}, False),
        ({999: "Refused"}, [0, 999, 5000], {999}, False),
        ({-1: "Ei vastausta"}, [-1, 18, 80], {-1}, False),
        ({89: "89 or older", 98: "DK", 99: "Ei vastausta"}, [*range(18, 90), 98, 99], {98, 99}, False),
        ({99: "99 or older"}, [30, 35, 40, 99], set(), False),
        ({999999: "Top-coded"}, [10, 20, 30, 999999], set(), False),
        ({0: "None"}, [0, 20, 25, 30], set(), False),
        ({1: "Low", 3: "High"}, [1, 2, 3], set(), False),
        ({1: "Low", 9: "High"}, [1, 2, 3, 9], set(), False),
        ({-3: "Low", 3: "High"}, [-3, 0, 1, 2], set(), False),
        ({1: "Low", 3: "Middling", 5: "High"}, [1, 2, 3, 4, 5], set(), False),
        ({0: "Low", 10: "High", 77: "a", 88: "b"}, [*range(11), 77, 88], {77, 88}, False),
        (ITEM, [1, 2, 5, 8, 9], {8, 9}, True),
        ({**AGREE, 8: "a", 9: "b"}, [1, 2, 5, 8, 9], {8, 9}, True),
        ({**AGREE, 6: "Don't know"}, [1, 6], {6}, True),
        ({**AGREE, 3: "Don't know"}, [1, 3], set(), True),
        (dict(zip(range(1, 10), "abcdefghi", strict=True)), [1, 2, 9], set(), True),
        (dict(zip(range(-2, 3), "abcde", strict=True)), [-2, 0, 1], set(), True),
        ({1: "Granted", 2: "Refused"}, [1, 2], set(), True),
        ({1: "No response", 2: "To pain", 3: "To speech", 9: "No response recorded"}, [1, 2, 3, 9], {9}, True),
        ({1: "Declined", 2: "Same", 3: "Improved"}, [1, 2, 3], set(), True),
    ],
)
def test_codes_off_the_scale(labels, present, apart, is_categorical):
    assert non_answers(labels, np.array(present, dtype=float)) == apart
    assert are_categories(labels.keys() - apart, np.setdiff1d(present, list(apart))) == is_categorical


def test_refusals_are_levels_but_never_numbers(tmp_path):
    frame = pd.DataFrame({"q": [9, 5, 1, 8, 2.0]})
    path = write_sav(frame, tmp_path / "a.sav", variable_value_labels={"q": ITEM})
    assert pt.read(path)["q"].cat.categories.tolist() == ["Not at all", "Little", "Fully", "Don't know", "Refused"]
    close(opened(path).head.numbers("q"), [np.nan, 5, 1, np.nan, 2])
    assert pt.read(path, missing_values=["Refused", 8])["q"].isna().tolist() == [True, False, False, True, False]


def test_missing_values_takes_the_label_of_a_number(tmp_path):
    frame = pd.DataFrame({"hours": [0, 10, 20, 30.0]})
    path = write_sav(frame, tmp_path / "a.sav", variable_value_labels={"hours": {0: "Retired"}})
    assert (pt.read(path)["hours"].mean(), pt.read(path, missing_values="Retired")["hours"].mean()) == (15, 20)


def test_labelled_text_keeps_its_declared_order(tmp_path):
    labels = {"size": {"S": "small", "M": "medium", "L": "large", "X": "unknown"}}
    frame = pd.DataFrame({"size": ["L", "M", "S", "X", ""]})
    path = write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"size": ["X"]})
    assert pt.read(path)["size"].cat.categories.tolist() == ["small", "medium", "large"]


def test_lettered_missing_values(tmp_path):
    frame = pd.DataFrame({"x": pd.Series([1.5, "a", 2.5, np.nan], dtype=object)})
    metadata = {"missing_user_values": {"x": ["a"]}, "variable_value_labels": {"x": {"a": "Refused"}}}
    pyreadstat.write_dta(frame, str(tmp_path / "a.dta"), **metadata)
    close(pt.read(tmp_path / "a.dta")["x"], [1.5, np.nan, 2.5, np.nan])


def test_the_weight_is_found_past_long_text(tmp_path):
    frame = pd.DataFrame({"text": ["a" * 20, "b"], "essay": ["a" * 300, "b"], "x": [1, 2.0], "w": [2.0, np.nan]})
    metadata = {"column_labels": {"x": "Seven b"}, "missing_ranges": {"x": [{"lo": 7, "hi": 8}, 9]}}
    source = opened(write_sav(frame, tmp_path / "a.sav", weight_record=3 + 32 + 6 + 2, **metadata))
    assert (source.declared.weights, source.declared.captions) == ("w", {"x": "Seven b"})
    close(source.head.numbers("w"), [2, 0])


def test_multiple_response_sets(tmp_path):
    frame = pd.DataFrame({"Tea": [1, 0.0], "Milk": [1, 1.0]})
    path = write_sav(frame, tmp_path / "a.sav", sets="$drinks=D1 1 6 Drinks tea milk\n")
    assert pyreadstat.read_sav(path)[1].mr_sets
    assert opened(path).declared.questions == {"drinks": ("Tea", "Milk")}


def test_measurement_levels_count_where_they_tell(tmp_path, items):
    frame = items.assign(region=np.arange(60) % 4, age=np.arange(60) // 2 + 20, years=np.arange(60) % 5)
    levels = {"q1": "scale", "q2": "ordinal", "g": "scale", "region": "nominal", "age": "nominal", "years": "ordinal"}
    for measures, scales, nominal in [
        (levels, ("q1",), ("region",)),
        ({}, (), ()),
        (dict.fromkeys(frame, "nominal"), (), ()),
        (dict.fromkeys(frame, "scale"), ("q1", "q2", "q3"), ()),
    ]:
        declared = opened(labelled_items(frame, tmp_path / "a.sav", variable_measure=measures)).declared
        assert (declared.scales, declared.codes) == (scales, nominal)


@needs_shared
def test_the_levels_of_a_real_file_are_mostly_defaults():
    declared = opened(SHARED / "untidy" / "bank.sav").declared
    assert (declared.scales, declared.codes, declared.weights) == ((), (), None)
    assert declared.captions["SALBEG"] == "Beginning salary"


def test_models_score_the_labelled_file(tmp_path, items):
    path, names = labelled_items(items, tmp_path / "a.sav"), ["q1", "q2", "q3"]
    on_numbers, on_codes = pt.pca(items, variables=names), pt.mca(items, variables=names)
    close(on_numbers.transform(path), on_numbers.transform(items))
    close(on_codes.transform(path), on_codes.transform(items))
    close(pt.mca(path, variables=names).transform(path).abs(), on_codes.transform(items).abs(), atol=1e-9)

    items.loc[:4, "q1"] = 9
    path = labelled_items(items, tmp_path / "b.sav")
    with pytest.warns(pt.DataWarning) as caught:
        assert on_numbers.transform(path).iloc[:, 0].isna().sum() == 5
    assert caught[0].message.code == "unscored_rows"
    on_codes = pt.mca(items, variables=names)
    close(on_codes.transform(path), on_codes.transform(items))


@pytest.mark.parametrize(("weights", "role"), [([1.0, 2, 3], "frequency"), ([0.5, 1.5, 1], "weights")])
def test_weight_by_weighs_the_rows(weights, role, tmp_path, items):
    frame = items.assign(w=weights * 20)
    result = pt.manova(write_sav(frame, tmp_path / "a.sav", weight_record=5), "g")
    close(result.tests["p_value"], pt.manova(frame, "g", **{role: "w"}).tests["p_value"])
    assert "declared_weights" in codes(result.notes)


def test_labelled_items_as_numbers(tmp_path, items):
    names = ["q1", "q2", "q3"]
    items.loc[:3, "q1"] = [8, 9, 8, 9]
    wanted = pt.manova(items.mask(items > 5), "g")
    scales = labelled_items(items, tmp_path / "a.sav", variable_measure=dict.fromkeys(names, "scale"))
    plain = labelled_items(items, tmp_path / "b.sav")
    for result, code in [
        (pt.manova(scales, "g"), "labelled_codes_missing"),
        (pt.manova(plain, "g", numeric=names), "labelled_codes_not_numbers"),
    ]:
        close(result.means, wanted.means)
        assert (result.n, code in codes(result.notes)) == (56, True)
    assert pt.describe(plain, "g").schema.categorical == tuple(names)
    assert "Refused" in set(pt.describe(scales, "g", categorical="q1").levels_by_group["level"])
    close(pt.pca(scales, variables=names).axes, pt.pca(items.mask(items > 5), variables=names).axes)
    assert pt.cluster(scales, 2, variables=names).factors.schema.numeric == tuple(names)


def test_nominal_codes_are_categories(tmp_path, items):
    path = write_sav(items, tmp_path / "a.sav", variable_measure={"q1": "nominal", "q2": "scale"})
    schema = pt.describe(path, "g").schema
    assert (schema.categorical, schema.numeric) == (("q1",), ("q2", "q3"))


def test_a_multiple_response_set_is_one_question(tmp_path):
    frame = pd.DataFrame({"tea": [1, 1, 1, 0, 0, 0, 0, 1.0], "milk": [1, 0, 1, 0, 1, 0, 1, 1.0], "g": list("aaaabbbb")})
    path = write_sav(frame, tmp_path / "a.sav", sets="$drinks=D1 1 6 Drinks tea milk\n")
    schema = pt.describe(path, "g", variables="drinks").schema
    assert (schema.numeric, len(schema.categorical)) == ((), 2)
