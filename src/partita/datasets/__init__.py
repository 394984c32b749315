"""Small example data sets, as pandas frames. Each function's docstring credits its source."""

from importlib.resources import files

import pandas as pd


def _load(name: str, *, is_table: bool = False) -> pd.DataFrame:
    with files(__name__).joinpath(f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col=0 if is_table else None)


def pottery() -> pd.DataFrame:
    """Five oxides in 26 Romano-British potsherds from four kiln sites (Tubb, Parker and Nickless 1980)."""
    return _load("pottery")


def iris() -> pd.DataFrame:
    """Four measurements of 150 irises of three species (Anderson 1935, Fisher 1936)."""
    return _load("iris")


def iris_uci() -> pd.DataFrame:
    """The UCI repository's copy of `iris`, whose rows 35 and 38 differ."""
    return _load("iris_uci")


def penguins() -> pd.DataFrame:
    """344 penguins of three species, with missing values (Gorman, Williams and Fraser 2014; CC0)."""
    return _load("penguins")


def caith() -> pd.DataFrame:
    """Eye colour by hair colour of 5,387 people in Caithness (Fisher 1940)."""
    return _load("caith", is_table=True)


def studies() -> pd.DataFrame:
    """School diploma by later studies: a classroom table."""
    return _load("studies", is_table=True)


def jobs() -> pd.DataFrame:
    """Sex by kind of job: a classroom table."""
    return _load("jobs", is_table=True)


def holidays() -> pd.DataFrame:
    """Occupation by holiday lodging: a classroom table."""
    return _load("holidays", is_table=True)
