"""Living with clusters: their names, how well a row fits, and the short rule for the next wave."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import partita as pt
from partita.present.factor_sections import member_listings
from tests.helpers import close, refused, same_frame

pytestmark = pytest.mark.filterwarnings("ignore::partita.DataWarning")
NAMES = {1: "Thrifty", 2: "Loyal, mostly", 3: "Big spenders"}
IN_ORDER = list(NAMES.values())
STEPS = {1: "Strongly disagree", 2: "Disagree", 3: "Neither agree nor disagree", 4: "Agree", 5: "Strongly agree"}
ITEMS = [f"q{j}" for j in range(12)]


@pytest.fixture(scope="module")
def numbered():
    return pt.cluster(pt.datasets.penguins(), 3, variables=pt.datasets.penguins().columns[2:6])


def test_names_reach_every_table_in_the_same_order(numbered, penguins, tmp_path):
    named = numbered.named(NAMES)
    named.save(tmp_path / "named")
    assert numbered.clusters.index.tolist() == [1, 2, 3]
    for result in (named, pt.load(tmp_path / "named")):
        for table in ("clusters", "centres"):
            same_frame(getattr(result, table), getattr(numbered, table).rename(NAMES))
        for of in (lambda x: x.markers, lambda x: x.levels_by_group, lambda x: x.tabulation.numeric):
            wanted = of(numbered.description)
            wanted["group"] = [NAMES.get(group, group) for group in wanted["group"]]
            same_frame(of(result.description), wanted)
        assert result.predict(penguins).equals(named.labels)
        assert all(name in result.to_text() and name in result.to_html() for name in IN_ORDER)
    assert named.labels.cat.categories.tolist() == IN_ORDER
    close(named.labels.cat.codes + 1, numbered.labels.fillna(0))
    assert named.typical_rows["group"].unique().tolist() == IN_ORDER
    assert "Thrifty" in json.dumps(json.loads(named.to_json())["clusters"])
    assert pt.describe(penguins, named.labels).counts.index.tolist() == IN_ORDER


@pytest.mark.parametrize("kind", ["map", "dendrogram", "boxes"])
def test_plots_show_the_names_in_the_same_colours(numbered, kind):
    figures = [result.plot(kind).figure for result in (numbered, numbered.named(NAMES))]
    before, after = ([x.get_facecolor().tolist() for ax in one.axes for x in ax.collections] for one in figures)
    assert before == after != []
    figures[1].canvas.draw()
    texts = " ".join(x.get_text() for x in figures[1].findobj(lambda artist: hasattr(artist, "get_text")))
    assert all(name in " ".join(texts.split()) for name in IN_ORDER)


def test_some_names_then_others(numbered):
    result = numbered.named({2: " Loyal "}).named({"Loyal": "Faithful", "3": "Rich"})
    assert result.clusters.index.tolist()[1:] == ["Faithful", "Rich"]
    table = pt.datasets.holidays()
    of_table = pt.cluster(pt.ca(table), 3).named(NAMES)
    assert of_table.predict(table).equals(of_table.labels)
    assert of_table.typicality(table).between(0, 1).all()


@pytest.mark.parametrize(
    ("names", "code"),
    [
        ({4: "Rich"}, "no_such_cluster"),
        ({0: "Rich"}, "no_such_cluster"),
        ({1: "Rich", "1": "Poor"}, "cluster_named_twice"),
        ({1: "Rich", 2: "rich"}, "shared_cluster_name"),
        *(({1: name}, "bad_cluster_name") for name in ("", " ", "2", 2, None, "a\0b", "(missing)")),
        (["Rich", "Poor"], "wrong_kind"),
    ],
)
def test_bad_names(numbered, names, code):
    with refused(code):
        numbered.named(names)


def answers(seed, n_rows, skipped=0.08):
    """Three kinds of respondent, on five steps."""
    random = np.random.default_rng(seed)
    kinds = random.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    leanings = 1.1 * np.random.default_rng(0).choice([-1, 0, 1], (3, len(ITEMS)))
    values = (
        3 + leanings[kinds] + 0.4 * random.normal(size=(n_rows, 1)) + 0.7 * random.normal(size=(n_rows, len(ITEMS)))
    )
    values = np.where(random.random(values.shape) < skipped, np.nan, np.rint(values).clip(1, 5))
    return pd.DataFrame(values, columns=ITEMS)


FORMS = {
    "codes": lambda frame: frame,
    "words": lambda frame: frame.map(STEPS.get),
    "unordered": lambda frame: frame.map(dict(enumerate("-caebd")).get),
    "skewed": lambda frame: np.exp(frame / 2 + np.random.default_rng(len(frame)).normal(0, 0.3, frame.shape)),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_new_member_in_twenty_is_under_five_percent(form):
    result = pt.cluster(FORMS[form](answers(1, 3000)), 3)
    figures = result.typicality(FORMS[form](answers(2, 6000)))
    # Three standard errors, which come from both samples.
    close((figures < 0.05).mean(), 0.05, atol=0.015)
    close((figures < 0.5).mean(), 0.5, atol=0.034)
    at_random = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (500, len(ITEMS))), columns=ITEMS)
    assert (result.typicality(FORMS[form](at_random)) < 0.05).mean() > 5 * 0.05


def test_typicality_is_saved_and_written(numbered, penguins, tmp_path):
    numbered.save(tmp_path / "model")
    pt.predict(tmp_path / "model", penguins, tmp_path / "scored.parquet")
    written = pd.read_parquet(tmp_path / "scored.parquet")
    close(written["typicality"], numbered.typicality(penguins))
    assert written["typicality"].isna().equals(written["cluster"].isna())


def write_wave(path, seed):
    frame = answers(seed, 900, skipped=0.02).fillna(9)
    frame.insert(0, "respondent_id", np.arange(len(frame)) + 5000.0)
    labels = dict.fromkeys(ITEMS, STEPS | {9: "Refused"})
    pyreadstat.write_sav(frame, str(path), variable_value_labels=labels, missing_ranges={x: [9] for x in ITEMS})
    return frame


def test_a_short_rule_from_a_labelled_file_scores_the_next_wave(run, tmp_path):
    first, second, segments, model, rule, full, short = (
        tmp_path / name for name in ("1.sav", "2.sav", "segments.sav", "model", "rule", "full.sav", "short.sav")
    )
    write_wave(first, 1)
    wave, items = write_wave(second, 2), ITEMS[:6]
    names = ["--names", "1=Thrifty,2=Loyal, mostly", "--names", "3=Big spenders"]
    assert run("cluster", first, "-k", 3, *names, "--output", segments, "--save", model)[0] == 0
    assert run("discriminant", segments, "--by", "cluster", "--variables", ",".join(items), "--save", rule)[0] == 0
    assert run("predict", model, second, "--output", full)[0] == run("predict", rule, second, "--output", short)[0] == 0
    (by_all, of_all), (by_few, of_few) = (pyreadstat.read_sav(str(path)) for path in (full, short))
    assert of_all.variable_value_labels["cluster"] == of_few.variable_value_labels["predicted"] == NAMES
    is_complete = (wave[items] != 9).all(axis=1)
    assert by_few["predicted"][is_complete].notna().all()
    assert (by_few["predicted"] == by_all["cluster"])[is_complete].mean() > 0.85


@pytest.mark.parametrize("names", ["Thrifty", "1=", "1=A,1=B", "1=A,2=a", "9=A"])
def test_the_command_refuses_bad_names_and_writes_nothing(names, run, iris, write, tmp_path):
    output = tmp_path / "out.csv"
    assert run("cluster", write(iris.to_csv(index=False)), "-k", 3, "--names", names, "--output", output)[0] == 2
    assert not output.exists()


def test_the_short_rule_follows_the_labels_whatever_their_codes(tmp_path):
    def written(name, frame, codes):
        labels = {codes[step]: label for step, label in STEPS.items()} | {8: "Don't know"}
        path, coded = tmp_path / name, frame.map(codes.get).fillna(8)
        pyreadstat.write_sav(coded, str(path), variable_value_labels=dict.fromkeys(ITEMS, labels))
        return path

    first, second, items = answers(1, 600), answers(2, 200).replace(1, 2), ITEMS[:5]
    from_zero, reverse = {step: step - 1 for step in STEPS}, {step: 6 - step for step in STEPS}
    path, groups = written("first.sav", first, from_zero), pt.cluster(first, 3).labels
    wanted = pt.discriminant(first - 1, groups, variables=items)
    waves = [written("same.sav", second, from_zero), written("reversed.sav", second, reverse), second - 1]
    for data in (path, pt.read(path)):
        pt.discriminant(data, groups, variables=items).save(tmp_path / "rule")
        rule = pt.load(tmp_path / "rule")
        same_frame(rule.means, wanted.means)
        for wave in (*waves, pt.read(waves[0])):
            close(rule.predict_proba(wave), wanted.predict_proba(second - 1))


def test_labelled_regions_are_no_scale(tmp_path, iris):
    frame = pd.DataFrame({"x": iris["Sepal.Length"], "region": np.arange(150) % 3})
    pyreadstat.write_sav(
        frame, str(path := tmp_path / "a.sav"), variable_value_labels={"region": dict(enumerate("NES"))}
    )
    assert pt.discriminant(path, iris["Species"], variables=["x", "region"]).schema.numeric == ("x",)


WORDS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "Don't know"])


def test_the_short_rule_reads_plain_words_as_it_would_their_ranks(run, tmp_path):
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=6000)
    ranks = pd.DataFrame({"a": rng.integers(1, 4, 6000) + groups, "b": rng.integers(1, 3, 6000)}).astype(float)
    # The top step comes only after the rows that roles are guessed from.
    ranks.loc[5990, "a"], ranks.loc[7, "a"] = 5, np.nan
    words = pd.DataFrame({"a": WORDS[ranks["a"].fillna(6).astype(int) - 1], "b": np.where(ranks["b"] > 1, "Yes", "No")})
    words.assign(segment=groups).to_csv(path := tmp_path / "wave.csv", index=False)
    wanted = pt.discriminant(ranks, groups)
    pt.discriminant(path, "segment", variables=["a", "b"]).save(tmp_path / "rule")
    rule = pt.load(tmp_path / "rule")
    close(rule.means, wanted.means)
    close(rule.predict_proba(words.drop(index=7)), wanted.predict_proba(ranks.drop(index=7)))
    assert run("predict", tmp_path / "rule", path, "--output", tmp_path / "scored.parquet")[0] == 0
    scored = pd.read_parquet(tmp_path / "scored.parquet")
    assert scored["a"].tolist() == words["a"].tolist()
    assert scored.index[scored["predicted"].isna()].tolist() == [7]


def test_clusters_of_scales_read_as_numbers_follow_the_labels_of_the_next_wave():
    codes = np.random.default_rng(0).integers(5, size=(200, 3))
    words = pd.DataFrame(WORDS[codes], columns=["a", "b", "c"])
    rising, falling = (words.astype(pd.CategoricalDtype(order, ordered=True)) for order in (WORDS[:5], WORDS[4::-1]))
    result = pt.cluster(rising, 3, numeric=["a", "b", "c"])
    assert result.predict(falling).tolist() == result.predict(words).tolist() == result.labels.tolist()


def test_labels_can_be_assigned_to_a_frame_with_a_column_of_names(iris):
    frame = iris.iloc[:, :4].assign(customer=[f"C{j}" for j in range(150)])
    result, wanted = pt.cluster(frame, 3), pt.cluster(iris.iloc[:, :4], 3)
    scored = frame.assign(fitted=result.labels, new=result.predict(frame), fit=result.typicality(frame))
    assert scored["fitted"].tolist() == scored["new"].tolist() == wanted.labels.tolist()
    assert scored["fit"].notna().all()
    assert result.typical_rows["customer"].tolist() == [f"C{j}" for j in wanted.typical_rows["row"]]


def test_rows_that_have_a_cluster_already_get_the_same_notes(iris):
    frame = iris.iloc[:, :4].assign(cluster=iris["Species"])
    again = pt.cluster(frame, 3, supplementary="cluster")
    first = pt.cluster(iris, 3, supplementary="Species")
    assert [note.code for note in again.notes] == [note.code for note in first.notes]


def test_the_clusters_of_a_table_name_its_rows():
    table = pd.DataFrame([[90, 5, 5], [80, 9, 4], [5, 70, 60], [9, 60, 75]], ["fig", "plum", "oak", "elm"], [*"xyz"])
    result = pt.cluster(pt.ca(table), 2).named({1: "Trees", 2: "Fruit"})
    held = member_listings(result)[0].frame["rows"]
    assert [[row in held[name] for row in table.index] for name in result.labels] == [
        [one == other for other in result.labels] for one in result.labels
    ]
