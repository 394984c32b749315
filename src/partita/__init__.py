"""How do these groups differ? MANOVA, discriminant analysis, group description and correspondence analysis."""

from partita import datasets
from partita.api.clusters import cluster
from partita.api.column_ties import describe_column
from partita.api.correspondence import ca
from partita.api.distances import permanova
from partita.api.factors import famd, mca, pca
from partita.api.groups import analyze, describe, discriminant, manova
from partita.api.reading import read
from partita.api.saving import load, predict
from partita.api.summaries import summarize
from partita.api.tabulation import tabulate
from partita.inference.independence import IndependenceTest
from partita.inference.laws import ChiSquareTest, FTest
from partita.inference.separate import BoxTest
from partita.inference.structure import Separation, Structure
from partita.methods.analysis import Analysis
from partita.methods.clouds import PointCloud
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.correspondence.correspondence import Correspondence, Profiles
from partita.methods.correspondence.stability import MapStability
from partita.methods.description.description import Claims, Description
from partita.methods.description.ties import Ties
from partita.methods.discriminant.cross_validation import CrossValidation
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.distances.permanova import PermanovaResult
from partita.methods.distances.space import Dispersion
from partita.methods.distances.wide import WideVerdict
from partita.methods.factors.factors import Factors
from partita.methods.factors.famd import FamdResult
from partita.methods.factors.mca import McaResult
from partita.methods.factors.pca import PcaResult
from partita.methods.means.contrast import Contrast
from partita.methods.means.manova import ManovaResult
from partita.methods.means.row_checks import PermutationTest, RowChecks
from partita.methods.means.selection import Selection
from partita.methods.means.term import TermResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.repeated.term import RepeatedContrast, RepeatedTerm
from partita.methods.result import Result
from partita.methods.robustness.robustness import Robustness
from partita.methods.scores import GroupScores
from partita.methods.tabulation.tabulation import Tabulation
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError, DataWarning
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Reason, Schema
from partita.vocabulary.transform import Transform
from partita.vocabulary.version import __version__

__all__ = [
    "Analysis",
    "BoxTest",
    "ChiSquareTest",
    "Claims",
    "ClusterResult",
    "Contrast",
    "Correspondence",
    "CrossValidation",
    "DataError",
    "DataWarning",
    "Description",
    "DiscriminantResult",
    "Dispersion",
    "FTest",
    "Factors",
    "FamdResult",
    "GroupScores",
    "IndependenceTest",
    "ManovaResult",
    "MapStability",
    "McaResult",
    "Note",
    "PcaResult",
    "PermanovaResult",
    "PermutationTest",
    "PointCloud",
    "Profiles",
    "Reason",
    "RepeatedContrast",
    "RepeatedResult",
    "RepeatedTerm",
    "Result",
    "Robustness",
    "RowChecks",
    "Schema",
    "Selection",
    "Separation",
    "Structure",
    "Summary",
    "Tabulation",
    "TermResult",
    "Ties",
    "Transform",
    "WideVerdict",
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
    "permanova",
    "predict",
    "read",
    "summarize",
    "tabulate",
]
