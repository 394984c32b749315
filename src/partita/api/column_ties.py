"""The description of one numeric column by all the others."""

from typing import Unpack, cast

from partita.api.summaries import with_variables
from partita.methods.description.ties import Ties
from partita.sources.dataset import Dataset, on_dataset
from partita.sources.detect.special import ColumnFinder
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.sources.total_row import refuse_row_of_totals
from partita.summary.parts.target import TargetMoments
from partita.summary.summary import Summary
from partita.summary.tidy import tidied
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError


@public
def describe_column(data: o.Data, column: o.Column, *, alpha: o.Alpha = 0.05, **options: Unpack[o.TieOptions]) -> Ties:
    """Find the variables and levels tied to a numeric column. Two numbers use the rows that have both.

    Example:
        >>> ties = pt.describe_column(pt.datasets.penguins(), "body_mass_g")
        >>> ties.numeric.set_index("variable")["correlation"].round(2).head(1).to_dict()
        {'flipper_length_mm': 0.87}
    """
    if isinstance(data, Summary):
        raise DataError("column_needs_rows")
    source = open_source(data, FileOptions.of(options))
    target = ColumnFinder(source).find(column)

    def ties(dataset: Dataset) -> Ties:
        numeric, reason = dataset.schema.numeric, dataset.schema.set_aside.get(target)
        if target not in numeric:
            raise DataError("target_is_set_aside" if reason else "target_is_categorical", name=target, reason=reason)
        if target in dataset.schema.transform.parts:
            raise DataError("target_is_a_part", name=target)
        dataset = dataset.with_schema(numeric=(target, *(name for name in numeric if name != target)))
        summary = dataset.summarize(Ties.needs)
        pairs = cast(TargetMoments, summary.part(TargetMoments)).pairs
        refuse_row_of_totals(
            dataset, summary.schema.numeric, pairs.tally.count[:, 0], pairs.means[:, 1], pairs.squares[:, 1]
        )
        return Ties.of_column(tidied(summary), alpha)

    return on_dataset(source, {**with_variables(options, [target]), "guesses_unit": True, "target": target}, ties)
