"""The simulated tables for clustering."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

STEPS = ["never", "rarely", "sometimes", "often", "always"]
# Words whose order nothing gives away.
WORDS = ["pear", "fig", "plum", "apple", "lime"]


@dataclass(frozen=True)
class Cloud:
    kind: str
    rows: tuple[int, ...] = (50, 150, 500, 3000)
    """Each run draws one of these."""
    twist: str = ""

    def __str__(self):
        return " | ".join([", ".join(filter(None, [self.kind, self.twist])), ", ".join(map(str, self.rows))])

    def draw(self, random):
        """The table, the options for `cluster`, and the true number of clusters."""
        n = int(random.choice(self.rows))
        frame, k = (
            CLASSES[self.kind](n, random) if self.kind in CLASSES else ((NO_CLASSES | CURVED)[self.kind](n, random), 1)
        )
        frame, options = pd.DataFrame(frame).rename(columns="v{}".format), {}
        if self.twist == "10 % skipped":
            frame = frame.mask(random.random(frame.shape) < 0.1)
        elif self.twist == "large frequency":
            options = {"frequency": random.integers(1, 1000, n)}
        elif self.twist == "counted":
            frame, options = frame.value_counts().reset_index(), {"frequency": "count"}
        elif self.twist == "uneven weights":
            options = {"weights": random.lognormal(0, 0.6, n)}
        return frame, options, k


def _traits(n, random, n_traits=1, width=None):
    """Standard normal items, each of which follows one of some independent traits."""
    width = width or random.integers(6, 16)
    loadings = random.uniform(0.5, 0.9, width) * random.choice([1, 1, -1], width)
    traits = random.normal(size=(n, n_traits))[:, np.arange(width) % n_traits]
    return traits * loadings + random.normal(size=(n, width)) * np.sqrt(1 - loadings**2)


def _codes(values, random, n_levels=5):
    cuts = np.linspace(-1.2, 1.2, n_levels + 1)[1:-1] * 1.6
    return np.column_stack([1 + np.digitize(column, cuts + random.uniform(-0.7, 0.7)) for column in values.T])


def _words(codes, ordered=False):
    frame = pd.DataFrame(np.array(STEPS if ordered else WORDS)[codes - 1])
    return frame.astype(pd.CategoricalDtype(STEPS, ordered=True)) if ordered else frame


def _gaussian(n, random):
    width = random.choice([1, 2, 3, 5, 10, 20, 50])
    return random.normal(size=(n, width)) @ (
        np.eye(width) + random.choice([0, 0.3, 1]) * random.normal(size=(width,) * 2)
    )


def _mixed(values, random):
    half = values.shape[1] // 2
    labels = _words(_codes(values[:, half:], random, random.integers(2, 6)))
    return pd.concat([pd.DataFrame(values[:, :half]), labels], axis=1, ignore_index=True)


def _banana(n, random):
    along = random.normal(size=n)
    return np.column_stack([along, random.uniform(0.4, 1) * along**2 + random.normal(0, random.uniform(0.2, 0.6), n)])


def _arc(least, most):
    """Evenly along a part of a circle, which is given in turns."""

    def draw(n, random):
        angles = 2 * np.pi * random.uniform(least, most) * random.random(n)
        return np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, random.uniform(0.07, 0.25), (n, 2))

    return draw


def _bent_trait(n, random):
    """Each variable is highest at its own place along one trait, as species are along a gradient."""
    places, optima = random.random((n, 1)), np.linspace(0, 1, random.integers(4, 13))
    heights = np.exp(-(((places - optima) / random.uniform(0.3, 0.7)) ** 2))
    return heights + random.normal(0, random.uniform(0.05, 0.25), heights.shape)


CURVED = {
    "a banana": _banana,
    "an arc": _arc(0.25, 0.55),
    "a horseshoe or ring": _arc(0.6, 1),
    "a gradient": _bent_trait,
}
NO_CLASSES = {
    "Gaussian": _gaussian,
    "flat": lambda n, random: random.random((n, random.integers(2, 7))),
    "lognormal": lambda n, random: np.exp(_traits(n, random, 2, random.integers(3, 10)) * random.uniform(0.5, 1)),
    "one skewed trait": lambda n, random: (
        random.gamma(3, size=(n, 1)) + random.normal(size=(n, random.integers(3, 10)))
    ),
    "rounded": lambda n, random: (_traits(n, random, 1, random.integers(1, 4)) * random.uniform(2.5, 8)).round(),
    "heavy tails": lambda n, random: _traits(n, random, 2) / np.sqrt(random.chisquare(5, (n, 1)) / 5),
    "mostly zeros": lambda n, random: np.expm1((_traits(n, random, 2) - 0.5).clip(0)),
    "counts": lambda n, random: random.poisson(np.exp(1 + 0.7 * _traits(n, random, 2))),
    "one trait in codes": lambda n, random: _codes(_traits(n, random), random),
    "one trait in words": lambda n, random: _words(_codes(_traits(n, random), random)),
    "one trait in ordered words": lambda n, random: _words(_codes(_traits(n, random), random), ordered=True),
    "one trait in yes or no": lambda n, random: _words(_codes(_traits(n, random), random, 2)),
    "three traits in words": lambda n, random: _words(_codes(_traits(n, random, 3, 12), random)),
    "unrelated words": lambda n, random: _words(random.integers(1, 5, (n, random.integers(3, 10)))),
    "mixed": lambda n, random: _mixed(_traits(n, random, random.integers(1, 3)), random),
}


def _blobs(n, random, shares, width=None, apart=7.0, spreads=1.0):
    """Normal clusters, of which the two nearest lie `apart` standard deviations from each other."""
    k, width = len(shares), width or random.choice([3, 5, 10, 20])
    classes = random.choice(k, n, p=np.array(shares) / np.sum(shares))
    # Of several layouts the most even one, lest the nearest two be one speck beside the others.
    layouts = random.normal(size=(20, k, width))
    layouts /= layouts.std(axis=1).mean(axis=1)[:, None, None]
    nearest = np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=3)[:, *np.triu_indices(k, 1)].min(axis=1)
    centres = layouts[nearest.argmax()] * apart / nearest.max()
    return centres[classes] + random.normal(size=(n, width)) * np.broadcast_to(spreads, k)[classes, None], k


def _even(fewest, most, **how):
    return lambda n, random: _blobs(n, random, np.ones(random.integers(fewest, most + 1)), **how)


def _uneven(n, random):
    k = random.integers(2, 13)
    return _blobs(n, random, random.uniform(1, 5, k), spreads=random.uniform(0.5, 1.2, k))


def _latent_classes(n, random):
    """Each class has its favourite answer to each of twelve questions, and gives it seven times in ten."""
    k = random.integers(2, 7)
    favourites = random.integers(1, 5, (k, 12))[random.integers(k, size=n)]
    return _words(np.where(random.random((n, 12)) < 0.6, favourites, random.integers(1, 5, (n, 12)))), k


def _coded(code):
    def draw(n, random):
        values, k = _even(2, 8, width=14)(n, random)
        return code((values - values.mean(axis=0)) / values.std(axis=0), random), k

    return draw


def _split_on_one(n, random):
    values = random.normal(size=(n, random.integers(3, 11)))
    values[:, 0] += 7 * random.integers(2, size=n)
    return values, 2


def _parallel(n, random):
    along, across = random.normal(0, 10, n), random.normal(size=n) + 7 * random.integers(2, size=n)
    return np.column_stack([along + across, along - across]), 2


def _on_a_curve(n, random):
    """Neighbours lie 4.5 standard deviations apart, on half a circle."""
    k = random.integers(3, 7)
    angles, radius = np.pi * random.integers(k, size=n) / (k - 1), 4.5 / 2 / np.sin(np.pi / 2 / (k - 1))
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(size=(n, 2)), k


def _with_a_stray(n, random):
    values, k = _even(2, 6)(n, random)
    values[0, 0] = 999
    return values, k


CLASSES = {
    "2 to 4 clusters": _even(2, 4),
    "5 to 8 clusters": _even(5, 8),
    "9 to 12 clusters": _even(9, 12),
    "2 to 12 in a plane": _even(2, 12, width=2),
    "2 to 12 of uneven sizes and spreads": _uneven,
    "a 90/10 pair": lambda n, random: _blobs(n, random, [9, 1], spreads=[1, random.choice([1, 1, 0.6, 1.3])]),
    "2 to 6 classes in words": _latent_classes,
    "2 to 8 classes in codes": _coded(_codes),
    "2 to 8 classes, mixed": _coded(_mixed),
    "2 to 8 that overlap": _even(2, 8, apart=3.5),
    "a split on one variable": _split_on_one,
    "two long parallel clusters": _parallel,
    "3 to 6 along a curve": _on_a_curve,
    "2 to 6 with one stray 999": _with_a_stray,
}
