"""Which findings and tables each result shows. With `full`, for a report; without, for a short printout."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.original_units import OriginalUnits
from partita.methods.analysis import Analysis
from partita.methods.clouds import PointCloud
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.means.manova import ManovaResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.result import Result
from partita.present import (  # noqa: F401  Each registers its sections.
    factor_sections,
    findings,
    methods,
    next_questions,
    repeated_sections,
    scales,
    term_sections,
    terms,
)
from partita.present.description_sections import brief_section, group_sections, tests_section
from partita.present.distance_sections import wide_sections
from partita.present.document import F_TEST, Listing, Section, own_sections
from partita.present.formats import figure, plain
from partita.present.headings import Holds
from partita.present.listings import axes_listing, cloud_listing, important_first
from partita.present.side_by_side import in_report  # noqa: F401  It registers a section too.
from partita.present.side_by_side.digits import date_style
from partita.present.survival import unasked_checks
from partita.present.trust import trust_sections
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined


def sections(result: Result, full: bool) -> list[Section]:
    found = own_sections(result, full)
    # Whether it can be trusted stays the last word.
    place = len(found) if isinstance(result, RepeatedResult) else -1
    found[place:place] = unasked_checks(result) if full else []
    found += [section for extra in result.extras for section in own_sections(extra, full)]
    wording, explained = Wording(result.schema), set[str]()
    for section in found:
        section.remark = " ".join([section.remark, *(x for x in section.terms if x not in explained)]).strip()
        explained.update(section.terms)
        section.listings = [replace(listing, wording=wording) for listing in section.listings]
    return found


def all_findings(result: Result) -> list[str]:
    return [finding for section in sections(result, False) for finding in section.findings]


def all_notes(result: Result, *, with_captions: bool = False) -> list[str]:
    """Captions are for the reader of a report, who has not seen the columns' names."""
    wording = Wording(result.schema)
    # The notes on columns that were set aside are the main result's to give.
    further = (note for extra in result.extras for note in extra.notes if note.code != "set_aside")
    columns = _columns_line(result, partial(wording.variable, most=60) if with_captions else plain)
    notes = [plain(note) for note in dict.fromkeys([columns, *result.notes, *further]) if note]
    return wording.glossed(notes) if with_captions else notes


def _plots(result: Result, *kinds: str) -> list[tuple[Any, str]]:
    return [(result, kind) for kind in kinds]


def _columns_line(result: Result, name: Callable[[str], str]) -> str:
    """Which columns were taken as what."""
    schema = result.schema
    categorical = () if "column" in schema.unnamed else schema.categorical
    roles = [("Numeric", schema.numeric), ("Categorical", categorical), ("Set aside", tuple(schema.set_aside))]
    return " ".join(f"{role}: {joined(map(name, names), 12)}." for role, names in roles if names)


@own_sections.register
def _manova(result: ManovaResult, full: bool) -> list[Section]:
    verdict = _verdict_section(result, full)
    verdict.plots[:0] = [] if result.is_reduced else [(result, "boxes")]
    return [verdict, *_follow_ups(result), *trust_sections(None, result)] if full else [verdict]


def _follow_ups(result: ManovaResult) -> list[Section]:
    return term_sections.follow_ups(result) if result.has_terms else next_questions.follow_ups(result)


def _verdict_section(result: ManovaResult, full: bool) -> Section:
    if result.has_terms:
        return term_sections.terms_section(result, full)
    bartlett = result.bartlett
    tests = Listing(
        f"Tests on {result.n:,} rows (Bartlett's χ² = {figure(bartlett.chi2, 4)} on {bartlett.df:,} df, "
        f"critical value {figure(bartlett.critical_value, 4)})",
        result.tests,
        "Four ways to compare the scatter between groups with that within them. The effect size runs from 0 to 1.",
        ("statistic", *F_TEST, "p_verdict", "effect_size"),
    )
    univariate = result.univariate.sort_values("eta2", ascending=False, kind="stable")
    singly = Listing(
        "Each variable by itself",
        univariate,
        "The variables that tell the groups apart best come first.",
        ("eta2", *F_TEST, "p_verdict", "p_adjusted"),
    )
    means = result.adjusted_means if result.covariates else result.means
    units = OriginalUnits(result.schema.transform, result.variables)
    total = np.diag(result.within) + np.diag(result.between)
    gaps = (units.analysed(means) - units.analysed(result.grand_mean)) ** 2 / total
    means = important_first(
        means.iloc[:, means.columns.get_indexer(univariate.index)], gaps.sum(axis=1) * result.counts
    )
    for name in means.columns.intersection(list(result.schema.dates)):
        as_date = date_style(result.within_sd[name])
        means[name] = [as_date(days).text for days in means[name]]
    means.insert(0, "n", result.counts, allow_duplicates=True)
    plots = _plots(result, "means", *(["he"] if len(result.variables) > 1 else []))
    effect_findings, effects = next_questions.effects(result)
    listings = [
        *effects,
        tests,
        singly,
        Listing(
            scales.means_title(result.schema, "Adjusted means" if result.covariates else "Group means"),
            means,
            "Each mean is over the same rows as the tests above, or over those of them that have its variable."
            + scales.of_means(result.schema),
            scale=result.within_sd.drop(list(result.schema.transform.names), errors="ignore").to_dict(),
        ),
    ]
    return Section(
        "Do the groups differ?",
        [findings.manova_finding(result), *effect_findings, *findings.basis_findings(result)],
        listings,
        plots=plots,
        methods=methods.MANOVA,
        terms=(terms.ETA2, terms.P_VALUE),
    )


@own_sections.register
def _discriminant(result: DiscriminantResult, full: bool, *, is_alone: bool = True) -> list[Section]:
    structure, centroids = result.structure_within, result.centroids
    weights = result.standardized_coefficients.iloc[:, 0].abs()
    listings = [
        Listing(
            "Axes",
            result.axes,
            "Each p-value tests that this axis and all later ones show no difference.",
            (
                "eigenvalue",
                "correlation_ratio",
                "share",
                *("wilks", "chi2", "df", "p_value", "p_verdict") * (not result.shrinkage),
            ),
            most_rows=6,
        ),
        Listing(
            "Centroids",
            important_first(centroids, (centroids**2).sum(axis=1)),
            "Each group's mean score, in within-group standard deviations.",
            scale=1,
        ),
        Listing(
            "Correlations with the axes, within groups",
            structure.iloc[(-structure.iloc[:, 0].abs()).argsort(kind="stable")],
            "The variables nearest to 1 or −1 give an axis its meaning.",
        ),
    ]
    if full:
        intercept = result.intercept.to_frame("(intercept)").T
        listings += [
            Listing(
                "Standardized coefficients",
                important_first(result.standardized_coefficients, weights),
                "Each variable's weight in the score, the others held fixed, per within-group standard deviation.",
            ),
            Listing(
                "Raw coefficients",
                pd.concat([important_first(result.coefficients, weights), intercept]).rename_axis("variable"),
                "A row's score is its values times these, plus the intercept." + scales.of_coefficients(result.schema),
                mixes_units=True,
                scale={"(intercept)": 1},
            ),
        ]
        if (functions := result.classification_functions) is not None:
            reading = "Multiply a new row's values by a column and add the constant. The largest sum gives its group."
            reading += scales.of_coefficients(result.schema)
            listings.append(Listing("Classification functions", functions, reading, mixes_units=True))
    kinds = (
        ["plane", "circle"]
        if len(result.axes) > 1
        else ["distribution", *(["contributions"] if len(structure) > 1 else [])]
    )
    plots = _plots(result, *kinds, *(["scree"] if len(result.axes) > 3 else []))
    return [
        Section(
            "Along which axes?",
            findings.discriminant_findings(result) + (findings.basis_findings(result) if is_alone else []),
            listings,
            plots=plots,
            methods=methods.DISCRIMINANT,
            terms=[terms.DISCRIMINANT_AXIS],
        )
    ]


@own_sections.register
def _correspondence(result: Correspondence, full: bool) -> list[Section]:
    clouds: dict[str, PointCloud | None] = {
        "Rows": result.rows,
        "Columns": result.columns,
        "Supplementary rows": result.supplementary_rows,
        "Supplementary columns": result.supplementary_columns,
    }
    listings = [axes_listing(result.axes)] if len(result.axes) else []
    listings += [cloud_listing(title, cloud, 3 if full else 2) for title, cloud in clouds.items() if cloud is not None]
    if result.columns.labels.isin(result.schema.answers).all():
        # They are tick boxes, which go by their captions.
        listings = [replace(x, labels_hold=Holds.COLUMNS) if x.title == "Columns" else x for x in listings]
    if result.supplementary_variables and len(result.axes):
        correlations = result.supplementary_variables.coordinates.iloc[:, : 3 if full else 2]
        reading = "Each number's correlation with an axis, which runs from −1 to 1."
        listings.append(
            Listing(
                "Supplementary numbers", correlations, reading, tuple(correlations.columns), labels_hold=Holds.COLUMNS
            )
        )
    if full and len(result.axes) > 1:
        reading = (
            "Keep the axes above the average inertia. Each p-value tests that this axis and all later ones are chance."
        )
        tests = ("f", "df1", "df2", "p_verdict") if "f" in result.axis_guide else ("chi2", "df", "p_value")
        listings.insert(
            1, Listing("How many axes to keep", result.axis_guide, reading, ("share", "above_average", *tests))
        )
    if full and len(result.rows) * len(result.columns) <= 10_000:
        reading = "Beyond +2 or −2, a cell holds clearly more or fewer than independence would give."
        squares = result.residuals**2

        def arranged(table: pd.DataFrame) -> pd.DataFrame:
            return important_first(important_first(table, squares.sum(axis=1)).T, squares.sum()).T

        listings += [
            Listing("Pearson residuals", arranged(result.residuals), reading, scale=1),
            Listing("Counts", arranged(result.observed), "The table that was analysed."),
        ]
    kinds = [["mosaic"], ["line", "mosaic"], ["map", "mosaic", "contributions", "scree"]][min(len(result.axes), 2)]
    title = "Which rows and columns go together?"
    return [
        Section(
            title,
            findings.ca_findings(result),
            listings,
            plots=_plots(result, *kinds),
            methods=methods.CA,
            terms=(terms.V, terms.CA_AXIS),
        )
    ]


@own_sections.register
def _analysis(result: Analysis, full: bool) -> list[Section]:
    manova, axes, description = result.manova, result.discriminant, result.description
    found = [_verdict_section(manova, full)] if manova else wide_sections(result)
    found += _discriminant(axes, full, is_alone=not manova) if axes else []
    found.append(tests_section(description, True) if full else brief_section(description))
    if manova and manova.covariates:
        for section in found[1:]:
            section.findings.insert(0, f"Without allowing for {Wording(result.schema).listed(manova.adjusted_for)}:")
    if not full:
        # The description repeats each variable's own test, and the findings sum up the axes.
        for section in found[:-1]:
            section.listings = section.listings[:1]
    elif manova:
        found[1:1] = _follow_ups(manova)
    if manova and description.categorical["corrected_v"].max() ** 2 > manova.tests["effect_size"].iloc[0]:
        # The answer lies in the categories, so they come first.
        found.insert(0, found.pop())
    return [*group_sections(description), *found, *trust_sections(description, manova, result.wide)] if full else found
