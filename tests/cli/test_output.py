"""The files that the command writes."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

import partita as pt
from tests.helpers import DATASETS, close, command, mixed, refused, same_frame

COUNT_OF_ROWS = re.compile(rb"\d,\d{3}")
FRAME = mixed(0, 12_000, gaps=0.05).sort_values("g", ignore_index=True)


def test_the_command_checks_outputs_before_writing_any(run, tmp_path):
    data, report = shutil.copy(DATASETS / "pottery.csv", tmp_path), tmp_path / "report.html"
    arguments = ["analyze", data, "--by", "Site", "--html", report, "--excel", data]
    assert (run(*arguments)[0], report.exists()) == (2, False)
    with refused("output_is_input", path=str(data)):
        command(*arguments)
    status, _, errors = run("analyze", data, "--by", "Site", "--html", report, "--excel", tmp_path / "book.xlsx")
    assert (status, sorted(path.name for path in tmp_path.iterdir())) == (
        0,
        ["book.xlsx", "pottery.csv", "report.html"],
    )
    assert str(report) in errors


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_command_writes_pictures(run, tmp_path, suffix, start):
    path = tmp_path / f"map.{suffix}"
    assert run("ca", DATASETS / "caith.csv", "--plot", path, "--plot-axes", 1, 3)[0] == 0
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_writes_the_rows_with_their_clusters(run, tmp_path, penguins, suffix):
    path = tmp_path / f"clustered.{suffix}"
    assert run("cluster", DATASETS / "penguins.csv", "-k", 3, "--output", path)[0] == 0
    written = pt.read(path)
    same_frame(written.drop(columns="cluster"), penguins)
    close(written["cluster"], pt.cluster(penguins, 3).labels.astype(float))


@pytest.mark.skipif(sys.platform != "linux", reason="uses a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(tmp_path):
    import pty

    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    pt.discriminant(FRAME, "g").save(tmp_path / "model")
    (tmp_path / "many").mkdir()
    for i in range(3000):
        (tmp_path / "many" / f"{i}.csv").hardlink_to(tmp_path / "rows.csv")
    terminal, its_end = pty.openpty()
    command = [sys.executable, "-m", "partita", "predict", "model", "many", "--output", "scored.csv"]
    process = subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=its_end,
        env=os.environ | {"TERM": "xterm"},
        # Tests that run as a background job ignore SIGINT, and the command would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(its_end)
    shown, deadline = b"", time.monotonic() + 60
    while not COUNT_OF_ROWS.search(shown) and time.monotonic() < deadline:
        shown += os.read(terminal, 4096)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=20) == 130
    assert COUNT_OF_ROWS.search(shown)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many", "model", "rows.csv"]
    os.close(terminal)
