"""The table of the groups side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from partita.api.summaries import narrowed, require_by, tidy_groups, watching_for_parts
from partita.methods.description.description import Description
from partita.methods.tabulation.quartiles import Quartiles
from partita.methods.tabulation.tabulation import Tabulation, check_table
from partita.rows.batch import unite
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_wide
from partita.sources.origin import Origin
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import Summary, as_one_group, combined
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_texts
from partita.vocabulary.notes import Note

_Columns = tuple[Summary, tuple[Summary, ...]]
"""The total, and a summary for each group column."""


@public
def tabulate(
    data: o.Data,
    by: o.Banner = None,
    *,
    medians: o.Medians = None,
    means: o.Means = None,
    intervals: o.Intervals = False,
    active: o.Active = None,
    alpha: o.Alpha = 0.05,
    seed: o.Seed = 0,
    keep_totals: o.KeepTotals = False,
    **options: Unpack[o.GroupOptions],
) -> Tabulation:
    """Set the groups side by side: the first table of a paper, or the banner table of a survey.

    Example:
        >>> numeric = pt.tabulate(pt.datasets.penguins(), by="species").numeric
        >>> numeric.query("variable == 'body_mass_g'")[["group", "median", "letters"]].to_numpy().tolist()
        [['Total', 4050.0, ''], ['Adelie', 3700.0, ''], ['Chinstrap', 3700.0, ''], ['Gentoo', 5000.0, 'AB']]
    """
    require_by(data, by)
    (total, banners), origin = _summarized(data, {**options, "by": by}, keep_totals)
    check_table(banners)
    shown = as_texts(medians), as_texts(means), intervals
    return Tabulation(
        total, banners, Quartiles.of(total, banners, origin, alpha), alpha, as_texts(active), *shown, seed
    )


def _summarized(data: Any, options: Mapping[str, Any], keep_totals: bool) -> tuple[_Columns, Origin]:
    if isinstance(data, Summary):
        return _tidy(_uncrossed(narrowed(data, options)), keep_totals), Origin()
    reading = FileOptions.of(options)

    def columns_of(dataset: Dataset) -> tuple[_Columns, Origin]:
        needs = watching_for_parts(dataset, [need for need in Description.needs if need != Zeros.from_bins])
        is_banner = len(dataset.schema.by) > 1
        summaries = dataset.summarize_side_by_side(needs) if is_banner else [dataset.summarize(needs)]
        return _tidy(summaries, keep_totals), Origin(dataset.source, reading)

    return on_dataset(open_wide(data, reading), {**options, "guesses_unit": True, "takes_wide": True}, columns_of)


def _uncrossed(summary: Summary) -> list[Summary]:
    """A summary of crossed groups as its total, and then by each group column."""
    schema = summary.schema
    if len(schema.by) == 1 or not summary.groups:
        return [summary]
    margins = (combined([summary], unite([labels])) for labels in zip(*summary.groups, strict=True))
    named = (replace(one, schema=replace(schema, by=(name,))) for name, one in zip(schema.by, margins, strict=True))
    return [replace(as_one_group(summary), schema=schema.noting(*_crossing_notes(summary)), ungrouped=0), *named]


def _crossing_notes(summary: Summary) -> list[Note]:
    count, by = summary.ungrouped, summary.schema.by_name
    return [Note("rows_without_group", count=count, by=by)] if count else []


def _tidy(summaries: Sequence[Summary], keep_totals: bool) -> _Columns:
    """From one summary in groups; or from the total and several."""
    whole, *parts = summaries
    if not parts:
        banner = tidy_groups(whole, keep_totals)
        return as_one_group(banner), (banner,)
    banners = tuple(tidy_groups(_with_levels_of(whole, part), keep_totals) for part in parts)
    total = tidy_groups(whole, keep_totals)
    notes = [Note("rows_outside_banners", count=whole.ungrouped, names=whole.schema.by)] if whole.ungrouped else []
    for part, banner in zip(parts, banners, strict=True):
        (by,) = part.schema.by
        if sums := [x for x in banner.schema.notes if x.code in ("group_of_totals", "sums_dropped")]:
            raise DataError("banner_has_totals", by=by, groups=sums[0].parameters["names"])
        # The total has said all that there is to say of the variables.
        notes += [note for note in banner.schema.notes if note.parameters.get("name") == by]
        if lacking := total.n - banner.n:
            notes.append(Note("rows_outside_banner", by=by, count=lacking))
    own = tuple(x for x in total.schema.notes if x.code != "rows_without_group" or not whole.ungrouped)
    return replace(total, schema=replace(total.schema, notes=own).noting(*notes)), banners


def _with_levels_of(whole: Summary, part: Summary) -> Summary:
    """So that both are tidied alike, even where the part lacks some level."""
    united = (unite([all_levels, own]) for all_levels, own in zip(whole.levels, part.levels, strict=True))
    levels = [(labels, places[1:]) for labels, places in united]
    return combined([part], (part.groups, [np.arange(len(part.groups))]), levels)
