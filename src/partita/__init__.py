"""How do these groups differ? MANOVA, discriminant analysis, group description and correspondence analysis."""

from partita import datasets
from partita.api.clusters import ClusterResult, cluster
from partita.api.column_ties import describe_column
from partita.api.factor_results import FamdResult, McaResult, PcaResult
from partita.api.factors import famd, mca, pca
from partita.api.fitted import DiscriminantResult, ManovaResult
from partita.api.groups import analyze, describe, discriminant, manova, summarize
from partita.api.reading import read
from partita.api.saving import load
from partita.api.tables import ca
from partita.methods.analysis import Analysis
from partita.methods.ca import Correspondence
from partita.methods.describe import Description
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError, DataWarning
from partita.vocabulary.version import __version__

__all__ = [
    "Analysis",
    "ClusterResult",
    "Correspondence",
    "DataError",
    "DataWarning",
    "Description",
    "DiscriminantResult",
    "FamdResult",
    "ManovaResult",
    "McaResult",
    "PcaResult",
    "Summary",
    "__version__",
    "analyze",
    "ca",
    "cluster",
    "datasets",
    "describe",
    "describe_column",
    "discriminant",
    "famd",
    "load",
    "manova",
    "mca",
    "pca",
    "read",
    "summarize",
]
