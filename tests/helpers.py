import ast
import json
import re
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import partita as pt

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
DATASETS = Path(str(files("partita.datasets")))
PENGUINS = DATASETS / "penguins.csv"
SOURCE = Path(pt.__file__).parent
SIX_TABLES = ["numeric", "numeric_by_group", "categorical", "categorical_by_group", "levels", "levels_by_group"]
VERDICTS = ("p_verdict", "p_adjusted")
FOLD_CHANGES = ("fold_change", "nonzero_share", "rest_nonzero_share")
M = np.array([[20, 5, 1], [5, 20, 4], [2, 6, 15]])
TABLE = pd.DataFrame(M, list("abc"), list("xyz"))
HEADER = "g,x,y\n"
BODY = "a,1.5,2\na,2.5,1\na,2.0,4\nb,4.5,3\nb,5.5,7\nb,6.5,5\n"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="reads data sets that may not be redistributed")


@cache
def frozen(name):
    return json.loads((ROOT / "tests" / "frozen" / f"{name}.json").read_text(encoding="utf-8"))


@cache
def source_trees():
    return {path.relative_to(SOURCE): ast.parse(path.read_bytes()) for path in sorted(SOURCE.rglob("*.py"))}


def close(got, wanted, rtol=1e-9, atol=1e-12):
    np.testing.assert_allclose(np.asarray(got, float), np.asarray(wanted, float), rtol=rtol, atol=atol)


def signs(got, wanted):
    """The flips that bring our axes onto another program's."""
    return np.sign((np.asarray(got) * np.asarray(wanted)).sum(axis=0))


def printed(value, text):
    """Assert agreement with a printed figure, to half a unit of its last digit."""
    mantissa, _, exponent = text.partition("e")
    unit = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    assert abs(value - float(text)) <= unit / 2 * (1 + 1e-6), f"{value} is not {text}"


def says(message, code, /, **parameters):
    """Whether a note, an error or a warning has this code and these parameters.

    A list stands for a tuple, and a function is a condition on the value.
    """

    def agrees(got, wanted):
        return wanted(got) if callable(wanted) else got == (tuple(wanted) if isinstance(wanted, list) else wanted)

    return agrees(message.code, code) and all(agrees(message.parameters[key], x) for key, x in parameters.items())


def including(*items):
    return lambda found: all(item in found for item in items)


def one_of(*choices):
    return lambda found: found in choices


def _find(messages, code, parameters):
    found = [message for message in messages if says(message, code, **parameters)]
    assert found, f"no {code} with {parameters} in {[(message.code, message.parameters) for message in messages]}"
    return found[0]


def noted(result, code, /, **parameters):
    """Assert that the result has such a note, and return it."""
    return _find(result.notes, code, parameters)


@contextmanager
def refused(code, /, **parameters):
    with pytest.raises(pt.DataError) as caught:
        yield
    _find([caught.value], code, parameters)


@contextmanager
def warned(code, /, **parameters):
    with pytest.warns(pt.DataWarning) as caught:
        yield
    _find([one.message for one in caught if one.category is pt.DataWarning], code, parameters)


def codes(result):
    return {note.code for note in result.notes}


def at_line(number, name="data.csv"):
    return pt.Note("line_of_file", number=number, name=name)


def at_row(number):
    return pt.Note("row", number=number)


def lacking(name, place):
    return pt.Note("row_lacks", place=place, name=name)


def because(reason, *names):
    """The condition that an error's `why` gives this reason for each of these columns."""
    clauses = including(*(pt.Note("column_is", name=name, reason=reason) for name in names))
    return lambda why: clauses(why.parameters["reasons"])


def facts(sentence):
    """The quoted names and the figures of a sentence, which no rewording changes."""
    return {name or number for name, number in re.findall(r"\B['‘](.+?)['’]\B|(\d+(?:[.,]\d+)*)", sentence)}


def command(*arguments):
    """The command, in process, with its errors raised and not printed."""
    from partita.cli.running import run

    run(list(map(str, arguments)))


def wilks(result):
    return result.tests.loc["wilks", "statistic"]


def line(table, **keys):
    """The one line of a flat table with these keys."""
    (position,) = np.flatnonzero(np.all([table[key] == value for key, value in keys.items()], axis=0))
    return table.iloc[position]


def same_frame(got, wanted, rtol=1e-9):
    pd.testing.assert_frame_equal(got, wanted, rtol=rtol, atol=rtol / 100, check_dtype=False, check_index_type=False)


def same_analysis(got, wanted, rtol=1e-9, apart_from=()):
    tables = {
        "description": SIX_TABLES,
        "manova": ["tests", "means", "within_by_group", "between"],
        "discriminant": ["axes", "coefficients", "centroids"],
    }
    for part, names in tables.items():
        for name in names:
            both = (getattr(getattr(result, part), name) for result in (got, wanted))
            same_frame(*(table.drop(columns=list(apart_from), errors="ignore") for table in both), rtol)


def mixed(seed, n_rows=120, n_groups=3, gaps=0.0):
    """Groups `g`, three numeric and two categorical variables."""
    random = np.random.default_rng(seed)
    groups = random.permutation(np.arange(n_rows) % n_groups)
    values = random.normal(size=(n_rows, 3)) + random.normal(size=(n_groups, 3))[groups]
    frame = pd.DataFrame(values, columns=["x", "y", "z"]).assign(
        colour=np.array(["red", "green", "blue"])[(groups + random.poisson(0.7, n_rows)) % 3],
        answer=random.choice(["yes", "no"], n_rows),
    )
    return frame.mask(random.random(frame.shape) < gaps).assign(g=[f"group {k}" for k in groups])


def weighted_penguins():
    return pt.datasets.penguins().assign(w=1 + np.arange(344) % 3)


def with_margins(table, row="Total", column="Total"):
    table = table.assign(**{column: table.sum(axis=1)})
    return pd.concat([table, table.sum().to_frame(row).T])


def pieces(frame, *cuts):
    return [frame.iloc[start:stop] for start, stop in zip((0, *cuts), (*cuts, len(frame)), strict=True)]
