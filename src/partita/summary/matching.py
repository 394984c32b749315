"""Bringing summaries to one schema: two that were made apart, or one and the options that it is analysed with."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_texts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.phrases import quoted
from partita.vocabulary.schema import ROLES, Reason, Schema
from partita.vocabulary.transform import Transform


def common_schema(first: Schema, second: Schema) -> Schema:
    if first.unit != second.unit:
        guessed = [one.unit for one in (first, second) if one.unit and one.unit_is_guessed]
        first, second = (
            _without_guesses(one, guessed).noting(*note_on("unit_not_in_all_parts", guessed)) for one in (first, second)
        )
    transform = _common_transform(first, second)
    first, second = _with_lacking(first, second), _with_lacking(second, first)
    differences = [
        Note("role_differs", role=role, first=_shown(first, role), second=_shown(second, role))
        for role in ROLES
        if first.columns(role) != second.columns(role)
    ]
    for kind in ("numeric", "categorical"):
        ours, theirs = set(getattr(first, kind)), set(getattr(second, kind))
        differences += note_on("only_in_first", sorted(ours - theirs), kind=kind)
        differences += note_on("only_in_second", sorted(theirs - ours), kind=kind)
    if differences:
        raise DataError("summaries_differ", differences=differences)
    orders = {
        name: tuple(dict.fromkeys((*first.orders.get(name, ()), *second.orders.get(name, ()))))
        for name in {**first.orders, **second.orders}
    }
    return replace(
        first.noting(*second.notes),
        set_aside={**second.set_aside, **first.set_aside},
        orders=orders,
        ordinal=tuple(dict.fromkeys((*first.ordinal, *second.ordinal))),
        off_scale={**second.off_scale, **first.off_scale},
        order=tuple(dict.fromkeys((*first.order, *second.order))),
        answers={**second.answers, **first.answers},
        captions={**second.captions, **first.captions},
        missing_words=tuple(sorted({*first.missing_words, *second.missing_words})),
        declared=tuple(dict.fromkeys((*first.declared, *second.declared))),
        dates=tuple(dict.fromkeys((*first.dates, *second.dates))),
        transform=transform,
        below_limits=_added_limits(first, second),
        files=(*first.files, *second.files),
        typed_as_text=first.typed_as_text or second.typed_as_text,
    )


def _common_transform(first: Schema, second: Schema) -> Transform:
    ours, theirs = first.transform, second.transform
    shared = {*set(first.numeric).intersection(second.numeric), *ours.parts, *theirs.parts}
    if names := sorted(name for name in shared if ours.scale_of(name) != theirs.scale_of(name)):
        raise DataError("scales_differ", option="scale", names=names)
    if names := sorted(name for name in shared if ours.zero_as.get(name) != theirs.zero_as.get(name)):
        raise DataError("scales_differ", option="zero_as", names=names)
    fractions = {ours.below_limit, theirs.below_limit} - {None}
    if len(fractions) > 1:
        raise DataError("scales_differ", option="below_limit", names=first.numeric)
    logged = tuple(dict.fromkeys((*ours.logged, *theirs.logged)))
    return Transform(logged, ours.parts, {**ours.zero_as, **theirs.zero_as}, next(iter(fractions), None))


def _added_limits(first: Schema, second: Schema) -> dict[str, tuple[int, int]]:
    added = dict(first.below_limits)
    for name, (count, n_rows) in second.below_limits.items():
        earlier_count, earlier_rows = added.get(name, (0, 0))
        added[name] = earlier_count + count, earlier_rows + n_rows
    return added


def _without_guesses(schema: Schema, guessed: list[str], reason: Reason = Reason.REPEATS) -> Schema:
    """With these columns set aside, whether as a guessed unit or as variables."""
    if schema.unit_is_guessed and schema.unit in guessed:
        notes = tuple(note for note in schema.notes if note.code not in ("unit_guessed", "other_units"))
        schema = replace(schema, unit=None, unit_is_guessed=False, notes=notes)
    return schema.without({name: reason for name in guessed if name != schema.unit})


def _shown(schema: Schema, role: str) -> str:
    return quoted(" × ".join(schema.columns(role))) if schema.columns(role) else Note("not_set")


def _with_lacking(schema: Schema, other: Schema) -> Schema:
    """With the other part's variables that are empty here, and its answers that nobody gave here."""
    empty = {name for name in other.variables if schema.set_aside.get(name) is Reason.EMPTY}
    given = {(answer.question, key) for answer in schema.answers.values() for key in answer.keys}
    not_given = {
        name
        for name, (question, _, separator, keys, *_) in other.answers.items()
        if separator and name not in schema.answers and question in schema.questions
        if given.isdisjoint((question, key) for key in keys)
    }
    return replace(
        schema,
        numeric=(*schema.numeric, *(name for name in other.numeric if name in empty)),
        categorical=(*schema.categorical, *(name for name in other.categorical if name in empty | not_given)),
        set_aside={name: reason for name, reason in schema.set_aside.items() if name not in empty},
    )


def narrowed_schema(schema: Schema, options: Mapping[str, Any]) -> Schema:
    """The schema of a ready summary, under the choices that can still be made."""
    for role in ROLES:
        if options.get(role) is not None and as_texts(options[role]) != schema.columns(role):
            raise DataError("role_was_fixed", role=role)
    columns = Names(schema.known)
    if late := set(columns.find_all(options.get("categorical"))) & set(schema.numeric):
        raise DataError("summarized_as_numeric", names=sorted(late))
    excluded = schema.expanded(columns.find_all(options.get("exclude")))
    reasons = dict.fromkeys(excluded, Reason.EXCLUDED)
    if schema.unit in excluded:
        schema = _without_guesses(schema, [schema.unit], Reason.EXCLUDED)
    if options.get("variables") is not None:
        summarized = Names([*schema.variables, *schema.questions], "summarized variable")
        chosen = dict.fromkeys(schema.expanded(summarized.find_all(options["variables"])))
        reasons = {name: Reason.NOT_CHOSEN for name in schema.variables if name not in chosen} | reasons
        schema = replace(schema, order=tuple(chosen))
    # Fewer parts would have other log-ratios, so only the whole composition can go.
    parts = set(schema.transform.parts)
    if parts & {*reasons, *columns.find_all(options.get("needed"))} and not parts <= set(reasons):
        raise DataError("parts_were_fixed", names=schema.transform.parts)
    return schema.without(reasons).captioned(options.get("captions"))
