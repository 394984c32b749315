"""Files without the sums for skew, weights and gaps say so, and claim no more than the textbook or Welch would."""

import numpy as np
import pytest
from scipy import stats

import partita as pt
from tests.helpers import FOLD_CHANGES, VERDICTS, close, codes, noted, refused, same_analysis, same_frame
from tests.store.calls import FORMAT_1, FORMAT_2, SAVED, SUMMARIES, analysed, from_text

pytestmark = pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2], ids=lambda folder: folder.name)
LACKING = {"manova", "discriminant", "analysis", "cluster", "first_75_irises", "text_file", "weighted_long_ca"}


def test_the_note_is_on_every_result_that_needs_the_sums(folder):
    found = {name for name in SAVED | SUMMARIES if "lacks_sums" in codes(analysed(pt.load(folder / f"{name}.partita")))}
    assert found == LACKING


@pytest.mark.parametrize("name", ["analysis", "first_75_irises", "text_file"])
def test_no_verdict_is_bolder_than_the_textbook(folder, name):
    result = analysed(pt.load(folder / f"{name}.partita"))
    for table in (
        result.description.numeric_by_group,
        result.manova.tests.loc[["wilks"]],
        result.discriminant.axes[1:],
    ):
        assert (table["p_verdict"] >= table["p_value"] * (1 - 1e-9)).all()
    assert result.manova.pairs["p_verdict"].between(0, 1).all()
    assert result.manova.differences["p_verdict"].between(0, 1).all()


def test_a_marker_takes_the_larger_of_the_v_test_and_welch(folder, iris):
    table = pt.describe(pt.load(folder / "first_75_irises.partita")).numeric_by_group.query("group == 'setosa'")
    welch = stats.ttest_ind(iris.iloc[:50, :4], iris.iloc[50:75, :4], equal_var=False).pvalue
    wanted = np.maximum(table["p_value"], welch)
    assert (table["p_verdict"] >= wanted * (1 - 1e-9)).all()
    # The gamma tail keeps a least skewness of 0.001, which shows this far out.
    close(np.log(table["p_verdict"]), np.log(wanted), rtol=0.01)


@pytest.mark.parametrize("step", [1, -1], ids=["old first", "new first"])
def test_the_sum_with_a_new_summary_lacks_them_too(folder, step, tmp_path):
    sum([pt.load(folder / "text_file.partita"), from_text(slice(200, None))][::step]).save(tmp_path / "sum")
    total = pt.load(tmp_path / "sum")
    result = pt.analyze(total)
    same_analysis(result, pt.analyze(from_text(slice(None))), apart_from=VERDICTS + FOLD_CHANGES)
    noted(result, "lacks_sums")
    assert result.manova.differs
    with refused("pairs_not_kept"):
        pt.manova(total, incomplete="use")


def test_weighted_summaries_add_too(folder):
    old, new = pt.load(folder / "manova.partita")._summary, SAVED["manova"]()._summary
    result = pt.manova(old + new)
    noted(result, "lacks_sums")
    same_frame(result.tests, pt.manova(old + old).tests)
    same_frame(result.tests.drop(columns="p_verdict"), pt.manova(new + new).tests.drop(columns="p_verdict"))
    assert pt.describe(new + old).numeric_by_group["p_verdict"].between(0, 1).all()
