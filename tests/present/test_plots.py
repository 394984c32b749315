"""Every plot of every kind of result draws, within its figure, with labels that do not overlap."""

import io
import itertools
import re
from unittest import mock
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text

import partita as pt
from partita.present.plots.canvas import Canvas
from partita.present.plots.catalogue import draw, plots_of, save
from partita.present.plots.inline import picture
from tests.helpers import close, facts, including, mixed, pieces, refused
from tests.present.results import LONG, RESULTS, awkward


def tea_like():
    """Many questions of two answers, most of which crowd the centre of the map."""
    random = np.random.default_rng(0)
    taste = random.normal(size=(300, 2)) @ random.normal(size=(2, 36)) * random.uniform(0.05, 0.7, 36)
    is_yes = taste + random.normal(size=taste.shape) > random.uniform(-1, 1.3, 36)
    words = itertools.product(["morning", "tea.room", "iron.absorption", "pub"], range(9))
    return pd.DataFrame({f"{a} {b}": np.where(is_yes[:, j], "often", "hardly ever") for j, (a, b) in enumerate(words)})


def long_captions(frame):
    return {name: f"{LONG}, which asks about {name} and then goes on for a good while more" for name in frame}


def wordy():
    frame = mixed(0, 400, n_groups=12).assign(x=lambda rows: 1e9 * rows["x"], y=lambda rows: 1e8 + rows["y"] / 100)
    frame["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.pop("z") * 100, "D")
    frame["g"] = LONG + " " + frame["g"] + " " + LONG
    return pt.analyze(frame, "g", numeric="when", captions=long_captions(frame))


def one_shop_of_sixty():
    random = np.random.default_rng(0)
    shops = np.r_[np.arange(1770) % 59, [59] * 12]
    frame = pd.DataFrame(random.normal(size=(len(shops), 50))).add_prefix("v").assign(shop=[f"S{k}" for k in shops])
    frame["v47"] += 6 * (shops == 59)
    return pt.analyze(frame, "shop")


CROWDED = {
    "tea-like": lambda: pt.mca(frame := tea_like(), supplementary=list(frame.columns[18:])),
    "long captions": wordy,
    "long captions on axes": lambda: pt.famd(frame := awkward(), supplementary="g", captions=long_captions(frame)),
    "sixty shops": one_shop_of_sixty,
}


def drawn_texts(figure):
    """Each text that reaches the page, with its box."""
    found, as_usual = {}, Text.draw

    def recording(text, renderer):
        as_usual(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found[text] = Text.get_window_extent(text, renderer)

    with mock.patch.object(Text, "draw", recording):
        figure.draw_without_rendering()
    return found


def words_in(drawn):
    return [" ".join(text.get_text().split()) for text in drawn_texts(drawn.figure)]


def leaders_of(figure):
    for ax in figure.axes:
        for lines in (one for one in ax.collections if one.get_label() == "_leaders"):
            yield from (Path(ax.transData.transform(segment)) for segment in lines.get_segments())


def faults_of(figure):
    texts, page = drawn_texts(figure), figure.bbox.padded(0.5)
    words, boxes = [text.get_text() for text in texts], np.array([box.padded(-0.5).extents for box in texts.values()])
    reaches = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
    faults = [("overlap", words[i], words[j]) for i, j in np.argwhere(np.triu(reaches & reaches.T, 1))]
    leaders = list(leaders_of(figure))
    for text, box in texts.items():
        checks = {
            "clipped": not (page.contains(*box.p0) and page.contains(*box.p1)),
            "crossed": any(leader.intersects_bbox(box, filled=False) for leader in leaders),
            "small": text.get_fontsize() * 6.4 / figure.get_figwidth() < 7.999,
        }
        faults += [(fault, text.get_text()) for fault, is_so in checks.items() if is_so]
    return faults


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", RESULTS | CROWDED)
def test_no_text_is_clipped_covered_crossed_or_small(name):
    result, style, faults = (RESULTS | CROWDED)[name](), dict(matplotlib.rcParams), {}
    for kind in plots_of(result):
        figure = result.plot(kind).figure
        faults[kind] = faults_of(figure) + ["too tall"] * (kind != "portrait" and bool(figure.get_figheight() > 9.8))
        pyplot.close(figure)
    assert not {kind: found[:3] for kind, found in faults.items() if found}
    assert dict(matplotlib.rcParams) == style


def test_labels_find_their_places_again_on_a_resized_figure():
    ax = CROWDED["tea-like"]().plot(ax=Figure((6.4, 7), layout="constrained").add_subplot())
    for height in (7, 4):
        ax.figure.set_figheight(height)
        assert not faults_of(ax.figure)
        assert sum(text.get_visible() for text in ax.texts) > 20
        assert len(list(leaders_of(ax.figure))) > 3


@pytest.mark.parametrize("name", ["penguins", "holidays"])
def test_plots_draw_on_the_users_axes(name):
    result = RESULTS[name]()
    for kind in plots_of(result):
        ax = Figure().add_subplot()
        assert result.plot(kind, ax=ax) is ax
        assert ax.has_data() or ax.child_axes
    assert not pyplot.get_fignums()


def test_maps_have_equal_scales_shares_and_the_axes_asked_for():
    result = pt.ca(pt.datasets.holidays())
    ax = result.plot(axes=(3, 1))
    assert (ax.get_aspect(), facts(ax.get_xlabel()), facts(ax.get_ylabel())) == (1, {"3", "10.5"}, {"1", "53.0"})
    close(np.sort(ax.collections[0].get_offsets()[:, 0]), np.sort(result.rows.coordinates["axis_3"]))
    well_shown = (result.rows.cos2.iloc[:, :2].sum(axis=1) >= 0.8).sum()
    assert len(result.plot(min_cos2=0.8).collections[0].get_offsets()) == well_shown
    with refused("plot_needs_two_axes", count=7):
        result.plot(axes=(1, 9))
    with refused("unknown_plot", kind="pie", known=including("mosaic")):
        result.plot(kind="pie")


def test_a_group_keeps_its_colour_where_another_is_absent():
    frame = mixed(0)
    frame.loc[frame["g"] == "group 0", "x"] = np.nan
    result = pt.analyze(frame, "g")
    in_means = result.plot("means").axes[0].lines[-1].get_color()
    assert in_means == to_hex(result.plot("portrait").axes[-1].patches[0].get_facecolor())


def test_many_rows_are_sampled_the_same_way_each_time_and_small_groups_stay():
    frame = mixed(0, 60_000)
    frame.loc[:19, "g"] = "rare"
    first, second = (pt.discriminant(frame, "g").scores_by_group().sample for _ in range(2))
    close(first.scores, second.scores)
    assert len(first.groups) <= 3004
    assert np.bincount(first.groups)[-1] == 20
    scores = pt.discriminant(frame, "g").transform(frame.head(20))
    close(np.sort(first.scores[first.groups == 3], axis=0), np.sort(scores, axis=0))


def test_labels_stay_text_in_svg(tmp_path):
    save(pt.analyze(mixed(0).replace("group 0", "--><script>x</script>"), "g"), tmp_path / "map.svg")
    assert not [node for node in ElementTree.parse(tmp_path / "map.svg").iter() if node.tag.endswith("script")]


def test_rows_that_changed_since_the_fit_are_not_drawn(iris):
    values = iris.iloc[:, :4].to_numpy().copy()
    result = pt.discriminant(values, iris["Species"])
    caption = pt.discriminant(iris, "Species").plot().figure.get_supxlabel()
    values *= 10
    assert result.scores_by_group().sample is None
    assert result.plot().figure.get_supxlabel() not in ("", caption)


def boxes_in(ax):
    """Each group's first quartile, median and third quartile."""
    outlines, medians = ([path.vertices[:, 0] for path in one.get_paths()] for one in ax.collections)
    return np.array([[box.min(), line[0], box.max()] for box, line in zip(outlines, medians, strict=True)])


def points_in(ax):
    return [line.get_xdata() for line in ax.lines]


@pytest.mark.parametrize("method", [pt.describe, pt.analyze, pt.manova])
def test_boxes_are_the_quartiles_of_all_rows(method):
    frame = mixed(0, 6000, gaps=0.1)
    ax = method(frame, "g").plot("boxes", variables="y")
    close(boxes_in(ax), frame.groupby("g")["y"].quantile([0.25, 0.5, 0.75]).unstack())
    for (_, values), points, box in zip(frame.groupby("g")["y"], points_in(ax), boxes_in(ax), strict=True):
        assert len(points) == 200
        assert np.isin(points, values).all()
        assert np.abs((points[:, None] < box).mean(axis=0) - [0.25, 0.5, 0.75]).max() < 0.02


def test_boxes_of_clusters_hold_every_row(iris):
    result = pt.cluster(iris, k=3, supplementary="Species")
    ax, by_cluster = result.plot("boxes", variables="Sepal.Width"), iris["Sepal.Width"].groupby(result.labels)
    close(boxes_in(ax)[:, 1], by_cluster.median())
    close(np.concatenate(points_in(ax)), np.concatenate([np.sort(values) for _, values in by_cluster]))


def test_boxes_and_their_points_follow_the_weights():
    frame = pd.DataFrame({"g": ["a", "b"] * 1000, "x": np.arange(2000.0)}).assign(w=lambda f: 1 + 8 * (f["x"] >= 1000))
    ax = pt.describe(frame, "g", weights="w", numeric="x").plot("boxes")
    close(
        boxes_in(ax)[0],
        np.quantile(np.repeat(frame["x"][::2], frame["w"][::2]), [0.25, 0.5, 0.75], method="inverted_cdf"),
    )
    assert abs((points_in(ax)[0] >= 1000).mean() - 0.9) < 0.01


@settings(max_examples=4, deadline=None, derandomize=True)
@given(seed=strategies.integers(0, 99))
def test_the_points_of_boxes_depend_on_neither_order_nor_batches(seed):
    frame = mixed(seed, 3000, gaps=0.05).assign(y=lambda rows: rows["y"].round().clip(0))
    first, second = (
        pt.describe(data, "g").distributions(["x", "y"], np.array([0, 2])).values
        for data in (frame, pieces(frame.sample(frac=1, random_state=seed), 700, 1900))
    )
    assert np.array_equal(first, second)


def test_boxes_go_without_rows_that_are_gone_or_changed(iris, tmp_path):
    expected = iris.groupby("Species")["Petal.Length"].quantile([0.25, 0.5, 0.75]).unstack()
    pt.describe(iris, "Species").save(tmp_path / "saved.partita")
    values = iris.iloc[:, :4].to_numpy().copy()
    changed = pt.describe(values, iris["Species"])
    values += 1
    for result in (pt.manova(pt.summarize(iris, "Species")), pt.load(tmp_path / "saved.partita"), changed):
        ax = result.plot("boxes", variables=result.schema.numeric[2])
        close(boxes_in(ax), expected)
        assert not points_in(ax)
    pt.manova(iris, "Species").save(tmp_path / "saved.partita")
    ax = pt.load(tmp_path / "saved.partita").plot("boxes", variables="Petal.Length")
    close(np.ravel(points_in(ax)), iris.groupby("Species")["Petal.Length"].mean())


@pytest.mark.parametrize("n_rows", [200, 2000])
def test_rows_take_the_colour_of_a_supplementary_variable(n_rows):
    frame = mixed(0, n_rows).assign(age=lambda rows: (2 * rows["x"] + 1).mask(rows.index % 7 == 0))
    result = pt.pca(frame, supplementary=["age", "g", "answer"])
    scores = result.transform(frame).to_numpy()[:, :2]
    for kind, name, options in [("rows", "g", {}), ("biplot", "g", {}), ("rows", "answer", {"colour": "answer"})]:
        for marks, (_, rows) in zip(result.plot(kind, **options).collections, frame.groupby(name), strict=False):
            close(np.sort(marks.get_offsets(), axis=0), np.sort(scores[rows.index], axis=0))
    lacking, known = result.plot("rows", colour="age").collections
    assert len(lacking.get_offsets()) == frame["age"].isna().sum()
    rows = frame.assign(score=scores[:, 0]).dropna().sort_values("score")
    close(known.get_array()[np.argsort(known.get_offsets()[:, 0])], rows["age"])
    assert len(result.plot("rows", colour="none").collections[0].get_offsets()) == n_rows
    with refused("colour_not_in_result", name="colour"):
        result.plot("rows", colour="colour")


def test_a_row_projected_on_an_arrow_of_the_biplot_gives_its_value():
    frame = mixed(0)[["x", "y"]].assign(z=lambda rows: rows["x"] - 3 * rows["y"])
    ax = pt.pca(frame).plot("biplot")
    tips = np.array([text.xy for text in ax.texts if not text.get_text()])
    names = [text.get_text() for text in ax.texts if text.get_text()]
    projections, standardized = (
        np.array(ax.collections[0].get_offsets()) @ tips.T,
        ((frame - frame.mean()) / frame.std())[names],
    )
    close(projections / projections.std(), standardized / standardized.to_numpy().std())


@pytest.mark.parametrize("n_groups", [3, 30])
def test_a_heat_map_has_totals_bases_and_a_figure_in_every_cell(n_groups):
    frame = mixed(0, 40 * n_groups, n_groups).assign(x=lambda rows: rows["x"] - rows["x"].mean())
    cells = {}
    for ax in pt.describe(frame, "g").plot("heatmap").figure.axes:
        assert ax.xaxis.get_major_ticks()[0].label2.get_visible()
        lines, columns = (
            [" ".join(x.get_text().split()) for x in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis)
        )
        cells |= dict(zip(itertools.product(lines, columns), (text.get_text() for text in ax.texts), strict=True))
    for name, rows in [("Total", frame), *frame.groupby("g")]:
        assert cells[lines[0], name] == f"{len(rows):,}"
        assert cells["x", name] == f"{rows['x'].mean():z.2f}"
        assert cells["colour = red", name] == f"{(rows['colour'] == 'red').mean():.0%}"


def test_the_one_group_and_the_one_variable_that_differ_are_shown():
    result = one_shop_of_sixty()
    for kind in ("plane", "distribution", "circle", "contributions", "heatmap", "portrait", "boxes", "means", "he"):
        words = {word for text in words_in(result.plot(kind)) for word in text.split()}
        assert "S59" in words or kind in ("circle", "contributions"), kind
        assert "v47" in words or kind in ("plane", "distribution"), kind


@pytest.mark.parametrize("method", ["analyze", "famd", "ca"])
def test_plots_show_captions_in_the_place_of_names(method):
    frame = mixed(0).add_prefix("Q_")
    options = {"captions": {name: f"Asked {name[2:]}" for name in frame}}
    result = {
        "analyze": lambda: pt.analyze(frame, "Q_g", **options),
        "famd": lambda: pt.famd(frame, supplementary="Q_g", **options),
        "ca": lambda: pt.ca(frame, "Q_g", "Q_colour", **options),
    }[method]()
    words = " ".join(text for kind in plots_of(result) for text in words_in(result.plot(kind)))
    assert "Asked colour" in words
    assert "Q_" not in words


def test_collinear_variables_get_no_ellipses():
    frame = mixed(0)[["g", "x", "y"]].assign(x=lambda rows: rows["x"] + 9 * (rows["g"] == "group 0"))
    result = pt.manova(frame.assign(twin=2 * frame["x"] - 5), "g")
    chosen = result.plot("he")
    assert (chosen.get_xlabel(), chosen.get_ylabel(), len(chosen.patches)) == ("x", "y", 2)
    assert not result.plot("he", variables=["x", "twin"]).patches


def test_the_command_colours_rows_as_the_library_does(run, tmp_path):
    mixed(0).to_csv(rows := tmp_path / "rows.csv", index=False)
    save(pt.pca(rows, supplementary=["g", "answer"]), tmp_path / "library.svg", "biplot", colour="answer")
    options = ["--supplementary", "g", "--supplementary", "answer", "--plot-kind", "biplot", "--plot-colour", "answer"]
    run("pca", rows, *options, "--plot", tmp_path / "command.svg")
    assert (tmp_path / "command.svg").read_text() == (tmp_path / "library.svg").read_text()


def test_a_manova_finds_exact_boxes_for_some_groups_and_none_in_changed_rows():
    random = np.random.default_rng(0)
    values, groups = random.lognormal(size=(30_000, 2)).round(3), random.integers(0, 3, 30_000)
    values[:, 1] = values[:, 1].round()
    result = pt.manova(values, groups)
    found = result.distributions(list(result.variables), np.array([0, 2]))
    close(found.quartiles, [np.quantile(values[groups == k], [0.25, 0.5, 0.75], axis=0).T for k in (0, 2)])
    values += 1
    assert np.isnan(result.distributions(list(result.variables[1:]), np.array([0, 2])).quartiles).all()


def test_the_heat_map_and_the_portraits_have_the_shares_of_those_who_answered():
    owns = ["car"] * 48 + ["bike"] * 12 + [None] * 40 + ["car"] * 27 + ["bike"] * 63 + [None] * 10
    result = pt.describe(pd.DataFrame({"g": np.repeat(["a", "b"], 100), "owns": owns}), "g")
    figures = [text.get_text() for text in result.plot("heatmap").figure.axes[0].texts]
    lines = {tuple(figures[start : start + 3]) for start in range(3, len(figures), 3)}
    assert lines == {("50%", "80%", "30%"), ("50%", "20%", "70%"), ("25%", "40%", "10%")}
    assert "80% against 30%" in str(result)


@pytest.mark.parametrize("name", ["penguins", "thirty groups"])
def test_a_page_has_each_text_where_matplotlib_itself_puts_it(name):
    """Pages have a renderer and axes of their own. The reference is the same figure from matplotlib's SVG writer."""

    def placed(svg):
        found = []
        for text in (node for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("text")):
            place = (text.get("x"), text.get("y")) if text.get("x") else re.findall(r"[\d.]+", text.get("transform"))
            found += [] if "rotate(-90" in text.get("transform", "") else [(text.text, *map(float, place[:2]))]
        return sorted(found, key=lambda one: (one[0], one[1] + 10 * one[2]))

    result = RESULTS[name]()
    for kind in ("plane", "heatmap", "means"):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            draw(Canvas(new_figure=Figure), result, kind).figure.savefig(file := io.StringIO(), format="svg")
        ours, theirs = placed(picture(result, kind).svg), placed(file.getvalue())
        assert [one[0] for one in ours] == [one[0] for one in theirs]
        np.testing.assert_allclose([one[1:] for one in ours], [one[1:] for one in theirs], atol=0.5)
