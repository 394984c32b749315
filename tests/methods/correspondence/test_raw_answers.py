"""Maps from raw answers: supplementary variables, grids, and ellipses from whole respondents."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import partita as pt
from calibration.maps import THEMED, Survey, coverage, level
from partita.vocabulary import limits
from tests.helpers import close, codes, command, frozen, noted, refused, same_frame, signs

R = frozen("maps")
ROWS = pd.DataFrame(R["rows"])
BRANDS, ATTRIBUTES = list("ABCD"), ["modern", "cheap", "safe"]
BOXES = [name for name in ROWS if name.startswith("Q5")]
TICKS = ROWS[BOXES].to_numpy().reshape(-1, 3, 4).transpose(0, 2, 1)
PEOPLE = ROWS.drop(columns=BOXES)
MEDIA = {"multiple": {"media": ["tv", "web"]}}
SHAPES = {"crossed": ("segment", "shop"), "grid": ("brand", "Q5")}
DESIGNS = {
    "weights": {"weights": "w"},
    "strata": {"weights": "w", "strata": "stratum", "fpc": "people"},
    "units": {"weights": "w", "strata": "stratum", "unit": "psu"},
}


def lists(separator=", "):
    cells = {x: [separator.join(np.array(BRANDS)[one > 0]) for one in TICKS[:, :, j]] for j, x in enumerate(ATTRIBUTES)}
    return PEOPLE.assign(**cells)


def long():
    frame = PEOPLE.loc[PEOPLE.index.repeat(4)].rename_axis("respondent").reset_index()
    return frame.assign(brand=BRANDS * len(PEOPLE), **dict(zip(ATTRIBUTES, TICKS.reshape(-1, 3).T, strict=True)))


def in_batches(frame, size):
    return [frame[start : start + size] for start in range(0, len(frame), size)]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("shape", SHAPES)
def test_supplementary_variables_are_lines_of_the_stacked_table(shape, design):
    options, wanted = MEDIA | DESIGNS[design], R[shape]
    result = pt.ca(ROWS, *SHAPES[shape], supplementary=["band", "media", "age"], **options)
    across = pt.ca(ROWS, *SHAPES[shape], supplementary_columns="band,media", **options)
    rows = pd.concat([result.rows.coordinates, result.supplementary_rows.coordinates]).iloc[:, :2]
    columns = pd.concat([across.columns.coordinates, across.supplementary_columns.coordinates]).iloc[:, :2]
    flips = signs(rows, wanted["rows"])
    close(rows * flips, wanted["rows"])
    close(columns * flips, wanted["columns"])
    close(result.supplementary_variables.coordinates.loc["age"].iloc[:2] * flips, wanted["age"])
    assert result.supplementary_rows.labels.tolist() == ["band=18+", "band=40+", "band=60+", "tv", "web"]
    close(result.supplementary_rows.mass.iloc[:3].sum(), 1)
    alone = pt.ca(ROWS, *SHAPES[shape], **DESIGNS[design])
    close([result.test.p_verdict, result.n], [alone.test.p_verdict, 160])


def test_a_copy_of_either_side_lands_on_it():
    frame = ROWS.assign(again=ROWS["segment"], shop_again=ROWS["shop"], is_p=(ROWS["shop"] == "p") * 5.0 + 1e9)
    result = pt.ca(frame, "segment", "shop", supplementary="again", supplementary_columns=["shop_again", "is_p"])
    close(result.supplementary_rows.coordinates, result.rows.coordinates)
    close(result.supplementary_columns.coordinates, result.columns.coordinates)
    mass = result.columns.mass["p"]
    close(
        result.supplementary_variables.coordinates.iloc[0],
        result.columns.coordinates.loc["p"] * (mass / (1 - mass)) ** 0.5,
    )


def test_a_level_keeps_its_meaning_and_its_rows_place_no_variable():
    result = pt.ca(ROWS.assign(a=ROWS["band"]), "segment", "shop", supplementary_rows=["a", "band"])
    assert result.supplementary_rows.labels.tolist() == ["a", "band=18+", "band=40+", "band=60+"]
    rest = pt.ca(ROWS[ROWS["segment"] != "a"], "segment", "shop", supplementary="band")
    close(result.supplementary_rows.coordinates.iloc[1:], rest.supplementary_rows.coordinates)
    assert result.bootstrap(20).ellipses.loc["supplementary_row", "major_radius"].notna().all()


def test_missing_levels_follow_the_option():
    frame = ROWS.assign(band=ROWS["band"].mask(ROWS.index < 30), shop=ROWS["shop"].mask(ROWS.index % 9 == 0))
    kept, dropped = (
        pt.ca(frame, "segment", "shop", supplementary="band", missing=x, weights="w") for x in ("level", "drop")
    )
    assert kept.supplementary_rows.labels[-1] == "band=(missing)"
    wanted = pd.crosstab(frame["band"], frame["shop"], frame["w"], aggfunc="sum", normalize="index")
    close(dropped.supplementary_rows.profiles, wanted)
    assert len(kept.bootstrap(20).ellipses) == 13
    assert len(dropped.bootstrap(20).ellipses) == 11


def test_what_cannot_be_supplementary():
    frame = ROWS.assign(one=1.5, blank=np.nan, endless=np.inf)
    for name, code in [
        ("shop", "supplementary_has_a_role"),
        ("w", "supplementary_has_a_role"),
        ("one", "supplementary_constant"),
        ("blank", "supplementary_constant"),
        ("endless", "supplementary_not_finite"),
        ("bands", "misspelled_name"),
    ]:
        with refused(code):
            pt.ca(frame, "segment", "shop", supplementary=name, weights="w")
    with refused("supplementary_needs_rows"):
        pt.ca(pt.summarize(ROWS, "segment"), columns="shop", supplementary="band")
    assert pt.ca(pt.datasets.caith(), supplementary="red").supplementary_columns.labels.tolist() == ["red"]


def test_every_form_of_a_grid_gives_one_map():
    captions = {f"v{k}": f"Which are…? - {name.split('_')[1]} - {name[-1]}" for k, name in enumerate(BOXES)}
    numbered = ROWS.rename(columns=dict(zip(BOXES, captions, strict=True)))
    wide = [
        pt.ca(ROWS, "brand", "Q5"),
        pt.ca(ROWS, "brand", "image", multiple={"image": BOXES}),
        pt.ca(numbered, columns=list(captions), captions=captions),
        pt.ca(lists(), "brand", ATTRIBUTES),
        pt.ca(lists(" "), "brand", ATTRIBUTES, multiple=ATTRIBUTES),
    ]
    stacked = [pt.ca(long(), "brand", ATTRIBUTES), pt.ca(long(), "brand", "image", multiple={"image": ATTRIBUTES})]
    for result in [*wide, *stacked]:
        close(result.observed.loc[BRANDS, ATTRIBUTES], TICKS.sum(axis=0))
        close(result.bootstrap(3000).ellipses["major_radius"], wide[0].bootstrap(3000).ellipses["major_radius"], 0.07)
    close([(x.n, x.test.chi2, x.test.df) for x in wide], [(160, wide[0].test.chi2, wide[0].test.df)] * 5)
    units = [pt.ca(ROWS, "brand", "Q5", **DESIGNS["units"]), pt.ca(long(), "brand", ATTRIBUTES, **DESIGNS["units"])]
    close(*((x.test.f, x.test.df1, x.test.df2, x.test.p_verdict) for x in units))


def test_columns_that_each_name_one_brand():
    random = np.random.default_rng(0)
    names = ["Pepsi", "Pepsi Max", "Diet Pepsi", "Max", "Diet Max"]
    frame = pd.DataFrame(
        {"new": random.choice(names, 90), "old": random.choice(names[1:], 90), "hip": random.choice([*names, None], 90)}
    )
    wanted = frame.apply(pd.Series.value_counts).fillna(0)
    close(pt.ca(frame, columns=frame.columns).observed.loc[wanted.index], wanted)


@pytest.mark.parametrize("pattern", ["Q5_{}_{}", "{} - {}", "Image [{}][{}]", "Q5.{}.{}"])
def test_the_names_of_tick_boxes_are_cut_where_they_recur(pattern):
    brands, attributes = ["Coca_Cola", "Pepsi", "Pepsi_Max", "7-Up"], ["good_value", "good", "for me"]
    names = [pattern.format(attribute, brand) for attribute in attributes for brand in brands]
    observed = pt.ca(ROWS[BOXES].set_axis(names, axis=1), columns=names).observed
    close(observed.loc[brands, attributes], TICKS.sum(axis=0))


def test_what_is_no_grid(monkeypatch):
    with refused("grid_lacks_boxes", names=["cheap × B"]):
        pt.ca(ROWS, "brand", "Q5", exclude="Q5_cheap_B")
    with refused("not_a_grid"):
        pt.ca(ROWS, columns=["tv", "web"])
    with refused("misspelled_name", nearest="segment"):
        pt.ca(ROWS, "segmnet", "media", **MEDIA)
    with refused("crossing_needs_two"):
        pt.ca(lists(), "segment", ATTRIBUTES)
    monkeypatch.setattr(limits, "GRID_CELLS", limits.GRID_CELLS._replace(most=11))
    with refused("too_large_a_grid"):
        pt.ca(ROWS, "brand", "Q5")


def test_the_moments_of_a_grid_are_those_of_its_respondents():
    result, ticks = pt.ca(ROWS, "brand", "Q5", weights="w"), TICKS * ROWS["w"].to_numpy()[:, None, None]
    r, c = result.rows.mass.to_numpy(), result.columns.mass.to_numpy()
    residuals = ticks - r[:, None] * ticks.sum(axis=1, keepdims=True)
    residuals = ((residuals - c * residuals.sum(axis=2, keepdims=True)) / np.sqrt(np.outer(r, c))).reshape(160, -1)
    products = residuals @ residuals.T
    df = 1 / ((products**2).sum() / products.trace() ** 2 - 1 / TICKS.any(axis=(1, 2)).sum())
    close([result.test.df, result.test.chi2], [df, df * products.sum() / products.trace()])


def test_a_supplementary_brand_is_left_out_of_the_test():
    beside = pt.ca(ROWS, "brand", "Q5", supplementary_rows="D")
    without = pt.ca(ROWS, columns=[name for name in BOXES if not name.endswith("D")])
    same_frame(beside.axes, without.axes)
    close(beside.test.chi2 / beside.test.df, without.test.chi2 / without.test.df)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_resamples_and_their_limit_have_the_errors_of_svyratio(design, monkeypatch):
    result = pt.ca(ROWS, "brand", "Q5", supplementary="band", **DESIGNS[design])

    def errors(stability):
        return np.sqrt(stability._covariances[[0, 4], 0, 0])

    drawn = result.bootstrap(3000)
    assert (drawn.resampled, drawn.is_limit) == ("units" if design == "units" else "respondents", False)
    close(errors(drawn), R["errors"][design], rtol=0.06)
    monkeypatch.setattr(limits, "MOST_RESAMPLED_UNITS", 10)
    assert result.bootstrap().is_limit
    close(errors(result.bootstrap()) * (np.sqrt(160 / 159) if design == "weights" else 1), R["errors"][design])


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(25, 160), st.sampled_from(list(DESIGNS)), st.sampled_from(list(SHAPES)))
def test_row_order_and_batches_change_nothing(seed, size, design, shape):
    options = {"supplementary": ["band", "age"], "supplementary_columns": "media"} | MEDIA | DESIGNS[design]
    whole, parts = (
        pt.ca(data, *SHAPES[shape], **options)
        for data in (ROWS, in_batches(ROWS.sample(frac=1, random_state=seed), size))
    )
    same_frame(whole.supplementary_variables.coordinates, parts.supplementary_variables.coordinates)
    same_frame(whole.bootstrap(30).ellipses, parts.bootstrap(30).ellipses)
    close(whole.test.p_verdict, parts.test.p_verdict)


def test_frequencies_stand_for_respondents():
    counted = ROWS.assign(times=ROWS.index % 3)
    results = [
        pt.ca(counted, "brand", "Q5", supplementary=["band", "age"], frequency="times"),
        pt.ca(counted.loc[counted.index.repeat(counted["times"])], "brand", "Q5", supplementary=["band", "age"]),
    ]
    close(*((x.n, x.test.chi2, x.test.df, *x.supplementary_variables.coordinates.iloc[0]) for x in results))
    same_frame(*(x.bootstrap(30).ellipses for x in results))


def test_one_answer_of_a_list_can_be_the_columns():
    observed = pt.ca(lists("; "), "segment", "safe: A").observed
    close(observed, pd.crosstab(ROWS["segment"], ROWS["Q5_safe_A"]))


def test_crossed_rows_are_found_again(tmp_path):
    ROWS.assign(stratum=ROWS["stratum"] % 2 * 1.0).to_csv(tmp_path / "rows.csv", index=False)
    result = pt.ca(tmp_path / "rows.csv", ["band", "stratum"], "media", **MEDIA)
    assert result.bootstrap(20).ellipses["major_radius"].notna().all()


def test_a_saved_map_keeps_its_points_and_asks_for_the_rows(tmp_path):
    result = pt.ca(lists(), "brand", ATTRIBUTES, supplementary=["band", "age"], captions={"band": "Age band"})
    result.save(tmp_path / "map.partita")
    for loaded in (pt.load(tmp_path / "map.partita"), pickle.loads(pickle.dumps(result))):
        assert loaded.to_json() == result.to_json()
        with refused("bootstrap_needs_rows"):
            loaded.bootstrap()
        same_frame(loaded.bootstrap(30, data=lists()[::-1]).ellipses, result.bootstrap(30).ellipses)
        with refused("other_rows"):
            loaded.bootstrap(data=lists()[1:])
    assert "Age band" in result.to_text()
    assert "Age band = 60+" in [text.get_text() for text in result.plot().texts]


def test_without_rows_a_map_of_units_lacks_only_its_supplementary_ellipses():
    result = pt.ca(iter([ROWS]), "brand", "Q5", supplementary="band", **DESIGNS["units"])
    noted(result.bootstrap(30), "supplementary_ellipses_need_rows")
    whole = pt.ca(ROWS, "brand", "Q5", supplementary="band", **DESIGNS["units"]).bootstrap(30)
    assert "supplementary_ellipses_need_rows" not in codes(whole)
    same_frame(result.bootstrap(30).ellipses, whole.ellipses.loc[["row", "column"]])


def test_supplementary_lines_of_a_plain_table_get_ellipses():
    table = pt.datasets.caith()
    ellipses = pt.ca(pd.concat([table, table.loc[["dark"]].rename({"dark": "copy"})]), supplementary_rows="copy")
    radii = ellipses.bootstrap(3000).ellipses["major_radius"]
    close(radii["supplementary_row", "copy"], radii["row", "dark"], rtol=0.06)


def test_the_command(tmp_path, capsys):
    lists().to_csv(path := tmp_path / "rows.csv", index=False)
    command(
        "ca",
        path,
        "--rows",
        "brand",
        "--columns",
        ",".join(ATTRIBUTES),
        "--supplementary",
        "band,age",
        "--bootstrap",
        20,
        "--json",
    )
    found = json.loads(capsys.readouterr().out)
    wanted = pt.ca(ROWS, "brand", "Q5", supplementary="age").supplementary_variables.coordinates.loc["age", "axis_1"]
    close(found["supplementary_variables"]["coordinates"]["age"]["axis_1"], wanted)
    assert len(found["bootstrap"]["ellipses"]["supplementary_row"]) == 3


def test_the_level_and_the_coverage_with_a_halo():
    random = np.random.default_rng(5)
    assert 0.01 < level(Survey(n=100, brands=3, attributes=4, halo=0.6), 150, random)[0] < 0.09
    assert 0.9 < coverage(Survey(**THEMED), 25, random, 200)[:3].mean() < 0.99


def test_an_answer_is_excluded_by_the_name_that_tables_give_it():
    frame = pd.DataFrame({"g": list("abcab") * 12, "media": ["TV;Web", "Radio", "Web;Press", "TV;Radio"] * 15})
    result = pt.ca(frame, "g", "media", multiple="media", exclude="media: TV")
    assert list(result.columns.labels) == ["Press", "Radio", "Web"]
    beside = pt.ca(
        frame.assign(h=list("xyz") * 20), "g", "h", supplementary="media", multiple="media", exclude="media: TV"
    )
    assert {x for x in beside.schema.variables if "media" in x} == {"media: Press", "media: Radio", "media: Web"}


def test_the_plot_of_ellipses_uses_the_resamples_that_came_with_the_map(tmp_path):
    pt.datasets.caith().to_csv(tmp_path / "table.csv")
    for count in (200, 300):
        command(
            "ca",
            tmp_path / "table.csv",
            "--bootstrap",
            count,
            "--plot-kind",
            "ellipses",
            "--plot",
            tmp_path / f"{count}.svg",
        )
    assert (tmp_path / "200.svg").read_bytes() != (tmp_path / "300.svg").read_bytes()
