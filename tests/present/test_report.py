"""What a report chooses to say, and in which order."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import partita as pt
from partita.present import terms, trust
from partita.present.report import report_of
from partita.present.sections import all_findings, sections
from tests.helpers import mixed
from tests.present.results import RESULTS


def shops(seed=0):
    """Of 30 shops, one sells more. Nothing else differs."""
    rng = np.random.default_rng(seed)
    shop = np.repeat([f"shop_{k}" for k in range(1, 31)], 50)
    noise = {f"noise_{j}": rng.normal(50, 5, len(shop)) for j in range(15)}
    return pd.DataFrame({"shop": shop, **noise, "sales": rng.normal(100, 10, len(shop)) + 20 * (shop == "shop_27")})


def portraits(result):
    return {one.group: one for section in sections(result, True) for one in section.portraits}


def names(portrait):
    return [marker.name for marker in portrait.markers]


@pytest.mark.parametrize("name", RESULTS)
def test_the_opening_has_no_statistics(name):
    report = report_of(RESULTS[name]())
    assert report.opening
    text = " ".join([*report.opening, *report.points])
    assert not re.search(r"η²|χ²|\b[Vp] [=<≤]|inertia|\bax[ie]s\b|\de-\d|\bnan\b", text, re.IGNORECASE)


def test_portraits_and_the_table_come_first(penguins):
    first, second, *_ = report_of(pt.analyze(penguins, "species")).sections
    assert len(first.portraits) == 3
    assert second.side_by_side is not None


@pytest.mark.parametrize("method", [pt.analyze, pt.describe, pt.manova, pt.discriminant])
def test_the_one_shop_that_differs_is_named(method):
    rows = shops()
    result = method(rows, "shop")
    report, mean = report_of(result), rows.query("shop == 'shop_27'")["sales"].mean()
    answer = " ".join([report.opening[0], *report.points[:1]])
    assert set(re.findall(r"shop_\d+|noise|sales", answer)) == {"shop_27", "sales"}
    assert f"{mean:.0f}" in answer
    assert "noise" not in " ".join(all_findings(result))


def test_long_tables_start_with_what_differs():
    result = pt.analyze(shops(), "shop")
    frames = [listing.frame for section in sections(result, True) for listing in section.listings]
    pairs = next(frame for frame in frames if "distance" in frame)
    assert (pairs[["group", "other"]].head(20) == "shop_27").any(axis=1).all()
    means = next(frame for frame in frames if "sales" in frame and "n" in frame)
    assert (means.index[0], means.columns[1]) == ("shop_27", "sales")
    assert next(iter(portraits(result))) == "shop_27"


def test_a_group_that_is_all_on_one_island_is_not_also_said_to_be_off_the_others(penguins):
    gentoo = portraits(pt.describe(penguins, "species"))["Gentoo"]
    assert [name for name in names(gentoo) if "island" in name] == ["island = Biscoe"]


@pytest.mark.parametrize("n_species", [2, 3])
def test_copies_are_left_out_and_named(penguins, n_species):
    rows = penguins[penguins["species"].isin(["Gentoo", "Adelie", "Chinstrap"][:n_species])]
    rows = rows.assign(
        pounds=(rows["body_mass_g"] / 453.6).round(2),
        shortness=300 - rows["flipper_length_mm"],
        site=rows["island"].astype(str).str[0],
        on_biscoe=(rows["island"] == "Biscoe") * 1.0,
    )
    result = pt.describe(rows, "species")
    assert result.repeats.to_dict() == {
        "pounds": "body_mass_g",
        "shortness": "flipper_length_mm",
        "site": "island",
        "on_biscoe": "island",
    }
    shown = " ".join(name for portrait in portraits(result).values() for name in names(portrait))
    assert not any(copy in shown for copy in result.repeats.index)


@pytest.mark.parametrize("n_groups", [2, 3, 8])
def test_variables_that_are_only_shifted_alike_are_seldom_taken_for_copies(n_groups):
    def repeats(seed):
        groups = np.arange(600) % n_groups
        values = np.random.default_rng([n_groups, seed]).normal(size=(600, 4)) + (groups == 0)[:, None]
        return len(pt.describe(values, groups).repeats)

    assert sum(map(repeats, range(40))) <= 2


def test_a_portrait_says_what_a_group_is_before_what_it_is_not():
    rng = np.random.default_rng(0)
    group = np.repeat(list("abc"), 300)
    owns = np.where(rng.random(900) < np.where(group == "a", 0.05, 0.9), "yes", "no")
    result = pt.describe({"g": group, "owns": owns, "age": rng.normal(size=900) + 0.5 * (group == "a")}, "g")
    assert result.markers["variable"].iloc[0] == "owns"
    assert names(portraits(result)["a"]) == ["age", "owns = no"]


def test_markers_that_are_not_shown_are_counted():
    groups = np.arange(600) % 2
    values = np.random.default_rng(0).normal(size=(600, 12)) + np.outer(groups, np.linspace(0.6, 3, 12))
    result = pt.describe(values, groups)
    (portrait,) = portraits(result).values()
    assert (len(portrait.markers), portrait.left_out) == (8, 4)
    assert re.search(r"… \D*7\b", str(result))


def test_variables_that_built_the_groups_are_listed_apart(penguins):
    gentoo = portraits(pt.describe(penguins, "species", active="flipper_length_mm"))["Gentoo"]
    assert [marker.name for marker in gentoo.built_from] == ["flipper_length_mm"]
    assert "flipper_length_mm" not in names(gentoo)


def test_two_groups_are_compared_with_each_other_once(penguins):
    rows = penguins.dropna()
    (portrait,) = portraits(pt.describe(rows, "sex")).values()
    mass, means = (
        next(x for x in portrait.markers if x.name == "body_mass_g"),
        rows.groupby("sex")["body_mass_g"].mean(),
    )
    assert (mass.value, mass.overall) == (f"{means['female']:,.0f}", f"{means['male']:,.0f}")
    assert mass.effect_size == pytest.approx((means["female"] - means["male"]) / rows["body_mass_g"].std(ddof=0))
    assert len(set(names(portrait))) == len(portrait.markers)


def test_numbers_do_not_stand_alone_as_the_names_of_groups(iris):
    result = pt.describe(iris.assign(Species=np.repeat([1, 2, 3], 50)), "Species")
    assert all(re.fullmatch(r"[a-z]+ [123]", name) for name in portraits(result))


@pytest.mark.parametrize("ready", [False, True])
@pytest.mark.parametrize("method", [pt.analyze, pt.describe, pt.manova, pt.discriminant])
def test_captions_are_used_everywhere_but_in_the_notes(penguins, method, ready):
    captions = {name: f"Caption {j}" for j, name in enumerate(penguins.columns)}
    result = method(pt.summarize(penguins, "species") if ready else penguins, "species", captions=captions)
    page = result.to_html(title="Birds & ice").partition('<section id="notes"')[0]
    assert "<h1>Birds &amp; ice</h1>" in page
    assert not re.search("_mm|body_mass|island|species", page + str(result).partition("\nNotes")[0])
    assert result.captions == captions


def test_a_caption_for_an_unknown_column_is_refused(penguins):
    with pytest.raises(pt.DataError) as error:
        pt.describe(penguins, "species", captions={"wingspan": "Wing span"})
    assert error.value.code == "unknown_name"


def test_trust(penguins):
    def doubts(rows, **options):
        result = pt.analyze(rows, "species", **options)
        return trust.doubts(result.description, result.manova)

    assert doubts(penguins) == ([], [])
    few = doubts(pd.concat([penguins.query("species != 'Gentoo'"), penguins.query("species == 'Gentoo'").head(3)]))
    assert not few.grave
    assert any("Gentoo" in doubt for doubt in few.slight)
    assert doubts(penguins, variables=["year", "body_mass_g"], active=["year", "body_mass_g"]).grave
    gapped = penguins.assign(year=penguins["year"].mask((penguins["species"] == "Adelie") & (penguins.index % 2 == 0)))
    assert any("year" in doubt for doubt in doubts(gapped).slight)


def test_trust_counts_units_and_not_their_rows(complete):
    nests = complete.assign(nest=complete["species"].astype(str) + (complete.index % 6).astype(str))
    result = pt.analyze(nests, "species", unit="nest")
    assert result.description.unit_counts().tolist() == [6, 6, 6]
    assert trust.doubts(result.description, result.manova).slight
    terms = pt.manova(nests, terms="species + sex", unit="nest", exclude="year")
    assert terms.unit_counts("sex").to_dict() == nests.groupby("sex", observed=True)["nest"].nunique().to_dict()
    assert any("Adelie" in doubt and "female" not in doubt for doubt in trust.doubts(None, terms).slight)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(2, 5))
def test_the_order_of_the_rows_changes_no_word(seed, n_groups):
    rows = mixed(seed, n_groups=n_groups)
    first, second = (report_of(pt.describe(one, "g")) for one in (rows, rows.sample(frac=1, random_state=seed)))
    assert (first.opening, first.points) == (second.opening, second.points)


def test_the_question_of_trust_is_answered_where_it_is_asked(penguins):
    result = pt.analyze(penguins, "species")
    answer, report = trust.doubts(result.description, result.manova).answer, report_of(result)
    assert report.sections[-1].findings_beyond(report.opening) == [answer]
    assert f"{trust.TITLE} {answer}" in " ".join(result.to_text(full=True).split())


def test_a_term_is_explained_once(penguins):
    assert " ".join(x.remark for x in sections(pt.analyze(penguins, "species"), True)).count(terms.ETA2) == 1


def test_a_finding_does_not_give_the_corrected_v_as_the_tables_v():
    rows = pd.DataFrame({"g": ["a"] * 30 + ["b"] * 30, "c": list("xxxyz" * 6 + "xyyzz" * 5 + "zzzzz")})
    result = pt.describe(rows, "g")
    line = result.categorical.iloc[0]
    assert f"{line['corrected_v']:.2f}" != f"{line['cramers_v']:.2f}"
    assert f"corrected V = {line['corrected_v']:.2f}" in all_findings(result)[0]


def test_the_opening_names_the_level_that_a_group_has_before_one_that_it_lacks():
    counts = {"a": [230, 170, 100, 0], "b": [125] * 4, "c": [125] * 4}
    ages = [age for own in counts.values() for age in np.repeat(["young", "adult", "middle", "old"], own)]
    result = pt.describe({"g": np.repeat(list(counts), 500), "age": ages}, "g")
    assert result.markers["level"].iloc[0] == "old"
    assert "young" in report_of(result).points[0]


@pytest.mark.parametrize("method", [pt.manova, pt.discriminant])
def test_the_opening_of_the_means_skips_copies(iris, method):
    report = report_of(method(iris.assign(inches=iris["Petal.Length"] / 2.54), "Species"))
    assert len(report.points) == 3
    assert "inches" not in " ".join([*report.opening, *report.points])


def test_a_reports_notes_give_the_captions_too(penguins):
    captions = {"year": "Season", "body_mass_g": "Mass"}
    columns, *notes = report_of(pt.describe(penguins, "species", captions=captions)).notes
    assert "Mass" in columns
    assert "body_mass_g" not in columns
    assert " ".join(notes).count("'body_mass_g' (Mass)") == 1


@pytest.mark.parametrize("n_groups", [2, 3])
def test_percentages_have_the_base_of_the_table(n_groups):
    groups = np.arange(600) % n_groups
    rows = pd.DataFrame({"g": groups, "liked": np.where(groups == 0, "tea", "coffee")})
    rows.loc[::5, "liked"] = None
    for missing, has_gaps in [("level", True), ("drop", False)]:
        report = report_of(pt.describe(rows, "g", missing=missing))
        assert "100%" in report.points[0]
        assert bool(report.sections[0].portraits_reading) == has_gaps
        # The one table whose shares are of all the rows names the variable.
        (by_level,) = (x for section in report.sections for x in section.listings if "lift" in x.frame)
        assert ("liked" in by_level.reading) == has_gaps
