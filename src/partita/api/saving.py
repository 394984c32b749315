"""Loading what was saved, and applying a loaded model to a file."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from partita.api.clusters import ClusterResult
from partita.api.factor_results import FamdResult, McaResult, PcaResult, ScoringFactors
from partita.api.fitted import DiscriminantResult, ManovaResult
from partita.api.scoring import Scorer, scored, unscored_message
from partita.api.second_pass import Origin
from partita.api.writing import write_rows
from partita.methods.analysis import Analysis
from partita.methods.ca import Correspondence
from partita.methods.describe import Description
from partita.methods.partitioning import Partition
from partita.numerics.partitions import Structure
from partita.sources.files.options import FileOptions
from partita.sources.files.paths import reading_errors
from partita.sources.opening import open_source
from partita.sources.source import Request
from partita.sources.table import Table
from partita.summary import store
from partita.summary.burt import Burt
from partita.summary.contingency import Contingency
from partita.summary.moments import Moments
from partita.summary.summary import Levels, Summary
from partita.summary.tally import Crosstab, Tally
from partita.vocabulary.errors import DataError, DataWarning
from partita.vocabulary.output import PathLike
from partita.vocabulary.schema import Schema

_PARTS = (Schema, Summary, Tally, Moments, Levels, Crosstab, Burt, Contingency, Origin, Partition, Structure)
_RESULTS = (
    ManovaResult,
    DiscriminantResult,
    Description,
    Analysis,
    Correspondence,
    PcaResult,
    McaResult,
    FamdResult,
    ClusterResult,
)


def load(path: PathLike) -> Any:
    """Read a summary or a result that `.save` wrote."""
    return store.load(path, (*_PARTS, *_RESULTS))


def predict_to_file(model: Any, data: Any, path: PathLike, reading: FileOptions) -> int:
    """Write the rows of `data` with what the model says of each, in bounded memory. Returns how many there were."""
    scorers, origin = _scorers(model)
    if reading.missing_values is None:
        reading = replace(reading, missing_values=origin.missing_values)
    source = open_source(data, reading)
    scorers = [scorer.bound_to(source) for scorer in scorers]
    counts = np.zeros(2, dtype=int)
    problems: list[str] = []

    def work(rows: Table) -> tuple[Table, pd.DataFrame, list[str]]:
        found = [scored(scorer, rows) for scorer in scorers]
        return (
            rows,
            pd.concat([s.frame(values) for s, (values, _) in zip(scorers, found, strict=True)], axis=1),
            found[0][1],
        )

    def parts() -> Iterator[tuple[Table, pd.DataFrame]]:
        for rows, added, reasons in source.map(Request(source.names, rows=scorers[-1].request.rows * 4), work):
            counts[:] += len(rows), added.iloc[:, 0].isna().sum()
            problems.extend(reasons[: 3 - len(problems)])
            yield rows, added

    with reading_errors("the data"):
        write_rows(path, source, parts(), scorers[0].numeric)
    for note in source.notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    if problems:
        warnings.warn(unscored_message(int(counts[1]), problems), DataWarning, stacklevel=2)
    return int(counts[0])


def _scorers(model: Any) -> tuple[list[Scorer], Origin]:
    model = model._required(model.discriminant) if isinstance(model, Analysis) else model
    if isinstance(model, DiscriminantResult):
        named = [replace(model._classifier, outputs=pd.Index(["predicted"]))]
        named.append(replace(model._prober, outputs=pd.Index([f"p_{group}" for group in model._rows.groups])))
        return named, model._origin
    if isinstance(model, ClusterResult):
        return [model._assigner], getattr(model.factors, "_origin", Origin())
    if isinstance(model, ScoringFactors):
        return [model._scorer], model._origin
    raise DataError(
        "That file holds no model that scores rows. Save one from discriminant, analyze, cluster, pca, mca or famd."
    )
