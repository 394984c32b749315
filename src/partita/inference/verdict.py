"""The verdicts of a MANOVA and of what follows it: on all groups, on pairs, on a hypothesis, and on each axis."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from partita.inference.adjusted import FEW_VARIABLES, Tested, any_of, compare_means, expected, lean
from partita.inference.comparisons import AllEqual, Chosen
from partita.inference.criteria import rao_f
from partita.inference.laws import FTest, f_test
from partita.inference.means import Means
from partita.inference.multiplicity import holm
from partita.inference.pooled import Hypothesis, Pooled
from partita.inference.sampling import LEAST_DESIGN_EFFECT, Choice, Estimates
from partita.inference.single_means import variable_verdicts
from partita.inference.slopes import ASSUMED_INFLATION, Sandwich, less_skew
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.parts.moments import GroupMoments

# Groups whose means vary less than this many times what the textbook assumes count as alike.
_ALIKE = 1.3
# Past this many pairs × variables², the variables of each pair are tested singly.
_PAIR_WORK = 20_000_000
# With more groups, the error of the covariates' slopes is negligible.
_GROUPS_WITH_SLOPES = 500


def under_design(pooled: Pooled, estimates: Estimates) -> Pooled:
    """A slope is taken to be as clustered as the most clustered of the variables' overall means."""
    means = Means.of_each_variable(estimates)
    assert means.joint is not None
    sizes, of_rows = means.sizes[..., 0] * (means.df[..., 0] > 0), means.of_rows[..., 0, 0]
    equal = AllEqual(sizes)
    between = ratio(expected(means, equal)[:, 0, 0], (equal.diagonal * of_rows).sum(axis=1), 1.0)
    overall = ratio(
        np.einsum("bk,bkl,bl->b", sizes, means.joint[:, :, 0, :, 0], sizes), (sizes**2 * of_rows).sum(axis=1), 1.0
    )
    effects, most_df = np.maximum(between, LEAST_DESIGN_EFFECT), float(estimates.errors.df.min())
    return replace(pooled, design_effects=effects, slope_effect=max(overall.max(), 1), most_df=most_df)


@dataclass(frozen=True)
class Verdicts:
    pooled: Pooled
    estimates: Estimates
    """Of the variables, then the covariates, in all the summary's groups."""
    moments: GroupMoments
    choose: Choice
    groups: Array
    """The positions of those that `pooled` has."""
    is_free: Array
    """False for the variables that helped to build the groups. They take no part."""

    @cached_property
    def free(self) -> Array:
        """The variables that are tested together: none that the others determine."""
        free, sized = np.flatnonzero(self.is_free), self.pooled.sized
        return np.asarray(free[(sized if self.is_free.all() else sized.of_variables(free)).whitening.kept])

    @cached_property
    def _adjusted(self) -> Means | None:
        means = Means.of_all_variables(self.estimates, self.choose(self.moments), self.choose)
        if means is None or not self.pooled.n_covariates:
            return means
        return means.combined(self.pooled.sized.residual, means.skewness[..., : len(self.is_free)])

    @cached_property
    def _together(self) -> Means | None:
        means, free = self._adjusted, self.free
        if means is None or len(free) == len(self.is_free):
            return means
        return means.combined(np.eye(len(self.is_free))[:, free], means.skewness[..., free])

    @cached_property
    def _singly(self) -> Means:
        """Without each group's products, an adjusted mean keeps the variance that it had before, which is cautious."""
        if self.pooled.n_covariates and self._adjusted:
            return self._adjusted.each_variable()
        means = Means.of_each_variable(self.estimates).of_problems(np.arange(len(self.is_free)))
        if self.pooled.n_covariates:
            return replace(means, values=(self.estimates.sides.deviation @ self.pooled.sized.residual).T[..., None])
        return means

    def _compare(
        self, groups: Array | None, chosen: Chosen | None = None, slack: Any = 1, *, singly: bool = False
    ) -> Tested:
        """A test for each line of `groups`. One that cannot be made finds nothing."""
        if self._together and not singly:
            tested = compare_means(self._together if groups is None else self._together.among(groups), chosen, slack)
        else:
            means, p = self._singly.of_problems(self.free), len(self.free)
            each = compare_means(
                means if groups is None else means.among(groups),
                chosen,
                np.resize(slack, p * (1 if groups is None else len(groups))),
            )
            tested = any_of(Tested(*(column.reshape(p, -1).T.ravel() for column in each)), p)
        return tested._replace(log_p=np.nan_to_num(tested.log_p, neginf=-np.inf))

    def _chosen(self, hypothesis: Hypothesis) -> tuple[Array, Chosen]:
        """A hypothesis is linear in the means, so it shows its matrix when it is given the identity."""
        sized = self.pooled.sized
        matrix = hypothesis(replace(sized, deviations=np.eye(len(sized.sizes)) - sized.sizes / sized.n))
        is_in = np.abs(matrix).max(axis=0) > 1e-9 * np.abs(matrix).max()
        return self.groups[None, is_in], Chosen(matrix[:, is_in], sized.sizes[is_in])

    @cached_property
    def _all_groups(self) -> tuple[Array, Chosen] | tuple[None, None]:
        if self.pooled.n_covariates and len(self.groups) <= _GROUPS_WITH_SLOPES:
            return self._chosen(lambda scatter: scatter.hypothesis_root)
        return None, None

    @cached_property
    def overall(self) -> FTest | None:
        """That all groups share their means. None if every variable helped to build them."""
        if not self.is_free.any():
            return None
        if len(self.free) == 1:
            tested = Tested(*(column[self.free] for column in self._by_variable))
        else:
            tested = self._compare(*self._all_groups)
        return tested.as_one()

    @cached_property
    def of_axes(self) -> FTest | None:
        """The same among the groups that `pooled` has, which alone can lie on its axes."""
        has_all = len(self.groups) == np.count_nonzero(self.estimates.sides.count.any(axis=1))
        return self.overall if has_all or not self.overall else self._compare(self.groups[None]).as_one()

    @property
    def p_value(self) -> float:
        return self.overall.p_value if self.overall else np.nan

    @cached_property
    def _by_variable(self) -> Tested:
        if not self.pooled.n_covariates:
            return variable_verdicts(self.estimates)
        groups, chosen = self._all_groups
        tested = compare_means(self._singly if groups is None else self._singly.among(groups), chosen)
        return tested._replace(log_p=np.nan_to_num(tested.log_p, neginf=-np.inf))

    @property
    def variables(self) -> Array:
        return np.where(self.is_free, np.exp(self._by_variable.log_p), np.nan)

    def hypothesis(self, hypothesis: Hypothesis) -> float:
        return float(np.exp(self._compare(*self._chosen(hypothesis)).log_p.item())) if self.overall else np.nan

    def _pairs(self) -> tuple[Array, Array]:
        """Each pair of groups, and how many times less certain the covariates make its difference."""
        pairs = np.column_stack(np.triu_indices(len(self.groups), 1))
        return self.groups[pairs], self.pooled.difference_variances() / (1 / self.pooled.sized.sizes[pairs]).sum(axis=1)

    def pairs(self) -> dict[str, Array]:
        (pairs, slack), p = self._pairs(), int(self.is_free.sum())
        if not p or len(self.estimates.sides.count) == 2:
            verdicts = np.full(len(pairs), self.p_value)
        else:
            singly = len(pairs) * p**2 > _PAIR_WORK
            step = max(2**18 // (p if singly else p**2), 1)
            parts = (slice(start, start + step) for start in range(0, len(pairs), step))
            verdicts = np.exp(
                np.concatenate([self._compare(pairs[x], None, slack[x], singly=singly).log_p for x in parts])
            )
        return {"p_verdict": verdicts, "p_adjusted": holm(verdicts)}

    def differences(self, alpha: float) -> dict[str, Array]:
        from partita.inference.differences import trusted

        (pairs, slack), is_free = self._pairs(), self.is_free
        columns = trusted(self._singly.among(pairs).lending(), np.tile(slack, len(is_free)), len(self.groups), alpha)
        untested = np.where(is_free, 0, np.nan).repeat(len(pairs))
        return {name: values if name == "difference" else values + untested for name, values in columns.items()}

    def effect_interval(self, alpha: float) -> tuple[float, float]:
        means, sizes = self._singly.among(self.groups[None]), self.pooled.sized.sizes
        by_chance = expected(means, AllEqual(np.tile(sizes, (len(means.values), 1)))) / (len(sizes) - 1)
        # Only a design, such as pairs, can make the means more certain than the textbook takes them to be.
        least = LEAST_DESIGN_EFFECT if self.estimates.totals else 1
        low, high = self.pooled.effect_interval(alpha, max(ratio(by_chance, means.pooled, 1.0).mean(), least))
        return low if self.p_value < alpha else 0.0, high

    # The tests below are on combinations of the variables that the data chose. They scale the textbook's test by how
    # much each group's mean varies along those combinations, and never fall below it.

    def axes(self, textbook: Array) -> Array:
        tested, (roots, directions) = self.pooled.tested, self.pooled.tested.canonical
        if not (self.is_free.all() and self.of_axes):
            return np.full(len(roots), np.nan)
        p, h = tested.whitening.rank, np.arange(1, len(roots))
        verdicts = np.array([self.of_axes.p_value, *textbook[1:]])
        if not h.size:
            return verdicts
        # Below, h is the number of axes before the one that is tested.
        on_axes, overall = self._spreads(tested.whitening.coefficients(directions)), self._overall_spreads * p
        centroids = ratio(tested.whitening.whiten(tested.between_root) @ directions, np.sqrt(roots), 0.0)
        left = (overall - on_axes.cumsum(axis=0)[h - 1]) / (p - h)[:, None]
        inflation, df1, df2 = np.hstack([self._allowance(left[[j - 1]], centroids[:, :j]) for j in h])
        later = np.triu(np.broadcast_to(roots, (len(h), len(roots))), 1)
        if p > FEW_VARIABLES and tested.df_within >= 5 * p and overall.max() < _ALIKE * p:
            # A trace spares the inversion of an error that rests on a small group. A wide group would fool it.
            f = later.sum(axis=1) * (tested.df_within - p - 1) / ((p - h) * (tested.df_between - h) * inflation)
            adjusted = f_test(f, (p - h) * df1, np.minimum((p - h) * df2, tested.df_within - p))
        else:
            scale = ratio(tested.df_within * df1, (tested.df_between - h) * inflation * df2)
            log_wilks = -np.log1p(later * scale[:, None]).sum(axis=1)
            adjusted = f_test(*rao_f(log_wilks, p - h, df1, np.maximum(df2 - h, p - h)))
        verdicts[h] = np.fmax(verdicts[h], adjusted["p_value"])
        return np.fmax.accumulate(verdicts)

    def gains(self, textbook: dict[str, Any]) -> Array:
        """What each variable adds to all the others."""
        inverse_root = self.pooled.tested.whitening.inverse_root
        added = inverse_root @ inverse_root.T
        inflation, df1, df2 = self._allowance(self._spreads(added), np.zeros((len(self.groups), 0)))
        if self._adjusted:
            # What a variable adds is taken to be as skewed as the variable.
            means = self._adjusted.combined(added, self._adjusted.skewness).each_variable().among(self.groups[None])
            equal = AllEqual(means.sizes[..., 0])
            inflation = inflation * (1 + lean(means, equal, expected(means, equal))[:, 0])
        adjusted = f_test(ratio(textbook["f"], inflation), df1, np.minimum(df2, textbook["df2"]))["p_value"]
        # In a census no mean varies, so there is nothing to scale by.
        return np.where(self.is_free, np.maximum(textbook["p_value"], np.nan_to_num(adjusted)), np.nan)

    def slope(self, covariate: int, sandwich: Sandwich | None) -> float:
        tested, p = self.pooled.tested, len(self.free)
        scatter = tested.of_variables(self.free)
        root = scatter.roots_of(scatter.covariate_roots[[covariate]])[0]
        f, df1, df2 = rao_f(-np.log1p(root), p, 1, tested.df_within)
        if sandwich is None:
            return float(f_test(f / self.assumed_inflation(covariate), df1, df2)["p_value"])
        sandwich = sandwich._replace(leverage=sandwich.leverage * self.pooled.slope_effect)
        log_p = sandwich.log_p(self.less_skew(f, self.free), df2)
        return float(np.maximum(f_test(f, df1, df2)["p_value"], np.exp(log_p)))

    def less_skew(self, f: Array, variables: Array) -> Array:
        """Of a slope's F. The last axis of `variables` has those that are tested together."""
        sides = self.estimates.sides
        skewness = ratio((sides.size * sides.skewness).sum(axis=0), sides.size.sum(axis=0))[variables]
        return less_skew(f, skewness, self.pooled.tested.n / self.pooled.slope_effect)

    def assumed_inflation(self, covariate: int) -> float:
        """A spread in proportion to the covariate inflates by its kurtosis, which grows with its skewness."""
        sides = self.estimates.sides
        squares = np.nan_to_num(sides.skewness**2 * sides.size)[:, len(self.is_free) + covariate]
        return float(ASSUMED_INFLATION + 2 * squares.sum() / self.pooled.tested.n)

    @cached_property
    def _beyond_sizes(self) -> Array:
        """For each group, how much more its means vary than its spread and `pooled.reliability` explain."""
        sides, moments = self.estimates.sides, self.choose(self.moments)
        usual = ratio(moments.squares * (sides.variance > 0), moments.tally.weight * (sides.size - 1), 0.0)
        usual *= self.estimates.pooled_design_effects if self.estimates.totals else 1
        # A group that lies in one unit counts for one row.
        own = self.estimates.own
        variance = np.where(own.df > 0, own.cautious, sides.variance * sides.size)
        return np.asarray(ratio(variance, usual, 1.0)[self.groups].mean(axis=1))

    def _spreads(self, combinations: Array) -> Array:
        """Combinations × groups: the variance of each group's mean, over what the textbook takes it to be."""
        sized = self.pooled.sized
        if sized.by_group is None:
            return np.ones((combinations.shape[1], len(self.groups)))
        own = np.einsum("kij,ij->jk", sized.by_group @ combinations, combinations)
        relative = ratio(own * sized.df_within, own.sum(axis=1, keepdims=True) * (sized.sizes - 1), 1.0)
        return np.asarray(relative * self._beyond_sizes)

    @cached_property
    def _overall_spreads(self) -> Array:
        """The same on average over all directions."""
        sized = self.pooled.sized
        if sized.by_group is None:
            return np.ones(len(self.groups))
        inverse_root = sized.whitening.inverse_root
        traces = np.tensordot(sized.by_group, inverse_root @ inverse_root.T) * sized.df_within / sized.whitening.rank
        # A group's rows helped to make the scatter that measures them, and its mean did not. So each row is left out.
        relative, leverage = ratio(traces, sized.sizes - 1, 1.0), sized.whitening.rank / sized.df_within
        left_out = max(1 - leverage, 0.1) / np.maximum(1 - leverage * relative, 0.1)
        return np.asarray(relative * left_out * self._beyond_sizes)

    def _allowance(self, spreads: Array, explained: Array) -> tuple[Array, Array, Array]:
        """How much chance inflates the scatter between groups that `explained` leaves; and F's df."""
        sizes, spreads = self.pooled.sized.sizes, np.maximum(spreads, 0)
        basis = np.column_stack([np.sqrt(sizes / sizes.sum()), explained])
        left, rank = 1 - np.square(basis).sum(axis=1), len(sizes) - basis.shape[1]
        shared = np.square(np.einsum("bk,ki,kj->bij", spreads, basis, basis, optimize=True)).sum(axis=(1, 2))
        mean, own_df = spreads @ left, self.estimates.own.df[self.groups].mean(axis=1)
        df1 = np.clip(ratio(mean**2, spreads**2 @ (2 * left - 1) + shared, 1.0), 1, rank)
        df2 = ratio(mean**2, (spreads * left) ** 2 @ ratio(1, own_df, 0.0), np.inf)
        return mean / rank, df1, np.minimum(df2, self.pooled.tested.df_within)
