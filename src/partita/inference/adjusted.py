"""One test of any hypothesis on the means, which holds its level under unequal spreads, skew, weights and designs.

It is Wilks' test with Brown and Forsythe's idea: the hypothesis's scatter H is compared with E, its own expectation
from each group's covariance, and both get the degrees of freedom that match their variances. With equal sizes and
spreads it comes back to the textbook's test, and no group needs a covariance that can be inverted.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from partita.inference.comparisons import AllEqual, Chosen, Comparison
from partita.inference.criteria import rao_f
from partita.inference.laws import FTest
from partita.inference.markers import TILT, is_nearly_normal
from partita.inference.means import Means, diagonals, outer
from partita.inference.multiplicity import simes
from partita.numerics import Array
from partita.numerics.decomposition import RANK_TOLERANCE, ratio
from partita.numerics.tails import log_chi2_tail, log_f_tail

# A group's own spread sets its weight as far as its degrees of freedom outweigh these.
_PRIOR_DF = 100
# A stray group's variance gains so many times its squared distance, and at most so many times itself, lest a tiny group
# that is far from all the others pass for a wide one. These values were set by simulation.
_STRAY, _MOST_STRAY = 2, 3
FEW_VARIABLES = 5
TESTS = ("adjusted_wilks", "wilks", "simes", "adjusted_pillai")


class Tested(NamedTuple):
    """An entry for each problem."""

    test: Array
    """Positions in `TESTS`."""
    statistic: Array
    f: Array
    df1: Array
    df2: Array
    log_p: Array

    def as_one(self) -> FTest:
        """The only problem's test. One that cannot be made finds nothing."""
        test, statistic, f, df1, df2, log_p = (column.item() for column in self)
        log_p = 0.0 if np.isnan(log_p) else log_p
        return FTest(TESTS[test], statistic, f, df1, df2, float(np.exp(log_p)), float(log_p / np.log(10)))

    def where(self, is_other: Array, other: "Tested") -> "Tested":
        return Tested(*(np.where(is_other, theirs, ours) for ours, theirs in zip(self, other, strict=True)))


def compare_means(means: Means, chosen: Chosen | None = None, slack: Any = 1) -> Tested:
    """By default, that the groups share their means. Where E rests on too little, the variables are tested singly."""
    tested, p = _together(means.lending(to_lone_rows=chosen is not None), chosen, slack), means.values.shape[2]
    if p == 1 or not (is_short := np.isnan(tested.log_p)).any():
        return tested
    singly = compare_means(means.each_variable(), chosen, np.broadcast_to(slack, len(means.values)).repeat(p))
    return tested.where(is_short, any_of(singly, p))


def any_of(singly: Tested, p: int) -> Tested:
    """Simes's test of each run of p problems, with the figures of the strongest."""
    log_p = singly.log_p.reshape(-1, p)
    strongest = np.arange(len(log_p)) * p + np.nan_to_num(log_p, nan=1, neginf=-np.inf).argmin(axis=1)
    best = Tested(*(column[strongest] for column in singly))
    return best if p == 1 else best._replace(test=np.full(len(log_p), TESTS.index("simes")), log_p=simes(log_p))


def _together(means: Means, chosen: Chosen | None, slack: Any) -> Tested:
    is_known = means.df > 0
    is_in = np.broadcast_to(chosen.diagonal > 0, is_known.shape[:2]) if chosen else np.asarray(is_known.any(axis=2))
    sizes = means.sizes.mean(axis=2) * is_in
    plain = chosen or AllEqual(sizes, slack)
    tested = _separate(means, chosen or AllEqual(sizes / _relative_spreads(means), slack))

    is_untested = (plain.rank < 1) | (~is_known & is_in[..., None]).any(axis=(1, 2)) | np.isnan(tested.log_p)
    guard = Guard.of(means, plain)
    if guard.is_needed.any():
        whitener = whitener_of(guard.expectation) / np.sqrt(_each(plain.slack))
        usual = wilks_test(plain.lines(means.values), whitener, plain.rank, guard.df, "wilks")
        tested = tested.where(guard.is_needed & (usual.log_p > tested.log_p), usual)
    return tested._replace(log_p=np.where(is_untested, np.nan, tested.log_p))


class Guard(NamedTuple):
    """A small or skewed group can look tighter than it is, so its test must also pass with the pooled covariance."""

    is_needed: Array
    expectation: Array
    df: Array

    @classmethod
    def of(cls, means: Means, comparison: Comparison) -> "Guard":
        of_rows = np.einsum("bk,bkii->bi", comparison.diagonal, means.of_rows)
        effects = np.maximum(ratio(diagonals(expected(means, comparison)), of_rows, 1.0), 0)
        independent = np.minimum(means.sizes / np.maximum(effects, 1)[:, None], means.df + 1)
        is_doubtful = ~is_nearly_normal(independent, means.skewness) & (comparison.diagonal[..., None] > 0)
        relative = ratio(diagonals(means.of_rows) * means.sizes, diagonals(means.pooled)[:, None], 1.0)
        relative = np.where(_is_clearly_tighter(relative, independent, means.skewness), relative, 1)
        scale = np.sqrt(ratio(comparison.diagonal[..., None], means.sizes, 0.0) * effects[:, None] * relative)
        df = np.minimum(means.pooled_df, np.maximum(comparison.rank, 1) * means.most_df)
        return cls(np.asarray(is_doubtful.any(axis=(1, 2))), means.pooled * (scale.mT @ scale), df)


def _is_clearly_tighter(relative: Array, size: Array, skewness: Array) -> Array:
    """Whether a variance is too far below the pooled one for chance, if the excess kurtosis is 2 × skewness²."""
    df = ratio(1, ratio(1, size - 1) + ratio(skewness**2, size))
    return np.asarray((relative > 0) & (special.chdtr(df, df * np.minimum(relative, 1)) < 0.001))


def _separate(means: Means, comparison: Comparison) -> Tested:
    """The test with each group's own covariance."""
    expectation = expected(means, comparison)
    whitener = whitener_of(expectation)
    lines = comparison.lines(means.values) / np.sqrt(1 + lean(means, comparison, expectation))[:, None]
    if means.values.shape[2] == 1:
        return _of_one_variable(means, comparison, lines, whitener, is_fixed=expectation[:, 0, 0] <= 0)
    return _of_several_variables(means, comparison, lines, whitener)


def _of_one_variable(means: Means, comparison: Comparison, lines: Array, whitener: Array, *, is_fixed: Array) -> Tested:
    blocks = _with_strays(means, comparison, _whitened(means, whitener))
    tested = _adjusted_wilks(comparison, lines, whitener, *_degrees_of_freedom(means, comparison, whitener, blocks))
    # A variable that varies in no group has η² = 1 or 0. Dealt at random, (n − 1) η² is close to χ².
    is_in, rounding = comparison.diagonal > 0, 1e-12 * np.abs(means.values).max(axis=(1, 2))
    differs = (np.abs(comparison.residuals(means.values)[..., 0]) * is_in).max(axis=1) > rounding
    n, log_p = ((means.df[..., 0] + 1) * is_in).sum(axis=1), tested.log_p.copy()
    rank = np.broadcast_to(comparison.rank, n.shape)
    log_p[is_fixed] = log_chi2_tail(((n - 1) * differs)[is_fixed], rank[is_fixed])
    return tested._replace(log_p=log_p)


def _of_several_variables(means: Means, comparison: Comparison, lines: Array, whitener: Array) -> Tested:
    p, is_in = means.values.shape[2], comparison.diagonal > 0
    df_between, df_within = _degrees_of_freedom(means, comparison, whitener, _whitened(means, whitener))
    if (can_hide := ((means.df.max(axis=2) < 3 * p) & is_in).any(axis=1)).any():
        df_within = np.where(can_hide, np.fmin(df_within, _df_if_proportional(means, comparison)), df_within)
    # A variable that few rows have would take the degrees of freedom of all the others.
    is_sliver = ((means.df.min(axis=2) < np.minimum(means.df.max(axis=2) / 3, 20)) & is_in).any(axis=1)
    # Wilks' test must invert E, which wastes its power if E rests on a small group while the rows are many.
    is_lopsided = (df_within < np.minimum(6 * p, means.pooled_df / 2)) & (means.pooled_df >= 5 * p) & ~is_sliver
    takes_pillai = is_lopsided & (p > FEW_VARIABLES and means.joint is None)
    if takes_pillai.size and takes_pillai.all():
        return _pillai(means, comparison, lines)
    tested = _adjusted_wilks(comparison, lines, whitener, df_between, df_within)
    tested = tested._replace(log_p=np.where((df_within >= 1.5 * p + 2) & ~is_sliver, tested.log_p, np.nan))
    return tested.where(takes_pillai, _pillai(means, comparison, lines)) if takes_pillai.any() else tested


def _whitened(means: Means, whitener: Array) -> Array:
    return np.asarray(whitener[:, None].mT @ means.blocks @ whitener[:, None])


def _degrees_of_freedom(means: Means, comparison: Comparison, whitener: Array, blocks: Array) -> tuple[Array, Array]:
    """Those of H and of E. `blocks` are the covariances of the groups' means, whitened against E."""
    p = means.values.shape[2]
    if means.joint is None:
        # The squares of estimated covariances are too large on average, which would cost small groups their power.
        excess = (comparison.diagonal**2 * _size(blocks) / (means.df.max(axis=2) + 2)).sum(axis=1)
        df_between = ratio(p - excess, np.maximum(comparison.squared_norm(blocks) - excess, 1e-12))
    else:
        lines = _of_lines(means.joint, comparison) @ whitener[:, None, None]
        norm = np.square(whitener[:, None].mT @ lines.reshape(*lines.shape[:3], -1)).sum(axis=(1, 2, 3))
        df_between = ratio(p, norm, 1.0)
    df_between = np.clip(np.nan_to_num(df_between), 1, np.maximum(comparison.rank, 1))
    return df_between, np.minimum(satterthwaite(means, comparison, blocks), df_between * means.most_df)


def _adjusted_wilks(
    comparison: Comparison, lines: Array, whitener: Array, df_between: Array, df_within: Array
) -> Tested:
    return wilks_test(lines, whitener / np.sqrt(_each(comparison.slack)), df_between, df_within, "adjusted_wilks")


def expected(means: Means, comparison: Comparison) -> Array:
    """E: what H = (R m)ᵀ(R m) is on average if the hypothesis is true."""
    if means.joint is None:
        return np.asarray(np.einsum("bk,bkij->bij", comparison.diagonal, means.of_rows))
    return np.asarray(np.einsum("bkikj->bij", _of_lines(means.joint, comparison)))


def satterthwaite(means: Means, comparison: Comparison, blocks: Array) -> Array:
    """The degrees of freedom of E, in Nel and van der Merwe's form."""
    noise = (comparison.diagonal**2 * _size(blocks) * ratio(1, means.df, 0.0).mean(axis=2)).sum(axis=1)
    return ratio(_size(np.einsum("bk,bkij->bij", comparison.diagonal, blocks)), noise)


def _df_if_proportional(means: Means, comparison: Comparison) -> Array:
    """The same, if the groups' covariances are multiples of the pooled one.

    Measured against E itself, a wide group with few rows for its variables hides how much of E it carries.
    """
    whitener = whitener_of(means.pooled)
    carried = comparison.diagonal * np.einsum("bij,bkij->bk", whitener @ whitener.mT, means.blocks)
    return ratio(carried.sum(axis=1) ** 2, (carried**2 * ratio(1, means.df, 0.0).mean(axis=2)).sum(axis=1))


def _size(matrices: Array) -> Array:
    return np.asarray(np.einsum("...ij,...ij->...", matrices, matrices) + np.einsum("...ii->...", matrices) ** 2)


def _with_strays(means: Means, comparison: Comparison, blocks: Array) -> Array:
    """One variable's `blocks`, as the degrees of freedom should see them among three groups or more.

    A small wide group is found to differ just when it looks tighter than it is, and then seems to carry less of the
    error than it does. So its variance grows with its distance from the mean that the hypothesis gives it.
    """
    is_small = ~is_nearly_normal(means.df + 1, 0.0) & (comparison.rank > 1)[:, None, None]
    strays = ratio(comparison.residuals(means.values) ** 2, diagonals(means.blocks) * (means.df + 1), 0.0)
    blocks = blocks * widened(is_small * strays)[..., None]
    return ratio(blocks, np.einsum("bk,bkij->bij", comparison.diagonal, blocks)[:, None])


def widened(strays: Array) -> Array:
    """How many times wider groups are taken to be, from their squared distances in their own standard deviations."""
    return np.asarray(1 + np.minimum(_STRAY * strays, _MOST_STRAY))


def lean(means: Means, comparison: Comparison, expectation: Array) -> Array:
    """For each variable, the share by which E would be larger if each group's mean lay where the hypothesis puts it.

    A wide group that lacks its few large values looks like the others, only lower, and what it gains would cancel what
    they lose. That matters most where the variables are few, so a loss counts for 1 − 1/√p. Of one variable, the least
    certain means are taken to be those that fall short.
    """
    p, variances, fitted = means.values.shape[2], diagonals(means.blocks), comparison
    if p == 1 and isinstance(comparison, AllEqual):
        fitted = AllEqual(ratio(comparison.weights > 0, variances[..., 0], 0.0))
    sds = np.sqrt(np.maximum(diagonals(means.of_rows), 0) * means.sizes)
    shortfall = ratio(-fitted.residuals(means.values), sds, 0.0)
    gains = comparison.diagonal[..., None] * variances * np.nan_to_num(means.skewness) * shortfall
    gain = np.maximum(np.maximum(gains, (1 - p**-0.5) * gains).sum(axis=1), 0)
    return TILT * ratio(gain, diagonals(expectation), 0.0)


def _relative_spreads(means: Means) -> Array:
    """Weights by precision find more where spreads differ, but a small group's precision is mostly noise."""
    own = diagonals(means.blocks) * means.sizes
    typical = ratio((own * means.df).sum(axis=1, keepdims=True), means.df.sum(axis=1, keepdims=True), 0.0)
    return np.asarray(
        ((means.df * ratio(own, typical, 1.0)).sum(axis=2) + _PRIOR_DF) / (means.df.sum(axis=2) + _PRIOR_DF)
    )


def _of_lines(joint: Array, comparison: Comparison) -> Array:
    """The covariance of R m."""
    return comparison.lines(comparison.lines(joint).transpose(0, 3, 4, 1, 2))


def _each(slack: Any) -> Array:
    return np.reshape(slack, (-1, 1, 1))


def whitener_of(matrices: Array) -> Array:
    """Matrices W for which WᵀAW is the identity; NaN where A is singular."""
    scale = ratio(1.0, np.sqrt(np.maximum(diagonals(matrices), 0)), 0.0)
    if matrices.shape[-1] == 1:
        return np.where(scale > 0, scale, np.nan)[..., None]
    values, vectors = np.linalg.eigh(matrices * outer(scale))
    roots = np.sqrt(np.where(values[:, :1] > RANK_TOLERANCE, values, np.nan))
    return np.asarray(scale[..., None] * vectors / roots[:, None])


def wilks_test(lines: Array, whitener: Array, df_between: Array, df_within: Array, name: str) -> Tested:
    white, (n_problems, r, p) = lines @ whitener, lines.shape
    squares = white @ white.mT if r < p else white.mT @ white
    roots = squares[:, 0] if squares.shape[1] == 1 else np.linalg.eigvalsh(np.nan_to_num(squares))
    # Rounding in a very large root must not pass for a further one.
    roots = np.where(roots > 1e-14 * roots[:, -1:], roots, 0) + 0 * squares[:, :1, 0]
    log_wilks = -np.log1p(roots * ratio(df_between, df_within)[:, None]).sum(axis=1)
    f, df1, df2 = np.broadcast_arrays(*rao_f(log_wilks, p, np.maximum(df_between, 1), df_within))
    return Tested(np.full(n_problems, TESTS.index(name)), np.exp(log_wilks), f, df1, df2, log_f_tail(f, df1, df2))


def _pillai(means: Means, comparison: Comparison, lines: Array) -> Tested:
    """tr(T⁻¹H) / tr(T⁻¹E), on the degrees of freedom that match the variances of both.

    T is the scatter under the hypothesis, in which a group's mean counts just as any of its rows does.
    """
    p, df, residuals = means.values.shape[2], means.df.min(axis=2), comparison.residuals(means.values)
    sizes = means.sizes.mean(axis=2) * (comparison.diagonal > 0)
    whitener = whitener_of(_each(means.pooled_df) * means.pooled + (sizes[..., None] * residuals).mT @ residuals)
    blocks = _whitened(means, whitener)
    traces, seen = np.einsum("bkii->bk", blocks), np.einsum("bkij,bkij->bk", blocks, blocks)
    # Each tr Σ² without its bias, but no less than it is for a sphere.
    unbiased = np.where(df > 1, ratio(df * (df * seen - traces**2), (df - 1) * (df + 2)), seen)
    squares = np.maximum(unbiased, traces**2 / p * np.clip(1 - sizes * traces, 0.1, 1))
    weights, expectation = comparison.diagonal**2, (comparison.diagonal * traces).sum(axis=1)
    df1 = ratio(expectation**2, comparison.squared_norm(blocks) - (weights * (seen - squares)).sum(axis=1))
    df2 = ratio(expectation**2, (weights * squares * ratio(1, df, 0.0)).sum(axis=1))
    statistic = np.square(lines @ whitener).sum(axis=(1, 2))
    f = ratio(statistic, expectation * comparison.slack)
    return Tested(np.full(len(f), TESTS.index("adjusted_pillai")), statistic, f, df1, df2, log_f_tail(f, df1, df2))
