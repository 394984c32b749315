"""How much of a table a page holds, shows at first, and prints."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Self

from partita.present import paper
from partita.present.document import Cells, Listing

MOST_CELLS, MOST_COLUMNS = 6000, 100
FIRST_ROWS, PRINTED_ROWS = 12, 30
"""The style sheet hides the rest."""
_FEWEST_HIDDEN = 4
_PRINTED_LINES = 120
"""Of all the blocks of one table."""


@dataclass(frozen=True)
class PageTable:
    cells: Cells

    @classmethod
    def of(cls, listing: Listing) -> Self:
        n_columns = len(listing.positions(listing.shown(MOST_CELLS, MOST_COLUMNS)))
        return cls(listing.cells(MOST_CELLS // max(n_columns, 1), MOST_COLUMNS))

    @property
    def n_rows(self) -> int:
        return len(self.cells.columns[0])

    @property
    def n_columns(self) -> int:
        return len(self.cells.headers)

    @property
    def is_folded(self) -> bool:
        return self.n_rows >= FIRST_ROWS + _FEWEST_HIDDEN

    @cached_property
    def blocks(self) -> list[list[int]]:
        """The columns that are printed together."""
        cells = self.cells
        # A table in one block is printed as it was last sorted, so any of its rows may come first.
        widths = [
            paper.column_width(heading, set(column), are_figures=are_figures)
            for heading, column, are_figures in zip(cells.headers, cells.columns, cells.are_figures, strict=True)
        ]
        n_keys = len(list(takewhile(lambda are_figures: not are_figures, cells.are_figures)))
        return paper.blocks(widths, n_keys)[: _PRINTED_LINES // max(min(self.n_rows, PRINTED_ROWS), 1)]

    @property
    def n_printed_columns(self) -> int:
        return self.blocks[-1][-1] + 1
