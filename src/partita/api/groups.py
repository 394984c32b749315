"""The functions that compare the groups of a table."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Unpack

from partita.api.first_pass import grouped, narrowed, summarize_fully
from partita.api.fitted import DiscriminantResult, ManovaResult
from partita.api.options import Options, split_options
from partita.api.tables import described_table
from partita.methods.analysis import Analysis
from partita.methods.describe import Description
from partita.sources.opening import open_source
from partita.sources.roles import Choices, assign_roles
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError, require_choice, require_count
from partita.vocabulary.names import as_list, as_texts


def summarize(data: Any, by: Any = None, **options: Unpack[Options]) -> Summary:
    """Reduce the rows to a small summary, which adds to others with `+` and is accepted wherever data is.

    Takes the same `data`, `by` and options as `analyze`. Without `by`, it serves `pca`, `mca` and `famd`.
    """
    choices, reading = split_options(options, by)
    source, schema = assign_roles(open_source(data, reading), choices, with_labels=True)
    if not schema.by:
        n_levels = sum(len(source.head.labels(name).compacted().labels) for name in schema.categorical)
        schema = replace(schema, crosses_levels=n_levels <= limits.CROSSED_LEVELS.most // 4)
    return summarize_fully(source, schema, Detail.BY_GROUP, may_merge=True)


def manova(
    data: Any, by: Any = None, *, covariates: Any = None, alpha: float = 0.05, **options: Unpack[Options]
) -> ManovaResult:
    """Test whether the groups' means differ, on all numeric variables at once.

    Rows with a missing value are dropped. The arguments are as in `analyze`.
    """
    summary, origin = grouped(data, by, _with_covariates(options, covariates), Detail.BY_GROUP, with_labels=False)
    return ManovaResult(summary, alpha, as_texts(covariates), _origin=origin)


def discriminant(
    data: Any,
    by: Any = None,
    *,
    priors: Any = None,
    covariance: str = "pooled",
    shrinkage: float | str | None = None,
    alpha: float = 0.05,
    n_axes: int | None = None,
    **options: Unpack[Options],
) -> DiscriminantResult:
    """Find the axes that best separate the groups, and the rule that assigns new rows to them.

    Rows with a missing value are dropped. The arguments are as in `analyze`.
    """
    summary, origin = grouped(data, by, options, Detail.BY_GROUP, with_labels=False)
    return DiscriminantResult(summary, alpha, n_axes, copy(priors), covariance, shrinkage, _origin=origin)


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
    return Description(summary, alpha, as_texts(active), mid_p, missing, seed)


def analyze(
    data: Any,
    by: Any = None,
    *,
    active: Any = None,
    mid_p: bool = False,
    missing: str = "level",
    covariates: Any = None,
    priors: Any = None,
    covariance: str = "pooled",
    shrinkage: float | str | None = None,
    alpha: float = 0.05,
    n_axes: int | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Analysis[ManovaResult, DiscriminantResult]:
    """Say whether the groups differ, along which axes, and what marks each one, from one pass over the data.

    Args:
        data: A pandas, polars, Arrow, DuckDB, Dask or Spark frame, a NumPy array, a path, a glob,
            an iterable of frames, or a summary.
        by: The group column, a list of columns to cross, or one label per row.
        active: Variables that helped build the groups. They are ranked but not tested.
        mid_p: Count half of the observed table in exact tails, as FactoMineR does.
        missing: "level" makes a missing category a level of its own; "drop" leaves it out.
        covariates: Numeric columns that the MANOVA adjusts for.
        priors: For prediction: "proportional" (the default), "equal", or a number for each group.
        covariance: "pooled" gives the linear rule, "separate" the quadratic one.
        shrinkage: From 0 to 1, or "auto": lets the discriminant analysis have more variables than rows.
        alpha: The level of the tests.
        n_axes: How many axes to keep; by default, all.
        seed: For Monte Carlo p-values.
        **options: `variables`, `exclude` and `categorical` choose the columns. `weights` gives sampling
            weights, and `frequency` repeats rows. `sheet`, `encoding`, `separator`, `decimal` and
            `missing_values` override what is inferred from a file.
    """
    require_count("n_axes", n_axes)
    require_choice("covariance", covariance, "pooled", "separate")
    summary, origin = grouped(data, by, _with_covariates(options, covariates), Detail.BY_GROUP, with_labels=True)
    description = Description(summary, alpha, as_texts(active), mid_p, missing, seed)
    # A part that was asked for by its own options must not go missing quietly.
    is_asked_for = {
        "MANOVA": covariates is not None,
        "discriminant analysis": (priors is not None or covariance != "pooled" or shrinkage is not None),
    }
    rest = narrowed(summary, Choices(exclude=covariates))
    builders: dict[str, Any] = {
        "MANOVA": lambda: ManovaResult(summary, alpha, as_texts(covariates), _origin=origin),
        "discriminant analysis": lambda: DiscriminantResult(
            rest, alpha, n_axes, copy(priors), covariance, shrinkage, _origin=origin
        ),
    }
    parts: dict[str, Any] = {}
    absent: dict[str, list[str]] = {}
    for name, build in builders.items():
        try:
            parts[name] = build()
        except DataError as error:
            if is_asked_for[name]:
                raise
            absent.setdefault(str(error), []).append(name)
    why = tuple(f"No {' or '.join(names)}. {reason}" for reason, names in absent.items())
    return Analysis(parts.get("MANOVA"), parts.get("discriminant analysis"), description, why)


def _with_covariates(options: Mapping[str, Any], covariates: Any) -> Mapping[str, Any]:
    if options.get("variables") is None:
        return options
    return {**options, "variables": [*as_list(options["variables"]), *as_list(covariates)]}
