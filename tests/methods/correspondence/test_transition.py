"""New rows on a map. The coordinates of fitted and supplementary rows are frozen from R by frozen/core.R."""

import numpy as np
import pytest
from scipy import sparse

import partita as pt
from tests.helpers import at_row, close, frozen, refused, signs, warned

EXTRA = ["Salariés", "Autres actif"]
HOLIDAYS = pt.datasets.holidays().rename_axis("job")
TABLE = HOLIDAYS.drop(columns="divers")
FORMS = {
    "frame": lambda rows, write: rows,
    "other columns and order": lambda rows, write: rows.assign(divers=1).iloc[:, ::-1],
    "shares": lambda rows, write: rows.div(rows.sum(axis=1), axis=0),
    "array": lambda rows, write: rows.to_numpy(),
    "sparse": lambda rows, write: sparse.csr_array(rows),
    "file": lambda rows, write: write(rows.to_csv()),
}


@pytest.fixture
def result():
    return pt.ca(HOLIDAYS, supplementary_rows=EXTRA, supplementary_columns="divers")


@pytest.mark.parametrize("form", FORMS)
def test_fitted_and_supplementary_rows_land_on_their_points(result, form, write):
    r = frozen("core")["ca"]["holidays"]
    flip = signs(result.rows.coordinates, r["rows"]["coord"])
    for cloud, theirs in [(result.rows, r["rows"]), (result.supplementary_rows, r["extra_rows"])]:
        placed = result.transform(FORMS[form](TABLE.loc[cloud.labels], write))
        close(placed, cloud.coordinates)
        close(placed * flip, theirs["coord"])
        assert placed.columns.equals(cloud.coordinates.columns)
        if form not in ("array", "sparse"):
            assert placed.index.tolist() == cloud.labels.tolist()


def test_one_row(result):
    row = TABLE.loc[EXTRA[0]]
    for given in (row, row.to_dict(), row.tolist(), row.to_numpy()):
        close(result.transform(given), result.supplementary_rows.coordinates.loc[EXTRA[:1]])


def test_a_saved_map_places_rows(result, tmp_path):
    result.save(tmp_path / "map")
    close(pt.load(tmp_path / "map").transform(TABLE), result.transform(TABLE), rtol=0, atol=0)


def test_rows_that_have_no_place(result):
    with warned("unscored_rows", examples=[pt.Note("row_has_no_count", place=at_row(0))]):
        assert result.transform(np.zeros((1, 7))).isna().all(axis=None)
    with refused("bad_new_counts", value=-1):
        result.transform(-np.ones((1, 7)))
    with refused("wrong_width", count=3, needed=7):
        result.transform(sparse.csr_array(np.ones((1, 3))))
