"""What is said of whether clusters are real, and of the other numbers of clusters."""

import numpy as np

from partita.inference.structure import Separation, Structure
from partita.methods.clustering.clustering import ClusterResult
from partita.present.document import Listing
from partita.present.formats import percent
from partita.present.wording import Wording
from partita.vocabulary.notes import Note
from partita.vocabulary.phrases import joined

_NAMED_SETS = 3


def verdict(result: ClusterResult) -> str:
    """In plain words, without statistics."""
    k, structure = result.k, result.structure
    if result.separation is Separation.SLICES:
        return (
            f"The rows cannot be told from one {'bent ' * structure.is_band}cloud, cut here into {k} groups. These can "
            "serve as segments, but nothing shows that they are natural kinds, however much they differ."
        )
    if structure.k != k:
        return f"The rows hold clusters, which show best as {structure.k}. They were cut in {k}, as asked."
    return f"{_of_real_clusters(result)} {too_small(result)}".rstrip()


def _of_real_clusters(result: ClusterResult) -> str:
    k, structure = result.k, result.structure
    if result.separation is Separation.TIGHTER:
        # A result that was saved without islands was never searched for gaps.
        no_gap = ", though no clear gap was found between them" if structure.islands and not structure.too_small else ""
        return (
            f"The rows fall into {k} clusters, which are more distinct than slices of a plain cloud{no_gap}. "
            "They may be kinds that overlap, or parts of one cloud with an unusual shape."
        )
    if len(set(structure.islands)) == k:
        return f"The rows fall into {k} separate clusters, with clear gaps between them."
    islands, name = np.delete(structure.islands, list(structure.too_small)), Wording(result.schema).group
    judged = result.clusters.index.delete(list(structure.too_small))
    shared = [judged[islands == island] for island in np.flatnonzero(np.bincount(islands) > 1)]
    lead = f"The rows fall into {k} clusters, some of them clearly separate."
    if not 0 < len(shared) <= _NAMED_SETS:
        return lead
    return f"{lead} No clear gap lies between {', nor between '.join(joined(map(name, own)) for own in shared)}."


def too_small(result: ClusterResult) -> str:
    """Empty if the verdict is on another number of clusters, which have no names."""
    small, name = list(result.structure.too_small), Wording(result.schema).group
    if not small or result.structure.k != result.k:
        return ""
    return Note("too_small_for_gap", names=map(name, result.clusters.index[small]))


def bend(structure: Structure) -> str:
    if not structure.is_band:
        return ""
    return Note("band_beside_gap" if structure.separation is Separation.SEPARATE else "band")


def wild_values(result: ClusterResult) -> list[str]:
    return [note for note in result.notes if note.code in ("wild_values_capped", "wild_values_kept")]


def evidence(result: ClusterResult) -> str:
    structure = result.structure
    return (
        f"Cut in {structure.k}, the rows keep {percent(structure.within_share)} of their inertia within the clusters, "
        f"against {percent(structure.null_within_share)} in simulated data without clusters. "
        f"{bend(structure)}"
    ).rstrip()


def alternatives_listings(result: ClusterResult) -> list[Listing]:
    if result.alternatives is None:
        return []
    reading = (
        "Tightness is how much less inertia stays within the clusters than within slices of one cloud. Islands are the "
        "sets of clusters that gaps part. Look for the number at which both stop rising, and that is still stable."
    )
    return [Listing("Other numbers of clusters", result.alternatives, reading, tuple(result.alternatives.columns))]
