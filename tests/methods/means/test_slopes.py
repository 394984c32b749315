"""The verdict on a covariate's own slope."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from partita.vocabulary import limits
from tests.helpers import close, codes, noted, pieces

VARIABLES, COVARIATES = ["a", "b", "c"], ["u", "v"]


def fanned(seed, n=150):
    """The spread grows with `u`, which `v` follows."""
    random = np.random.default_rng(seed)
    u, group = random.normal(size=n), random.integers(3, size=n)
    values = random.normal(size=(n, 3)) * np.exp(u / 2)[:, None] + (0.2 * u + group)[:, None]
    frame = pd.DataFrame(values, columns=VARIABLES).assign(u=u + group, v=u + random.normal(size=n))
    return (frame * 1024).round().assign(g=np.array(list("xyz"))[group], w=random.integers(1, 5, n))


def verdicts(data, method=pt.manova, **options):
    result = method(data, "g", variables=VARIABLES, covariates=COVARIATES, **options)
    return getattr(result, "manova", result).effects.xs("wilks", level="test").loc[COVARIATES, "p_verdict"]


def skewness(values, groups, w):
    """The groups' average."""
    each, sizes = [], []
    for _, x in values.groupby(groups):
        own, n = w[x.index], len(x)
        d = x - np.average(x, weights=own)
        shape = np.average(d**3, weights=own**3) / np.average(d**2, weights=own**2) ** 1.5
        each.append(shape * np.sqrt(n * (n - 1)) / (n - 2))
        sizes.append(own.sum() ** 2 / (own**2).sum())
    return np.average(each, weights=sizes)


def on_rows(frame, covariate, w):
    """By least squares on the rows, with each group's weights scaled to its effective size."""
    skews = np.array([skewness(frame[name], frame["g"], w) for name in VARIABLES])
    w = w * w.groupby(frame["g"]).transform("sum") / (w**2).groupby(frame["g"]).transform("sum")
    n, root = w.sum(), np.sqrt(w.to_numpy())[:, None]
    others = np.column_stack([pd.get_dummies(frame["g"]), frame[COVARIATES].drop(columns=covariate)]) * root
    x, y = (frame[names].to_numpy() * root for names in ([covariate], VARIABLES))
    x, y = (z - others @ np.linalg.lstsq(others, z)[0] for z in (x, y))
    x /= np.linalg.norm(x)
    errors, df = y - x @ (x.T @ y), n - 7
    within, leverage = errors.T @ errors, (x**4).sum() * n / (n - 3)
    f = (x.T @ y @ np.linalg.solve(within, y.T @ x)).item() * df / 3
    spreads = (errors * x).T @ (errors * x) * n / (1 - leverage)
    roots = np.linalg.eigvals(np.linalg.solve(within, spreads)).real
    inflation = max(roots.mean(), np.mean(spreads.diagonal() / within.diagonal()))
    hidden = 1 + 0.75 * np.sqrt(np.maximum(skews**2 - 6 / n, 0)).mean() * np.sqrt(f / n)
    adjusted = f / hidden / inflation * (1 - leverage) ** (4 * max(1 - 1 / inflation, 0))
    return max(stats.f.sf(f, 3, df), stats.f.sf(adjusted, roots.sum() ** 2 / (roots @ roots), min(df, 1 / leverage)))


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("method", [pt.manova, pt.analyze])
def test_it_equals_its_formula_on_the_complete_rows(method, weights):
    frame = fanned(0)
    frame.loc[::11, "b"] = frame.loc[::17, "v"] = np.nan
    complete = frame.dropna()
    wanted = [on_rows(complete, name, complete["w"] ** bool(weights)) for name in COVARIATES]
    close(verdicts(frame, method, weights=weights), wanted, rtol=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_order_batches_offsets_and_units_leave_it_alone(seed):
    frame = fanned(seed)
    moved = frame.assign(u=frame["u"] + 1e12, a=frame["a"] * 1e90, v=frame["v"] * 1e-90, b=frame["b"] - 1e12)
    batches = pieces(moved.sort_values(["g", "c", "u", "v"][seed]), 40, 41, 100)
    found = verdicts(iter(batches), frequency="w", numeric=VARIABLES + COVARIATES)
    close(found, verdicts(frame.loc[frame.index.repeat(frame["w"])]), rtol=1e-7)


def test_a_saved_result_keeps_it(tmp_path):
    result = pt.manova(fanned(1), "g", covariates="U", exclude="w")
    result.save(tmp_path / "manova.partita")
    loaded = pt.load(tmp_path / "manova.partita")
    assert "cautious_slopes" not in codes(loaded)
    close(loaded.effects["p_verdict"], result.effects["p_verdict"])


@pytest.mark.parametrize("why", ["summary", "too many sums", "no complete row"])
def test_without_the_sums_it_is_cautious(why, monkeypatch):
    frame = fanned(2).drop(columns="w")
    if why == "too many sums":
        monkeypatch.setattr(limits, "MOST_SLOPE_SUMS", 100)
    if why == "no complete row":
        frame[VARIABLES] = frame[VARIABLES].mask(np.arange(150)[:, None] % 3 == np.arange(3))
    result = pt.manova(pt.summarize(frame, "g") if why == "summary" else frame, "g", covariates="u")
    noted(result, "cautious_slopes", names=["u"])
    test = result.effects.loc[("u", "wilks")]
    inflation = 10 + 2 * (frame.groupby("g")["u"].transform("skew") ** 2).mean()
    close(test["p_verdict"], stats.f.sf(test["f"] / inflation, test["df1"], test["df2"]))
