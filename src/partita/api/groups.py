"""The functions that compare the groups of a table."""

from collections.abc import Iterable
from typing import Any, Unpack, overload

from partita.api.correspondence import read_table
from partita.api.designs import cells_of
from partita.api.repeated import repeated_manova
from partita.api.scales import with_chosen_scales
from partita.api.summaries import grouped, narrowed
from partita.methods.analysis import Analysis
from partita.methods.description.description import Description
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.discriminant.rules import plain_priors
from partita.methods.distances.wide import WideVerdict, refuse_too_wide
from partita.methods.means.manova import ManovaResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.sources.matrix_sources import is_annotated
from partita.sources.origin import Origin
from partita.summary.lines import split
from partita.summary.summary import Summary
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_texts
from partita.vocabulary.notes import Note


class _ManovaOptions(o.SurveyOptions, total=False):
    """The keywords of `manova` that do not decide the class of its result."""

    terms: o.Terms
    ss_type: o.SsType
    covariates: o.Covariates
    incomplete: o.Incomplete
    active: o.Active
    alpha: o.Alpha
    keep_totals: o.KeepTotals


@overload
def manova(
    data: o.Data, by: o.By = None, *, repeated: None = None, **options: Unpack[_ManovaOptions]
) -> ManovaResult: ...
@overload
def manova(
    data: o.Data, by: o.By = None, *, repeated: str | Iterable[Any], **options: Unpack[_ManovaOptions]
) -> RepeatedResult: ...
@public
def manova(
    data: o.Data,
    by: o.By = None,
    *,
    terms: o.Terms = None,
    ss_type: o.SsType = 2,
    covariates: o.Covariates = None,
    repeated: o.Repeated = None,
    incomplete: o.Incomplete = "auto",
    active: o.Active = None,
    alpha: o.Alpha = 0.05,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.GroupOptions],
) -> ManovaResult | RepeatedResult:
    """Test whether the groups' means differ, on all numeric variables at once.

    Example:
        >>> pt.manova(pt.datasets.pottery(), by="Site").tests["statistic"].round(4).to_dict()
        {'wilks': 0.0123, 'pillai': 1.5539, 'hotelling_lawley': 35.4388, 'roy': 34.1611}
    """
    if repeated is not None:
        rows = {**options, "incomplete": incomplete, "active": active, "keep_totals": keep_totals}
        return repeated_manova(data, by, repeated, terms, covariates, rows, alpha=alpha, ss_type=ss_type)
    summary, origin, covariates, _ = cells_of(data, by, terms, covariates, options, ManovaResult.needs, keep_totals)
    return ManovaResult(summary, alpha, covariates, incomplete, as_texts(active), terms, ss_type, _reader=origin)


@public
def discriminant(
    data: o.Data,
    by: o.By = None,
    *,
    priors: o.Priors = None,
    covariance: o.Covariance = "pooled",
    shrinkage: o.Shrinkage = None,
    incomplete: o.Incomplete = "auto",
    active: o.Active = None,
    alpha: o.Alpha = 0.05,
    n_axes: o.NAxes = None,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.GroupOptions],
) -> DiscriminantResult:
    """Find the axes that best separate the groups, and the rule that assigns new rows to them.

    An ordered scale that `variables` names is read as numbers, so a few items of a questionnaire give a short rule.

    Example:
        >>> pt.discriminant(pt.datasets.iris(), by="Species").axes["share"].round(3).tolist()
        [0.991, 0.009]
    """
    data, chosen = with_chosen_scales(data, by, options)
    summary, origin = grouped(data, by, chosen, DiscriminantResult.needs, keep_totals)
    rule = plain_priors(priors), covariance, shrinkage
    return DiscriminantResult(summary, alpha, n_axes, *rule, incomplete, as_texts(active), _reader=origin)


@public
def describe(
    data: o.Data,
    by: o.By = None,
    *,
    active: o.Active = None,
    mid_p: o.MidP = False,
    missing: o.Missing = "level",
    alpha: o.Alpha = 0.05,
    seed: o.Seed = 0,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.GroupOptions],
) -> Description:
    """Find the means and the levels that mark each group.

    Without `by`, the data are a contingency table whose rows are the groups.

    Example:
        >>> markers = pt.describe(pt.datasets.penguins(), by="species").markers
        >>> markers.query("group == 'Gentoo'")["variable"].head(2).tolist()
        ['flipper_length_mm', 'island']
    """
    if by is None and not isinstance(data, Summary) and not is_annotated(data):
        table, rest, _ = read_table(data, None, None, {**options, "keep_totals": keep_totals})
        if len(table.columns) == 1:
            raise DataError("one_column_of_counts", name=table.columns[0])
        summary, origin = split(table, rest, keep_totals=keep_totals)[0].as_summary(), Origin()
    else:
        summary, origin = grouped(data, by, options, Description.needs, keep_totals)
    return Description(summary, alpha, as_texts(active), mid_p, missing, seed, _reader=origin)


@public
def analyze(
    data: o.Data,
    by: o.By = None,
    *,
    active: o.Active = None,
    mid_p: o.MidP = False,
    missing: o.Missing = "level",
    terms: o.Terms = None,
    ss_type: o.SsType = 2,
    covariates: o.Covariates = None,
    incomplete: o.Incomplete = "auto",
    priors: o.Priors = None,
    covariance: o.Covariance = "pooled",
    shrinkage: o.Shrinkage = None,
    alpha: o.Alpha = 0.05,
    n_axes: o.NAxes = None,
    seed: o.Seed = 0,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.GroupOptions],
) -> Analysis:
    """Say whether the groups differ, along which axes, and what marks each one, from one pass over the data.

    Example:
        >>> result = pt.analyze(pt.datasets.penguins(), by="species", categorical="year")
        >>> result.manova.differs, result.discriminant.n_clear_axes, len(result.description.markers)
        (True, 2, 20)
    """
    rule = plain_priors(priors), covariance, shrinkage
    wants_axes = n_axes is not None or rule != (None, "pooled", None)
    has_model = covariates is not None or terms is not None or ss_type != 2
    spares_scatter = not has_model and not wants_axes
    chosen = {**options, "spares_scatter": spares_scatter}
    cells = cells_of(data, by, terms, covariates, chosen, Analysis.needs, keep_totals)
    summary, origin, unadjusted = cells.summary, cells.origin, cells.of_groups(Analysis.needs)
    description = Description(unadjusted, alpha, as_texts(active), mid_p, missing, seed, _reader=origin)
    numbers = [name for name in cells.covariates if name not in summary.schema.by]
    rest, causes = narrowed(unadjusted, {"exclude": numbers}), {}

    def part(kind: Any, *arguments: Any, is_asked_for: bool, **known: Any) -> Any:
        try:
            refuse_too_wide(summary, may_spare=spares_scatter)
            return kind(*arguments, incomplete, description.active, _reader=origin, **known)
        except DataError as error:
            # A part that was asked for by its own options must not go missing quietly.
            if is_asked_for:
                raise
            causes[f"no_{kind.key}"] = error.note

    means = part(ManovaResult, summary, alpha, cells.covariates, is_asked_for=has_model, terms=terms, ss_type=ss_type)
    model = means._model if means and rest is summary and not means.is_reduced else None
    axes = part(DiscriminantResult, rest, alpha, n_axes, *rule, is_asked_for=wants_axes, _known_model=model)
    if len(causes) > len(set(causes.values())):
        causes = {"no_manova_or_discriminant": causes["no_manova"]}
    why_absent = tuple(Note(code, cause=cause) for code, cause in causes.items())
    wide = None if means else WideVerdict.where_needed(causes.values(), unadjusted, description, origin)
    return Analysis(means, axes, description, why_absent, wide, _reader=origin)
