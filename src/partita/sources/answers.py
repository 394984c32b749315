"""Tick boxes, and cells that list several answers, as one yes/no variable for each answer."""

import re
from collections.abc import Collection, Mapping
from itertools import groupby

import numpy as np

from partita.rows.batch import Coded
from partita.rows.labels import clean_label
from partita.sources.chunk import Chunk
from partita.vocabulary.names import folded, trimmed
from partita.vocabulary.schema import NO, NO_ANSWER, YES, Answer, Label

TICKS = frozenset({"1", "true", "x", "y", "yes", "checked", "selected", "ticked", "✓", "✔", "oui", "ja", "sí", "si"})
UNTICKED = frozenset({"0", "false", "n", "no", "unchecked", "not selected", "non", "nein"})
_LABELS = (NO, YES, NO_ANSWER, None)


def items_of(cell: str, separator: str, tails: Collection[str] = ()) -> list[str]:
    """The answers in a cell. A separator inside brackets, or before one of the `tails`, belongs to its answer."""
    items: list[str] = []
    for piece in filter(trimmed, re.split(rf"{re.escape(separator)}(?![^(]*\))", cell)):
        items.append(f"{items.pop()}{separator}{piece}" if items and folded(piece) in tails else piece)
    return list(map(trimmed, items))


def tick_word(label: Label) -> str:
    return re.sub(r"[.,]0+$", "", folded(clean_label(label)))


def with_answers(chunk: Chunk, answers: Mapping[str, Answer]) -> Chunk:
    """With a column for each of these variables whose own column is here. A row that gave no answer is marked."""
    added: dict[str, Coded] = {}
    present = (name for name, answer in answers.items() if answer.column in chunk.columns)
    for _, names in groupby(present, lambda name: answers[name].question):
        own = {name: answers[name] for name in names}
        added |= _boxes(chunk, own) if next(iter(own.values())).separator is None else _listed(chunk, own)
    return chunk.with_columns(added)


def _listed(chunk: Chunk, answers: Mapping[str, Answer]) -> dict[str, Coded]:
    first = next(iter(answers.values()))
    coded = chunk.labels(first.column)
    cells = (
        "" if label is None else str(clean_label(label)) if not isinstance(label, str) else label
        for label in coded.labels
    )
    given = [set(map(folded, items_of(cell, str(first.separator), first.tails))) for cell in cells]

    def codes(answer: Answer) -> list[int]:
        return [
            _LABELS.index(NO_ANSWER if not items else NO if items.isdisjoint(answer.keys) else YES) for items in given
        ]

    return {name: Coded(np.array(codes(one), np.int8).take(coded.codes), _LABELS) for name, one in answers.items()}


def _boxes(chunk: Chunk, answers: Mapping[str, Answer]) -> dict[str, Coded]:
    boxes = {name: chunk.labels(answer.column) for name, answer in answers.items()}
    # A lone box cannot tell a row that skipped the question from one that left the box blank.
    has_skipped = np.logical_and.reduce([box.is_missing() for box in boxes.values()]) & (len(boxes) > 1)
    columns = {}
    for name, box in boxes.items():
        blank = NO if answers[name].blank_is_no else None
        labels = [blank if label is None else NO if tick_word(label) in UNTICKED else YES for label in box.labels]
        codes = np.array([_LABELS.index(label) for label in labels], np.int8).take(box.codes)
        codes[has_skipped & answers[name].blank_is_no] = _LABELS.index(NO_ANSWER)
        columns[name] = Coded(codes, _LABELS)
    return columns
