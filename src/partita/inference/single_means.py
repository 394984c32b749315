"""Tests on one numeric variable at a time: its analysis of variance, and each group's v-test."""

from dataclasses import replace
from functools import partial

import numpy as np

from partita.inference.adjusted import Tested, compare_means
from partita.inference.intervals import student_margins
from partita.inference.laws import f_test, f_tests, z_test
from partita.inference.markers import marker_log_p, survey_t_tests
from partita.inference.means import Means
from partita.inference.sampling import Estimates, Sampling, is_uneven
from partita.inference.sides import Sides
from partita.inference.sizes import effective_size
from partita.inference.slopes import ASSUMED_INFLATION
from partita.inference.usual_spreads import with_usual_spreads
from partita.numerics import Array
from partita.numerics.decomposition import ratio, whitening
from partita.numerics.derived import Derived, Figure, whole
from partita.summary.moments import Moments

_PLAINLY_REGULAR = 1e-6


def between_squares(moments: Moments, sizes: Array) -> Array:
    return np.asarray((sizes * moments.centred(sizes)[1] ** 2).sum(axis=0))


def one_way(moments: Moments, estimates: Estimates | None = None) -> dict[str, Array]:
    """η² uses the weights as they are. F counts each group for its effective size, or in a survey is Wald's."""
    estimates = estimates or _independent(moments)
    weight, size = moments.tally.weight, effective_size(moments.tally)
    squares = moments.squares * (moments.squares.sum(axis=0) > moments.rounding_noise())
    described = between_squares(moments, weight), squares.sum(axis=0)
    tested = between_squares(moments, size), (squares * ratio(size, weight, 0.0)).sum(axis=0)
    n_groups = (size > 0).sum(axis=0)
    columns = f_tests(described, tested, n_groups - 1, size.sum(axis=0) - n_groups)
    columns |= wald_tests(estimates) if estimates.sampling.is_survey else {}
    return columns | {"p_verdict": np.exp(variable_verdicts(estimates).log_p)}


def variable_verdicts(estimates: Estimates) -> Tested:
    """Of two groups, each is the other's rest, so the variable's verdict is that of its markers."""
    estimates = with_usual_spreads(estimates)
    tested, is_present = compare_means(Means.of_each_variable(estimates)), estimates.sides.count > 0
    n_groups, log_p = is_present.sum(axis=0), np.nan_to_num(tested.log_p, neginf=-np.inf)
    if (n_groups == 2).any():
        log_p = np.where(n_groups == 2, np.fmax.reduce(marker_log_p(estimates), axis=0), log_p)
    return tested._replace(log_p=np.where(n_groups > 1, log_p, np.nan))


def _independent(moments: Moments) -> Estimates:
    is_survey = moments.higher is not None and is_uneven(moments.tally.sum(0))
    return Estimates(Sides.of(moments), Sampling(float(moments.tally.count.sum(axis=0).max()), is_survey))


def for_verdicts(fitted: Moments, own: Moments | None) -> Estimates:
    """For `fitted` moments that hold only the pooled spread. The verdicts take the groups' `own`, or are cautious."""
    moments = own or replace(fitted, squares=fitted.squares * ASSUMED_INFLATION)
    return Estimates(Sides.of(moments), Sampling(float(fitted.tally.count.sum())))


def wald_tests(estimates: Estimates) -> dict[str, Array]:
    """R's `regTermTest`. It has no value if the covariance of the differences cannot be inverted."""
    means, variance = estimates.sides.deviation, estimates.errors.own.variance
    is_present = np.broadcast_to(estimates.sides.count > 0, means.shape)
    if estimates.totals:
        wald = _walds(means.T, estimates.all_covariances, is_present.T)
    else:
        precision = ratio(is_present, np.maximum(variance, 1e-14 * variance.max(axis=0)), 0.0)
        centre = ratio((precision * means).sum(axis=0), precision.sum(axis=0))
        is_regular = (is_present & (variance <= 0)).sum(axis=0) < 2
        wald = np.where(is_regular, (precision * (means - centre) ** 2).sum(axis=0), np.nan)
    df1 = is_present.sum(axis=0) - 1
    return f_test(ratio(wald, df1), df1, estimates.errors.df - df1)


def _walds(means: Array, covariances: Array, is_present: Array) -> Array:
    """A line for each variable. Those whose covariance is plainly regular are solved together."""
    wald, of_gaps = np.full(len(means), np.nan), np.diff(np.diff(covariances, axis=1), axis=2)
    scales = ratio(1.0, np.sqrt(of_gaps.diagonal(axis1=1, axis2=2).clip(0)), 0.0)
    correlations = of_gaps * scales[:, :, None] * scales[:, None]
    is_plain = is_present.all(axis=1) & np.isfinite(correlations).all(axis=(1, 2)) & (means.shape[1] > 1)
    is_plain[is_plain] = np.linalg.eigvalsh(correlations[is_plain]).min(axis=1, initial=1) > _PLAINLY_REGULAR
    gaps = (np.diff(means) * scales)[is_plain]
    wald[is_plain] = np.vecdot(gaps, np.linalg.solve(correlations[is_plain], gaps[..., None])[..., 0])
    for j in np.flatnonzero(~is_plain):
        wald[j] = _wald(means[j], covariances[j], is_present[j])
    return wald


def _wald(means: Array, covariances: Array, is_present: Array) -> float:
    if is_present.sum() < 2:
        return np.nan
    factor = whitening(np.diff(np.diff(covariances[np.ix_(is_present, is_present)], axis=0), axis=1))
    return (
        float(np.square(factor.whiten(np.diff(means[is_present])[None])).sum())
        if factor.rank == factor.size
        else np.nan
    )


def group_means(moments: Moments, estimates: Estimates | None = None, alpha: float = 0.05) -> dict[str, Array]:
    """Each group's mean against the overall mean, as columns of groups × variables. Variances divide by n."""
    figures = all_mean_figures(tested_means(moments, estimates, alpha), moments, np.arange(moments.origin.shape[1]))
    return {name: whole(figure) for name, figure in figures.items()}


def all_mean_figures(tested: dict[str, Array], moments: Moments, variables: Array) -> dict[str, Figure]:
    """The columns of `group_means`, from `tested_means` of the variables at these positions."""
    tally = moments.tally
    mean = Derived(_mean, (moments.origin, moments.offset, tally.count), variables)
    figures: dict[str, Figure] = {
        "n": tested["n"],
        "mean": mean,
        "overall_mean": tested["overall_mean"],
        "sd": Derived(_sd, (moments.squares, tally.weight), variables),
        **{name: tested[name] for name in ("overall_sd", "v_test", "effect_size", "se")},
        "low": Derived(np.subtract, (mean, tested["margin"])),
        "high": Derived(np.add, (mean, tested["margin"])),
    }
    if "p_value" not in tested:
        figures |= {x: Derived(partial(_of_z_test, x), (tested["v_test"],)) for x in ("p_value", "log10_p")}
    return figures | {name: values for name, values in tested.items() if name != "margin"}


def _mean(origin: Array, offset: Array, count: Array) -> Array:
    return np.where(count > 0, origin + offset, np.nan)


def _sd(squares: Array, weight: Array) -> Array:
    return np.asarray(np.sqrt(ratio(squares, weight)))


def _of_z_test(column: str, z: Array) -> Array:
    return z_test(z)[column]


def tested_means(moments: Moments, estimates: Estimates | None, alpha: float) -> dict[str, Array]:
    """Those of the figures that are worth storing. `margin` is half the width of the interval."""
    tally, rest = moments.tally, moments.tally.others()
    overall_mean, deviation = moments.centred(tally.weight)
    weight = tally.weight.sum(axis=0)
    total = (moments.squares + tally.weight * deviation**2).sum(axis=0)
    overall_sd = np.sqrt(total / weight)

    # The group and the rest each count for their effective size. Without weights, `variance` is S².
    n_k, n_rest = effective_size(tally), effective_size(rest)
    n = n_k + n_rest
    gap = deviation * ratio(weight, rest.weight)
    rest_squares = np.maximum(total - moments.squares - tally.weight * rest.weight / weight * gap**2, 0)
    within = moments.squares * ratio(n_k, tally.weight) + rest_squares * ratio(n_rest, rest.weight)
    variance = (within + n_k * n_rest / n * gap**2) / n
    v = ratio(gap * n_rest / n, np.sqrt(variance * ratio(n_rest, n_k * (n - 1))))

    estimates, absent = estimates or _independent(moments), np.where(tally.count > 0, 0.0, np.nan)
    is_survey, se, margin = estimates.sampling.is_survey, estimates.se, student_margins(estimates, alpha)
    # A group that holds one value has a variance only by rounding.
    spread = ratio(moments.squares, tally.weight) * (estimates.sides.second[2] > 0) if is_survey else None
    return {
        "n": tally.count.astype(np.int64),
        "overall_mean": overall_mean,
        "overall_sd": overall_sd,
        "v_test": v,
        "effect_size": deviation / overall_sd + absent,
        "se": se,
        "margin": margin,
        **({"design_effect": ratio(se**2 * (tally.count - 1), spread)} if is_survey else {}),
        **(survey_t_tests(estimates) if is_survey else {}),
        "p_verdict": np.exp(marker_log_p(with_usual_spreads(estimates))),
    }
