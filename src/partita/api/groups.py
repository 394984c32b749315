"""The functions that compare the groups of a table."""

from typing import Any, Unpack

from partita.api.first_pass import grouped, summarize_source
from partita.api.fitted import DiscriminantResult, ManovaResult
from partita.api.options import Options, split_options
from partita.api.tables import described_table
from partita.methods.analysis import Analysis
from partita.methods.describe import Description
from partita.sources.opening import open_source
from partita.sources.roles import assign_roles
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError, require_count
from partita.vocabulary.names import as_list


def summarize(data: Any, by: Any = None, **options: Unpack[Options]) -> Summary:
    """Reduce the rows to a small summary, which adds to others with `+` and is accepted wherever data is.

    Takes the same `data`, `by` and options as `analyze`.
    """
    choices, reading = split_options(options, by)
    source, schema = assign_roles(open_source(data, reading), choices, with_labels=True)
    return summarize_source(source, schema, Detail.BY_GROUP)


def manova(data: Any, by: Any = None, *, alpha: float = 0.05, **options: Unpack[Options]) -> ManovaResult:
    """Test whether the groups' means differ, on all numeric variables at once.

    Rows with a missing value are dropped. Takes the same `data`, `by` and options as `analyze`.
    """
    summary, _ = grouped(data, by, options, Detail.BY_GROUP, with_labels=False)
    return ManovaResult(summary, alpha)


def discriminant(
    data: Any, by: Any = None, *, alpha: float = 0.05, n_axes: int | None = None, **options: Unpack[Options]
) -> DiscriminantResult:
    """Find the axes that best separate the groups, and the rule that assigns new rows to them.

    Rows with a missing value are dropped. Takes the same `data`, `by` and options as `analyze`.
    """
    summary, origin = grouped(data, by, options, Detail.BY_GROUP, with_labels=False)
    return DiscriminantResult(summary, alpha, n_axes, _origin=origin)


def describe(
    data: Any,
    by: Any = None,
    *,
    active: Any = None,
    mid_p: bool = False,
    missing: str = "level",
    alpha: float = 0.05,
    seed: int = 0,
    **options: Unpack[Options],
) -> Description:
    """Find the means and the levels that mark each group.

    Without `by`, the data are a contingency table whose rows are the groups. The other arguments are as in `analyze`.
    """
    if by is None and not isinstance(data, Summary):
        summary = described_table(data, options)
    else:
        summary, _ = grouped(data, by, options, Detail.SQUARES, with_labels=True)
    return Description(summary, alpha, tuple(map(str, as_list(active))), mid_p, missing, seed)


def analyze(
    data: Any,
    by: Any = None,
    *,
    active: Any = None,
    mid_p: bool = False,
    missing: str = "level",
    alpha: float = 0.05,
    n_axes: int | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Analysis[ManovaResult, DiscriminantResult]:
    """Say whether the groups differ, along which axes, and what marks each one, from one pass over the data.

    Args:
        data: A pandas, polars, Arrow or DuckDB frame, a NumPy array, a path, a glob, an iterable of frames,
            or a summary.
        by: The group column, a list of columns to cross, or one label per row.
        active: Variables that helped build the groups. They are ranked but not tested.
        mid_p: Count half of the observed table in exact tails, as FactoMineR does.
        missing: "level" makes a missing category a level of its own; "drop" leaves it out.
        alpha: The level of the tests.
        n_axes: How many axes to keep; by default, all.
        seed: For Monte Carlo p-values.
        **options: `variables`, `exclude` and `categorical` choose the columns. `weights` gives sampling
            weights, and `frequency` repeats rows. `sheet`, `encoding`, `separator`, `decimal` and
            `missing_values` override what is inferred from a file.
    """
    require_count("n_axes", n_axes)
    summary, origin = grouped(data, by, options, Detail.BY_GROUP, with_labels=True)
    description = Description(summary, alpha, tuple(map(str, as_list(active))), mid_p, missing, seed)
    try:
        return Analysis(
            ManovaResult(summary, alpha), DiscriminantResult(summary, alpha, n_axes, _origin=origin), description
        )
    except DataError as error:
        return Analysis(None, None, description, (f"No MANOVA or discriminant analysis. {error}",))
