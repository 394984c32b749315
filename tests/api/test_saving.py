"""`predict` writes rows with what a model says of them."""

import pandas as pd
import pytest

import partita as pt
from tests.helpers import DATASETS, close, refused, same_frame, warned

IRIS = DATASETS / "iris.csv"
MODELS = {
    "discriminant": (lambda: pt.discriminant(IRIS, "Species"), IRIS),
    "analyze": (lambda: pt.analyze(IRIS, "Species"), IRIS),
    "famd": (lambda: pt.famd(IRIS), IRIS),
    "cluster": (lambda: pt.cluster(IRIS, 3), IRIS),
    "ca": (lambda: pt.ca(DATASETS / "caith.csv"), DATASETS / "caith.csv"),
}


@pytest.mark.parametrize("name", MODELS)
def test_python_writes_what_the_command_writes(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit, rows = MODELS[name]
    model = fit()
    model.save("model")
    for suffix in ("csv", "tsv", "parquet"):
        assert run("predict", "model", rows, "--output", f"command.{suffix}")[0] == 0
        for given in (model, "model"):
            assert pt.predict(given, rows, f"python.{suffix}") == len(pd.read_csv(rows))
            assert (tmp_path / f"python.{suffix}").read_bytes() == (tmp_path / f"command.{suffix}").read_bytes()


def test_frames_and_the_fits_missing_codes(iris, tmp_path):
    iris.iloc[3, 0] = -99
    model = pt.pca(iris, missing_values=-99)
    with warned("unscored_rows", count=1):
        assert pt.predict(model, iter([iris[:70], iris[70:]]), tmp_path / "scored.parquet") == 150
    scored = pd.read_parquet(tmp_path / "scored.parquet")
    same_frame(scored.iloc[:, :5], iris)
    close(scored.iloc[:, 5:].dropna(), model.transform(iris.drop(3)))


def test_refusals_leave_every_file_as_it_was(iris, write, tmp_path):
    fitted, new = (write(iris.to_csv(index=False), name) for name in ("fitted.csv", "new.csv"))
    model = pt.pca(fitted)
    for given, output, code in [
        (model, new, "output_is_input"),
        (model, fitted, "output_is_input"),
        (model, tmp_path / "scored.txt", "unknown_table_format"),
        (pt.manova(iris, "Species"), tmp_path / "scored.csv", "not_a_model"),
        (pt.summarize(iris), tmp_path / "scored.csv", "not_a_model"),
    ]:
        with refused(code):
            pt.predict(given, new, output)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        [fitted, new], iris.to_csv(index=False)
    )
