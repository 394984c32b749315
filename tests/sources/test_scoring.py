"""Applying a fitted result to new rows."""

import numpy as np
import pandas as pd

import partita as pt
from tests.helpers import SHARED, at_row, close, lacking, needs_shared, refused, warned


def test_new_rows_with_gaps_or_in_another_order(iris):
    result = pt.discriminant(iris, "Species")
    rows = iris.iloc[[0, 70, 140], ::-1].copy()
    close(result.transform(rows), result.transform(iris).iloc[[0, 70, 140]])
    rows.loc[70, "Petal.Width"] = np.nan
    with warned("unscored_rows", examples=[lacking("Petal.Width", at_row(70))]):
        predicted = result.predict(rows)
    assert predicted.isna().tolist() == [False, True, False]
    assert result.predict([5.1, 3.5, 1.4, 0.2]).tolist() == ["setosa"]
    with refused("misspelled_name", noun="column", name="Petal.Width"):
        result.transform(rows.drop(columns="Petal.Width"))


def test_new_rows_keep_the_fits_missing_codes(iris):
    iris.iloc[3, 0] = -99
    with warned("unscored_rows", examples=[lacking("Sepal.Length", at_row(3))]):
        assert pd.isna(pt.discriminant(iris, "Species", missing_values=-99).predict(iris)[3])


def test_new_rows(complete):
    result = pt.famd(complete)
    rows = complete.head(4).iloc[:, ::-1].assign(island=["Torgersen", "Atlantis", "torgersen ", None])
    unseen = pt.Note("row_has_new_level", place=at_row(1), name="island", label="Atlantis")
    with warned("unscored_rows", count=2, examples=[unseen, lacking("island", at_row(4))]):
        scores = result.transform(rows)
    close(scores.iloc[[0, 2]], result.transform(complete).iloc[[0, 2]])
    assert scores.iloc[[1, 3]].isna().all(axis=None)


@needs_shared
def test_a_column_of_names_labels_the_rows():
    path = SHARED / "untidy" / "AnaDo_JeuDonnees_VivreMieux.xls"
    assert pt.pca(path).transform(path).index[:2].tolist() == ["Allemagne", "Australie"]
