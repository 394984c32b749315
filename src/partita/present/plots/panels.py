"""A panel for each of some numeric variables, with a line for each group."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from partita.numerics import Array
from partita.present.plots.canvas import TALLEST, WIDTH, Canvas, RowNames, foremost, panel_title
from partita.present.plots.lettering import TEXT, Font
from partita.present.plots.naming import captions, group_names
from partita.present.plots.ticks import variable_ticks
from partita.vocabulary.schema import Schema

_NAME_WIDTH, _MARGINS = 130, 50


class VariablePanels:
    """What fits on a page: the groups that stand out most, and the first of the variables unless all were asked for."""

    def __init__(
        self,
        schema: Schema,
        groups: Sequence[object],
        prominence: Array,
        variables: Sequence[str],
        *,
        most_variables: int | None,
        least_line: float = 0,
    ) -> None:
        self._schema, self._n_groups, self._n_variables = schema, len(groups), len(variables)
        self.groups = foremost(prominence, 36)
        self.names = group_names(schema, (groups[k] for k in self.groups))
        if len(self.groups) > (most := int((TALLEST - 20) // RowNames(self.names, _NAME_WIDTH).line_height)):
            self.groups = foremost(prominence, most)
            self.names = group_names(schema, (groups[k] for k in self.groups))
        self._rows = RowNames(self.names, _NAME_WIDTH)
        self._body = max(self._rows.height, min(least_line * len(self.groups), 220), 44)
        self._n_columns = min(len(variables), 3 if self._body > 260 and self._rows.width < 70 else 2)
        fitting = self._n_columns * max(int(TALLEST // (self._body + _MARGINS)), 1)
        self.variables = variables[: most_variables and min(most_variables, fitting)]

    def draw(self, canvas: Canvas, *, shows_ratios: bool = False) -> list[Axes]:
        font, n_columns = Font(TEXT + 0.5), self._n_columns
        width = (WIDTH - self._rows.width - 15) / n_columns - 28
        titles = font.fitted(captions(self._schema, self.variables), width, 3)
        tops = [font.height(*titles[i : i + n_columns]) for i in range(0, len(titles), n_columns)]
        panels = canvas.panels(len(titles), n_columns, sum(tops) + len(tops) * (self._body + 32))
        for i, (ax, name, title) in enumerate(zip(panels, self.variables, titles, strict=True)):
            if i % n_columns:
                ax.set(yticks=[], ylim=panels[0].get_ylim())
            else:
                self._rows.draw(ax)
            variable_ticks(ax.xaxis, self._schema, name, shows_ratios=shows_ratios)
            panel_title(ax, title)
        return panels

    @property
    def left_out(self) -> str:
        cuts = [
            (len(self.variables), self._n_variables, "variables, chosen by how much the groups differ"),
            (len(self.groups), self._n_groups, "groups, those that stand out most"),
        ]
        return "".join(f"{shown} of the {count:,} {which}. " for shown, count, which in cuts if shown < count)
