"""Results as text, JSON, pictures, pages, workbooks and documents. Each form imports its libraries when asked for."""

from typing import TYPE_CHECKING, Any, TypeGuard

import pandas as pd

from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present.formats import plain
from partita.present.wording import Wording
from partita.vocabulary.output import PathLike, atomic_output

if TYPE_CHECKING:
    from partita.present.side_by_side.printed import PrintedTable

_WRITTEN_AT_ONCE = 2**24


def text(result: Result, full: bool, title: str | None) -> str:
    from partita.present.terminal import render, render_table

    if _is_table_alone(result):
        return render_table(_printed(result, title, is_bounded=not full), _notes(result))
    return render(result, full, title)


def notebook(result: Result) -> str:
    from partita.present.page import render_fragment
    from partita.present.side_by_side.page import render_html

    if _is_table_alone(result):
        return render_html(_printed(result, is_bounded=True), _notes(result), is_page=False)
    return render_fragment(result)


def table(result: Tabulation) -> pd.DataFrame:
    from partita.present.side_by_side.frame import as_frame

    return as_frame(_printed(result))


def to_json(result: Result, path: PathLike | None, title: str | None) -> str:
    from partita.present.export import render_json

    return _saved(render_json(result, title), path, result)


def to_html(result: Result, path: PathLike | None, title: str | None) -> str:
    from partita.present.page import render_report
    from partita.present.side_by_side.page import render_html

    if _is_table_alone(result):
        return _saved(render_html(_printed(result, title), _notes(result), is_page=True), path, result)
    return _saved(render_report(result, title), path, result)


def to_markdown(result: Tabulation, path: PathLike | None, title: str | None) -> str:
    from partita.present.side_by_side.markdown import render_markdown

    return _saved(render_markdown(_printed(result, title)), path, result)


def to_latex(result: Tabulation, path: PathLike | None, title: str | None) -> str:
    from partita.present.side_by_side.latex import render_latex

    return _saved(render_latex(_printed(result, title)), path, result)


def to_excel(result: Result, path: PathLike, title: str | None) -> None:
    from partita.present.workbook import write_sheet, write_workbook

    with atomic_output(path, result.schema.files) as draft:
        if _is_table_alone(result):
            write_sheet(_printed(result, title), _notes(result), draft)
        else:
            write_workbook(result, draft, title)


def to_docx(result: Result, path: PathLike, title: str | None) -> None:
    with atomic_output(path, result.schema.files) as draft:
        if _is_table_alone(result):
            from partita.present.word.table_alone import check_size, write_table

            check_size(result)
            write_table(_printed(result, title), draft)
        else:
            from partita.present.word.report import write_report

            write_report(result, draft, title)


def plot(result: Result, kind: str | None, ax: Any = None, **options: Any) -> Any:
    from partita.present.plots.canvas import Canvas
    from partita.present.plots.catalogue import draw

    canvas = draw(Canvas(ax), result, kind, **options)
    return ax or (canvas.drawn[0] if len(canvas.drawn) == 1 else canvas.figure)


def _is_table_alone(result: Result) -> TypeGuard[Tabulation]:
    """With further results, a tabulation is one section of a report."""
    return isinstance(result, Tabulation) and not result.extras


def _printed(result: Tabulation, title: str | None = None, *, is_bounded: bool = False) -> "PrintedTable":
    from partita.present.side_by_side.extract import ON_A_SCREEN
    from partita.present.side_by_side.layout import printed

    return printed(result, title, ON_A_SCREEN if is_bounded else None)


def _notes(result: Tabulation) -> list[str]:
    """The table itself shows which columns were taken as what."""
    return Wording(result.schema).glossed(dict.fromkeys(map(plain, result.notes)))


def _saved(content: str, path: PathLike | None, result: Result) -> str:
    if path is not None:
        with atomic_output(path, result.schema.files) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(
                content[start : start + _WRITTEN_AT_ONCE] for start in range(0, len(content), _WRITTEN_AT_ONCE)
            )
    return content
