"""Results of the maps, the factor methods and the clusters that rest on them."""

import pandas as pd

from partita.inference.independence import IndependenceTest
from partita.inference.structure import STRUCTURE_LEVEL
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.factors.factors import Factors
from partita.present.factor_sections import style_sentences
from partita.present.formats import figure, percent
from partita.present.journal import effect_text, p_is
from partita.present.results.quoting import MOST_AXES, clauses, names_of, paragraphs, robust, sentences_of, textbook
from partita.present.separation import bend, too_small, wild_values
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted, joined

_PREPARATIONS = {
    "scales_in_order": "Ordered scales were scored by the ranks of their steps.",
    "non_response_skipped": "Blanks, refusals and don't knows were treated as missing.",
    "incomplete_rows_kept": (
        "Covariances were computed from all available pairs of values, and incomplete rows were scored by their "
        "conditional expectation."
    ),
    "passive_levels": "Rare or passive levels took no part in the axes.",
}
_FACTORS = {
    "pca": "principal component analysis",
    "mca": "multiple correspondence analysis",
    "famd": "factor analysis of mixed data",
}


def _independence(test: IndependenceTest) -> str:
    line = vars(test) | {name: getattr(test, name) for name in test.exported}
    return clauses(textbook(line, "Rao–Scott F"), robust(line), f"Cramér's V = {effect_text(test.cramers_v)}")


@paragraphs.register
def _correspondence(result: Correspondence) -> list[str]:
    names, answers = [result.rows.labels.name, result.columns.labels.name], result.answers
    sides = names_of(Wording(result.schema), names) if all(names) else "the rows and the columns"
    table = f"the {len(result.rows):,} × {len(result.columns):,} table"
    if not result.has_verdict or answers is None:
        tested = f"No test of independence applies to {table} of {sides}."
    else:
        among = "" if answers is result else ", among those who answered"
        found = "were associated" if result.is_associated else "were not significantly associated"
        tested = f"In {table}{among} (N = {answers.n:,.0f}), {sides} {found} ({_independence(answers.test)})."
    inertia = f"Its correspondence analysis had a total inertia of {figure(result.total_inertia)}."
    return [sentences_of(tested, inertia, _shares(result.axes, "inertia"))]


def _shares(axes: pd.DataFrame, whole: str) -> str:
    parts = [
        f"axis {h} {'accounted ' * (h == 1)}for {percent(axis.share, 1)}{f' of the {whole}' * (h == 1)} "
        f"(eigenvalue {figure(axis.eigenvalue)})"
        for h, (_, axis) in enumerate(axes.head(MOST_AXES).iterrows(), 1)
    ]
    return f"{joined(parts)}." if parts else ""


@paragraphs.register
def _factors(result: Factors) -> list[str]:
    axes, corrected = result.axes, ""
    if "greenacre_share" in axes and (shares := axes["greenacre_share"].head(MOST_AXES)).notna().all():
        corrected = f"With Greenacre's correction, these shares were {joined(percent(x, 1) for x in shares)}."
    opening = f"A {_FACTORS[result.key]} was made of {counted(len(result.active), 'variable')} (N = {result.n:,.0f})."
    codes = {note.code for note in result.notes}
    prepared = (sentence for code, sentence in _PREPARATIONS.items() if code in codes)
    return [
        sentences_of(opening, *prepared, _shares(axes, "variance" if result.key == "pca" else "inertia"), corrected)
    ]


@paragraphs.register
def _clustering(result: ClusterResult) -> list[str]:
    clusters, structure = result.clusters, result.structure
    sizes = joined((f"{n:,}" for n in clusters["n"]), 20)
    ends = dict.fromkeys(f"{stability:.2f}" for stability in (result.stability.min(), result.stability.max()))
    tighter = "tighter" if structure.is_clear else "not clearly tighter"
    n_islands = len(set(structure.islands))
    gaps = (
        f"Dips in density parted those clusters into {n_islands} sets."
        if n_islands > 1
        else "No clear dip in density was found between them."
    )
    own = sentences_of(
        f"The rows were divided into {result.k} clusters, of sizes {sizes}.",
        *(note for note in result.notes if note.code == "rows_with_few_answers"),
        *wild_values(result),
        f"A division into {structure.k} was {tighter} than in simulated data without clusters: it left "
        f"{percent(structure.within_share, 1)} of the inertia within clusters, against "
        f"{percent(structure.null_within_share, 1)} ({p_is(structure.p_value)}, judged at {STRUCTURE_LEVEL}).",
        gaps if n_islands > 1 or (n_islands and not structure.is_band) else "",
        bend(structure),
        too_small(result) if result.has_structure else "",
        f"The clusters' bootstrap stability (mean Jaccard index) was {' to '.join(ends)}.",
        *style_sentences(result),
    )
    return [*paragraphs(result.factors), own, *paragraphs(result.description)]
