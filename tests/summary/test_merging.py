"""Adding up summaries that were made apart."""

import numpy as np
import pytest

import partita as pt
from tests.helpers import BODY, HEADER, including, mixed, refused, same_analysis, same_frame, weighted_penguins


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ({"by": "island"}, pt.Note("role_differs", role="by", first="'species'", second="'island'")),
        ({"by": "species", "exclude": "year"}, pt.Note("only_in_first", names=["year"], kind="numeric")),
        ({"by": "species", "categorical": "year"}, pt.Note("only_in_second", names=["year"], kind="categorical")),
        (
            {"by": "species", "weights": "w"},
            pt.Note("role_differs", role="weights", first=pt.Note("not_set"), second="'w'"),
        ),
    ],
    ids=["by", "exclude", "categorical", "weights"],
)
def test_summaries_that_do_not_match(options, difference):
    with refused("summaries_differ", differences=including(difference)):
        pt.summarize(weighted_penguins(), "species") + pt.summarize(weighted_penguins(), **options)


def test_summaries_of_a_file_and_of_a_frame_in_another_column_order(write):
    frame = mixed(0).assign(g=np.arange(120) % 3)
    merged = pt.summarize(write(frame[:60].to_csv(index=False)), "g") + pt.summarize(frame[60:].iloc[:, ::-1], "g")
    same_analysis(pt.analyze(merged), pt.analyze(frame, "g"))


def test_parts_that_write_labels_or_gaps_differently(write, penguins):
    frame = mixed(0).assign(g=np.arange(120) % 3)
    as_floats = write(frame[60:].astype({"g": float}).to_csv(index=False), "floats.csv")
    merged = pt.summarize(write(frame[:60].to_csv(index=False)), "g") + pt.summarize(as_floats, "g")
    same_analysis(pt.analyze(merged), pt.analyze(frame, "g"))
    gapped, full = (
        write(part.to_csv(index=False, na_rep="NA"), name)
        for part, name in [(penguins, "a.csv"), (penguins.dropna(subset="body_mass_g"), "b.csv")]
    )
    with refused("label_or_missing", words=["NA"]):
        pt.summarize(gapped) + pt.summarize(full)
    assert pt.famd(gapped).transform(full).notna().all(axis=None)


def test_a_column_that_is_empty_in_one_part():
    frame = mixed(0)
    frame.loc[60:, "y"] = np.nan
    same_analysis(
        pt.analyze(pt.summarize(frame[60:], "g") + pt.summarize(frame[:60], "g", variables=list(frame))),
        pt.analyze(frame, "g", variables=["x", "z", "y", "colour", "answer"]),
    )
    merged = pt.summarize(frame[:60]) + pt.summarize(frame[60:])
    for method in (pt.mca, pt.famd):
        same_frame(method(merged).axes, method(frame).axes)


def test_merge_checks_what_plus_checks(iris, write):
    whole = pt.Summary.merge(pt.summarize(iris[start : start + 50], "Species") for start in (0, 50, 100))
    same_analysis(pt.analyze(whole), pt.analyze(iris, "Species"))
    with refused("summaries_differ"):
        pt.Summary.merge([whole, whole, pt.summarize(iris, "Species", exclude="Sepal.Width")])
    as_label, as_gap = (pt.summarize(write(HEADER + BODY + row), "g") for row in ("NA,1,2\n", "a,NA,2\n"))
    for pair in ([as_label, as_gap], [as_gap, as_label]):
        with refused("label_or_missing", words=["NA"]):
            pt.Summary.merge(pair)
    for summaries in ([], [whole, iris]):
        with refused("only_summaries_merge"):
            pt.Summary.merge(summaries)
