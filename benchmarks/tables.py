"""The table of the groups side by side, against the tableone package."""

from tableone import TableOne

import partita as pt
from benchmarks import data
from benchmarks.harness import case, race
from benchmarks.shapes import shape


@case
def tabulate():
    frame = data.frame(*shape(500_000, 10, 10))
    numeric, categorical = (list(frame.filter(regex=f"^{letter}")) for letter in "xc")

    def ours():
        result = pt.tabulate(frame, "g", medians=numeric)
        tables = {name: getattr(result, name) for name in result.exported}
        return tables["numeric"].query("variable == 'x0' and group != 'Total'")[["median", "q1", "q3"]].to_numpy()

    def theirs():
        table = TableOne(frame, [*numeric, *categorical], categorical, numeric, "g", nonnormal=numeric, pval=True)
        return [table.cont_describe.loc["x0", name].to_numpy() for name in ("median", "q25", "q75")]

    race("tabulate, 500k × (10 + 10), with medians and tests", "tableone", lambda: ours().T, theirs, 100, 1e-12)
