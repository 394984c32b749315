"""A stray value must not hide the clusters, and must be named."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import close


def planted(n_rows, *strays):
    random = np.random.default_rng(0)
    kinds = random.integers(3, size=n_rows)
    values = np.array([[0, 0, 0], [8, 0, 0], [0, 8, 0]])[kinds] + random.normal(size=(n_rows, 3))
    values[: len(strays), 0] = strays
    return pd.DataFrame(values, columns=["x", "y", "z"]), kinds


def wild_notes(result):
    return [note for note in result.notes if note.code.startswith("wild_values")]


@pytest.mark.parametrize(
    ("n_rows", "strays"), [(600, [999]), (600, [-99, 999, 999]), (120_000, [99_999]), (120_000, [999] * 40)]
)
def test_strays_are_named_and_hide_no_cluster(n_rows, strays, tmp_path):
    frame, kinds = planted(n_rows, *strays)
    result, others = pt.cluster(frame), frame["x"][len(strays) :]
    assert (result.k, result.separation) == (3, pt.Separation.SEPARATE)
    assert pd.crosstab(result.labels, kinds).max().sum() > 0.99 * n_rows
    (note,) = wild_notes(result)
    assert (note.code, note.parameters["name"]) == ("wild_values_capped", "x")
    assert list(map(float, note.parameters["values"])) == sorted(set(strays))
    close([float(note.parameters[end]) for end in ("low", "high")], [others.min(), others.max()], rtol=1e-5)
    assert " ".join(str(result).split()).index(note) < 200
    assert wild_notes(result.factors) == [note]
    described = result.description.numeric_by_group.query("variable == 'x'").sort_values("group")
    close(described["mean"], frame["x"].groupby(result.labels).mean())
    result.save(tmp_path / "saved")
    loaded = pt.load(tmp_path / "saved")
    assert loaded.predict(frame).equals(result.labels)
    assert wild_notes(loaded) == [note]
    assert pt.cluster(frame[::-1]).labels.sort_index().equals(result.labels)


def test_hcpc_and_given_axes_keep_the_stray_and_name_it():
    frame, _ = planted(600, 999)
    eigenvalues = np.linalg.eigvalsh(frame.corr())[::-1]
    for result in (pt.cluster(frame, hcpc=True), pt.cluster(pt.pca(frame))):
        assert [note.code for note in wild_notes(result)] == ["wild_values_kept"]
        close(result.factors.axes["eigenvalue"], eigenvalues)


def test_a_stray_in_an_array_or_beside_labels_and_gaps():
    frame, kinds = planted(600, 999)
    mixed = frame.assign(fruit=np.array(["fig", "plum", "pear"])[kinds], z=frame["z"].mask(frame.index % 9 == 1))
    for data in (frame.to_numpy(), mixed):
        result = pt.cluster(data)
        assert (result.k, len(wild_notes(result))) == (3, 1)
        assert np.array_equal(result.predict(data), result.labels)


def test_a_long_tail_a_rare_cluster_and_a_declared_code_are_not_wild():
    random = np.random.default_rng(0)
    assert not wild_notes(pt.cluster(random.lognormal(size=(2000, 5))))
    assert not wild_notes(pt.cluster(planted(600, *random.normal(200, 1, 20))[0]))
    assert not wild_notes(pt.cluster(planted(600, 999)[0], missing_values=999))
    assert not wild_notes(pt.cluster(planted(600, 999)[0], frequency=np.append(50, np.ones(599))))


def test_a_stray_in_a_row_that_gets_no_cluster_and_in_a_new_row():
    frame, _ = planted(600, 999)
    frame.loc[0, ["y", "z"]] = np.nan
    result = pt.cluster(frame)
    assert (result.n, result.k, len(wild_notes(result))) == (599, 3, 1)
    assert (result.typicality([[8, 0, 0], [999, 0, 0], [-999, 0, 0]]) < 0.01).tolist() == [False, True, True]


def test_a_stray_date_is_named_as_a_date():
    frame = planted(600)[0].assign(day=pd.date_range("2020-01-01", periods=600))
    frame.loc[5, "day"] = pd.Timestamp("1900-01-01")
    (note,) = wild_notes(pt.cluster(frame, variables=list(frame)))
    assert (note.parameters["values"], note.parameters["low"]) == (("1900-01-01",), "2020-01-01")
