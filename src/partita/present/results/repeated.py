"""Results of repeated measures."""

from typing import Any

import pandas as pd

from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.repeated.term import RepeatedContrast, RepeatedTerm
from partita.present import scales
from partita.present.formats import figure, plain
from partita.present.headings import Headings, Holds
from partita.present.journal import effect_text, p_is, statistic
from partita.present.repeated_sections import (
    at_levels,
    clear_share,
    contrast_name,
    flat,
    has_few_pairs,
    lacking_means,
    term_name,
    wilks_tests,
)
from partita.present.results.quoting import MOST_QUOTED, ROBUST, has, paragraphs, sentences_of, wilks_of
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted, joined


@paragraphs.register
def _repeated(result: RepeatedResult) -> list[str]:
    words, levels, several = Wording(result.schema), result.levels, len(result.variables) > 1
    sides = [
        f"{joined(f'{words.variable(x)} ({len(levels[x]):,} levels)' for x in factors)} {side} subjects"
        for side, factors in [("within", result.repeated), ("between", result.by)]
        if factors
    ]
    numbers = [name for name in result.covariates if name not in result.by]
    adjusting = f", adjusting for {words.listed(numbers, 8)}" if numbers else ""
    lost = f"; {result.n_left_out:,} more lacked a value" if result.n_left_out else ""
    design = (
        f"A repeated-measures {'multivariate ' * several}analysis of {'covariance' if numbers else 'variance'} of "
        f"{words.listed(result.variables, 8)}{scales.as_analysed(result.measures, result.variables, end=',')} "
        f"had {' and '.join(sides)}"
        f"{adjusting} (N = {counted(result.n, 'subject')}{lost}; type {'I' * result.ss_type} tests). Significance was "
        "judged by a robust test, which allows for unequal spreads and skew and does not assume sphericity."
    )
    named, sentences = Headings(words, words=True), []
    for term, test in wilks_tests(result).dropna(subset="p_verdict").iterrows():
        found = "significant" if result.clear_effects[str(term)] else "not significant"
        classical = _multivariate(test) if several else _split_plot(result, str(term))
        evidence = "; ".join(filter(None, [classical, f"robust test {p_is(test['p_verdict'])}"]))
        sentences.append(f"The effect of {named.label(term, Holds.COLUMNS)} was {found} ({evidence}).")
    return [design, "" if several else _sphericity(result, named), " ".join(sentences)]


@paragraphs.register
def _contrast(result: RepeatedContrast) -> list[str]:
    term, table, sentences = result.term, result.estimates.dropna(subset="p_verdict"), []
    for _, line in table.head(MOST_QUOTED).iterrows():
        value, low, high = (figure(line[name], 3) for name in ("estimate", "low", "high"))
        scale = scales.as_analysed(result.schema, [line["variable"]])
        evidence = f"{100 * (1 - term.alpha):g}% CI {low} to {high}; {ROBUST} {p_is(line['p_verdict'])}"
        sentences.append(f"{contrast_name(result, line)} was {value}{scale} ({evidence}).")
    return [sentences_of(*sentences, "These p-values are not adjusted for their number." * (len(table) > 1))]


@paragraphs.register
def _term(result: RepeatedTerm) -> list[str]:
    if not has_few_pairs(result):
        return []
    table = result.differences
    clear = table[table["p_adjusted"] < result.alpha].sort_values("p_adjusted", kind="stable")
    share = f"For {term_name(result)}, the difference was significant in {clear_share(result)}"
    sentences = [f"{share} (N = {counted(result.n, 'subject')}).", *lacking_means(result)]
    sentences += [f"The {MOST_QUOTED} clearest differences follow."] * (len(clear) > MOST_QUOTED)
    return [sentences_of(*sentences, *(_difference(result, line) for _, line in clear.head(MOST_QUOTED).iterrows()))]


def _difference(term: RepeatedTerm, line: Any) -> str:
    words, (kind, link) = Wording(term.schema), ("ratio", "over") if has(line, "ratio") else ("difference", "less")
    value, low, high = (figure(line[name], 3) for name in (kind, "low", "high"))
    pair = f"{words.variable(term.factors[-1])} {plain(line['group'], 60)} {link} {plain(line['other'], 60)}"
    evidence = f"simultaneous {100 * (1 - term.alpha):g}% CI {low} to {high}; adjusted {p_is(line['p_adjusted'])}"
    at = at_levels(term, term.factors[:-1], line)
    return f"The {kind} in {words.variable(line['variable'])}, {pair}, was {value}{at} ({evidence})."


def _multivariate(test: Any) -> str:
    if pd.isna(test["f"]):
        return ""
    return f"{wilks_of(test)}, partial η² = {effect_text(test['effect_size'])}"


def _split_plot(result: RepeatedResult, term: str) -> str:
    test: Any = result.univariate.loc[term].iloc[0]
    f = statistic("F", test["f"], test["df1"] * test["gg_epsilon"], test["df2"] * test["gg_epsilon"])
    return f"{f}, {p_is(test['p_gg'])}, partial η² = {effect_text(test['eta2'])}"


def _sphericity(result: RepeatedResult, named: Headings) -> str:
    """The terms that share their within factors share these figures."""
    parts = []
    for term, test in flat(result, result.sphericity).dropna(subset="gg_epsilon").iterrows():
        if set(result.factors_of[str(term)]) <= set(result.repeated):
            clause = f"{named.label(term, Holds.COLUMNS)}: ε = {test['gg_epsilon']:.2f}"
            if pd.notna(test["mauchly"]):
                clause += f", {statistic('Mauchly’s W', test['mauchly'])}, {p_is(test['p_value'])}"
            parts.append(clause)
    corrected = f"Degrees of freedom within subjects were corrected by Greenhouse and Geisser's ε ({'; '.join(parts)})."
    return corrected if parts else ""
