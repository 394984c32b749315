"""The side-by-side table as a part of something larger: a report, a full printout or a workbook."""

from partita.methods.description.description import Description
from partita.methods.tabulation.tabulation import Tabulation
from partita.present import paper, scales
from partita.present.document import Section, own_sections
from partita.present.formats import plain
from partita.present.side_by_side.extract import IN_A_REPORT, Bounds, Extract
from partita.present.side_by_side.layout import printed
from partita.present.side_by_side.printed import PrintedTable
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import joined
from partita.vocabulary.schema import Schema

_INDENTS = 2.2
_MOST_CELLS_UNCUT = 6000


def section_of(groups: Description | Tabulation) -> Section:
    return Section("Side by side", [], methods=_methods(groups), side_by_side=groups)


def _methods(groups: Description | Tabulation) -> str:
    schema = groups.schema
    tested = set(schema.variables) - set(schema.expanded(groups.active))
    sentences = {
        "Numeric variables were summarized by their mean and standard deviation or, if skewed, by their median and "
        "quartiles.": schema.numeric,
        "For transformed variables, the mean and the standard deviation are geometric.": scales.is_scaled(schema),
        "Percentages are of those who answered.": schema.categorical,
        "Means were compared by an F test with Brown and Forsythe's adjustment for unequal spreads, corrected for "
        "skew.": tested.intersection(schema.numeric),
        "Percentages were compared by Pearson's χ² test, with a simulated p-value where expected counts were "
        "small.": tested.intersection(schema.categorical),
        "Pairs of groups were compared only after a significant test, with Holm's adjustment.": tested,
        _sampling(schema): tested,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies).strip()


def _sampling(schema: Schema) -> str:
    roles = {"weights": schema.weights, "strata": schema.strata, "units": schema.unit, "population sizes": schema.fpc}
    design = joined(f"the {role} in {plain(name)}" for role, name in roles.items() if name)
    return design and f"Standard errors were linearized, and χ² had Rao and Scott's correction, to allow for {design}."


@own_sections.register
def _tabulation(result: Tabulation, full: bool) -> list[Section]:
    return [section_of(result)]


def table_of(groups: Description | Tabulation, bounds: Bounds | None = IN_A_REPORT) -> PrintedTable:
    """A table that cannot be made must not cost the report. It has no lines, and its footnote says why."""
    try:
        return printed(_tabulation_of(groups), bounds=bounds)
    except DataError as error:
        return PrintedTable("The side-by-side table is left out", [], [], [plain(error)])


def uncut(groups: Description | Tabulation, shown: PrintedTable) -> PrintedTable | None:
    """The whole table, if the one shown is cut and a page can hold it too."""
    if not shown.lines:
        return None
    tabulation = _tabulation_of(groups)
    if len(tabulation.numeric) + len(tabulation.levels) > _MOST_CELLS_UNCUT:
        return None
    return printed(tabulation) if Extract(tabulation, IN_A_REPORT).left_out else None


def _tabulation_of(groups: Description | Tabulation) -> Tabulation:
    return groups if isinstance(groups, Tabulation) else groups.shown_tabulation


def printed_blocks(table: PrintedTable) -> list[PrintedTable]:
    """As a browser can print them. It wraps a cell between its figures."""
    labels = paper.column_width(table.corner, (line.text for line in table.lines), are_figures=False) + _INDENTS
    widths = [
        paper.column_width(
            column.heading,
            {part.text for cell in table.cells(j) for part in (cell.main, cell.aside)},
            are_figures=True,
        )
        for j, column in enumerate(table.columns)
    ]
    return [table.of_columns(block) for block in table.blocks(widths, paper.PAGE_WIDTH - labels)]
