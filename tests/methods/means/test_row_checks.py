"""What a MANOVA learns from reading its rows again."""

import itertools

import numpy as np
import pytest

import partita as pt
from tests.helpers import close, frozen, refused, wilks

NEXT = frozen("next")


@pytest.fixture
def result(complete):
    return pt.manova(complete, "species", exclude="year")


def test_mardia_and_distances(result, complete):
    checks = result.check_rows(complete)
    close(checks.mardia["coefficient"], NEXT["mardia"])
    close(checks.distances.iloc[::9], NEXT["distances"])
    assert checks.distances.index.equals(complete.index)


def test_a_typing_error_is_the_outlier(iris):
    iris.loc[77, "Sepal.Width"] = 6.0
    assert pt.manova(iris, "Species").check_rows().outliers.index.tolist() == [77]


def test_second_passes_refuse_other_rows(iris):
    result = pt.manova(iris, "Species")
    for other in (iris.head(149), iris.replace(5.1, 5.2)):
        with refused("other_rows"):
            result.check_rows(other)
    with refused("rows_needed"):
        pt.manova(pt.summarize(iris, "Species")).check_rows()
    with refused("iterator_spent"):
        pt.manova(iter([iris]), "Species").check_rows()


def test_permutations_approach_the_full_enumeration():
    values = np.random.default_rng(1).normal(size=(8, 2))
    splits = [np.isin(range(8), chosen) for chosen in itertools.combinations(range(8), 3)]
    all_wilks = np.array([wilks(pt.manova(values, split)) for split in splits])
    test = pt.manova(values, splits[7]).permutation_test()
    assert test.p_value == pytest.approx(np.mean(all_wilks <= all_wilks[7]), abs=0.015)
    assert pt.manova(values[::-1], splits[7][::-1]).permutation_test().p_value == test.p_value


def test_weights_do_not_make_outliers():
    random, groups = np.random.default_rng(0), np.arange(150) % 3
    results = (pt.manova(random.normal(size=(150, 4)), groups, weights=random.lognormal(size=150)) for _ in range(200))
    assert np.mean([len(result.check_rows().outliers) > 0 for result in results]) < 0.08
