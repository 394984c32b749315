"""What is said of whether clusters are real, and of the other numbers of clusters."""

import numpy as np

from partita.inference.structure import Separation
from partita.methods.clustering.clustering import ClusterResult
from partita.present.document import Listing
from partita.present.formats import percent
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined

_NAMED_SETS = 3
BAND = "The rows do not clearly thin out between the clusters, so the cloud's shape, such as a bend, can explain them."


def verdict(result: ClusterResult) -> str:
    """In plain words, without statistics."""
    k, structure = result.k, result.structure
    if result.separation is Separation.SLICES:
        return (
            f"The rows form one cloud, cut here into {k} groups. "
            "These can serve as segments, but they are not natural kinds, however much they differ."
        )
    if structure.k != k:
        return f"The rows hold clusters, which show best as {structure.k}. They were cut in {k}, as asked."
    if result.separation is Separation.TIGHTER:
        # A result that was saved without islands was never searched for gaps.
        no_gap = ", though no clear gap lies between them" if structure.islands else ""
        return (
            f"The rows fall into {k} clusters, which are more distinct than slices of a plain cloud{no_gap}. "
            "They may be kinds that overlap, or parts of one cloud with an unusual shape."
        )
    islands, name = np.array(structure.islands), Wording(result.schema).group
    shared = [result.clusters.index[islands == island] for island in np.flatnonzero(np.bincount(islands) > 1)]
    if not shared:
        return f"The rows fall into {k} separate clusters, with clear gaps between them."
    lead = f"The rows fall into {k} clusters, some of them clearly separate."
    if len(shared) > _NAMED_SETS:
        return lead
    return f"{lead} No clear gap lies between {', nor between '.join(joined(map(name, own)) for own in shared)}."


def evidence(result: ClusterResult) -> str:
    structure = result.structure
    return (
        f"Cut in {structure.k}, the rows keep {percent(structure.within_share)} of their inertia within the clusters, "
        f"against {percent(structure.null_within_share)} in simulated data without clusters."
    ) + f" {BAND}" * structure.is_band


def alternatives_listings(result: ClusterResult) -> list[Listing]:
    if result.alternatives is None:
        return []
    reading = (
        "Tightness is how much less inertia stays within the clusters than within slices of one cloud. Islands are the "
        "sets of clusters that gaps part. Look for the number at which both stop rising, and that is still stable."
    )
    return [Listing("Other numbers of clusters", result.alternatives, reading, tuple(result.alternatives.columns))]
