"""The number of clusters, their axes and the verdict on them. `make calibrate` has the full simulations."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons

import partita as pt
from calibration.clouds import CLASSES, Cloud
from calibration.clusters import BLURRED, DISTURBED, NULLS, REAL, outcomes
from partita.present.plots.catalogue import plots_of
from partita.present.separation import verdict
from tests.helpers import close, same_frame
from tests.store.calls import FORMAT_1, FORMAT_2


def drawn(kind, n_rows, seed=0):
    return Cloud(kind, (n_rows,)).draw(np.random.default_rng(seed))[0]


@pytest.mark.parametrize("cloud", NULLS, ids=str)
def test_a_cloud_without_classes_is_only_sliced(cloud):
    assert list(outcomes(cloud, 2, 0)[2]) == [pt.Separation.SLICES] * 2


@pytest.mark.parametrize("kind", [kind for kind in CLASSES if kind not in BLURRED])
def test_clear_clusters_are_counted(kind):
    wanted, found, verdicts = outcomes(Cloud(kind, (1200,)), 2, 0)
    assert list(found) == list(wanted)
    assert set(verdicts) == {pt.Separation.SEPARATE}


@pytest.mark.parametrize("name", REAL)
def test_three_known_kinds(name):
    result = pt.cluster(REAL[name]())
    assert (result.k, result.has_structure) == (3, True)


def test_a_gap_parts_setosa_from_two_species_that_touch(iris):
    first, second, third = pt.cluster(iris, supplementary="Species").structure.islands
    assert first != second == third


def test_overlapping_clusters_are_only_tighter():
    random = np.random.default_rng(0)
    # Two normal clusters have no dip between them up to a distance of 2, and only a shallow one at 3.1.
    corners = 3.1 / np.sqrt(2) * np.eye(5)[random.integers(5, size=1500)]
    result = pt.cluster(corners + random.normal(size=corners.shape))
    assert (result.k, result.separation, result.has_structure) == (5, pt.Separation.TIGHTER, True)


@pytest.mark.parametrize("k", [None, 2, 7])
@pytest.mark.parametrize("turns", [0.5, 1])
def test_an_even_curve_is_one_cloud_however_it_is_cut(turns, k, tmp_path):
    random = np.random.default_rng(0)
    angles = 2 * np.pi * turns * random.random(1000)
    result = pt.cluster(np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.1, (1000, 2)), k)
    assert (result.separation, result.has_structure, result.structure.is_band) == (pt.Separation.SLICES, False, True)
    result.save(tmp_path / "saved")
    assert pt.load(tmp_path / "saved").structure == result.structure


def test_classes_along_a_curve_and_curves_with_a_gap_between_them_are_real():
    wanted, found, verdicts = outcomes(Cloud("3 to 6 along a curve", (600,)), 3, 0)
    assert (list(found), set(verdicts)) == (list(wanted), {pt.Separation.SEPARATE})
    assert pt.cluster(make_moons(600, noise=0.06, random_state=0)[0]).has_structure


@pytest.mark.parametrize("as_words", [False, True])
def test_twelve_equidistant_clusters_get_the_axes_that_they_span(as_words):
    random = np.random.default_rng(0)
    planted = random.integers(12, size=2400)
    values = pd.DataFrame(6 * np.tile(np.eye(12), 3)[planted] + random.normal(size=(2400, 36)))
    result = pt.cluster((values > 3).map({True: "fig", False: "plum"}.get) if as_words else values)
    assert (result.k, result.centres.shape[1], len(result.factors.axes)) == (12, 11, 11)
    assert pd.crosstab(result.labels, planted).max().sum() > 0.99 * len(planted)
    assert pt.cluster(values, n_axes=3).centres.shape[1] == 3


@pytest.mark.parametrize("n_rows", [1000, 60_000])
def test_long_parallel_clusters_are_cut_along_their_gap(n_rows, tmp_path):
    frame = drawn("two long parallel clusters", n_rows)
    result, side = pt.cluster(frame), frame["v0"] - frame["v1"] > 7
    assert pd.crosstab(result.labels, side).max().sum() > 0.99 * n_rows
    result.save(tmp_path / "saved")
    assert pt.load(tmp_path / "saved").predict(frame).equals(result.labels)
    close(result.centres, result.factors.transform(frame).groupby(result.labels).mean(), atol=0.01)


@pytest.mark.parametrize("n_rows", [200, 60_000])
def test_the_seed_changes_neither_the_clusters_nor_the_verdict(n_rows):
    first, second = (pt.cluster(drawn("2 to 8 that overlap", n_rows), seed=seed) for seed in (1, 2))
    assert first.structure == second.structure
    assert first.labels.equals(second.labels)


def test_alternatives_agree_with_the_clusters_of_each_k(iris):
    frame = iris.iloc[:, :4]
    table, standard = pt.cluster(frame).alternatives, (frame - frame.mean()) / frame.std(ddof=0)
    assert table.index.tolist() == list(range(2, 16))
    close(table["tightness"], 1 - table["within_share"] / table["null_within_share"])
    for k in (2, 3):
        result = pt.cluster(frame, k)
        within = ((standard - standard.groupby(result.labels).transform("mean")) ** 2).to_numpy().mean()
        # The clusters that are taken get a last polish.
        assert table.loc[k, "within_share"] == pytest.approx(within, rel=0.01)
        assert table.loc[k, "smallest_share"] == pytest.approx(result.clusters["share"].min(), abs=0.03)
        assert table.loc[k, "least_stability"] == pytest.approx(result.stability.min(), abs=0.05)


def test_real_clusters_that_are_cut_further_say_how_many_show_best(iris):
    result = pt.cluster(iris.iloc[:, :4], 8)
    assert (result.k, result.structure.k, result.has_structure) == (8, 3, True)


def test_alternatives_are_saved_and_exported(iris, tmp_path):
    result = pt.cluster(iris, supplementary="Species")
    result.save(tmp_path / "saved")
    loaded = pt.load(tmp_path / "saved")
    same_frame(loaded.alternatives, result.alternatives)
    assert loaded.structure == result.structure
    assert json.loads(loaded.to_json())["separation"] == "separate"
    assert "alternatives" in plots_of(loaded)


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2])
def test_a_file_without_alternatives_keeps_its_verdict(folder):
    loaded = pt.load(folder / "cluster.partita")
    assert loaded.alternatives is None
    assert loaded.has_structure == loaded.structure.is_clear
    assert "alternatives" not in plots_of(loaded)
    assert loaded.to_html()


def test_a_rare_cluster_shows_its_gap():
    values = np.random.default_rng(0).normal(size=(20_000, 5)) + 12 * (np.arange(20_000) < 100)[:, None]
    result = pt.cluster(values)
    assert (sorted(result.clusters["n"]), result.separation) == ([100, 19_900], pt.Separation.SEPARATE)


def test_a_gap_in_a_measurement_counts_beside_a_category_and_its_lumps_do_not():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(500, 3))).add_prefix("v").assign(fruit=random.choice(["fig", "plum"], 500))
    assert pt.cluster(frame).separation is pt.Separation.SLICES
    frame["v0"] += 9 * random.integers(2, size=500)
    assert pt.cluster(frame).separation is pt.Separation.SEPARATE


@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_units_change_nothing(iris, unit):
    plain, scaled = (pt.cluster(iris.iloc[:, :4] * one, standardize=False) for one in (1, unit))
    assert scaled.labels.equals(plain.labels)
    close(scaled.centres / unit, plain.centres)
    close(scaled.tree()[0][:, 2].sum() / unit**2, plain.tree()[0][:, 2].sum(), rtol=0.01)


def test_a_small_cluster_beside_a_large_one_is_never_the_end_of_a_band():
    random, pair = np.random.default_rng(1), Cloud("a 90/10 pair", (1000,))
    results = [pt.cluster(pair.draw(random)[0]) for _ in range(40)]
    assert {(result.separation, result.structure.is_band) for result in results} == {(pt.Separation.SEPARATE, False)}


def test_a_gap_counts_when_it_is_widest_on_axes_that_are_not_kept():
    random = np.random.default_rng(0)
    values, is_far = random.normal(size=(2000, 12)), np.arange(2000) < 200
    values[is_far] = 1.3 * values[is_far] + [6.3, *[1.5] * 4, *[0] * 7]
    result = pt.cluster(values)
    assert (result.k, result.separation) == (2, pt.Separation.SEPARATE)


@pytest.mark.parametrize("change", DISTURBED)
def test_the_wines_stay_three_kinds_when_a_few_values_go(change):
    random, wine = np.random.default_rng(0), REAL["wine"]()
    results = [pt.cluster(DISTURBED[change](wine, random)) for _ in range(10)]
    assert sum(result.k == 3 and result.has_structure for result in results) >= 9


@pytest.mark.parametrize("k", [None, 2, 8])
def test_an_island_beside_a_curve_is_separate_and_the_curve_is_not_parted(k, tmp_path):
    random = np.random.default_rng(0)
    along, is_island = random.uniform(-1, 1, 1000), np.arange(1000) < 150
    values = np.where(is_island[:, None], [0, 1.2], np.column_stack([along, along**2]))
    result = pt.cluster(values + random.normal(0, 0.06, values.shape), k)
    assert (result.separation, len(set(result.structure.islands))) == (pt.Separation.SEPARATE, 2)
    assert result.alternatives["islands"].max() == 2
    assert result.structure.k <= 4 or result.structure.k == k
    assert k == 2 or set(result.labels[is_island]).isdisjoint(result.labels[~is_island])
    result.save(tmp_path / "saved")
    assert pt.load(tmp_path / "saved").structure == result.structure


@pytest.mark.parametrize(("n_far", "n_islands", "too_small"), [(12, 3, ()), (7, 2, (2,))])
def test_a_small_far_cluster_shows_its_gap_or_is_too_small_to_judge(n_far, n_islands, too_small, tmp_path):
    centres = np.repeat([[0, 0, 0], [8, 8, 0], [30, 30, 15]], [300, 300, n_far], axis=0)
    result = pt.cluster(centres + np.random.default_rng(0).normal(size=centres.shape))
    assert result.clusters["n"].tolist() == [300, 300, n_far]
    assert (len(set(result.structure.islands)), result.structure.too_small) == (n_islands, too_small)
    assert ("cluster 3" in verdict(result), "cluster 2" in verdict(result)) == (bool(too_small), False)
    result.save(tmp_path / "saved")
    assert pt.load(tmp_path / "saved").structure == result.structure


@pytest.mark.parametrize("kind", ["lumps", "a horseshoe or ring"])
def test_the_alternatives_count_no_gap_that_the_verdict_rejects(kind):
    random = np.random.default_rng(0)
    lumps = np.rint(3 + 0.7 * random.normal(size=(2000, 1)) + random.normal(0, 0.8, (2000, 3))).clip(1, 5)
    result = pt.cluster(lumps if kind == "lumps" else drawn(kind, 3000))
    assert (result.has_structure, set(result.alternatives["islands"])) == (False, {1})


def test_old_faithfuls_waits_in_whole_minutes_are_of_two_kinds():
    minutes = [1, 0, 3, 5, 4, 3, 5, 5, 6, 5, 7, 9, 6, 4, 3, 4, 7, 6, 0, 4, 3, 4, 3, 2, 1, 1, 2]
    minutes += [4, 5, 1, 7, 6, 8, 9, 12, 15, 10, 8, 13, 12, 14, 10, 6, 6, 2, 6, 3, 6, 1, 1, 2, 1, 0, 1]
    result = pt.cluster(pd.DataFrame({"waiting": np.arange(43.0, 97).repeat(minutes)}))
    assert (result.clusters["n"].tolist(), result.separation) == ([100, 172], pt.Separation.SEPARATE)
    assert result.alternatives["islands"].max() == 2
