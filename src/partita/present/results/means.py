"""Results of a MANOVA and of its further tests."""

import math

from partita.methods.analysis import Analysis
from partita.methods.means.contrast import Contrast
from partita.methods.means.manova import ManovaResult
from partita.methods.means.row_checks import PermutationTest
from partita.present import scales
from partita.present.formats import plain
from partita.present.journal import effect_text, p_is, statistic
from partita.present.results.distances import wide_results
from partita.present.results.quoting import (
    MOST_QUOTED,
    ROBUST,
    both_tests,
    clauses,
    has,
    names_of,
    paragraphs,
    sentences_of,
    textbook,
    the_groups,
    wilks_of,
)
from partita.present.results.terms import effect_sentence, of_all_terms
from partita.present.results.variables import on_variables
from partita.present.term_findings import TYPES
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined

_WHAT_IS_ROBUST = "which allows for unequal spreads, skew and any weights or design"
_VERDICTS = {
    "adjusted_wilks": "Wilks' test with the Brown–Forsythe adjustment",
    "adjusted_pillai": "Pillai's trace with the Brown–Forsythe adjustment",
    "wilks": "Wilks' test on the pooled covariance",
    "simes": "the variables' own tests, joined by Simes's rule",
}


@paragraphs.register
def _analysis(result: Analysis) -> list[str]:
    manova, axes = result.manova, result.discriminant
    # The description tests each variable on all the rows that have it, so the MANOVA's own tests would repeat it.
    first = _manova(manova, with_variables=bool(manova.covariates)) if manova else wide_results(result)
    return [*first, *(paragraphs(axes) if axes else []), *paragraphs(result.description)]


@paragraphs.register
def _manova(result: ManovaResult, *, with_variables: bool = True) -> list[str]:
    wording, verdict, names = Wording(result.schema), result.verdict, result.tested_variables
    groups = the_groups(result, result.basis.n_groups)
    if verdict is None:
        return [f"Every numeric variable helped to build {groups}, so their means were not tested."]
    if result.has_terms:
        return list(of_all_terms(result))
    allowing = f", adjusting for {names_of(wording, result.adjusted_for)}" if result.covariates else ""
    variables = names_of(wording, names) if len(names) <= MOST_QUOTED else counted(len(names), "variable")
    variables += scales.as_analysed(result.schema, names)
    kind = f"{'multivariate ' * (len(names) > 1)}analysis of {'covariance' if allowing else 'variance'}"
    lost = result.all_groups.difference(result.counts.index, sort=False)
    is_textbook = len(names) == len(result.variables)
    groups = the_groups(result, len(result.counts)) if is_textbook else groups
    opening = f"{'A' if len(names) > 1 else 'An'} {kind} compared {groups} on {variables}{allowing}"
    found = f"the groups {'differed' if result.differs else 'did not differ significantly'}"
    evidence = p_is(verdict.p_value)
    # Simes's p-value, and that of one variable, are not those of the F that the verdict holds.
    n_tested = result.n_variables - (len(result.variables) - len(names))
    if verdict.test != "simes" and n_tested > 1:
        evidence = textbook(vars(verdict))
    name = f"a {ROBUST}" + (f" ({_VERDICTS[verdict.test]})" if n_tested > 1 else "")
    conclusion = f"by {name}, {_WHAT_IS_ROBUST}, {found}, {evidence}."
    if not is_textbook:
        first = [f"{opening}, which did not help to build them (N = {result.basis.n:,}).", conclusion]
    else:
        wilks, basis = result.tests.iloc[0], result.basis
        is_same = math.isclose(verdict.p_value, wilks["p_value"], rel_tol=1e-6) and math.isclose(verdict.f, wilks["f"])
        classical = f"The classical test{', scaled for the design,' * result.schema.has_design} gave"
        first = [
            f"{opening} (N = {result.n:,}).",
            f"No complete row was left in {joined(map(wording.group, lost), MOST_QUOTED)}." if len(lost) else "",
            f"{f'{found},' if is_same else classical} {wilks_of(wilks)}.",
            "" if is_same else conclusion,
            f"That test rests on {basis.n:,} rows in {basis.n_groups:,} groups." if basis.n != result.n else "",
            _effect_size(wilks["effect_size"], *result.effect_interval, result.alpha),
        ]
    texts = [sentences_of(*first), _effects(result)]
    if with_variables and len(names) > 1:
        tests = result.univariate.loc[names].rename_axis("variable").reset_index()
        singly = on_variables(result, tests, is_survey=result.schema.has_design and not result.covariates)
        texts.append(sentences_of("Each variable was then tested by itself.", singly))
    return texts


def _effect_size(eta2: float, low: float, high: float, alpha: float) -> str:
    interval = f"{100 * (1 - alpha):g}% CI [{effect_text(low)}, {effect_text(high)}]"
    if eta2 <= high:
        return f"The effect size was η² = {effect_text(eta2)}, {interval}."
    return f"The sample's effect size, η² = {effect_text(eta2)}, overstates that of the population, {interval}."


def _effects(result: ManovaResult) -> str:
    """Beside the finding on the groups as a whole."""
    try:
        terms = result.all_terms.values() if result.has_effects else ()
        sentences = [effect_sentence(term) for term in terms]
    except DataError:
        return ""
    return sentences_of(f"Each term was tested {TYPES[result.ss_type]}." * bool(sentences), *sentences)


@paragraphs.register
def _contrast(result: Contrast) -> list[str]:
    wilks, found = result.tests.iloc[0], "significant" if result.differs else "not significant"
    sides = (
        " against ".join(joined(map(plain, weights.index[side])) for side in (weights > 0, weights < 0))
        for _, weights in result.weights.iterrows()
    )
    evidence = clauses(both_tests(result, wilks), f"η² = {effect_text(wilks['effect_size'])}")
    return [f"The contrast of {'; '.join(sides)} was {found} ({evidence})."] if has(wilks, "p_verdict") else []


@paragraphs.register
def _permutations(result: PermutationTest) -> list[str]:
    evidence = f"{statistic('Λ', result.statistic)}, {p_is(result.p_value, at_floor=result.at_floor)}"
    return [f"A test with {result.permutations:,} permutations of the {result.exchanged} gave Wilks' {evidence}."]
