"""`scale`, `zero_as` and `below_limit`, by every route."""

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import close, codes, command, noted, pieces, refused, same_analysis, same_frame, warned

PARTS = ["a", "b", "c"]
OPTIONS = {"scale": "clr", "below_limit": 0.5}


def assays(n=900):
    """As measured and as reported. The first cell below its limit comes on row 800."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(np.arange(n)[:, None] % 3 * [0.5, 0, -0.5], 0.4, (n, 3)), columns=PARTS)
    frame = frame.round(3).assign(g=np.array(list("xyz"))[np.arange(n) % 3])
    reported = frame.astype({"b": object})
    frame.loc[[800, 810, 820, 830], "b"] = 0.025
    reported.loc[[800, 810, 820, 830], "b"] = ["<0.05", "< 0.05", "<=0.05", "≤0.05"]
    return frame, reported


def routes(reported, tmp_path):
    reported.to_csv(tmp_path / "plain.csv", index=False)
    text = reported.to_csv(index=False, sep=";").replace(".", ",")
    (tmp_path / "commas.csv").write_text(text, encoding="utf-8")
    reported.to_excel(tmp_path / "book.xlsx", index=False)
    parts = [part.infer_objects() for part in pieces(reported, 300, 600)]
    return [reported, parts, iter(parts), *(tmp_path / name for name in ("plain.csv", "commas.csv", "book.xlsx"))]


def test_every_route_gives_one_answer(tmp_path, small_blocks):
    frame, reported = assays()
    wanted = pt.analyze(frame, "g", scale="clr")
    for data in routes(reported, tmp_path):
        result = pt.analyze(data, "g", **OPTIONS)
        same_analysis(result, wanted)
        noted(result, "below_limit_replaced", columns=[pt.Note("column_with_count", name="b", count=4)])
        assert "mostly_below_limit" not in codes(result)


def test_without_the_option_every_route_advises_it(tmp_path, small_blocks):
    for data in routes(assays()[1], tmp_path):
        with pytest.raises(pt.DataError, match="`below_limit`") as caught:
            pt.manova(data, "g")
        assert "missing_values" not in str(caught.value)


def test_on_dask():
    dataframe = pytest.importorskip("dask.dataframe")
    frame, reported = assays()
    result = pt.analyze(dataframe.from_pandas(reported.astype({"b": str}), npartitions=3), "g", **OPTIONS)
    same_analysis(result, pt.analyze(frame, "g", scale="clr"))
    assert result.schema.below_limits["b"] == (4, 900)


@pytest.mark.parametrize(
    ("cell", "advice"),
    [("<LOD", "advice_undetected"), ("n.d.", "advice_undetected"), (">100", "advice_above_limit")],
)
def test_cells_without_a_usable_limit(cell, advice):
    _, reported = assays()
    reported.loc[5, "b"] = cell
    with refused("not_a_number", name="b", cell=cell, advice=pt.Note(advice, cell=cell)):
        pt.manova(reported, "g", below_limit=0.5)


def test_a_column_that_is_mostly_below_its_limit(write):
    path = write("g,x,y\n" + "".join(f"{'ab'[i % 2]},{i**0.5},{2 + i if i < 2 else '<0.5'}\n" for i in range(20)))
    with refused("not_a_number", name="y"):
        pt.describe(path, "g")
    noted(pt.describe(path, "g", below_limit=1), "mostly_below_limit", names=["y"])
    with_gaps = write(path.read_text() + "a,1,\nb,2,NA\n" * 20)
    noted(pt.describe(with_gaps, "g", below_limit=1), "mostly_below_limit", names=["y"])
    close(pt.read(path, below_limit=0.5)["y"][:3], [2, 3, 0.25])


def test_classes_stay_labels(write):
    ages, doses = ["<18", "18-25", "26+"], ["<1", "1", "2"]
    path = write("g,age,dose\n" + "".join(f"{'ab'[i % 2]},{ages[i % 3]},{doses[i % 3]}\n" for i in range(30)))
    noted(pt.describe(path, "g"), "limits_read_as_labels", name="dose")
    assert pt.describe(path, "g", below_limit=0.5).schema.categorical == ("age",)


def test_summaries_merge_on_one_scale_only(tmp_path):
    _, reported = assays()
    first, second = (pt.summarize(part, "g", **OPTIONS) for part in pieces(reported, 815))
    first.save(tmp_path / "first.partita")
    whole = pt.load(tmp_path / "first.partita") + second
    same_analysis(pt.analyze(whole), pt.analyze(reported, "g", **OPTIONS))
    assert whole.schema.below_limits["b"] == (4, 900)
    for option, value in [("scale", "log"), ("scale", None), ("below_limit", 1), ("zero_as", 0.1)]:
        with refused("scales_differ", option=option):
            first + pt.summarize(reported, "g", **OPTIONS | {option: value})
    for options in ({"exclude": "a"}, {"covariates": "a"}):
        with refused("parts_were_fixed"):
            pt.manova(whole, **options)


def test_a_saved_model_takes_raw_rows(tmp_path):
    frame, reported = assays()
    logs = np.log(frame[PARTS])
    by_hand = logs.sub(logs.mean(axis=1), axis=0).assign(g=frame["g"])
    for fit in (lambda data, **options: pt.discriminant(data, "g", **options), pt.pca):
        fit(reported, **OPTIONS).save(tmp_path / "model.partita")
        scores = pt.load(tmp_path / "model.partita").transform(reported[PARTS[::-1]].rename(columns=str.upper))
        close(scores, fit(by_hand).transform(by_hand), atol=1e-9)
    reported.to_csv(tmp_path / "new.csv", index=False)
    pt.predict(tmp_path / "model.partita", tmp_path / "new.csv", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    close(written["axis_1"], scores["axis_1"])
    assert written.loc[800, "b"] == "<0.05"


def test_a_new_row_without_a_logarithm_is_not_scored():
    frame, _ = assays()
    rule, rows = pt.discriminant(frame, "g", scale="clr"), frame.head(3).assign(a=[1, 0, np.nan])
    with warned(
        "unscored_rows", count=2, examples=lambda why: [x.code for x in why] == ["row_has_no_log", "row_lacks"]
    ):
        assert rule.predict(rows).isna().tolist() == [False, True, True]


def test_clusters():
    frame, reported = assays()
    found = pt.cluster(
        reported.assign(depth=np.arange(900) % 7 - 3.5), 3, variables=PARTS, below_limit=0.5, scale="log"
    )
    assert found.labels.equals(pt.cluster(np.log(frame[PARTS]), 3).labels)
    assert found.predict(reported).tolist() == found.labels.tolist()
    means = found.description.numeric_by_group.query("variable == 'b'")["mean"]
    close(means, np.exp(np.log(frame["b"]).groupby(found.labels).mean()))


def test_the_error_names_every_column_of_every_chunk():
    frame, _ = assays()
    frame.loc[0, "a"], frame.loc[500, "b"], frame.loc[899, "c"] = 0, -1, np.nan
    for scale, names in [("clr", PARTS), ("log", ["a", "b"])]:
        with refused("unfit_for_scale", names=names):
            pt.manova(pieces(frame, 300, 600), "g", scale=scale)


def test_rows_that_do_not_count_and_blank_rows_are_no_error():
    frame, _ = assays()
    frame.loc[0, ["a", "g"]], frame.loc[1, PARTS] = [0, None], np.nan
    same_frame(*(pt.manova(x, "g", scale="clr", incomplete="drop").means for x in (frame, frame[2:])))


def test_zero_as():
    frame, _ = assays()
    zeros = frame.replace(0.025, 0)
    for given in (0.025, {"b": 0.025}):
        same_frame(pt.manova(zeros, "g", scale="log", zero_as=given).tests, pt.manova(frame, "g", scale="log").tests)


def test_what_one_word_leaves_alone():
    frame = assays()[0].assign(w=np.arange(900) % 4 + 1, day=pd.date_range("1969-06-01", periods=900))
    result = pt.manova(frame, "g", variables=["a", "b", "day"], covariates="c", weights="w", scale="clr")
    assert result.schema.transform.names == ("a", "b")
    assert pt.pca(frame[PARTS], supplementary="c", scale="log").schema.transform.names == ("a", "b")


def test_wrong_options():
    frame, _ = assays()
    for code, options in [
        ("wrong_kind", {"scale": "sqrt"}),
        ("wrong_kind", {"scale": "log", "zero_as": 0}),
        ("option_needs_option", {"zero_as": 1}),
        ("cannot_scale", {"scale": {"g": "log"}}),
        ("one_part", {"scale": {"a": "clr"}}),
        ("zero_as_without_scale", {"scale": {"a": "log"}, "zero_as": {"b": 1}}),
    ]:
        with refused(code):
            pt.manova(frame, "g", **options)
    with refused("unused_option", option="scale"):
        pt.describe(pt.datasets.caith(), scale="log")


def test_the_command(tmp_path):
    _, reported = assays()
    reported.to_csv(tmp_path / "data.csv", index=False)
    options = ["--scale", "a=log,b=log", "--zero-as", "a=0.1", "--below-limit", 0.5]
    command("manova", tmp_path / "data.csv", "--by", "g", *options, "--save", tmp_path / "out.partita")
    assert pt.load(tmp_path / "out.partita").schema.transform == pt.Transform(("a", "b"), (), {"a": 0.1}, 0.5)
