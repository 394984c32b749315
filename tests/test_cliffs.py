"""Jobs that once grew faster than their size. The tests count passes, lines and cells, and time nothing."""

import json
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from partita.inference import multiplicity
from partita.methods.description.by_group import ByGroup
from partita.numerics import blocks
from partita.present import export
from partita.present.report import report_of
from partita.present.survival import unasked_checks
from partita.sources import dataset
from partita.sources.source import Source
from partita.vocabulary import limits
from tests.helpers import close, mixed, pieces, same_frame


def numbers(n_rows, n_variables, n_groups):
    values = np.random.default_rng(0).normal(size=(n_rows, n_variables))
    return pd.DataFrame(values).add_prefix("x").assign(g=[f"g{i % n_groups}" for i in range(n_rows)])


@pytest.mark.parametrize("most", [5, 10**6])
def test_a_wide_file_of_whole_numbers_is_read_once(tmp_path, monkeypatch, most):
    frame = numbers(100, 60, 4)
    frame[frame.columns[:-1]] = np.random.default_rng(0).integers(most, size=(100, 60))
    frame.to_csv(tmp_path / "wide.csv", index=False)
    passes, read = [], Source.map
    monkeypatch.setattr(Source, "map", lambda *arguments: passes.append(1) or read(*arguments))
    assert len(pt.describe(tmp_path / "wide.csv", "g").schema.variables) == 60
    assert len(passes) == 1


def test_a_printout_builds_only_the_lines_that_it_needs(monkeypatch):
    counts = np.random.default_rng(0).poisson(8, size=(150, 100))
    counts[0, 0] = 200
    built, build = [], ByGroup.lines
    monkeypatch.setattr(ByGroup, "lines", lambda *arguments: built.append(build(*arguments)) or built[-1])
    result = pt.describe(counts)
    assert str(result)
    assert 0 < max(map(len, built)) < 20


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"unit": "site", "weights": "w"}])
def test_blocks_change_no_figure(monkeypatch, options):
    frame = mixed(3, gaps=0.1).assign(w=np.linspace(1, 3, 120), site=np.arange(120) % 20)
    frame = frame.join(numbers(120, 5, 1).drop(columns="g").add_prefix("more_"))

    def tables():
        result = pt.describe(pieces(frame, 50), "g", **options)
        return [getattr(result, name) for name in result.exported[2:]]

    whole = tables()
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    for got, wanted in zip(tables(), whole, strict=True):
        same_frame(got, wanted)


def test_large_scatter_is_summed_one_batch_at_a_time(monkeypatch):
    frame = numbers(90, 4, 3).assign(w=np.linspace(1, 2, 90))
    wanted = pt.manova(frame, "g", weights="w").within
    monkeypatch.setattr(dataset, "_PRODUCTS_IN_PARALLEL", 40)
    threads, fold = set(), Source.fold

    def watched(source, request, work, merge):
        return fold(source, request, lambda rows: threads.add(threading.get_ident()) or work(rows), merge)

    monkeypatch.setattr(Source, "fold", watched)
    same_frame(pt.manova(pieces(frame, 30, 60), "g", weights="w").within, wanted)
    assert threads == {threading.get_ident()}


def test_a_large_report_does_not_repeat_its_tests_unasked(iris, monkeypatch):
    results = [fit(iris, "Species") for fit in (pt.describe, pt.manova, pt.analyze)]
    assert all(unasked_checks(result)[0].listings for result in results)
    monkeypatch.setattr(limits, "MOST_MEANS_RECHECKED", 11)
    assert not any(unasked_checks(result)[0].listings for result in results)
    assert all(unasked_checks(result)[0] in report_of(result, None).sections for result in results)


def test_many_distinct_p_values_are_adjusted_as_scipy_does():
    p = np.random.default_rng(0).random(30_000) ** 3
    p[:100], p[100:110] = np.nan, 0.01
    adjusted = multiplicity.benjamini_hochberg(p)
    close(adjusted[100:], stats.false_discovery_control(p[100:]))
    assert np.isnan(adjusted[:100]).all()


def test_the_strongest_lines_are_the_start_of_the_sorted_table(penguins):
    result = pt.describe(penguins, "species")
    ranked = result.levels_by_group.sort_values("v_test", key=lambda v: -v.abs().round(9), kind="stable")
    same_frame(result.level_cells.strongest(5), ranked.head(5).reset_index(drop=True))


def test_json_in_parts_is_the_same_text(penguins, monkeypatch):
    result = pt.analyze(penguins, "species")
    whole = result.to_json()
    monkeypatch.setattr(export, "_CELLS_AT_ONCE", 10)
    assert result.to_json() == whole


def test_json_keeps_each_kind_of_cell():
    figures = [1.0, -0.0, 0.1 + 0.2, 1e-7, 1e15, 1e22, 5e-324, np.nan, -np.inf]
    labels = [1, True, 1.0, 'a "b"', "é", None, 2**60, ("a", 1), np.nan]
    index = pd.MultiIndex.from_arrays([list("ababababa"), list("xxyyxxyyx"), range(9)])
    frame = pd.DataFrame({"figure": figures, "label": pd.Series(labels, dtype=object)}).set_axis(index)
    tree = json.loads("".join(export._table(frame)))
    got = [tree[a][b][str(c)] for a, b, c in index]
    assert repr([one["figure"] for one in got]) == repr([*figures[:-2], None, None])
    assert repr([one["label"] for one in got]) == repr([*labels[:6], str(2**60), ["a", 1], None])


def test_json_of_many_groups_converts_each_table_in_one_go(monkeypatch):
    calls, convert = [], export._table
    monkeypatch.setattr(export, "_table", lambda *arguments: calls.append(1) or convert(*arguments))
    result = pt.manova(numbers(1500, 2, 300), "g")
    tree = json.loads(result.to_json())
    assert len(calls) < 20
    assert tree["within_by_group"]["g7"]["x0"]["x1"] == result.within_by_group.loc[("g7", "x0"), "x1"]
    assert "pairs" not in tree
    assert any("pairs" in note and "tukey" in note for note in tree["notes"])


def test_the_matrices_of_many_variables_are_named_and_not_written(monkeypatch):
    monkeypatch.setattr(limits, "MOST_EXPORTED_VARIABLES", 3)
    tree = json.loads(pt.manova(numbers(60, 4, 3), "g").to_json())
    for name in ("total", "within", "between", "within_by_group"):
        assert f"`{name}`" in tree[name]
        assert tree[name] in tree["notes"]
    assert len(tree["univariate"]) == 4


def test_a_workbook_leaves_out_its_largest_tables_and_names_them(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_WORKBOOK_CELLS", 1000)
    result = pt.manova(numbers(1200, 3, 120), "g")
    result.to_excel(tmp_path / "out.xlsx")
    sheets = pd.read_excel(tmp_path / "out.xlsx", None, engine="openpyxl")
    assert {"means", "within"} <= set(sheets)
    assert "within_by_group" not in sheets
    assert any("`within_by_group`" in str(text) for text in sheets["summary"].iloc[:, 0])
