"""The application that every command joins."""

from cyclopts import App, Parameter

from partita.vocabulary.version import __version__

app = App(
    name="partita",
    version=f"partita {__version__}",
    help_format="markdown",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    help="""How do these groups differ?

For example:

    partita analyze penguins.csv --by species --html report.html
    partita describe survey.sav --by region --weights weight
    partita ca holidays.csv
    partita cluster survey.csv --html report.html
""",
)
