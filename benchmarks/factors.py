"""PCA, MCA, FAMD and clustering against their peers."""

import factominer
import numpy as np
import pandas as pd
import prince
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import partita as pt
from benchmarks import data
from benchmarks.harness import case, memory, race
from benchmarks.shapes import about, rows, shape


def _with_scores(method, frame):
    def ours():
        result = method(frame, n_axes=5)
        assert len(result.transform(frame)) == len(frame)
        return result.axes["eigenvalue"].iloc[:2]

    return ours


def _prince_with_scores(model, frame):
    def theirs():
        assert len(model.fit(frame).row_coordinates(frame)) == len(frame)
        return model.eigenvalues_[:2]

    return theirs


@case
def mca():
    frame = data.frame(*shape(500_000, 0, 19))
    ours, theirs = _with_scores(pt.mca, frame), _prince_with_scores(prince.MCA(n_components=5, random_state=0), frame)
    # prince's SVD is randomized, and on so flat a spectrum it is several percent off.
    race("mca, 500k × 20, with row scores", "prince", ours, theirs, 25, 0.1)
    memory("the same", ours, 300)


@case
def famd():
    frame = data.frame(*shape(500_000, 10, 9))
    ours, theirs = _with_scores(pt.famd, frame), _prince_with_scores(prince.FAMD(n_components=5, random_state=0), frame)
    race("famd, 500k × (10 + 10), with row scores", "prince", ours, theirs, 12, 0.1)


@case
def pca():
    _race_pca("pca, 900k × 55", data.numbers(*shape(900_000, 55, 8))[0], 1.3)
    _race_pca("pca, 180k × 210", data.numbers(*shape(180_000, 210, 8))[0], 1.1)


def _race_pca(work, values, target):
    def ours():
        result = pt.pca(values, n_axes=values.shape[1], standardize=False)
        assert result.variables.coordinates.size
        return result.axes["eigenvalue"] * len(values) / (len(values) - 1)

    race(work, "scikit-learn", ours, lambda: PCA().fit(values).explained_variance_, target)


@case
def cluster():
    n_numeric = about(10)
    frame = data.frame(rows(1_000_000), n_numeric, about(10), n_groups=4)
    planted = frame.pop("g").cat.codes.to_numpy()
    frame.iloc[:, :n_numeric] += 3 * np.random.default_rng(0).normal(size=(4, n_numeric))[planted]

    def ours():
        result = pt.cluster(frame, 4)
        assert result.has_structure
        assert data.six_tables(result.description)
        return result.labels

    def theirs():
        scores = prince.FAMD(n_components=5, random_state=0).fit(frame).row_coordinates(frame)
        labels = KMeans(4, random_state=0).fit_predict(scores)
        factominer.catdes(frame.assign(cluster=pd.Categorical(labels)), "cluster")
        return scores.to_numpy()

    work = "cluster and describe, 1M × 20 mixed, checks included"
    race(work, "prince, KMeans, catdes", ours, theirs, 3, check=_finds(planted))


def _finds(planted):
    """The reference is k-means on the peer's axes, started at the planted centres.

    The peer's own start sometimes misses those clusters, and on some shapes they overlap, so that nothing scores 1.
    """

    def check(labels, scores):
        centres = pd.DataFrame(scores).groupby(planted).mean().to_numpy()
        reference = KMeans(len(centres), init=centres).fit_predict(scores)
        assert adjusted_rand_score(planted, labels) > adjusted_rand_score(planted, reference) - 0.01

    return check


@case
def cluster_numbers():
    _against_k_means(1)


@case
def cluster_many_numbers():
    _against_k_means(10)


def _against_k_means(millions):
    values, planted = data.numbers(*shape(millions * 1_000_000, 20), 4)
    values += 3 * np.random.default_rng(0).normal(size=(4, values.shape[1]))[planted]

    def ours():
        result = pt.cluster(values, 4)
        assert result.has_structure
        assert data.six_tables(result.description)
        return result.labels

    def theirs():
        scores = PCA(5).fit_transform(values)
        KMeans(4, random_state=0).fit_predict(scores)
        return scores

    work = f"cluster and describe, {millions}M × 20 numbers, checks included"
    race(work, "scikit-learn's PCA and KMeans", ours, theirs, 0.5 if millions == 1 else 1.5, check=_finds(planted))
