"""Signals, full disks, impossible paths and inputs that change."""

import gc
import os
import shlex
import signal
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest

import partita as pt
from partita.present.plots.catalogue import save
from partita.sources import scoring
from tests.helpers import DATASETS, mixed
from tests.process import PATIENCE

resource = pytest.importorskip("resource")
IRIS = DATASETS / "iris.csv"


@pytest.fixture
def model(iris):
    return pt.discriminant(iris, by="Species")


def code_of(work):
    with pytest.raises(pt.DataError) as caught:
        work()
    return caught.value.code


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_predict_leaves_nothing(name, model, run, tmp_path, monkeypatch, request):
    number, write_rows = signal.Signals[name], scoring.write_rows
    usual = signal.signal(number, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(number, usual))

    def write_then_stop(*arguments, **options):
        write_rows(*arguments, **options)
        assert len(list(tmp_path.iterdir())) == 2
        assert callable(signal.getsignal(number))
        signal.raise_signal(number)

    monkeypatch.setattr(scoring, "write_rows", write_then_stop)
    model.save(saved := tmp_path / "model.partita")
    formatter = warnings.formatwarning
    assert run("predict", saved, IRIS, "--output", tmp_path / "scored.csv") == (128 + number, "", "")
    assert list(tmp_path.iterdir()) == [saved]
    assert (signal.getsignal(number), warnings.formatwarning) == (signal.SIG_DFL, formatter)


@contextmanager
def full_disk():
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("kind", ["json", "xlsx", "partita", "csv", "parquet", "png", "pdf", "svg"])
def test_a_full_disk_keeps_the_old_file(kind, model, tmp_path):
    writers = {"json": model.to_json, "xlsx": model.to_excel, "partita": model.save}
    writers |= dict.fromkeys(["csv", "parquet"], lambda path: pt.predict(model, IRIS, path))
    write, path = writers.get(kind, lambda path: save(model, path)), tmp_path / f"out.{kind}"
    write(path)
    old = path.read_bytes()
    with full_disk():
        assert code_of(lambda: write(path)) == "cannot_write"
        gc.collect()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["describe", IRIS, "--by", "Species"], ["--help"]])
def test_standard_output_on_a_full_disk(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "partita", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


@pytest.mark.parametrize(
    ("path", "as_input", "as_output"),
    [
        pytest.param("x" * 300 + ".csv", "unreadable", "cannot_write", id="long"),
        ("loop.csv", "unreadable", "irregular_output"),
        ("loop.csv/inside.csv", "no_file", "no_output_folder"),
        ("~no-such-user/data.csv", "no_file", "no_output_folder"),
    ],
)
def test_impossible_paths(path, as_input, as_output, model, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loop.csv").symlink_to("loop.csv")
    assert code_of(lambda: pt.describe(path, by="Species")) == as_input
    assert code_of(lambda: pt.predict(model, path, "scored.csv")) == as_input
    assert code_of(lambda: pt.predict(model, IRIS, path)) == as_output
    for arguments in ([path], [IRIS, "--html", path]):
        status, printed, errors = run("describe", *arguments, "--by", "Species")
        assert (status, printed, errors.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("change", ["rewritten", "emptied", "deleted"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_an_input_that_changes_before_the_page_is_made(kind, change, tmp_path, small_blocks):
    path = tmp_path / f"data.{kind}"
    getattr(mixed(0, 5000), f"to_{kind}")(path, index=False)
    results = [pt.discriminant(path, by="g"), pt.pca(path)]
    if change == "rewritten":
        getattr(mixed(1, 5000), f"to_{kind}")(path, index=False)
    else:
        path.unlink() if change == "deleted" else os.truncate(path, 0)
    assert [code_of(result.to_html) for result in results] == ["input_changed"] * 2


def test_the_cells_to_list_as_missing_can_be_pasted_into_a_shell(run, write):
    path = write("g,x\n" + "".join(f"{'ab'[i % 2]},{i * 1.5}\n" for i in range(99)) + "a,no data!\nb,it's gone\n")
    complaint = " ".join(run("describe", path, "--by", "g")[2].split())
    cells = shlex.split(complaint.partition("--missing-values to ")[2].partition(";")[0])
    assert run("describe", path, "--by", "g", "--missing-values", *cells)[0] == 0
