"""Tick boxes, and cells that list several answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import partita as pt
from tests.helpers import close, line, noted, refused, same_frame, warned

DRINKS = ["coffee", "juice", "milk", "tea"]


@pytest.fixture
def survey():
    random = np.random.default_rng(0)
    groups = np.arange(300) % 3
    ticks = (
        random.random((300, 4)) < np.array([[0.7, 0.3, 0.4, 0.2], [0.3, 0.3, 0.4, 0.6], [0.5, 0.3, 0.4, 0.4]])[groups]
    )
    return pd.DataFrame(ticks, columns=DRINKS).assign(g=np.array(list("abc"))[groups])


def listed(survey, separator=";"):
    cells = [
        separator.join(np.array(DRINKS)[row][:: 1 - i % 2 * 2]) or None for i, row in enumerate(survey[DRINKS].values)
    ]
    return pd.DataFrame({"g": survey["g"], "drinks": cells})


def boxes(survey):
    return survey.assign(**{name: np.where(survey[name], name.title(), None) for name in DRINKS})


def answering(survey):
    return survey[survey[DRINKS].any(axis=1)]


def shares(description, variables):
    table = description.levels_by_group.query("level == 'yes'")
    return table.pivot(index="group", columns="variable", values="share_of_group")[variables]


def test_a_lone_tick_box(write):
    cells = ["a,1"] * 18 + ["a,"] * 2 + ["b,1"] * 2 + ["b,"] * 18
    result = pt.describe(write("\n".join(["g,box", *cells])), "g")
    close(shares(result, ["box"]), [[0.9], [0.1]])
    close(
        line(result.levels_by_group, group="a", level="yes")["p_value"], stats.fisher_exact([[18, 2], [2, 18]]).pvalue
    )


@pytest.mark.parametrize("separator", [";", "; ", "|", ", ", "\n"])
def test_lists_count_respondents(survey, separator, write):
    result = pt.describe(write(listed(survey, separator).to_csv(index=False)), "g")
    assert result.n == 300
    close(shares(result, [f"drinks: {name}" for name in DRINKS]), answering(survey).groupby("g").mean())
    noted(result, "read_as_answers", names=["drinks"])
    noted(result, "no_answer_left_out", names=["drinks"])


def test_lists_that_are_stored_as_lists(survey):
    import pyarrow as pa

    frame = listed(survey).assign(drinks=lambda table: table["drinks"].str.split(";"))
    for data in (frame, pa.table(frame)):
        same_frame(pt.describe(data, "g").levels, pt.describe(listed(survey), "g").levels)


def test_those_who_gave_no_answer_can_be_left_out(survey):
    result = pt.describe(listed(survey), "g", missing="drop")
    close(shares(result, [f"drinks: {name}" for name in DRINKS]), answering(survey).groupby("g").mean())
    assert "drinks" not in set(result.levels["variable"])


@pytest.mark.parametrize("design", [{}, {"weights": "w", "unit": "u"}])
def test_a_description_has_the_table_of_tabulate(survey, design, tmp_path):
    frame = listed(survey).assign(w=1.0 + np.arange(300) % 7, u=np.arange(300) // 10)
    frame = frame[["g", "drinks", *design.values()]]
    result, wanted = pt.describe(frame, "g", **design), pt.tabulate(frame, "g", **design)
    result.save(tmp_path / "saved")
    for one in (result, pt.load(tmp_path / "saved"), pt.describe(pt.summarize(frame, "g", **design))):
        same_frame(one.tabulation.levels, wanted.levels)
        same_frame(one.tabulation.tests, wanted.tests)
        own = one.categorical.set_index("variable").loc[wanted.tests["variable"]]
        close(own[["cramers_v", "p_verdict"]], wanted.tests[["effect_size", "p_verdict"]])
    if not design:
        table = pd.crosstab(*(answering(survey)[name] for name in ("g", "tea")))
        close(line(wanted.tests, variable="drinks: tea")["effect_size"], stats.contingency.association(table))


@pytest.mark.parametrize("seed", range(3))
def test_uneven_skipping_is_one_finding_and_none_on_the_answers(seed):
    random = np.random.default_rng(seed)
    survey = pd.DataFrame(random.random((900, 4)) < 0.6, columns=DRINKS).assign(g=list("abc") * 300)
    survey.loc[random.random(900) < np.where(survey["g"] == "a", 0.5, 0.05), DRINKS] = False
    frame = listed(survey)
    result = pt.describe(frame, "g")
    claims = result.claims().variables.query("is_clear")
    assert claims[["variable", "is_gaps"]].to_numpy().tolist() == [["drinks", True]]
    assert set(zip(result.markers["variable"], result.markers["level"], strict=True)) == {("drinks", "(missing)")}
    close(line(result.markers, group="a")["value"], frame.query("g == 'a'")["drinks"].isna().mean())
    ties = pt.describe_column(frame.assign(x=frame["drinks"].isna() + random.standard_normal(900)), "x")
    assert set(ties.leaders["variable"]) <= {"g"}


def test_skipping_hides_no_difference_in_the_answers():
    cells = ["tea;milk"] * 40 + ["milk"] * 10 + [None] * 50 + ["tea;milk"] * 40 + ["milk"] * 60
    result = pt.describe(pd.DataFrame({"g": np.repeat(["a", "b"], 100), "q": cells}), "g", multiple="q")
    close(line(result.markers, group="a", variable="q: tea", level="yes")["value"], 0.8)


def test_boxes_of_one_question(survey):
    for question in ("drinks", "tea"):
        result = pt.describe(boxes(survey), "g", multiple={question: DRINKS})
        close(shares(result, DRINKS), answering(survey).groupby("g").mean())
    with refused("not_tick_boxes", names=["g"]):
        pt.mca(boxes(survey), multiple={"drinks": [*DRINKS, "g"]})


@pytest.mark.parametrize(
    "cells",
    [
        ["Paris, France", "Lyon, France", "Rome, Italy", "Monaco"],
        ["Yes, often", "Yes, rarely", "No", "No, never"],
        ["1,000 to 2,000", "2,000 to 5,000", "Over 5,000", "None"],
        ["Yes", "Yes; often", "No", "Yes; rarely"],
        ["Lung", "Lung; left lobe", "Liver; left lobe", "Liver"],
        ["Bacteria", "Bacteria;Firmicutes", "Bacteria;Firmicutes;Bacilli", "Archaea"],
        ["0|0", "0|1", "1|1", "1"],
        ["tea;milk;beer", "milk;tea;beer", "beer;tea;milk", "milk;beer;tea"],
    ],
)
def test_a_separator_in_a_label_makes_no_list(cells):
    assert pt.describe(pd.DataFrame({"g": list("abc") * 20, "x": cells * 15}), "g").schema.categorical == ("x",)


def test_categorical_keeps_the_combinations(survey):
    assert pt.describe(listed(survey), "g", categorical="drinks").schema.categorical == ("drinks",)


def test_mca_and_cluster_take_each_answer(survey, tmp_path):
    skipped, survey = listed(survey), answering(survey)
    result, plain = pt.mca(skipped, exclude="g"), pt.mca(survey[DRINKS])
    close(result.axes, plain.axes)
    result.save(tmp_path / "saved")
    with warned("unscored_rows", count=300 - len(survey)):
        result.transform(skipped)
    close(abs(pt.load(tmp_path / "saved").transform(listed(survey))), abs(plain.transform(survey)))
    clusters = pt.cluster(listed(survey), exclude="g", k=3)
    assert clusters.predict(listed(survey)).tolist() == clusters.labels.tolist()


def test_ca_maps_the_answers_and_counts_the_respondents(survey, tmp_path):
    wanted = survey.groupby("g").sum()
    results = [pt.ca(listed(survey), "g", "drinks"), pt.ca(boxes(survey), "g", "drinks", multiple={"drinks": DRINKS})]
    results[0].save(tmp_path / "saved")
    for result in [*results, pt.load(tmp_path / "saved")]:
        close(result.observed, wanted)
        close(result.axes, pt.ca(wanted).axes)
        close(result.test.p_value, results[0].test.p_value)
        assert result.n == 300
        assert result.to_html()
    assert pt.ca(listed(survey), "g", "drinks", missing="drop").n == survey[DRINKS].any(axis=1).sum()
    with refused("summary_lacks_mentions"):
        pt.ca(pt.summarize(listed(survey), "g"), columns="drinks")


def test_answers_that_always_come_together_are_evidence_only_once(survey):
    twice = survey.assign(**{f"{name} again": survey[name] for name in DRINKS})
    tests = [pt.ca(one, "g", "q", multiple={"q": one.columns.drop("g")}).test for one in (survey, twice)]
    close(*((test.chi2, test.df, test.p_value) for test in tests))


def test_a_supplementary_answer_is_left_out_of_the_test(survey):
    tests = [
        pt.ca(survey, "g", "q", multiple={"q": DRINKS}, supplementary_columns="tea").test,
        pt.ca(survey, "g", "q", multiple={"q": DRINKS[:3]}).test,
    ]
    close(*((test.chi2, test.df) for test in tests))


def test_frequencies_stand_for_repeated_respondents(survey):
    counted = listed(survey).value_counts(dropna=False).reset_index()
    results = [pt.ca(counted, "g", "drinks", frequency="count"), pt.ca(listed(survey), "g", "drinks")]
    close(*((result.n, result.test.chi2, result.test.df) for result in results))


@pytest.mark.parametrize("by", ["g", None])
def test_summaries_add_though_one_lacks_an_answer_or_a_column(survey, by):
    survey.loc[:149, "tea"] = False
    frame = listed(survey).assign(late=[None] * 150 + ["p", "q"] * 75)
    total = pt.summarize(frame[:150], by) + pt.summarize(frame[150:], by)
    if by:
        keys = ["variable", "level", "group"]
        same_frame(*(pt.describe(x, by).levels_by_group.set_index(keys).sort_index() for x in (total, frame)))
    else:
        close(pt.mca(total).axes, pt.mca(frame).axes)


def test_summaries_add_though_the_only_category_is_empty_in_one():
    frame = pd.DataFrame({"g": list("ab") * 20, "x": np.sqrt(range(40)), "late": [None] * 20 + list("pqqq") * 5})
    total = pt.summarize(frame[:20], "g") + pt.summarize(frame[20:], "g")
    same_frame(pt.describe(total).levels_by_group, pt.describe(frame, "g").levels_by_group)


def test_one_answer_can_be_chosen_or_left_out(survey):
    names = [f"drinks: {name}" for name in DRINKS]
    assert pt.describe(listed(survey), "g", exclude=names[0]).schema.categorical == tuple(names[1:])
    close(pt.mca(listed(survey), variables=names[1:]).axes, pt.mca(answering(survey)[DRINKS[1:]]).axes)
    with refused("misspelled_name", nearest="drinks: tea"):
        pt.describe(listed(survey), "g", exclude="drinks: teas")
    with refused("question_has_a_role"):
        pt.describe(listed(survey), "drinks", multiple="drinks")


@pytest.mark.parametrize(
    ("cells", "answers"),
    [
        (["tea;milk", "tea", "coffee;milk"], ["coffee", "milk", "tea"]),
        (["tea;milk", "tea;beer", "milk;beer", "beer;wine"], ["beer", "milk", "tea", "wine"]),
        (["Cats", "Dogs", "Cats, Dogs"], ["Cats", "Dogs"]),
        (["tea", "milk", "tea;milk", "\u200b;tea"], ["milk", "tea"]),
        (["White"] * 40 + ["Asian"] * 9 + ["White;Asian"], ["Asian", "White"]),
        (["1,3", "2", "2,5", "1,2", "4", "3,4"], list("12345")),
        (["1,3", "2", "2,4,5", "4"], list("12345")),
        (
            ["Books, online", "Films, online, Radio", "Radio", "Books, online, Films, online", "Books, online, Radio"],
            ["Books, online", "Films, online", "Radio"],
        ),
        (
            ["Web, TV, etc., Print, etc.", "Web, TV, etc.", "Print, etc., Talk", "Talk", "Web, TV, etc., Talk"],
            ["Print, etc.", "Talk", "Web, TV, etc."],
        ),
    ],
)
def test_lists_of_many_shapes(cells, answers, write):
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 3 * len(cells)), "q": cells * 6, "x": 1.5})
    for data in (frame, write(frame.to_csv(index=False))):
        table = pt.describe(data, "g").levels.query("level == 'yes'").set_index("variable")
        assert sorted(table.index) == [f"q: {answer}" for answer in answers]


def test_decimal_commas_are_no_lists(write):
    cells = ["1,3", "1,7", "2", "2,3", "2,7", "3", "1,5"]
    frame = pd.DataFrame({"g": list("ab") * 7, "mark": cells * 2})
    assert pt.describe(write(frame.to_csv(index=False, sep="\t")), "g").schema.numeric == ("mark",)


def test_a_constant_with_a_few_gaps_is_no_box(survey):
    assert "wave" not in pt.describe(survey.assign(wave=[None] * 3 + [1] * 297), "g").schema.categorical


def test_a_frame_from_read_keeps_its_questions(survey, write):
    path = write(boxes(survey).rename(columns={name: f"Drinks [{name}]" for name in DRINKS}).to_csv(index=False))
    same_frame(pt.describe(pt.read(path), "g").levels, pt.describe(path, "g").levels)
    assert pt.ca(pt.read(path), "g", "Drinks").n == 300


def test_rows_with_no_answer_are_dropped_from_a_long_table(survey):
    many = listed(pd.concat([survey] * 20, ignore_index=True))
    assert pt.mca(many, variables="drinks", missing="drop").n == many["drinks"].count()
