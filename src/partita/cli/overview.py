"""The list of the commands, and what `partita --help` says. It imports no library, so that the help comes at once."""

import shutil
import textwrap
from typing import NamedTuple

from partita.vocabulary.version import __version__


class Command(NamedTuple):
    module: str
    """The file in this folder that defines it, which is imported only when needed."""
    summary: str


COMMANDS = {
    "analyze": Command("group_commands", "Say whether the groups differ, along which axes, and what marks each one."),
    "tabulate": Command(
        "group_commands", "Set the groups side by side: the first table of a paper, or the banner table of a survey."
    ),
    "manova": Command("group_commands", "Test whether the groups' means differ."),
    "permanova": Command(
        "group_commands",
        "Test whether the groups differ on the distances between rows, even with more variables than rows.",
    ),
    "discriminant": Command("group_commands", "Find the axes that best separate the groups."),
    "describe": Command(
        "group_commands", "Find the means and levels that mark each group. Without --by, FILE is a contingency table."
    ),
    "ca": Command("group_commands", "Map which rows and columns of a contingency table go together."),
    "pca": Command("factor_commands", "Find the main axes of the numeric columns: principal component analysis."),
    "mca": Command(
        "factor_commands", "Find the main axes of the categorical columns: multiple correspondence analysis."
    ),
    "famd": Command(
        "factor_commands",
        "Find the main axes of numeric and categorical columns together: factor analysis of mixed data.",
    ),
    "cluster": Command("factor_commands", "Cluster the rows, describe the clusters, and say whether they are real."),
    "describe-column": Command("factor_commands", "Find the variables and levels tied to a numeric column."),
    "summarize": Command(
        "store_commands", "Save a summary of the rows, which the other commands take in the place of a data file."
    ),
    "merge": Command("store_commands", "Add saved summaries up."),
    "predict": Command("store_commands", "Apply a saved model to rows of any number."),
}
VERSION = f"partita {__version__}"
INTRODUCTION = """How do these groups differ?

For example:

    partita analyze penguins.csv --by species --html report.html
    partita describe survey.sav --by region --weights weight
    partita ca holidays.csv
    partita cluster survey.csv --html report.html
"""


def overview() -> str:
    width, indent = max(shutil.get_terminal_size().columns, 40), max(map(len, COMMANDS)) + 4
    listing = "\n".join(
        textwrap.fill(summary, width, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent)
        for name, (_, summary) in COMMANDS.items()
    )
    more = "`partita COMMAND --help` lists a command's options, and `partita --version` gives the version."
    return f"Usage: partita COMMAND\n\n{INTRODUCTION}\nCommands:\n{listing}\n\n{textwrap.fill(more, width)}"
