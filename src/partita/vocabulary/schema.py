"""The role of each column, fixed once before the pass over the rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any, NamedTuple, Self

from partita.vocabulary.names import Names, names_a_refusal
from partita.vocabulary.notes import Note
from partita.vocabulary.transform import Transform

Label = Any
"""A group or a level: text, a number or a boolean; a tuple for crossed groups; None when missing."""

MISSING_LEVEL = "(missing)"
CLUSTER, TYPICALITY, CULPRIT = "cluster", "typicality", "atypical_in"
NO, YES, NO_ANSWER, OTHER_ANSWERS = "no", "yes", "(no answer)", "(other)"


class Role(NamedTuple):
    shown_as: str
    holds_numbers: bool = False
    takes_several: bool = False


ROLES = {
    "by": Role("group", takes_several=True),
    "weights": Role("weights", holds_numbers=True),
    "frequency": Role("frequency", holds_numbers=True),
    "strata": Role("strata"),
    "unit": Role("unit"),
    "fpc": Role("fpc", holds_numbers=True),
}
"""What a column can be other than a variable. Each is an option, and a field of `Schema`, of the same name."""


class Reason(StrEnum):
    """Why a column was set aside."""

    EXCLUDED = auto()
    NOT_CHOSEN = auto()
    EMPTY = auto()
    CONSTANT = auto()
    ONE_LEVEL = auto()
    TOO_FEW_VALUES = auto()
    NOT_NUMERIC = auto()
    NOT_CATEGORICAL = auto()
    DATES = auto()
    OBJECTS = auto()
    SAVED_INDEX = auto()
    ROW_NAMES = auto()
    MANY_NAMES = auto()
    MISJUDGED = auto()
    ROW_NUMBERS = auto()
    ROW_NUMBERS_IN_GROUPS = auto()
    REPEATS = auto()
    BOOKKEEPING = auto()
    WRITTEN_IN = auto()
    IN_THE_MODEL = auto()
    SAME_ON_ALL_OCCASIONS = auto()
    SAME_FOR_ALL_SUBJECTS = auto()
    SUM_OF_OTHERS = auto()
    BLOCK_NUMBERS = auto()


class Answer(NamedTuple):
    """A yes/no variable: whether a row gave one answer to a question that takes several."""

    question: str
    column: str
    """Its tick box, or the column whose cells list the answers."""
    separator: str | None = None
    """None for a tick box."""
    keys: tuple[str, ...] = ()
    """The items of a cell that mean this answer."""
    blank_is_no: bool = True
    tails: tuple[str, ...] = ()
    """The items that only go on with the one before, since an answer may hold the separator itself."""

    def label(self, variable: str) -> str:
        return variable.removeprefix(f"{self.question}: ")


_SAVED = (
    *(*ROLES, "numeric", "categorical", "required", "optional"),
    *("declared", "unnamed", "typed_as_text", "missing_words", "is_long_table", "status", "unit_is_guessed"),
    *("dates", "order", "ordinal"),
)


@dataclass(frozen=True)
class Schema:
    """The columns as an analysis uses them."""

    by: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weights: str | None = None
    frequency: str | None = None
    strata: str | None = None
    unit: str | None = None
    fpc: str | None = None
    unit_is_guessed: bool = False
    """The unit is an identifier that repeats. The rows that lack it share one unit."""
    status: str | None = None
    """The column in which a survey tool marks previews, tests and spam. Those rows do not count."""
    set_aside: Mapping[str, Reason] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    """Without groups: the categorical variables that a row must have to count."""
    optional: tuple[str, ...] = ()
    """The numeric variables that a row may lack and still be complete."""
    orders: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)
    """The declared order of levels, for the columns that have one."""
    ordinal: tuple[str, ...] = ()
    """The variables whose declared order is that of a scale, and not only that of their codes."""
    off_scale: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)
    """The levels whose labelled codes lie apart from a variable's answers, such as 99 for a refusal."""
    steps: Mapping[str, tuple[tuple[Label, float], ...]] = field(default_factory=dict)
    """For the numeric variables that were read from labels, each label with its number."""
    codes: Mapping[str, tuple[tuple[Label, Label], ...]] = field(default_factory=dict)
    """For the categorical variables of a file with value labels, each label with its code."""
    order: tuple[str, ...] = ()
    """The variables of both kinds, as the file or the option `variables` lists them."""
    dates: tuple[str, ...] = ()
    """The numeric variables that count days since 1970, and are shown as dates."""
    transform: Transform = field(default_factory=Transform)
    below_limits: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """With `below_limit`: each numeric variable's number of cells such as <0.05, and of rows."""
    declared: tuple[str, ...] = ()
    """Group columns that the user or the data declares categorical, whatever they look like."""
    answers: Mapping[str, Answer] = field(default_factory=dict)
    """The categorical variables that come from tick boxes and from lists of answers."""
    unnamed: tuple[str, ...] = ()
    """The names that were made up for the sides of a contingency table that had none."""
    captions: Mapping[str, str] = field(default_factory=dict)
    """The wording of the columns that have one."""
    typed_as_text: bool = False
    """Labels came from a text file, where 1 and '1' cannot be told apart."""
    missing_words: tuple[str, ...] = ()
    """The words of a text file that were read as missing."""
    is_long_table: bool = False
    """Two columns are being crossed: a missing group is a level too, and counts need not be whole."""
    notes: tuple[Note, ...] = ()
    files: tuple[str, ...] = ()
    """The files that were read, so that no output replaces one. They are never saved."""

    def columns(self, role: str) -> tuple[str, ...]:
        """The columns that have one of the `ROLES`."""
        names = getattr(self, role)
        return names if ROLES[role].takes_several else () if names is None else (names,)

    def with_roles(self, columns: Mapping[str, Iterable[str]]) -> Self:
        given: dict[str, Any] = {
            role: tuple(names) if ROLES[role].takes_several else next(iter(names), None)
            for role, names in columns.items()
        }
        return replace(self, **given)

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.numeric, *self.categorical)

    @property
    def in_order(self) -> list[str]:
        """The variables, in the order in which a table shows them."""
        used = set(self.variables)
        return [name for name in dict.fromkeys((*self.order, *self.variables)) if name in used]

    def missing_levels(self, name: str) -> list[Label]:
        """The levels of a variable that stand for no answer."""
        return [*filter(names_a_refusal, self.off_scale.get(name, ())), MISSING_LEVEL]

    @property
    def has_design(self) -> bool:
        return bool(self.strata or self.unit or self.fpc)

    @property
    def measured(self) -> tuple[str, ...]:
        """The columns read as numbers."""
        special = (name for role in ROLES if ROLES[role].holds_numbers for name in self.columns(role))
        return (*self.transform.columns_for(self.numeric), *special)

    @property
    def labelled(self) -> tuple[str, ...]:
        """The columns read as labels."""
        special = (name for role in ROLES if not ROLES[role].holds_numbers for name in self.columns(role))
        return (*special, *filter(None, [self.status]), *source_columns(self.categorical, self.answers))

    @property
    def used(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.by, *self.measured, *self.labelled)))

    @property
    def known(self) -> list[str]:
        """Every name that an option may use."""
        return list(dict.fromkeys([*self.used, *self.variables, *self.questions, *self.set_aside]))

    def expanded(self, names: Iterable[str]) -> list[str]:
        """The names, with the variables of each question in its place."""
        asked = [(answer.question, name) for name, answer in self.answers.items()]
        return [variable for name in names for variable in [x for question, x in asked if question == name] or [name]]

    def read_from(self, columns: Iterable[str]) -> list[str]:
        """The variables that come from these columns."""
        wanted = set(columns)
        return [x for x in self.variables if (self.answers[x].column if x in self.answers else x) in wanted]

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(answer.question for answer in self.answers.values()))

    def item_of(self, name: str) -> str:
        """What a respondent was asked: the question of an answer, or else the variable itself."""
        return self.answers[name].question if name in self.answers else name

    def is_skipped_as_one(self, name: str) -> bool:
        """Whether the variable is an answer that is missing only where its whole question was skipped."""
        return name in self.answers and self.answers[name].blank_is_no

    @property
    def by_name(self) -> str:
        return " × ".join(self.by)

    @property
    def groups_are_clusters(self) -> bool:
        """Whether `cluster` made the groups, in this run or in the one that wrote the group column."""
        # Underscores are added where the data has a column of that name already.
        return [name.rstrip("_") for name in self.by] == [CLUSTER]

    def reasons(self, names: Iterable[str]) -> list[Note]:
        """A clause for each of these columns that was set aside."""
        return [Note("column_is", name=name, reason=self.set_aside[name]) for name in names if name in self.set_aside]

    @property
    def why_set_aside(self) -> str:
        """The end of an error about having no variable left."""
        # That a column was not chosen is no news, and only the first few reasons are shown.
        names = sorted(self.set_aside, key=lambda name: self.set_aside[name] is Reason.NOT_CHOSEN)
        return Note("because", reasons=self.reasons(names)) if names else ""

    def without(self, reasons: Mapping[str, Reason]) -> Self:
        """The schema with more variables set aside."""
        if not reasons:
            return self
        return replace(
            self,
            numeric=tuple(name for name in self.numeric if name not in reasons),
            categorical=tuple(name for name in self.categorical if name not in reasons),
            optional=tuple(name for name in self.optional if name not in reasons),
            set_aside={**self.set_aside, **reasons},
        )

    def without_variables(self) -> Self:
        """The special roles alone, and the transform for any variables that are put back."""
        special = type(self)(status=self.status, unit_is_guessed=self.unit_is_guessed, transform=self.transform)
        return special.with_roles({role: self.columns(role) for role in ROLES})

    def captioned(self, captions: Mapping[Any, str] | None, names: Iterable[str] = ()) -> Self:
        """With the user's own wording for some columns. `names` are further columns that may have one."""
        if not captions:
            return self
        columns = Names(dict.fromkeys([*self.known, *names]))
        return replace(self, captions={**self.captions, **{columns.find(x): text for x, text in captions.items()}})

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes)))) if notes else self

    def record(self) -> dict[str, Any]:
        roles = {name: getattr(self, name) for name in _SAVED}
        by_column = {
            "set_aside": self.set_aside.items(),
            "orders": self.orders.items(),
            "off_scale": self.off_scale.items(),
            "steps": self.steps.items(),
            "codes": self.codes.items(),
            "captions": self.captions.items(),
            "answers": [(name, answer._asdict()) for name, answer in self.answers.items()],
        }
        if self.transform != Transform():
            roles |= {"transform": self.transform.record(), "below_limits": self.below_limits.items()}
        return {"roles": roles | by_column, "notes": self.notes}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        roles = dict(record.get("roles", {}))
        set_aside = {name: Reason(code) for name, code in roles.pop("set_aside", ())}
        by_column: dict[str, Any] = {
            name: dict(roles.pop(name, ()))
            for name in ("orders", "off_scale", "steps", "codes", "captions", "below_limits")
        }
        by_column["transform"] = Transform.from_record(roles.pop("transform", {}))
        by_column["answers"] = {name: Answer(**answer) for name, answer in roles.pop("answers", ())}
        return cls(set_aside=set_aside, **by_column, notes=record.get("notes", ()), **roles)


def source_columns(variables: Iterable[str], answers: Mapping[str, Answer]) -> list[str]:
    """The columns that these variables are read from. A tick box needs the other boxes of its question."""
    questions = {answers[name].question for name in variables if name in answers}
    boxes = (answer.column for answer in answers.values() if answer.question in questions)
    return list(dict.fromkeys([*(name for name in variables if name not in answers), *boxes]))
