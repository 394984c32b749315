"""The figures of the table, against R's survey package, pandas and `describe`."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from partita.vocabulary import limits
from tests.helpers import PENGUINS, close, codes, frozen, line, mixed, noted, pieces, refused, same_frame
from tests.sources.files.spss import write_sav

ROWS, CASES = pd.DataFrame(frozen("tabulation")["rows"]), frozen("tabulation")["cases"]
DESIGNS = {
    "weights": {"weights": "w"},
    "strata": {"weights": "w", "strata": "stratum"},
    "units": {"weights": "w", "strata": "stratum", "unit": "psu", "fpc": "units"},
}
VARIABLES = ["x", "rating", "cost"]


def same_tables(got, wanted):
    for name in wanted.exported[1:]:
        same_frame(getattr(got, name), getattr(wanted, name))


@pytest.mark.parametrize("design", DESIGNS)
def test_a_banner_has_the_figures_of_r(design):
    table, wanted = pt.tabulate(ROWS, ["g", "h"], variables=VARIABLES, **DESIGNS[design]), CASES[design]
    assert table.groups["group"].tolist() == list(wanted["columns"])
    for group, column in wanted["columns"].items():
        for name in ("x", "cost"):
            close(
                line(table.numeric, variable=name, group=group)[["mean", "sd", "se", "median", "q1", "q3"]],
                column[name],
            )
        levels = table.levels[table.levels["group"] == group]
        assert levels["kind"].tolist() == [*["level"] * 4, "top_box", "missing"]
        close(levels[["share", "se"]][:5], column["rating"])
        close(levels["share"].iloc[5], column["missing"])
    for by, test in wanted["tests"].items():
        close(line(table.tests, by=by, variable="rating")[["statistic", "df1", "df2", "p_value"]], test)
    close(line(table.tests, by="h", variable="rating")["smd"], wanted["smd"])
    first, second = (wanted["columns"][group]["x"] for group in "fm")
    close(
        line(table.tests, by="h", variable="x")["smd"],
        abs(first[0] - second[0]) / np.hypot(first[1], second[1]) * 2**0.5,
    )
    assert table.tests.query("by == 'g'")["smd"].isna().all()


@pytest.mark.parametrize("options", [{}, {"unit": "psu"}, *DESIGNS.values()])
@pytest.mark.parametrize("n_rows", [40, 300])
def test_the_tests_are_those_of_describe(options, n_rows):
    rows, options = ROWS[:n_rows], options | {"variables": VARIABLES}
    tests, figures = pt.tabulate(rows, ["g", "h"], **options).tests, ["p_value", "p_verdict", "p_adjusted"]
    for by in "gh":
        described = pt.describe(rows, by, missing="drop", **options)
        for wanted, effect in ((described.numeric, "eta2"), (described.categorical, "cramers_v")):
            got = tests[tests["by"] == by].set_index("variable").loc[wanted["variable"]]
            close(got[[*figures, "effect_size"]], wanted[[*figures, effect]])


def test_plain_figures_are_those_of_pandas(penguins):
    table = pt.tabulate(penguins, "species")
    mass = table.numeric.query("variable == 'body_mass_g'")[["n", "mean", "sd", "se", "median"]]
    wanted = ["count", "mean", "std", "sem", "median"]
    close(mass[:1], [penguins["body_mass_g"].agg(wanted)])
    close(mass[1:], penguins.groupby("species")["body_mass_g"].agg(wanted))
    sexes = table.levels.query("variable == 'sex' and group != 'Total'").pivot(index="group", columns="level")
    close(sexes["share"][["female", "male"]], pd.crosstab(penguins["species"], penguins["sex"], normalize="index"))
    close(sexes["share"]["(missing)"], penguins["sex"].isna().groupby(penguins["species"]).mean())
    close(sexes["base"]["male"], penguins.groupby("species")["sex"].count())


def test_a_row_counts_in_the_banners_that_it_has():
    table = pt.tabulate(ROWS, ["g", "h"], variables=VARIABLES)
    assert (table.n, table.groups.groupby("by")["n"].sum().tolist()) == (296, [285, 291])
    assert table.groups["letter"].tolist() == ["", *"ABCDE"]
    noted(table, "rows_outside_banners", count=4)
    noted(table, "rows_outside_banner", by="g", count=11)
    assert "rows_without_group" not in codes(table)
    assert pt.tabulate(ROWS, "g", variables=VARIABLES).n == 285


@given(st.integers(0, 1000), st.integers(1, 119))
def test_the_route_and_the_order_of_the_rows_change_nothing(seed, cut):
    frame = mixed(seed, gaps=0.1)
    shuffled, by = frame.sample(frac=1, random_state=seed), ["g", "answer"]
    same_tables(pt.tabulate(iter(pieces(shuffled, cut)), by), pt.tabulate(frame, by))


def test_frequencies_stand_for_repeated_rows():
    frame = mixed(1, gaps=0.1).assign(times=np.arange(120) % 4)
    repeated = frame.loc[frame.index.repeat(frame["times"])].drop(columns="times").reset_index(drop=True)
    same_tables(pt.tabulate(frame, ["g", "answer"], frequency="times"), pt.tabulate(repeated, ["g", "answer"]))


def test_a_saved_summary_keeps_the_order_and_is_uncrossed(complete, tmp_path):
    frame, by = complete[["year", "island", "species", "body_mass_g", "sex"]], ["species", "sex"]
    pt.summarize(frame, by).save(tmp_path / "summary.partita")
    summary = pt.load(tmp_path / "summary.partita")
    same_tables(pt.tabulate(summary), pt.tabulate(frame, by))
    assert pt.tabulate(summary).variables["variable"].tolist() == ["year", "island", "body_mass_g"]
    for data in (summary, frame):
        chosen = pt.tabulate(data, by, variables=["body_mass_g", "island"])
        assert chosen.variables["variable"].tolist() == ["body_mass_g", "island"]


def test_a_banner_that_lacks_a_level_or_spells_it_otherwise():
    rows = {"a": [*"xxyy", None, None], "b": [*"pqpqpq"], "v": ["Tea", "Tea", "tea", "milk", "tea", "tea"]}
    frame = pd.DataFrame(rows)
    frame.loc[6] = [None, "q", "wine"]
    counts = pt.tabulate(frame, ["a", "b"]).levels.groupby("level", sort=False)["count"].agg(list)
    assert counts.to_dict() == {"milk": [1, 0, 1, 0, 1], "tea": [5, 2, 1, 3, 2], "wine": [1, 0, 0, 0, 1]}


def test_constants_are_shown_untested(penguins):
    table = pt.tabulate(penguins.assign(legs=2.1, kind="bird", nothing=np.nan), "species")
    tests = table.tests.set_index("variable")
    assert tests.loc[["legs", "kind"], "test"].tolist() == ["none", "none"]
    assert tests.loc[["legs", "kind"], "p_verdict"].isna().all()
    assert "nothing" not in tests.index
    close(table.numeric.query("variable == 'legs'")[["mean", "sd", "median"]], [[2.1, 0, 2.1]] * 4)
    assert table.levels.query("variable == 'kind'")["share"].tolist() == [1] * 4


def test_a_group_without_answers_has_no_figures(penguins):
    penguins.loc[penguins["species"] == "Gentoo", ["sex", "body_mass_g"]] = None
    table = pt.tabulate(
        penguins.assign(w=1 + np.arange(344) % 3, nest=np.arange(344) % 40), "species", weights="w", unit="nest"
    )
    mass = line(table.numeric, variable="body_mass_g", group="Gentoo")
    assert (mass["n"], mass["missing"], mass[["mean", "sd", "se", "median"]].isna().all()) == (0, 124, True)
    close(table.levels.query("variable == 'sex' and group == 'Gentoo'")["share"], [np.nan, np.nan, 1])
    assert "no_quartiles" not in codes(table)


def test_labelled_refusals_are_shown_outside_the_base(tmp_path):
    labels = {
        1: "Very satisfied",
        2: "Satisfied",
        3: "Dissatisfied",
        4: "Very dissatisfied",
        8: "Don't know",
        9: "Refused",
    }
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"g": random.choice(["a", "b"], 200), "q": random.choice([*labels, np.nan], 200)})
    path = write_sav(frame, tmp_path / "poll.sav", variable_value_labels={"q": labels})
    wanted = pt.describe(frame[frame["q"] != 9], "g", categorical="q", missing="drop").categorical["p_verdict"]
    pt.summarize(path, "g").save(tmp_path / "poll.partita")
    for data in (path, pt.read(path), pt.load(tmp_path / "poll.partita")):
        table = pt.tabulate(data, "g")
        total = table.levels.query("group == 'Total'").set_index("level")
        assert total["kind"].tolist() == [*["level"] * 5, "top_box", "missing", "missing"]
        assert set(total["base"]) == {(frame["q"] < 9).sum()}
        close(total.loc["Refused", "share"], (frame["q"] == 9).mean())
        close(total.loc["Very satisfied + Satisfied", "count"], (frame["q"] < 3).sum())
        close(table.tests["p_verdict"], wanted)
        noted(table, "refusals_left_out", names=lambda names: len(names) == 1)
        close(pt.describe(data, "g", missing="drop").categorical["p_verdict"], wanted)


def test_each_of_several_answers_has_one_line():
    frame = pd.DataFrame({"g": [*"aaabbb"], "drinks": ["tea;milk", "tea", None, "milk", "milk;tea", "milk"]})
    table = pt.tabulate(frame, "g", multiple="drinks")
    assert table.variables[["shown", "question"]].to_numpy().tolist() == [["answer", "drinks"]] * 2
    tea = table.levels.query("variable == 'drinks: tea'")
    assert tea["kind"].tolist() == ["level"] * 3 + ["missing"] * 3
    close(tea["share"], [3 / 5, 1, 1 / 3, 1 / 6, 1 / 3, 0])


def test_dates_are_days_since_1970():
    frame = pd.DataFrame({"g": [*"aaabbb"], "seen": pd.to_datetime([0, 1, 5, 10, 20, 21], unit="D")})
    table = pt.tabulate(frame, "g", variables="seen")
    assert (table.schema.dates, table.numeric["median"].tolist()) == (("seen",), [7.5, 1, 20])


def test_medians_are_shown_for_skew_within_the_groups():
    random, is_rare = np.random.default_rng(0), np.arange(600) < 60
    columns = {
        "normal": random.normal(size=600),
        "apart": random.normal(size=600) + 20 * is_rare,
        "skewed": random.lognormal(size=600),
        "flag": 1.0 * (np.arange(600) % 50 < 13),
        "mostly_zero": random.lognormal(size=600) * (random.random(600) < 0.1),
    }
    frame = pd.DataFrame(columns).assign(g=is_rare)
    assert pt.tabulate(frame, "g").variables["shown"].tolist() == ["mean", "mean", "median", "mean", "mean"]
    chosen = pt.tabulate(frame, "g", medians="normal", means="skewed")
    assert chosen.variables["shown"].tolist() == ["median", *["mean"] * 4]
    with refused("median_and_mean", names=["flag"]):
        pt.tabulate(frame, "g", medians="flag", means="flag")
    with refused("not_numeric_variables", option="medians", names=["g"]):
        pt.tabulate(frame, "g", medians="g")


def test_the_low_base_is_the_effective_one():
    frame = pd.DataFrame({"g": np.repeat(["even", "uneven"], [30, 40]), "x": np.arange(70) % 7 / 2})
    table = pt.tabulate(frame, "g", weights=np.r_[np.full(30, 0.7), np.tile([1, 9], 20)])
    close(table.groups[["n", "weighted_n", "effective_n"]][1:], [[30, 21, 30], [40, 200, 200**2 / 1640]])
    assert table.groups["is_low"].tolist()[1:] == table.numeric["is_low"].tolist()[1:] == [False, True]


def test_a_description_has_the_same_table(penguins):
    same_tables(pt.analyze(penguins, "species").description.tabulation, pt.tabulate(penguins, "species"))
    crossed = pt.describe(penguins, ["species", "sex"]).tabulation.groups
    assert crossed["n"].tolist() == [333, *penguins.groupby(["species", "sex"]).size()]


def test_the_table_of_a_contingency_table():
    counts = pt.datasets.caith()
    levels = pt.describe(counts).tabulation.levels
    close(levels["count"].to_numpy().reshape(5, 5), np.column_stack([counts.sum(), counts.T]))


def test_what_built_the_clusters_is_untested(iris):
    clusters = pt.cluster(iris, 3, supplementary="Species")
    table = clusters.description.tabulation
    assert table.tests["p_verdict"].notna().tolist() == [False] * 4 + [True]
    assert set(table.numeric["letters"]) == {""}
    close(table.numeric["q3"][1:4], iris["Sepal.Length"].groupby(clusters.labels).quantile(0.75))


def test_totals_in_one_banner_would_count_twice_in_another():
    rows = [(a, b, c) for a in ("north", "south", "east") for b in "fm" for c in ("yes", "no")]
    frame = pd.DataFrame(rows, columns=["region", "sex", "vote"]).assign(n=np.arange(12) ** 2 + 5)
    totals = frame.groupby(["sex", "vote"], as_index=False)["n"].sum().assign(region="Total")
    with refused("banner_has_totals", by="region", groups=["Total"]):
        pt.tabulate(pd.concat([frame, totals]), ["region", "sex"], frequency="n")


def test_limits(monkeypatch, penguins):
    many = pd.DataFrame({"g": [f"shop {k % 501}" for k in range(1503)], "x": np.arange(1503) % 11 / 2})
    with refused("too_many_table_columns", size=501):
        pt.tabulate(many, "g")
    with refused("one_group", by="kind"):
        pt.tabulate(penguins.assign(kind="bird"), ["species", "kind"])
    monkeypatch.setattr(limits, "TABLE_CELLS", limits.TABLE_CELLS._replace(most=43))
    with refused("too_many_table_cells", size=44):
        pt.tabulate(penguins, "species")


def test_pickling(penguins):
    table = pt.tabulate(penguins, "species")
    same_tables(pickle.loads(pickle.dumps(table)), table)


def test_the_command(run, tmp_path, penguins):
    status, output, _ = run("tabulate", PENGUINS, "--by", "species,sex", "--medians", "body_mass_g", "--json")
    found = json.loads(output)
    assert (status, [one["n"] for one in found["groups"]]) == (0, [344, 152, 68, 124, 165, 168])
    assert [one["variable"] for one in found["variables"] if one["shown"] == "median"] == ["body_mass_g"]
    assert run("tabulate", PENGUINS, "--by", "species", "--save", tmp_path / "table.partita")[0] != 0
    assert not list(tmp_path.iterdir())
