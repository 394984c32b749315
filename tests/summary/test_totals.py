"""Totals and empty lines are not data."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import partita as pt
from tests.helpers import TABLE, at_row, codes, noted, printed, refused, wilks, with_margins


@pytest.mark.parametrize("container", [lambda table: table, np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "spoilt",
    [
        with_margins(TABLE),
        with_margins(TABLE, "France", "everyone"),
        with_margins(TABLE).iloc[::-1, ::-1],
        with_margins(TABLE, "r", "s").iloc[:3],
        with_margins(TABLE, "r", "s").iloc[:, :3],
        TABLE.reindex(list("abnc"), fill_value=0),
        with_margins(TABLE.assign(w=0)),
    ],
)
def test_margins_and_empty_lines_are_dropped(spoilt, container):
    result = pt.ca(container(spoilt))
    printed(result.axes["eigenvalue"].iloc[0], "0.4467795")
    assert {"totals_dropped", "empty_lines"} & codes(result)


def test_margins_that_do_not_quite_add_up():
    table = with_margins(pt.datasets.holidays())
    table.loc["Autres actif", "locat"] = 189
    result = pt.ca(table)
    assert result.observed.shape == (10, 8)
    noted(result, "wrong_totals_dropped", side="column", names=["Autres actif"])
    noted(result, "wrong_totals_dropped", side="row", names=["locat"])


def test_a_subtotal_apart_from_its_parts():
    table = TABLE.assign(xy=TABLE["x"] + TABLE["y"], Total=TABLE.sum(axis=1))
    for options in ({}, {"exclude": "xy"}, {"variables": list("xyz")}, {"supplementary_columns": ["xy", "Total"]}):
        printed(pt.ca(table, **options).total_inertia, "0.65325707")


def test_a_word_called_total_is_a_category():
    assert len(pt.ca(pt.datasets.holidays().rename(columns={"amis": "total"})).columns) == 8
    assert len(pt.ca(with_margins(TABLE), keep_totals=True).rows) == 4


def test_a_row_of_totals_in_a_frame(pottery):
    totals = pottery.iloc[:, 1:].sum().to_frame().T.assign(Site="Total")
    printed(wilks(pt.manova(pd.concat([totals, pottery]), "Site")), "0.01230091")


@pytest.mark.parametrize("method", [pt.pca, pt.famd, pt.cluster, lambda rows: pt.describe_column(rows, "Sepal.Width")])
def test_a_row_of_totals_without_groups(iris, method):
    total = pd.DataFrame([{**iris.sum(numeric_only=True), "Species": "Total"}])
    with refused("row_of_totals", place=at_row(70)):
        method(pd.concat([iris[:70], total, iris[70:]], ignore_index=True))
