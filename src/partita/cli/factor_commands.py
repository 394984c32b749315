"""The commands for tables without a group column."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from partita.api import clusters, column_ties, correspondence, factors
from partita.cli.app import Files, command, described
from partita.cli.output import Output, data_in, deliver
from partita.methods.clustering.naming import checked_name
from partita.methods.factors.factors import Factors
from partita.methods.result import Result
from partita.sources.files.options import FileOptions
from partita.sources.files.writing import write_rows
from partita.sources.opening import open_source
from partita.sources.scoring import warn_of
from partita.vocabulary import options as o
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import atomic_output, table_format

DescribeAxes = Annotated[
    int, Parameter(help="Describe this many axes by what is tied to them.", validator=validators.Number(gte=0))
]


def _axes_command(method: Callable[..., Factors], example: str) -> None:
    def run(files: Files, /, *, describe_axes: DescribeAxes = 0, output: Output = Output(), **options: Any) -> None:
        def compute() -> Result:
            result = method(data_in(files), **options)
            return result.including(*(result.describe_axis(h + 1) for h in range(min(describe_axes, len(result.axes)))))

        deliver(compute, files, output)

    run.__name__ = method.__name__
    run.__doc__ = f"For example:\n\npartita {method.__name__} {example}"
    command(method)(run)


_axes_command(factors.pca, "iris.csv --supplementary Species --html report.html")
_axes_command(factors.mca, "survey.csv --supplementary age,sex --min-share 0.02")
_axes_command(factors.famd, "penguins.csv --supplementary species --describe-axes 2")


@command(clusters.cluster)
def cluster(
    files: Files,
    /,
    *,
    table: Annotated[bool, Parameter(help="FILE is a contingency table: cluster its rows.")] = False,
    names: Annotated[
        list[str] | None, Parameter(help="Name clusters, as 1=Thrifty or 1=Thrifty,2=Loyal.", consume_multiple=False)
    ] = None,
    rows_to: Annotated[Path | None, described(o.Output, name="--output")] = None,
    output: Output = Output(),
    **options: Any,
) -> None:
    """For example:

    partita cluster survey.csv --html report.html --output clustered.csv
    partita cluster survey.csv --names "1=Thrifty,2=Big spenders" --save segments.partita
    """
    given = _names_of(names or [])
    if rows_to:
        table_format(rows_to)
    # Opened once, since standard input cannot be read again.
    source = cache(lambda: open_source(files, FileOptions.of(options, is_cross_table=table)))

    def compute() -> Result:
        shared = {name: value for name, value in options.items() if name in o.Options.__annotations__}
        own = {name: value for name, value in options.items() if name not in shared}
        result = (
            clusters.cluster(correspondence.ca(source(), **shared), **own)
            if table
            else clusters.cluster(source(), **options)
        )
        return result.named(given)

    def write(result: Any, path: Path) -> None:
        numeric, whole = (*result.schema.numeric, *result.factors.schema.numeric), None
        if table:
            if len(rows := source().collect()) != len(result.labels):
                raise DataError("output_needs_every_line")
            parts = [(rows, result.labels.to_frame())]
        else:
            if source().spelling.untyped and "-" not in files:
                whole = open_source(files, replace(FileOptions.of(options), keeps_rows=True))
                whole.learn(source().spelling)
            parts = result.labelling.with_rows(result.clusters.index, source(), whole)
        with atomic_output(path, source().files) as draft:
            notes = write_rows(draft, source(), parts, numeric)
        warn_of(notes)

    deliver(compute, files, output, (rows_to, write))


def _names_of(texts: list[str]) -> dict[int, str]:
    """A comma ends a name only where the number of another cluster follows."""
    names = {}
    for pair in (pair for text in texts for pair in re.split(r",(?=\s*\d+\s*=)", text)):
        if not (found := re.fullmatch(r"\s*(\d{1,9})\s*=(.*)", pair, re.DOTALL)):
            raise DataError("wrong_kind", option="names", expected="number=name", got=repr(pair))
        if int(found[1]) in names:
            raise DataError("cluster_named_twice", number=int(found[1]))
        names[int(found[1])] = checked_name(found[2])
    return names


@command(column_ties.describe_column)
def describe_column(files: Files, /, *, output: Output = Output(), **options: Any) -> None:
    """For example:

    partita describe-column penguins.csv --column body_mass_g
    """
    deliver(lambda: column_ties.describe_column(files, **options), files, output)
