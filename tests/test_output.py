"""Printed results, notebook HTML, JSON and the command."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

import partita as pt
from partita.present.formats import contrasted, percent, probability
from tests.helpers import DATASETS, close, mixed

PENGUINS = DATASETS / "penguins.csv"


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_a_printout_opens_with_its_finding_and_ends_with_notes(penguins):
    text = str(pt.analyze(penguins, "species"))
    assert text.startswith("The 3 groups of ‘species’ differ strongly")
    assert "flipper_length_mm: 217 against 201 overall" in text
    assert "and 2 weaker markers" in text
    assert text.split("\n\n")[-1].startswith("Notes")


def test_a_tiny_effect_is_not_oversold():
    random = np.random.default_rng(0)
    groups = random.integers(2, size=200_000)
    assert "differ only negligibly" in str(pt.manova(random.normal(size=200_000) + 0.03 * groups, groups))


@pytest.mark.parametrize("method", [pt.manova, pt.discriminant, pt.describe, pt.analyze])
def test_awkward_labels_fit_and_stay_text(method):
    frame = mixed(0).replace({"group 0": "\x1b[31m<script>\n", "group 1": "漢字" * 60, "red": "r" * 200})
    result = method(frame.rename(columns={"x": "x" * 150}), "g")
    assert max(map(cell_len, str(result).splitlines())) <= 100
    assert "\x1b" not in str(result)
    assert "<script>" not in result._repr_html_()
    assert "<table>" in result._repr_html_()


def test_rounding():
    assert contrasted(1e7 + 5.006, 1e7 + 5.843) == ("10,000,005.0", "10,000,005.8")
    assert [percent(x) for x in (0, 0.0004, 0.5, 0.997)] == ["0%", "0.04%", "50%", "99.7%"]
    assert [probability(0.0312), probability(3e-7), probability(0, -359.297)] == ["0.031", "3.0e-7", "5.0e-360"]


def test_json_is_strict_and_unrounded(run, penguins):
    status, output, _ = run("analyze", PENGUINS, "--by", "species", "--json")
    tree, wanted = strict(output), pt.analyze(penguins, "species")
    assert status == 0
    assert tree["manova"]["tests"]["wilks"]["statistic"] == wanted.manova.tests.loc["wilks", "statistic"]
    close(pd.DataFrame(tree["description"]["levels_by_group"])["v_test"], wanted.description.levels_by_group["v_test"])
    separated = pt.describe({"g": list("aabb"), "k": [0, 0, 1, 1]}, "g")
    assert strict(separated.to_json())["numeric"][0]["f"] is None
    assert strict(pt.ca(np.outer([1, 2], [3, 4])).to_json())["axes"] == {}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            ["manova", PENGUINS, "--by", "species", "--variables", "bill_length_mm,body_mass_g"],
            "on bill_length_mm and body_mass_g",
        ),
        (["discriminant", PENGUINS, "--by", "species", "--exclude", "year"], "2 axes separate"),
        (["describe", PENGUINS, "--by", "species", "--by", "sex", "--missing-values", "-99"], "Adelie / female"),
        (["ca", DATASETS / "caith.csv", "--supplementary-rows", "blue"], "Supplementary rows"),
        (["ca", PENGUINS, "--rows", "species", "--columns", "island"], "species and island are strongly"),
        (["--version"], pt.__version__),
        (["--help"], "partita analyze penguins.csv"),
    ],
)
def test_commands(run, arguments, expected):
    status, output, errors = run(*arguments)
    assert (status, errors) == (0, "")
    assert expected in output


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["manova", PENGUINS, "--by", "specis"], "Did you mean 'species'"),
        (["manova", PENGUINS], "--by"),
        (["manova", "absent.csv", "--by", "g"], "no file 'absent.csv'"),
        (["manova", PENGUINS, "--by", "species", "--alpha", "5"], "--alpha"),
        (["manova", PENGUINS, "--by", "species", "--nonsense"], "--nonsense"),
        (["ca", PENGUINS], "--rows"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(run, arguments, expected):
    status, output, errors = run(*arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert expected in errors


def test_standard_input():
    command = [sys.executable, "-m", "partita", "manova", "-", "--by", "species", "--json"]
    assert (
        strict(subprocess.run(command, input=PENGUINS.read_bytes(), capture_output=True, check=True).stdout)["n"] == 342
    )


def test_an_output_never_replaces_an_input(write, iris):
    path = write(iris.to_csv(index=False))
    with pytest.raises(pt.DataError, match="is an input"):
        pt.manova(path, "Species").to_json(path)
    assert len(pt.read(path)) == 150
