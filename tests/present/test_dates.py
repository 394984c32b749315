"""A date is shown as a date."""

import numpy as np
import pandas as pd

import partita as pt
from partita.present import description_sections
from partita.present.findings import discriminant_findings
from partita.present.sections import sections

ROWS = pd.DataFrame({"g": np.repeat(["a", "b"], 30), "day": pd.date_range("2023-01-01", periods=60, freq="30D")})


def test_the_ticks_of_the_means_are_years():
    figure = pt.manova(ROWS, "g", variables="day").plot("means").figure
    figure.canvas.draw()
    assert "2025" in [label.get_text() for label in figure.axes[0].get_xticklabels()]


def test_an_axis_does_not_word_a_date_as_a_number():
    dates, numbers = (pt.discriminant(x, "g", variables="day") for x in (ROWS, ROWS.assign(day=np.arange(60) * 0.5)))
    assert discriminant_findings(dates)[1] != discriminant_findings(numbers)[1]


def test_the_table_of_means_has_dates():
    expected = ROWS.groupby("g")["day"].mean().dt.strftime("%Y-%m-%d")
    (means,) = (x for x in sections(pt.manova(ROWS, "g", variables="day"), False)[0].listings if "day" in x.frame)
    assert means.cells(2).columns[-1] == expected.tolist()


def test_the_means_of_a_date_are_dates():
    days = pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-05", "2020-01-07"] * 5)
    frame = pd.DataFrame({"g": list("aabb") * 5, "day": days, "x": [1.0, 2, 4, 3] * 5})
    listings = description_sections.tests_section(pt.describe(frame, "g", variables=["day", "x"]), True).listings
    cells = next(one for one in listings if "overall_mean" in one.frame).cells(10, words=False)
    shown = pd.DataFrame(dict(zip(cells.headers, cells.columns, strict=True))).groupby("variable")
    assert set(shown.get_group("day")["mean"]) == {"2020-01-02", "2020-01-06"}
    assert set(shown.get_group("day")["overall_mean"]) == {"2020-01-04"}
    assert set(shown.get_group("x")["mean"].astype(float)) == {1.5, 3.5}
