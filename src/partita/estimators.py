"""scikit-learn estimators: thin classes over the same methods. Each keeps its full result in `result_`."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, check_non_negative, validate_data

from partita.api.correspondence import ca
from partita.api.factors import famd, mca, pca
from partita.methods.correspondence.transition import place_new_rows
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.discriminant.rules import plain_priors
from partita.numerics import Array
from partita.rows.batch import Coded
from partita.sources.chunk import Chunk
from partita.sources.dataset import Dataset
from partita.sources.origin import Origin
from partita.sources.source import InMemory
from partita.summary.parts.moments import GroupMoments
from partita.summary.summary import Summary, combined
from partita.summary.tally import Tally
from partita.vocabulary import options
from partita.vocabulary.checking import checked
from partita.vocabulary.errors import DataError, DataWarning
from partita.vocabulary.schema import Schema

_CLASS, _WEIGHT = "(class)", "(weight)"


def _readable(X: Any) -> Any:
    """scikit-learn takes the names of an Arrow table's columns only in its later versions."""
    return X.to_pandas() if isinstance(X, pa.Table | pa.RecordBatch) else X


class _OnAxes(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    result_: Any

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(self.result_.axes.index, dtype=object)

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)]))

    def _rows(self, X: Any, **checks: Any) -> Any:
        check_is_fitted(self, "result_")
        return validate_data(self, _readable(X), reset=False, **checks)

    def _named(self, rows: Array) -> InMemory:
        """The columns under the fitted names, so that a name such as x1 is not taken for a position."""
        columns = dict(zip(self._names(), rows.T, strict=True))
        is_matrix = rows.flags.c_contiguous and rows.dtype.kind in "fiu"
        return InMemory(Chunk(columns, range(len(rows)), matrix=rows if is_matrix else None))


class DiscriminantAnalysis(ClassifierMixin, _OnAxes):  # type: ignore[misc]
    """Linear or quadratic discriminant analysis. The arguments are those of `partita.discriminant`.

    With `shrinkage="if_needed"`, a covariance that cannot be inverted is shrunk, with a warning.
    If every `sample_weight` is whole they repeat rows; otherwise they are sampling weights.
    """

    def __init__(
        self, *, priors: Any = None, covariance: str = "pooled", shrinkage: Any = "if_needed", n_axes: int | None = None
    ) -> None:
        self.priors, self.covariance, self.shrinkage, self.n_axes = priors, covariance, shrinkage, n_axes

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._learn(X, y, None, sample_weight, is_first=True)
        self._solve()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows. The result equals that of one fit on all the rows so far."""
        is_first = not hasattr(self, "summary_")
        if is_first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        self._learn(X, y, classes, sample_weight, is_first=is_first)
        try:
            self._solve()
        except DataError:
            # The first batches may be too few to fit on. Predicting will say why.
            self.__dict__.pop("result_", None)
        return self

    def _learn(self, X: Any, y: Any, classes: Any, sample_weight: Any, *, is_first: bool) -> None:
        X, y = validate_data(self, _readable(X), y, reset=is_first, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        if is_first:
            self.classes_ = unique_labels(y if classes is None else classes)
        codes = np.searchsorted(self.classes_, y).clip(max=len(self.classes_) - 1)
        if (self.classes_[codes] != y).any():
            raise ValueError(f"y holds labels that are not among the classes {self.classes_}.")
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        self._repeats: bool = bool((weights % 1 == 0).all()) and (is_first or self._repeats)
        names = self._names()
        columns = dict(zip(names, X.T, strict=True)) | {_CLASS: Coded(codes, self.classes_.tolist()), _WEIGHT: weights}
        schema = Schema(by=(_CLASS,), numeric=tuple(names), weights=_WEIGHT)
        rows = Chunk(columns, range(len(X)), matrix=X if X.flags.c_contiguous else None)
        part = Dataset(InMemory(rows), schema).summarize(DiscriminantResult.needs)
        self.summary_: Summary = part if is_first else self.summary_ + part

    def _solve(self) -> None:
        labels, summary = self.classes_.tolist(), self.summary_
        if len(summary.groups) < 2:
            raise DataError("one_class")
        self._seen = np.sort([labels.index(group) for group in summary.groups])
        groups = tuple(labels[k] for k in self._seen)
        ordered = combined([summary], (groups, [np.array([groups.index(group) for group in summary.groups])]))
        if self._repeats:
            moments = replace(ordered.moments.complete, tally=Tally(ordered.moments.complete.tally.weight[None]))
            schema, sizes = replace(ordered.schema, weights=None), Tally(ordered.sizes.weight[None])
            ordered = replace(ordered, schema=schema, sizes=sizes, parts={GroupMoments.name: GroupMoments(moments)})
        priors = plain_priors(checked("priors", options.Priors, self.priors))
        if np.shape(priors) == (len(labels),):
            priors = tuple(priors[k] for k in self._seen)
        n_axes, covariance = (
            checked("n_axes", options.NAxes, self.n_axes),
            checked("covariance", options.Covariance, self.covariance),
        )

        def fitted(shrinkage: Any) -> DiscriminantResult:
            return DiscriminantResult(ordered, 0.05, n_axes, priors, covariance, shrinkage, _reader=Origin())

        if not (isinstance(self.shrinkage, str) and self.shrinkage == "if_needed"):
            self.result_ = fitted(checked("shrinkage", options.Shrinkage, self.shrinkage))
            return
        try:
            self.result_ = fitted(None)
        except DataError as error:
            self.result_ = fitted("auto")
            warnings.warn(DataWarning("shrunk_as_needed", cause=error.note), stacklevel=3)

    def _rows(self, X: Any, **checks: Any) -> Any:
        if hasattr(self, "summary_") and not hasattr(self, "result_"):
            self._solve()
        return super()._rows(X, **checks)

    def transform(self, X: Any) -> Array:
        rows = self._rows(X)
        return np.array(self.result_.transform(self._named(rows)))

    def predict_proba(self, X: Any) -> Array:
        rows = self._rows(X)
        return self._by_class(self.result_.predict_proba(self._named(rows)))

    def predict(self, X: Any) -> Array:
        most_probable = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[most_probable])

    def typicality(self, X: Any) -> Array:
        """For each row and class, the share of the class's members that lie at least as far from its mean."""
        rows = self._rows(X)
        return self._by_class(self.result_.typicality(self._named(rows)))

    def _by_class(self, of_seen: Any) -> Array:
        """A class that no row has had so far gets 0."""
        found = np.zeros((len(of_seen), len(self.classes_)), order="F")
        found[:, self._seen] = of_seen
        return found

    def score_samples(self, X: Any) -> Array:
        """Each row's highest typicality. As with scikit-learn's detectors of novelty, the lower the stranger."""
        return np.asarray(self.typicality(X).max(axis=1))


class CorrespondenceAnalysis(_OnAxes):
    """The coordinates of the rows of a table of counts. Every column is a category: totals are not looked for."""

    def __init__(self, *, n_axes: int | None = 2) -> None:
        self.n_axes = n_axes

    def fit(self, X: Any, y: Any = None) -> Self:
        X = _readable(X)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2, ensure_min_features=2)
        check_non_negative(X, type(self).__name__)
        self.result_ = ca(X, n_axes=self.n_axes, keep_totals=True)
        return self

    def transform(self, X: Any) -> Array:
        """A row with no count in the fitted columns is placed at the centre."""
        X = self._rows(X, accept_sparse="csr", dtype=np.float64)
        check_non_negative(X, type(self).__name__)
        standard = self.result_.columns.standard_coordinates
        counts = (X if isinstance(X, np.ndarray) else sparse.csr_array(X))[:, standard.index.to_numpy()]
        return np.nan_to_num(place_new_rows(standard.to_numpy(), counts).T)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


class PrincipalComponentAnalysis(_OnAxes):
    """The arguments are those of `partita.pca`."""

    def __init__(self, *, n_axes: int | None = None, standardize: bool = True) -> None:
        self.n_axes, self.standardize = n_axes, standardize

    def fit(self, X: Any, y: Any = None) -> Self:
        X, names = validate_data(self, _readable(X), dtype=np.float64, ensure_min_samples=2), self._names()
        self.result_ = pca(pd.DataFrame(X, columns=names, copy=False), variables=names, **self.get_params())
        return self

    def transform(self, X: Any) -> Array:
        rows = self._rows(X, dtype=np.float64)
        return np.array(self.result_.transform(self._named(rows)))


class _OnFrames(_OnAxes):
    """Labels cannot pass through an array of numbers, so frames go to the method as they are."""

    method: ClassVar[Any]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X = _readable(X) if hasattr(X, "columns") else np.asarray(X)
        validate_data(self, X, skip_check_array=True)
        columns = list(getattr(X, "columns", self._names()))
        weights = None if sample_weight is None else np.asarray(sample_weight)
        self.result_ = type(self).method(X, variables=columns, weights=weights, **self.get_params())
        return self

    def transform(self, X: Any) -> Array:
        rows = self._rows(X if hasattr(X, "columns") else np.asarray(X), skip_check_array=True)
        if isinstance(rows, np.ndarray):
            rows = self._named(rows.reshape(len(rows), -1))
        return np.array(self.result_.transform(rows))


class MultipleCorrespondenceAnalysis(_OnFrames):
    """Every column is read as labels. The arguments are those of `partita.mca`."""

    method = mca

    def __init__(self, *, n_axes: int | None = 2, passive_levels: Any = None, min_share: float = 0.0) -> None:
        self.n_axes, self.passive_levels, self.min_share = n_axes, passive_levels, min_share


class MixedDataAnalysis(_OnFrames):
    """The arguments are those of `partita.famd`."""

    method = famd

    def __init__(
        self,
        *,
        n_axes: int | None = 2,
        categorical: Any = None,
        passive_levels: Any = None,
        min_share: float = 0.0,
        incomplete: str = "auto",
    ) -> None:
        self.n_axes, self.categorical, self.incomplete = n_axes, categorical, incomplete
        self.passive_levels, self.min_share = passive_levels, min_share
