"""Every option: its type, its description and the values that it takes. `help()` and the command both show these."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Annotated, Any, Literal, TypedDict

from partita.vocabulary.checking import Option

NameList = Hashable | Iterable[Hashable] | None
"""One name or several. Text with commas is several, unless it is itself a name."""


def _names(text: str) -> Option:
    return Option(text, "a name or a list of names")


def _per_row(text: str) -> Option:
    return Option(text, "a column's name, or one value for each row", lambda values: not isinstance(values, Set))


def _count(text: str, least: int = 1) -> Option:
    return Option(text, f"a whole number, at least {least}", lambda value: value >= least)


def _seed(text: str) -> Option:
    return Option(text, "a whole number from 0 to 2³² − 1", lambda seed: 0 <= seed < 2**32)


def _threshold(text: str) -> Option:
    return Option(text, "a p-value above 0, up to 1", lambda value: 0 < value <= 1)


def _fraction(text: str) -> Option:
    return Option(text, "a number from 0 to 1", lambda value: 0 <= value <= 1)


def _path(text: str) -> Option:
    return Option(text, "the path of a file", lambda path: "\0" not in str(path))


Data = Annotated[
    Any,
    Option(
        "A pandas, polars, Arrow, DuckDB, Dask or Spark frame; a NumPy array; a path, a glob or a folder; "
        "or an iterable of frames. Where the rows themselves are not needed, also a summary. "
        "For describe, tabulate, summarize and pca, also a scipy.sparse matrix or an AnnData."
    ),
]
Files = Annotated[Any, Option("A data file, several, a folder or a glob; - for standard input.")]
By = Annotated[Any, _per_row("The group column, or several to cross. In Python, also one label for each row.")]
Categorical = Annotated[NameList, _names("Columns to read as labels even if they hold numbers.")]


class ColumnOptions(TypedDict, total=False):
    variables: Annotated[
        NameList, _names("The columns to analyse, as a list or as a,b,c. By default, all that can be.")
    ]
    exclude: Annotated[NameList, _names("Columns to leave out.")]
    categorical: Categorical
    numeric: Annotated[NameList, _names("Columns to read as numbers: labelled codes, ordered levels or dates.")]
    multiple: Annotated[
        NameList | Mapping[Hashable, NameList],
        Option(
            "Questions with several answers: columns whose cells list them, or the tick-box columns of each "
            "question, which the command takes as drinks=tea,coffee.",
            "a name, a list of names, or {question: [columns]}",
        ),
    ]
    captions: Annotated[
        Mapping[Hashable, str] | None,
        Option(
            "The wording to show for some columns, which the command takes as age='Age in years'. "
            "By default, the file's own variable labels.",
            "{column: wording}",
        ),
    ]
    weights: Annotated[Any, _per_row("The column of sampling weights. In Python, also one weight for each row.")]
    frequency: Annotated[
        Any, _per_row("The column that says how many times each row occurs. In Python, also an array.")
    ]


class ScaleOptions(TypedDict, total=False):
    scale: Annotated[
        Literal["log", "clr"] | Mapping[Hashable, Literal["log", "clr"]] | None,
        Option(
            "Analyse the measurements as logarithms ('log') or as the parts of a whole ('clr'), and report them in "
            "their own units. Or a scale for each of some columns, which the command takes as Fe=log,Mg=log.",
            "'log', 'clr', or {column: one of these}",
        ),
    ]
    zero_as: Annotated[
        float | Mapping[Hashable, float] | None,
        Option(
            "With `scale`, the small value that a 0 stands for; or one for each of some columns, as Ba=0.03,Fe=0.005.",
            "a number above 0, or {column: such a number}",
            lambda given: all(0 < x < math.inf for x in (dict(given).values() if hasattr(given, "items") else [given])),
        ),
    ]


class ReadOptions(TypedDict, total=False):
    sheet: Annotated[str | int | None, Option("A workbook's sheet, by name or counted from 1.", "a name or a number")]
    header: Annotated[
        int | Iterable[int] | None,
        Option("The line or lines that name the columns, counted from 1.", "one or more line numbers"),
    ]
    encoding: Annotated[str | None, Option("The text encoding, if not UTF-8, UTF-16 or cp1252.", "text")]
    separator: Annotated[str | None, Option("The field separator, such as ';' or 'tab'.", "text")]
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark: '.' or ','.", "'.' or ','")]
    missing_values: Annotated[
        str | float | Iterable[str | float] | None,
        Option("The words or codes for a missing value, in place of the usual ones.", "a word, a number or a list"),
    ]
    below_limit: Annotated[
        float | None, _fraction("The fraction of its limit that a cell such as <0.05 stands for, such as 0.5.")
    ]


class Options(ColumnOptions, ReadOptions):
    """Those that every analysis takes."""


class UnitOptions(Options, total=False):
    """Those of the analyses that allow for rows that are not independent."""

    unit: Annotated[
        Any,
        _per_row(
            "The column of independent units, such as schools or patients, whose rows may resemble each other. "
            "By default, an identifier that repeats."
        ),
    ]


class PermutedOptions(UnitOptions, ScaleOptions, total=False):
    """Those of a test that permutes the rows."""

    strata: Annotated[Any, _per_row("The column of strata or blocks. Rows or units trade groups only inside them.")]


class SurveyOptions(UnitOptions, total=False):
    """Those of the analyses that allow for how the rows were sampled."""

    strata: Annotated[Any, _per_row("The column of sampling strata. Units are nested in them.")]
    fpc: Annotated[
        Any, _per_row("The column that gives the number of units in each stratum's population, or the share sampled.")
    ]


class FactorOptions(Options, ScaleOptions):
    """Those of the axes and clusters of measurements."""


class TieOptions(UnitOptions, ScaleOptions):
    """Those of the description of one column."""


class GroupOptions(SurveyOptions, ScaleOptions):
    """Those of the comparisons of groups."""


Alpha = Annotated[float, Option("The level of the tests.", "between 0 and 1, such as 0.05", lambda a: 0 < a < 1)]
Reject = Annotated[
    float | None,
    Option(
        "Give no group to a row whose typicality is below this in every group.",
        "between 0 and 1, such as 0.01",
        lambda share: share is None or 0 < share < 1,
    ),
]
Seed = Annotated[int, _seed("The seed of anything random.")]
NAxes = Annotated[int | None, _count("How many axes to keep. By default, all; in a map of over 50, the first 10.")]
Missing = Annotated[Literal["level", "drop"], Option("Make a missing category a level of its own, or leave it out.")]

Active = Annotated[NameList, _names("Variables that helped build the groups. They are ranked but not tested.")]
WithQuantiles = Annotated[
    bool, Option("With groups, also count each variable's values in bins. For small data, the bins are the values.")
]
MidP = Annotated[bool, Option("Count half of the observed table in exact tails, as FactoMineR does.")]
Banner = Annotated[
    Any, _per_row("The group column, or several to stand side by side. In Python, also one label for each row.")
]
Medians = Annotated[NameList, _names("Numeric variables to show by their medians. By default, the skewed ones.")]
Means = Annotated[NameList, _names("Numeric variables to show by their means, however skewed they are.")]
Intervals = Annotated[bool, Option("Also print the confidence interval of each mean and share.")]
Column = Annotated[Hashable, Option("The numeric column to describe.", "a name")]

Incomplete = Annotated[
    Literal["auto", "drop", "use"],
    Option(
        "What to do with rows that lack some numbers. With 'auto', the verdict uses every value, and the textbook "
        "tables and the axes use the complete rows while they are at least half."
    ),
]
Repeated = Annotated[
    NameList | Mapping[Hashable, NameList],
    Option(
        "The factors that vary within a subject. With a row for each occasion: their columns, and the subject's in "
        "`unit`. With a column for each occasion: {'time': ['t1', 't2']}, which the command takes as time=t1,t2, or a "
        "pattern of the names, such as '{phase}_{hour}' or '{variable}_{time}'.",
        "a name, a list of names, {factor: [columns]} or a pattern",
    ),
]
Covariates = Annotated[
    NameList, _names("Columns that the MANOVA adjusts for: a number by its slope, and a label as a factor.")
]
Terms = Annotated[
    str | None,
    Option(
        "The model of the MANOVA, such as 'Block + Contour*Depth'. By default, the columns of `by` are fully crossed.",
        "text such as 'block + a*b'",
    ),
]
SsType = Annotated[
    int,
    Option(
        "2 tests each term after those that do not contain it, and 3 after all others.", "2 or 3", lambda x: x in (2, 3)
    ),
]
TermName = Annotated[Hashable, Option("A term of the model, such as 'Depth' or 'Contour:Depth'.", "a name")]
OfTerm = Annotated[Hashable | None, Option("The term whose levels are compared, such as 'Depth'.", "a name")]
AtLevels = Annotated[
    Mapping[Hashable, Hashable] | None,
    Option("A level of each of some other factors, at which the term is looked at.", "{factor: level}"),
]
Contrast = Annotated[
    Hashable | Mapping[Hashable, float] | Iterable[Hashable | Mapping[Hashable, float]],
    Option(
        "A group to set against the others, or a weight for each of some groups, "
        "which the command takes as a=1,b=-1. Several are tested jointly.",
        "a group, weights such as {'a': 1, 'b': -1}, or a list of these",
    ),
]
Across = Annotated[
    Hashable | Mapping[Hashable, float] | None,
    Option(
        "A contrast of the factor before the last, which compares the first contrast between its levels.",
        "a level, or weights such as {'a': 1, 'b': -1}",
    ),
]
Directions = Literal["forward", "backward", "stepwise"]
Direction = Annotated[Directions, Option("Choose variables, in this direction.")]
Enter = Annotated[float, _threshold("The p-value up to which a variable enters, going forward or stepwise.")]
Remove = Annotated[float, _threshold("The p-value above which a variable leaves, going backward or stepwise.")]
Permutations = Annotated[int, _count("How many random groupings a permutation test draws.")]
Measured = Annotated[
    Any, Option("Rows in any form that `describe` takes, or a scipy.sparse matrix; or the distances between the rows.")
]
Distance = Annotated[
    str,
    Option(
        "Any of scipy's distances, such as braycurtis, jaccard, cosine or seuclidean; or 'precomputed', if the data "
        "are the distances.",
        "the name of a distance",
    ),
]
FittedRows = Annotated[Any, Option("The rows that were fitted. By default, they are read from where they first came.")]

Priors = Annotated[
    Literal["proportional", "equal"] | Mapping[Hashable, float] | Iterable[float] | None,
    Option(
        "How likely each group is, for prediction: 'proportional' (the default), 'equal', or a number for each, "
        "which the command takes as a=0.2,b=0.8.",
        "'proportional', 'equal', or a number for each group",
        lambda priors: not isinstance(priors, Set),
    ),
]
Covariance = Annotated[Literal["pooled", "separate"], Option("Pooled gives the linear rule; separate, the quadratic.")]
Shrinkage = Annotated[
    float | Literal["auto"] | None,
    Option(
        "From 0 to 1, or 'auto'. It lets a discriminant analysis have more variables than rows.",
        "a number from 0 to 1, or 'auto'",
        lambda gamma: gamma == "auto" or 0 <= gamma <= 1,
    ),
]
NewRows = Annotated[Any, Option("Rows in any form that `data` takes, or one row. Columns are matched by name.")]

Counts = Annotated[Any, Option("A table of counts (a frame, a file, an array or a sparse matrix), or rows to cross.")]
Rows = Annotated[
    Any,
    _per_row("The column whose levels are the rows. In a wide table, its labels; for a grid, a name for its answers."),
]
Columns = Annotated[
    NameList,
    _names(
        "The column whose levels are the table's columns, or a question with several answers. For a grid, "
        "all of its columns, or the start of their names."
    ),
]
SupplementaryRows = Annotated[
    NameList, _names("Rows to place on the map without shaping it, or variables whose levels are further rows.")
]
SupplementaryColumns = Annotated[
    NameList, _names("Columns to place on the map without shaping it, or variables whose levels are further columns.")
]
BlankAsZero = Annotated[bool, Option("Read blank cells as 0. By default they are an error.")]
KeepTotals = Annotated[bool, Option("Do not look for totals. By default they are found and dropped.")]
Resamples = Annotated[int, _count("How many resampled tables the confidence ellipses come from.", 20)]
OwnSeed = Annotated[int | None, _seed("The seed of the resamples. By default, that of the analysis.")]

Supplementary = Annotated[NameList, _names("Columns to place or describe without letting them shape the axes.")]
IncompleteForAxes = Annotated[
    Literal["auto", "drop", "use"],
    Option(
        "What to do with rows that lack some numbers. 'auto' drops them while at least half of the rows are complete."
    ),
]
Standardize = Annotated[bool, Option("Give every variable a variance of 1.")]
PassiveLevels = Annotated[NameList, _names("Levels to keep out of the axes, as variable=level or as the level alone.")]
MinShare = Annotated[
    float,
    Option(
        "Keep levels on a smaller share of the rows out of the axes.", "from 0 to under 0.5", lambda x: 0 <= x < 0.5
    ),
]
Axis = Annotated[int, _count("The axis, counted from 1.")]

Clustered = Annotated[
    Any, Option("A table of any size; or a result of `pca`, `mca`, `famd` or `ca`, whose rows are clustered.")
]
ClusterNames = Annotated[
    Mapping[Any, Any], Option("Names for some clusters, by their numbers.", 'a dictionary such as {1: "Thrifty"}')
]
K = Annotated[int | None, _count("How many clusters. By default, the number from 2 to 15 that shows best.", 2)]
ClusteredAxes = Annotated[
    int | None, _count("How many axes to cluster on. By default 5, or more if the clusters need them.")
]
IncompleteForClusters = Annotated[
    Literal["auto", "drop", "use"] | None,
    Option(
        "What to do with rows that lack some answers. 'auto', the default, keeps each row that has at least half of "
        "the active variables, and 'use' each that has any."
    ),
]
MissingForClusters = Annotated[
    Literal["skip", "level", "drop"] | None,
    Option(
        "'skip', the default, takes a blank category, a refusal or a don't know for a gap. 'level' lets these build "
        "clusters, and 'drop' leaves out the rows that have one."
    ),
]
MinShareForClusters = Annotated[
    float | None,
    Option(
        "Keep levels on a smaller share of the rows out of the axes. By default 0.02, and up to 0.05 in a small table.",
        "from 0 to under 0.5",
        lambda x: 0 <= x < 0.5,
    ),
]
Consolidate = Annotated[bool, Option("Improve Ward's clusters by k-means.")]
Hcpc = Annotated[bool, Option("Take 5 axes, and choose and start the clusters as FactoMineR's HCPC does.")]

Summaries = Annotated[Iterable[Any], Option("Summaries of the same columns.", "a list of summaries")]
Scored = Annotated[Any, Option("The rows: a file, a glob, a folder, a frame, or an iterable of frames.")]
Fitted = Annotated[Any, Option("A result that scores rows, or the file that one was saved in.")]
Output = Annotated[
    str | os.PathLike[str], _path("Where to write the rows and their new columns: .csv, .tsv, .parquet, .sav or .dta.")
]
File = Annotated[str | os.PathLike[str], _path("The file.")]
AlsoTo = Annotated[str | os.PathLike[str] | None, _path("A file to write it to as well.")]
Title = Annotated[str | None, Option("The title, in place of the one that partita words.", "text")]
Full = Annotated[bool, Option("Print every table that a report has, such as the pairs of groups.")]

PlotKind = Annotated[str | None, Option("Which plot to draw. By default, the main one.", "the name of a plot")]
PlotAxes = Annotated[
    int | Iterable[int] | None,
    Option("The axis or the two axes, counted from 1.", "one or two numbers", lambda axes: not isinstance(axes, Set)),
]


PlotTerm = Annotated[Hashable | None, Option("The term of a MANOVA to show, such as 'Depth'.", "a name")]
PlotColour = Annotated[
    str | int | None,
    Option(
        "The variable that colours the rows, or 'none'. By default, the first supplementary one that is categorical.",
        "the name of a variable",
    ),
]


class PlotOptions(TypedDict, total=False):
    ax: Annotated[Any, Option("The matplotlib axes to draw on. By default, a new figure.")]
    axes: PlotAxes
    term: PlotTerm
    colour: PlotColour
    ellipses: Annotated[
        Literal["rows", "mean", "none"] | None,
        Option("Draw ellipses around each group's rows, around its mean, or not at all.", "'rows', 'mean' or 'none'"),
    ]
    variables: Annotated[NameList, _names("The variables to show.")]
    groups: Annotated[NameList, _names("The groups to show.")]
    max_labels: Annotated[int | None, _count("How many points or markers to name.")]
    min_cos2: Annotated[float | None, _fraction("Leave out points that the axes show less well than this.")]
    min_contribution: Annotated[float | None, _fraction("Leave out points that contribute less than this.")]
