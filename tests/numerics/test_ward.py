"""Ward's tree against scipy's."""

import numpy as np
from scipy.cluster import hierarchy

from partita.numerics.ward import ward
from tests.helpers import close


def test_weighted_ward_is_scipys_on_repeated_points():
    random = np.random.default_rng(0)
    points, counts = random.normal(size=(60, 3)), random.integers(1, 4, 60)
    heights = hierarchy.ward(np.repeat(points, counts, axis=0))[-59:, 2]
    close(ward(points, counts * 1.0)[:, 2], heights**2 / 2 / counts.sum())
