"""Which columns of an experiment are factors and which are covariates, and the summary of its cells."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from partita.api.summaries import grouped, require_by, with_variables
from partita.methods.means import formula
from partita.methods.means.levels import names_an_amount
from partita.rows.batch import unite
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.detect.identifiers import PLAIN_ID
from partita.sources.detect.special import ColumnFinder, special_roles, with_questions
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.sources.origin import Origin
from partita.sources.source import Source
from partita.summary.parts.part import Needs
from partita.summary.parts.slopes import SlopeSums
from partita.summary.summary import Summary, combined
from partita.summary.tidy import tidied
from partita.vocabulary.names import as_texts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import ROLES, Reason

# A column with more values than this is no set of doses.
_MOST_DOSES = 20


class Cells(NamedTuple):
    summary: Summary
    origin: Origin
    covariates: tuple[str, ...]
    by: tuple[str, ...]
    """The factors that make the groups, without those that were only added for the model."""

    def of_groups(self, needs: Needs) -> Summary:
        """The summary that the methods without a model read."""
        summary = self.summary.without_part(SlopeSums)
        schema, places = summary.schema, [summary.schema.by.index(name) for name in self.by]
        if self.by == schema.by:
            return summary
        schema = replace(schema, by=self.by).without({x: Reason.IN_THE_MODEL for x in schema.by if x not in self.by})
        if summary.ungrouped and self.origin.source and self.origin.can_reread:
            # A row that lacks only its block is in no cell, but it is in a group.
            schema = replace(schema, notes=tuple(note for note in schema.notes if note.code != "rows_without_group"))
            return tidied(Dataset(self.origin.source, schema).summarize(needs), keep_totals=True)
        labels = [tuple(cell[j] for j in places) if len(places) > 1 else cell[places[0]] for cell in summary.groups]
        return tidied(replace(combined([summary], unite([labels])), schema=schema), keep_totals=True)


def cells_of(
    data: Any,
    by: Any,
    terms: str | None,
    covariates: Any,
    options: Mapping[str, Any],
    needs: Needs,
    keep_totals: bool,
) -> Cells:
    """The cells cross the columns of `by`, the other factors of the terms, and the covariates that are labels."""
    covariates, groups = as_texts(covariates), tuple[str, ...]()
    numbers, notes = covariates, list[Note]()
    if terms is None:
        require_by(data, by)
    if isinstance(data, Summary):
        numbers = tuple(name for name in covariates if name not in data.schema.by)
    elif terms is not None or covariates:
        data = open_source(data, FileOptions.of(options))
        data, options, by, groups, covariates, numbers, notes = design_of(data, by, terms, covariates, options)
    if numbers:
        needs = (*needs, partial(SlopeSums.of, covariates=numbers))
    summary, origin = grouped(data, by, with_variables(options, numbers or None), needs, keep_totals)
    summary = replace(summary, schema=summary.schema.noting(*notes)) if notes else summary
    return Cells(summary, origin, covariates, groups or summary.schema.by)


class Design(NamedTuple):
    source: Source
    options: Mapping[str, Any]
    """With a column's name in place of any values that were given for each row."""
    by: list[str]
    """All the factors."""
    groups: tuple[str, ...]
    covariates: tuple[str, ...]
    numbers: tuple[str, ...]
    """The covariates that are no factors."""
    notes: list[Note]


def design_of(data: Source, by: Any, terms: str | None, covariates: Any, options: Mapping[str, Any]) -> Design:
    data, special = special_roles(data, with_questions(data, options.get("multiple")), {**options, "by": by})
    finder = ColumnFinder(data)
    options = {**options, **{x: special.columns(x)[0] for x in ROLES if x != "by" and options.get(x) is not None}}
    stated = [tuple(map(finder.find, term)) for term in formula.parse(terms)] if terms is not None else []
    covariates = tuple(finder.find_all(covariates))
    others = [name for name in formula.columns_of(stated) if name not in (*special.by, *covariates)]
    numeric = _numeric(data, [name for name in (*covariates, *others) if name not in special.by], options)
    forced = finder.find_all(options.get("numeric"))
    measured = [name for name in others if name in numeric and (name in forced or _is_measurement(data, name))]
    blocks = [name for name in covariates if name in numeric and name not in forced and _numbers_blocks(data, name)]
    covariates, notes = (*covariates, *measured), note_on("taken_as_covariate", measured)
    notes += note_on("taken_as_factor", (name for name in others if name in numeric and name not in measured))
    notes += note_on("taken_as_block", blocks)
    numbers = tuple(name for name in covariates if name in numeric and name not in blocks)
    by = list(dict.fromkeys(name for name in (*special.by, *others, *covariates) if name not in numbers))
    widest = max(reversed([[x for x in term if x in by] for term in stated]), key=len, default=())
    groups = special.by or tuple(name for name in by if name in widest)
    return Design(data, options, by, groups, covariates, numbers, notes)


def _numeric(source: Source, names: list[str], options: Mapping[str, Any]) -> set[str]:
    """Those of these columns that are not read as labels."""
    if not names:
        return set()
    finder = ColumnFinder(source)
    kinds = {kind: [x for x in finder.find_all(options.get(kind)) if x in names] for kind in ("categorical", "numeric")}
    labels = on_dataset(
        source, {"variables": names, "needed": names, **kinds}, lambda dataset: dataset.schema.categorical
    )
    return set(names) - set(labels)


def _numbers_blocks(source: Source, name: str) -> bool:
    values = source.head.numbers(name)
    return formula.names_a_block(name) and not (values[np.isfinite(values)] % 1).any()


def _is_measurement(source: Source, name: str) -> bool:
    """It has many values. Whole ones are still codes if they count from 0 or 1, or recur evenly, or are so named."""
    values = source.head.numbers(name)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) <= min(_MOST_DOSES, len(values) / 2) or not len(distinct):
        return False
    if (distinct % 1).any():
        return True
    are_counted = distinct[0] in (0, 1) and distinct[-1] < 1.25 * len(distinct) and not names_an_amount(name)
    are_even = np.bincount(counts)[2:].max(initial=0) >= 0.75 * len(distinct)
    return not (are_counted or are_even or formula.names_a_block(name) or PLAIN_ID.fullmatch(name))
