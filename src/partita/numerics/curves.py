"""A smooth curve through the middle of some clusters, and how far along it each point lies."""

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points, centres_of, nearest, without_gaps

_STEPS = 120


def in_chain_order(centres: Array) -> Array:
    """The shortest of the paths that always go on to the nearest centre not yet seen."""
    k, distances = len(centres), np.linalg.norm(centres[:, None] - centres, axis=2)
    paths = np.arange(k)[:, None]
    while paths.shape[1] < k:
        onward = distances[paths[:, -1]]
        np.put_along_axis(onward, paths, np.inf, axis=1)
        paths = np.column_stack([paths, onward.argmin(axis=1)])
    return np.asarray(centres[paths[distances[paths[:, :-1], paths[:, 1:]].sum(axis=1).argmin()]])


def along_curve(points: Points, labels: Array) -> tuple[Array, float]:
    """Each point's place along a curve through the clusters in turn, and the inertia that is left about the curve.

    It runs through the centres of each cluster's two halves. A freer curve would wind about within a round cluster.
    """
    places = _projected(points, centres_of(points, labels)[0])[0]
    middles = centres_of(points._replace(values=places[:, None]), labels)[0][:, 0]
    return _projected(points, centres_of(points, without_gaps(2 * labels + (places > middles[labels])))[0])


def _projected(points: Points, knots: Array) -> tuple[Array, float]:
    """On the spline through the knots, which runs straight on past its ends."""
    from scipy.interpolate import make_interp_spline

    stations = np.append(0, np.linalg.norm(np.diff(knots, axis=0), axis=1).clip(1e-9).cumsum())
    curve = make_interp_spline(stations, knots, bc_type="natural")(np.linspace(0, stations[-1], _STEPS))
    pieces = np.diff(curve, axis=0)
    lengths, middles = np.linalg.norm(pieces, axis=1), curve[:-1] + pieces / 2
    piece = nearest(points.values, middles)
    offsets = points.values - middles[piece]
    ahead = np.vecdot(offsets, (pieces * ratio(1.0, lengths, 0.0)[:, None])[piece])
    left = np.average(np.vecdot(offsets, offsets) - ahead**2, weights=points.mass)
    return (lengths.cumsum() - lengths / 2)[piece] + ahead, max(float(left), 0.0)
