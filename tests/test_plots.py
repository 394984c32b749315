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
from tests.helpers import DATASETS, close, mixed

matplotlib.use("agg")
LONG = "A label of sixty characters, as long as survey questions are"


def awkward():
    return mixed(0).replace({"group 0": r"$5 to $\frac{", "group 1": LONG, "red": "_é"}).rename(columns={"x": LONG})


RESULTS = {
    "penguins": lambda: pt.analyze(pt.datasets.penguins(), "species"),
    "pottery": lambda: pt.analyze(pt.datasets.pottery(), "Site"),
    "two groups": lambda: pt.analyze(mixed(0, n_groups=2), "g"),
    "thirty groups": lambda: pt.analyze(mixed(0, 900, n_groups=30), "g"),
    "awkward labels": lambda: pt.analyze(awkward(), "g"),
    "from a summary": lambda: pt.analyze(pt.summarize(pt.datasets.iris().head(101), "Species")),
    "no difference": lambda: pt.analyze({"g": list("aaabbb"), "x": [1, 2, 3, 1, 2, 3], "y": [1, 3, 2, 2, 1, 3]}, "g"),
    "holidays": lambda: pt.ca(pt.datasets.holidays(), supplementary_rows="Salariés", supplementary_columns="amis"),
    "large table": lambda: pt.ca(np.random.default_rng(0).poisson(3, (400, 60))),
    "pca": lambda: pt.pca(pt.datasets.penguins(), supplementary=["year", "species"]),
    "mca": lambda: pt.mca(awkward(), supplementary="y"),
    "famd": lambda: pt.famd(pt.datasets.penguins(), n_axes=1),
    "clusters": lambda: pt.cluster(pt.datasets.penguins()),
    "clusters of a table": lambda: pt.cluster(pt.ca(pt.datasets.holidays()), n_axes=1),
    "two rows": lambda: pt.ca(pt.datasets.jobs()),
    "independent": lambda: pt.ca(np.outer([10, 20], [1, 2, 4])),
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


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
    assert (ax.get_aspect(), ax.get_xlabel(), ax.get_ylabel()) == (1, "Axis 3 (10.5%)", "Axis 1 (53.0%)")
    close(np.sort(ax.collections[0].get_offsets()[:, 0]), np.sort(result.rows.coordinates["axis_3"]))
    well_shown = (result.rows.cos2.iloc[:, :2].sum(axis=1) >= 0.8).sum()
    assert len(result.plot(min_cos2=0.8).collections[0].get_offsets()) == well_shown
    for options, message in [({"axes": (1, 9)}, "out of the 7"), ({"kind": "pie"}, "'mosaic'")]:
        with pytest.raises(pt.DataError, match=message):
            result.plot(**options)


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


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_command_writes_pictures(run, tmp_path, suffix, start):
    path = tmp_path / f"map.{suffix}"
    assert run("ca", DATASETS / "caith.csv", "--plot", path, "--plot-axes", 1, 3)[0] == 0
    assert path.read_bytes().startswith(start)


def test_rows_that_changed_since_the_fit_are_not_drawn(iris):
    values = iris.iloc[:, :4].to_numpy().copy()
    result = pt.discriminant(values, iris["Species"])
    values *= 10
    assert "no longer at hand" in result.plot().figure.get_supxlabel()
