"""Plots of a clustering."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from partita.methods.clustering.clustering import ClusterResult
from partita.methods.clustering.partitioning import STABLE
from partita.present.palette import RED, SLATE, looks
from partita.present.plots.canvas import FAINT, Canvas, axis_labels, panel_title
from partita.present.plots.scores import group_distributions, group_plane


def _names(result: ClusterResult) -> list[str]:
    return [label if isinstance(label, str) else f"Cluster {label}" for label in result.centres.index]


def cluster_map(canvas: Canvas, result: ClusterResult, axes: Any = (1, 2), ellipses: str | None = None) -> None:
    scores = result.scores_by_group()
    title = "Clusters on the factorial axes" if result.has_structure else "Slices of one cloud, on the factorial axes"
    shown = looks(result.centres.index, result.centres.index)
    names = _names(result)
    if len(scores.axes) > 1:
        group_plane(canvas, title, scores, names, shown, axes, ellipses)
    else:
        group_distributions(canvas, title, scores, names, shown, axes)


def dendrogram(canvas: Canvas, result: ClusterResult) -> None:
    (merges, leaf_clusters), k = result.tree(), result.k
    n_leaves, children = len(merges) + 1, merges[:, :2].astype(int)
    colours = [look.colour for look in looks(result.centres.index, result.centres.index)]
    # Each node's cluster, or −1 above the cut, and its leaves from left to right.
    clusters, leaves = list(leaf_clusters), [[leaf] for leaf in range(n_leaves)]
    for first, second in children:
        clusters.append(clusters[first] if clusters[first] == clusters[second] else -1)
        leaves.append(
            [
                leaf
                for side in sorted([leaves[first], leaves[second]], key=lambda side: min(clusters[i] for i in side))
                for leaf in side
            ]
        )
    x, y = list(np.argsort(leaves[-1]).astype(float)), [0.0] * n_leaves
    ax = canvas.one("Ward's tree", 220)
    for (first, second), height in zip(children, merges[:, 2], strict=True):
        colour = FAINT if clusters[len(x)] < 0 else colours[clusters[len(x)]]
        ax.plot(
            [x[first], x[first], x[second], x[second]],
            [y[first], height, height, y[second]],
            color=colour,
            linewidth=1.2,
        )
        x.append((x[first] + x[second]) / 2)
        y.append(height)
    ax.scatter(x[:n_leaves], y[:n_leaves], 10, [colours[c] for c in clusters[:n_leaves]], clip_on=False, zorder=3)
    ax.axhline((y[-k] + y[-k + 1]) / 2, color=FAINT, linestyle="--", linewidth=0.8)
    ax.set(xticks=[], ylim=(0, None))
    axis_labels(ax, "", "Inertia lost by the merge")
    if k <= 10:
        canvas.legend(
            ax, [(Line2D([], [], color=colour), x) for x, colour in zip(_names(result), colours, strict=True)]
        )
    canvas.explain(
        "Rows that are alike join low in the tree. The longer the branches that the dashed line cuts, the better the "
        "clusters are separated.",
        on_plot=f"The top of the tree, down to {n_leaves} branches. The dashed line is the cut, before k-means.",
    )


def alternatives(canvas: Canvas, result: ClusterResult) -> None:
    table = result.alternatives
    assert table is not None
    counts = table.index.to_numpy()
    panels = {
        "tightness": "Tightness, against one cloud",
        "islands": "Sets of clusters that gaps part",
        "least_stability": "Stability of the least stable cluster",
        "smallest_share": "Share of the smallest cluster",
    }
    axes = dict(zip(panels, canvas.panels(len(panels), 2, 270), strict=True))
    canvas.headline("How many clusters?")
    for name, ax in axes.items():
        values = table[name].to_numpy()
        ax.plot(counts, values, color=SLATE, linewidth=1.2, marker="o", markersize=3, clip_on=False)
        ax.scatter(counts[counts == result.k], values[counts == result.k], 45, RED, zorder=3, clip_on=False)
        ax.set_xticks(counts[:: 1 + (len(counts) > 9)])
        ax.set_ylim(min(values.min() * 1.1, 0), max(values.max() * 1.1, 1 if name == "least_stability" else 0.2))
        ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=name == "islands"))
        if name in ("tightness", "smallest_share"):
            ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        panel_title(ax, panels[name])
        texts = [f"{k} clusters: {value:.2g}" for k, value in zip(counts, values, strict=True)]
        canvas.hover(ax, np.column_stack([counts, values]), texts)
    axes["tightness"].axhline(0, color=FAINT, linestyle="--", linewidth=0.8)
    axes["least_stability"].axhline(STABLE, color=FAINT, linestyle="--", linewidth=0.8)
    axes["islands"].set_ylim(0, table["islands"].max() + 1)
    for name in ("least_stability", "smallest_share"):
        axis_labels(axes[name], "Number of clusters")
    taken = "The large dot is the number taken. " if result.k in counts else ""
    canvas.explain(
        "A good number of clusters is one at which the two upper lines stop rising, while its clusters are still "
        "stable and large enough to use.",
        on_plot=f"{taken}Clusters count as stable from {STABLE} up.",
    )


def kinds(result: ClusterResult) -> dict[str, Any]:
    return {"map": cluster_map, "dendrogram": dendrogram} | (
        {"alternatives": alternatives} if result.has_alternatives else {}
    )
