"""What the checks of robustness need of repeated measures. To them, each complete subject is one row."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from partita.methods.repeated.model import RepeatedModel
from partita.methods.robustness.robustness import Evidence, Finding, of_terms
from partita.methods.robustness.variants import Measures, Variants, require_same_rows, summary_again, variants_of
from partita.summary.profiles import summary_of_scores
from partita.summary.summary import Summary
from partita.vocabulary.schema import Schema

if TYPE_CHECKING:
    from partita.methods.repeated.repeated import RepeatedResult


@dataclass(frozen=True)
class RepeatedFits:
    widest: "RepeatedResult"

    only_markers, counts_subjects = False, True

    @property
    def schema(self) -> Schema:
        result = self.widest
        return replace(result.measures, numeric=(*result.variables, *result._numbers))

    def on(self, summary: Summary) -> Self:
        return type(self)(replace(self.widest, _scores=summary))

    def verdicts(self) -> dict[Finding, Evidence]:
        model = self.widest._model
        return of_terms(self.widest.effects, {effect.name: model.direction(effect) for effect in model.effects})

    def markers(self, variables: set[str] | None = None) -> dict[Finding, Evidence]:
        return {}

    def variants(self) -> Variants:
        """Logs, ranks and outliers concern the values on the occasions, and the scores are made afresh from those."""
        result = self.widest
        occasions, scores, width = result._occasions, result._scores, len(result._occasions.score_names)
        values = summary_again(scores, result._reader)
        means = values.moments.complete.means.copy()
        means[:, :width] = occasions.scores(means[:, :width])
        # A score is only as exact as the values that it is made of.
        sizes = np.abs(values.moments.complete.means).max(axis=0)
        sizes[:width] = sizes[:width].reshape(-1, len(occasions)).sum(axis=1).repeat(len(occasions))
        require_same_rows(scores, values, scores.sizes.weight @ (means - scores.moments.complete.means), sizes)
        columns = {
            name: range(own.start, own.stop) for name, own in zip(occasions.variables, occasions.profiles, strict=True)
        }
        columns |= {name: range(j, j + 1) for j, name in enumerate(result._numbers, width)}
        as_they_are = {*result.schema.dates, *result.schema.transform.names, *result.measures.transform.names}
        measures = Measures(columns, as_they_are, partial(summary_of_scores, occasions))
        model = RepeatedModel.of(values, occasions, result.terms, result.ss_type, result.covariates)
        return variants_of(values, model.whole, result._reader, result.alpha, measures)
