"""The calls that wrote the files in format_1 and format_2. A file is written once, and never again.

To write the files that a format's folder lacks, and the figures of format 1, run this with the release that writes
that format first on the path:

    PYTHONPATH=path/to/release/src python -m tests.store.calls tests/format_1
"""

import json
import sys
import tempfile
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import partita as pt
from tests.helpers import ROOT, M, weighted_penguins

FORMAT_1, FORMAT_2 = ROOT / "tests" / "format_1", ROOT / "tests" / "format_2"


def from_text(rows):
    """The summary of a file with a title, a comment, words for gaps, and columns that are no variables."""
    frame = pt.datasets.penguins().assign(id=range(1, 345), seen="2009-11-30", unused=None, remark="x").iloc[rows]
    header, body = frame.to_csv(index=False, na_rep="NA").split("\n", 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "penguins.csv"
        path.write_text(f"Palmer penguins\n\n{header}\n# checked twice\n{body}", encoding="utf-8")
        return pt.summarize(path, "species", exclude="remark")


def with_two_gapped_numbers():
    frame = pt.datasets.penguins()
    frame.loc[::5, "body_mass_g"] = np.nan
    frame.loc[::7, "year"] = np.nan
    return frame


SAVED = {
    "manova": lambda: pt.manova(weighted_penguins(), ["species", "sex"], covariates="body_mass_g", weights="w"),
    "discriminant": lambda: pt.discriminant(
        pt.datasets.iris(),
        "Species",
        priors={"setosa": 1, "versicolor": 2, "virginica": 1},
        covariance="separate",
        shrinkage="auto",
        missing_values=-99,
    ),
    "analysis": lambda: pt.analyze(weighted_penguins(), "year", active="sex", mid_p=True, frequency="w"),
    "ca": lambda: pt.ca(pt.datasets.holidays(), supplementary_rows="Salariés", supplementary_columns="amis"),
    "sparse_ca": lambda: pt.ca(sparse.csr_array(M)),
    "pca": lambda: pt.pca(
        weighted_penguins(), variables=["year", "w"], supplementary=["body_mass_g", "sex"], standardize=False
    ),
    "mca": lambda: pt.mca(weighted_penguins(), passive_levels="(missing)"),
    "famd": lambda: pt.famd(weighted_penguins(), n_axes=3),
    "cluster": lambda: pt.cluster(pt.datasets.iris(), 3),
    "analysis_without_manova": lambda: pt.analyze(pt.datasets.penguins()[["species", "island", "sex"]], "species"),
    "unnamed_table": lambda: pt.describe(pt.datasets.caith().to_numpy()),
    "cluster_of_ca": lambda: pt.cluster(pt.ca(pt.datasets.holidays()), 3),
    "weighted_long_ca": lambda: pt.ca(weighted_penguins(), "sex", "species", weights="w"),
    "gapped_famd": lambda: pt.famd(with_two_gapped_numbers(), supplementary=["body_mass_g", "year"], n_axes=3),
}
SUMMARIES = {
    "first_75_irises": lambda: pt.summarize(pt.datasets.iris()[:75], "Species"),
    "penguins": lambda: pt.summarize(pt.datasets.penguins()),
    "text_file": lambda: from_text(slice(200)),
}

_DESCRIBED = ["numeric", "categorical", "counts"]
_FACTORS = ["axes", "variables.coordinates", "levels.coordinates"]
_PLACED = ["supplementary_variables.coordinates", "supplementary_levels.coordinates"]
_TABLES = {
    "ManovaResult": ["tests", "effects", "adjusted_means"],
    "DiscriminantResult": ["axes", "coefficients", "priors"],
    "Description": [*_DESCRIBED, "levels"],
    "Analysis": ["manova.tests", "discriminant.axes", *(f"description.{name}" for name in _DESCRIBED)],
    "Correspondence": [
        *("axes", "axis_guide", "columns.coordinates"),
        *("supplementary_rows.coordinates", "supplementary_columns.coordinates"),
    ],
    "ClusterResult": ["clusters", "centres", "factors.axes", *(f"description.{name}" for name in _DESCRIBED)],
    **dict.fromkeys(["PcaResult", "McaResult", "FamdResult"], (*_FACTORS, *_PLACED)),
}


def analysed(saved):
    """A result as it is, or the analysis of a summary."""
    if not isinstance(saved, pt.Summary):
        return saved
    return pt.analyze(saved) if saved.schema.by else pt.famd(saved, n_axes=3)


def main_tables(result):
    """A few of a result's tables, as their columns."""
    tables = {"roles": result.roles[["role"]]}
    for name in _TABLES[type(result).__name__]:
        if getattr(result, name.partition(".")[0]) is not None:
            tables[name] = pd.DataFrame(attrgetter(name)(result))
    return {name: _columns(table) for name, table in tables.items() if len(table)}


def _columns(table):
    return {"labels": list(map(str, table.index))} | {
        str(name): [float(f"{x:.13g}") if np.isfinite(x) else str(x) for x in column]
        if column.dtype.kind in "fiu"
        else list(map(str, column))
        for name, column in table.items()
    }


def write(folder):
    folder.mkdir(exist_ok=True)
    for name, call in (SAVED | SUMMARIES).items():
        if not (folder / f"{name}.partita").exists():
            call().save(folder / f"{name}.partita")
    if folder.name == FORMAT_1.name:
        results = {path.stem: analysed(pt.load(path)) for path in sorted(folder.glob("*.partita"))}
        figures = {name: {"n": x.n, "notes": x.notes, "tables": main_tables(x)} for name, x in results.items()}
        (folder / "figures.json").write_text(json.dumps(figures, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
