"""The sections of a MANOVA with several terms: which have an effect, and then what each one does."""

from dataclasses import replace

import pandas as pd

from partita.methods.means.by_term import has_few_pairs
from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.present import methods, next_questions, scales, term_findings, terms
from partita.present.document import F_TEST, Listing, Section, own_sections
from partita.present.findings import basis_findings
from partita.present.listings import DIFFERENCE_COLUMNS, PAIR_COLUMNS, clearest_pairs_first
from partita.present.term_findings import MOST_TERMS, clear_terms, term_name
from partita.vocabulary.errors import DataError


def terms_section(result: ManovaResult, full: bool) -> Section:
    found, listings = [*term_findings.findings(result), *basis_findings(result)], next_questions.effects(result)[1]
    if not full:
        main = [term for term in clear_terms(result) if not term.is_block][:3]
        found += [sentence for term in main for sentence in term_findings.lacking_means(term)]
        listings += [listing for term in main for listing in _means(term)]
    plots = [(result, "he")] if result.is_reduced and len(result.variables) > 1 else []
    return Section(
        "Which terms have an effect?",
        found,
        listings,
        plots=plots,
        methods=methods.terms(next(iter(result.all_terms.values()))),
        terms=(terms.PARTIAL_ETA2, terms.P_VALUE),
    )


def follow_ups(result: ManovaResult) -> list[Section]:
    """A section for each term that has an effect, and for the other factors if there is room."""
    others = [term for term in result.all_terms.values() if not term.differs and not term.is_interaction]
    shown = [term for term in (*clear_terms(result), *others) if not term.is_block][:MOST_TERMS]
    return [_section(term, full=True, is_alone=False) for term in shown]


@own_sections.register
def _term(result: TermResult, full: bool) -> list[Section]:
    how = f"{methods.terms(result)} {methods.held_term(result)}" if result.held else methods.terms(result)
    return [replace(_section(result, full=full, is_alone=True), methods=how)]


def _section(term: TermResult, *, full: bool, is_alone: bool) -> Section:
    found, listings = [term_findings.finding(term), *term_findings.uncentred([term])] * is_alone, list[Listing]()
    name = term_name(term)
    tested = name + term_findings.at_zero(term)
    if is_alone:
        reading = "Four ways to compare the term's scatter with the error's. The effect size runs from 0 to 1."
        listings.append(
            Listing(f"Tests of {tested}", term.tests, reading, ("statistic", *F_TEST, "p_verdict", "effect_size"))
        )
    singly = term.univariate.sort_values("eta2", ascending=False, kind="stable")
    reading = "η² is partial: the term's share of what it and the error make up."
    listings.append(
        Listing(f"{tested} on each variable", singly, reading, ("eta2", *F_TEST, "p_verdict", "p_adjusted"))
    )
    listings += _means(term)
    found += (lacking := term_findings.lacking_means(term))
    if term.differs and has_few_pairs(term):
        pairs = clearest_pairs_first(term.pairs, term.clear_pairs)
        if term.n_pairs > 1:
            said = next_questions.pairs_finding(term, pairs, is_joint=len(term.variables) > 1)
            found.append(f"Among the other levels, {said[0].lower()}{said[1:]}" if lacking else said)
        reading = "The distance is Mahalanobis's, in standard deviations of the error. "
        reading += "The adjustment is Holm's or, with one variable, the studentized range's."
        listings += [Listing(f"Pairs of {name}", pairs, reading, PAIR_COLUMNS)] * (term.n_pairs > 1)
        listings += _differences(term) if full else []
    found += term_findings.trend_findings(term)
    if full and term.differs:
        listings += _trends_and_axes(term, with_trends=term.has_trends if is_alone else term.is_graded)
    has_means = not term.is_slope and term.n_pairs > 0
    kinds = ["interaction" if len(term.factors) > 1 else "means"] * has_means
    kinds += ["he"] * (is_alone and len(term.variables) > 1)
    kinds += ["plane"] * (has_means and len(term.axes) > 1 and bool(term.axes["p_verdict"].iloc[1] < term.alpha))
    plots = [(term, kind) for kind in kinds] if full and (term.differs or is_alone) else []
    return Section(f"The effect of {name}", found, listings, plots=plots)


def _means(term: TermResult) -> list[Listing]:
    """Or the slopes. There are none where empty cells leave them all undetermined."""
    order = term.univariate["eta2"].sort_values(ascending=False, kind="stable").index
    try:
        if term.is_slope:
            return [_slopes(term)]
        means = term.means[order]
    except DataError:
        return []
    means.insert(0, "n", term.counts, allow_duplicates=True)
    reading = "The model's means, with the other factors' levels counting equally and any covariates at their means."
    scale = term.within_sd.drop(list(term.schema.transform.names), errors="ignore").to_dict()
    title = scales.means_title(term.schema, f"Marginal means by {term_name(term)}")
    return [Listing(title, means, reading + scales.of_means(term.schema), scale=scale)]


def _slopes(term: TermResult) -> Listing:
    reading = (
        f"The change in each variable for one unit of the covariate, with its own {1 - term.alpha:.0%} interval. "
        "A slope is clear if its adjusted p-value is small, which allows for the number of slopes."
    )
    title = f"Slopes of {term_name(term)}{' on the variables' * scales.is_scaled(term.schema)}"
    title += scales.as_analysed(term.schema, term.variables)
    title += " (each tested against 0, not against the others)" * bool(term.factors)
    columns = ("variable", "group", "slope", "low", "high", "p_verdict", "p_adjusted")
    return Listing(title, term.tested_slopes, reading, columns)


def _differences(term: TermResult) -> list[Listing]:
    table = term.differences.sort_values("p_adjusted", kind="stable", ignore_index=True)
    clear = table[table["p_adjusted"] < term.alpha]
    reading = f"The level less the other one. A variable's {1 - term.alpha:.0%} intervals hold together."
    title = f"Clear differences between levels of {term_name(term)}"
    return [Listing(title, clear, reading + scales.of_ratios(term.schema), DIFFERENCE_COLUMNS)] if len(clear) else []


def _trends_and_axes(term: TermResult, *, with_trends: bool) -> list[Listing]:
    listings, name = [], term_name(term)
    if with_trends:
        reading = (
            "A linear trend is a steady rise or fall over the levels, a quadratic one a bend, and a cubic one two."
        )
        listings.append(Listing(f"Trends over {name}", term.trend_tests, reading, ("statistic", *F_TEST, "p_verdict")))
    if len(term.variables) > 1:
        reading = "Each p-value tests that this axis and all later ones show no effect."
        columns = ("eigenvalue", "correlation_ratio", "share", "p_value", "p_verdict")
        listings += [Listing(f"Axes of {name}", term.axes, reading, columns, most_rows=6)] * (len(term.axes) > 1)
        structure: pd.DataFrame = term.structure_within.iloc[:, :3]
        structure = structure.iloc[(-structure.iloc[:, 0].abs().fillna(0)).argsort(kind="stable")]
        reading = "The variables nearest to 1 or −1 give an axis its meaning."
        listings.append(Listing(f"Correlations with the axes of {name}", structure, reading))
    return listings
