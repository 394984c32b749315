"""A rare word marks its author among very many words, and shuffled authors have no marker."""

import numpy as np
import pytest
from scipy import stats

import partita as pt
from calibration.rare_words import texts
from tests.helpers import close, same_frame

AUTHORS = np.repeat(list("ABCDEFGHIJK"), 20)


@pytest.mark.parametrize(("width", "weights"), [(100, None), (20_000, None), (3_000, np.full(220, 2.5))])
def test_a_rare_word_marks_its_author(width, weights):
    markers = pt.describe(texts(0, width), AUTHORS, weights=weights).markers
    assert markers[["group", "variable", "range"]].to_numpy().tolist() == [["A", f"x{width - 1}", "zero"]]
    close(markers["p_verdict"], [2 * stats.hypergeom.sf(7, 220, 8, 20)])


def test_all_the_words_count_in_the_adjustment(tmp_path):
    counts = texts(1, 3_000)
    result = pt.describe(counts, AUTHORS)
    used = np.count_nonzero(counts.toarray(), axis=0)
    n_tests = 11 * np.count_nonzero((used > 0) & (used < 220))
    close(result.markers["p_adjusted"], result.markers["p_verdict"] * n_tests * 5)
    result.save(tmp_path / "words.partita")
    same_frame(pt.load(tmp_path / "words.partita").markers, result.markers)


def test_shuffled_authors_seldom_have_a_marker():
    counts, random = texts(2, 2_500), np.random.default_rng(2)
    assert sum(len(pt.describe(counts, random.permutation(AUTHORS)).markers) > 0 for _ in range(30)) <= 2
