"""From what the columns hold and what the user chose, to the role of every column."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from partita.sources.columns import Kind, codes_of_labels, kind_of, numbers_of_labels
from partita.sources.detect import identifiers, questions, repeats
from partita.sources.detect.census import Ask, Cells
from partita.sources.detect.choices import Choices
from partita.sources.detect.contents import Contents, Holds
from partita.sources.detect.count_columns import refuse_long_table
from partita.sources.detect.flags import flag_notes
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.role_censuses import Containers, Total
from partita.sources.detect.scaling import below_limits, transform_of
from partita.sources.detect.spelling import Form, matching
from partita.sources.detect.trials import without_trials
from partita.sources.source import Source
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import names_counts
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Label, Reason, Schema

_UNUSABLE = {Holds.NOTHING: Reason.EMPTY, Holds.DATES: Reason.DATES, Holds.OBJECTS: Reason.OBJECTS}
_IN_HOURS = re.compile(
    r"(?<![a-z])(hh?[:_ ]?mm?(?![:_ ]?s)|h(?=\)|$)|hrs?|hours?|heures?|stunden)(?![a-z])", re.IGNORECASE
)


def assign_roles(inquiry: Inquiry, special: Schema, choices: Choices, options: Mapping[str, Any]) -> Schema:
    """`special` has the special roles.

    A method with no use for categories sets the option `takes_labels` to False. One that allows for units sets
    `guesses_unit`.
    """
    # `fpc` counts units, so a guess would change its meaning.
    guesses = options.get("guesses_unit") and not (special.unit or special.fpc)
    names = repeats.named_as_identifiers(inquiry.source, special, choices) if guesses else []
    # Before the other columns, from which the source must learn its spelling last.
    holds = (
        {name: contents.holds for name, contents in inquiry.examine(names).items() if name in names} if names else {}
    )
    schema = _roles(inquiry, special, choices, options)
    unit, lacking, notes = repeats.guessed_unit(inquiry, holds, schema)
    choices = choices.without(dict.fromkeys(lacking, Reason.REPEATS))
    if unit is None:
        return _roles(inquiry, special.noting(*notes), choices, options) if lacking else schema
    special = replace(special.noting(*notes), unit=unit, unit_is_guessed=True)
    return _roles(inquiry, special, choices.reserving(unit), options)


def _roles(inquiry: Inquiry, special: Schema, choices: Choices, options: Mapping[str, Any]) -> Schema:
    source, special = inquiry.source, without_trials(inquiry, special, choices.status)
    if nested := [name for name in special.by if kind_of(source.head.columns[name]) is Kind.OTHER]:
        raise DataError("unusable_groups", names=nested)
    candidates, numbers = [x for x in choices.candidates if x not in choices.measured], choices.as_numbers
    undeclared_choices = set(choices.chosen) - numbers - choices.as_labels
    dates = tuple(name for name in candidates if name in undeclared_choices and inquiry.holds_days(name))
    numbers = numbers.union(dates)
    contents = inquiry.examine(
        [*special.used, *candidates], {*numbers, *special.measured}, {*choices.as_labels, *special.labelled}
    )
    contents |= {name: _with_containers(inquiry, name, contents[name]) for name in candidates}
    for name in (*special.measured, *(name for name in candidates if name not in choices.as_labels)):
        if contents[name].unit is Form.DURATION:
            _refuse_unclear_duration(inquiry, name)
    may_answer = [name for name in candidates if name not in choices.categorical and name not in numbers]
    answers = questions.find_answers(
        inquiry, contents, may_answer, choices.questions, options.get("grid"), pools=special.frequency is None
    )
    # A row that stands for many has values that are not its own alone.
    is_one_each = special.frequency is None or _count_once(inquiry, special.frequency)

    numeric, notes, set_aside = [], [], dict(choices.set_aside)
    categorical: list[str] = []
    for name in candidates:
        holds, note = (Holds.LABELS, None) if name in answers else _as_chosen(name, contents[name], choices)
        notes += [note] if note else []
        may_identify = name not in choices.named and name not in answers
        reason = identifiers.why(inquiry, name, holds, special, is_one_each=is_one_each) if may_identify else None
        if reason := reason or _UNUSABLE.get(holds):
            set_aside[name] = reason
        elif holds is Holds.NUMBERS:
            numeric.append(name)
        elif not options.get("takes_labels", True):
            set_aside[name] = Reason.NOT_NUMERIC
        else:
            categorical += answers.get(name, [name])
            if may_identify and identifiers.has_many_levels(inquiry, name):
                notes.append(Note("many_levels", name=name))
    notes += flag_notes(contents[name].dropped_flags for name in (*special.measured, *numeric))
    if options.get("variables") is None:
        undeclared = (name for name in numeric if name not in choices.named and name not in numbers)
        notes += note_on("may_be_codes", (name for name in undeclared if identifiers.looks_like_codes(inquiry, name)))
        notes += note_on("may_be_frequency", (x for x in numeric if special.frequency is None and names_counts(x)))

    used = {name: answer for column, own in answers.items() if column not in set_aside for name, answer in own.items()}
    measured = {*numeric, *numbers}
    kept = [name for name in choices.candidates if name not in set_aside]
    labelled = [name for name in (*special.by, *candidates) if name not in measured]
    declared = (x for x in special.by if x in choices.categorical or kind_of(source.head.columns[x]) is Kind.LABEL)
    orders = {x: source.orders[x] for x in (*special.by, *categorical) if x in source.orders and x not in used}
    schema = (
        replace(
            special.noting(*notes, *questions.answer_notes(used), *_gap_notes(inquiry, contents, labelled, set_aside)),
            numeric=tuple(filter(choices.measured.union(numeric).__contains__, choices.candidates)),
            categorical=tuple(categorical),
            dates=dates,
            set_aside=set_aside,
            answers=used,
            orders=orders,
            ordinal=tuple(name for name in categorical if name in orders and name not in source.declared.nominal),
            off_scale={name: levels for name, levels in source.declared.off_scale.items() if name in orders},
            steps={x: own for x in numeric if (own := _steps(source, x))},
            codes={
                x: pairs for x in categorical if x not in used and (pairs := codes_of_labels(source.head.columns[x]))
            },
            order=tuple(x for name in kept for x in answers.get(name, [name])) if answers else tuple(kept),
            declared=tuple(declared),
            captions=source.declared.captions,
            typed_as_text=source.spelling.untyped or source.has_folder_labels,
            missing_words=tuple(sorted(source.spelling.gap_words)) if source.spelling.untyped else (),
            files=source.files,
        )
        .without(choices.answers_left_out(used))
        .captioned(options.get("captions"), source.names)
    )
    refuse_long_table(inquiry, schema, {*choices.named, *choices.needed, options.get("target", "")})
    return replace(
        schema, transform=transform_of(inquiry, schema, options), below_limits=below_limits(inquiry, numeric)
    )


def _steps(source: Source, name: str) -> tuple[tuple[Label, float], ...]:
    return tuple(numbers_of_labels(source.head.columns[name]).items() or source.spelling.steps.get(name, ()))


def _as_chosen(name: str, contents: Contents, choices: Choices) -> tuple[Holds, Note | None]:
    if name in choices.as_labels and contents.holds is not Holds.OBJECTS:
        return Holds.LABELS, None
    if contents.holds is Holds.DATES and name in choices.chosen:
        return Holds.LABELS, Note("dates_read_as_labels", name=name)
    return contents[:2]


def _count_once(inquiry: Inquiry, frequency: str) -> bool:
    counts = inquiry.census(Total, frequency)
    return counts.total <= 1.1 * counts.n_rows


def _with_containers(inquiry: Inquiry, name: str, contents: Contents) -> Contents:
    """Lists of words are read as the text that they would be typed as, on whichever row they first come."""
    if not Containers.may_be_in(inquiry.source.head.columns[name]):
        return contents
    found = inquiry.census(Containers, name)
    return Contents(Holds.OBJECTS) if found.has_objects else Contents(Holds.LABELS) if found.has_lists else contents


def _refuse_unclear_duration(inquiry: Inquiry, name: str) -> None:
    """4:35 is read as hours and minutes, so the name must say that it is."""
    if _IN_HOURS.search(name):
        return
    cells = inquiry.census(Cells, name).text.items()[0]
    unclear = cells.filter(matching(cells, r"^\s*\d+:\d\d\s*$")).to_pylist()
    # Later rows may yet show that the column holds no durations.
    if unclear and Ask(Cells, name) not in inquiry.open:
        raise DataError("unclear_duration", name=name, cell=min(unclear).strip())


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
