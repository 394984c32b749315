"""A description under a survey design, against the svy package."""

import numpy as np
import polars as pl
import svy

import partita as pt
from benchmarks import data
from benchmarks.harness import case, race
from benchmarks.shapes import about, shape


@case
def survey():
    frame, random = data.frame(*shape(500_000, 10, 10)), np.random.default_rng(2)
    numeric, categorical = (list(frame.filter(regex=f"^{letter}")) for letter in "xc")
    units = random.integers(10 * about(100), size=len(frame))
    frame = frame.assign(unit=units, stratum=units // 10, weight=random.lognormal(0, 0.5, len(frame)))
    rows = pl.from_pandas(frame).with_columns(pl.col(["g", *categorical]).cast(pl.String))

    def ours():
        tables = data.six_tables(pt.describe(frame, "g", weights="weight", strata="stratum", unit="unit"))
        return np.sort([*tables["numeric_by_group"]["se"], *tables["categorical"]["f"]])

    def theirs():
        sample = svy.Sample(rows, svy.Design(stratum="stratum", psu="unit", wgt="weight"))
        errors = [one.se for means in sample.estimation.mean(numeric, by="g") for one in means.estimates]
        return np.sort([*errors, *(sample.categorical.tabulate("g", name).stats.f.value for name in categorical)])

    race("describe, 500k × (10 + 10), 100 strata, 1,000 units", "svy", ours, theirs, 50, 1e-6)
