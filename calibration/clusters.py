"""How often `cluster` finds the clusters that there are, and claims those that there are not."""

import numpy as np
from sklearn.datasets import load_wine

import partita as pt
from calibration.clouds import CLASSES, CURVED, NO_CLASSES, Cloud

MOST_FALSE, LEAST_FOUND = 0.05, 0.9
WITH_CLASSES = (300, 1000, 3000)
TWISTED = {
    "10 % skipped": ["Gaussian", "one trait in codes", "one trait in words", "one trait in ordered words", "mixed"],
    "large frequency": ["Gaussian", "lognormal", "one trait in words", "mixed"],
    "counted": ["one trait in yes or no"],
    "uneven weights": ["mixed"],
}
NULLS = [
    *map(Cloud, NO_CLASSES),
    *(
        Cloud(kind, (50_000,) if twist == "counted" else Cloud.rows, twist)
        for twist in TWISTED
        for kind in TWISTED[twist]
    ),
    *(Cloud(kind, rows) for rows in ((500, 3000), (50, 150)) for kind in CURVED),
]
# The target is for well-separated clusters. These overlap, or their answers cut across them.
BLURRED = ["2 to 8 that overlap", "2 to 8 classes, mixed", "3 to 6 along a curve"]
AMONG_FEW = ["2 to 4 clusters", "2 to 6 classes in words", "two long parallel clusters", "3 to 6 along a curve"]
REAL = {
    "iris": lambda: pt.datasets.iris().iloc[:, :4],
    "wine": lambda: load_wine(as_frame=True).data,
    "penguins": lambda: pt.datasets.penguins().iloc[:, 2:6],
}
DISTURBED = {
    "one row removed": lambda frame, random: frame.sample(len(frame) - 1, random_state=random),
    "10 % of rows removed": lambda frame, random: frame.sample(frac=0.9, random_state=random),
    "10 % skipped": lambda frame, random: frame.mask(random.random(frame.shape) < 0.1),
}


def outcomes(cloud, runs, seed):
    """Each run's true number of clusters, the number found, and the verdict."""
    random, lines = np.random.default_rng(seed), []
    for _ in range(runs):
        frame, options, k = cloud.draw(random)
        result = pt.cluster(frame, **options)
        lines.append((k, result.k, result.separation))
    return tuple(map(np.array, zip(*lines, strict=True)))


def _percent(share, misses=False):
    return f"**{100 * share:.1f}**" if misses else f"{100 * share:.1f}"


def false_clusters(cloud, runs, seed):
    """A line that comes near the target is run four times as long."""
    verdicts = outcomes(cloud, runs, seed)[2]
    if (verdicts != "slices").mean() > MOST_FALSE / 2:
        verdicts = np.append(verdicts, outcomes(cloud, 3 * runs, [*seed, 1])[2])
    real = (verdicts != "slices").mean()
    return {"Runs": len(verdicts), "Called real": _percent(real, real > MOST_FALSE)}


def true_clusters(cloud, runs, seed):
    wanted, found, verdicts = outcomes(cloud, runs, seed)
    right = np.mean((wanted == found) & (verdicts != "slices"))
    has_target = cloud.kind not in BLURRED and cloud.rows == WITH_CLASSES
    cells = {"Runs": runs, "True k": _percent(right, right < LEAST_FOUND and has_target)}
    return cells | {verdict.capitalize(): _percent(np.mean(verdicts == verdict)) for verdict in pt.Separation}


def real_clusters(name, runs, seed):
    result = pt.cluster(REAL[name](), seed=seed[0])
    return {"k": result.k if result.k == 3 else f"**{result.k}**", "Verdict": result.separation}


def disturbed_clusters(scene, runs, seed):
    (name, change), random = scene.split(" | "), np.random.default_rng(seed)
    frame = REAL[name]()
    results = [pt.cluster(DISTURBED[change](frame, random)) for _ in range(runs)]
    right = np.mean([result.k == 3 and result.has_structure for result in results])
    cells, verdicts = {"Runs": runs, "True k": _percent(right, right < LEAST_FOUND)}, [x.separation for x in results]
    return cells | {verdict.capitalize(): _percent(verdicts.count(verdict) / runs) for verdict in pt.Separation}


TABLES = [
    ("Clusters that are not there", ["Cloud", "Rows"], false_clusters, NULLS),
    ("Clusters that are there", ["Cloud", "Rows"], true_clusters, [Cloud(kind, WITH_CLASSES) for kind in CLASSES]),
    ("Clusters among few rows", ["Cloud", "Rows"], true_clusters, [Cloud(kind, (50, 150)) for kind in AMONG_FEW]),
    ("Clusters of three known kinds", ["Data"], real_clusters, list(REAL)),
]
SUBSAMPLES = [f"{name} | {change}" for name in REAL for change in DISTURBED]
LATER_TABLES = [("Clusters of known kinds, disturbed", ["Data", "Change"], disturbed_clusters, SUBSAMPLES)]
