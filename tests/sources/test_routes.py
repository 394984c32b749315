"""One awkward table gives the same roles and figures by every route, in any order and however it is split."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import partita as pt
from tests.helpers import same_analysis

N = 9000


def awkward():
    """Each column but the first three is misjudged by some 4,096 of its rows."""
    random, row = np.random.default_rng(0), np.arange(N)
    return pd.DataFrame(
        {
            "g": random.choice(["north", "south", "west"], N),
            "y": random.normal(size=N).round(3),
            "id": row + 1,
            "whole_at_first": np.where(row < 8000, row % 40, row / 8),
            "store_id": row // 20,
            "unique_at_first": np.where(row < 5000, row, row % 700),
            "postcode": [f"{(1000 if i > 8500 else 75_000) + i % 5:05}" for i in row],
            "late_number": np.where(row < 4500, np.nan, random.normal(size=N).round(2)),
            "late_text": [None if i < 7000 else "pq"[i % 2] for i in row],
            "names_at_first": [f"name {i if i < 4200 else i % 9}" for i in row],
            "drinks": [["tea", "milk", "tea;milk", "milk;juice"][i % (2 if i < 6000 else 4)] for i in row],
            "box": np.where((row < 6500) | (row % 3 == 0), 1, np.nan),
        }
    )


def routes(frame, cuts, folder):
    parts = [frame.iloc[start:stop] for start, stop in zip([0, *cuts], [*cuts, N], strict=True)]
    for i, part in enumerate(parts):
        part.to_csv(folder / f"part {i}.csv", index=False)
        part.to_csv(folder / f"part {i}.tsv", index=False, sep="\t", decimal=",")
        part.to_parquet(folder / f"part {i}.parquet")
    frame.to_csv(folder / "whole.csv", index=False)
    frame.to_parquet(folder / "whole.parquet", row_group_size=cuts[0] + 500)
    table = pa.table(frame.reset_index(drop=True))
    yield from [frame, table, pl.from_arrow(table), pl.from_arrow(table).lazy(), duckdb.connect().from_arrow(table)]
    yield from [parts, iter(parts), table.to_reader(cuts[0] + 500)]
    yield from (str(folder / name) for name in ["whole.csv", "whole.parquet", "part*.csv", "*.tsv", "part*.parquet"])
    try:
        import dask.dataframe as dd
    except ImportError:
        return
    yield dd.from_pandas(frame.reset_index(drop=True), npartitions=len(parts))


@settings(max_examples=3, phases=[Phase.generate])
@given(
    order=st.sampled_from([None, "g", "y", "late_number", "postcode"]), step=st.sampled_from([1, -1]), data=st.data()
)
def test_every_route(tmp_path_factory, order, step, data):
    frame, cuts = awkward(), sorted(data.draw(st.sets(st.integers(1, N - 1), min_size=1, max_size=3)))
    wanted = pt.analyze(frame.sample(frac=1, random_state=0), "g")
    assert wanted.schema.numeric == ("y", "whole_at_first", "unique_at_first", "late_number")
    assert wanted.schema.set_aside.keys() == {"id", "store_id"}
    frame = (frame.sort_values(order, kind="stable") if order else frame)[::step]
    for route in routes(frame, cuts, tmp_path_factory.mktemp("routes")):
        result = pt.analyze(route, "g")
        roles = [one.roles.drop("__index_level_0__", errors="ignore") for one in (result, wanted)]
        assert roles[0].to_dict() == roles[1].to_dict(), route
        same_analysis(result, wanted, rtol=1e-7)
