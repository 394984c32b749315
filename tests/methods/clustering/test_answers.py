"""Clusters of questionnaires: skipped answers, ordered scales, rare levels and response styles."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import adjusted_rand_score

import partita as pt
from calibration import answers as simulated
from tests.helpers import close, codes, noted, refused, same_frame, warned


def survey(kind, seed=0, n_rows=400):
    return simulated.questionnaire(kind, np.random.default_rng(seed), n_rows, n_items=12, k=3)


@pytest.mark.parametrize("kind", simulated.KINDS)
def test_skipped_answers_cost_little(kind):
    frame, classes = survey(kind, n_rows=1000)
    skipped = simulated.with_skips(frame, np.random.default_rng(1))
    full = simulated.agreement(frame, classes, 3)
    assert full > 0.7
    assert simulated.agreement(skipped, classes, 3) > full - 0.05


def test_a_row_needs_half_of_the_items_in_fitting_and_in_a_saved_model(tmp_path):
    frame, _ = survey("mixed")
    frame.iloc[0, :6] = frame.iloc[1, :7] = None
    result = pt.cluster(frame, 3)
    assert result.labels.isna().to_numpy().nonzero()[0].tolist() == [1]
    noted(result, "rows_with_few_answers", count=1, total=400)
    result.save(tmp_path / "model.partita")
    with warned(
        "unscored_rows", count=1, examples=[pt.Note("row_lacks_many", place=pt.Note("row", number="1"), count=7)]
    ):
        assert pt.load(tmp_path / "model.partita").predict(frame).equals(result.labels)
    assert pt.cluster(frame, 3, incomplete="use").n == 400
    assert pt.cluster(frame, 3, incomplete="drop").n == pt.cluster(frame, 3, missing="drop").n == 398


@pytest.mark.parametrize("seed", range(4))
def test_skipping_a_question_with_several_answers_builds_no_segment(seed):
    frame, classes = simulated.with_a_list(np.random.default_rng(seed))
    result = pt.cluster(frame)
    assert (result.k, result.n, len(result.response_styles)) == (2, 900, 0)
    assert adjusted_rand_score(classes, result.labels) > 0.9


def test_a_question_with_several_answers_is_one_item(tmp_path):
    frame, _ = simulated.with_a_list(np.random.default_rng(0), 300)
    frame.loc[:2, "drinks"] = ["drink a", "drink a", None]
    frame.loc[:2, "x"] = frame.loc[1, "y"] = np.nan
    result = pt.cluster(frame, 2)
    assert result.labels.isna().to_numpy().nonzero()[0].tolist() == [1, 2]
    result.save(tmp_path / "model.partita")
    examples = [pt.Note("row_lacks_many", place=pt.Note("row", number=row), count=2) for row in "12"]
    with warned("unscored_rows", count=2, examples=examples):
        assert pt.load(tmp_path / "model.partita").predict(frame).equals(result.labels)


def test_a_question_that_no_fitted_row_skipped_is_a_gap_in_new_rows():
    frame, classes = simulated.with_a_list(np.random.default_rng(0), 300, share=0)
    result = pt.cluster(frame.dropna(), 2)
    assert adjusted_rand_score(classes, result.predict(frame.assign(drinks=None))) > 0.85


def test_a_segment_of_those_who_skipped_a_question_is_named():
    frame, _ = simulated.with_a_list(np.random.default_rng(0), 300)
    result = pt.cluster(frame, 3, missing="level")
    assert result.response_styles["style"].tolist() == ["non_response"]


def test_new_rows_may_refuse_and_a_new_level_is_a_gap_with_a_warning():
    frame, _ = survey("mixed")
    result = pt.cluster(frame, 3)
    wanted = result.predict(frame.assign(q1=None, q2=None))
    assert result.predict(frame.assign(q1="Refused", q2="Don't know")).equals(wanted)
    with warned("new_levels_as_gaps", levels=["q2=boat"]):
        assert result.predict(frame.assign(q1=None, q2="boat")).equals(wanted)


def test_scales_enter_as_their_ranks_and_are_described_by_their_levels(tmp_path):
    random = np.random.default_rng(2)
    numbers = simulated.with_skips(survey("numbers")[0], random)
    wanted, steps = pt.cluster(numbers, 3), ["nie", "selten", "manchmal", "oft", "immer"]
    words = numbers.map(lambda x: "Don't know" if np.isnan(x) else simulated.WORDS[int(x) - 1])
    ordered = numbers.fillna(0).astype(int).apply(lambda x: pd.Categorical.from_codes(x - 1, steps, ordered=True))
    labels = {name: dict(enumerate(steps, 1)) | {9: "Keine Angabe"} for name in numbers}
    measures = dict.fromkeys(numbers, "ordinal")
    pyreadstat.write_sav(numbers.fillna(9), tmp_path / "a.sav", variable_value_labels=labels, variable_measure=measures)
    for data in (words, ordered, tmp_path / "a.sav"):
        result = pt.cluster(data, 3)
        same_frame(result.factors.axes, wanted.factors.axes)
        assert result.labels.tolist() == wanted.labels.tolist()
        assert len(result.description.categorical) == 12
        noted(result, "scales_in_order")


def test_non_response_builds_a_segment_only_on_request_and_is_then_named():
    frame, classes = survey("nominal items")
    frame.iloc[:80, :4] = "Refused"
    result = pt.cluster(frame, 3)
    assert adjusted_rand_score(classes, result.labels) > 0.7
    assert result.response_styles.empty
    for asked in (pt.cluster(frame, 4, missing="level"), pt.cluster(pt.mca(frame), 4)):
        assert asked.response_styles["style"].to_dict() == {asked.labels[0]: "non_response"}
        noted(asked, "segment_is_style", name=asked.labels[0], style="non_response")


def test_job_titles_and_rare_levels_build_nothing():
    frame, _ = survey("numbers", n_rows=9000)
    random = np.random.default_rng(3)
    titles = np.where(random.random(9000) < 0.2, 0, random.integers(9000, size=9000))
    extended = frame.assign(job=[f"job {x}" for x in titles], town=[f"town {x % 70}" for x in range(9000)])
    result = pt.cluster(extended, 3)
    assert adjusted_rand_score(result.labels, pt.cluster(frame, 3).labels) == 1
    noted(result, "mostly_rare_levels", names=["job", "town"])
    assert set(result.description.categorical["variable"]) == {"job", "town"}
    with refused("only_rare_levels"):
        pt.cluster(extended, variables=["job", "town"])


def test_the_options_of_the_axes():
    frame, _ = survey("mixed")
    frame.loc[:2, "q2"] = "boat"
    noted(pt.cluster(frame, 3), "passive_levels", names=["q2=boat"])
    kept = pt.cluster(frame, 3, min_share=0, passive_levels="q5=bus")
    noted(kept, "passive_levels", names=["q5=bus"])
    assert "rare_levels" in codes(kept)
    numbers = frame.select_dtypes("number")
    close(pt.cluster(numbers, 3, standardize=False).factors.total_inertia, numbers.var(ddof=0).sum())
    with refused("unused_option", option="standardize"):
        pt.cluster(frame, standardize=False)


def test_a_result_in_place_of_data(penguins, tmp_path):
    sizes = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
    axes = pt.pca(penguins[[*sizes, "species", "body_mass_g"]], supplementary="body_mass_g", n_axes=2)
    result = pt.cluster(axes, 3)
    assert result.labels.equals(pt.cluster(penguins, 3, variables=sizes, n_axes=2).labels)
    assert set(result.description.schema.variables) == {*sizes, "species", "body_mass_g"}
    with refused("unused_option", option="min_share"):
        pt.cluster(axes, min_share=0.1)
    axes.save(tmp_path / "axes.partita")
    with refused("axes_have_no_rows"):
        pt.cluster(pt.load(tmp_path / "axes.partita"))


@pytest.mark.parametrize("style", simulated.STYLES)
def test_a_way_of_using_the_scale_is_named(style, tmp_path):
    ratings = simulated.with_style(style, np.random.default_rng(4), n_rows=300)
    result = pt.cluster(simulated.as_table(ratings, has_words=style in ("agreeing", "midpoint")), 3)
    assert result.response_styles["style"].to_dict() == {result.labels[299]: style}
    assert " ".join(result.to_text().split("\n\n")[0].split()).count(pt.Note(style)) == 1
    result.save(tmp_path / "model.partita")
    assert pt.load(tmp_path / "model.partita").response_styles.equals(result.response_styles)


@pytest.mark.parametrize("scene", simulated.ORDINARY)
def test_ordinary_segments_are_not_accused(scene):
    assert not simulated.styles_found(simulated.ordinary_ratings(scene, np.random.default_rng(5), 300), 0, 4)


def test_rows_that_all_lack_most_items_are_refused():
    frame = survey("numbers")[0].where(np.arange(400)[:, None] % 4 == np.arange(12) % 4)
    with refused("no_row_has_enough"):
        pt.cluster(frame)
    assert pt.cluster(frame, 3, incomplete="use").n == 400


def test_the_command_takes_the_options_of_the_axes(tmp_path, run):
    frame = simulated.with_skips(survey("labelled scales")[0], np.random.default_rng(6))
    frame.to_csv(tmp_path / "a.csv", index=False)
    flags = ["--min-share", "0.03", "--incomplete", "use", "--missing", "skip", "--passive-levels", "q0=Agree"]
    run("cluster", tmp_path / "a.csv", "-k", "3", *flags, "--no-standardize", "--save", tmp_path / "a.partita")
    wanted = pt.cluster(frame, 3, min_share=0.03, incomplete="use", passive_levels="q0=Agree", standardize=False)
    same_frame(pt.load(tmp_path / "a.partita").centres, wanted.centres)


def test_mostly_empty_columns_cost_no_rows_unless_they_are_chosen(iris):
    numbers, rng = iris.iloc[:, :4], np.random.default_rng(0)
    is_joint = np.arange(150) % 8 == 0
    sparse = {f"joint_{j}": np.where(is_joint, rng.normal(size=150), np.nan) for j in range(5)}
    frame = numbers.assign(**sparse, checked=np.where(is_joint, rng.choice(["a", "b"], 150), None))
    result = pt.cluster(frame, 3)
    assert result.labels.equals(pt.cluster(numbers, 3).labels)
    assert "mostly_empty" in codes(result)
    assert set(result.description.schema.variables) == set(frame)
    assert "joint_0" in pt.cluster(frame, 3, variables=[*numbers, "joint_0"]).factors.active


def test_nominal_labels_are_no_scale_in_batches_either(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 4, (300, 3)), columns=["a", "b", "c"])
    regions = {name: {1: "North", 2: "East", 3: "South"} for name in frame}
    pyreadstat.write_sav(frame, tmp_path / "regions.sav", variable_value_labels=regions)
    frame = pt.read(tmp_path / "regions.sav")
    batched = pt.cluster([frame[:100], frame[100:]], 3)
    assert not batched.factors.scales
    assert batched.labels.tolist() == pt.cluster(frame, 3).labels.tolist()


@pytest.mark.parametrize(
    "steps",
    [
        ("Hardly any", "Only some", "A great deal"),
        ("Too little", "About right", "Too much"),
        ("Not at all", "A little", "Somewhat", "A lot"),
    ],
)
def test_amounts_in_words_are_scales(steps):
    frame = pd.DataFrame(np.random.default_rng(0).choice(steps, (100, 2)), columns=["a", "b"])
    assert dict(pt.cluster(frame, 2).factors.scales) == {"a": steps, "b": steps}


def test_dropping_incomplete_rows_goes_for_skipped_scales_too():
    frame = pd.DataFrame(np.random.default_rng(0).choice(["Disagree", "Neutral", "Agree"], (100, 4))).add_prefix("q")
    frame.iloc[3, 0], frame.iloc[5, 1] = None, "Don't know"
    assert pt.cluster(frame, 2).n == 100
    assert np.flatnonzero(pt.cluster(frame, 2, incomplete="drop").labels.isna()).tolist() == [3, 5]
