"""Questions with several answers that some rows skipped. A skip is described once, and not again for each answer."""

from dataclasses import replace

import numpy as np

from partita.summary.parts.quantiles import Quantiles
from partita.summary.summary import Summary, combined
from partita.vocabulary.schema import MISSING_LEVEL, NO_ANSWER

ANSWERED = "(answered)"


def skipped_questions(summary: Summary) -> dict[str, str]:
    """Each of them with one of its answers, whose missing level holds the rows that skipped it."""
    schema, found = summary.schema, {}
    for name, labels, table in zip(schema.categorical, summary.levels, summary.crosstabs, strict=True):
        if schema.is_skipped_as_one(name) and labels[-1] == MISSING_LEVEL and table.level_counts[-1]:
            question = schema.item_of(name)
            found[f"{question}: {NO_ANSWER}" if question in schema.variables else question] = name
    return found


def with_skips(summary: Summary, questions: dict[str, str]) -> Summary:
    """With a last variable for each of these questions, which says whether a row answered it."""
    schema, parts = summary.schema, {name: part for name, part in summary.parts.items() if name != Quantiles.name}
    copies = replace(schema, categorical=(*schema.categorical, *questions.values()))
    summary = replace(summary, parts=parts).restricted(copies)
    levels = [(labels, [np.arange(len(labels))]) for labels in summary.levels[: len(schema.categorical)]]
    levels += [
        ((ANSWERED, MISSING_LEVEL), [np.array([label == MISSING_LEVEL for label in labels], dtype=np.intp)])
        for labels in summary.levels[len(schema.categorical) :]
    ]
    summary = combined([summary], (summary.groups, [np.arange(len(summary.groups))]), levels)
    return replace(summary, schema=replace(schema, categorical=(*schema.categorical, *questions)))
