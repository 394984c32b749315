"""What a description says: its finding, its portraits and its tables."""

from typing import NamedTuple

import pandas as pd

from partita.methods.description import abundance
from partita.methods.description.claims import Claims
from partita.methods.description.cuts import Kind
from partita.methods.description.description import Description
from partita.present import methods, portraits, scales, terms
from partita.present.document import F_TEST, Listing, Section, own_sections
from partita.present.findings import capitalized, degree_of, independence_findings, leaders, the_groups
from partita.present.listings import untested_if_active
from partita.present.side_by_side.in_report import section_of
from partita.present.trust import trust_sections
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined

_RANGE_CLAUSES = {
    Kind.TAILS: "in the spread of {names}",
    Kind.ZERO: "in how often {names} {are} zero",
    Kind.MISSING: "in how often {names} {are} missing",
}
# So small a part of the groups can be said to stand out from the rest.
_FEW = 1 / 5
# No report shows more lines of a table.
_MOST_LINES = 1000


class Differences(NamedTuple):
    """Lines of `Claims.variables`, without the variables that repeat another."""

    active: pd.DataFrame
    clear: pd.DataFrame
    unanswered: pd.DataFrame
    """Those on which only the non-response differs."""
    unclear: pd.DataFrame


def differences(result: Description, claims: Claims) -> Differences:
    variables = claims.variables[~claims.variables["variable"].isin(result.repeats.index)]
    if "column" in result.schema.unnamed:
        variables = variables.assign(variable="their profiles")
    tested = variables[~variables["active"]]
    clear = tested[tested["is_clear"]]
    return Differences(
        variables[variables["active"]], clear[~clear["is_gaps"]], clear[clear["is_gaps"]], tested[~tested["is_clear"]]
    )


def standing_out(result: Description, markers: pd.DataFrame) -> list[str]:
    """A sentence on the groups that hold most of the difference, if they are few among many."""
    strengths = portraits.distinctness(markers)
    far = strengths.index[strengths >= strengths.max() / 2]
    if not 0 < len(far) <= min(_FEW * len(result.counts), 3):
        return []
    return [f"It is {joined(map(Wording(result.schema).group, far))} that stand{'s' * (len(far) == 1)} out."]


def other_differences(result: Description, found: Differences) -> list[str]:
    """Clauses that follow "they differ": all that is clear but is no difference in means or in answers."""
    words, clauses = Wording(result.schema), []
    for kind, clause in _RANGE_CLAUSES.items():
        if names := portraits.marked_in_range(result, kind):
            clauses.append(clause.format(names=words.quoted(names), are="are" if len(names) > 1 else "is"))
    if len(found.unanswered):
        questions = words.quoted(found.unanswered["variable"])
        differing = [result.schema.item_of(name) for part in (found.active, found.clear) for name in part["variable"]]
        only = "" if found.unanswered["variable"].isin(differing).any() else ", but not clearly in the answers given"
        clauses.append(f"in how often they give no answer to {questions}{only}")
    return clauses


def description_finding(result: Description, claims: Claims) -> str:
    groups, words = the_groups(len(result.counts), result.schema), Wording(result.schema)
    found, marked, sentences = differences(result, claims), claims.markers[~claims.markers["active"]], []
    if len(found.active) and "column" in result.schema.unnamed:
        sentences.append(f"{capitalized(groups)} were built on {leaders(found.active, words)}.")
    elif len(found.active):
        verb = "sets" if len(found.active) == 1 else "set"
        sentences.append(
            f"Of the variables that built {groups}, {leaders(found.active, words)} {verb} them apart most."
        )
    if len(found.clear):
        degree = degree_of(found.clear["strength"].iloc[0])
        how = degree if len(found.clear) == 1 else "most" if degree == "strongly" else f"{degree}, and most"
        subject = "They also" if sentences else capitalized(groups)
        sentences.append(f"{subject} differ {how} on {leaders(found.clear, words)}.")
        sentences += standing_out(result, marked)
    if others := other_differences(result, found):
        sentences.append(f"{'They also' if sentences else capitalized(groups)} differ {joined(others)}.")
    if len(found.unclear) and not (len(found.clear) or others):
        sentence = "No other variable clearly tells them" if sentences else f"No variable clearly tells {groups}"
        sentence += " apart"
        if len(marked):
            marker = marked.sort_values("p_adjusted", kind="stable").iloc[0]
            sentence += f" as a whole, but {words.group(marker.group)} stands out on "
            sentence += portraits.marker_namer(result)(marker)
        sentences.append(f"{sentence}.")
    return " ".join(sentences)


@own_sections.register
def _description(result: Description, full: bool) -> list[Section]:
    if not full:
        return [brief_section(result)]
    return [*group_sections(result), tests_section(result, True), *trust_sections(result, None)]


def _reading(result: Description, shown: portraits.Sitters) -> str:
    remarks = portraits.omissions(result, shown) + portraits.share_bases(result, shown.markers["variable"])
    return (" ".join(remarks) + scales.of_means(result.schema)).strip()


def brief_section(result: Description) -> Section:
    section, shown = tests_section(result, False), portraits.sitters(result)
    section.portraits = portraits.portraits(result, shown, 12, 5, 40)
    section.portraits_left_out = len(shown.groups) - len(section.portraits)
    section.portraits_reading = _reading(result, shown)
    return section


def group_sections(result: Description) -> list[Section]:
    """Those that need no statistics to be read."""
    shown = portraits.sitters(result)
    drawn = portraits.portraits(result, shown, 60, 8, 120)
    marks = Section(
        "What marks each group?",
        [],
        portraits=drawn,
        portraits_left_out=len(shown.groups) - len(drawn),
        portraits_reading=_reading(result, shown),
        remark="" if drawn else "Nothing clearly marks any group.",
    )
    kinds = ["heatmap", "boxes"] if result.schema.numeric else ["heatmap"]
    # Boxes of values that are mostly zero show nothing.
    kinds = ["dots", "heatmap"] if result.is_mostly_zero else kinds
    pictures = Section("In pictures", [], plots=[(result, kind) for kind in kinds])
    return [marks, section_of(result), pictures]


def _all_rows_caveat(result: Description) -> str:
    if not (names := Wording(result.schema).quoted(portraits.with_gaps(result, result.schema.categorical))):
        return ""
    return f" Here the shares of {names} count the rows without an answer too, so they are lower than in the portraits."


def tests_section(result: Description, full: bool) -> Section:
    categorical, active = result.categorical, ("active",) * bool(result.active)
    test = F_TEST if "f" in categorical else ("chi2", "df", "p_value")
    precision = ("se", "design_effect") if "f" in categorical else ()
    listings = [
        Listing(
            "Numeric variables",
            untested_if_active(result.numeric),
            "The variables that tell the groups apart best come first.",
            ("variable", "eta2", *F_TEST, "p_verdict", "p_adjusted", *active),
            most_rows=8,
        ),
        Listing(
            "Categorical variables",
            untested_if_active(categorical),
            "The corrected V is that of the answers alone, less what chance gives to many levels.",
            ("variable", "cramers_v", "corrected_v", *test, "p_verdict", "p_adjusted", *active),
            most_rows=8,
        ),
    ]
    share = ("group", "variable", "level", "count", "share_of_group", "overall_share")
    if full:
        amounts = abundance.COLUMNS if result.is_mostly_zero else ()
        of_scaled = ("low", "high", "geometric_sd", "ratio") * scales.is_scaled(result.schema)
        mean = ("group", "variable", "n", "mean", "overall_mean", "sd", *of_scaled, *amounts, *precision)
        absent = ("sd", "se") if set(result.schema.numeric) <= set(result.schema.transform.names) else ()
        listings += [
            Listing(
                "Means by group",
                result.mean_cells.strongest(_MOST_LINES),
                "The v-test is the gap to the overall mean in standard errors; the effect size is that gap in "
                "standard deviations."
                + " The spread of a date is in days." * bool(result.schema.dates)
                + scales.of_means(result.schema),
                (*(name for name in mean if name not in absent), "effect_size", "v_test", "p_adjusted"),
                whole_length=len(result.mean_cells),
            ),
            Listing(
                "Levels by group",
                result.level_cells.strongest(_MOST_LINES),
                "The lift is how many times commoner the level is in the group than overall."
                + _all_rows_caveat(result),
                (*share, *precision, "lift", "v_test", "p_adjusted"),
                whole_length=len(result.level_cells),
            ),
        ]
    listings.append(
        Listing(
            "Ranges by group",
            result.range_cells.strongest(_MOST_LINES) if full else portraits.strongest_first(result.marking_ranges),
            "Tails and zeros are shares of the values that are present; (missing) is a share of all rows.",
            (*share, "v_test", "p_adjusted"),
            most_rows=8,
            whole_length=len(result.range_cells) if full else 0,
        )
    )
    explained = [(terms.ETA2, len(result.numeric)), (terms.V, len(categorical)), (terms.P_ADJUSTED, True)]
    return Section(
        "Variable by variable",
        [description_finding(result, result.claims()), *independence_findings(result)],
        [listing for listing in listings if len(listing.frame)],
        methods=methods.description(result),
        terms=[text for text, is_used in explained if is_used],
    )
