import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from matplotlib import pyplot

import partita as pt
from partita.sources.files import delimited

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
matplotlib.use("agg")
pytest.register_assert_rewrite("tests.helpers")


@pytest.fixture(autouse=True)
def _close_figures():
    """pyplot's figures are global, so any left open would reach the next test on the same worker."""
    yield
    pyplot.close("all")


@pytest.fixture
def iris():
    return pt.datasets.iris()


@pytest.fixture
def penguins():
    return pt.datasets.penguins()


@pytest.fixture
def complete(penguins):
    return penguins.dropna()


@pytest.fixture
def pottery():
    return pt.datasets.pottery()


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def small_blocks(monkeypatch):
    """Send even small files down the path of large ones."""
    monkeypatch.setattr(delimited, "HEAD_BYTES", 2048)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 10_000)


@pytest.fixture
def run(capsys):
    """The command, in process: its status, output and errors."""
    from partita.cli import main

    def run_command(*arguments):
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run_command
