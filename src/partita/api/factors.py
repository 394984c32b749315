"""PCA, MCA and FAMD of a table without groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isqrt
from typing import Any, NamedTuple, TypeVar, Unpack, cast

from partita.api.summaries import narrowed, require_scatter, with_variables
from partita.methods.factors import items
from partita.methods.factors.factors import Factors
from partita.methods.factors.famd import FamdResult
from partita.methods.factors.mca import McaResult
from partita.methods.factors.pairwise import has_pairs, uses_incomplete_rows, wants_incomplete_rows
from partita.methods.factors.pca import PcaResult
from partita.methods.factors.wide_pca import FoundAxes, WidePca
from partita.sources.crowded import crowded_columns
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.detect.special import ColumnFinder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source, open_wide
from partita.sources.origin import Origin
from partita.sources.total_row import refuse_row_of_totals
from partita.summary.long_totals import refuse_sums
from partita.summary.moments import AFFORDABLE_SCATTER
from partita.summary.parts.burt import Burt
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.supplements import Supplements
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary import limits
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_texts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import NO_ANSWER, Reason, Schema

F = TypeVar("F", bound=Factors)


@public
def pca(
    data: o.Data,
    *,
    n_axes: o.NAxes = None,
    supplementary: o.Supplementary = None,
    standardize: o.Standardize = True,
    incomplete: o.IncompleteForAxes = "auto",
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.FactorOptions],
) -> PcaResult:
    """Find the main axes of the numeric columns: principal component analysis.

    Example:
        >>> pt.pca(pt.datasets.iris(), supplementary="Species").axes["share"].round(3).tolist()
        [0.73, 0.229, 0.037, 0.005]
    """
    return _fit(
        PcaResult,
        data,
        options,
        supplementary,
        "level",
        keep_totals,
        n_axes=n_axes,
        standardize=standardize,
        incomplete=incomplete,
    )


@public
def mca(
    data: o.Data,
    *,
    n_axes: o.NAxes = None,
    supplementary: o.Supplementary = None,
    passive_levels: o.PassiveLevels = None,
    min_share: o.MinShare = 0.0,
    missing: o.Missing = "level",
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.Options],
) -> McaResult:
    """Find the main axes of the categorical columns: multiple correspondence analysis.

    Any column named in `variables` is read as labels.

    Example:
        >>> pt.mca(pt.datasets.penguins(), passive_levels="(missing)").active
        ('species', 'island', 'sex')
    """
    passive = as_texts(passive_levels)
    return _fit(
        McaResult,
        data,
        options,
        supplementary,
        missing,
        keep_totals,
        n_axes=n_axes,
        passive_levels=passive,
        min_share=min_share,
    )


@public
def famd(
    data: o.Data,
    *,
    n_axes: o.NAxes = None,
    supplementary: o.Supplementary = None,
    passive_levels: o.PassiveLevels = None,
    min_share: o.MinShare = 0.0,
    missing: o.Missing = "level",
    incomplete: o.IncompleteForAxes = "auto",
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.FactorOptions],
) -> FamdResult:
    """Find the main axes of numeric and categorical columns together: factor analysis of mixed data.

    Example:
        >>> pt.famd(pt.datasets.iris(), n_axes=2).axes["share"].round(2).tolist()
        [0.65, 0.22]
    """
    return _fit(
        FamdResult,
        data,
        options,
        supplementary,
        missing,
        keep_totals,
        n_axes=n_axes,
        passive_levels=as_texts(passive_levels),
        min_share=min_share,
        incomplete=incomplete,
    )


def _fit(
    kind: type[F],
    data: Any,
    options: Mapping[str, Any],
    supplementary: Any,
    missing: str,
    keep_totals: bool,
    **settings: Any,
) -> F:
    def result(summary: Summary, extra: tuple[str, ...], origin: Origin, chosen: Mapping[str, Any]) -> F:
        skipped = items.skipped_questions(summary) or None
        return kind(summary, supplementary=extra, non_response=skipped, **chosen, _reader=origin)

    if isinstance(data, Summary):
        named = Names([*data.schema.variables, *data.schema.questions], "summarized variable").find_all(supplementary)
        extra = tuple(data.schema.expanded(named))
        require_scatter(data)
        summary = narrowed(data, with_variables(options, extra))
        if missing == "drop" and any(None in labels or NO_ANSWER in labels for labels in summary.levels):
            raise DataError("summary_cannot_drop")
        summary = tidied(summary.restricted(_usable(kind, summary.schema, extra)))
        if not keep_totals:
            refuse_sums(summary)
        return result(summary, extra, Origin(), settings)
    takes_wide = kind is PcaResult
    source = (open_wide if takes_wide else open_source)(data, reading := FileOptions.of(options))
    options = {**options, "takes_wide": takes_wide, "needed": supplementary, "unscaled": supplementary}
    if (chosen := options.get("variables")) is not None:
        options = {**options, "named": supplementary, "as_labels": None if kind.takes_numbers else chosen}

    def fitted(dataset: Dataset) -> F:
        extra = tuple(dataset.schema.expanded(ColumnFinder(dataset.source).find_all(supplementary)))
        schema = _usable(kind, dataset.schema, extra)
        required = tuple(name for name in schema.categorical if name not in extra and missing == "drop")
        dataset, incomplete = (
            replace(dataset, schema=replace(schema, required=required)),
            settings.get("incomplete", "drop"),
        )
        if takes_wide and (wide := _wide_pca(dataset, extra, keep_totals, Origin(dataset.source, reading), settings)):
            return cast(F, wide)
        # Where every value is used, a supplementary number with gaps is placed as any other.
        optional = tuple(name for name in schema.numeric if name in extra and incomplete != "use")
        summary = factor_summary(dataset.with_schema(optional=optional), keep_totals)
        chosen = settings
        if optional and dataset.source.repeatable and uses_incomplete_rows(summary, incomplete):
            summary, chosen = factor_summary(dataset, keep_totals), settings | {"incomplete": "use"}
        return result(summary, extra, Origin(dataset.source, reading), chosen)

    return on_dataset(source, options, fitted)


def _wide_pca(
    dataset: Dataset, extra: tuple[str, ...], keep_totals: bool, origin: Origin, settings: Mapping[str, Any]
) -> WidePca | None:
    """None where the scatter matrix is small, or is needed for rows with gaps or rows that cannot be held."""
    source, schema, incomplete = dataset.source, dataset.schema, settings["incomplete"]
    width, n_rows = len(schema.numeric), source.n_rows or source.expected_rows
    can_scatter = width <= limits.CROSSED_VARIABLES.most
    is_short = source.n_rows is not None and source.n_rows < width
    if width <= limits.MOST_VARIABLES_FOR_SCATTER or (can_scatter and not (is_short or source.is_sparse)):
        return None
    if source.is_remote or not source.repeatable:
        limits.CROSSED_VARIABLES.check(width)
        return None
    if not source.is_sparse:
        limits.DENSE_CELLS.check((n_rows or 0) * width)
    active, numbers = (tuple(x for x in schema.numeric if (x in extra) == is_extra) for is_extra in (False, True))
    summary = factor_summary(dataset.with_schema(numeric=active), keep_totals, with_scatter=False)
    if summary.moments.incomplete and incomplete != "drop":
        most = limits.MOST_SPARSE_VARIABLES_WITH_GAPS if source.is_sparse else isqrt(AFFORDABLE_SCATTER)
        if width <= most and wants_incomplete_rows(summary, incomplete):
            return None
        if incomplete == "use":
            raise DataError("gaps_in_wide_rows", most=most)
    rows = Dataset(source, replace(summary.schema, categorical=())).batches()
    others = Dataset(source, replace(summary.schema, numeric=numbers)).batches()
    found = FoundAxes.of(summary, rows, others, settings["n_axes"], settings["standardize"])
    return WidePca(summary, supplementary=extra, **{**settings, "incomplete": "drop"}, _found=found, _reader=origin)


class AxisChoices(NamedTuple):
    """The options of `cluster` that shape its axes. None stands for an option that was not given."""

    incomplete: str | None = None
    missing: str | None = None
    min_share: float | None = None
    passive_levels: Any = None
    standardize: bool | None = None
    keep_totals: bool | None = None

    @property
    def has_usual_gaps(self) -> bool:
        return self.incomplete in (None, "auto") and self.missing is None


def axes_for_clusters(
    dataset: Dataset,
    active: Sequence[str],
    n_axes: int,
    choices: AxisChoices,
    origin: Origin,
    *,
    are_chosen: bool,
    notes: tuple[Note, ...] = (),
) -> Factors:
    """The PCA, MCA or FAMD of the active variables, in streaming passes. Its scorer says which rows get a cluster.

    Unless the user has chosen the variables, the mostly empty ones are left out, as they would cost most of the rows.
    """
    if choices.incomplete == "drop" and choices.missing is None:
        choices = choices._replace(missing="drop")
    others = dict.fromkeys((name for name in dataset.schema.variables if name not in active), Reason.NOT_CHOSEN)
    schema, skips = replace(dataset.schema.without(others), notes=notes), choices.missing != "level"
    summary, min_share = _without_mostly_rare(replace(dataset, schema=schema), choices)
    if not are_chosen and choices.has_usual_gaps and (empty := items.mostly_empty(summary)):
        schema = summary.schema.without(dict.fromkeys(empty, Reason.NOT_CHOSEN))
        # The sums over complete rows rested on those columns too, so the pass is made again.
        schema = schema.noting(*note_on("mostly_empty", empty))
        summary = factor_summary(Dataset(dataset.source, schema), bool(choices.keep_totals))
    passive = as_texts(choices.passive_levels)
    scales = items.scales_in(summary, passive, skips=skips)
    settings: dict[str, Any] = {
        "passive_levels": passive,
        "min_share": min_share,
        "incomplete": "use"
        if choices.incomplete in (None, "auto") and has_pairs(summary)
        else choices.incomplete or "drop",
        "least_answered": 0.0 if choices.incomplete == "use" else 0.5,
        "scales": scales,
        "non_response": items.non_response_in(summary) if skips else None,
    }
    if len(scales) == len(summary.schema.categorical):
        return PcaResult(summary, n_axes, standardize=choices.standardize is not False, **settings, _reader=origin)
    if choices.standardize is False:
        raise DataError("unused_option", option="standardize", subject="unordered_levels")
    kind = FamdResult if summary.schema.numeric or scales else McaResult
    return kind(summary, n_axes, **settings, _reader=origin)


def rows_of(factors: Factors) -> tuple[Dataset, Origin]:
    """The rows that a result was fitted on, with every column that can describe their clusters."""
    origin = factors._reader
    if not isinstance(origin, Origin) or origin.source is None or not origin.can_reread:
        raise DataError("axes_have_no_rows")
    limits.CROSSED_VARIABLES.check(len(factors.schema.numeric))
    schema = factors.schema_of_every_column
    return Dataset(origin.source, replace(schema, transform=replace(schema.transform, bounds={}))), origin


def _without_mostly_rare(dataset: Dataset, choices: AxisChoices) -> tuple[Summary, float]:
    """The summary of the variables that can build clusters, and the share under which a level is rare."""

    def without(schema: Schema, names: Sequence[str]) -> Schema:
        schema = schema.without(dict.fromkeys(names, Reason.NOT_CHOSEN))
        if not schema.variables:
            raise DataError("only_rare_levels", names=left_out)
        return schema

    schema = dataset.schema
    left_out = [] if choices.min_share == 0 else crowded_columns(dataset, items.MOST_LEVELS)
    schema = without(schema, left_out)
    schema = replace(schema, required=schema.categorical if choices.missing == "drop" else ())
    summary = factor_summary(replace(dataset, schema=schema), bool(choices.keep_totals))
    min_share = items.rare_share(summary.n) if choices.min_share is None else choices.min_share
    left_out += (rare := items.mostly_rare(summary, min_share))
    schema = without(summary.schema, rare).noting(*note_on("mostly_rare_levels", left_out))
    return summary.restricted(schema) if rare else replace(summary, schema=schema), min_share


def _usable(kind: type[Factors], schema: Schema, extra: tuple[str, ...]) -> Schema:
    if unfit := schema.reasons(extra):
        raise DataError("unusable_supplementary", reasons=unfit)
    return schema.without(kind.unusable(schema, extra))


def factor_summary(dataset: Dataset, keep_totals: bool, *, with_scatter: bool = True) -> Summary:
    crossings = [Crosstabs.of, Burt.of] if dataset.schema.categorical else []
    supplements = [Supplements.of] if dataset.schema.optional else []
    summary = dataset.summarize_complete_rows(
        [GroupMoments.with_products, *crossings, *supplements] if with_scatter else [GroupMoments.of, Crosstabs.of]
    )
    if len(summary.groups) == 1 and not keep_totals:
        moments = summary.moments.available
        refuse_row_of_totals(
            dataset, summary.schema.numeric, moments.tally.count[0], moments.means[0], moments.squares[0]
        )
    part = summary.part(Supplements)
    summary = tidied(summary if part is None else summary.restricted(part.without_gapped(summary.schema)))
    if not keep_totals:
        refuse_sums(summary)
    return summary
