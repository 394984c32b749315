"""Where a result's rows came from: the `Reader` that reads them again, and reads new rows the same way."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.reader import Fit, GroupedRows, Grouping, Measured, Scorer
from partita.rows.sample import PLOTTED_ROWS, Sample, merge_samples, sample_quotas
from partita.sources.batches import groups_of, to_batch
from partita.sources.chunk import Chunk
from partita.sources.dataset import Dataset
from partita.sources.detect.inquiry import Inquiry
from partita.sources.files.options import FileOptions
from partita.sources.matrix_sources import as_matrix
from partita.sources.opening import open_source
from partita.sources.revisiting import (
    Visit,
    add_checked,
    are_fitted,
    checked_sums,
    merge_checked,
    sample_of_groups,
    sample_of_rows,
    visit_chunk,
)
from partita.sources.scoring import as_rows, bound, request_of, score, values_of
from partita.sources.source import InMemory, Request, Source
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.schema import Schema
from partita.vocabulary.transform import Transform

T = TypeVar("T")
_NAMED_ROWS = 300
# Work that makes hundreds of numbers of each row takes so many at a time.
_ROWS_OF_HEAVY_WORK = 8192


@dataclass(frozen=True)
class Origin:
    """Of this, only the user's codes for a missing value are saved or pickled."""

    source: Source | None = None
    options: FileOptions = field(default_factory=FileOptions)
    _stamps: dict[str, object] = field(default_factory=dict, init=False, compare=False)
    _added: tuple[Request, Callable[[Chunk], Chunk]] | None = field(default=None, init=False, compare=False)

    def __post_init__(self) -> None:
        if (
            self.source is not None
            and not isinstance(self.source, InMemory)
            and self.source.n_rows != len(self.source.head)
        ):
            self._stamps.update({path: _stamp(path) for path in self.source.files})

    def require_unchanged(self) -> None:
        """Other rows must not be drawn as the fitted ones."""
        if changed := [path for path, stamp in self._stamps.items() if _stamp(path) != stamp]:
            raise DataError("input_changed", path=changed[0])

    def adding(self, needed: Request, add: Callable[[Chunk], Chunk]) -> Self:
        """The same rows, with a group column that `add` computes from the `needed` ones when they are folded."""
        other = replace(self)
        vars(other).update(_stamps=self._stamps, _added=(needed, add))
        return other

    @classmethod
    def without_rows(cls, missing_values: Sequence[str] | None) -> Self:
        return cls(None, FileOptions(missing_values=missing_values))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.without_rows, (self.missing_values,)

    @property
    def missing_values(self) -> tuple[str, ...] | None:
        stated = self.options.spelling().missing_values
        return None if stated is None else tuple(sorted(stated))

    @property
    def can_reread(self) -> bool:
        return self.source is not None and self.source.repeatable

    @property
    def is_sparse(self) -> bool:
        return self.source is not None and self.source.is_sparse

    def _open(self, data: Any, transform: Transform, *, keeps_rows: bool = False) -> Source:
        return open_source(data, replace(self.options.for_model(transform), is_inherited=True, keeps_rows=keeps_rows))

    def score(self, scorer: Scorer, rows: Any) -> Any:
        if scorer.takes_matrices:
            rows = as_matrix(rows, self.options.spelling()) or rows
        keeps_rows = not self.options.is_cross_table
        return score(scorer, self._open(as_rows(rows, scorer), scorer.transform, keeps_rows=keeps_rows))

    def measure(self, fit: Fit, data: Any, work: Callable[[GroupedRows], Measured]) -> tuple["pd.Index[Any]", Measured]:
        source = self._fitted_rows(data, fit.schema)
        if source.is_remote:
            raise DataError("figure_for_every_row")

        def gathered(visits: Iterable[Visit]) -> tuple[Array, Array, Measured]:
            positions, parts, start, total, checks = [], [], 0, 0, np.zeros(())
            for visit in visits:
                positions.append(start + visit.kept)
                parts.append(visit.found.by_row)
                start, total, checks = start + visit.n_rows, total + visit.found.total, checks + visit.checks
            by_row = [np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)]
            return np.concatenate(positions), checks, Measured(by_row, total)

        positions, checks, found = Dataset(source, fit.schema).map(partial(visit_chunk, fit, work), gathered)
        if not are_fitted(fit, checks):
            raise DataError("other_rows")
        return pd.Index(positions) if source.index is None else source.index[positions], found

    def add_up(self, fit: Fit, work: Callable[[GroupedRows], Array]) -> Array | None:
        found = self._fold_again(fit.schema, partial(checked_sums, fit, work), add_checked)
        return found[1] if found is not None and are_fitted(fit, found[0]) else None

    def _fitted_rows(self, data: Any, schema: Schema) -> Source:
        """`data`, or else the fitted rows, with any labels or weights that were given beside them."""
        if data is None:
            if self.source is None:
                raise DataError("rows_needed")
            return self.source
        source = self._open(data, schema.transform)
        absent = [name for name in schema.used if name not in source.head.columns]
        if isinstance(source, InMemory) and isinstance(self.source, InMemory) and source.n_rows == self.source.n_rows:
            loose = {name: self.source.chunk.columns[name] for name in absent if name not in schema.numeric}
            source = source.holding(replace(source.chunk, columns={**source.chunk.columns, **loose}))
        source.learn_steps(schema.steps)
        Inquiry(source, is_last=True).examine(Names(source.names).find_all(schema.used), numeric=set(schema.measured))
        return source

    def fold_fitted(
        self, schema: Schema, data: Any, work: Callable[[Batch], T], merge: Callable[[Iterable[T]], T]
    ) -> T:
        if data is None:
            self.require_unchanged()
        dataset = Dataset(self._fitted_rows(data, schema), schema)
        request = replace(dataset.request, rows=min(dataset.request.rows, _ROWS_OF_HEAVY_WORK))
        return dataset.fold(partial(_on_batch, schema, work), merge, request)

    def fold_scored(
        self, scorer: Scorer, schema: Schema, work: Callable[[Batch, Array], T], merge: Callable[[Iterable[T]], T]
    ) -> T | None:
        return self._fold_again(schema, partial(_with_scores, scorer, schema, work), merge)

    def fold_groups(
        self,
        schema: Schema,
        groupings: Sequence[Grouping],
        work: Callable[[Batch, list[Array]], T],
        merge: Callable[[Iterable[T]], T],
    ) -> T | None:
        return self._fold_again(schema, partial(_in_groups, schema, groupings, work), merge)

    def _fold_again(self, schema: Schema, work: Callable[[Chunk], T], merge: Callable[[Iterable[T]], T]) -> T | None:
        if self.source is None or not self.can_reread:
            return None
        try:
            self.require_unchanged()
            if self._added is None:
                dataset = Dataset(self.source, schema)
                return dataset.fold(work, merge, dataset.undivided if self.is_sparse else None)
            (needed, add), dataset = self._added, Dataset(self.source, replace(schema, by=()))
            return dataset.fold(partial(_after, add, work), merge, dataset.request.joined(needed))
        except DataError:
            return None

    def sample_groups(self, fit: Fit, describe: Callable[[GroupedRows], Array]) -> Sample | None:
        if self.source is None or not self.can_reread:
            return None
        self.require_unchanged()
        quotas = sample_quotas(fit.counts)
        try:
            checks, sample = Dataset(self.source, fit.schema).fold(
                partial(sample_of_groups, fit, describe, quotas), partial(merge_checked, quotas)
            )
        except DataError:
            # The rows have gone since the fit, or changed beyond reading.
            return None
        return sample if are_fitted(fit, checks) else None

    def sample_rows(self, scorers: Sequence[Scorer], schema: Schema) -> pd.DataFrame | None:
        source, quotas = self.source, np.array([PLOTTED_ROWS])
        if source is None or not self.can_reread:
            return None
        self.require_unchanged()
        if source.n_rows is not None and source.n_rows <= _NAMED_ROWS:
            first, *others = (score(scorer, source, warns=False) for scorer in scorers)
            found = pd.concat([first, *(other.set_axis(first.index) for other in others)], axis=1)
            return found[first.notna().all(axis=1).to_numpy()]  # type: ignore[no-any-return]
        scorers, roles = [bound(scorer, source) for scorer in scorers], schema.without_variables()
        request = reduce(Request.joined, [*map(request_of, scorers), Request(roles.used, roles.measured)])
        work = partial(sample_of_rows, scorers, roles, quotas)
        return pd.DataFrame(Dataset(source, roles).fold(work, partial(merge_samples, quotas), request).scores)


def _after(add: Callable[[Chunk], Chunk], work: Callable[[Chunk], T], chunk: Chunk) -> T:
    return work(add(chunk))


def _stamp(path: str) -> tuple[int, int] | None:
    """What changes with a file's content. A pipe has none: it was copied when it was read."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if Path(path).is_file() else None


def _on_batch(schema: Schema, work: Callable[[Batch], T], chunk: Chunk) -> T:
    return work(to_batch(chunk, schema))


def _with_scores(scorer: Scorer, schema: Schema, work: Callable[[Batch, Array], T], chunk: Chunk) -> T:
    batch = to_batch(chunk, schema)
    return work(batch, values_of(scorer, chunk)[:, batch.kept])


def _in_groups(
    schema: Schema, groupings: Sequence[Grouping], work: Callable[[Batch, list[Array]], T], chunk: Chunk
) -> T:
    batch, places = to_batch(chunk, replace(schema, by=())), []
    for grouping in groupings:
        groups = groups_of(chunk, Schema(by=grouping.by))
        labelled = [code for code, label in enumerate(groups.labels) if label is not None]
        to = np.full(len(groups.labels), -1)
        to[labelled] = grouping.places([groups.labels[code] for code in labelled])
        places.append(to.take(groups.codes[batch.kept]))
    return work(batch, places)
