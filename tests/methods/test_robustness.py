"""Does the finding survive? Each check must equal the analysis of rows that pandas has prepared."""

import docx
import numpy as np
import pandas as pd
import pytest

import partita as pt
from calibration.checks import false_verdicts
from calibration.tables import Scene
from partita.present.survival import TITLE

NUMBERS = ["a", "b", "c"]
WILD = [3, 77]


def table(n=120, seed=0):
    random = np.random.default_rng(seed)
    rows = np.arange(n)
    frame = pd.DataFrame(random.uniform(2, 4, (n, 3)), columns=NUMBERS)
    frame = frame.assign(g=np.array(list("pqr"))[rows % 3], h=np.array(list("xy"))[rows // 3 % 2])
    frame["a"] += 0.8 * (frame["g"] == "p")
    frame["c"] = (frame["c"] - 3).round(1)
    frame.loc[frame.index.isin(WILD), "b"] += 30
    return frame


def p_values(checked, check):
    return checked.findings.query("check == @check")["p_verdict"].to_numpy()


def ranked(frame, weights):
    def ranks(column):
        mass = weights.groupby(column).sum()
        return column.map(mass.cumsum() - mass / 2)

    return frame.assign(**{name: ranks(frame[name]) for name in NUMBERS})


FRAME = table().assign(w=np.random.default_rng(1).uniform(1, 3, 120), site=np.arange(120) // 4, s=np.arange(120) // 40)
GAPPED = FRAME.assign(a=FRAME["a"].mask(FRAME.index % 7 == 0), g=FRAME["g"].mask(FRAME.index == 10))


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (FRAME, {"by": "g"}),
        (GAPPED, {"by": "g"}),
        (FRAME, {"by": "g", "weights": "w"}),
        (FRAME, {"by": "g", "weights": "w", "unit": "site", "strata": "s"}),
        (FRAME, {"by": "g", "covariates": "c"}),
        (FRAME, {"by": ["g", "h"]}),
        (FRAME, {"terms": "h + g", "covariates": "c", "ss_type": 3}),
    ],
)
def test_each_check_is_the_same_manova_of_prepared_rows(frame, options):
    checked = pt.manova(frame, variables=NUMBERS, **options).robustness()
    assert (checked.logged, checked.n_outliers) == (("a", "b"), 2)
    rows = frame.dropna(subset="g")
    prepared = {
        "as_given": rows,
        "logs": rows.assign(a=np.log(rows["a"]), b=np.log(rows["b"])),
        "ranks": ranked(rows, rows["w"] if "weights" in options else pd.Series(1, rows.index)),
        "without_outliers": rows.drop(WILD),
    }
    for check, rows in prepared.items():
        again = pt.manova(rows, variables=NUMBERS, **options)
        wanted = again.effects.xs("wilks", level="test")["p_verdict"] if again.has_effects else [again.verdict.p_value]
        np.testing.assert_allclose(p_values(checked, check)[: len(wanted)], wanted, rtol=1e-7)


@pytest.mark.parametrize("method", [pt.describe, pt.analyze])
def test_markers_are_those_of_the_description(method):
    lines = method(FRAME, "g", variables=[*NUMBERS, "h"]).robustness().findings.dropna(subset="variable")
    assert lines.iloc[0][["group", "variable"]].tolist() == ["p", "a"]
    wanted = pt.describe(FRAME.assign(**FRAME[NUMBERS].rank()), "g", variables=NUMBERS).numeric_by_group
    both = lines.query("check == 'ranks'").merge(wanted.astype({"group": object}), on=["group", "variable"])
    assert len(both) == len(lines) / 4
    np.testing.assert_allclose(both["p_verdict_x"], both["p_adjusted"])


def test_a_difference_that_wild_rows_hide_does_not_hold():
    frame = table(60).assign(a=lambda rows: rows["a"].mask(rows.index == 1, 500))[["a", "g"]]
    checked = pt.manova(frame, "g").robustness()
    assert not checked.holds
    assert checked.findings.set_index("check")["is_clear"][["as_given", "ranks", "without_outliers"]].tolist() == [
        False,
        True,
        True,
    ]


def test_a_mean_that_a_long_tail_makes_is_reversed_on_ranks():
    high = np.r_[np.linspace(1, 2, 320), np.linspace(30, 40, 80)]
    frame = pd.DataFrame({"x": np.r_[high, np.linspace(3, 4, 400)], "g": np.repeat(["a", "b"], 400)})
    for method in (pt.manova, pt.describe):
        line = method(frame, "g").robustness().findings.query("variable == 'x' and check == 'ranks'").iloc[0]
        assert line[["is_clear", "is_reversed", "holds"]].tolist() == [True, True, False]


def test_a_wild_plot_is_found_in_blocks_with_one_row_a_cell():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"block": np.repeat(list("abcdefgh"), 4), "dose": np.tile(list("wxyz"), 8)})
    frame[["u", "v"]] = random.uniform(size=(32, 2)) + 50 * np.repeat(random.uniform(size=(8, 2)), 4, axis=0)
    frame.loc[5, "u"] += 6
    checked, wanted = (
        pt.manova(frame, terms="block + dose").robustness(),
        pt.manova(frame.drop(5), terms="block + dose"),
    )
    assert checked.n_outliers == 1
    np.testing.assert_allclose(
        p_values(checked, "without_outliers"), wanted.effects.xs("wilks", level="test")["p_verdict"]
    )


def test_row_order_batches_and_frequencies_change_nothing(tmp_path):
    frame = table(9000).assign(a=lambda rows: rows["a"] - 0.75 * (rows["g"] == "p"))
    wanted = pt.analyze(frame, "g").robustness()
    shuffled = frame.sample(frac=1, random_state=0)
    frame.sort_values("g").to_parquet(tmp_path / "rows.parquet", row_group_size=2500)
    for data in (shuffled, [shuffled[k : k + 700] for k in range(0, 9000, 700)], tmp_path / "rows.parquet"):
        pd.testing.assert_frame_equal(pt.analyze(data, "g").robustness().findings, wanted.findings, rtol=1e-7)
    np.testing.assert_allclose(
        p_values(pt.manova(shuffled, "g").robustness(), "ranks")[0], p_values(wanted, "ranks")[0]
    )
    exact = pt.manova(frame.assign(**frame[NUMBERS].rank()), "g", variables=NUMBERS).verdict.p_value
    np.testing.assert_allclose(np.log(p_values(wanted, "ranks")[0]), np.log(exact), rtol=0.01)
    counted = pt.manova(table(), "g", frequency=np.full(120, 2)).robustness()
    pd.testing.assert_frame_equal(counted.findings, pt.manova(pd.concat([table()] * 2), "g").robustness().findings)


def test_dask_gives_the_same():
    lazy = pytest.importorskip("dask.dataframe").from_pandas(table(), npartitions=3)
    pd.testing.assert_frame_equal(
        pt.manova(lazy, "g").robustness().findings, pt.manova(table(), "g").robustness().findings
    )


def test_trimming_a_wide_group_makes_up_no_difference():
    assert float(false_verdicts(Scene("normal", "wider"), 60, 3)["Rows left out"]) < 0.6


def test_logs_are_not_taken_twice_and_rare_codes_are_no_outliers():
    frame = table().drop(WILD).assign(c=lambda rows: 1.0 + (rows.index == 5))
    checked = pt.manova(frame, "g", scale="log").robustness()
    assert (checked.checks, checked.n_outliers) == (["ranks", "without_outliers"], 0)


def test_a_check_that_cannot_be_made_says_so():
    frame = pd.DataFrame({"g": list("aaaabbbb"), "x": [1, 1, 1, 1, 2, 2, 2, 2.0]}).loc[np.arange(8).repeat(4)]
    frame.iloc[0, 1] = 1.5
    checked = pt.manova(frame, "g").robustness()
    assert [note.code for note in checked.notes] == ["check_failed"]
    assert "without_outliers" not in checked.checks


def test_reports_have_the_table_once_and_only_with_rows(tmp_path):
    result = pt.analyze(table(), "g")
    result.save(tmp_path / "saved.partita")
    result.including(result.robustness()).to_docx(tmp_path / "report.docx")
    assert [paragraph.text for paragraph in docx.Document(tmp_path / "report.docx").paragraphs].count(TITLE) == 1
    assert TITLE in result.to_text(full=True)
    assert TITLE not in result.to_text()
    for rowless in (
        pt.load(tmp_path / "saved.partita"),
        pt.manova(pt.summarize(table(), "g")),
        pt.describe(iter([table()]), "g"),
    ):
        with pytest.raises(pt.DataError) as caught:
            rowless.robustness()
        assert caught.value.code == "robustness_needs_rows"
        assert TITLE not in rowless.to_text(full=True)


def test_other_rows_and_labels_alone_are_refused():
    values, groups = table()[NUMBERS].to_numpy(copy=True), table()["g"].to_numpy()
    changed = pt.manova(values, groups)
    values[0] += 1
    for result, code in [
        (changed, "rows_have_changed"),
        (pt.describe(table()[["g", "h"]], "g"), "robustness_needs_numbers"),
    ]:
        with pytest.raises(pt.DataError) as caught:
            result.robustness()
        assert caught.value.code == code


def test_a_term_is_reversed_where_its_effect_is():
    random, n = np.random.default_rng(0), 1000
    tailed = np.where(random.random(n) < 0.35, random.uniform(9, 13, n), random.uniform(0.5, 2.5, n))
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], n), "y": np.r_[random.uniform(3.5, 4.5, n), tailed]})
    frame["block"] = np.tile(["p", "q"], n)
    assert np.sign(frame.assign(r=frame["y"].rank()).groupby("g")[["y", "r"]].mean().diff().iloc[1]).tolist() == [1, -1]
    findings = pt.manova(frame, terms="block + g").robustness().findings
    assert findings.query("is_reversed")[["term", "check"]].to_numpy().tolist() == [["g", "logs"], ["g", "ranks"]]


@pytest.mark.parametrize("unit", [1, 0.1, -0.75])
@pytest.mark.parametrize("heap", [0, 3000])
def test_scattered_wild_values_do_not_tie_the_ranks_of_the_bulk(unit, heap):
    random, n = np.random.default_rng(0), 20_000
    frame = pd.DataFrame({"g": np.arange(n) % 2, "y": 1013 + random.normal(size=n) + 0.1 * (np.arange(n) % 2)})
    frame.loc[:999, "y"], frame.loc[n - heap :, "y"] = random.lognormal(4, 2, 1000), 1014.3
    exact = pt.manova(frame.assign(y=frame["y"].rank() / n), "g").verdict.p_value
    found = p_values(pt.manova(frame.assign(y=frame["y"] * unit), "g").robustness(), "ranks")[0]
    assert exact < 1e-4
    np.testing.assert_allclose(np.log(found), np.log(exact), rtol=0.02)
