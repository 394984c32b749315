"""From what a user passes, rows or a ready summary, to the summary that a method reads."""

from collections.abc import Mapping
from typing import Any, Unpack

from partita.methods.distances.wide import is_too_wide
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source, open_wide
from partita.sources.origin import Origin
from partita.summary.closure import may_hold_parts
from partita.summary.long_totals import without_sums
from partita.summary.matching import narrowed_schema
from partita.summary.parts.burt import Burt
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.part import Needs
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary import limits
from partita.vocabulary import options as o
from partita.vocabulary.checking import public, refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.notes import note_on


@public
def summarize(
    data: o.Data, by: o.By = None, *, quantiles: o.WithQuantiles = True, **options: Unpack[o.GroupOptions]
) -> Summary:
    """Reduce the rows to a small summary, which adds to others with `+` and is accepted wherever data is.

    Without `by`, it serves `pca`, `mca` and `famd`.

    Example:
        >>> iris = pt.datasets.iris()
        >>> pt.summarize(iris[:75], by="Species") + pt.summarize(iris[75:], by="Species")
        Summary of 150 rows in 3 groups of 'Species': 4 numeric and 0 categorical variables.
    """

    def summary_of(dataset: Dataset) -> Summary:
        schema, head = dataset.schema, dataset.source.head
        most = limits.MOST_VARIABLES_FOR_SCATTER if dataset.source.is_sparse else limits.CROSSED_VARIABLES.most
        of_groups: Needs = [Zeros.from_bins, Quantiles.of] if quantiles else [Zeros.of]
        needs = [Crosstabs.of, *(of_groups if schema.by else ())]
        if len(schema.numeric) > most:
            return dataset.summarize([GroupMoments.of, *needs])
        needs = [GroupMoments.with_products, *needs]
        sizes = (2 if x in schema.answers else len(head.labels(x).compacted().labels) for x in schema.categorical)
        crosses = schema.categorical and not schema.by and sum(sizes) <= limits.CROSSED_LEVELS.most // 4
        return dataset.summarize_complete_rows([*needs, Burt.of] if crosses else needs, may_merge=True)

    roles = {**options, "by": by, "guesses_unit": by is not None, "takes_wide": True}
    return on_dataset(open_wide(data, FileOptions.of(options)), roles, summary_of)


def grouped(data: Any, by: Any, options: Mapping[str, Any], needs: Needs, keep_totals: bool) -> tuple[Summary, Origin]:
    """The tidy summary of data in groups, and the way back to the rows.

    A method that can do without the scatter matrix of a wide table sets the option `spares_scatter`.
    """
    options = {**options, "by": by}

    require_by(data, by)
    takes_wide = GroupMoments.with_products not in needs or options.get("spares_scatter")
    if isinstance(data, Summary):
        if not takes_wide:
            require_scatter(data)
        return tidy_groups(narrowed(data, options), keep_totals), Origin()
    reading = FileOptions.of(options)
    options |= {"takes_labels": Crosstabs.of in needs, "guesses_unit": True, "takes_wide": takes_wide}

    def summary_of(dataset: Dataset) -> tuple[Summary, Origin]:
        # A file may have more rows than its size suggests.
        own, n_rows = needs, dataset.source.n_rows or 2 * (dataset.source.expected_rows or 0)
        if options.get("spares_scatter") and is_too_wide(len(dataset.schema.numeric), n_rows):
            own = [GroupMoments.of if need == GroupMoments.with_products else need for need in needs]
        summarize = dataset.summarize_complete_rows if GroupMoments.with_products in own else dataset.summarize
        return tidy_groups(summarize(watching_for_parts(dataset, own)), keep_totals), Origin(dataset.source, reading)

    return on_dataset((open_wide if takes_wide else open_source)(data, reading), options, summary_of)


def require_scatter(summary: Summary) -> None:
    if summary.moments.complete.products is None:
        raise DataError("summary_has_no_scatter", count=len(summary.schema.numeric))


def watching_for_parts(dataset: Dataset, needs: Needs) -> Needs:
    """With the products of the variables, if the first rows seem to add up to a whole. All rows then decide."""
    may_watch = GroupMoments.of in needs and not dataset.source.is_sparse
    if may_watch and may_hold_parts(dataset.schema, lambda name: dataset.source.head.parsed(name)[0]):
        return [GroupMoments.with_products if need == GroupMoments.of else need for need in needs]
    return needs


def require_by(data: Any, by: Any) -> None:
    if isinstance(data, Summary):
        if not data.schema.by:
            raise DataError("summary_has_no_groups")
    elif by is None or (isinstance(by, list | tuple) and not by):
        raise DataError("by_needed")


def tidy_groups(summary: Summary, keep_totals: bool) -> Summary:
    summary = tidied(summary, keep_totals=keep_totals)
    return summary if keep_totals else without_sums(summary)


def narrowed(summary: Summary, options: Mapping[str, Any]) -> Summary:
    """A ready summary under the choices that can still be made."""
    refuse_unused(options, [*o.ReadOptions.__annotations__, "numeric", "multiple", "scale", "zero_as"], "a_summary")
    schema = narrowed_schema(summary.schema, options)
    if summary.moments.incomplete is not None and schema.numeric:
        dropped = (name for name in summary.schema.numeric if name not in schema.numeric)
        schema = schema.noting(*note_on("complete_as_summarized", dropped))
    return summary if schema == summary.schema else summary.restricted(schema)


def with_variables(options: Mapping[str, Any], more: Any) -> Mapping[str, Any]:
    """Where `variables` chooses the columns, those that another option names are chosen too."""
    chosen, options = options.get("variables"), {**options, "needed": more}
    return options if chosen is None else {**options, "variables": [*as_list(chosen), *as_list(more)]}
