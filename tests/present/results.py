"""Results of every kind and of awkward shapes, for the tests that show them."""

import numpy as np

import partita as pt
from tests.helpers import mixed

HOSTILE = ["=1+1", "<script>alert(1)</script>", "<r>x</r>"]
LONG = "A label of sixty characters, as long as survey questions are"


def hostile():
    return pt.analyze(mixed(0).replace({f"group {k}": text for k, text in enumerate(HOSTILE)}), "g")


def awkward():
    return mixed(0).replace({"group 0": r"$5 to $\frac{", "group 1": LONG, "red": "_é"}).rename(columns={"x": LONG})


RESULTS = {
    "penguins": lambda: pt.analyze(pt.datasets.penguins(), "species"),
    "pottery": lambda: pt.analyze(pt.datasets.pottery(), "Site"),
    "two groups": lambda: pt.analyze(mixed(0, n_groups=2), "g"),
    "thirty groups": lambda: pt.analyze(mixed(0, 900, n_groups=30), "g"),
    "awkward labels": lambda: pt.analyze(awkward(), "g"),
    "from a summary": lambda: pt.analyze(pt.summarize(pt.datasets.iris().head(101), "Species")),
    "no difference": lambda: pt.analyze({"g": list("aaabbb"), "x": [1, 2, 3, 1, 2, 3], "y": [1, 3, 2, 2, 1, 3]}, "g"),
    "holidays": lambda: pt.ca(pt.datasets.holidays(), supplementary_rows="Salariés", supplementary_columns="amis"),
    "large table": lambda: pt.ca(np.random.default_rng(0).poisson(3, (400, 60))),
    "pca": lambda: pt.pca(pt.datasets.penguins(), supplementary=["year", "species"]),
    "mca": lambda: pt.mca(awkward(), supplementary="y"),
    "famd": lambda: pt.famd(pt.datasets.penguins(), n_axes=1),
    "clusters": lambda: pt.cluster(pt.datasets.penguins()),
    "clusters of a table": lambda: pt.cluster(pt.ca(pt.datasets.holidays()), n_axes=1),
    "two rows": lambda: pt.ca(pt.datasets.jobs()),
    "independent": lambda: pt.ca(np.outer([10, 20], [1, 2, 4])),
}
