"""The description of one numeric column by all the others."""

from typing import Unpack

from partita.api.summaries import with_variables
from partita.methods.description.ties import Ties
from partita.sources.dataset import Dataset
from partita.sources.detect.roles import column_finder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError


@public
def describe_column(data: o.Data, column: o.Column, *, alpha: o.Alpha = 0.05, **options: Unpack[o.Options]) -> Ties:
    """Find the variables and levels tied to a numeric column. Each pair uses the rows that have both.

    Example:
        >>> ties = pt.describe_column(pt.datasets.penguins(), "body_mass_g")
        >>> ties.numeric.set_index("variable")["correlation"].round(2).head(1).to_dict()
        {'flipper_length_mm': 0.87}
    """
    if isinstance(data, Summary):
        raise DataError("column_needs_rows")
    source = open_source(data, FileOptions.of(options))
    target = column_finder(source).find(column)
    dataset = Dataset.of(source, with_variables(options, [target]))
    numeric, reason = dataset.schema.numeric, dataset.schema.set_aside.get(target)
    if target not in numeric:
        raise DataError("target_is_set_aside" if reason else "target_is_categorical", name=target, reason=reason)
    dataset = dataset.with_schema(numeric=(target, *(name for name in numeric if name != target)))
    return Ties.of_column(tidied(dataset.summarize(Ties.needs)), alpha)
