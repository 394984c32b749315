"""Results of a discriminant analysis."""

from partita.methods.discriminant.cross_validation import CrossValidation
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.present.formats import percent
from partita.present.journal import effect_text
from partita.present.results.quoting import MOST_AXES, clauses, paragraphs, robust, sentences_of, the_groups, wilks_of
from partita.vocabulary.phrases import counted


@paragraphs.register
def _discriminant(result: DiscriminantResult) -> list[str]:
    axes, groups, n_clear = result.axes, the_groups(result, len(result.centroids)), result.n_clear_axes
    opening = f"A canonical discriminant analysis of {groups} gave {counted(result.n_possible_axes, 'axis', 'axes')}"
    if result.verdict is None:
        sentences = [f"{opening}, to which no test applies."]
    elif result.n_possible_axes == 1:
        sentences = [f"{opening}, which was {'' if n_clear else 'not '}significant."]
    else:
        sentences = [
            f"{opening}, of which {n_clear or 'none'} {'were' if n_clear > 1 else 'was'} significant.",
            "Each axis was tested together with all later ones, by Bartlett's χ².",
        ]
    for h, (_, axis) in enumerate(axes.head(min(max(n_clear + 1, 2), 2 * MOST_AXES)).iterrows(), 1):
        evidence = [f"canonical r = {effect_text(axis['canonical_correlation'])}"]
        if result.verdict:
            # An axis's `p_value` is that of Bartlett's χ², not of its F.
            evidence += [wilks_of(axis.drop("f").rename({"wilks": "statistic"})), robust(axis)]
        sentences.append(f"Axis {h} carried {percent(axis['share'], 1)} of the separation ({clauses(*evidence)}).")
    return [sentences_of(*sentences)]


@paragraphs.register
def _cross_validation(result: CrossValidation) -> list[str]:
    return [
        f"In cross-validation, {percent(result.accuracy, 1)} of the cases were assigned to their own group, against "
        f"{percent(result.chance, 1)} by always choosing the largest group."
    ]
