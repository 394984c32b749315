"""The commands for tables without a group column."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from partita.api import clusters, column_ties, factors, tables
from partita.api.options import split_options
from partita.api.writing import table_format, write_rows
from partita.cli.app import app
from partita.cli.options import Alpha, Axes, Columns, Files, Missing, Reading, Seed, given
from partita.cli.output import Output, data_in, deliver
from partita.methods.factors import Factors
from partita.methods.result import Result
from partita.sources.opening import open_source
from partita.vocabulary.errors import DataError

Supplementary = Annotated[
    list[str] | None, Parameter(help="Columns to place or describe without letting them shape the axes.")
]
DescribeAxes = Annotated[int, Parameter(help="Describe this many axes by the variables and levels tied to them.")]


def _with_axes(result: Factors, count: int) -> Result:
    return result.including(*(result.describe_axis(h + 1) for h in range(min(count, len(result.axes)))))


@app.command(sort_key=6)
def pca(
    files: Files,
    /,
    *,
    n_axes: Axes = None,
    supplementary: Supplementary = None,
    standardize: Annotated[
        bool, Parameter(help="Give every variable a variance of 1.", negative="--no-standardize")
    ] = True,
    describe_axes: DescribeAxes = 0,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Find the main axes of the numeric columns.

    For example:

        partita pca iris.csv --supplementary Species --html report.html
    """
    options: dict[str, Any] = given(chosen, reading) | {
        "n_axes": n_axes,
        "supplementary": supplementary,
        "standardize": standardize,
    }
    deliver(lambda: _with_axes(factors.pca(data_in(files), **options), describe_axes), files, output)


@app.command(sort_key=7)
def mca(
    files: Files,
    /,
    *,
    n_axes: Axes = None,
    supplementary: Supplementary = None,
    passive_levels: Annotated[
        list[str] | None, Parameter(help="Levels to keep out of the axes, as variable=level.")
    ] = None,
    min_share: Annotated[float, Parameter(help="Keep rarer levels out of the axes too.")] = 0.0,
    missing: Missing = "level",
    describe_axes: DescribeAxes = 0,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Find the main axes of the categorical columns.

    For example:

        partita mca survey.csv --supplementary age,sex --min-share 0.02
    """
    options: dict[str, Any] = given(chosen, reading) | {
        "n_axes": n_axes,
        "supplementary": supplementary,
        "missing": missing,
    }
    options |= {"passive_levels": passive_levels, "min_share": min_share}
    deliver(lambda: _with_axes(factors.mca(data_in(files), **options), describe_axes), files, output)


@app.command(sort_key=8)
def famd(
    files: Files,
    /,
    *,
    n_axes: Axes = None,
    supplementary: Supplementary = None,
    missing: Missing = "level",
    describe_axes: DescribeAxes = 0,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Find the main axes of numeric and categorical columns together.

    For example:

        partita famd penguins.csv --supplementary species --describe-axes 2
    """
    options: dict[str, Any] = given(chosen, reading) | {
        "n_axes": n_axes,
        "supplementary": supplementary,
        "missing": missing,
    }
    deliver(lambda: _with_axes(factors.famd(data_in(files), **options), describe_axes), files, output)


@app.command(sort_key=9)
def cluster(
    files: Files,
    /,
    *,
    k: Annotated[
        int | None, Parameter(name=["--k", "-k"], help="How many clusters; by default, as the tree suggests.")
    ] = None,
    n_axes: Annotated[int, Parameter(help="How many axes to cluster on.")] = 5,
    supplementary: Supplementary = None,
    table: Annotated[bool, Parameter(help="FILE is a contingency table: cluster its rows.")] = False,
    consolidate: Annotated[
        bool, Parameter(help="Improve Ward's clusters by k-means.", negative="--no-consolidate")
    ] = True,
    rows_to: Annotated[
        Path | None, Parameter(name="--output", help="Write the rows with their cluster, as .csv or .parquet.")
    ] = None,
    alpha: Alpha = 0.05,
    seed: Seed = 0,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Cluster the rows, describe the clusters, and say whether they are real.

    For example:

        partita cluster survey.csv --html report.html --output clustered.csv
    """
    options = given(chosen, reading)
    if rows_to:
        table_format(rows_to)
    source = cache(lambda: open_source(files, split_options(options, is_cross_table=table)[1]))

    def compute() -> Result:
        rest: dict[str, Any]
        data, rest = (
            (tables.ca(source(), **options), {}) if table else (source(), options | {"supplementary": supplementary})
        )
        return clusters.cluster(data, k, n_axes=n_axes, consolidate=consolidate, alpha=alpha, seed=seed, **rest)

    def write(result: Any, path: Path) -> None:
        rows = source().collect()
        if len(rows) != len(result.labels):
            raise DataError("`output` needs one line per row of the table. Take out its totals and empty rows.")
        write_rows(
            path, source(), [(rows, result.labels.to_frame())], (*result.schema.numeric, *result.factors.schema.numeric)
        )

    deliver(compute, files, output, (rows_to, write))


@app.command(sort_key=10)
def describe_column(
    files: Files,
    /,
    *,
    column: Annotated[str, Parameter(help="The numeric column to describe.")],
    alpha: Alpha = 0.05,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Find the variables and levels tied to a numeric column.

    For example:

        partita describe-column penguins.csv --column body_mass_g
    """
    deliver(lambda: column_ties.describe_column(files, column, alpha=alpha, **given(chosen, reading)), files, output)
