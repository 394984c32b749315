"""Saving, merging and predicting from the command."""

import pandas as pd

import partita as pt
from tests.helpers import DATASETS, at_line, close, command, lacking, refused, same_frame, warned


def test_summarize_merge_fit_and_predict_from_the_command(run, tmp_path, monkeypatch, iris):
    monkeypatch.chdir(tmp_path)
    for name, part in [("a", iris[:70]), ("b", iris[70:])]:
        part.to_csv(f"{name}.csv", index=False)
        assert run("summarize", f"{name}.csv", "--by", "Species", "--save", f"{name}.partita")[0] == 0
    assert "150" in run("merge", "a.partita", "b.partita", "--save", "all.partita")[1]
    assert run("discriminant", "all.partita", "--save", "model")[0] == 0
    assert run("predict", "model", "a.csv", "b.csv", "--output", "scored.csv")[0] == 0
    scored, rule = pd.read_csv("scored.csv"), pt.discriminant(iris, "Species")
    same_frame(scored.iloc[:, :5], iris)
    assert scored["predicted"].tolist() == rule.predict(iris).tolist()
    close(scored.iloc[:, 6:9], rule.predict_proba(iris), atol=0)
    assert run("predict", "model", "a.csv", "b.csv", "--output", "kept.csv", "--reject", "0.2")[0] == 0
    assert pd.read_csv("kept.csv")["predicted"].isna().equals(scored["typicality"] < 0.2)
    for arguments, code in [
        (["merge", "a.partita", "b.partita", "--save", "a.partita"], "output_is_input"),
        (["predict", "all.partita", "a.csv", "--output", "x.csv"], "not_a_model"),
        (["predict", "model", DATASETS / "pottery.csv", "--output", "x.csv"], "unknown_name"),
        (["manova", "model"], "result_is_not_data"),
    ]:
        assert run(*arguments)[0] == 2
        with refused(code):
            command(*arguments)


def test_predict_keeps_cells_as_typed(run, tmp_path, write, iris):
    pt.cluster(iris.iloc[:, :4], 3, incomplete="drop").save(tmp_path / "model")
    rows = write("code;Petal.Width;Petal.Length;Sepal.Width;Sepal.Length\n007;0,20;1,4;3,5;5,1\n008;;1,4;3,5;5,1\n")
    with warned("unscored_rows", examples=[lacking("Petal.Width", at_line(3))]):
        run("predict", tmp_path / "model", rows, "--output", tmp_path / "out.csv")
    lines = [line.rpartition(";")[0] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert lines == ["007;0,20;1,4;3,5;5,1;1", "008;;1,4;3,5;5,1;"]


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
