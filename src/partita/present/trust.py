"""Can it be trusted? One sentence answers, from what limits the findings."""

from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from partita.methods.description.cuts import Kind
from partita.methods.description.description import Description
from partita.methods.distances.wide import WideVerdict
from partita.methods.means.manova import ManovaResult
from partita.present import methods
from partita.present.document import F_TEST, Listing, Section
from partita.present.findings import may_be_dependent
from partita.present.portraits import marked_in_range
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import joined

TITLE = "Can it be trusted?"
_SMALL_GROUP = 10
# A p-value above this part of the level is a close call.
_CLOSE = 1 / 5


class Doubts(NamedTuple):
    """Clauses. A grave one bears on every finding, and a slight one on some."""

    grave: list[str]
    slight: list[str]

    @property
    def answer(self) -> str:
        if self.grave:
            return f"Only with care: {'; '.join([*self.grave, *self.slight])}."
        if self.slight:
            return f"Mostly, but {'; and '.join(self.slight)}."
        return f"Yes: every group has at least {_SMALL_GROUP} rows, and the tests allow for unequal spreads and skew."


def doubts(description: Description | None, manova: ManovaResult | None, wide: WideVerdict | None = None) -> Doubts:
    result = description or manova
    assert result is not None
    words, found, (counts, noun) = Wording(result.schema), Doubts([], []), _sizes(result)
    if may_be_dependent(result):
        found.grave.append("the rows were taken as independent though they may not be, which overstates differences")
    if result.active:
        is_all = description.claims().variables["active"].all() if description else manova and not manova.verdict
        (found.grave if is_all else found.slight).append(
            "the groups differ by construction on the variables that built them, so those are not tested"
        )
    if manova and 2 * manova.basis.n < manova.basis.n_total:
        found.grave.append(f"the verdict rests on only {manova.basis.n:,} of the {manova.basis.n_total:,} rows")
    evidence = [manova.verdict.p_value] if manova and manova.verdict else []
    if manova and manova.has_terms:
        evidence = [term.verdict.p_value for term in manova.all_terms.values() if term.verdict]
    evidence += list(description.claims().variables["p_adjusted"].dropna()) if description else []
    if wide and not wide.differs and min(evidence, default=1) < result.alpha:
        found.grave.append("the variables taken together show no clear difference, so the single ones are only leads")
    elif wide and not wide.differs and wide.p_all_variables is None:
        found.slight.append("the rows could not be compared as wholes, so many small differences may go unseen")
    evidence += [wide.p_value] if wide else []
    if result.alpha * _CLOSE < min(evidence, default=1) < result.alpha:
        found.slight.append("the evidence is only just enough, and another sample might not repeat it")
    if len(small := counts.index[counts < _SMALL_GROUP]):
        which = "every group has" if len(small) == len(counts) else joined(map(words.group, small), 3)
        which += "" if len(small) == len(counts) else " has" if len(small) == 1 else " have"
        found.slight.append(f"{which} under {_SMALL_GROUP} {noun}, so that real differences there may go unseen")
    uneven = marked_in_range(description, Kind.MISSING) if description else []
    if manova:
        uneven += list(manova.basis.gaps.index[manova.basis.gaps < manova.alpha])
    if len(uneven):
        found.slight.append(
            f"some groups lack {words.quoted(uneven)} more often than others, so their values may not be typical"
        )
    return found


def _sizes(result: Description | ManovaResult) -> tuple["pd.Series[int]", str]:
    """What each mean rests on, and what those are called. A level's rests on all its cells, however small they are."""
    levels = {}
    if isinstance(result, ManovaResult) and result.is_reduced:
        counts = [term.counts for term in result.all_terms.values() if term.n_pairs and not term.is_block]
        levels = {str(own.index.name): own[own > 0] for own in counts if own.index.name in result.schema.by}
    if (units := result.unit_counts()) is None:
        return pd.concat([*levels.values()] or [result.counts]), "rows"
    by_factor = [own for own in map(result.unit_counts, levels) if own is not None]
    return pd.concat(by_factor or [units]), f"units of ‘{Wording(result.schema).variable(result.schema.unit)}’"


def trust_sections(
    description: Description | None, manova: ManovaResult | None, wide: WideVerdict | None = None
) -> list[Section]:
    tests = _spread_tests(manova) if manova else {}
    section = Section(TITLE, [doubts(description, manova, wide).answer], answers_title=True)
    if description and len(wider := marked_in_range(description, Kind.TAILS)):
        section.remark = f"The groups differ in the spread of {Wording(description.schema).quoted(wider)}."
    elif manova and tests and manova.box_m.p_value < manova.alpha:
        section.remark = "The groups differ in their spreads or correlations, or the rows are not normal."
    elif tests:
        section.remark = "The groups do not clearly differ in their spreads."
    section.remark += " The findings do not assume equal spreads." if section.remark else ""
    if tests:
        reading = (
            "A small p-value for Box's M says that the groups' spreads differ, or that the rows are not normal. "
            "Johansen's test compares the means without assuming equal spreads."
        )
        table = pd.DataFrame(tests.values(), pd.Index(tests, name="test")).drop(columns="test", errors="ignore")
        section.listings = [Listing("Unequal spreads", table, reading, ("statistic", *F_TEST))]
        section.methods = methods.SPREADS
    return [section]


def _spread_tests(result: ManovaResult) -> dict[str, dict[str, object]]:
    """Those that the groups are large enough for."""
    tests = {}
    with suppress(DataError):
        tests["Box's M (χ²)"] = {"statistic": result.box_m.chi2, "df1": result.box_m.df} | vars(result.box_m)
        tests["Johansen"] = vars(result.johansen)
    return tests
