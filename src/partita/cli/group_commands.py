"""The commands that compare groups, and correspondence analysis."""

from typing import Annotated, Any

from cyclopts import Parameter

from partita.api import groups, tables
from partita.cli.app import app
from partita.cli.follow_ups import Classifying, Testing
from partita.cli.options import Alpha, Axes, By, Columns, Describing, Files, Missing, Reading, Seed, given
from partita.cli.output import Output, data_in, deliver
from partita.methods.result import Result


@app.command(sort_key=1)
def analyze(
    files: Files,
    /,
    *,
    by: By = None,
    alpha: Alpha = 0.05,
    n_axes: Axes = None,
    describing: Describing | None = None,
    testing: Testing | None = None,
    classifying: Classifying | None = None,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Say whether the groups differ, along which axes, and what marks each one.

    For example:

        partita analyze penguins.csv --by species
        partita analyze penguins.csv --by species --categorical year --json
    """
    tests, rule = testing or Testing(), classifying or Classifying()
    options = given(describing, chosen, reading) | rule.options()

    def compute() -> Result:
        result = groups.analyze(data_in(files), by, covariates=tests.covariates, alpha=alpha, n_axes=n_axes, **options)
        return result.including(
            *tests.extras(lambda: result._required(result.manova), options.get("seed", 0)),
            *rule.extras(lambda: result._required(result.discriminant)),
        )

    deliver(compute, files, output)


@app.command(sort_key=2)
def manova(
    files: Files,
    /,
    *,
    by: By = None,
    alpha: Alpha = 0.05,
    seed: Seed = 0,
    testing: Testing | None = None,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Test whether the groups' means differ.

    For example:

        partita manova pottery.csv --by Site --variables Al,Fe,Mg
        partita manova pottery.csv --by Site --full --contrast Llanedyrn --select stepwise
    """
    tests = testing or Testing()

    def compute() -> Result:
        result = groups.manova(data_in(files), by, covariates=tests.covariates, alpha=alpha, **given(chosen, reading))
        return result.including(*tests.extras(lambda: result, seed))

    deliver(compute, files, output)


@app.command(sort_key=3)
def discriminant(
    files: Files,
    /,
    *,
    by: By = None,
    alpha: Alpha = 0.05,
    n_axes: Axes = None,
    classifying: Classifying | None = None,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Find the axes that best separate the groups.

    For example:

        partita discriminant iris.csv --by Species --cross-validate
    """
    rule = classifying or Classifying()

    def compute() -> Result:
        result = groups.discriminant(
            data_in(files), by, alpha=alpha, n_axes=n_axes, **rule.options(), **given(chosen, reading)
        )
        return result.including(*rule.extras(lambda: result))

    deliver(compute, files, output)


@app.command(sort_key=4)
def describe(
    files: Files,
    /,
    *,
    by: By = None,
    alpha: Alpha = 0.05,
    describing: Describing | None = None,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Find the means and levels that mark each group. Without --by, FILE is a contingency table.

    For example:

        partita describe customers.parquet --by cluster --active age,income
        partita describe holidays.csv
    """
    deliver(
        lambda: groups.describe(data_in(files), by, alpha=alpha, **given(describing, chosen, reading)), files, output
    )


@app.command(sort_key=5)
def ca(
    files: Files,
    /,
    *,
    rows: Annotated[str | None, Parameter(help="The column whose levels are the table's rows.")] = None,
    columns: Annotated[str | None, Parameter(help="The column whose levels are the table's columns.")] = None,
    supplementary_rows: Annotated[
        list[str] | None, Parameter(help="Rows to place on the map without shaping it.")
    ] = None,
    supplementary_columns: Annotated[list[str] | None, Parameter(help="Likewise for columns.")] = None,
    blank_as_zero: Annotated[bool, Parameter(help="Read blank cells as 0.")] = False,
    keep_totals: Annotated[bool, Parameter(help="Do not look for totals to drop.")] = False,
    bootstrap: Annotated[int | None, Parameter(help="Give confidence ellipses from this many resamples.")] = None,
    missing: Missing = "level",
    alpha: Alpha = 0.05,
    n_axes: Axes = None,
    seed: Seed = 0,
    chosen: Columns | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Map which rows and columns of a contingency table go together.

    For example:

        partita ca holidays.csv
        partita ca penguins.csv --rows species --columns island
        partita ca long.csv --rows job --columns lodging --frequency count
    """
    options: dict[str, Any] = given(chosen, reading) | {
        "supplementary_rows": supplementary_rows,
        "supplementary_columns": supplementary_columns,
        "blank_as_zero": blank_as_zero,
        "keep_totals": keep_totals,
        "missing": missing,
    }

    def compute() -> Result:
        result = tables.ca(data_in(files), rows, columns, n_axes=n_axes, alpha=alpha, seed=seed, **options)
        return result if bootstrap is None else result.including(result.bootstrap(bootstrap))

    deliver(compute, files, output)
