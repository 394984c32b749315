"""The command says what the library says, and fails in one line."""

import json
import subprocess
import sys

import pytest
from cyclopts import CycloptsError

import partita as pt
from partita.present.formats import p_equals
from partita.present.sections import all_findings, sections
from tests.helpers import DATASETS, PENGUINS, command, refused

COMMANDS = {
    "manova": (
        ["manova", PENGUINS, "--by", "species", "--variables", "bill_length_mm,body_mass_g"],
        lambda: pt.manova(PENGUINS, "species", variables=["bill_length_mm", "body_mass_g"]),
    ),
    "discriminant": (
        ["discriminant", PENGUINS, "--by", "species", "--exclude", "year"],
        lambda: pt.discriminant(PENGUINS, "species", exclude="year"),
    ),
    "describe": (
        ["describe", PENGUINS, "--by", "species", "--by", "sex", "--missing-values", "-99"],
        lambda: pt.describe(PENGUINS, ["species", "sex"], missing_values=-99),
    ),
    "ca of a table": (
        ["ca", DATASETS / "caith.csv", "--supplementary-rows", "blue"],
        lambda: pt.ca(DATASETS / "caith.csv", supplementary_rows="blue"),
    ),
    "ca of two columns": (
        ["ca", PENGUINS, "--rows", "species", "--columns", "island"],
        lambda: pt.ca(PENGUINS, "species", "island"),
    ),
    "version": (["--version"], lambda: pt.__version__),
    "help": (["--help"], lambda: "partita analyze penguins.csv"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_commands(run, name):
    arguments, expected = COMMANDS[name]
    status, output, errors = run(*arguments)
    assert (status, errors) == (0, "")
    assert str(expected()) in output


@pytest.mark.parametrize(
    ("arguments", "code", "culprit"),
    [
        (["manova", PENGUINS, "--by", "specis"], "misspelled_name", "'species'"),
        (["manova", PENGUINS], "by_needed", "--by"),
        (["manova", "absent.csv", "--by", "g"], "no_file", "'absent.csv'"),
        (["manova", PENGUINS, "--by", "species", "--alpha", "5"], "wrong_kind", "--alpha"),
        (["manova", PENGUINS, "--by", "species", "--nonsense"], None, "--nonsense"),
        (["ca", PENGUINS], "repeated_line_labels", "--rows"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(run, arguments, code, culprit):
    status, output, errors = run(*arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert culprit in errors
    with refused(code) if code else pytest.raises(CycloptsError):
        command(*arguments)


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_standard_input():
    command = [sys.executable, "-m", "partita", "manova", "-", "--by", "species", "--json"]
    assert (
        strict(subprocess.run(command, input=PENGUINS.read_bytes(), capture_output=True, check=True).stdout)["n"] == 342
    )


def test_everything_is_in_the_command_and_the_report(run, tmp_path):
    options = "--by species,sex --exclude year --select stepwise --check-rows --permutations 99 --cross-validate"
    arguments = ["analyze", PENGUINS, *options.split(), "--contrast", "Adelie / male"]
    _, output, _ = run(*arguments, "--full", "--html", tmp_path / "r.html", "--excel", tmp_path / "r.xlsx")
    result = pt.analyze(PENGUINS, ["species", "sex"], exclude="year")
    manova, rule = result.manova, result.discriminant
    contrast, selection, checks = manova.contrast("Adelie / male"), manova.select("stepwise"), manova.check_rows()
    permuted, validation = manova.permutation_test(permutations=99), rule.cross_validate()
    result = result.including(contrast, selection, checks, permuted, validation)
    assert output == result.to_text(full=True) + "\n"
    assert (tmp_path / "r.html").read_text(encoding="utf-8") == result.to_html()
    listed = [listing.frame for section in sections(result, True) for listing in section.listings]
    by_species = manova.term("species").univariate.sort_values("eta2", ascending=False, kind="stable")
    tables = [manova.effects.xs("wilks", level="test"), by_species, contrast.tests, selection.steps]
    for table in [*tables, checks.mardia, validation.confusion, rule.classification_functions]:
        assert any(table.equals(frame) for frame in listed), table
    # With several factors the report speaks of the terms, so the tables of groups are looked for in a one-way report.
    one_way = pt.manova(PENGUINS, "species", exclude="year")
    listed += [listing.frame for section in sections(one_way, True) for listing in section.listings]
    for column, value in [
        ("distance", manova.term("species").pairs["distance"].max()),
        ("distance", one_way.pairs["distance"].max()),
        ("tolerance", one_way.unique_contributions["tolerance"].min()),
        ("statistic", manova.box_m.chi2),
    ]:
        assert any(value in frame[column].tolist() for frame in listed if column in frame), column
    assert p_equals(permuted.p_value, at_floor=True) in all_findings(permuted)[0] in all_findings(result)
    assert {"contrast", "selection", "row_checks", "permutation_test", "cross_validation"} < set(
        json.loads(run(*arguments, "--json")[1])
    )
    mapped = pt.ca(DATASETS / "caith.csv")
    _, output, _ = run("ca", DATASETS / "caith.csv", "--bootstrap", 100, "--html", tmp_path / "r.html")
    assert output == f"{mapped.including(mapped.bootstrap(100))}\n"
    assert "major_radius" in output


@pytest.mark.parametrize("method", ["pca", "mca", "famd"])
def test_factor_commands(run, method):
    status, output, _ = run(method, DATASETS / "penguins.csv", "--supplementary", "species", "--describe-axes", 1)
    assert status == 0
    result = getattr(pt, method)(DATASETS / "penguins.csv", supplementary="species")
    assert output == f"{result.including(result.describe_axis(1))}\n" != f"{result}\n"
