import json
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
DATASETS = Path(str(files("partita.datasets")))
SIX_TABLES = ["numeric", "numeric_by_group", "categorical", "categorical_by_group", "levels", "levels_by_group"]
M = np.array([[20, 5, 1], [5, 20, 4], [2, 6, 15]])

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="reads data sets that may not be redistributed")


@cache
def frozen(name):
    return json.loads((ROOT / "tests" / "frozen" / f"{name}.json").read_text(encoding="utf-8"))


def close(got, wanted, rtol=1e-9, atol=1e-12):
    np.testing.assert_allclose(np.asarray(got, float), np.asarray(wanted, float), rtol=rtol, atol=atol)


def signs(got, wanted):
    """The flips that bring our axes onto another program's."""
    return np.sign((np.asarray(got) * np.asarray(wanted)).sum(axis=0))


def printed(value, text):
    """Assert agreement with a printed figure, to half a unit of its last digit."""
    mantissa, _, exponent = text.partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    assert abs(value - float(text)) <= unit / 2 * (1 + 1e-6), f"{value} is not {text}"


def noted(result, *words):
    assert any(all(word in note for word in words) for note in result.notes), result.notes


def wilks(result):
    return result.tests.loc["wilks", "statistic"]


def line(table, **keys):
    """The one line of a flat table with these keys."""
    (position,) = np.flatnonzero(np.all([table[key] == value for key, value in keys.items()], axis=0))
    return table.iloc[position]


def same_frame(got, wanted, rtol=1e-9):
    pd.testing.assert_frame_equal(got, wanted, rtol=rtol, atol=rtol / 100, check_dtype=False, check_index_type=False)


def same_analysis(got, wanted, rtol=1e-9):
    for name in SIX_TABLES:
        same_frame(getattr(got.description, name), getattr(wanted.description, name), rtol)
    for name in ["tests", "means", "within_by_group", "between"]:
        same_frame(getattr(got.manova, name), getattr(wanted.manova, name), rtol)
    for name in ["axes", "coefficients", "centroids"]:
        same_frame(getattr(got.discriminant, name), getattr(wanted.discriminant, name), rtol)


def mixed(seed, n_rows=120, n_groups=3, gaps=0.0):
    """Groups `g`, three numeric and two categorical variables."""
    random = np.random.default_rng(seed)
    groups = random.permutation(np.arange(n_rows) % n_groups)
    values = random.normal(size=(n_rows, 3)) + random.normal(size=(n_groups, 3))[groups]
    frame = pd.DataFrame(values, columns=["x", "y", "z"]).assign(
        colour=np.array(["red", "green", "blue"])[(groups + random.poisson(0.7, n_rows)) % 3],
        answer=random.choice(["yes", "no"], n_rows),
    )
    return frame.mask(random.random(frame.shape) < gaps).assign(g=[f"group {k}" for k in groups])


def pieces(frame, *cuts):
    return [frame.iloc[start:stop] for start, stop in zip((0, *cuts), (*cuts, len(frame)), strict=True)]
