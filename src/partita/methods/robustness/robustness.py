"""The verdict and the main markers, repeated on logs, on ranks and without the outlying rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from partita.methods.means.formula import name_of
from partita.methods.result import Result, cached_table
from partita.methods.robustness.variants import LOGS, RANKS, WITHOUT_OUTLIERS, Variants, variants_of
from partita.numerics import Array
from partita.summary.summary import Summary
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Label, Schema

if TYPE_CHECKING:
    from partita.methods.description.description import Description
    from partita.methods.means.manova import ManovaResult
    from partita.methods.repeated.repeated import RepeatedResult

AS_GIVEN = "as_given"
_MAIN_MARKERS = 6
_WORDED = {LOGS: "check_logs", RANKS: "check_ranks", WITHOUT_OUTLIERS: "check_without_outliers"}


class Finding(NamedTuple):
    """The overall verdict if all three are None; otherwise that on a term, on a variable, or on a group's mean."""

    term: str | None = None
    group: Label = None
    variable: str | None = None


class Evidence(NamedTuple):
    p_value: float
    direction: Any = ()
    """The estimates that make up the difference, if it has a direction."""

    def opposes(self, other: "Evidence") -> bool:
        """Estimates cannot be compared where a check has lost a group or a variable."""
        ours, theirs = np.asarray(self.direction), np.asarray(other.direction)
        return ours.shape == theirs.shape and bool(np.nansum(ours * theirs) < 0)


def of_terms(effects: pd.DataFrame, directions: Mapping[str, Array]) -> dict[Finding, Evidence]:
    terms = effects.xs("wilks", level="test")["p_verdict"]
    return {Finding(str(term)): Evidence(p, directions.get(str(term), ())) for term, p in terms.items()}


class Checked(Protocol):
    """The results whose findings are repeated."""

    @property
    def widest(self) -> "Description | ManovaResult | RepeatedResult": ...

    @property
    def schema(self) -> Schema:
        """Its numeric columns are those that the checks change."""

    @property
    def only_markers(self) -> bool: ...

    @property
    def counts_subjects(self) -> bool: ...

    def variants(self) -> Variants: ...

    def on(self, summary: Summary) -> "Checked":
        """The same fits, with all their options, to another summary."""

    def verdicts(self) -> dict[Finding, Evidence]: ...

    def markers(self, variables: set[str] | None = None) -> dict[Finding, Evidence]:
        """Those on these variables; or else the main ones."""


class Fits(NamedTuple):
    """What is checked where each row is analysed as it stands."""

    description: "Description | None"
    manova: "ManovaResult | None"
    only_markers: bool = False
    """The verdict on a wide table is no function of a summary, and so cannot be repeated."""
    counts_subjects: bool = False

    @property
    def widest(self) -> "Description | ManovaResult":
        result = self.description or self.manova
        assert result is not None
        return result

    @property
    def schema(self) -> Schema:
        if not set(self.widest.schema.numeric) - set(self.widest.active):
            raise DataError("robustness_needs_numbers")
        return self.widest.schema

    def variants(self) -> Variants:
        main, manova = self.widest, self.manova
        return variants_of(main._summary, manova._term_model if manova else None, main._reader, main.alpha)

    def on(self, summary: Summary) -> "Fits":
        description, manova = self.description, self.manova
        return self._replace(
            description=description and replace(description, _summary=summary),
            manova=manova and replace(manova, _summary=summary),
        )

    def verdicts(self) -> dict[Finding, Evidence]:
        if self.only_markers:
            return {}
        if (manova := self.manova) is None:
            assert self.description is not None
            return {Finding(): Evidence(self.description.numeric["p_adjusted"].min())}
        if not manova.has_effects:
            return {Finding(): Evidence(manova.verdict.p_value if manova.verdict else np.nan)}
        model = manova._term_model
        return of_terms(manova.effects, {name_of(term): model.direction(term) for term in model.testable})

    def markers(self, variables: set[str] | None = None) -> dict[Finding, Evidence]:
        """The main ones are each group's strongest in turn."""
        if self.description:
            table = self.description.numeric_by_group
            table = table[table["variable"].isin(variables)] if variables is not None else self._main(table)
            lines = zip(table["group"], table["variable"], table["p_adjusted"], table["v_test"], strict=True)
            return {Finding(None, group, name): Evidence(p, v) for group, name, p, v in lines}
        assert self.manova is not None
        if len(self.manova.schema.by) > 1:
            return {}
        p, means = self.manova.univariate["p_adjusted"], self.manova.adjusted_means
        sizes = self.manova.counts.reindex(means.index).to_numpy()[:, None]
        deviations = (means - (sizes * means).sum() / sizes.sum()) * np.sqrt(sizes)
        clear = self.manova.clear_variables.intersection(self.manova.tested_variables, sort=False)
        names = clear[:_MAIN_MARKERS] if variables is None else p.index.intersection(list(variables))
        return {Finding(variable=name): Evidence(p[name], deviations[name].to_numpy()) for name in names}

    def _main(self, table: pd.DataFrame) -> pd.DataFrame:
        clear = table[table["p_adjusted"] < self.widest.alpha]
        if len(self.widest.counts) == 2:
            clear = clear.sort_values("v_test", ascending=False, kind="stable").drop_duplicates("variable")
        clear = clear.iloc[np.argsort(-clear["v_test"].abs().to_numpy().round(9), stable=True)]
        turns = clear.groupby("group", observed=True, sort=False).cumcount().to_numpy()
        return clear.iloc[np.argsort(turns, stable=True)[:_MAIN_MARKERS]]


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Result):
    """Whether the findings on the numeric variables hold on logs, on ranks and without the outlying rows."""

    _schema: Schema
    _n: int
    alpha: float
    logged: tuple[str, ...]
    """The variables whose values are all positive. In the check on logs, the others stay as they are."""
    n_outliers: int
    _evidence: Mapping[str, Mapping[Finding, Evidence]]
    _failures: tuple[Note, ...]
    counts_subjects: bool
    """With repeated measures, `n` and `n_outliers` count subjects, not rows."""

    key = "robustness"
    exported = ("holds", "logged", "n_outliers", "findings")

    @classmethod
    def of(cls, fits: Checked) -> Self:
        main, schema = fits.widest, fits.schema
        given = {finding: x for finding, x in (fits.verdicts() | fits.markers()).items() if not np.isnan(x.p_value)}
        if not given:
            raise DataError("robustness_needs_markers" if fits.only_markers else "robustness_needs_numbers")
        variants = fits.variants()
        variables = {finding.variable for finding in given if finding.variable is not None}
        evidence, failures = {AS_GIVEN: given}, []
        for check in (*[LOGS] * bool(variants.logged), RANKS, WITHOUT_OUTLIERS):
            try:
                again = fits.on(variants.summaries[check]) if check in variants.summaries else fits
                evidence[check] = again.verdicts() | again.markers(variables)
            except DataError as error:
                failures.append(Note("check_failed", check=Note(_WORDED[check]), cause=error.note))
        return cls(
            schema,
            main.n,
            main.alpha,
            variants.logged,
            variants.n_outliers,
            evidence,
            tuple(failures),
            fits.counts_subjects,
        )

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def n(self) -> int:
        return self._n

    @property
    def notes(self) -> tuple[Note, ...]:
        return self._failures

    @property
    def checks(self) -> list[str]:
        """Those that could be made, of "logs", "ranks" and "without_outliers"."""
        return list(self._evidence)[1:]

    @cached_table
    def findings(self) -> pd.DataFrame:
        """A line for each finding under each `check`. It `holds` if it stays clear and unreversed, or stays unclear."""
        lines: list[dict[str, Any]] = []
        for finding, given in self._evidence[AS_GIVEN].items():
            for check, found in self._evidence.items():
                p_value, _ = again = found.get(finding, Evidence(np.nan))
                is_clear, was_clear = p_value < self.alpha, given.p_value < self.alpha
                is_reversed = is_clear and was_clear and again.opposes(given)
                holds = is_clear == was_clear and not is_reversed
                if check == LOGS and finding.variable not in (None, *self.logged):
                    p_value, is_clear, holds = np.nan, False, True
                figures = {"p_verdict": p_value, "is_clear": is_clear, "is_reversed": is_reversed, "holds": holds}
                lines.append({**finding._asdict(), "check": check, **figures})
        keys = pd.DataFrame(lines, columns=Finding._fields, dtype=object)
        return keys.join(pd.DataFrame(lines).drop(columns=keys.columns))

    @property
    def holds(self) -> bool:
        """Whether every finding holds under every check."""
        return bool(self.findings["holds"].all())


class Repeatable:
    """A result whose findings can be checked."""

    @property
    def _fits(self) -> Checked:
        raise NotImplementedError

    @cached_property
    def _robustness(self) -> Robustness:
        return Robustness.of(self._fits)

    @public
    def robustness(self) -> Robustness:
        """Repeat the verdict and the main markers on logs, on ranks and without the outlying rows.

        The rows are read again.

        Example:
            >>> pt.manova(pt.datasets.pottery(), by="Site").robustness().holds
            True
        """
        return self._robustness
