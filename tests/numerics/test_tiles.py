import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.numerics import tiles


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    monkeypatch.setattr(tiles, "CELLS_IN_CACHE", 600)
    monkeypatch.setattr(tiles, "rows_worth_a_group", lambda width: 2)


@pytest.mark.parametrize("is_row_major", [True, False])
@pytest.mark.parametrize("n_groups", [1, 3, 200])
def test_tiles_hold_each_row_once_in_the_run_of_its_group(n_groups, is_row_major):
    codes = np.random.default_rng(n_groups).integers(n_groups, size=3001)
    cut = list(tiles.tiles(codes, n_groups, 3, is_row_major=is_row_major))
    assert len(cut) > 1
    assert sorted(np.concatenate([np.arange(3001)[tile.rows] for tile in cut])) == list(range(3001))
    for tile in cut:
        assert np.array_equal(codes[tile.rows], tile.groups.repeat(tile.runs.sizes))


@pytest.mark.parametrize("as_input", [np.ascontiguousarray, pd.DataFrame])
@pytest.mark.parametrize("n_groups", [3, 200])
@pytest.mark.parametrize("share_of_gaps", [0, 0.05])
def test_moments_from_tiles_are_those_of_pandas(as_input, n_groups, share_of_gaps):
    random = np.random.default_rng(0)
    groups, values = random.integers(n_groups, size=3000), random.lognormal(size=(3000, 3))
    values[random.random(values.shape) < share_of_gaps] = np.nan
    result, complete = pt.manova(as_input(values), groups), pd.DataFrame(values).dropna()
    grouped = complete.groupby(groups[complete.index])
    centred = (complete - grouped.transform("mean")).to_numpy()
    np.testing.assert_allclose(result.means, grouped.mean(), rtol=1e-13)
    np.testing.assert_allclose(result.within, centred.T @ centred, rtol=1e-11)


def test_one_group_leaves_the_users_array_as_it_was():
    values = np.random.default_rng(0).normal(5, 1, (3000, 3))
    before = values.copy()
    eigenvalues = pt.pca(values).axes["eigenvalue"]
    np.testing.assert_allclose(eigenvalues, np.linalg.eigvalsh(np.corrcoef(before.T))[::-1], rtol=1e-12)
    assert values.flags.writeable
    assert np.array_equal(values, before)


@pytest.mark.parametrize("as_input", [np.ascontiguousarray, pd.DataFrame])
def test_a_first_tile_far_from_the_weighted_mean_costs_no_digits(as_input):
    random = np.random.default_rng(1)
    values, is_early = random.normal(size=(3000, 3)), np.arange(3000) < 1000
    values[is_early] += 1e7
    groups, weights = np.arange(3000) % 2, np.where(is_early, 1e-16, 1.0)
    found = pt.summarize(as_input(values), groups, weights=weights).moments.complete
    for group in range(2):
        rows, own = values[groups == group], weights[groups == group]
        centred = rows - np.average(rows, axis=0, weights=own)
        np.testing.assert_allclose(found.products[group], centred.T * own @ centred, rtol=1e-12)


def test_an_origin_is_the_mean_of_all_the_tiles():
    values = np.random.default_rng(2).normal(size=(3000, 3))
    found = pt.summarize(values, np.arange(3000) % 2).moments.complete
    np.testing.assert_allclose(found.origin, [values[::2].mean(axis=0), values[1::2].mean(axis=0)], atol=1e-15)


@pytest.mark.parametrize("options", [{"scale": "log"}, {"exclude": ["x1"]}, {"missing_values": [-99]}])
def test_numbers_that_must_be_copied_come_in_small_batches(options, monkeypatch):
    values, sizes, of = np.random.default_rng(0).lognormal(size=(150_000, 20)), [], pt.Summary.of
    monkeypatch.setattr(pt.Summary, "of", lambda batch, needs: sizes.append(len(batch)) or of(batch, needs))
    pt.manova(values, np.arange(len(values)) % 3, **options)
    assert max(sizes) <= len(values) / 3
