"""An identifier that repeats, such as a patient's on each of her visits. Its rows are not independent."""

import re
from typing import NamedTuple

from partita.sources.detect.bookkeeping import bookkeeping
from partita.sources.detect.census import Ask, Cells, Census, Wholes
from partita.sources.detect.choices import Choices
from partita.sources.detect.contents import Holds
from partita.sources.detect.identifiers import PLAIN_ID, distinct_share
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.unit_censuses import Sharing, Within
from partita.sources.source import Source
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Reason, Schema

# What is sampled, or measured again and again.
_SUBJECT = re.compile(
    r"(?i:(.*[ _.-])?(patient|u?subj(ect)?|participant|respondent|person|individual|household|family|animal|mouse"
    r"|donor|customer|client|user|student|pupil|school)[ _.-]?(?P<mark>id|no|nr|num|number|code)?"
    r"|(?P<short>hh|p)id)"
)
_FEWEST_SUBJECTS = 6
# Under another name, values that are few and each on many rows are the codes of categories.
_FEWEST, _FEWEST_IF_LARGE, _LARGE = 10, 30, 50
# So few repeated rows change no variance by much. In the first rows of a shuffled table, any are a sign of more.
_STRAY, _STRAY_IN_FIRST_ROWS = 0.05, 0.001


class _Candidate(NamedTuple):
    is_code: bool
    """Its name is not that of a subject."""
    n_units: int
    name: str
    is_often_lacking: bool


def named_as_identifiers(source: Source, special: Schema, choices: Choices) -> list[str]:
    """The columns worth a look. Without any, the guess costs nothing."""
    names = [x for x in source.names if x not in source.declared.measured and x not in source.declared.annotations]
    names = [x for x in names if PLAIN_ID.fullmatch(x) or _SUBJECT.fullmatch(x) or x.lower().startswith("id_")]
    taken = {*special.used, *choices.named, *choices.needed, *source.declared.index}
    taken |= bookkeeping(source.names, source.declared.captions) if names else set()
    return [x for x in names if x not in taken and choices.set_aside.get(x) is not Reason.EXCLUDED]


def guessed_unit(inquiry: Inquiry, holds: dict[str, Holds], schema: Schema) -> tuple[str | None, list[str], list[Note]]:
    """A subject before any other code, and of those the coarsest; then whatever coarser one it is nested in.

    With it come the identifiers that too many rows lack, which are no variables either.
    """
    repeating = (name for name in holds if schema.variables != (name,) and _repeats(inquiry, name, holds[name]))
    found = sorted(filter(None, (_candidate(inquiry, name, schema) for name in repeating)))
    lacking, found = [x.name for x in found if x.is_often_lacking], [x for x in found if not x.is_often_lacking]
    if not found:
        return None, lacking, [Note("unit_often_lacking", name=name) for name in lacking]
    first = found[0]
    coarser = (
        x
        for x in found
        if x.n_units < first.n_units and inquiry.census(Within, x.name, by=(first.name,)).share(1) > 0.9
    )
    unit = min(coarser, key=lambda x: x.n_units, default=first).name
    return (
        unit,
        lacking,
        [Note("unit_guessed", name=unit), *note_on("other_units", (x.name for x in found if x.name != unit))],
    )


def _repeats(inquiry: Inquiry, name: str, holds: Holds) -> bool:
    """From the censuses that tell an identifier anyway, so that one that never repeats costs no more."""
    source = inquiry.source
    kind: type[Census] = Wholes if holds is Holds.NUMBERS else Cells
    if holds is Holds.NUMBERS and inquiry.may_be_whole(name):
        wholes = inquiry.census(Wholes, name)
        share = wholes.n_distinct() / wholes.n if wholes.are_whole and wholes.n else 1
    elif holds is Holds.LABELS:
        share = distinct_share(inquiry.census(Cells, name), source, 1)
    else:
        return False
    may_be_undone = source.repeatable and Ask(kind, name) in inquiry.open
    return share <= 1 - (_STRAY_IN_FIRST_ROWS if may_be_undone else _STRAY)


def _candidate(inquiry: Inquiry, name: str, schema: Schema) -> _Candidate | None:
    sharing, subject = inquiry.census(Sharing, name), _SUBJECT.fullmatch(name)
    # Both are asked for now, so that one pass settles all.
    in_groups = inquiry.census(Within, name, by=schema.by) if schema.by else None
    in_strata = inquiry.census(Within, name, by=(schema.strata,)) if schema.strata else None
    sizes = sharing.sizes
    fewest = _FEWEST_SUBJECTS if subject else _FEWEST if sizes.sum() <= _LARGE * len(sizes) else _FEWEST_IF_LARGE
    # A mere 'subject' or 'family' may hold words such as 'History'.
    is_category = len(sizes) < fewest or (subject and not subject.lastgroup and not sharing.has_digits)
    # A value on so many rows, or a gap, stands for 'none'.
    third = (sizes.sum() + sharing.n_lacking) / 3
    is_lopsided = sizes.max(initial=0) > third
    if is_category or (is_lopsided and not subject):
        return None
    if (in_groups and in_groups.share(2) > 0.5) or (in_strata and in_strata.share(1) > 0.5):
        return None
    return _Candidate(not subject, len(sizes), name, bool(is_lopsided or sharing.n_lacking > third))
