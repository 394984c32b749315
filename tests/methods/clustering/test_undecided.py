import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import partita as pt


def crossed_classes(seed, n_rows, is_list):
    """Two numbers show one pair of classes, and only the item `q`, which a quarter skip, shows another."""
    random = np.random.default_rng(seed)
    first, second = random.integers(2, size=(2, n_rows))
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)) + np.column_stack([5 * first, 5 * first, 8 * second]))
    frame.columns = ["x", "y", "q"]
    if is_list:
        drinks = np.array(["tea", "beer", "milk", "wine", "cola", "juice", "water", "coffee"])
        ticks = random.random((n_rows, 8)) < np.where((np.arange(8) < 4) == second[:, None], 0.85, 0.1)
        frame["q"] = [";".join(drinks[own]) or "tea" for own in ticks]
    skipped = random.random(n_rows) < 0.25
    return frame.assign(q=frame["q"].mask(skipped)), 2 * first + second, skipped


@pytest.mark.parametrize(("seed", "n_rows", "is_list"), [(11, 900, True), (12, 900, False), (13, 50_000, False)])
def test_rows_that_skipped_the_deciding_item_build_no_cluster(seed, n_rows, is_list):
    frame, truth, skipped = crossed_classes(seed, n_rows, is_list)
    result = pt.cluster(frame, multiple="q" if is_list else None)
    labels = result.labels.to_numpy()
    assert (result.k, result.n) == (4, n_rows)
    assert adjusted_rand_score(truth[~skipped], labels[~skipped]) > 0.95
    assert pd.Series(skipped).groupby(labels).mean().max() < 0.5
    (note,) = (note for note in result.notes if note.code == "undecided_rows")
    assert note.parameters["percent"] == pytest.approx(25, abs=4)


def test_a_class_that_never_answers_an_item_keeps_its_cluster():
    random = np.random.default_rng(14)
    truth = random.integers(3, size=900)
    values = random.normal(size=(900, 3)) + np.array([[0, 0, 0], [0, 0, 8], [8, 8, np.nan]])[truth]
    assert adjusted_rand_score(truth, pt.cluster(values).labels) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_skipping_a_two_level_item_hides_no_cluster(seed):
    frame, truth, skipped = crossed_classes(seed, 900, False)
    result = pt.cluster(frame.assign(q=pd.Series(np.where(truth % 2, "left", "right")).mask(skipped)))
    assert result.k == 4
    assert adjusted_rand_score(truth[~skipped], result.labels[~skipped]) > 0.95


def test_complete_rows_that_are_all_alike_stop_nothing():
    random = np.random.default_rng(7)
    values = (random.normal(size=(4, 3)) * 4)[random.integers(0, 4, 150)] + random.normal(size=(150, 3))
    values[np.arange(45, 150), random.integers(0, 3, 105)] = np.nan
    values[:45] = values[0]
    assert pt.cluster(values).n == 150
