"""Results as text, JSON, pictures, pages and workbooks. Each form imports its libraries when first asked for."""

from partita.methods.result import Result
from partita.vocabulary.output import PathLike, atomic_output


def text(result: Result) -> str:
    from partita.present.terminal import render

    return render(result)


def notebook(result: Result) -> str:
    from partita.present.page import render_fragment

    return render_fragment(result)


def to_json(result: Result, path: PathLike | None) -> str:
    from partita.present.export import render_json

    return _saved(render_json(result), path, result)


def _saved(content: str, path: PathLike | None, result: Result) -> str:
    if path is not None:
        with atomic_output(path, result.schema.files) as draft:
            draft.write_text(content, encoding="utf-8")
    return content
