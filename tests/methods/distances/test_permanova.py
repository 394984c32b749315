import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform

import partita as pt
from partita.numerics.gram import Gram
from tests.helpers import close, frozen, line, noted, refused, same_frame, signs
from tests.sources.test_matrix_sources import annotated

R = frozen("distances")
COUNTS, GROUPS = np.array(R["counts"], dtype=float), np.array(R["groups"])
FRAME = pd.DataFrame(COUNTS).add_prefix("s").assign(g=GROUPS)
DISTANCES = [
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "dice", "euclidean", "hamming"),
    *("jaccard", "jensenshannon", "mahalanobis", "minkowski", "rogerstanimoto", "russellrao", "seuclidean"),
    *("sokalsneath", "sqeuclidean", "yule"),
]


def figures(result):
    dispersion = result.dispersion
    return [result.f, result.r2, result.p_value, result.p_verdict, dispersion.f, dispersion.p_verdict]


def same(first, second):
    close(figures(first), figures(second), 1e-7)
    close(first.pairs.iloc[:, 2:], second.pairs.iloc[:, 2:], 1e-7)
    close(first.centroids, second.centroids, 1e-6, 1e-7)


@pytest.mark.parametrize("distance", R["one_way"])
def test_against_vegan(distance):
    result, wanted = pt.permanova(FRAME, "g", distance, permutations=9999), R["one_way"][distance]
    close([result.f, result.r2, *result.table["sum_of_squares"]], [wanted["f"], wanted["r2"], *wanted["squares"]])
    assert abs(result.p_value - wanted["p"]) < 4 * np.sqrt(wanted["p"] * (1 / 9999 + 1 / 19999))
    spread = wanted["dispersion"]
    close([result.dispersion.f, result.dispersion.p_value], [spread["f"], spread["p"]])
    close(result.dispersion.distances, spread["distances"])
    close(result.axes["eigenvalue"][:3], wanted["eigenvalues"])
    ours = result.coordinates.to_numpy()[:, :3]
    close(ours * signs(ours, wanted["coordinates"]), wanted["coordinates"], 1e-7, 1e-9)


@pytest.mark.parametrize(
    ("case", "groups", "options", "groupings"),
    [
        ("exact", list("aaaabbb"), {}, 35),
        ("in_blocks", list("abc") * 4, {"strata": np.arange(12) // 3}, 6**4),
        ("in_blocks", list("abc") * 4, {"unit": np.arange(12) // 3}, 6**4),
        ("whole_units", ["a"] * 12 + ["b"] * 12, {"unit": np.arange(24) // 4}, 20),
    ],
)
def test_exact_p_values_are_vegans(case, groups, options, groupings):
    result = pt.permanova(COUNTS[: len(groups)], groups, "braycurtis", permutations=1999, **options)
    close([result.f, result.r2, result.p_value], [R[case][name] for name in ("f", "r2", "p")])
    assert (result.is_exact, result.permutations + 1, result.at_floor) == (True, groupings, False)


def test_pairs():
    result = pt.permanova(FRAME, "g", "braycurtis")
    pair = line(result.pairs, group="a", other="c")
    close([pair["f"], pair["r2"]], [R["pair"]["f"], R["pair"]["r2"]])
    close(result.pairs["p_adjusted"].min(), min(3 * result.pairs["p_verdict"].min(), 1))
    means = FRAME.groupby("g").mean()
    close(pt.permanova(FRAME, "g").pairs["distance"], pdist(means))


def test_many_pairs_can_still_differ():
    groups = np.arange(12).repeat(8)
    result = pt.permanova(np.random.default_rng(0).normal(size=(96, 12)) + 6 * np.eye(12)[groups], groups)
    assert result.adjustment == "benjamini_hochberg"
    assert result.clear_pairs.all()


@pytest.mark.parametrize("distance", DISTANCES)
def test_every_distance_is_scipys_dense_or_sparse(distance):
    values = COUNTS[:, :12] if distance == "mahalanobis" else np.pad(COUNTS, [(0, 0), (0, 300)])
    on_presence = distance in ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
    measured = values > 0 if on_presence else COUNTS if distance == "seuclidean" else values
    ready = pt.permanova(pdist(measured, distance), GROUPS, "precomputed", permutations=9)
    for data in (values, sparse.csc_matrix(values)):
        result = pt.permanova(data, GROUPS, distance, permutations=9)
        close(result.table["sum_of_squares"], ready.table["sum_of_squares"])


def test_one_variable_gives_the_analysis_of_variance():
    samples = [COUNTS[k == GROUPS, 0] for k in "abc"]
    result = pt.permanova(COUNTS[:, :1] + 1e7, GROUPS)
    close(
        [result.f, result.dispersion.f], [stats.f_oneway(*samples)[0], stats.levene(*samples, center="mean")[0]], 1e-7
    )
    assert result.plot().get_xlabel()


@pytest.mark.parametrize("sizes", [(150, 150), (200, 90, 8, 1, 1), (3,) * 100])
@pytest.mark.parametrize("width", [5, 400])
def test_every_way_to_sum_a_group(sizes, width):
    random = np.random.default_rng(0)
    points = random.normal(size=(300, width))
    groupings = random.permuted(np.tile(np.arange(len(sizes)).repeat(sizes), (3, 1)), axis=1)
    sums = np.eye(len(sizes))[groupings].mT @ (points - points.mean(axis=0))
    close(Gram.of_points(points).squared_sums(groupings), np.square(sums).sum(axis=2))


@settings(max_examples=12)
@given(
    st.permutations(range(24)),
    st.sampled_from(["jaccard", "euclidean", "precomputed"]),
    st.sampled_from([{}, {"strata": np.arange(24) % 2}, {"unit": np.arange(24) // 2}]),
)
def test_row_order_changes_nothing(order, distance, design):
    def fitted(rows):
        data = squareform(pdist(COUNTS[rows] > 0, "hamming")) if distance == "precomputed" else COUNTS[rows]
        return pt.permanova(data, GROUPS[rows], distance, permutations=99, **{k: x[rows] for k, x in design.items()})

    first, second = fitted(np.arange(24)), fitted(order)
    same(first, second)
    close(first.coordinates.iloc[order], second.coordinates, 1e-6, 1e-7)


def test_every_route_gives_one_answer(tmp_path):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    wanted = pt.permanova(FRAME, "g", "braycurtis")
    for data in (tmp_path / "rows.csv", iter([FRAME[:5], FRAME[5:]])):
        same(pt.permanova(data, "g", "Bray-Curtis"), wanted)
    same(pt.permanova(sparse.csr_array(COUNTS), GROUPS, "bray"), wanted)
    names = [f"site {i}" for i in range(24)]
    square = pd.DataFrame(squareform(pdist(COUNTS)), names, names)
    ready = pt.permanova(square.to_numpy(), GROUPS, "precomputed")
    same(pt.permanova(square.iloc[:, ::-1], pd.Series(GROUPS, names)[::-1], "precomputed"), ready)
    square.assign(g=GROUPS).to_csv(tmp_path / "square.csv")
    same(pt.permanova(tmp_path / "square.csv", "g", "precomputed"), ready)


def test_presences_may_be_booleans(tmp_path):
    (presences := (FRAME.drop(columns="g") > 0).assign(g=GROUPS)).to_csv(tmp_path / "rows.csv", index=False)
    for data in (presences, tmp_path / "rows.csv"):
        close(pt.permanova(data, "g", "jaccard").f, R["one_way"]["jaccard"]["f"])


def test_frequencies_are_rows_and_weights_are_refused():
    times = np.arange(24) % 3
    same(pt.permanova(FRAME, "g", frequency=times), pt.permanova(FRAME.loc[FRAME.index.repeat(times)], "g"))
    same(pt.permanova(FRAME, "g", weights=np.full(24, 2.5)), pt.permanova(FRAME, "g"))
    with refused("distances_with_weights"):
        pt.permanova(FRAME, "g", weights=times + 1)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_gaps(kind):
    values, groups = np.column_stack([COUNTS, np.full(24, np.nan)]), GROUPS.astype(object)
    values[0, 3], groups[1] = np.nan, None
    result = pt.permanova(kind(values), groups)
    same(result, pt.permanova(COUNTS[2:], GROUPS[2:]))
    noted(result, "rows_dropped", count=1)
    noted(result, "rows_without_group", count=1)
    assert result.coordinates.index.tolist() == list(range(2, 24))


def test_a_small_group_that_is_more_spread_is_no_difference():
    random, groups = np.random.default_rng(1), np.repeat([0, 1, 2], [40, 20, 8])
    draws = (random.normal(size=(68, 100)) * (1 + 2 * (groups == 2))[:, None] for _ in range(40))
    results = [pt.permanova(values, groups, permutations=99) for values in draws]
    assert all(result.p_value < 0.05 for result in results)
    assert sum(result.differs for result in results) <= 5
    assert results[0].spreads_differ


def test_strata_that_go_with_the_groups_are_no_difference():
    strata, groups = np.repeat([0, 1, 0, 1], [16, 4, 4, 16]), np.repeat([0, 1], 20)
    values = np.random.default_rng(0).normal(size=(40, 30)) + 2 * strata[:, None]
    assert pt.permanova(values, groups).differs
    assert not pt.permanova(values, groups, strata=strata).differs
    assert pt.permanova(values + 0.7 * groups[:, None], groups, strata=strata).differs


def test_floors_are_bounds():
    result = pt.permanova(pt.datasets.iris(), "Species")
    assert (result.p_value, result.p_verdict, result.at_floor) == (0.001, 0.001, True)
    assert "p ≤ 0.001" in " ".join(str(result).split())
    noted(pt.permanova(COUNTS[:6], list("aaabbb")), "few_groupings", count=10)
    noted(pt.permanova(FRAME, "g", permutations=9), "few_permutations", count=9)


def test_saving_keeps_the_figures_and_no_row(tmp_path):
    result = pt.permanova(pt.datasets.iris(), "Species", "cosine", alpha=0.01)
    result.save(tmp_path / "saved.partita")
    for copy in (pt.load(tmp_path / "saved.partita"), pickle.loads(pickle.dumps(result))):
        assert (copy.to_json(), copy.to_text(full=True)) == (result.to_json(), result.to_text(full=True))
        same_frame(copy.pairs, result.pairs)
        with refused("coordinates_not_kept"):
            _ = copy.coordinates
    with zipfile.ZipFile(tmp_path / "saved.partita") as file:
        assert all(150 not in np.load(file.open(name)).shape for name in file.namelist() if name.endswith(".npy"))
    assert "<svg" in copy.to_html()
    result.to_docx(tmp_path / "report.docx")
    result.to_excel(tmp_path / "tables.xlsx")
    close(pd.read_excel(tmp_path / "tables.xlsx", "pairs", engine="openpyxl")["f"], result.pairs["f"])


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


SQUARE = squareform(pdist(COUNTS))


@pytest.mark.parametrize(
    ("data", "options", "code", "culprit"),
    [
        (changed(COUNTS, 4, 0), {"distance": "bray"}, "distance_of_empty_rows", {"places": ["row 4"]}),
        (sparse.csr_array(changed(COUNTS, 4, 0)), {"distance": "cosine"}, "distance_of_empty_rows", {"count": 1}),
        (changed(COUNTS, 4, 2), {"distance": "correlation"}, "distance_of_flat_rows", {"places": ["row 4"]}),
        (changed(COUNTS, (4, 2), -1), {"distance": "bray"}, "negative_amounts", {"name": "x2"}),
        (changed(COUNTS, (4, 2), np.inf), {}, "infinite_value", {"name": "x2"}),
        (changed(COUNTS, (4, 2), 1e200), {}, "distance_undefined", {}),
        (changed(COUNTS, np.diag_indices(24), np.nan), {}, "no_complete_row", {}),
        (COUNTS, {"distance": "unifrac"}, "unknown_distance", {"name": "unifrac"}),
        (COUNTS, {"distance": "mahalanobis"}, "mahalanobis_needs_rows", {}),
        (0 * COUNTS + 0.1, {}, "rows_all_alike", {}),
        (COUNTS, {"distance": "precomputed"}, "distances_not_square", {"rows": 24, "columns": 30}),
        (np.ones(7), {"distance": "precomputed"}, "distances_not_condensed", {}),
        (np.triu(SQUARE), {"distance": "precomputed"}, "bad_distances", {"fault": "distances_not_symmetric"}),
        (SQUARE + 1, {"distance": "precomputed"}, "bad_distances", {"fault": "distance_to_itself"}),
        (-SQUARE, {"distance": "precomputed"}, "bad_distances", {"fault": "distance_is_negative"}),
        (changed(SQUARE, (3, 4), np.nan), {"distance": "precomputed"}, "bad_distances", {"place": "row 3"}),
        (sparse.csr_array(COUNTS), {"by": "g"}, "unknown_name", {"name": "g"}),
        (sparse.csr_array(COUNTS), {"scale": "log"}, "scale_of_sparse_rows", {}),
        (SQUARE, {"distance": "precomputed", "scale": "log"}, "unused_option", {"option": "scale"}),
        (COUNTS + 1, {"distance": "jaccard", "scale": "clr"}, "distance_of_logs", {}),
        (COUNTS, {"by": ["a"] * 24}, "one_group", {}),
        (COUNTS[:4], {"by": np.arange(4)}, "no_spread_to_compare", {"item": "row"}),
        (COUNTS, {"unit": GROUPS}, "no_spread_to_compare", {"item": "unit"}),
        (COUNTS, {"strata": GROUPS}, "distances_with_design", {}),
        (COUNTS, {"frequency": np.full(24, 1000)}, "too_many_rows_for_distances", {}),
        (np.zeros((10_001, 2)), {"by": np.arange(10_001) % 2}, "too_many_rows_for_distances", {}),
        (COUNTS, {"permutations": 10**9}, "too_many_distance_permutations", {}),
    ],
)
def test_refusals(data, options, code, culprit):
    with refused(code, **culprit):
        pt.permanova(data, **{"by": GROUPS} | options)


def test_a_summary_is_refused():
    with refused("distances_need_rows"):
        pt.permanova(pt.summarize(FRAME, "g"))


def test_log_ratios_give_aitchisons_distance():
    logs = np.log(np.where(COUNTS == 0, 0.5, COUNTS))
    wanted = pt.permanova(pdist(logs - logs.mean(axis=1, keepdims=True)), GROUPS, "precomputed")
    reported = FRAME.astype(str).replace("0.0", "<1")
    for result in (
        pt.permanova(COUNTS, GROUPS, scale="clr", zero_as=0.5),
        pt.permanova(reported, "g", scale="clr", below_limit=0.5),
    ):
        close([result.f, result.r2, result.dispersion.f], [wanted.f, wanted.r2, wanted.dispersion.f])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_anndata(container):
    obs = pd.DataFrame({"g": GROUPS, "depth": COUNTS.sum(axis=1)}, [f"cell{i}" for i in range(24)])
    result = pt.permanova(annotated(container(COUNTS), obs), "g", "bray", exclude="gene0")
    same(result, pt.permanova(COUNTS[:, 1:], GROUPS, "bray"))
    assert result.coordinates.index.equals(obs.index)


def test_a_frame_of_very_many_variables():
    values = np.random.default_rng(0).lognormal(size=(24, 8100))
    frame = pd.DataFrame(values).add_prefix("s").assign(g=GROUPS)
    same(pt.permanova(frame, "g"), pt.permanova(values, GROUPS))
    logs = np.log(values)
    close(pt.permanova(frame, "g", scale="clr").f, pt.permanova(logs - logs.mean(axis=1)[:, None], GROUPS).f)
    with refused("too_many_with_parts"):
        pt.describe(frame, "g", scale="clr")


def test_groups_of_one_size_that_swap_names_are_one_grouping():
    groups = np.arange(6) // 2
    result = pt.permanova(np.random.default_rng(0).normal(size=(6, 3)) + 100 * groups[:, None], groups)
    close(result.p_value, 1 / 15)
    noted(result, "few_groupings", count=15)


def test_a_sorted_frame_of_distances_is_matched_by_its_labels():
    points, names = np.random.default_rng(0).normal(size=(12, 3)), list("abcdefghijkl")
    frame = pd.DataFrame(np.linalg.norm(points[:, None] - points, axis=2), names, names).assign(site=np.arange(12) % 3)
    result = pt.permanova(frame.sort_values("site"), "site", distance="precomputed")
    close(result.r2, pt.permanova(points, frame["site"].to_numpy()).r2)


@pytest.mark.parametrize("name", ["Total", "individuals"])
def test_totals_and_blocks_are_no_species(name):
    rows = FRAME.assign(**{name: COUNTS.sum(axis=1)}, block=np.arange(len(FRAME)) % 3 + 1)
    result = pt.permanova(rows, "g", "braycurtis")
    assert result.schema.set_aside == {name: "sum_of_others", "block": "block_numbers"}
    assert figures(result) == figures(pt.permanova(FRAME, "g", "braycurtis"))
    assert not pt.permanova(rows, "g", "braycurtis", keep_totals=True, numeric="block").schema.set_aside


def test_a_sparse_column_of_totals_is_found_too():
    result = pt.permanova(sparse.csr_array(np.column_stack([COUNTS.sum(axis=1), COUNTS])), GROUPS, "braycurtis")
    close(result.f, pt.permanova(FRAME, "g", "braycurtis").f)


def test_distances_are_not_taken_for_variables():
    with refused("look_like_distances"):
        pt.permanova(squareform(pdist(COUNTS)), GROUPS)
