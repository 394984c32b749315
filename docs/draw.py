"""Redraw the pictures in the docs: `make pictures`."""

from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd

import partita as pt

matplotlib.use("agg")
penguins = pt.analyze(pt.datasets.penguins(), by="species", categorical="year")
random, kinds = np.random.default_rng(0), np.arange(900) % 6
rates = random.lognormal(-2, 1, 300) * np.where(random.random((6, 300)) < 0.02, 12, 1)
cells = pd.DataFrame(random.poisson(rates[kinds])).add_prefix("gene ").assign(type=np.array(list("ABCDEF"))[kinds])
pictures = {
    "dots": pt.describe(cells, by="type").plot("dots", max_labels=18),
    "plane": penguins.plot(),
    "heatmap": penguins.plot("heatmap"),
    "boxes": penguins.plot("boxes"),
    "biplot": pt.pca(pt.datasets.penguins(), supplementary="species", exclude="year").plot("biplot"),
    "map": pt.ca(pt.datasets.holidays()).plot(),
    "clusters": pt.cluster(pt.datasets.iris(), supplementary="Species").plot(),
}
for name, drawn in pictures.items():
    drawn.figure.savefig(Path(__file__).parent / "images" / f"{name}.png", dpi=130)
