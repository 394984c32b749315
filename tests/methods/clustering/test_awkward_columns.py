"""Clusterings of labelled files, of constant columns, and of both layouts of numbers."""

import numpy as np
import pandas as pd
import pyreadstat

import partita as pt
from partita.rows.assignment import most_typical
from tests.helpers import close

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def test_a_fit_on_a_labelled_file_scores_its_bare_codes(tmp_path):
    random = np.random.default_rng(0)
    codes = pd.DataFrame(random.integers(1, 6, (300, 4)), columns=list("abcd")).assign(e=random.integers(1, 4, 300))
    labels = {name: dict(enumerate(AGREEMENT, 1)) for name in "abcd"} | {"e": {1: "North", 2: "South", 3: "East"}}
    codes = codes.mask(np.eye(300, 5, dtype=bool))
    pyreadstat.write_sav(codes, tmp_path / "wave.sav", variable_value_labels=labels)
    codes.to_csv(tmp_path / "wave.csv", index=False)
    result = pt.cluster(tmp_path / "wave.sav", 3)
    result.save(tmp_path / "saved")
    for rows in (codes, tmp_path / "wave.csv"):
        assert pt.load(tmp_path / "saved").predict(rows).tolist() == result.labels.tolist()


def test_a_constant_column_makes_no_other_look_mostly_empty():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc")).reindex(range(300))
    assert pt.cluster(values.assign(wave=1.0), 2).labels.equals(pt.cluster(values, 2).labels)


def test_the_layout_of_the_numbers_changes_nothing():
    random = np.random.default_rng(0)
    values = random.normal(size=(60_000, 4)) + 3 * random.integers(2, size=(60_000, 1))
    values[::50, 0] = np.nan
    by_rows, by_columns = pt.cluster(values, 3), pt.cluster(pd.DataFrame(values).add_prefix("x"), 3)
    assert by_rows.labels.equals(by_columns.labels)
    close(by_rows.centres, by_columns.centres)


def test_typical_rows_are_the_nearest_of_all():
    random = np.random.default_rng(0)
    scores, clusters, centres = random.normal(size=(2, 5000)), random.integers(3, size=5000), random.normal(size=(3, 2))
    distances = pd.Series(np.linalg.norm((scores.T - centres[clusters]) * [1, 2], axis=1))
    wanted = distances.groupby(clusters).nsmallest(5).index.get_level_values(1)
    assert most_typical(scores, clusters, centres, np.array([1.0, 2]))[0].tolist() == wanted.tolist()
