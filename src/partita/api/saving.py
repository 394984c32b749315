"""Loading what was saved, and applying a model to a file."""

import os
from dataclasses import replace
from typing import Any, Unpack

from partita.methods.analysis import Analysis
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.description.description import Description
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.distances.permanova import PermanovaResult
from partita.methods.factors.famd import FamdResult
from partita.methods.factors.mca import McaResult
from partita.methods.factors.pca import PcaResult
from partita.methods.factors.wide_pca import WidePca
from partita.methods.means.manova import ManovaResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.result import Model
from partita.rows.reader import Scorer
from partita.sources.files.options import FileOptions
from partita.sources.files.paths import check_outputs
from partita.sources.files.writing import with_row_labels
from partita.sources.opening import open_source
from partita.sources.origin import Origin
from partita.sources.scoring import score_to_file
from partita.store import archive
from partita.store.archive import Record
from partita.summary.summary import Summary
from partita.vocabulary import options as o
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import check_output, table_format

_MODELS: tuple[type[Model], ...] = (
    *(ManovaResult, DiscriminantResult, Description, Analysis, Correspondence),
    *(PcaResult, McaResult, FamdResult, ClusterResult, RepeatedResult, PermanovaResult),
)


@public
def load(path: o.File) -> Any:
    """Read a summary or a result that `.save` wrote, with this version of partita or an earlier one.

    Example:
        >>> pt.manova(pt.datasets.pottery(), by="Site").save("pottery.partita")
        >>> pt.load("pottery.partita").n
        26
    """
    return archive.load(path, _built)


def _built(record: Record) -> Summary | Model:
    if record["method"] == "summarize":
        return Summary.from_record(record)
    results = {name: _built(inner) for name, inner in record.get("results", {}).items()}
    kind = {kind.key: kind for kind in _MODELS}[record["method"]]
    kind = WidePca if "axes" in record.get("parts", ()) else kind
    return kind.from_record(record, results, Origin.without_rows(record.get("missing_values")))


@public
def predict(
    model: o.Fitted, data: o.Scored, output: o.Output, *, reject: o.Reject = None, **options: Unpack[o.ReadOptions]
) -> int:
    """Write rows to a file, each with what a model says of it. Returns their number, which has no limit.

    Example:
        >>> iris = pt.datasets.iris()
        >>> pt.predict(pt.discriminant(iris, by="Species"), iris, "scored.csv")
        150
        >>> pt.read("scored.csv").columns[5:].tolist()
        ['predicted', 'p_setosa', 'p_versicolor', 'p_virginica', 'typicality']
    """
    saved = [model] if isinstance(model, str | os.PathLike) else []
    model = load(model) if saved else model
    if not isinstance(model, Model):
        raise DataError("not_a_model")
    table_format(output)
    paths = [one for one in (data if isinstance(data, list | tuple) else [data]) if isinstance(one, str | os.PathLike)]
    check_outputs([output], [*saved, *paths])
    check_output(output, model.schema.files)
    reading = replace(FileOptions.of(options).for_model(model.schema.transform), keeps_rows=True)
    reading = replace(reading, missing_values=model.missing_values) if reading.missing_values is None else reading
    return score_to_file(_scorers(model, reject), open_source(with_row_labels(data), reading), output)


def _scorers(model: Model, reject: float | None) -> list[Scorer]:
    if reject is None:
        return model.scorers()
    rule = model.required(model.discriminant) if isinstance(model, Analysis) else model
    if not isinstance(rule, DiscriminantResult):
        raise DataError("cannot_reject")
    return rule.rejecting_scorers(reject)
