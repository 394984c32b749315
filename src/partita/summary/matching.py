"""Bringing two summaries made apart to one schema, or naming why they cannot be added."""

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from partita.summary.moments import Moments
from partita.summary.tally import Tally
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import EMPTY, Schema

if TYPE_CHECKING:
    from partita.summary.summary import Summary

S = TypeVar("S", bound="Summary")


def matched(first: S, second: S) -> list[S]:
    first, second = _with_empty(first, second.schema), _with_empty(second, first.schema)
    schema = _common_schema(first.schema, second.schema)
    for one, another in [(first, second), (second, first)]:
        if one.schema.typed_as_text and (words := _text_labels(one) & set(another.schema.missing_words)):
            raise DataError(
                f"These summaries do not match: {named(sorted(words))} is a label in one and a missing "
                "value in the "
                "other. Make both with the same `missing_values`."
            )
    return [first.restricted(schema), second.restricted(schema)]


def _text_labels(summary: "Summary") -> set[str]:
    groups = chain.from_iterable(summary.groups) if len(summary.schema.by) > 1 else summary.groups
    return {label.strip() for label in chain(groups, *(one.labels for one in summary.levels)) if isinstance(label, str)}


def _with_empty(summary: S, other: Schema) -> S:
    """With the numeric variables that were set aside here for being empty, and that the other part has."""
    empty = [name for name in other.numeric if summary.schema.set_aside.get(name) == EMPTY]
    if not empty:
        return summary
    set_aside = {name: reason for name, reason in summary.schema.set_aside.items() if name not in empty}
    schema, old = (
        replace(summary.schema, numeric=(*summary.schema.numeric, *empty), set_aside=set_aside),
        summary.available,
    )
    layers = np.broadcast_to(old.tally.layers, (len(old.tally.layers), *old.origin.shape))
    layers, origin, offset, squares = (
        np.concatenate([array, np.zeros((*array.shape[:-1], len(empty)))], axis=-1)
        for array in (layers, old.origin, old.offset, old.squares)
    )
    # No row is complete any more.
    n_groups, width = origin.shape
    stacked = (n_groups,) * (summary.complete.by_group is not None)
    nothing = Moments(
        Tally(0 * layers[..., :1]), 0 * origin, 0 * origin, 0 * origin, np.zeros((*stacked, width, width))
    )
    burt = summary.burt and summary.burt.without_complete_rows(width)
    return replace(
        summary, schema=schema, complete=nothing, incomplete=Moments(Tally(layers), origin, offset, squares), burt=burt
    )


def _common_schema(first: Schema, second: Schema) -> Schema:
    differences = [
        f"`{role}` is {ours!r} in the first and {theirs!r} in the second"
        for role, ours, theirs in [
            ("by", first.by_name, second.by_name),
            ("weights", first.weights, second.weights),
            ("frequency", first.frequency, second.frequency),
        ]
        if ours != theirs
    ]
    for role in ("numeric", "categorical"):
        for side, one, other in [("first", first, second), ("second", second, first)]:
            if extra := sorted(set(getattr(one, role)) - set(getattr(other, role))):
                differences.append(f"only the {side} has {named(extra)} as {role}")
    if differences:
        raise DataError(
            f"These summaries do not match: {'; '.join(differences)}. "
            "Make both with the same `by`, `variables`, `categorical` and weights."
        )
    orders = {
        name: tuple(dict.fromkeys((*first.orders.get(name, ()), *second.orders.get(name, ()))))
        for name in {**first.orders, **second.orders}
    }
    merged = replace(
        first,
        set_aside={**second.set_aside, **first.set_aside},
        orders=orders,
        missing_words=tuple(sorted({*first.missing_words, *second.missing_words})),
        declared=tuple(dict.fromkeys((*first.declared, *second.declared))),
        files=(*first.files, *second.files),
        typed_as_text=first.typed_as_text or second.typed_as_text,
    )
    return merged.noting(*second.notes)
