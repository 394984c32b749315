"""Saved files that hold every kind of sum: third moments, weights, gaps, quantiles and a design."""

import numpy as np
import pytest

import partita as pt
from tests.helpers import FOLD_CHANGES, same_frame
from tests.store.calls import FORMAT_2

DESIGN = {"weights": "weight", "strata": "stratum", "unit": "unit", "categorical": "year"}


def survey():
    penguins = pt.datasets.penguins()
    row = np.arange(len(penguins))
    lengths = penguins["bill_length_mm"].mask(row % 7 == 0)
    return penguins.assign(bill_length_mm=lengths, weight=1 + row % 5 / 2, stratum=row % 4, unit=row // 16)


@pytest.mark.parametrize("method", ["summarize", "analyze"])
def test_a_saved_survey_opens_with_the_same_tests(method):
    loaded, wanted = pt.load(FORMAT_2 / "surveys" / f"{method}.partita"), pt.analyze(survey(), "species", **DESIGN)
    loaded = pt.analyze(loaded) if method == "summarize" else loaded
    assert [note.code for note in loaded.notes] == [note.code for note in wanted.notes]
    same_frame(loaded.manova.pairs, wanted.manova.pairs)
    # A saved summary blurs the weights of its thin bins.
    for table in ("numeric_by_group", "categorical", "levels_by_group", *["ranges_by_group"] * (method == "analyze")):
        # These files hold no zeros, and so no fold changes.
        figures = getattr(wanted.description, table).drop(columns=list(FOLD_CHANGES), errors="ignore")
        same_frame(getattr(loaded.description, table), figures)
