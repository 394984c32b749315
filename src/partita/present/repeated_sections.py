"""What is said of repeated measures: the findings and the tables."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.repeated.term import RepeatedContrast, RepeatedTerm
from partita.present import scales, terms
from partita.present.document import F_TEST, Listing, Section, own_sections
from partita.present.findings import capitalized
from partita.present.formats import contrasted, p_equals, plain
from partita.present.headings import Headings, Holds
from partita.present.plain_words import Told
from partita.present.term_findings import no_marginal_mean
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined

_MOST_TOLD, _MOST_FOLLOWED, _MOST_PAIRED = 6, 3, 12
_LONGEST_HEAD = 14
_METHODS = (
    "Repeated measures were analysed on orthonormal polynomial contrasts of the occasions, over the subjects who had "
    "every value. Each term has the four multivariate tests, and on each variable the split-plot F test, with "
    "Mauchly's test of sphericity and the corrections of Greenhouse–Geisser and Huynh–Feldt. Conclusions rest on a "
    "robust test (the verdict). For a term with several contrasts, it is Brunner's ANOVA-type test on each group's own "
    "covariance, corrected for skew. Several variables, and a covariate's slopes, are joined by Simes's rule. For any "
    "other term, it is Wilks' test with Brown and Forsythe's adjustment."
)
_FOLLOW_UPS = (
    "Marginal means of the repeated measures give equal weight to the levels of the other factors, and hold any "
    "covariates at their means. They rest on the subjects who had every value. Their comparisons use a robust test, "
    "which allows for unequal spreads and skew and does not assume sphericity."
)
_PAIRS = (
    "The intervals and p-values of pairs are simultaneous for one variable at one level of any other factors: by "
    "Tukey's range between subjects, and by Bonferroni's rule within them."
)
_SPHERICITY = (
    "Sphericity means that all differences between occasions vary equally. The plain F test assumes it, and the "
    "corrected p-values and the verdict do not."
)


def wilks_tests(result: RepeatedResult) -> pd.DataFrame:
    return pd.DataFrame(result.effects.xs("wilks", level="test"))


def _clear_terms(result: RepeatedResult) -> list[str]:
    """Interactions come first, since they qualify the main effects."""
    clear = result.clear_effects
    return sorted(clear.index[clear], key=lambda name: -len(result.factors_of[name]))


def _claim(result: RepeatedResult, term: str) -> str:
    words, factors, tests = Wording(result.schema), result.factors_of[term], result.univariate.loc[term]
    within, between = [x for x in factors if x in result.repeated], [x for x in factors if x not in result.repeated]
    clear = tests.index[tests["p_adjusted"] < result.alpha]
    what = words.quoted(clear) if len(clear) else "the variables taken together"
    ending = "s" * (len(clear) == 1)
    if within and len(factors) > 1:
        others = [*between, *within[:-1]]
        jointly = " jointly" * (len(others) > 1)
        return f"the change in {what} over {words.quoted(within[-1:])} depends on {words.quoted(others, 6)}{jointly}"
    if within:
        return f"{what} change{ending} over {words.quoted(within)}"
    link = (
        "depend{} on {} jointly"
        if len(between) > 1
        else "differ{} by {}"
        if between[0] in result.by
        else "var{} with {}"
    )
    ending = ("ies" if ending else "y") if link.startswith("var") else ending
    return f"on average over the occasions, {what} {link.format(ending, words.quoted(between, 6))}"


def _findings(result: RepeatedResult, *, with_evidence: bool) -> list[str]:
    verdicts, clear = wilks_tests(result)["p_verdict"], _clear_terms(result)
    named, sentences = Headings(Wording(result.schema), words=True).columns, []
    for term in clear[:_MOST_TOLD]:
        evidence = f" ({p_equals(verdicts[term])})" if with_evidence else ""
        sentences.append(f"{capitalized(_claim(result, term))}{evidence}.")
    if further := clear[_MOST_TOLD:]:
        sentences.append(f"There is also a clear effect of {joined(named(further), 6)}.")
    if len(unclear := verdicts.dropna().drop(clear).index):
        names = named(unclear)
        if with_evidence and len(names) <= 3:
            names = [f"{name} ({p_equals(p)})" for name, p in zip(names, verdicts[unclear], strict=True)]
        sentences.append(f"There is no clear effect of {joined(names, 4, last='or')}.")
    if result.n_left_out:
        total = result.n + result.n_left_out
        sentences.append(f"This rests on the {result.n:,} of the {total:,} subjects who have every value.")
    return sentences or ["Nothing varies between the subjects of a group, so there is no test."]


def flat(result: RepeatedResult, table: pd.DataFrame) -> pd.DataFrame:
    """With the variable as a column, if there are several."""
    return table.reset_index("variable", drop=len(result.variables) == 1)


@own_sections.register
def _repeated(result: RepeatedResult, full: bool) -> list[Section]:
    tests = Listing(
        f"Effects on {counted(result.n, 'subject')} (type {'I' * result.ss_type}, Wilks' Λ)",
        wilks_tests(result),
        "A term that joins names is their interaction. With a repeated factor, it asks whether groups change alike. "
        "The verdict on several occasions is not a form of Wilks' test, and with few subjects it often finds more.",
        ("statistic", *F_TEST, "p_verdict", "effect_size"),
        most_rows=16,
    )
    listings = [tests]
    columns: tuple[str, ...]
    if len(result.sphericity):
        reading = "A small p-value of Mauchly's test, or an ε well under 1, speaks against sphericity."
        columns = ("variable", "mauchly", "p_value", "gg_epsilon", "p_gg", "hf_epsilon", "p_hf")
        listings.append(
            Listing("Sphericity and the corrected F tests", flat(result, result.sphericity), reading, columns)
        )
    if full or len(result.variables) > 1 or tests.frame["f"].isna().any():
        reading = "The plain p-value assumes sphericity. The variance explained is partial."
        columns = ("variable", "eta2", *F_TEST, "p_verdict", *["p_adjusted"] * (len(result.variables) > 1))
        listings.append(Listing("Split-plot F tests", flat(result, result.univariate), reading, columns, most_rows=16))
    words, all_means = Wording(result.schema), result.means
    for name in result.variables[: 12 if full else 2]:
        means = pd.DataFrame(all_means.loc[name])
        # Many occasions read better down the page, unless the groups' names are too long to head a column.
        are_short = all(len(str(group)) <= _LONGEST_HEAD for group in means.index)
        is_turned = len(means.columns) > max(len(means), 6 if are_short else 10)
        heads = [words.listed(result.by)] * bool(result.by) if is_turned else [words.listed(result.repeated)]
        means = means.T if is_turned else means
        kind = "Geometric means" if result.measures.transform.scale_of(name) else "Means"
        reading = "Each mean is over the subjects who have every value, and is not adjusted."
        listings.append(Listing(" by ".join([f"{kind} of {words.variable(name, 60)}", *heads]), means, reading))
    first = Section(
        "What changes, and for whom?" if result.by else "What changes?",
        _findings(result, with_evidence=True),
        listings,
        plots=[(result, "profiles")],
        methods=_METHODS,
        terms=(terms.P_VALUE, *[_SPHERICITY] * bool(len(result.sphericity))),
    )
    return [first, *_follow_ups(result)] if full else [first]


def _follow_ups(result: RepeatedResult) -> list[Section]:
    """Of the clear terms. Where groups change differently, they are compared on each occasion."""
    levels, sections = result.levels, []
    terms = [name for name in _clear_terms(result) if set(result.factors_of[name]) <= set(levels)]
    for term in terms[:_MOST_FOLLOWED]:
        factors = tuple(sorted(result.factors_of[term], key=result.by.__contains__))
        # Too many lines, or empty cells: to ask for the term itself says which.
        with suppress(DataError):
            if len(levels[factors[-1]]) <= _MOST_PAIRED or factors[-1] in result.repeated:
                sections.append(replace(_term(result.term(factors), True)[0], findings=[]))
    return sections


def term_name(term: RepeatedTerm) -> str:
    words = Wording(term.schema)
    held = "".join(f", at {words.variable(factor)} = {plain(level)}" for factor, level in term.held.items())
    return f"{Headings(words, words=True).label(term.name, Holds.COLUMNS)}{held}"


def lacking_means(term: RepeatedTerm) -> list[str]:
    means = term.marginal_means
    return no_marginal_mean(term_name(term), means["group"][means["mean"].isna()].unique())


def has_few_pairs(term: RepeatedTerm) -> bool:
    return bool(term.marginal_means["variable"].value_counts().max() <= _MOST_PAIRED ** len(term.factors))


def clear_share(term: RepeatedTerm) -> str:
    p = term.pairs["p_adjusted"]
    return f"{(p < term.alpha).sum():,} of {counted(p.count(), 'pair')}{' that can be tested' * p.hasnans}"


def contrast_name(result: RepeatedContrast, line: Any) -> str:
    """Of one line of its estimates."""
    words, factors = Wording(result.schema), list(result.term.factors)
    name = f"the contrast of {words.variable(factors.pop())} {plain(line['contrast'], 80)}"
    name += f" on {words.variable(line['variable'])}"
    if "across" in line:
        name += f", compared for {words.variable(factors.pop())} {plain(line['across'], 80)},"
    return name + at_levels(result.term, factors, line)


def at_levels(term: RepeatedTerm, factors: Sequence[str], line: Any) -> str:
    names = " / ".join(map(Wording(term.schema).variable, factors))
    return f" at {names} = {plain(line['at'], 60)}" if "at" in line else ""


@own_sections.register
def _contrast(result: RepeatedContrast, full: bool) -> list[Section]:
    table, term = result.estimates, result.term
    if len(table) == 1 and pd.notna((line := table.iloc[0])["p_verdict"]):
        found = f"shows {'a' if result.differs else 'no'} clear difference ({p_equals(line['p_verdict'])})"
        finding = f"{capitalized(contrast_name(result, line))} {found}."
    else:
        n_clear = (table["p_adjusted"] < term.alpha).sum()
        finding = f"There is a clear difference in {n_clear:,} of {counted(len(table), 'contrast')}."
    reading = f"Weighted sums of marginal means, with separate {1 - term.alpha:.0%} intervals and Holm's adjustment."
    columns = (
        "variable",
        "at",
        "contrast",
        "across",
        "estimate",
        "low",
        "high",
        "p_verdict",
        *["p_adjusted"] * (len(table) > 1),
    )
    title = f"Contrasts: {term_name(term)}{scales.as_analysed(term.schema, term.schema.numeric)}"
    return [Section("A contrast", [finding], [Listing(title, table, reading, columns)], methods=_FOLLOW_UPS)]


@own_sections.register
def _term(term: RepeatedTerm, full: bool) -> list[Section]:
    name, means = term_name(term), term.marginal_means
    variable = ("variable",) * (means["variable"].nunique() > 1)
    reading = "The levels of the other factors count equally, and any covariates stand at their means."
    listings = [Listing(f"Marginal means: {name}", means, reading, (*variable, "group", "mean", "se", "low", "high"))]
    findings = lacking_means(term)
    if has_few_pairs(term):
        reading = f"One level less the other. Each set of {1 - term.alpha:.0%} intervals holds together."
        columns = (*variable, "at", "group", "other", "difference", "ratio", "low", "high", "p_adjusted")
        listings.append(Listing(f"Pairs: {name}", term.differences, reading + scales.of_ratios(term.schema), columns))
        findings.append(f"For {name}, there is a clear difference in {clear_share(term)}.")
    if term.is_over_occasions and (term.trends["trend"] != "linear").any():
        reading = "A positive linear trend rises along the levels, and a negative quadratic one peaks in the middle."
        columns = (*variable, "at", "trend", "estimate", "low", "high", "p_verdict", "p_adjusted")
        title = f"Trends: {name}{scales.as_analysed(term.schema, term.schema.numeric)}"
        listings.append(Listing(title, term.trends, reading, columns))
    return [Section(f"A closer look at {name}", findings, listings, methods=f"{_FOLLOW_UPS} {_PAIRS}")]


def opening(result: RepeatedResult) -> Told:
    words, table, points = Wording(result.schema), result.means, []
    name, (first, last) = result.variables[0], (plain(table.columns[j], 40) for j in (0, -1))
    for group, means in list(pd.DataFrame(table.loc[name]).iterrows())[:6]:
        start, end = contrasted(means.iloc[0], means.iloc[-1])
        whose = f"{words.group(group)}: the" if result.by else "The"
        average = f"{scales.average(result.measures, name)} of {words.quoted([name])}"
        points.append(f"{whose} {average} goes from {start} at {first} to {end} at {last}.")
    return Told([" ".join(_findings(result, with_evidence=False))], points)
