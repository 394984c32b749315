"""Repeated measures: do the subjects change over the occasions, and do the groups change alike?"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.multiplicity import benjamini_hochberg
from partita.inference.profiles import occasion_margins
from partita.methods.repeated.checks import RepeatedFits
from partita.methods.repeated.margins import Margins
from partita.methods.repeated.model import RepeatedModel
from partita.methods.repeated.term import RepeatedContrast, RepeatedTerm, in_original_units
from partita.methods.requirements import lone_group_notes
from partita.methods.result import Model, cached_table, option
from partita.methods.robustness.robustness import Repeatable
from partita.numerics import Array
from partita.rows.labels import group_name
from partita.store.archive import Record, known_parts
from partita.summary.occasions import Occasions
from partita.summary.profiles import gap_notes
from partita.summary.summary import Summary
from partita.vocabulary import options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Label, Schema

_CORRECTIONS = ["gg_epsilon", "p_gg", "hf_epsilon", "p_hf"]


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedResult(Model, Repeatable):
    """Do the subjects change over the occasions, and do the groups change alike?"""

    _schema: Schema
    _occasions: Occasions
    _scores: Summary
    _gaps: Array
    n_left_out: int
    """How many subjects lack a value, and so take no part."""
    alpha: float = option(0.05)
    covariates: tuple[str, ...] = option(())
    terms: str | None = option(None)
    ss_type: int = option(2)
    left_out: tuple[str, ...] = field(default=(), kw_only=True)
    """The names of those subjects, up to 1,000 of them. They are not saved."""

    key = "repeated_manova"
    exported = (
        "n",
        "n_left_out",
        "left_out",
        "effects",
        "sphericity",
        "univariate",
        "counts",
        "means",
        "mean_intervals",
    )

    def __post_init__(self) -> None:
        has_rows = self.n > 1
        if not has_rows or self._model.df < 1:
            needed = round(self.n - self._model.df) + 1 if has_rows else 2
            raise DataError("too_few_subjects", needed=needed, n=self.n, dropped=next(iter(self._gap_notes), ""))
        if self.by:
            self._model.require_groups()

    @cached_property
    def _model(self) -> RepeatedModel:
        return RepeatedModel.of(self._scores, self._occasions, self.terms, self.ss_type, self.covariates)

    @property
    def _fits(self) -> RepeatedFits:
        return RepeatedFits(self)

    @property
    def schema(self) -> Schema:
        """Its `by` has the between factors, and then the repeated ones."""
        return self._schema

    @cached_property
    def measures(self) -> Schema:
        """The same, with the variables in place of the columns that hold them in a wide table."""
        schema, step = self.schema, len(self._occasions)
        if set(schema.numeric) == {*self.variables, *self._numbers}:
            return schema
        names = dict(zip(schema.numeric[::step], self.variables, strict=False))
        return replace(schema, numeric=tuple(self.variables), transform=schema.transform.renamed(names))

    @cached_table
    def roles(self) -> pd.DataFrame:
        """Each column's role, and the reason where it was set aside."""
        roles = super().roles
        roles.loc[list(self.repeated), "role"] = "repeated"
        return roles

    @property
    def n(self) -> int:
        """The number of subjects who have every value."""
        return self._scores.n

    @property
    def repeated(self) -> tuple[str, ...]:
        """The factors that vary within a subject."""
        return self._occasions.factors

    @property
    def by(self) -> tuple[str, ...]:
        """The factors that vary between subjects."""
        return self.schema.by[: -len(self.repeated)]

    @property
    def variables(self) -> "pd.Index[str]":
        return pd.Index(self._occasions.variables, name="variable")

    @property
    def levels(self) -> dict[str, tuple[Label, ...]]:
        """Of every factor, in the order of the tables and the trends."""
        between = {name: self._model.whole.coding.levels[name] for name in self.by}
        return between | dict(zip(self.repeated, self._occasions.levels, strict=True))

    @property
    def _numbers(self) -> tuple[str, ...]:
        """The covariates that are no factors."""
        return self._scores.schema.numeric[len(self._occasions.score_names) :]

    @property
    def _gap_notes(self) -> list[Note]:
        return gap_notes(self._occasions, self._numbers, self._gaps, self.n_left_out, self.left_out)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        model = self._model
        flat = {x.name for x in model.effects if not np.concatenate(model.varying(x.within)).size}
        short = (x.name for x in model.effects if x.name not in flat and not model.has_multivariate_test(x.within))
        return (
            *super().notes,
            *self._gap_notes,
            *(() if model.whole.is_reduced else lone_group_notes(self._scores.groups, self._scores.sizes.count)),
            *note_on("no_multivariate_test", short),
            *note_on("scores_do_not_vary", (x.name for x in model.effects if x.name in flat)),
        )

    @cached_table
    def counts(self) -> "pd.Series[Any]":
        """The subjects of each group. Without `by`, there is one group, "all"."""
        groups = self._model.whole.cells.groups
        return pd.Series(
            self._scores.sizes.count.astype(np.int64), groups if self.by else groups.rename("group"), name="n"
        )

    @cached_table
    def mean_intervals(self) -> pd.DataFrame:
        """A line for each variable, group and occasion: the `mean`, from `low` to `high`."""
        cells, occasions, groups = self._model.whole.cells, self._occasions, self.counts.index
        weights = np.kron(np.eye(len(self.variables)), occasions.basis.T)
        padded = np.pad(weights, ((0, len(cells.covariates)), (0, 0)))
        means, halves = cells.means @ weights, occasion_margins(cells.verdicts, padded, self.alpha)
        figures = {"mean": means, "low": means - halves, "high": means + halves}
        keys = pd.MultiIndex.from_product(
            [self.variables, groups, list(map(_occasion_name, occasions.labels))],
            names=["variable", "group", "occasion"],
        ).to_frame(index=False)
        by_variable = {x: v.reshape(len(groups), -1, len(occasions)).swapaxes(0, 1).ravel() for x, v in figures.items()}
        return in_original_units(keys.assign(**by_variable), self.measures)

    @cached_table
    def means(self) -> pd.DataFrame:
        """The groups' profiles, with a column for each occasion: `.loc[variable]` gives one variable's."""
        index = pd.MultiIndex.from_product([self.variables, self.counts.index])
        occasions = pd.Index(list(map(_occasion_name, self._occasions.labels)), name=" × ".join(self.repeated))
        return pd.DataFrame(self.mean_intervals["mean"].to_numpy().reshape(len(index), -1), index, occasions)

    @cached_table
    def effects(self) -> pd.DataFrame:
        """The four multivariate tests and the verdict of each term: `.loc["group:time"]` gives one term's."""
        return pd.concat({x.name: self._model.tests(x) for x in self._model.effects}, names=["effect"])

    @property
    def factors_of(self) -> dict[str, tuple[str, ...]]:
        """The columns that each term crosses."""
        return {x.name: (*x.between, *x.within) for x in self._model.effects}

    @cached_table
    def clear_effects(self) -> "pd.Series[bool]":
        """Which terms have an effect."""
        return self.effects["p_verdict"].xs("wilks", level="test") < self.alpha

    @cached_table
    def univariate(self) -> pd.DataFrame:
        """For each term and variable: the split-plot F test, its corrected p-values, and the verdict."""
        tables = {}
        for effect, verdicts in self._model.verdicts.items():
            table = pd.DataFrame(self._model.split_plot(effect), self.variables)
            tables[effect.name] = table.assign(p_verdict=verdicts, p_adjusted=benjamini_hochberg(np.array(verdicts)))
        return pd.concat(tables, names=["effect"])

    @cached_table
    def sphericity(self) -> pd.DataFrame:
        """Mauchly's test, with the corrections of Greenhouse–Geisser and Huynh–Feldt and the p-values that they give.

        It has a line for each term and variable, except where a term has only one contrast of the occasions.
        """
        model, names = self._model, ["effect", "variable"]
        effects = [x for x in model.effects if self._occasions.positions(x.within).shape[1] > 1]
        index = pd.MultiIndex.from_product([[x.name for x in effects], self.variables], names=names)
        tests = [line for effect in effects for line in model.mauchly(effect.within)]
        table = pd.DataFrame(tests, index, ["mauchly", "chi2", "df", "p_value"])
        return table.join(self.univariate[_CORRECTIONS])

    @public
    def term(self, term: options.TermName, *, within: options.AtLevels = None) -> RepeatedTerm:
        """The marginal means, pairs and trends of some factors, between or within, such as 'time' or 'group:time'.

        Example:
            >>> result = pt.manova(pt.datasets.iris(), by="Species", repeated="{part}.Length")
            >>> result.term("part", within={"Species": "setosa"}).differences["difference"].round(2).tolist()
            [3.54]
        """
        known, levels = Names(self.schema.by, "factor"), self.levels
        names = term if isinstance(term, tuple) else [term] if str(term) in levels else str(term).split(":")
        factors, held = tuple(dict.fromkeys(map(known.find, names or [""]))), {}
        for factor, level in (within or {}).items():
            if (name := known.find(factor)) in factors:
                raise DataError("level_of_own_term", name=name)
            held[name] = levels[name][Names(levels[name], "level").position(level)]
        return RepeatedTerm(self.measures, Margins.of(self._model, factors, held), factors, held, self.alpha)

    @public
    def marginal_means(self, term: options.TermName) -> pd.DataFrame:
        """The model's mean at each level of a term: over the other factors' levels equally, as emmeans gives it.

        Example:
            >>> result = pt.manova(pt.datasets.iris(), by="Species", repeated="{part}.Length")
            >>> result.marginal_means("part")["mean"].round(2).tolist()
            [5.84, 3.76]
        """
        return self.term(term).marginal_means

    @public
    def contrast(self, contrast: options.Contrast, *, term: options.OfTerm = None) -> RepeatedContrast:
        """Test a chosen comparison of a term's levels: by default, of the last repeated factor's.

        Example:
            >>> pt.manova(pt.datasets.iris(), by="Species", repeated="{part}.Length").contrast("Sepal").differs
            True
        """
        return self.term(self.repeated[-1] if term is None else term).contrast(contrast)

    def _contents(self) -> Record:
        gaps = {"gaps": self._gaps, "n_left_out": self.n_left_out}
        parts = {"occasions": self._occasions.record() | gaps, "scores": self._scores.record()}
        return {**self.schema.record(), "parts": parts}

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        occasions, scores = known_parts(record, ["occasions", "scores"])
        parts = Occasions.from_record(occasions), Summary.from_record(scores)
        return Schema.from_record(record), *parts, occasions["gaps"], occasions["n_left_out"]


def _occasion_name(levels: tuple[Label, ...]) -> Label:
    return levels[0] if len(levels) == 1 else group_name(levels)
