"""The smallest jobs, whose time goes to starting up and to showing the result. Their shapes are fixed."""

import compileall
import os
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import partita as pt
from benchmarks.core import race_manova
from benchmarks.harness import case, faster, measurement, race

PACKAGE = Path(pt.__file__).resolve().parent
RELEASE = "01199c1"
REPORT = """
import timeit, partita as pt
penguins = pt.datasets.penguins()
work = lambda: pt.analyze(penguins, by="species").to_html()
print(min(timeit.repeat(work, "import gc; gc.enable()", number=1, repeat=3)))
"""


def python(*words, **settings):
    return subprocess.run([sys.executable, *map(str, words)], capture_output=True, check=True, **settings).stdout


@case
def iris():
    frame = pt.datasets.iris().rename(columns=lambda name: name.replace(".", "_"))
    race_manova("manova on iris, in process", frame, "Species", 4)


@case
def start_up():
    # An installed package has its bytecode, as the peers do.
    compileall.compile_dir(PACKAGE, quiet=1)
    command = partial(python, "-m", "partita")
    race(
        "`partita --help`",
        "`import pandas`",
        partial(command, "--help"),
        partial(python, "-c", "import pandas"),
        3,
        None,
    )
    manova = partial(command, "manova", PACKAGE / "datasets" / "iris.csv", "--by", "Species")
    race(
        "`partita manova iris.csv`, whole process",
        "`import prince`",
        manova,
        partial(python, "-c", "import prince"),
        1,
        None,
    )


@case
@measurement
def report():
    """Needs the repository's history. Each side has a process of its own, in which the imports are not timed."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["git", "archive", "--output", archive := Path(folder, "release.tar"), RELEASE, "src"],
            cwd=Path(__file__).parents[1],
            check=True,
        )
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        ours, theirs = (
            float(python("-c", REPORT, env=os.environ | {"PYTHONPATH": str(source)}))
            for source in (PACKAGE.parent, Path(folder, "src"))
        )
    return faster("the HTML report of penguins, in process", "partita 0.1.0", ours, theirs, 2)
