"""Every plot of every kind of result draws, within its figure, with labels that do not overlap."""

import itertools
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import partita as pt
from partita.present.plots.catalogue import plots_of, save
from tests.helpers import close, facts, including, mixed, refused
from tests.present.results import RESULTS


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", RESULTS)
def test_every_plot_fits_and_no_labels_overlap(name):
    result, style = RESULTS[name](), dict(matplotlib.rcParams)
    for kind in plots_of(result):
        figure = result.plot(kind).figure
        figure.draw_without_rendering()
        drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
        assert page.contains(*drawn.p0), kind
        assert page.contains(*drawn.p1), kind
        boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_zorder() == 6]
        assert not any(a.padded(-0.5).overlaps(b) for a, b in itertools.combinations(boxes, 2)), kind
        pyplot.close(figure)
    assert dict(matplotlib.rcParams) == style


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
