"""What a file or a frame says of its own columns. It is believed before anything is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Declarations:
    captions: Mapping[str, str] = field(default_factory=dict)
    """The wording of each column that has one: a variable label, or a question."""
    weights: str | None = None
    """The column that weighs the rows."""
    index: tuple[str, ...] = ()
    """The columns that hold the saved labels of the rows."""
    scales: tuple[str, ...] = ()
    """Columns with value labels that are measurements all the same."""
    codes: tuple[str, ...] = ()
    """Columns of numbers without value labels that are categories all the same."""
    nominal: tuple[str, ...] = ()
    """Columns whose levels are in the order of their codes, with no sign that they form a scale."""
    off_scale: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The labels of the codes that lie apart from a column's answers, for the columns that have any."""
    measured: frozenset[str] = frozenset()
    """The columns of a matrix that are numeric variables without a look at their cells."""
    annotations: frozenset[str] = frozenset()
    """The columns that are variables only where an option names them, as those of an AnnData's `obs` are."""
    questions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each question with several answers, its tick-box columns."""
