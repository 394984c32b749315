"""A real Dask cluster of processes and real local Spark, both on loopback, give the in-memory results."""

import os
import shutil
import signal
import sys

import numpy as np
import pyarrow as pa
import pytest

import partita as pt
from tests.helpers import close, mixed, one_of, pieces, refused, same_analysis, same_frame
from tests.methods.clustering.test_any_size import ACTIVE, customers
from tests.methods.correspondence.test_raw_answers import ROWS
from tests.sources.test_design_routes import DESIGNS, SURVEY, check_design

pytestmark = pytest.mark.xdist_group("engines")
FRAME = (
    mixed(0, 20_000, gaps=0.03)
    .sort_values("g", ignore_index=True)
    .assign(w=np.linspace(0.5, 3, 20_000), id=range(20_000))
)
# Empty partitions first and in the middle, tiny ones, and one with most of the rows.
PARTS = pieces(FRAME, 0, 1, 3, 3, *range(10, 300, 20), 18_000)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("dask.distributed", reason="partita[dask] is not installed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        yield client


def on_dask(parts):
    from dask import dataframe, delayed

    return dataframe.from_delayed([delayed(part) for part in parts], meta=parts[0].head(0))


def check_results(remote):
    result, wanted = pt.analyze(remote, "g", weights="w"), pt.analyze(FRAME, "g", weights="w")
    same_analysis(result, wanted, rtol=1e-10)
    assert result.roles.loc["id", "role"] == "set aside"
    same_frame(pt.famd(remote).levels.coordinates, pt.famd(FRAME).levels.coordinates, rtol=1e-10)
    axes = (pt.famd(rows, incomplete="use", weights="w") for rows in (remote, FRAME))
    same_frame(*(one.levels.coordinates for one in axes), rtol=1e-9)
    with refused("figure_for_every_row"):
        result.discriminant.cross_validate()
    with refused(one_of("bad_weight", "missing_weight"), role="weights", name="x"):
        pt.manova(remote, "g", weights="x")
    tables = (pt.tabulate(rows, ["g", "answer"], weights="w") for rows in (remote, FRAME))
    same_frame(*(table.numeric for table in tables), rtol=1e-10)
    return result.discriminant


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
def test_dask(client):
    remote = on_dask(PARTS)
    rule = check_results(remote)
    scores, groups = rule.transform(remote), rule.predict(remote)
    assert (type(scores), type(groups)) == (type(remote), type(remote["g"]))
    same_frame(scores.compute(), rule.transform(FRAME), rtol=1e-10)
    assert groups.compute().fillna("").tolist() == rule.predict(FRAME).fillna("").tolist()
    assert len(rule.scores_by_group().sample.groups) > 2900


def check_clusters(make, collected):
    """More rows than are their own sample. `collected` brings a lazy column here, in the order of the identifiers."""
    frame = customers()
    result, wanted = (pt.cluster(data, 3, variables=ACTIVE).named({1: "Thrifty"}) for data in (make(frame), frame))
    same_frame(result.centres, wanted.centres)
    same_frame(result.description.levels_by_group, wanted.description.levels_by_group)
    same_frame(result.typical_rows.drop(columns="row"), wanted.typical_rows.drop(columns="row"))
    assert collected(result.labels, "cluster").fillna("").tolist() == wanted.labels.astype("string").fillna("").tolist()
    close(collected(result.typicality(make(frame)), "typicality"), wanted.typicality(frame), rtol=1e-6)
    return result, wanted


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
def test_clusters_on_dask(client):
    result, wanted = check_clusters(
        lambda frame: on_dask(pieces(frame.set_axis(-frame.index), 0, 1, 30_000)), lambda column, _: column.compute()
    )
    same_frame(result.description.tabulation.numeric, wanted.description.tabulation.numeric)
    assert result.typical_rows["row"].tolist() == (-wanted.typical_rows["row"]).tolist()


def check_designs(remote):
    for design in DESIGNS:
        check_design(lambda: remote, design)


def check_guessed_unit(make):
    frame = SURVEY[["g", "x", "id"]].assign(patient_id=SURVEY["id"] % 120)
    same_frame(pt.describe(make(frame), "g").numeric, pt.describe(frame, "g", unit="patient_id").numeric)


def test_a_design_on_dask(client):
    check_designs(on_dask(pieces(SURVEY, 0, 1, 40, 350)))
    check_guessed_unit(lambda frame: on_dask(pieces(frame, 0, 1, 40, 350)))


def test_a_dask_worker_killed_midway(client, tmp_path):
    marker = str(tmp_path / "killed")

    def dying(part):
        if len(part) and part["id"].iloc[0] == 290:
            # The first visit decides the roles; the second is the pass itself.
            with open(marker, "a+") as visits:  # noqa: PTH123
                visits.write("x")
                visits.flush()
                if visits.tell() == 2:
                    os.kill(os.getpid(), signal.SIGKILL)
        return part

    remote = on_dask(PARTS).map_partitions(dying, meta=FRAME.head(0))
    same_analysis(pt.analyze(remote, "g", weights="w"), pt.analyze(FRAME, "g", weights="w"), rtol=1e-10)
    assert len((tmp_path / "killed").read_text()) > 2


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql", reason="partita[spark] is not installed")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.ui.showConsoleProgress": "false"}
    session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def on_spark(spark, frame):
    rows = spark.createDataFrame(frame)
    return rows.repartition(20, (rows["id"] > 300) | (rows["id"] % 2 == 0), rows["id"] < 5)


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
def test_spark(spark):
    remote = on_spark(spark, FRAME)
    rule = check_results(remote)
    scored = rule.predict(rule.transform(remote))
    assert type(scored) is type(remote)
    scored = scored.toPandas().sort_values("id")
    close(scored[["axis_1", "axis_2"]], rule.transform(FRAME), rtol=1e-10)
    assert scored["predicted"].fillna("").tolist() == rule.predict(FRAME).fillna("").tolist()
    with refused("no_rows"):
        pt.manova(remote.where("id < 0"), "g")


@pytest.mark.filterwarnings("ignore::partita.DataWarning")
def test_clusters_on_spark(spark):
    check_clusters(
        lambda frame: spark.createDataFrame(pa.table(frame)).repartition(3),
        lambda rows, name: rows.toPandas().sort_values("customer_id")[name],
    )


def test_a_design_on_spark(spark):
    check_designs(spark.createDataFrame(SURVEY).repartition(3))
    check_guessed_unit(lambda frame: spark.createDataFrame(frame).repartition(3))


def test_a_grid_on_spark(spark):
    found, wanted = (
        pt.ca(rows, "brand", "Q5", weights="w") for rows in (spark.createDataFrame(ROWS).repartition(3), ROWS)
    )
    same_frame(found.rows.coordinates, wanted.rows.coordinates)
    same_frame(found.axes, wanted.axes)


def test_spark_columns_with_dots(spark, iris):
    remote = spark.createDataFrame(iris)
    scored = pt.pca(remote).transform(remote).toPandas()
    same_frame(scored, iris.join(pt.pca(iris).transform(iris)))


def test_only_summaries_reach_the_spark_driver(spark, monkeypatch):
    remote, collected = on_spark(spark, FRAME).drop("id"), []
    collect = type(remote).collect
    monkeypatch.setattr(type(remote), "collect", lambda frame: collected.append(collect(frame)) or collected[-1])
    for way_out in ("toPandas", "toArrow", "toLocalIterator"):
        monkeypatch.delattr(type(remote), way_out)
    assert pt.summarize(remote, "g", quantiles=False).n == len(FRAME)
    assert {len(rows) for rows in collected} == {1}
    assert max(len(rows[0]["outcome"]) for rows in collected) < 10_000
