"""From what the columns hold and what the user chose, to the role of every column."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from partita.sources.columns import Kind, kind_of
from partita.sources.detect import identifiers, questions
from partita.sources.detect.contents import Contents, Holds
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.special import ColumnFinder, with_questions
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, names_counts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import ROLES, Reason, Schema

_UNUSABLE = {Holds.NOTHING: Reason.EMPTY, Holds.DATES: Reason.DATES, Holds.OBJECTS: Reason.OBJECTS}


def assign_roles(inquiry: Inquiry, special: Schema, options: Mapping[str, Any]) -> Schema:
    """`special` has the special roles.

    Three options are the methods' own. `takes_labels` is False for one that has no use for categories; `as_labels`
    lists columns to read as such; and `named` lists columns to trust as if `variables` did.
    """
    source, takes_all = inquiry.source, options.get("variables") is None
    if nested := [name for name in special.by if kind_of(source.head.columns[name]) is Kind.OTHER]:
        raise DataError("unusable_groups", names=nested)
    asked, finder = with_questions(source, options.get("multiple")), ColumnFinder(source)
    if reused := [name for columns in asked.values() for name in columns if name in special.used]:
        raise DataError("question_has_a_role", names=reused)
    labels, numbers, as_labels = (
        finder.find_all(options.get(name)) for name in ("categorical", "numeric", "as_labels")
    )
    (chosen, chosen_answers), (excluded, excluded_answers) = (
        finder.with_answers(options.get(name)) for name in ("variables", "exclude")
    )
    if both := [name for name in numbers if name in labels]:
        raise DataError("numeric_and_categorical", names=both)
    chosen += finder.find_all(options.get("named"))
    named = [
        *chosen,
        *chosen_answers.values(),
        *labels,
        *numbers,
        *(column for columns in asked.values() for column in columns),
    ]
    reserved = {name for role in ROLES for name in special.columns(role)}
    unwanted, is_named = {*excluded, *reserved}, set(named).__contains__
    candidates = [name for name in dict.fromkeys(source.names if takes_all else named) if name not in unwanted]
    limits.VARIABLES.check(len(candidates))
    taken = {*candidates, *reserved}
    set_aside = {x: Reason.EXCLUDED if x in unwanted else Reason.NOT_CHOSEN for x in source.names if x not in taken}

    numbers = [*numbers, *(name for name in source.declared.scales if name not in (*labels, *as_labels))]
    as_labels = [*labels, *(name for name in (*as_labels, *source.declared.codes) if name not in numbers)]
    contents = inquiry.examine([*special.used, *candidates], {*numbers, *special.measured}, {*as_labels, *special.by})
    may_answer = [name for name in candidates if name not in labels and name not in numbers]
    answers = questions.find_answers(inquiry, contents, may_answer, asked, pools=special.frequency is None)
    # A row that stands for many has values that are not its own alone.
    is_one_each = special.frequency is None or _count_once(inquiry, special.frequency)

    numeric, notes = [], []
    categorical: list[str] = []
    for name in candidates:
        holds, note = contents[name][:2]
        if name in answers or (
            holds is not Holds.OBJECTS and (name in as_labels or (holds is Holds.DATES and name in chosen))
        ):
            holds, note = Holds.LABELS, None
        notes += [note] if note else []
        may_identify = not is_named(name) and name not in answers
        if may_identify and name in source.declared.index:
            set_aside[name] = Reason.SAVED_INDEX
        elif holds in _UNUSABLE:
            set_aside[name] = _UNUSABLE[holds]
        elif holds is Holds.NUMBERS:
            if may_identify and (reason := identifiers.why_numbers(inquiry, name, special, is_one_each=is_one_each)):
                set_aside[name] = reason
            else:
                numeric.append(name)
        else:
            census = questions.label_census(inquiry, name) if may_identify else None
            is_declared = kind_of(source.head.columns[name]) is not Kind.CELLS
            if census and (
                reason := identifiers.why_names(census, source, is_declared=is_declared, is_one_each=is_one_each)
            ):
                set_aside[name] = reason
            elif not options.get("takes_labels", True):
                set_aside[name] = Reason.NOT_NUMERIC
            else:
                categorical += answers.get(name, [name])
                if census and identifiers.has_many_levels(census, source):
                    notes.append(Note("many_levels", name=name))
    if takes_all:
        may_be_codes = (
            x for x in numeric if not is_named(x) and x not in numbers and identifiers.looks_like_codes(inquiry, x)
        )
        notes += note_on("may_be_codes", may_be_codes)
    if takes_all and special.frequency is None:
        notes += note_on("may_be_frequency", (name for name in numeric if names_counts(name)))
    used = {name: answer for column, own in answers.items() if column not in set_aside for name, answer in own.items()}
    listed, in_part = Names(used, "answer"), set(chosen_answers.values()).difference(chosen)
    wanted = listed.find_all(list(chosen_answers))
    left_out = {name: Reason.NOT_CHOSEN for name in used if used[name].column in in_part and name not in wanted}
    left_out |= dict.fromkeys(
        listed.find_all([x for x, column in excluded_answers.items() if column in taken]), Reason.EXCLUDED
    )
    labelled = [name for name in (*special.by, *candidates) if name not in numeric and name not in numbers]
    return replace(
        special.noting(*notes, *questions.answer_notes(used), *_gap_notes(inquiry, contents, labelled, set_aside)),
        numeric=tuple(numeric),
        categorical=tuple(categorical),
        set_aside=set_aside,
        answers=used,
        orders={x: source.orders[x] for x in (*special.by, *categorical) if x in source.orders and x not in used},
        declared=tuple(x for x in special.by if x in labels or kind_of(source.head.columns[x]) is Kind.LABEL),
        captions=source.declared.captions,
        typed_as_text=source.spelling.untyped or source.has_folder_labels,
        missing_words=tuple(sorted(source.spelling.gap_words)) if source.spelling.untyped else (),
        files=source.files,
    ).without(left_out)


def _count_once(inquiry: Inquiry, frequency: str) -> bool:
    head = inquiry.source.head
    return bool(np.nansum(head.parsed(frequency)[0]) <= 1.1 * len(head))


def _gap_notes(
    inquiry: Inquiry, contents: Mapping[str, Contents], labelled: list[str], set_aside: Mapping[str, Reason]
) -> list[Note]:
    """How words such as NA were read among labels."""
    spelling, missing, kept = inquiry.source.spelling, [], []
    for name in sorted(labelled) if spelling.infers_gaps else ():
        for word in sorted(contents[name].gap_words - (spelling.missing_values or set())):
            if spelling.hides_label(word) and set_aside.get(name) not in (Reason.EMPTY, Reason.DATES):
                missing.append(Note("word_in_column", name=name, word=word))
            elif name not in set_aside:
                kept.append(Note("word_in_column", name=name, word=word))
    return note_on("words_read_as_missing", missing) + note_on("words_read_as_labels", kept)
