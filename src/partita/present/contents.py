"""What an export holds: a result's figures, unrounded, as a tree. A table that is too large gives way to a note."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from partita.methods.clouds import PointCloud
from partita.methods.correspondence.correspondence import Correspondence, Profiles
from partita.methods.description.description import Description
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.means.manova import ManovaResult
from partita.methods.result import Result
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on

Path = tuple[str, ...]
_OF_PAIRS = ("pairs", "differences", "tukey", "games_howell")


class _Table(NamedTuple):
    n_cells: int
    build: Callable[[], Any]
    n_crossed: int = 0
    """The number of variables, if it is a matrix of variables × variables, or a stack of them."""


def contents(result: Result, most_cells: int) -> tuple[dict[str, Any], list[Note]]:
    """The tree, and a note on each table that it lacks for its size. The smallest tables are the first to get room."""
    notes: list[Note] = []
    tree = _outline(result, (), notes)
    tables = [(path, table) for path, table in leaves(tree) if isinstance(table, _Table)]
    room = most_cells
    for path, table in sorted(tables, key=lambda one: one[1].n_cells):
        branch, name = tree, ".".join(path)
        for key in path[:-1]:
            branch = branch[key]
        if table.n_crossed > limits.MOST_EXPORTED_VARIABLES:
            cause = Note("matrix_not_exported", name=name, size=table.n_crossed, most=limits.MOST_EXPORTED_VARIABLES)
        elif table.n_cells > room:
            cause = Note("too_large_to_export", name=name, size=table.n_cells, most=most_cells)
        else:
            branch[path[-1]] = built = _or_why_not(table.build)
            room -= 0 if isinstance(built, Note) else table.n_cells
            continue
        branch[path[-1]] = Note("not_exported", cause=cause)
        notes.append(branch[path[-1]])
    return tree, notes


def leaves(tree: dict[str, Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for name, value in tree.items():
        yield from leaves(value, (*path, name)) if isinstance(value, dict) else [((*path, name), value)]


def _outline(value: Any, path: Path, notes: list[Note]) -> Any:
    """Results, clouds and tests become dictionaries of what they export."""
    if isinstance(value, pd.DataFrame):
        return _Table(value.size, lambda: value)
    if isinstance(value, Result | PointCloud):
        unbuilt = _unbuilt(value)
        tree = {name: unbuilt.get(name) or _or_why_not(partial(getattr, value, name)) for name in value.exported}
        for extra in getattr(value, "extras", ()):
            tree[extra.key if extra.key not in tree else f"{extra.key}_{len(tree)}"] = extra
        if isinstance(value, ManovaResult) and not value.is_reduced and value.terms is None:
            notes += note_on("pairs_not_exported", (".".join((*path, x)) for x in _OF_PAIRS if x not in tree))
        return {name: _outline(part, (*path, name), notes) for name, part in tree.items() if part is not None}
    if is_dataclass(value):
        names = [field.name for field in fields(value) if not field.name.startswith("_")]
        names += getattr(value, "exported", ())
        return {name: _outline(getattr(value, name), (*path, name), notes) for name in names}
    return value


def _or_why_not(build: Callable[[], Any]) -> Any:
    try:
        return build()
    except DataError as error:
        return Note("not_exported", cause=error.note)


def _unbuilt(value: Result | PointCloud) -> dict[str, _Table]:
    """The tables that could fill the memory, so that their size must be known before they are built."""
    sizes, p = dict[str, int](), 0
    if isinstance(value, Description):
        cells = {"numeric": value.mean_cells, "levels": value.level_cells, "ranges": value.range_cells}
        sizes = {f"{name}_by_group": table.n_cells for name, table in cells.items()}
    elif isinstance(value, Correspondence):
        sizes = dict.fromkeys(["observed", "expected", "residuals"], len(value.rows) * len(value.columns))
    elif isinstance(value, Profiles):
        sizes = {"profiles": value.n_cells}
    elif isinstance(value, ManovaResult):
        p = len(value.variables)
        sizes = dict.fromkeys(["total", "within", "between"], p * p) | {"within_by_group": len(value.counts) * p * p}
    elif isinstance(value, DiscriminantResult):
        p = len(value.coefficients)
        sizes = {"covariance": p * p}
    return {name: _Table(size, partial(getattr, value, name), p) for name, size in sizes.items()}
