"""Summaries and results come back from their files exactly, now and from every earlier format."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import partita as pt
from tests.helpers import DATASETS, ROOT, M, close, mixed, printed, same_analysis, same_frame, wilks

FORMAT_1 = ROOT / "tests" / "format_1"


def penguins():
    return pt.datasets.penguins().assign(w=1 + np.arange(344) % 3)


# The files in format_1 were written from these calls, and must never be written again.
SAVED = {
    "manova": lambda: pt.manova(penguins(), ["species", "sex"], covariates="body_mass_g", weights="w"),
    "discriminant": lambda: pt.discriminant(
        pt.datasets.iris(),
        "Species",
        priors={"setosa": 1, "versicolor": 2, "virginica": 1},
        covariance="separate",
        shrinkage="auto",
        missing_values=-99,
    ),
    "analysis": lambda: pt.analyze(penguins(), "year", active="sex", mid_p=True, frequency="w"),
    "ca": lambda: pt.ca(pt.datasets.holidays(), supplementary_rows="Salariés", supplementary_columns="amis"),
    "sparse_ca": lambda: pt.ca(sparse.csr_array(M)),
    "pca": lambda: pt.pca(penguins(), variables=["year", "w"], supplementary=["body_mass_g", "sex"], standardize=False),
    "mca": lambda: pt.mca(penguins(), passive_levels="(missing)"),
    "famd": lambda: pt.famd(penguins(), n_axes=3),
    "cluster": lambda: pt.cluster(pt.datasets.iris(), 3),
}


def figures(result):
    tree = json.loads(result.to_json())
    return {key: value for key, value in tree.items() if key != "typical_rows"}


@pytest.mark.parametrize("name", SAVED)
def test_results_round_trip_exactly(name, tmp_path):
    result = SAVED[name]()
    result.save(tmp_path / "saved")
    loaded = pt.load(tmp_path / "saved")
    assert type(loaded) is type(result)
    assert figures(loaded) == figures(result)
    assert "<svg" in loaded.to_html()
    assert figures(pickle.loads(pickle.dumps(result))) == figures(result)


@pytest.mark.parametrize("name", SAVED)
def test_format_1_results_open(name):
    loaded, wanted = pt.load(FORMAT_1 / f"{name}.partita"), SAVED[name]()
    table = {"manova": "effects", "analysis": "roles", "cluster": "centres"}.get(name, "axes")
    same_frame(getattr(loaded, table), getattr(wanted, table))
    assert loaded.notes == wanted.notes
    if hasattr(loaded, "predict"):
        assert loaded.predict(pt.datasets.iris()).equals(wanted.predict(pt.datasets.iris()))


def test_format_1_summaries_open_and_merge(iris):
    saved = pt.load(FORMAT_1 / "first_75_irises.partita")
    printed(wilks(pt.manova(saved + pt.summarize(iris[75:], "Species"))), "0.02343863")
    same_frame(pt.mca(pt.load(FORMAT_1 / "penguins.partita")).axes, pt.mca(pt.datasets.penguins()).axes)


def test_summaries_round_trip_exactly_and_hold_no_path(tmp_path, write):
    frame = mixed(0, gaps=0.1).assign(flag=[True, False] * 60, w=np.linspace(1, 2, 120))
    summary = pt.summarize(write(frame.to_csv(index=False), "private-name.csv"), ["g", "flag"], weights="w")
    summary.save(tmp_path / "saved")
    same_analysis(pt.analyze(pt.load(tmp_path / "saved")), pt.analyze(summary), rtol=0)
    assert b"private-name" not in zipfile.ZipFile(tmp_path / "saved").read("partita.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "island"}, "`by` is 'species' in the first and 'island'"),
        ({"by": "species", "exclude": "year"}, "only the first has 'year' as numeric"),
        ({"by": "species", "categorical": "year"}, "only the second has 'year' as categorical"),
        ({"by": "species", "weights": "w"}, "`weights` is None in the first and 'w'"),
    ],
)
def test_summaries_that_do_not_match(options, message):
    with pytest.raises(pt.DataError, match=message):
        pt.summarize(penguins(), "species") + pt.summarize(penguins(), **options)


def test_summaries_of_a_file_and_of_a_frame_in_another_column_order(write):
    frame = mixed(0).assign(g=np.arange(120) % 3)
    merged = pt.summarize(write(frame[:60].to_csv(index=False)), "g") + pt.summarize(frame[60:].iloc[:, ::-1], "g")
    same_analysis(pt.analyze(merged), pt.analyze(frame, "g"))


def test_damage_is_refused_or_harmless(write):
    whole = (FORMAT_1 / "first_75_irises.partita").read_bytes()
    wanted = pt.manova(pt.load(write(whole))).tests
    for length in (0, 40, len(whole) // 2, len(whole) - 5):
        with pytest.raises(pt.DataError, match="damaged"):
            pt.load(write(whole[:length]))
    for position in range(0, len(whole), 7):
        try:
            loaded = pt.load(write(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :]))
        except pt.DataError:
            continue
        same_frame(pt.manova(loaded).tests, wanted, rtol=0)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [({"format": 3}, "Upgrade partita"), ({"format": 1, "content": {"type": "Popen"}}, "not saved by partita")],
)
def test_newer_or_foreign_files(tmp_path, manifest, message):
    with zipfile.ZipFile(tmp_path / "file", "w") as archive:
        archive.writestr("partita.json", json.dumps(manifest))
    with pytest.raises(pt.DataError, match=message):
        pt.load(tmp_path / "file")


def test_summarize_merge_fit_and_predict_from_the_command(run, tmp_path, monkeypatch, iris):
    monkeypatch.chdir(tmp_path)
    for name, part in [("a", iris[:70]), ("b", iris[70:])]:
        part.to_csv(f"{name}.csv", index=False)
        assert run("summarize", f"{name}.csv", "--by", "Species", "--save", f"{name}.partita")[0] == 0
    assert "150 rows" in run("merge", "a.partita", "b.partita", "--save", "all.partita")[1]
    assert run("discriminant", "all.partita", "--save", "model")[0] == 0
    assert run("predict", "model", "a.csv", "b.csv", "--output", "scored.csv")[0] == 0
    scored, rule = pd.read_csv("scored.csv"), pt.discriminant(iris, "Species")
    same_frame(scored.iloc[:, :5], iris)
    assert scored["predicted"].tolist() == rule.predict(iris).tolist()
    close(scored.iloc[:, 6:], rule.predict_proba(iris), atol=0)
    for arguments, message in [
        (["merge", "a.partita", "b.partita", "--save", "a.partita"], "is an input"),
        (["predict", "all.partita", "a.csv", "--output", "x.csv"], "no model"),
        (["predict", "model", DATASETS / "pottery.csv", "--output", "x.csv"], "no column"),
        (["manova", "model"], "not data"),
    ]:
        status, _, errors = run(*arguments)
        assert (status, message in errors) == (2, True), errors


def test_predict_keeps_cells_as_typed(run, tmp_path, write, iris):
    pt.cluster(iris.iloc[:, :4], 3).save(tmp_path / "model")
    rows = write("code;Petal.Width;Petal.Length;Sepal.Width;Sepal.Length\n007;0,20;1,4;3,5;5,1\n008;;1,4;3,5;5,1\n")
    with pytest.warns(pt.DataWarning, match="line 3"):
        run("predict", tmp_path / "model", rows, "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["007;0,20;1,4;3,5;5,1;1", "008;;1,4;3,5;5,1;"]


def test_parts_that_write_labels_or_gaps_differently(write, penguins):
    frame = mixed(0).assign(g=np.arange(120) % 3)
    as_floats = write(frame[60:].astype({"g": float}).to_csv(index=False), "floats.csv")
    merged = pt.summarize(write(frame[:60].to_csv(index=False)), "g") + pt.summarize(as_floats, "g")
    same_analysis(pt.analyze(merged), pt.analyze(frame, "g"))
    gapped, full = (
        write(part.to_csv(index=False, na_rep="NA"), name)
        for part, name in [(penguins, "a.csv"), (penguins.dropna(subset="body_mass_g"), "b.csv")]
    )
    with pytest.raises(pt.DataError, match="'NA' is a label in one"):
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


def test_identifiers_stay_out_of_summaries(iris):
    frame = iris.assign(email=[f"person{i}@example.org" for i in range(150)], f=1)
    for summary in (pt.summarize(frame, frequency="f"), pt.summarize(frame.astype({"email": "category"}))):
        assert "email" in summary.schema.set_aside


def test_predict_to_parquet_keeps_other_columns_and_widens_types(run, tmp_path, write, iris):
    pt.pca(iris).save(tmp_path / "model")
    run(
        "predict",
        tmp_path / "model",
        write(iris.assign(lot="1.10").to_csv(index=False)),
        "--output",
        tmp_path / "a.parquet",
    )
    same_frame(pd.read_parquet(tmp_path / "a.parquet").iloc[:, :6], iris.assign(lot="1.10"))
    (tmp_path / "parts").mkdir()
    for name, value in [("1", 1), ("2", 1.5)]:
        iris.assign(a=value).to_parquet(tmp_path / "parts" / f"{name}.parquet")
    run("predict", tmp_path / "model", tmp_path / "parts", "--output", tmp_path / "b.parquet")
    assert pd.read_parquet(tmp_path / "b.parquet")["a"].tolist() == [1] * 150 + [1.5] * 150
    assert run("predict", tmp_path / "model", tmp_path / "parts", "--output", tmp_path / "parts" / "c.parquet")[0] == 2
