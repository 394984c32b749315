"""The options that commands share."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

Files = Annotated[
    list[str],
    Parameter(
        name="FILE", help="A data file, several, a folder or a glob; - for standard input.", allow_leading_hyphen=False
    ),
]
By = Annotated[list[str] | None, Parameter(help="The group column. Give several to cross them.")]
Alpha = Annotated[float, Parameter(help="The level of the tests.")]
Axes = Annotated[int | None, Parameter(help="How many axes to keep.")]
Seed = Annotated[int, Parameter(help="The seed of anything random.")]
Missing = Annotated[str, Parameter(help="'level' makes a missing category a level of its own; 'drop' leaves it out.")]


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(kw_only=True)
class Columns:
    variables: list[str] | None = None
    """The columns to analyse, as a,b,c. By default, all that can be."""
    exclude: list[str] | None = None
    """Columns to leave out."""
    categorical: list[str] | None = None
    """Columns to read as labels even if they hold numbers."""
    weights: str | None = None
    """A column of sampling weights."""
    frequency: str | None = None
    """A column that says how many times each row occurs."""


@Parameter(name="*", group=Group("Reading the file", sort_key=2))
@dataclass(kw_only=True)
class Reading:
    sheet: str | None = None
    """A workbook's sheet, by name or counted from 1."""
    encoding: str | None = None
    """The text encoding, if not UTF-8, UTF-16 or cp1252."""
    separator: str | None = None
    """The field separator, such as ';' or 'tab'."""
    decimal: str | None = None
    """The decimal mark: '.' or ','."""
    missing_values: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """The words or codes for a missing value, as NA,-99."""

    def __post_init__(self) -> None:
        if self.missing_values is not None:
            self.missing_values = [word.strip() for words in self.missing_values for word in words.split(",")]


@Parameter(name="*")
@dataclass(kw_only=True)
class Describing:
    active: list[str] | None = None
    """Variables that helped build the groups. They are ranked but not tested."""
    mid_p: bool = False
    """Count half of the observed table in exact tails, as FactoMineR does."""
    missing: Missing = "level"
    seed: Seed = 0


def given(*groups: Any) -> dict[str, Any]:
    """The keyword arguments in some groups of options, each of which may be absent."""
    return {name: value for group in groups if group for name, value in asdict(group).items() if value is not None}
