"""The groups side by side: the first table of a paper, and the banner table of a survey."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice, pairwise, product
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.independence import small_cell_notes
from partita.inference.pairwise import LOW_BASE, is_under
from partita.inference.sizes import effective_size, weight_notes
from partita.methods.description.categories import refusal_notes, used_levels
from partita.methods.requirements import lone_group_notes, require_groups
from partita.methods.result import Result, cached_table, presentation
from partita.methods.tabulation.banner import UNTESTED, Banner
from partita.methods.tabulation.lines import Block, blocks_of
from partita.methods.tabulation.quartiles import Quartiles
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.rows.labels import group_name
from partita.summary.closure import closure_notes
from partita.summary.summary import Summary
from partita.vocabulary import limits, options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Reason, Schema

TOTAL = "Total"
_SKEWED = 1


def check_table(summaries: Sequence[Summary]) -> None:
    """Before any rows are read again: refuse a table that has nothing to compare, or is too large."""
    for summary in summaries:
        require_groups(summary.groups, summary.schema)
    n_columns, first = sum(len(summary.groups) for summary in summaries), summaries[0]
    limits.TABLE_COLUMNS.check(n_columns)
    limits.TABLE_CELLS.check((n_columns + 1) * (len(first.schema.numeric) + sum(map(len, first.levels))))


@dataclass(frozen=True, eq=False, repr=False)
class Tabulation(Result):
    """The groups side by side. Five flat tables hold the figures, in the order in which they are shown."""

    _total: Summary
    """One group, of the rows that are in any column."""
    _summaries: tuple[Summary, ...]
    """One for each group column."""
    _quartiles: Quartiles
    alpha: float = 0.05
    active: tuple[str, ...] = ()
    medians: tuple[str, ...] = ()
    means: tuple[str, ...] = ()
    intervals: bool = False
    seed: int = 0

    key = "tabulate"
    exported = ("n", "groups", "variables", "numeric", "levels", "tests")

    def __post_init__(self) -> None:
        if not self.schema.variables:
            raise DataError("no_variable_to_describe", why=self.schema.why_set_aside)
        if both := sorted(set(self._named("medians")).intersection(self._named("means"))):
            raise DataError("median_and_mean", names=both)
        if parts := [name for name in self._named("medians") if name in self.schema.transform.parts]:
            raise DataError("median_of_part", names=parts)
        _ = [banner.sampling for banner in self._banners]  # A wrong name or design is refused now, not on first use.

    def _named(self, option: str) -> list[str]:
        names = Names(self.schema.known).find_all(getattr(self, option))
        if others := sorted(set(names).difference(self._total.schema.numeric)):
            raise DataError("not_numeric_variables", option=option, names=others)
        return names

    @cached_property
    def schema(self) -> Schema:
        total = self._total
        counts = np.broadcast_to(total.moments.available.tally.count[0], len(total.schema.numeric))
        empty = [*compress(total.schema.numeric, counts == 0)]
        empty += [name for name, levels in used_levels(total, with_missing=False).items() if not levels]
        return total.schema.without(dict.fromkeys(empty, Reason.EMPTY))

    @property
    def n(self) -> int:
        return self._total.n

    @cached_property
    def _blocks(self) -> list[Block]:
        categorical = set(self.schema.categorical)
        return blocks_of(self._total, [name for name in self.schema.in_order if name in categorical])

    @cached_property
    def _spans(self) -> list[slice]:
        """The columns of the total, and of each group column."""
        edges = np.cumsum([0, 1, *(len(summary.groups) for summary in self._summaries)]).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @cached_property
    def _banners(self) -> list[Banner]:
        """The total comes first."""
        active = set(self.schema.expanded(Names(self._total.schema.known).find_all(self.active)))
        values, errors = self._quartiles.values, self._quartiles.errors
        return [
            Banner(summary, self._blocks, Quartiles(values[span], errors[span]), active, self.alpha, self.seed)
            for summary, span in zip((self._total, *self._summaries), self._spans, strict=True)
        ]

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        total, *banners = self._banners
        notes = [*super().notes, *note_on("built_the_groups", (x for x in self.schema.in_order if x in total.active))]
        for banner in banners:
            tests = {name: test for name, test in banner.categories.tests.items() if name not in banner.active}
            notes += [*small_cell_notes(tests), *lone_group_notes(banner.summary.groups, banner.summary.sizes.count)]
        notes += [*refusal_notes(self._total), *weight_notes(self.schema, self._total.sizes)]
        notes += closure_notes(self._total, self.schema.numeric)
        notes += [note for note in total.sampling.notes if note.code == "design"]
        notes += [note for banner in banners for note in banner.sampling.notes if note.code != "design"]
        uncompared = (banner.summary.schema.by_name for banner in banners if not banner.can_compare)
        notes += note_on("too_many_for_letters", uncompared)
        is_present = np.vstack([banner.numeric["n"] > 0 for banner in self._banners])
        return tuple(dict.fromkeys([*notes, *self._quartiles.notes(self._total.schema.numeric, is_present)]))

    @cached_table
    def groups(self) -> pd.DataFrame:
        """A line for each column of the table, the total first."""
        sizes = [banner.summary.sizes for banner in self._banners]
        by = [None, *(summary.schema.by_name for summary in self._summaries for _ in summary.groups)]
        names = [TOTAL, *(group_name(group) for summary in self._summaries for group in summary.groups)]
        letters = (*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2)))
        effective = np.concatenate([effective_size(one) for one in sizes])
        columns = {
            "by": pd.Series(by, dtype=object),
            "group": pd.Series(names, dtype=object),
            "letter": ["", *islice(letters, len(names) - 1)],
            "n": np.concatenate([one.count for one in sizes]).astype(np.int64),
            "weighted_n": np.concatenate([one.weight for one in sizes]),
            "effective_n": effective,
            "is_low": is_under(effective, LOW_BASE),
        }
        return pd.DataFrame(columns)

    @cached_property
    def _by_median(self) -> Array:
        """For each numeric variable of the summary, whether its medians are shown."""
        total, first = self._banners[0].numeric, self._banners[1].estimates.sides
        size = np.where((first.count > 2) & (first.variance > 0), first.size, 0)
        skewness = ratio((size * np.nan_to_num(first.skewness)).sum(axis=0), size.sum(axis=0), 0.0)
        is_skewed = np.abs(skewness) > np.maximum(_SKEWED, 2 * np.sqrt(ratio(6, size.sum(axis=0), np.inf)))
        n, mean, sd, q1, q3 = (total[name][0] for name in ("n", "mean", "sd", "q1", "q3"))
        # Quartiles say next to nothing where they coincide, or where they are the only two values.
        has_two_values = np.isclose(sd**2 * (n - 1), (mean - q1) * (q3 - mean) * n, rtol=1e-6, atol=0)
        names = self._total.schema.numeric
        wanted = np.isin(names, self._named("medians")) | (is_skewed & (q1 < q3) & ~has_two_values)
        is_known = [~np.isnan(banner.numeric["median"]) | (banner.numeric["n"] == 0) for banner in self._banners]
        return np.asarray(
            wanted
            & ~np.isin(names, [*self._named("means"), *self.schema.transform.parts])
            & np.vstack(is_known).all(axis=0)
        )

    @cached_table
    def variables(self) -> pd.DataFrame:
        """A line for each block of the table, and how it is `shown`: by its mean, median, levels or one answer."""
        names, answers = self.schema.in_order, self.schema.answers
        shown = dict(zip(self._total.schema.numeric, np.where(self._by_median, "median", "mean").tolist(), strict=True))
        shown |= dict.fromkeys(answers, "answer")
        questions = pd.Series([answers[name].question if name in answers else None for name in names], dtype=object)
        return pd.DataFrame(
            {"variable": names, "shown": [shown.get(x, "levels") for x in names], "question": questions}
        )

    @cached_table
    def numeric(self) -> pd.DataFrame:
        """Each numeric variable in each column. `letters` names the columns that a cell is clearly above."""
        position = {name: j for j, name in enumerate(self._total.schema.numeric)}
        names = [name for name in self.schema.in_order if name in position]
        each = [banner.in_original_units for banner in self._banners]
        figures = self._joined(each, lambda banner: banner.means_above(self._by_median))
        lines = np.array([position[name] for name in names], dtype=np.intp)
        return self._flat({"variable": pd.Index(names, dtype=str)}, {name: x[:, lines] for name, x in figures.items()})

    @cached_table
    def levels(self) -> pd.DataFrame:
        """Each level, top box and kind of missing answer in each column."""
        lines = self._banners[0].lines.shown
        kinds = {"variable": str, "level": object, "kind": str}
        keys = {name: pd.Index([getattr(x, name) for x in lines], dtype=kind) for name, kind in kinds.items()}
        return self._flat(keys, self._joined([banner.levels for banner in self._banners], Banner.shares_above))

    @cached_table
    def tests(self) -> pd.DataFrame:
        """Do the groups of each group column differ on the variable? `p_verdict` is the p-value to trust."""
        numeric = set(self.schema.numeric)
        lines = [
            {"by": banner.summary.schema.by_name, "variable": name, **UNTESTED}
            | {"effect": "eta2" if name in numeric else "cramers_v", **banner.tests.get(name, {})}
            for banner in self._banners[1:]
            for name in self.schema.in_order
        ]
        return pd.DataFrame(lines, columns=["by", "variable", *UNTESTED, "effect", "effect_size", "smd"])

    @cached_table
    def table(self) -> pd.DataFrame:
        """The table as it is printed, as text."""
        return pd.DataFrame(presentation().table(self))

    @public
    def to_markdown(self, path: options.AlsoTo = None, *, title: options.Title = None) -> str:
        """The table in Markdown, with its footnotes.

        Example:
            >>> pt.tabulate(pt.datasets.iris(), by="Species").to_markdown(title="Irises").splitlines()[0]
            '**Irises**'
        """
        return str(presentation().to_markdown(self, path, title))

    @public
    def to_latex(self, path: options.AlsoTo = None, *, title: options.Title = None) -> str:
        """The table in LaTeX, to be included in a document. Its first line names the packages that it needs.

        Example:
            >>> latex = pt.tabulate(pt.datasets.iris(), by="Species").to_latex("irises.tex")
        """
        return str(presentation().to_latex(self, path, title))

    def _joined(self, each: Sequence[Mapping[str, Array]], above: Callable[[Banner], Array]) -> dict[str, Array]:
        """The figures of all banners as columns × lines, with their letters."""
        figures = {name: np.vstack([one[name] for one in each]) for name in each[0]}
        is_low, names = figures.pop("is_low"), self.groups["letter"].to_numpy()
        letters, gap = np.full(is_low.shape, "", dtype=object), " " if len(names[-1]) > 1 else ""
        for banner, span in zip(self._banners[1:], self._spans[1:], strict=True):
            if letters.size and banner.can_compare:
                found = above(banner)
                for group, line in np.argwhere(found.any(axis=2)):
                    letters[span][group, line] = gap.join(names[span][found[group, line]])
        return figures | {"letters": letters, "is_low": is_low}

    def _flat(self, keys: "Mapping[str, pd.Index[Any]]", figures: Mapping[str, Array]) -> pd.DataFrame:
        """Line after line, each from the total to the last column."""
        groups, n_lines = self.groups, len(keys["variable"])
        by, group = (pd.Series(np.tile(groups[name].to_numpy(), n_lines), dtype=object) for name in ("by", "group"))
        lines = {name: pd.Series(key.repeat(len(groups)), dtype=key.dtype) for name, key in keys.items()}
        return pd.DataFrame({"by": by, **lines, "group": group, **{name: x.T.ravel() for name, x in figures.items()}})
