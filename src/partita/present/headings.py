"""What stands along the top and down the side of a table: partita's own names as words, the data's as captions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import pandas as pd

from partita.present.formats import plain
from partita.present.wording import Wording

_WORDS = {
    "above_average": "Above the average",
    "active": "Built the groups",
    "bartlett": "Bartlett's test",
    "benzecri_share": "Share (Benzécri)",
    "box_m": "Box's M test",
    "chi2": "χ²",
    "corrected_v": "Corrected V",
    "cos2": "Quality (cos²)",
    "cramers_v": "Cramér's V",
    "df": "df",
    "df1": "df (effect)",
    "df2": "df (error)",
    "eta2": "Variance explained (η²)",
    "f": "F",
    "geometric_sd": "Geometric SD (a factor)",
    "gg_epsilon": "ε (Greenhouse–Geisser)",
    "greenacre_share": "Share (Greenacre)",
    "has_structure": "Clusters are real",
    "hf_epsilon": "ε (Huynh–Feldt)",
    "high": "Upper limit",
    "hotelling_lawley": "Hotelling–Lawley trace",
    "is_band": "Rows follow a band",
    "johansen": "Johansen's test",
    "k": "Clusters",
    "log10_p": "log₁₀ p",
    "low": "Lower limit",
    "manova": "MANOVA",
    "mauchly": "Mauchly's W",
    "n": "n",
    "n_variables": "Number of variables",
    "nonzero_share": "Not zero",
    "null_within_share": "Within slices of one cloud",
    "other": "Other group",
    "p_adjusted": "p (adjusted)",
    "p_gg": "p (Greenhouse–Geisser)",
    "p_hf": "p (Huynh–Feldt)",
    "p_monte_carlo": "p (simulated)",
    "p_value": "p (textbook)",
    "p_verdict": "p (verdict)",
    "partial_wilks": "Partial Wilks' Λ",
    "pillai": "Pillai's trace",
    "r2": "R²",
    "rest_nonzero_share": "Not zero in the rest",
    "roy": "Roy's largest root",
    "sd": "Standard deviation",
    "se": "Standard error",
    "v_test": "Test value (v)",
    "wilks": "Wilks' Λ",
    "within_share": "Inertia within",
}
"""Any other name only needs its spaces and a capital."""
_OF_AN_AXIS = re.compile(r"(contribution|cos2)_(\d+)")
_AXIS = re.compile(r"axis_\d+")


def in_words(name: str) -> str:
    """One of partita's own names, for a reader who will never type it."""
    if found := _OF_AN_AXIS.fullmatch(name):
        return f"{in_words(found[1])}, axis {found[2]}"
    return _WORDS.get(name) or name[:1].upper() + name[1:].replace("_", " ")


class Holds(Enum):
    """What some labels are. The same text may be any of these, and each reads differently."""

    OWN_NAMES = auto()
    """Statistics, tests and axes."""
    COLUMNS = auto()
    """The data's columns, alone or as in ``variable=level`` and ``a:b``."""
    VALUES = auto()
    """Groups, levels and the names of rows."""


@dataclass(frozen=True)
class Headings:
    wording: Wording
    words: bool
    """Otherwise partita's own names stay as users type them."""

    def label(self, label: object, holds: Holds) -> str:
        if holds is Holds.COLUMNS:
            return plain(self._captioned(str(label)))
        return plain(in_words(str(label)) if holds is Holds.OWN_NAMES and self.words else label)

    def columns(self, labels: Iterable[object]) -> list[str]:
        return self.labels(labels, Holds.COLUMNS)

    def labels(self, labels: Iterable[object], holds: Holds) -> list[str]:
        return [self.label(label, holds) for label in labels]

    def across(self, columns: "pd.Index[Any]") -> list[str]:
        """The headings of a table whose columns are not statistics."""
        if self._are_axes(columns):
            return self.labels(columns, Holds.OWN_NAMES)
        if not (columns.name is None or self._are_variables(columns)):
            return self.labels(columns, Holds.VALUES)
        # A table of means begins with the number of rows, and a variable may be called n as well.
        has_counts = list(columns).count("n") > 1
        return ["n"] * has_counts + self.labels(columns[int(has_counts) :], Holds.COLUMNS)

    def down(self, index: "pd.Index[Any]", holds: Holds | None, *, has_statistics: bool) -> tuple[str, list[str]]:
        """The heading of the row labels, and the labels. Unless `holds` says what they are, their name does."""
        name = str(index.name or "")
        is_own_name = holds is None and (has_statistics or self._are_variables(index) or not self._is_column(name))
        if holds is None:
            by_name = {"variable": Holds.COLUMNS, "effect": Holds.COLUMNS, "test": Holds.OWN_NAMES}
            holds = by_name.get(name, Holds.VALUES) if is_own_name else Holds.VALUES
            holds = Holds.OWN_NAMES if self._are_axes(index) else holds
        if is_own_name and (has_statistics or name in ("variable", "contrast", "true")):
            return self.label(name, Holds.OWN_NAMES), self.labels(index, holds)
        heading = self.wording.by() if name and name == self.wording.schema.by_name else self.wording.variable(name)
        return heading, self.labels(index, holds)

    @cached_property
    def _columns(self) -> set[str]:
        schema = self.wording.schema
        return {*schema.known, *schema.captions}

    def _is_column(self, name: str) -> bool:
        return name in self._columns or name == self.wording.schema.by_name

    def _are_axes(self, labels: "pd.Index[Any]") -> bool:
        are_axes = labels.name is None and all(_AXIS.fullmatch(str(label)) for label in labels)
        return are_axes and not self._columns.issuperset(labels)

    def _are_variables(self, labels: "pd.Index[Any]") -> bool:
        """The column of groups may itself be called ``variable``, as it is after pandas' melt."""
        if labels.name != "variable":
            return False
        # One label may be a count or a constant.
        return not self._is_column("variable") or sum(label in self._columns for label in labels) >= max(
            len(labels) - 1, 1
        )

    def _captioned(self, label: str) -> str:
        """Names and levels may hold = and : themselves, so each of these is tried as the end of a name."""
        if label in self._columns:
            return self.wording.caption(label)
        for mark in reversed(list(re.finditer("[=:]", label))):
            name, rest = label[: mark.start()], label[mark.end() :]
            if name in self._columns and mark[0] == "=":
                return f"{self.wording.caption(name)}{' = ' if self.words else '='}{rest}"
            if name in self._columns:
                return f"{self.wording.caption(name)}{' × ' if self.words else ':'}{self._captioned(rest)}"
        return label
