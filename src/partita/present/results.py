"""The Results paragraphs of a paper. Each statistic stands with its own degrees of freedom and its own p-value."""

import math
from collections.abc import Callable, Iterable
from functools import partial, singledispatch
from typing import Any

import pandas as pd

from partita.inference.independence import IndependenceTest
from partita.inference.structure import STRUCTURE_LEVEL
from partita.methods.analysis import Analysis
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.description.description import Description
from partita.methods.description.ties import Ties
from partita.methods.discriminant.cross_validation import CrossValidation
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.factors.factors import Factors
from partita.methods.means.contrast import Contrast
from partita.methods.means.manova import ManovaResult
from partita.methods.means.row_checks import PermutationTest
from partita.methods.means.term import TermResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present import repeated_sections, scales, term_findings
from partita.present.distance_sections import permanova_results, wide_results
from partita.present.factor_sections import style_sentences
from partita.present.formats import figure, percent, plain
from partita.present.journal import effect_text, p_is, statistic
from partita.present.separation import BAND
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined
from partita.vocabulary.schema import MISSING_LEVEL

_MOST_QUOTED, _MOST_AXES = 8, 3
_ROBUST = "robust test"
_WHAT_IS_ROBUST = "which allows for unequal spreads, skew and any weights or design"
_VERDICTS = {
    "adjusted_wilks": "Wilks' test with the Brown–Forsythe adjustment",
    "adjusted_pillai": "Pillai's trace with the Brown–Forsythe adjustment",
    "wilks": "Wilks' test on the pooled covariance",
    "simes": "the variables' own tests, joined by Simes's rule",
}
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

Test = Any
"""A line of a table of tests, or a dictionary with the same keys."""


def results_of(result: Result) -> list[str]:
    return [paragraph for part in (result, *result.extras) for paragraph in _paragraphs(part) if paragraph]


@singledispatch
def _paragraphs(result: Result) -> list[str]:
    return []


_paragraphs.register(permanova_results)
_paragraphs.register(RepeatedResult, repeated_sections.results)


def _has(test: Test, name: str) -> bool:
    return bool(pd.notna(test.get(name)))


def _textbook(test: Test, f_name: str = "F") -> str:
    """F or χ², with the p-value that is its own. Empty if it could not be computed."""
    if not _has(test, "p_value"):
        return ""
    if _has(test, "f"):
        return f"{statistic(f_name, test['f'], test['df1'], test['df2'])}, {p_is(test['p_value'])}"
    if _has(test, "chi2"):
        return f"{statistic('χ²', test['chi2'], test['df'])}, {p_is(test['p_value'])}"
    return p_is(test["p_value"])


def _verdict(test: Test) -> str:
    """The verdict's p-value under the name of its test. Empty if it is the textbook's."""
    if not _has(test, "p_verdict") or math.isclose(test["p_verdict"], test["p_value"], rel_tol=1e-6):
        return ""
    name = "Monte Carlo" if test.get("p_monte_carlo") == test["p_verdict"] else _ROBUST
    return f"{name} {p_is(test['p_verdict'], at_floor=_has(test, 'at_floor') and bool(test['at_floor']))}"


def _clauses(*parts: str) -> str:
    return "; ".join(filter(None, parts))


def _sentences(*parts: str) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)


def _names(wording: Wording, names: Iterable[object]) -> str:
    return joined(map(wording.variable, names), _MOST_QUOTED)


def _groups(result: Result, count: int) -> str:
    if result.schema.groups_are_clusters:
        return f"the {count:,} clusters"
    return f"the {count:,} groups" + ("" if result.schema.unnamed else f" of {Wording(result.schema).by()}")


def _wilks(test: Test) -> str:
    return ", ".join(filter(None, [statistic("Wilks' Λ", test["statistic"]), _textbook(test)]))


@_paragraphs.register
def _analysis(result: Analysis) -> list[str]:
    manova, axes = result.manova, result.discriminant
    # The description tests each variable on all the rows that have it, so the MANOVA's own tests would repeat it.
    first = _manova(manova, with_variables=bool(manova.covariates)) if manova else wide_results(result)
    return [*first, *(_discriminant(axes) if axes else []), *_description(result.description)]


@_paragraphs.register
def _manova(result: ManovaResult, *, with_variables: bool = True) -> list[str]:
    wording, verdict, names = Wording(result.schema), result.verdict, result.tested_variables
    groups = _groups(result, result.basis.n_groups)
    if verdict is None:
        return [f"Every numeric variable helped to build {groups}, so their means were not tested."]
    if result.has_terms:
        return list(term_findings.paragraphs(result, _of_term))
    allowing = f", adjusting for {_names(wording, result.adjusted_for)}" if result.covariates else ""
    variables = _names(wording, names) if len(names) <= _MOST_QUOTED else counted(len(names), "variable")
    variables += scales.as_analysed(result.schema, names)
    kind = f"{'multivariate ' * (len(names) > 1)}analysis of {'covariance' if allowing else 'variance'}"
    opening = f"{'A' if len(names) > 1 else 'An'} {kind} compared {groups} on {variables}{allowing}"
    found = f"the groups {'differed' if result.differs else 'did not differ significantly'}"
    robust = p_is(verdict.p_value)
    # Simes's p-value, and that of one variable, are not those of the F that the verdict holds.
    n_tested = result.n_variables - (len(result.variables) - len(names))
    if verdict.test != "simes" and n_tested > 1:
        robust = _textbook(vars(verdict))
    name = f"a {_ROBUST}" + (f" ({_VERDICTS[verdict.test]})" if n_tested > 1 else "")
    conclusion = f"by {name}, {_WHAT_IS_ROBUST}, {found}, {robust}."
    if len(names) < len(result.variables):
        first = [f"{opening}, which did not help to build them (N = {result.basis.n:,}).", conclusion]
    else:
        wilks, (low, high) = result.tests.iloc[0], result.effect_interval
        is_same = math.isclose(verdict.p_value, wilks["p_value"], rel_tol=1e-6) and math.isclose(verdict.f, wilks["f"])
        classical = f"The classical test{', scaled for the design,' * result.schema.has_design} gave"
        first = [
            f"{opening} (N = {result.n:,}).",
            f"{f'{found},' if is_same else classical} {_wilks(wilks)}.",
            "" if is_same else conclusion,
            f"That test rests on {counted(result.basis.n, 'row')}." if result.basis.n != result.n else "",
            f"The effect size was η² = {effect_text(wilks['effect_size'])}, "
            f"{100 * (1 - result.alpha):g}% CI [{effect_text(low)}, {effect_text(high)}].",
        ]
    paragraphs = [_sentences(*first), _effects(result)]
    if with_variables and len(names) > 1:
        tests = result.univariate.loc[names].rename_axis("variable").reset_index()
        singly = _variables(result, tests, is_survey=result.schema.has_design and not result.covariates)
        paragraphs.append(_sentences("Each variable was then tested by itself.", singly))
    return paragraphs


def _effects(result: ManovaResult) -> str:
    """Beside the finding on the groups as a whole."""
    try:
        terms = result.all_terms.values() if result.has_effects else ()
        sentences = [term_findings.effect_sentence(term, _of_term) for term in terms]
    except DataError:
        return ""
    return _sentences(f"Each term was tested {term_findings.TYPES[result.ss_type]}." * bool(sentences), *sentences)


def _of_term(test: Test) -> str:
    return _clauses(_wilks(test) if _has(test, "statistic") else _textbook(test), _verdict(test))


@_paragraphs.register
def _term(result: TermResult) -> list[str]:
    if result.verdict is None:
        return []
    followed = term_findings.follow_up(result, _of_term) if result.differs else ""
    rules = term_findings.corrections(result.alpha) if followed else ""
    return [_sentences(term_findings.effect_sentence(result, _of_term), followed, rules)]


def _size(test: Test) -> str:
    if _has(test, "correlation"):
        return f"r = {effect_text(test['correlation'])}, N = {test['n']:,.0f}"
    return f"η² = {effect_text(test['eta2'])}" if _has(test, "eta2") else f"V = {effect_text(test['cramers_v'])}"


def _evidence(test: Test, *, is_survey: bool) -> str:
    if _has(test, "correlation"):
        return _clauses(f"{_size(test)}, {_textbook(test)}", _verdict(test))
    f_name = ("Wald F" if _has(test, "eta2") else "Rao–Scott F") if is_survey else "F"
    return _clauses(_textbook(test, f_name), _verdict(test), _size(test))


def _listed(result: Result, tests: pd.DataFrame, quoted: Callable[[Test], str]) -> str:
    """The variables of a table of tests, the strongest first."""
    sizes = tests.reindex(columns=["eta2", "cramers_v", "correlation"]).astype(float)
    strength = sizes["eta2"].fillna(sizes["cramers_v"] ** 2).fillna(sizes["correlation"] ** 2).to_numpy()
    shown = tests.iloc[(-strength.round(12)).argsort(kind="stable")].head(_MOST_QUOTED + 1)
    shown, wording = shown.head(_MOST_QUOTED) if len(shown) < len(tests) else shown, Wording(result.schema)
    items = [f"{wording.variable(test['variable'])} ({quoted(test)})" for _, test in shown.iterrows()]
    rest = [counted(len(tests) - len(shown), "other variable")] if len(shown) < len(tests) else []
    return joined([*items, *rest], len(items) + 1)


def _variables(
    result: ManovaResult | Description | Tabulation | Ties, tests: pd.DataFrame, *, is_survey: bool = False
) -> str:
    """The variables that were significant, and then the rest."""
    tests, quoted = tests[tests["p_verdict"].notna()], partial(_evidence, is_survey=is_survey)
    is_clear = tests["p_adjusted"] < result.alpha
    found, others = "The groups differed on", "The groups did not differ significantly on"
    if isinstance(result, Ties):
        target = f"The variable {Wording(result.schema).variable(result.target)}"
        found, others = f"{target} was associated with", f"{target} was not significantly associated with"
    text = _sentences(
        f"{found} {_listed(result, tests[is_clear], quoted)}." if is_clear.any() else "",
        f"{others} {_listed(result, tests[~is_clear], quoted)}." if not is_clear.all() else "",
    )
    what = "which allows for unequal spreads, skew, small counts and any weights or design"
    rules = [f"on the {_ROBUST} where one is given, {what}"] if f"{_ROBUST} p" in text else []
    if len(tests) > 1:
        rules.append(
            f"at a false discovery rate of {100 * result.alpha:g}% (Benjamini–Hochberg); the p-values are quoted "
            "before that adjustment"
        )
    return _sentences(text, f"Significance was judged {', and '.join(rules)}." if rules else "")


@_paragraphs.register
def _discriminant(result: DiscriminantResult) -> list[str]:
    axes, groups, n_clear = result.axes, _groups(result, len(result.centroids)), result.n_clear_axes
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
    for h, (_, axis) in enumerate(axes.head(min(max(n_clear + 1, 2), 2 * _MOST_AXES)).iterrows(), 1):
        evidence = [f"canonical r = {effect_text(axis['canonical_correlation'])}"]
        if result.verdict:
            # An axis's `p_value` is that of Bartlett's χ², not of its F.
            evidence += [_wilks(axis.drop("f").rename({"wilks": "statistic"})), _verdict(axis)]
        sentences.append(f"Axis {h} carried {percent(axis['share'], 1)} of the separation ({_clauses(*evidence)}).")
    return [_sentences(*sentences)]


@_paragraphs.register
def _description(result: Description) -> list[str]:
    """The tests are those of the side-by-side table, which leave out missing answers."""
    own, caveat = pd.concat([result.numeric, result.categorical], ignore_index=True), ""
    try:
        tests = _in_common_columns(result.shown_tabulation.tests)
    except DataError:
        tests, has_gaps = own, (result.levels["level"] == MISSING_LEVEL).any()
        caveat = "Missing answers counted as a level." if has_gaps else ""
    if "column" in result.schema.unnamed:
        tests = tests.assign(variable="their profiles")
    is_active = tests["variable"].isin(own["variable"][own["active"].astype(bool)])
    built, claims = _listed(result, tests[is_active], _size), result.claims().variables
    unanswered = _names(Wording(result.schema), claims["variable"][claims["is_clear"] & claims["is_gaps"]])
    on_each = " on each variable" * (len(tests) > 1) + scales.as_analysed(result.schema)
    return [
        _sentences(
            f"{_groups(result, len(result.counts))} (N = {result.n:,}) were compared{on_each}.",
            caveat,
            f"No test applies to the variables that built them: {built}." if built else "",
            _variables(result, tests[~is_active], is_survey="f" in result.categorical),
            f"The groups differed in how often they gave no answer to {unanswered}." if unanswered else "",
        )
    ]


def _in_common_columns(tests: pd.DataFrame) -> pd.DataFrame:
    """A tabulation's tests, under the names that other results give to each kind of figure."""
    tests = tests[tests["effect_size"].notna()]
    is_numeric = tests["effect"] == "eta2"
    return tests.assign(
        f=tests["statistic"].mask(tests["test"] == "chi2"),
        chi2=tests["statistic"],
        df=tests["df1"],
        eta2=tests["effect_size"].where(is_numeric),
        cramers_v=tests["effect_size"].mask(is_numeric),
        p_monte_carlo=tests["p_verdict"].where(tests["at_floor"]),
    )


@_paragraphs.register
def _tabulation(result: Tabulation) -> list[str]:
    paragraphs, groups = [], result.groups
    for by, tests in _in_common_columns(result.tests).groupby("by", sort=False):
        sizes, caption = groups["n"][groups["by"] == by], Wording(result.schema).variable(by)
        opening = f"The {len(sizes):,} groups of {caption} (N = {sizes.sum():,}) were compared on each variable."
        is_survey = bool(tests["test"].isin(["wald", "rao_scott"]).any())
        paragraphs.append(_sentences(opening, _variables(result, tests, is_survey=is_survey)))
    return paragraphs


@_paragraphs.register
def _ties(result: Ties) -> list[str]:
    tests = pd.concat([result.numeric, result.categorical])
    return [_variables(result, tests[~tests["active"].astype(bool)])]


def _independence(test: IndependenceTest) -> str:
    line = vars(test) | {name: getattr(test, name) for name in test.exported}
    return _clauses(_textbook(line, "Rao–Scott F"), _verdict(line), f"Cramér's V = {effect_text(test.cramers_v)}")


@_paragraphs.register
def _correspondence(result: Correspondence) -> list[str]:
    names, answers = [result.rows.labels.name, result.columns.labels.name], result.answers
    sides = _names(Wording(result.schema), names) if all(names) else "the rows and the columns"
    table = f"the {len(result.rows):,} × {len(result.columns):,} table"
    if not result.has_verdict or answers is None:
        tested = f"No test of independence applies to {table} of {sides}."
    else:
        among = "" if answers is result else ", among those who answered"
        found = "were associated" if result.is_associated else "were not significantly associated"
        tested = f"In {table}{among} (N = {answers.n:,.0f}), {sides} {found} ({_independence(answers.test)})."
    inertia = f"Its correspondence analysis had a total inertia of {figure(result.total_inertia)}."
    return [_sentences(tested, inertia, _shares(result.axes, "inertia"))]


def _shares(axes: pd.DataFrame, whole: str) -> str:
    parts = [
        f"axis {h} {'accounted ' * (h == 1)}for {percent(axis.share, 1)}{f' of the {whole}' * (h == 1)} "
        f"(eigenvalue {figure(axis.eigenvalue)})"
        for h, (_, axis) in enumerate(axes.head(_MOST_AXES).iterrows(), 1)
    ]
    return f"{joined(parts)}." if parts else ""


@_paragraphs.register
def _factors(result: Factors) -> list[str]:
    axes, corrected = result.axes, ""
    if "greenacre_share" in axes and (shares := axes["greenacre_share"].head(_MOST_AXES)).notna().all():
        corrected = f"With Greenacre's correction, these shares were {joined(percent(x, 1) for x in shares)}."
    opening = f"A {_FACTORS[result.key]} was made of {counted(len(result.active), 'variable')} (N = {result.n:,.0f})."
    codes = {note.code for note in result.notes}
    prepared = (sentence for code, sentence in _PREPARATIONS.items() if code in codes)
    return [_sentences(opening, *prepared, _shares(axes, "variance" if result.key == "pca" else "inertia"), corrected)]


@_paragraphs.register
def _clustering(result: ClusterResult) -> list[str]:
    clusters, structure = result.clusters, result.structure
    sizes = joined((f"{n:,}" for n in clusters["n"]), 20)
    ends = dict.fromkeys(f"{stability:.2f}" for stability in (result.stability.min(), result.stability.max()))
    tighter = "tighter" if structure.is_clear else "not clearly tighter"
    n_islands = len(set(structure.islands))
    gaps = (
        f"Dips in density parted those clusters into {n_islands} sets."
        if n_islands > 1
        else "No clear dip in density lay between them."
    )
    own = _sentences(
        f"The rows were divided into {result.k} clusters, of sizes {sizes}.",
        *(note for note in result.notes if note.code == "rows_with_few_answers"),
        f"A division into {structure.k} was {tighter} than in simulated data without clusters: it left "
        f"{percent(structure.within_share, 1)} of the inertia within clusters, against "
        f"{percent(structure.null_within_share, 1)} ({p_is(structure.p_value)}, judged at {STRUCTURE_LEVEL}).",
        BAND if structure.is_band else gaps if n_islands else "",
        f"The clusters' bootstrap stability (mean Jaccard index) was {' to '.join(ends)}.",
        *style_sentences(result),
    )
    return [*_paragraphs(result.factors), own, *_description(result.description)]


@_paragraphs.register
def _contrast(result: Contrast) -> list[str]:
    wilks, found = result.tests.iloc[0], "significant" if result.differs else "not significant"
    sides = (
        " against ".join(joined(map(plain, weights.index[side])) for side in (weights > 0, weights < 0))
        for _, weights in result.weights.iterrows()
    )
    evidence = _clauses(_wilks(wilks), _verdict(wilks), f"η² = {effect_text(wilks['effect_size'])}")
    return [f"The contrast of {'; '.join(sides)} was {found} ({evidence})."] if _has(wilks, "p_verdict") else []


@_paragraphs.register
def _permutations(result: PermutationTest) -> list[str]:
    evidence = f"{statistic('Λ', result.statistic)}, {p_is(result.p_value, at_floor=result.at_floor)}"
    return [f"A test with {result.permutations:,} permutations of the {result.exchanged} gave Wilks' {evidence}."]


@_paragraphs.register
def _cross_validation(result: CrossValidation) -> list[str]:
    return [
        f"In cross-validation, {percent(result.accuracy, 1)} of the cases were assigned to their own group, against "
        f"{percent(result.chance, 1)} by always choosing the largest group."
    ]
