"""Seeded inputs."""

import numpy as np
import pandas as pd


def numbers(n_rows, n_variables, n_groups, seed=0):
    random = np.random.default_rng(seed)
    groups = random.integers(n_groups, size=n_rows)
    values = random.standard_normal((n_rows, n_variables))
    values += random.normal(10, 0.3, (n_groups, n_variables))[groups]
    return values, groups


def frame(n_rows, n_numeric, n_categorical, n_groups=8, text="category", seed=0):
    """Groups in the column `g`. Levels lean a little on the group."""
    values, groups = numbers(n_rows, n_numeric, n_groups, seed)
    random = np.random.default_rng(seed + 1)

    def labels(prefix, codes):
        names = [f"{prefix}{code}" for code in range(codes.max() + 1)]
        return pd.Series(pd.Categorical.from_codes(codes, names)).astype(text)

    columns = {"g": labels("group", groups)} | {f"x{j}": values[:, j].copy() for j in range(n_numeric)}
    for j in range(n_categorical):
        n_levels = 3 + j % 6
        codes = np.where(random.random(n_rows) < 0.1 + j / 100, groups + j, random.integers(n_levels, size=n_rows))
        columns[f"c{j}"] = labels("level", codes % n_levels)
    return pd.DataFrame(columns)


def contingency(n_rows, n_columns, seed=0):
    """Counts with a few real axes over Poisson noise."""
    random = np.random.default_rng(seed)
    signal = (random.normal(size=(n_rows, 8)) * np.linspace(0.4, 0.1, 8)) @ random.normal(size=(8, n_columns))
    return pd.DataFrame(random.poisson(6 * np.exp(signal)))


def six_tables(description):
    names = ["numeric", "numeric_by_group", "categorical", "categorical_by_group", "levels", "levels_by_group"]
    return {name: getattr(description, name) for name in names}
