# The public names. Type checkers and editors read this file, and so does __init__.py.

from . import datasets
from .api.clusters import cluster
from .api.column_ties import describe_column
from .api.correspondence import ca
from .api.distances import permanova
from .api.factors import famd, mca, pca
from .api.groups import analyze, describe, discriminant, manova
from .api.reading import read
from .api.saving import load, predict
from .api.summaries import summarize
from .api.tabulation import tabulate
from .inference.independence import IndependenceTest
from .inference.laws import ChiSquareTest, FTest
from .inference.separate import BoxTest
from .inference.structure import Separation, Structure
from .methods.analysis import Analysis
from .methods.clouds import PointCloud
from .methods.clustering.clustering import ClusterResult
from .methods.correspondence.correspondence import Correspondence, Profiles
from .methods.correspondence.stability import MapStability
from .methods.description.claims import Claims
from .methods.description.description import Description
from .methods.description.ties import Ties
from .methods.discriminant.cross_validation import CrossValidation
from .methods.discriminant.discriminant import DiscriminantResult
from .methods.distances.permanova import PermanovaResult
from .methods.distances.space import Dispersion
from .methods.distances.wide import WideVerdict
from .methods.factors.factors import Factors
from .methods.factors.famd import FamdResult
from .methods.factors.mca import McaResult
from .methods.factors.pca import PcaResult
from .methods.means.contrast import Contrast
from .methods.means.manova import ManovaResult
from .methods.means.row_checks import PermutationTest, RowChecks
from .methods.means.selection import Selection
from .methods.means.term import TermResult
from .methods.repeated.repeated import RepeatedResult
from .methods.repeated.term import RepeatedContrast, RepeatedTerm
from .methods.result import Result
from .methods.robustness.robustness import Robustness
from .methods.scores import GroupScores
from .methods.tabulation.tabulation import Tabulation
from .summary.summary import Summary
from .vocabulary.errors import DataError, DataWarning
from .vocabulary.notes import Note
from .vocabulary.schema import Reason, Schema
from .vocabulary.transform import Transform
from .vocabulary.version import __version__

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
