"""What is said of the terms of a MANOVA: in a finding, in the opening of a report, and in a paper."""

from collections.abc import Callable, Iterator
from typing import Any

from partita.methods.means.by_term import has_few_pairs
from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.present import scales
from partita.present.findings import degree_of, verdict_evidence
from partita.present.formats import figure, plain
from partita.present.journal import effect_text, p_is
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted, joined

MOST_TERMS = 8
TYPES = {
    2: "after all terms that do not contain it (type II)",
    3: "after all other terms (type III, sum-to-zero coding)",
}
_SIZES = {"strongly": "large", "moderately": "moderate", "slightly": "small"}


def term_name(term: TermResult) -> str:
    words = Wording(term.schema)
    inner = [name for name in term.columns if name not in term.nested_in]
    name = " within ".join(" × ".join(map(words.variable, names)) for names in (inner, term.nested_in) if names)
    held = joined(f"{words.variable(factor)} = {plain(level)}" for factor, level in term.held.items())
    return f"{name} at {held}" if held else name


def _subject(term: TermResult) -> str:
    return f"the interaction {term_name(term)}" if term.is_interaction else term_name(term)


def clear_terms(result: ManovaResult) -> list[TermResult]:
    """The strongest first, and blocks last."""
    clear = [term for term in result.all_terms.values() if term.differs]
    return sorted(clear, key=lambda term: (term.is_block, -term.tests["effect_size"].iloc[0].round(12)))


def finding(term: TermResult) -> str:
    if term.verdict is None:
        return f"Every numeric variable helped to build the groups, so the effect of {_subject(term)} is not tested."
    words, names, clear = Wording(term.schema), term.tested_variables, term.clear_variables
    evidence = verdict_evidence(term.verdict)
    if not term.differs:
        singly = f" Taken singly, it has one on {words.listed(clear)}." if len(clear) else ""
        return f"There is no clear effect of {_subject(term)} ({evidence}).{singly}"
    on = f"{len(clear):,} of the {len(names):,} variables, most of all {words.listed(clear[:2])}"
    if 0 < len(clear) <= 3 or len(names) == 1:
        on = words.listed(clear if len(clear) else names)
    elif len(clear) == len(names):
        on = f"all {len(names):,} variables, most of all {words.listed(clear[:2])}"
    elif not len(clear):
        on = "the variables taken together, though not clearly on any one alone"
    size = ""
    if len(names) == len(term.variables):
        low, high = term.effect_interval
        size = f"{_SIZES[degree_of(low)]} " if degree_of(low) == degree_of(high) and degree_of(low) in _SIZES else ""
        limits = figure(low, 2), figure(high, 2)
        eta2 = f"= {limits[0]}" if limits[0] == limits[1] else f"between {limits[0]} and {limits[1]}"
        evidence = f"partial η² {eta2}; {evidence}"
    subject = _subject(term).replace("the interaction", "The interaction", term.is_interaction)
    return f"{subject} has a {size or 'clear '}effect on {on} ({evidence})."


def findings(result: ManovaResult) -> list[str]:
    clear = clear_terms(result)
    found = [finding(term) for term in clear[:MOST_TERMS]]
    if rest := clear[MOST_TERMS:]:
        found.append(f"There is also a clear effect of {joined(map(term_name, rest), 4)}.")
    others = [term for term in result.all_terms.values() if not term.differs]
    if any(term.verdict is None for term in others):
        return ["Every numeric variable helped to build the groups, so no term is tested."]
    if others:
        each = [f"{_subject(x)} ({verdict_evidence(x.verdict)})" for x in others if x.verdict]
        found.append(f"There is no clear effect of {joined(each, 6, last='or')}.")
    return found + averaging(result)


def averaging(result: ManovaResult) -> list[str]:
    """A main effect means less where it depends on another factor."""
    terms = result.all_terms.values()
    crossed = [term for term in terms if term.differs and term.is_interaction]
    inside = [x for x in terms if not x.is_interaction and any(x.name in other.columns for other in crossed)]
    if len(inside) < 2:
        return []
    return [f"Since they interact, the effects of {joined(map(term_name, inside), 4)} by themselves are only averages."]


def trend_findings(term: TermResult) -> list[str]:
    if not (term.differs and term.has_trends):
        return []
    words, trends = Wording(term.schema), term.trends
    clear = trends[trends["p_adjusted"] < term.alpha].sort_values("p_verdict", kind="stable")
    linear, bent = clear[clear["trend"] == "linear"], clear["variable"][clear["trend"] != "linear"].unique()
    sides = {"rise": linear["variable"][linear["estimate"] > 0], "fall": linear["variable"][linear["estimate"] < 0]}
    clauses = [f"{words.listed(x, 5)} {verb}{'s' * (len(x) == 1)}" for verb, x in sides.items() if len(x)]
    first, last = (plain(term.means.index[k], 40) for k in (0, -1))
    found = (
        [f"As {term_name(term)} goes from {first} to {last}, {', while '.join(clauses)} overall."] if clauses else []
    )
    return found + [f"The course of {words.listed(bent, 5)} is not a straight line."] * (len(bent) > 0)


def lead(result: ManovaResult) -> str:
    """The opening's answer, without statistics."""
    words, sentences = Wording(result.schema), []
    for term in clear_terms(result)[:MOST_TERMS]:
        clear = term.clear_variables
        on = (
            f"{'most of all ' * (len(clear) > 3)}for {words.quoted(clear[:3])}"
            if len(clear)
            else "for the variables taken together"
        )
        first, others = words.quoted(term.columns[-1:]), words.quoted(term.columns[:-1])
        is_crossed, whole = term.is_interaction and not term.nested_in, f"‘{term_name(term)}’ matters, {on}."
        sentences.append(f"The effect of {first} depends on {others}, {on}." if is_crossed else whole)
    if others := joined((f"‘{term_name(x)}’" for x in result.all_terms.values() if not x.differs), 5, last="or"):
        sentences.append(f"There is no clear effect of {others}.")
    return " ".join(sentences) if result.verdict else findings(result)[0]


def paragraphs(result: ManovaResult, evidence: Callable[[Any], str]) -> Iterator[str]:
    """For a paper. `evidence` words a line of any table of tests."""
    words, names, terms = Wording(result.schema), result.tested_variables, list(result.all_terms.values())
    variables = words.listed(names, 12) if len(names) <= 12 else counted(len(names), "variable")
    kind = "A multivariate analysis" if len(names) > 1 else "An analysis"
    kind += " of covariance" if any(term.is_slope for term in terms) else " of variance"
    yield " ".join(
        [
            f"{kind} of {variables}{scales.as_analysed(result.schema, names, end=',')} had the terms "
            f"{joined(map(term_name, terms), len(terms))} (N = {result.n:,}). Each was tested {TYPES[result.ss_type]}.",
            *(effect_sentence(term, evidence) for term in terms),
            "Significance was judged on the robust test where one is given, which allows for unequal spreads, skew and "
            "any weights or design.",
        ]
    )
    followed = [follow_up(term, evidence) for term in clear_terms(result)[:MOST_TERMS] if not term.is_block]
    if any(followed):
        yield from filter(None, followed)
        yield corrections(result.alpha)


def corrections(alpha: float) -> str:
    return (
        f"Within each term, the variables were judged at a false discovery rate of {100 * alpha:g}% "
        "(Benjamini–Hochberg), and their p-values are quoted before that adjustment."
    )


def effect_sentence(term: TermResult, evidence: Callable[[Any], str]) -> str:
    wilks = term.tests.iloc[0]
    has_active = len(term.tested_variables) < len(term.variables)
    figures = f"{evidence(wilks)}; partial η² = {effect_text(wilks['effect_size'])}"
    figures = f"robust test {p_is(wilks['p_verdict'])}" if has_active else figures
    subject = f"The {term_name(term)} interaction" if term.is_interaction else f"The effect of {term_name(term)}"
    return f"{subject} was {'significant' if term.differs else 'not significant'} ({figures})."


def follow_up(term: TermResult, evidence: Callable[[Any], str]) -> str:
    words, clear, sentences = Wording(term.schema), term.clear_variables, []
    if len(term.variables) > 1 and len(clear):
        tests = term.univariate.loc[clear[:4]].iterrows()
        each = [
            f"{words.variable(x)} ({evidence(test)}; partial η² = {effect_text(test['eta2'])})" for x, test in tests
        ]
        each += [counted(len(clear) - 4, "other variable")] * (len(clear) > 4)
        sentences.append(f"Taken singly, the effect of {_subject(term)} was significant on {joined(each, 5)}.")
    if has_few_pairs(term) and len(clear):
        sentences.append(_means_sentence(term, clear[0]))
    if has_few_pairs(term) and term.n_pairs > 1 and term.clear_pairs is not None:
        some = {0: "none", term.n_pairs: "each"}.get(term.clear_pairs.sum(), f"{term.clear_pairs.sum():,}")
        count = f"{some} of the {term.n_pairs:,} pairs of levels"
        sentences.append(f"On all variables together, {count} differed after Holm's adjustment.")
    if term.has_trends:
        sentences.append(f"The linear trend over the levels gave {evidence(term.trend_tests.iloc[0])}.")
    return " ".join(sentences)


def _means_sentence(term: TermResult, name: str) -> str:
    table = term.marginal_means
    means = table[table["variable"] == name].dropna(subset="mean").sort_values("mean", kind="stable")
    low, high = (
        f"{figure(x['mean'], 4)} ({label}{figure(x['low'], 4)} to {figure(x['high'], 4)}) for {plain(x['group'], 60)}"
        for x, label in [(means.iloc[0], f"{100 * (1 - term.alpha):g}% CI "), (means.iloc[-1], "")]
    )
    kind = "marginal geometric mean" if term.schema.transform.scale_of(name) else "marginal mean"
    return f"The {kind} of {Wording(term.schema).variable(name)} ran from {low} to {high}."
