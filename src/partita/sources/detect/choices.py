"""What the user's options, and the file's declarations, say about the columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

from partita.sources.detect.bookkeeping import bookkeeping, status_column
from partita.sources.detect.special import ColumnFinder
from partita.sources.source import Source
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_texts
from partita.vocabulary.schema import ROLES, Answer, Reason, Schema

# The name must be the code or ask for it: 'Income in your zip code' is a measurement.
_POSTCODE = re.compile(
    r"(^|\b(what|which|enter) )((is|your|the|home) )*(zip[ _]?code|post(al)?[ _]?code|zip$|plz$)(?(2)\b|\W*$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Choices:
    candidates: list[str]
    """The columns that may be variables."""
    measured: frozenset[str]
    """The columns that are numbers without a look."""
    set_aside: dict[str, Reason]
    named: set[str]
    """Those that an option names, and that are therefore no identifiers."""
    needed: list[str]
    """Those that must stay variables if they can be, such as covariates."""
    chosen: list[str]
    categorical: list[str]
    as_labels: set[str]
    as_numbers: set[str]
    questions: dict[str, tuple[str, ...]]
    chosen_answers: dict[str, str]
    excluded_answers: dict[str, str]
    status: str | None
    """A survey tool's column that marks previews and tests, unless the user analyses it."""

    @classmethod
    def of(
        cls, source: Source, special: Schema, questions: dict[str, tuple[str, ...]], options: Mapping[str, Any]
    ) -> Self:
        """Some options are the methods' own: `as_labels`, `needed`, `takes_wide`, and `named`, which adds columns."""
        finder = ColumnFinder(source)
        asked = list(chain.from_iterable(questions.values()))
        if reused := [name for name in asked if name in special.used]:
            raise DataError("question_has_a_role", names=reused)
        labels, numbers = finder.find_all(options.get("categorical")), finder.find_all(options.get("numeric"))
        if both := [name for name in numbers if name in labels]:
            raise DataError("numeric_and_categorical", names=both)
        chosen, chosen_answers = finder.with_answers(options.get("variables"))
        excluded, excluded_answers = finder.with_answers(options.get("exclude"))
        chosen += (added := finder.find_all(options.get("named")))

        named = [*chosen, *chosen_answers.values(), *labels, *numbers, *asked]
        reserved = {name for role in ROLES for name in special.columns(role)}
        unwanted, offered = {*excluded, *reserved}, source.names if options.get("variables") is None else named
        if unasked := source.declared.annotations:
            unasked = unasked.difference(named, finder.find_all(options.get("needed")))
        measured = source.declared.measured.difference(labels, asked)
        unknown = [name for name in source.names if name not in measured]
        records = bookkeeping(unknown, source.declared.captions).intersection(offered).difference(named, unwanted)
        left_out = {*unwanted, *records, *unasked}
        candidates = [name for name in dict.fromkeys(offered) if name not in left_out]
        (limits.VARIABLES if options.get("takes_wide") else limits.CROSSED_VARIABLES).check(len(candidates))
        taken = {*candidates, *reserved}
        set_aside = {x: Reason.EXCLUDED if x in unwanted else Reason.NOT_CHOSEN for x in source.names if x not in taken}
        set_aside |= dict.fromkeys(records, Reason.BOOKKEEPING)

        as_labels = set(finder.with_answers(options.get("as_labels"))[0]).difference(added)
        as_numbers = {*numbers, *set(source.declared.scales).difference(labels, as_labels)}
        captions = source.declared.captions
        postcodes = (x for x in unknown if x in taken and x not in reserved)
        postcodes = (x for x in postcodes if _POSTCODE.search(x) or _POSTCODE.search(captions.get(x, "")))
        as_labels = {*labels, *as_labels.union(source.declared.codes, postcodes).difference(as_numbers)}
        answers = chosen_answers, {name: column for name, column in excluded_answers.items() if column in taken}
        status = status_column(unknown, captions)
        status = None if status in (*named, *reserved) else status
        needed = list(as_texts(options.get("needed")))
        return cls(
            candidates,
            measured,
            set_aside,
            set(named),
            needed,
            chosen,
            labels,
            as_labels,
            as_numbers,
            questions,
            *answers,
            status,
        )

    def reserving(self, name: str) -> Self:
        """With this column in a special role."""
        set_aside = {other: reason for other, reason in self.set_aside.items() if other != name}
        return replace(self, candidates=[other for other in self.candidates if other != name], set_aside=set_aside)

    def without(self, reasons: Mapping[str, Reason]) -> Self:
        """With more columns set aside."""
        candidates = [name for name in self.candidates if name not in reasons]
        return replace(self, candidates=candidates, set_aside={**reasons, **self.set_aside})

    def answers_left_out(self, answers: Mapping[str, Answer]) -> dict[str, Reason]:
        known, in_part = Names(answers, "answer"), set(self.chosen_answers.values()).difference(self.chosen)
        wanted = known.find_all(list(self.chosen_answers))
        unchosen = (name for name, answer in answers.items() if answer.column in in_part and name not in wanted)
        excluded = known.find_all(list(self.excluded_answers))
        return dict.fromkeys(unchosen, Reason.NOT_CHOSEN) | dict.fromkeys(excluded, Reason.EXCLUDED)
