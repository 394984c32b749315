"""What a fresh process imports. Names are loaded on first use, so none may count on another's imports."""

import pickle
import subprocess
import sys
from importlib.resources import files

import pytest

import partita as pt
from partita.cli.overview import COMMANDS


def printed_by(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def modules_after(*arguments):
    program = "import sys; from partita.cli import main; main(); print(*sys.modules)"
    return set(printed_by(program, *arguments).splitlines()[-1].split())


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"], ["--version"]])
def test_the_overview_needs_no_library(arguments):
    assert not modules_after(*arguments) & {"numpy", "pandas", "pyarrow", "cyclopts", "rich"}


def test_a_manova_imports_only_what_it_needs():
    loaded = modules_after("manova", files("partita.datasets") / "iris.csv", "--by", "Species")
    assert not loaded & {"scipy.optimize", "scipy.stats", "sklearn", "matplotlib", "partita.cli.factor_commands"}


def test_the_overview_lists_every_command(run):
    from partita.cli.app import app

    assert run("no-such-command")[0] == 2
    assert {name for name in app if not name.startswith("-")} == set(COMMANDS)
    for name, command in COMMANDS.items():
        assert app[name].default_command.__module__ == f"partita.cli.{command.module}"
    assert set(COMMANDS) <= set(run("--help")[1].split())


def test_any_function_may_be_the_first_one_used():
    program = """
import sys
for name in sys.argv[1:]:
    for module in [module for module in sys.modules if module.startswith("partita")]:
        del sys.modules[module]
    print(getattr(__import__("partita"), name).__name__)
"""
    names = ["manova", "ca", "pca", "cluster", "load", "read", "Summary", "DataError"]
    assert printed_by(program, *names).split() == names


def test_a_fresh_process_reads_a_part_that_nothing_has_imported():
    program = "from partita.summary.parts.part import Part; print(Part.named('burt').__name__)"
    assert printed_by(program).strip() == "Burt"


def test_names_complete_and_pickle():
    assert set(pt.__all__) <= set(dir(pt))
    assert all(hasattr(pt, name) for name in pt.__all__)
    assert not hasattr(pt, "no_such_name")
    assert pickle.loads(pickle.dumps(pt.manova)) is pt.manova
