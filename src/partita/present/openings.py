"""The opening of a report: what differs and for whom, in plain words and in the data's own units."""

from functools import singledispatch

import numpy as np

from partita.methods.analysis import Analysis
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.description.description import Description
from partita.methods.description.ties import Ties
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.distances.wide import WideVerdict
from partita.methods.factors.factors import Factors
from partita.methods.means.manova import ManovaResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.result import Result
from partita.present import findings, next_questions, repeated_sections, separation, term_findings, trust
from partita.present.distance_sections import wide_sections
from partita.present.document import own_sections
from partita.present.factor_sections import axis_ends, stability_sentences, style_sentences
from partita.present.formats import percent, plain
from partita.present.plain_words import Told, average_sentence, subject, told
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted

_AS_A_PATTERN = "The numbers do tell the groups apart when they are taken together, as a pattern."
_SEARCHED_CELLS = 2_000_000
# A Pearson residual that chance seldom gives.
_CLEAR_RESIDUAL = 2


@singledispatch
def opening(result: Result) -> Told:
    """A result whose finding is already plain opens with it."""
    return Told([" ".join(section.findings) for section in own_sections(result, False) if section.findings])


opening.register(RepeatedResult, repeated_sections.opening)


def _trusted(description: Description | None, manova: ManovaResult | None, wide: WideVerdict | None = None) -> str:
    return f"{trust.TITLE} {trust.doubts(description, manova, wide).answer}"


@opening.register
def _description(result: Description) -> Told:
    return told(result).followed_by(_trusted(result, None))


@opening.register
def _analysis(result: Analysis) -> Told:
    description, manova, more = result.description, result.manova, []
    is_any_clear = (description.numeric["p_adjusted"] < description.alpha).any()
    if manova and manova.verdict:
        if manova.has_terms:
            more.append(f"The figures above are not adjusted, but these findings are. {term_findings.lead(manova)}")
        elif manova.covariates:
            more.append(f"The figures above are not adjusted. {_means_lead(manova)}")
        elif manova.differs and not is_any_clear:
            more.append(_AS_A_PATTERN)
        elif is_any_clear and not manova.differs:
            more.append("Taken all together, the numbers show no clear difference, so treat those above as leads.")
        more += [] if manova.has_terms else next_questions.effects(manova)[0]
    elif result.wide and result.wide.differs and not is_any_clear:
        more.append(_AS_A_PATTERN)
    else:
        more += [section.findings[0] for section in wide_sections(result)]
    return told(description).followed_by(" ".join(more), _trusted(description, manova, result.wide))


def _leading(result: ManovaResult | DiscriminantResult) -> list[str]:
    """The variables that clearly differ, without copies, which tell the groups apart exactly as well as another."""
    ties = result.univariate[["eta2"]] if isinstance(result, ManovaResult) else result.structure_within.abs()
    ties = ties.loc[result.clear_variables].round(9)
    return list(ties.index[~ties.duplicated()])


def _means_lead(result: ManovaResult | DiscriminantResult) -> str:
    words, clear = Wording(result.schema), _leading(result)
    groups, allowing = subject(result.means.index, result.schema), ""
    if isinstance(result, ManovaResult) and result.covariates:
        allowing = f", allowing for {words.quoted(result.adjusted_for)}"
    differs = result.verdict is not None and result.verdict.p_value < result.alpha
    if len(clear):
        most = ", most of all" if len(clear) > 3 else ""
        doubt = ", though not clearly when all variables are taken together" if result.verdict and not differs else ""
        return f"{groups} differ{most} in {words.quoted(clear[:3])}{allowing}{doubt}."
    if differs:
        return f"{groups} differ when the variables are taken together{allowing}, but not clearly in any one alone."
    if result.verdict is None and result.active:
        return f"{groups} were built from these variables, so no test can say whether they really differ."
    return f"{groups} do not clearly differ in the average of any variable{allowing}."


def _averages(result: ManovaResult | DiscriminantResult) -> list[str]:
    is_adjusted = isinstance(result, ManovaResult) and result.covariates
    means = result.adjusted_means if isinstance(result, ManovaResult) and is_adjusted else result.means
    return [average_sentence(result.schema, name, means[name]) for name in _leading(result)[:3]]


def _marginal_averages(result: ManovaResult) -> list[str]:
    """For each term, the variable that it moves most."""
    terms = [x for x in term_findings.clear_terms(result) if x.n_pairs and len(x.clear_variables) and not x.is_block]
    # Only in a balanced design without slopes are the model's means the plain averages.
    is_plain = result.counts.nunique() == 1 and not any(term.is_slope for term in result.all_terms.values())
    allowing = "" if is_plain else ", allowing for the other terms"
    points = []
    for term in terms[: term_findings.MOST_TERMS]:
        means = term.means[name := term.clear_variables[0]]
        by = f"By {term_findings.term_name(term)}{allowing}{term_findings.leaving_out(means)}"
        sentence = average_sentence(term.schema, name, means)
        points.append(f"{by}: {sentence[0].lower()}{sentence[1:]}")
    return points


@opening.register
def _manova(result: ManovaResult) -> Told:
    if result.has_terms:
        lead = Told([term_findings.lead(result)], _marginal_averages(result))
        return lead.followed_by(" ".join(term_findings.averaging(result)), _trusted(None, result))
    lead = Told([_means_lead(result)], _averages(result))
    return lead.followed_by(" ".join(next_questions.effects(result)[0]), _trusted(None, result))


@opening.register
def _discriminant(result: DiscriminantResult) -> Told:
    return Told([_means_lead(result)], _averages(result)).followed_by(" ".join(findings.basis_findings(result)))


@opening.register
def _clustering(result: ClusterResult) -> Told:
    (lead, *rest), points = told(result.description)
    doubt = " ".join(stability_sentences(result))
    first = [separation.verdict(result), *separation.wild_values(result), *style_sentences(result), lead]
    return Told([" ".join(first), *rest], points).followed_by(doubt)


@opening.register
def _correspondence(result: Correspondence) -> Told:
    sides, answers = findings.ca_sides(result), result.answers
    if not len(result.axes):
        return Told([f"{sides} are not linked at all: every row has the same profile."])
    if not result.has_verdict:
        return Told([f"The profiles of the rows differ {findings.ca_degree(result)}."], _departures(result))
    if answers is None or not result.is_associated:
        gaps = " Only whether an answer was given is linked." if result.only_gaps_are_associated else ""
        return Told([f"{sides} are not clearly linked, so the map may show only chance.{gaps}"])
    lead = Told([f"{sides} are {findings.ca_degree(answers)} linked."], _departures(answers))
    return lead.followed_by(" ".join(findings.independence_findings(result)))


def _departures(result: Correspondence) -> list[str]:
    """For the rows that depart most from the others, the column that each has most in excess."""
    if len(result.rows) * len(result.columns) > _SEARCHED_CELLS:
        return []
    residuals, counts = result.residuals.to_numpy(), result.observed.to_numpy()
    columns, excess = residuals.argmax(axis=1), residuals.max(axis=1)
    rows = [
        i for i in np.argsort(-excess.round(9), kind="stable")[:6] if excess[i] > _CLEAR_RESIDUAL * result.has_verdict
    ]
    name, answer = Wording(result.schema).group, Wording(result.schema).answer
    return [
        f"{name(result.rows.labels[i])}: ‘{plain(answer(result.columns.labels[j]), 60)}’ makes up "
        f"{percent(counts[i, j] / counts[i].sum())}, against {percent(counts[:, j].sum() / counts.sum())} overall."
        for i, j in zip(rows, columns[rows], strict=True)
    ]


@opening.register
def _factors(result: Factors) -> Told:
    shares, points = result.axes["share"].iloc[:2], []
    for h, (ordinal, share) in enumerate(zip(["first", "second"], shares, strict=False)):
        high, low = axis_ends(result, h)
        pattern = f"sets {high} against {low}" if low else f"rises with {high}"
        points.append(f"The {ordinal}, with {percent(share)}, {pattern}.")
    patterns = "Two patterns account" if len(shares) > 1 else "One pattern accounts"
    variables = counted(len(result.active), "variable")
    return Told([f"{patterns} for {percent(shares.sum())} of how the rows differ on {variables}."], points)


@opening.register
def _ties(result: Ties) -> Told:
    words, leaders = Wording(result.schema), result.leaders.head(5)
    signs, target = leaders["correlation"].astype(float), words.quoted([result.target])
    kinds = {"rises with": signs > 0, "falls with": signs < 0, "differs by": signs.isna()}
    ties = [f"{verb} {words.quoted(leaders['variable'][own], 5)}" for verb, own in kinds.items() if own.any()]
    lead = f"{target} {', and '.join(ties)}." if ties else f"Nothing is clearly tied to {target}."
    return Told([lead]).followed_by(" ".join(findings.independence_findings(result)))
