"""The test of groups on the distances between their rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, Unpack

import numpy as np
import pandas as pd

from partita.api.summaries import require_by
from partita.inference.permanova import Trial
from partita.methods.distances.measures import (
    ON_AMOUNTS,
    ON_PRESENCE,
    PRECOMPUTED,
    distance_named,
    gram_of,
    refuse_undefined,
    variances,
)
from partita.methods.distances.permanova import PermanovaResult
from partita.methods.distances.ready import check_distances, distance_keys, look_like_distances
from partita.methods.distances.space import Space
from partita.methods.distances.strays import stray_columns
from partita.methods.requirements import require_groups
from partita.numerics.gram import is_sparse
from partita.rows.held import have_equal_weights, settled_order, value_keys
from partita.rows.labels import group_name
from partita.rows.reader import GroupedRows
from partita.sources.dataset import on_dataset
from partita.sources.files.options import FileOptions
from partita.sources.held_rows import HeldRows, read_booleans_as_numbers
from partita.sources.matrices import as_square, held_matrix, is_bare
from partita.sources.opening import open_wide
from partita.sources.origin import Origin
from partita.summary.summary import Summary
from partita.vocabulary import limits
from partita.vocabulary import options as o
from partita.vocabulary.checking import public, refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Reason, Schema

# A variable with this share of the squared distances leaves the others next to no say.
_DOMINANT = 0.8


@public
def permanova(
    data: o.Measured,
    by: o.By = None,
    distance: o.Distance = "euclidean",
    *,
    permutations: o.Permutations = 999,
    alpha: o.Alpha = 0.05,
    seed: o.Seed = 0,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.PermutedOptions],
) -> PermanovaResult:
    """Test whether the groups lie apart, by any distance between the rows. The variables may outnumber the rows.

    Example:
        >>> result = pt.permanova(pt.datasets.pottery(), by="Site", distance="braycurtis")
        >>> round(result.r2, 2), result.p_value, result.differs
        (0.89, 0.001, True)
    """
    if isinstance(data, Summary):
        raise DataError("distances_need_rows")
    require_by(data, by)
    distance = distance_named(distance)
    held = _held(data, {**options, "by": by}, distance, keep_totals)
    held = _with_distances(held) if distance == PRECOMPUTED else _measurements(_complete(held), options, keep_totals)
    held = _with_used_groups(held)
    rows, schema = held.rows, held.schema
    limits.DISTANCE_PERMUTATIONS.check(max(round(rows.frequency.sum()), 100) ** 2 * permutations)

    is_ready = distance == PRECOMPUTED
    order = settled_order(rows, distance_keys(rows.values, rows.groups) if is_ready else value_keys(rows.values))
    trial = _trial(rows._replace(values=rows.groups).among(order), schema, permutations, seed)
    if distance in (*ON_PRESENCE, *ON_AMOUNTS) and schema.transform.names:
        raise DataError("distance_of_logs", distance=distance)
    refuse_undefined(rows.values, distance, schema.numeric, held.where)
    values = rows.values[np.ix_(order, order)] if is_ready else rows.values[order]
    gram = gram_of(values, distance, lambda row: held.where(order[row]))
    space = Space(gram, trial, alpha, held.labels, np.unique(order, return_index=True)[1])
    schema = schema.noting(*_dominance_notes(values, schema)) if distance == "euclidean" else schema
    chosen = distance, alpha, permutations, seed
    return PermanovaResult(schema, held.groups, np.bincount(trial.groups), space, *chosen, _reader=Origin())


def _held(data: Any, options: Mapping[str, Any], distance: str, keep_totals: bool) -> HeldRows:
    matrix, index = as_square(data) if distance == PRECOMPUTED else (data, None)
    if distance == PRECOMPUTED:
        if is_sparse(matrix):
            raise DataError("wrong_kind", option="data", expected="a dense table of distances", got="a sparse matrix")
        refuse_unused(options, ["scale", "zero_as", "below_limit"], "ready_distances")
    if is_bare(matrix, options):
        return held_matrix(matrix, options, index)
    source = open_wide(data if isinstance(data, pd.DataFrame) else matrix, FileOptions.of(options))
    if distance in ON_PRESENCE:
        read_booleans_as_numbers(source, options["by"])
    options = {**options, "takes_labels": False, "guesses_unit": True, "takes_wide": True}
    held = on_dataset(source, options, partial(HeldRows.of, keep_totals=keep_totals))
    if distance not in (*ON_PRESENCE, *ON_AMOUNTS, PRECOMPUTED) and not held.schema.transform.names:
        return held
    # Here a few whole values are counts, and not codes.
    notes = tuple(note for note in held.schema.notes if note.code != "may_be_codes")
    return replace(held, schema=replace(held.schema, notes=notes))


def _with_distances(held: HeldRows) -> HeldRows:
    """With a column for each of its rows, and no variable."""
    values, n_rows = held.rows.values, len(held.citations)
    if values.shape[1] != n_rows:
        raise DataError("distances_not_square", rows=n_rows, columns=values.shape[1])
    names, labels = pd.Index(held.schema.numeric), held.labels.astype(str)
    is_labelled = held.index is not None and labels.is_unique and labels.isin(names).all()
    columns = names.get_indexer(labels) if is_labelled else held.positions
    values = values if np.array_equal(columns, np.arange(n_rows)) else values[:, columns]
    check_distances(values, held.where)
    return held.with_values(values, numeric=(), order=())


def _complete(held: HeldRows) -> HeldRows:
    """Without the columns that have no value, and then without the rows that have a gap."""
    values, schema, frequency = held.rows.values, held.schema, held.rows.frequency
    if not schema.numeric:
        raise DataError("no_numeric_variable", why="")
    if np.isfinite(values.data if is_sparse(values) else values).all():
        return held
    if (is_infinite := (abs(values) == np.inf).sum(axis=0) > 0).any():
        raise DataError("infinite_value", name=schema.numeric[is_infinite.argmax()])
    is_gap = values != values  # Only NaN differs from itself, and this keeps a sparse matrix sparse.
    gaps = frequency @ is_gap
    is_empty = gaps == frequency.sum()
    gaps, is_complete = gaps * ~is_empty, is_gap @ (1.0 - is_empty) == 0
    worst = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    columns = [Note("column_with_count", name=schema.numeric[j], count=gaps[j]) for j in worst]
    schema = schema.without(dict.fromkeys(compress(schema.numeric, is_empty), Reason.EMPTY))
    if not schema.numeric:
        raise DataError("no_numeric_variable", why=schema.why_set_aside)
    if not is_complete.any():
        raise DataError("no_complete_row", columns=columns)
    if columns:
        counts = {"count": round(frequency[~is_complete].sum()), "total": round(frequency.sum())}
        schema = schema.noting(Note("rows_dropped", **counts, columns=columns))
    return replace(held.with_values(values[:, np.flatnonzero(~is_empty)]), schema=schema).among(is_complete)


def _measurements(held: HeldRows, options: Mapping[str, Any], keep_totals: bool) -> HeldRows:
    """Without the columns that measure nothing, unless the user has named them."""
    values, schema = held.rows.values, held.schema
    if look_like_distances(values):
        raise DataError("look_like_distances")
    named = {*map(str, as_list(options.get("variables"))), *map(str, as_list(options.get("numeric")))}
    strays = stray_columns(values, schema.numeric, keep_totals=keep_totals or bool(schema.transform.names))
    if not (strays := {name: reason for name, reason in strays.items() if name not in named}):
        return held
    kept = [j for j, name in enumerate(schema.numeric) if name not in strays]
    return replace(held.with_values(values[:, kept]), schema=schema.without(strays))


def _with_used_groups(held: HeldRows) -> HeldRows:
    require_groups(held.groups, held.schema)
    used, codes = np.unique(held.rows.groups, return_inverse=True)
    groups = tuple(held.groups[k] for k in used)
    require_groups(groups, held.schema, "one_complete_group")
    limits.DISTANT_GROUPS.check(len(groups))
    lost = note_on("groups_without_rows", (group_name(group) for group in held.groups if group not in groups))
    return replace(held, schema=held.schema.noting(*lost), groups=groups, rows=held.rows._replace(groups=codes))


def _trial(rows: GroupedRows, schema: Schema, permutations: int, seed: int) -> Trial:
    if not have_equal_weights(rows):
        raise DataError("distances_with_weights")
    if (trial := Trial.of(rows, permutations, seed)) is None:
        raise DataError("distances_with_design", name=schema.unit or schema.strata)
    if (len(trial.groups) if trial.units is None else trial.units.max() + 1) == trial.groups.max() + 1:
        raise DataError("no_spread_to_compare", item="row" if trial.units is None else "unit")
    return trial


def _dominance_notes(values: Any, schema: Schema) -> list[Note]:
    shares = (spreads := variances(values)) / spreads.sum()
    if np.count_nonzero(shares) < 2 or shares.max() < _DOMINANT:
        return []
    return [Note("one_variable_dominates", name=schema.numeric[shares.argmax()])]
