"""The MANOVA of subjects who are measured on several occasions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from partita.api.designs import design_of
from partita.methods.means import formula
from partita.methods.repeated.repeated import RepeatedResult
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.detect.special import ColumnFinder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.sources.repeated import Long, SubjectsOrigin, Wide, layout_of, profiles_of, visits_of
from partita.summary.occasions import Occasions
from partita.summary.profiles import SubjectProfiles
from partita.summary.subjects import of_long_rows, of_wide_rows
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary.checking import refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_texts
from partita.vocabulary.schema import Schema


def repeated_manova(
    data: Any, by: Any, repeated: Any, terms: str | None, covariates: Any, options: Mapping[str, Any], **chosen: Any
) -> RepeatedResult:
    """`options` also has those of `manova` that choose the rows."""
    if isinstance(data, Summary):
        raise DataError("unused_option", option="repeated", subject="a_summary")
    uses_all = {"incomplete": options["incomplete"] == "use" or None}
    refuse_unused({**options, **uses_all}, ["strata", "fpc", "active", "multiple", "incomplete"], "repeated_measures")
    source = open_source(data, reading := FileOptions.of(options))
    if terms is not None and isinstance(repeated, Mapping):
        _require_apart(list(map(str, repeated)), formula.columns_of(formula.parse(terms)))
    design = design_of(source, by, terms, covariates, options)
    options, numbers, finder = design.options, design.numbers, ColumnFinder(design.source)
    special = [options[role] for role in ("unit", "weights", "frequency") if options.get(role) is not None]
    reserved = [*design.by, *numbers, *special, *finder.find_all(options.get("exclude"))]
    layout = layout_of(repeated, source.names, reserved)
    within = layout.occasions.factors if isinstance(layout, Wide) else tuple(layout)
    _require_apart(within, [*design.by, *numbers, *special])

    roles = {**options, "by": design.by, "needed": numbers, "takes_labels": False}
    if isinstance(layout, Wide):
        refuse_unused(options, ["variables"], "wide_form")
        if taken := [name for name in layout.columns if name in reserved]:
            raise DataError("measure_has_a_role", name=taken[0])
        roles |= {"variables": [*layout.columns, *numbers], "guesses_unit": True}
        roles |= {name: layout.by_column(options[name]) for name in ("scale", "zero_as") if name in options}
    elif options.get("unit") is None:
        raise DataError("repeated_needs_unit")
    else:
        roles["by"] = [*design.by, *within]
        if options.get("variables") is not None:
            roles["variables"] = [*as_texts(options["variables"]), *numbers]

    schema, occasions, profiles = on_dataset(design.source, roles, lambda dataset: _read(dataset, layout, numbers))
    reader = SubjectsOrigin(design.source, reading, profiles.subjects, (schema, occasions))
    scores = profiles.scores
    if scores.groups:
        kept = {name: getattr(schema, name) for name in ("orders", "declared", "typed_as_text")}
        scores = replace(scores, schema=replace(scores.schema, **kept), ungrouped=0)
        scores = tidied(scores, keep_totals=options["keep_totals"])
    schema = schema.noting(*design.notes, *scores.schema.notes, *profiles.notes(schema))
    schema = replace(schema, by=(*design.by, *within))
    return RepeatedResult(
        *(schema, occasions, scores, profiles.gaps, profiles.n_left_out),
        covariates=design.covariates,
        terms=terms,
        **chosen,
        left_out=profiles.left_out,
        _reader=reader,
    )


def _require_apart(within: Sequence[str], others: Sequence[str]) -> None:
    if shared := [name for name in within if name in others]:
        raise DataError("factor_within_and_between", name=shared[0])


def _read(
    dataset: Dataset, layout: Long | Wide, covariates: tuple[str, ...]
) -> tuple[Schema, Occasions, SubjectProfiles]:
    schema = dataset.schema
    needed = (*layout.columns, *covariates) if isinstance(layout, Wide) else covariates
    _require_numbers(schema, needed)
    if schema.transform.parts:
        raise DataError("repeated_parts")
    if not schema.numeric:
        raise DataError("no_numeric_variable", why=schema.why_set_aside)
    if isinstance(layout, Wide):
        _require_one_scale(schema, layout)
    if isinstance(layout, Wide) and not schema.unit:
        profiles = profiles_of(dataset, layout.occasions)
        return _require_numbers(dataset.confirmed_schema(), needed), layout.occasions, profiles
    visits = visits_of(dataset)
    # An iterator's first rows may have misled, and its sums have a column for each number that was read.
    schema = _require_numbers(dataset.confirmed_schema(), schema.numeric)
    if isinstance(layout, Wide):
        return of_wide_rows(visits, schema, layout.occasions, covariates)
    return of_long_rows(visits, schema, layout, covariates)


def _require_numbers(schema: Schema, names: tuple[str, ...]) -> Schema:
    if unfit := [name for name in names if name not in schema.numeric]:
        raise DataError("unusable_measure", reasons=schema.reasons(unfit))
    return schema


def _require_one_scale(schema: Schema, layout: Wide) -> None:
    for columns in (layout.columns[own] for own in layout.occasions.profiles):
        if len(set(map(schema.transform.scale_of, columns))) > 1:
            raise DataError("occasions_on_two_scales", names=columns)
