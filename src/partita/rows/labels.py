"""One spelling and one order for the labels of a column, whatever order the rows came in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.vocabulary.amounts import amounts, is_like_an_amount
from partita.vocabulary.names import trimmed
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import MISSING_LEVEL, Label, Schema

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d{1,15})?", re.ASCII)
_GENOTYPE = re.compile(r"(?:([a-z])\1[ /]?)+")
_WORD = re.compile(r"[^\W\d_]{3}|^no$")
_DIGITS = re.compile(r"(\d{1,18})", re.ASCII)


class TidyLabels(NamedTuple):
    labels: tuple[Label, ...]
    places: Array
    """Where each original label went."""
    notes: list[Note]


def tidy_labels(name: str, labels: Sequence[Label], counts: Array, schema: Schema) -> TidyLabels:
    """Merge the spellings of one label, and sort: in the declared order, else naturally, with missing last."""
    clean = [clean_label(label) for label in labels]
    notes: list[Note] = []
    kinds = {isinstance(label, str) for label in clean if label != MISSING_LEVEL}
    if True in kinds:
        clean, notes = _one_spelling(name, labels, [str(label) for label in clean], counts)
        clean = _as_numbers(clean) if schema.typed_as_text and name not in schema.orders else clean
    declared = {clean_label(label): rank for rank, label in enumerate(schema.orders.get(name, ()))}
    ordered = natural_order(set(clean) - {MISSING_LEVEL})
    if declared:
        ordered.sort(key=lambda label: declared.get(label, len(declared)))
    if MISSING_LEVEL in clean:
        ordered.append(MISSING_LEVEL)
    position = {label: place for place, label in enumerate(ordered)}
    return TidyLabels(tuple(ordered), np.array([position[label] for label in clean], dtype=np.intp), notes)


def group_name(group: Label) -> Label:
    return " / ".join(map(str, group)) if isinstance(group, tuple) else group


def group_index(groups: Sequence[Label], schema: Schema) -> "pd.Index[Any]":
    index: pd.Index[Any] = pd.Index([group_name(group) for group in groups], name=schema.by_name)
    return index


def clean_label(label: Label) -> Label:
    if isinstance(label, str):
        return label if label.isascii() and label.isalnum() else trimmed(label)
    if label is None:
        return MISSING_LEVEL
    return int(label) if isinstance(label, float) and label.is_integer() else label


def natural_order(labels: set[Label]) -> list[Label]:
    """Numbers by value; text as people sort it, 'site 2' before 'Site 10' and '30 min' before '1 h'."""
    if not any(isinstance(label, str) for label in labels):
        return sorted(labels)
    by_name = sorted(labels, key=lambda text: (_DIGITS.sub(lambda run: run[0].zfill(18), text.casefold()), text))
    measured = list(filter(is_like_an_amount, by_name))
    if not (values := amounts(measured)) or values == sorted(values):
        return by_name
    by_value = [label for _, label in sorted(zip(values, measured, strict=True))]
    return list(dict.fromkeys([*by_value, *by_name]))


def spelling_key(text: str) -> str:
    """What is left of a label without its case, a final full stop, or the wide forms of its letters."""
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return text.casefold().removesuffix(".") or text


def is_one_word(spellings: Sequence[str]) -> bool:
    """Whether spellings with one key are one word, and not codes such as 'Aa' and 'AA'."""
    key = spelling_key(spellings[0])
    cased_as_words = all(text in (text.lower(), text.upper(), text.title(), text.capitalize()) for text in spellings)
    has_long_run = re.search(r"[^\W\d_]{6}| ", key) is not None
    return bool(_WORD.search(key)) and not _GENOTYPE.fullmatch(key) and (cased_as_words or has_long_run)


def _one_spelling(name: str, typed: Sequence[Label], clean: list[str], counts: Array) -> tuple[list[Label], list[Note]]:
    keys = list(map(spelling_key, clean))
    if len(set(keys)) == len(set(typed)):
        return clean, []
    families = defaultdict(list)
    for member, key in enumerate(keys):
        families[key].append(member)
    merged, apart = [], []
    for members in (families[key] for key in sorted(families) if len(families[key]) > 1):
        rows: dict[str, float] = defaultdict(float)
        for member in members:
            rows[clean[member]] += counts[member]
        spellings = sorted(rows)
        if len(spellings) > 1 and not is_one_word(spellings):
            apart += spellings
            continue
        commonest = max(spellings, key=rows.__getitem__)
        for member in members:
            clean[member] = commonest
        if others := sorted({str(typed[member]) for member in members if typed[member] is not None} - {commonest}):
            merged.append(Note("spelled_as", spellings=others, label=commonest))
    return clean, note_on("spellings_merged", merged, name=name) + note_on("codes_kept_apart", apart, name=name)


def _as_numbers(labels: list[Label]) -> list[Label]:
    """A file's 1, 2, 3 as the numbers a frame would hold, unless that would merge or alter labels such as '01'."""
    texts = set(labels) - {MISSING_LEVEL}
    if not all(_PLAIN_NUMBER.fullmatch(text) and not re.search(r",\d{3}$", text) for text in texts):
        return labels
    numbers = {text: clean_label(float(text.replace(",", "."))) for text in texts}
    # A program that writes 1.0 for 1 means the same label; 1.1 and 1.10 may be two sections.
    fractions = [number for number in numbers.values() if isinstance(number, float)]
    return [numbers.get(label, label) for label in labels] if len(set(fractions)) == len(fractions) else labels


class LabelIndex:
    """Finds labels as they come in rows among the tidy labels of a result."""

    def __init__(self, labels: Sequence[Label], codes: Sequence[tuple[Label, Label]] = ()) -> None:
        """`codes` pairs labels with the codes that a file stored for them."""
        self._exact = {str(label): place for place, label in enumerate(labels)}
        self._by_key = {spelling_key(text): text for text in self._exact}
        code_of = {str(label): code for label, code in codes}
        # Where one level's code is another's label, nothing tells which of the two a value is.
        is_clear = bool(codes) and not any(str(code) in code_of for code in code_of.values())
        self.by_code = LabelIndex([code_of.get(str(label), label) for label in labels]) if is_clear else None

    def place(self, label: Label) -> int:
        """The label's position, or −1 if it was never seen."""
        text = str(clean_label(label))
        if text not in self._exact:
            twin = self._by_key.get(spelling_key(text))
            text = twin if twin is not None and is_one_word([text, twin]) else str(_as_numbers([text])[0])
        return self._exact.get(text, -1)

    def places(self, labels: Sequence[Label]) -> Array:
        return np.array([self.place(label) for label in labels], dtype=np.intp)
