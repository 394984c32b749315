"""What numeric variables say of each group: the v-test of its mean against the overall mean."""

import numpy as np

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.tails import log_two_sided_normal, p_columns
from partita.summary.moments import Moments


def group_means(moments: Moments) -> dict[str, Array]:
    """Columns of groups × variables. Variances divide by n."""
    tally, rest = moments.tally, moments.tally.others()
    overall_mean, deviation = moments.centred(tally.weight)
    weight = tally.weight.sum(axis=0)
    total = (moments.squares + tally.weight * deviation**2).sum(axis=0)
    overall_sd = np.sqrt(total / weight)

    # The group and the rest each count for their effective size. Without weights, `variance` is S².
    n_k, n_rest = tally.effective_size, rest.effective_size
    n = n_k + n_rest
    gap = deviation * ratio(weight, rest.weight)
    rest_squares = np.maximum(total - moments.squares - tally.weight * rest.weight / weight * gap**2, 0)
    within = moments.squares * ratio(n_k, tally.weight) + rest_squares * ratio(n_rest, rest.weight)
    variance = (within + n_k * n_rest / n * gap**2) / n
    v = ratio(gap * n_rest / n, np.sqrt(variance * ratio(n_rest, n_k * (n - 1))))

    absent = np.where(tally.count > 0, 0.0, np.nan)
    return {
        "n": tally.count.astype(np.int64),
        "mean": moments.means + absent,
        "overall_mean": overall_mean,
        "sd": np.sqrt(ratio(moments.squares, tally.weight)),
        "overall_sd": overall_sd,
        "v_test": v,
        "effect_size": deviation / overall_sd + absent,
        **p_columns(log_two_sided_normal(v)),
    }
