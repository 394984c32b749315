"""Each check of repeated measures must equal the analysis of subjects that pandas has prepared."""

import pickle

import numpy as np
import pandas as pd
import pytest

import partita as pt
from partita.present.survival import TITLE
from tests.helpers import close, pieces, refused

PATTERN, WILD = "{variable}_{time}", [4, 31]
Y, Z = ([f"{name}_{t}" for t in range(3)] for name in "yz")


def wide():
    random, rows = np.random.default_rng(0), np.arange(48)
    frame = pd.DataFrame(random.uniform(2, 4, (48, 6)), columns=Y + Z)
    frame = frame.assign(arm=np.array(list("pq"))[rows % 2], site=np.array(list("abcdef"))[rows // 8])
    frame["y_2"] += frame["arm"] == "p"
    frame["z_1"] -= 3
    frame.loc[WILD, "y_1"] += 30
    # Were it counted, this subject would shift the ranks and forbid the logs.
    frame.loc[7, ["y_0", "y_2"]] = -1, np.nan
    return frame.assign(age=random.uniform(20, 60, 48), w=random.uniform(1, 2, 48))


def long():
    rows = pd.wide_to_long(wide().rename_axis("id").reset_index(), ["y", "z"], "id", "time", sep="_")
    return rows.reset_index().sample(frac=1, random_state=0)


def p_values(checked, check):
    return checked.findings.query("check == @check")["p_verdict"].to_numpy()


def ranked(values, weights):
    flat = values.stack()
    mass = weights.repeat(values.shape[1]).groupby(flat.to_numpy()).sum()
    return flat.map(mass.cumsum() - mass / 2).unstack()


@pytest.mark.parametrize(
    "options",
    [{}, {"by": "arm"}, {"terms": "site + arm"}, {"by": "arm", "covariates": "age"}, {"by": "arm", "weights": "w"}],
)
def test_each_check_is_the_same_analysis_of_prepared_subjects(options):
    checked, rows = pt.manova(wide(), repeated=PATTERN, **options).robustness(), wide().dropna()
    assert (checked.logged, checked.n_outliers) == (("y", *["age"] * ("covariates" in options)), 2)
    weights = rows["w"] if "weights" in options else rows["w"] ** 0
    prepared = {
        "logs": rows.assign(**np.log(rows[[*Y, "age"]])),
        "ranks": rows.assign(**pd.concat([ranked(rows[own], weights) for own in (Y, Z, ["age"])], axis=1)),
        "without_outliers": rows.drop(WILD),
    }
    in_long_form = pt.manova(long(), variables=["y", "z"], unit="id", repeated="time", **options).robustness()
    for check, frame in prepared.items():
        wanted = pt.manova(frame, repeated=PATTERN, **options).effects.xs("wilks", level="test")["p_verdict"]
        close(p_values(checked, check), wanted)
        close(p_values(in_long_form, check), wanted)


def test_a_change_that_wild_subjects_hid_does_not_hold():
    checked = pt.manova(wide(), "arm", repeated={"time": Y}).robustness()
    found = checked.findings.query("term == 'arm:time'").set_index("check")["is_clear"]
    assert not checked.holds
    assert found[["as_given", "ranks", "without_outliers"]].tolist() == [False, True, True]


def test_a_subject_whose_change_alone_is_wild_is_outlying():
    rows = wide().dropna().drop(WILD)
    rows[Y] += 40 * rows[["w"]].to_numpy()
    rows.loc[0, "y_1"] += 9
    assert pt.manova(rows, "arm", repeated={"time": Y}).robustness().n_outliers == 1


def test_logarithms_are_not_taken_twice():
    rows = long().query("id != 7")[["id", "arm", "time", "age", "y"]].assign(y=lambda x: 10 * x["y"])
    options = {"by": "arm", "covariates": "age", "scale": {"y": "log"}}
    result = pt.manova(rows, unit="id", repeated="time", **options)
    assert result.robustness().logged == ("age",)
    close(result.means.loc["y"], np.exp(np.log(rows["y"]).groupby([rows["arm"], rows["time"]]).mean().unstack()))


def test_engines_and_files_agree(run, tmp_path):
    frames, wanted = pytest.importorskip("dask.dataframe"), pt.manova(wide(), "arm", repeated=PATTERN).robustness()
    spread = pt.manova(frames.from_pandas(wide(), npartitions=9), "arm", repeated=PATTERN)
    close(spread.robustness().findings["p_verdict"], wanted.findings["p_verdict"])
    wide().to_csv(path := tmp_path / "wide.csv", index=False)
    for option in ("--robustness", "--full"):
        status, printed, _ = run("manova", path, "--by", "arm", "--repeated", PATTERN, option)
        assert (status, printed.count(TITLE)) == (0, 1)


def test_needs_the_same_subjects(tmp_path):
    result = pt.manova(long(), "arm", variables="y", unit="id", repeated="time")
    result.save(path := tmp_path / "trial.partita")
    once = pt.manova(iter(pieces(wide(), 20)), "arm", repeated=PATTERN)
    for other in (pt.load(path), pickle.loads(pickle.dumps(result)), once):
        assert TITLE not in other.to_text(full=True)
        with refused("robustness_needs_rows"):
            other.robustness()
    values = wide().dropna()[Y].to_numpy().copy()
    result = pt.manova(values, repeated={"time": [f"x{j}" for j in range(len(Y))]})
    values[0, 0] += 1
    with refused("rows_have_changed"):
        result.robustness()


def test_an_interaction_is_reversed_if_the_larger_gain_is_the_smaller_ratio():
    random = np.random.default_rng(0)
    noise = np.exp(random.normal(0, 0.3, (80, 1)) + random.normal(0, 0.05, (80, 2)))
    frame = pd.DataFrame(np.repeat([[10, 20], [100, 130]], 40, axis=0) * noise, columns=["pre", "post"])
    checked = pt.manova(frame, np.repeat(["a", "b"], 40), repeated={"time": ["pre", "post"]}).robustness()
    reversed_on_logs = checked.findings.query("is_reversed and check == 'logs'")["term"]
    assert [term.endswith(":time") for term in reversed_on_logs] == [True]
    assert not checked.holds


def test_scale_takes_the_name_of_a_variable_of_a_wide_table():
    frame = wide().drop(index=7)[["arm", *Y, *Z]]
    by_name, by_column = (
        pt.manova(frame, "arm", repeated=PATTERN, scale=dict.fromkeys(names, "log")) for names in (["y"], Y)
    )
    logged = pt.manova(frame.assign(**np.log(frame[Y])), "arm", repeated=PATTERN)
    close(by_name.effects["f"], logged.effects["f"])
    close(by_column.effects["f"], logged.effects["f"])
