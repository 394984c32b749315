"""PCA, MCA and FAMD of a table without groups."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from partita.api.factor_results import FamdResult, McaResult, PcaResult, ScoringFactors
from partita.api.first_pass import narrowed, summarize_fully, summarize_source
from partita.api.options import Options, split_options
from partita.api.second_pass import Origin
from partita.sources.opening import open_source
from partita.sources.roles import Choices, assign_roles, column_finder
from partita.sources.source import Source
from partita.summary.moments import Detail
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary.errors import DataError, require_choice
from partita.vocabulary.names import Names, as_list, as_texts
from partita.vocabulary.phrases import joined, quoted
from partita.vocabulary.schema import MISSING_LEVEL, Schema

F = TypeVar("F", bound=ScoringFactors)


def pca(
    data: Any,
    *,
    n_axes: int | None = None,
    supplementary: Any = None,
    standardize: bool = True,
    **options: Unpack[Options],
) -> PcaResult:
    """Principal component analysis of the numeric columns. Rows with a missing value are dropped.

    Args:
        data: As in `analyze`.
        n_axes: How many axes to keep: by default all, or 10 if there are more than 50.
        supplementary: Columns of either kind, placed on the axes without shaping them.
        standardize: Give every variable a variance of 1.
        **options: As in `analyze`.
    """
    return fit(PcaResult, data, options, n_axes, supplementary, standardize=standardize)


def mca(
    data: Any,
    *,
    n_axes: int | None = None,
    supplementary: Any = None,
    passive_levels: Any = None,
    min_share: float = 0.0,
    missing: str = "level",
    **options: Unpack[Options],
) -> McaResult:
    """Multiple correspondence analysis of the categorical columns, and of any others named in `variables`.

    Args:
        data: As in `analyze`.
        n_axes: As in `pca`.
        supplementary: As in `pca`.
        passive_levels: Levels to keep out of the axes, as "variable=level", or as "level" for every variable.
        min_share: Levels on a smaller share of the rows are kept out too.
        missing: "level" makes a missing category a level of its own; "drop" leaves its row out.
        **options: As in `analyze`.
    """
    return fit(
        McaResult,
        data,
        options,
        n_axes,
        supplementary,
        missing,
        passive_levels=as_texts(passive_levels),
        min_share=min_share,
    )


def famd(
    data: Any,
    *,
    n_axes: int | None = None,
    supplementary: Any = None,
    missing: str = "level",
    **options: Unpack[Options],
) -> FamdResult:
    """Factor analysis of numeric and categorical columns together. The arguments are as in `mca`."""
    return fit(FamdResult, data, options, n_axes, supplementary, missing)


def fit(
    kind: type[F],
    data: Any,
    options: Mapping[str, Any],
    n_axes: int | None,
    supplementary: Any,
    missing: str = "level",
    **settings: Any,
) -> F:
    require_choice("missing", missing, "level", "drop")
    choices, reading = split_options(options)
    if isinstance(data, Summary):
        extra = tuple(
            Names([*data.schema.numeric, *data.schema.categorical], "summarized variable").find_all(supplementary)
        )
        summary = narrowed(data, _with_supplementary(choices, extra))
        if missing == "drop" and any(None in levels.labels for levels in summary.levels):
            raise DataError(
                f"Rows cannot be dropped from a summary. Use `passive_levels` with {MISSING_LEVEL} instead."
            )
        return kind(tidied(summary.restricted(_for_method(kind, summary.schema, extra))), n_axes, extra, **settings)
    source = open_source(data, reading)
    extra = tuple(column_finder(source).find_all(supplementary))
    if not kind.takes_numbers and choices.variables is not None:
        named = [name for name in column_finder(source).find_all(choices.variables) if name not in extra]
        choices = replace(choices, categorical=[*as_list(choices.categorical), *named])
    source, schema = assign_roles(source, _with_supplementary(choices, extra), with_labels=True)
    schema = _for_method(kind, schema, extra)
    required = tuple(name for name in schema.categorical if name not in extra and missing == "drop")
    summary, partial = _summaries(source, replace(schema, crosses_levels=True, required=required), extra)
    return kind(summary, n_axes, extra, partial, _origin=Origin.of(source, reading), **settings)


def _with_supplementary(choices: Choices, extra: tuple[str, ...]) -> Choices:
    return choices if choices.variables is None else replace(choices, variables=[*as_list(choices.variables), *extra])


def _for_method(kind: type[ScoringFactors], schema: Schema, extra: tuple[str, ...]) -> Schema:
    if unfit := [f"{quoted(name)} is {schema.set_aside[name]}" for name in extra if name in schema.set_aside]:
        raise DataError(f"A `supplementary` column cannot be used: {joined(unfit)}.")
    return schema.without(kind.unusable(schema, extra))


def _summaries(source: Source, schema: Schema, extra: tuple[str, ...]) -> tuple[Summary, tuple[Summary, ...]]:
    """A supplementary number with gaps must not cost the axes any rows, so it gets a summary of its own."""
    summary = summarize_fully(source, schema, Detail.BY_GROUP)
    if summary.incomplete is None:
        return tidied(summary), ()
    schema, counts = summary.schema, summary.available.tally.count.sum(axis=0)
    gapped = [name for name, count in zip(schema.numeric, counts, strict=True) if name in extra and count < summary.n]
    if not gapped:
        return tidied(summary), ()
    rest = tuple(name for name in schema.numeric if name not in gapped)
    schemas = [replace(schema, numeric=numeric) for numeric in (rest, *((*rest, name) for name in gapped))]
    main, *partial = (summarize_source(source, one, Detail.BY_GROUP) for one in schemas)
    return tidied(main), tuple(map(tidied, partial))
