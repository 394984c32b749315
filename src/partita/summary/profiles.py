"""From each subject's values on all occasions to a summary of their scores, with a row for each complete subject."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch, Coded, Numbers
from partita.summary.occasions import Occasions
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.occasion_moments import OccasionMoments
from partita.summary.parts.part import Needs
from partita.summary.parts.slopes import SlopeSums
from partita.summary.summary import Summary, merged
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Schema

MOST_NAMED = 1000
EVERYONE, _NO_FACTOR = "all", "\0"


@dataclass(frozen=True)
class SubjectProfiles:
    scores: Summary
    """Its numeric variables are the scores, then the covariates."""
    n_left_out: int
    left_out: tuple[str, ...]
    """What the first of the incomplete subjects are called."""
    gaps: Array
    """How many subjects lack each occasion, and then each covariate."""
    subjects: Batch | None = None
    """The complete ones, if all had to be held at once."""

    @classmethod
    def of(
        cls,
        schema: Schema,
        occasions: Occasions,
        groups: Coded,
        values: Array,
        roles: Mapping[str, Array],
        left_out: Iterable[str],
    ) -> Self:
        """`values` has each subject's profile and then its covariates, which are the last numbers of the schema."""
        subjects, width, is_gap = (
            complete_subjects(schema, occasions, groups, values, roles),
            len(occasions.score_names),
            np.isnan(values),
        )
        lacking = is_gap[:, :width].reshape(len(values), len(occasions.variables), len(occasions)).any(axis=1)
        gaps = np.concatenate([lacking.sum(axis=0), is_gap[:, width:].sum(axis=0)])
        summary, names = summary_of_scores(occasions, subjects), tuple(islice(left_out, MOST_NAMED))
        return cls(summary, len(values) - len(subjects), names, gaps, subjects)

    def notes(self, schema: Schema) -> list[Note]:
        count = self.scores.ungrouped
        return [Note("rows_without_group", count=count, by=schema.by_name)] if count else []

    @classmethod
    def merged(cls, stream: Iterable[Self]) -> Self:
        pending: list[Self] = []
        for profiles in stream:
            pending.append(profiles)
            pending = [cls._added(pending)] if len(pending) > 8 else pending
        return cls._added(pending)

    @classmethod
    def _added(cls, parts: Sequence[Self]) -> Self:
        names = tuple(islice(chain.from_iterable(part.left_out for part in parts), MOST_NAMED))
        gaps = np.sum([part.gaps for part in parts], axis=0)
        scores = merged(part.scores for part in parts)
        limits.PRODUCTS_OF_SCORES.check(len(scores.groups) * len(scores.schema.numeric) ** 2)
        return cls(scores, sum(part.n_left_out for part in parts), names, gaps)


def complete_subjects(
    schema: Schema, occasions: Occasions, groups: Coded, values: Array, roles: Mapping[str, Array]
) -> Batch:
    """A row for each. Its numbers are still the values on the occasions, though they bear the names of the scores."""
    covariates = schema.numeric[len(schema.numeric) - (values.shape[1] - len(occasions.score_names)) :]
    if (is_infinite := np.isinf(values).any(axis=0)).any():
        names = [*np.repeat(occasions.variables, len(occasions)), *covariates]
        raise DataError("infinite_value", name=names[is_infinite.argmax()])
    limits.PRODUCTS_OF_SCORES.check(len(groups.labels) * values.shape[1] ** 2)
    kept = np.flatnonzero(~np.isnan(values).any(axis=1))
    # Only a summary with groups keeps the third moments that verdicts need.
    by, numeric = schema.by or (_NO_FACTOR,), (*occasions.score_names, *covariates)
    own = Schema(by, numeric, weights=schema.weights, frequency=schema.frequency)
    roles = {role: numbers[kept] for role, numbers in roles.items()}
    return Batch(own, groups[kept].compacted(), [], Numbers(values[kept], len(kept)), roles)


def summary_of_scores(occasions: Occasions, subjects: Batch) -> Summary:
    scores, width = subjects.numbers.take(np.arange(len(subjects))), len(occasions.score_names)
    scores[:, :width] = occasions.scores(scores[:, :width])
    covariates = subjects.schema.numeric[width:]
    slopes = [partial(SlopeSums.of, covariates=covariates)] if covariates else []
    needs: Needs = [GroupMoments.with_products, *slopes, lambda _: OccasionMoments.of(subjects)]
    return Summary.of(replace(subjects, numbers=Numbers(scores, len(scores))), needs)


def gap_notes(
    occasions: Occasions, covariates: Sequence[str], gaps: Array, count: int, names: Sequence[str]
) -> list[Note]:
    """On the `count` subjects that were left out, of whom some may be named."""
    if not count:
        return []
    lacked = [*(", ".join(map("{} = {}".format, occasions.factors, x)) for x in occasions.labels), *covariates]
    worst = (j for j in np.argsort(-gaps, kind="stable") if gaps[j])
    counts = [Note("column_with_count", name=lacked[j], count=gaps[j]) for j in worst]
    who = note_on("subjects_named", [*names, *[""] * (count - len(names))] if names else ())
    return [Note("subjects_left_out", count=count, who=who[0] if who else "", gaps=counts)]
