"""The whole job at each limit on the size of the data, and at a tenth of it.

`python -m benchmarks at_limits` runs them all, each in a process of its own.
`python -m benchmarks.limits JOB FRACTION` runs one. Linux only.
"""

import resource
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import partita as pt
from benchmarks.harness import case
from partita.vocabulary import limits

MOST_BYTES, MOST_SECONDS = 4e9, 1800
# Ten times the size may cost this many times the time, unless the step is quick anyway.
MOST_GROWTH, QUICK = 20, 10
STEPS = {
    "print": lambda result: str(result),
    "HTML": lambda result: result.to_html("out.html"),
    "JSON": lambda result: result.to_json("out.json"),
    "workbook": lambda result: result.to_excel("out.xlsx"),
    "Word": lambda result: result.to_docx("out.docx"),
    "save": lambda result: hasattr(result, "save") and result.save("out.partita"),
}
JOBS = {}
random = np.random.default_rng(0)


def job(function):
    """A job makes data at a fraction of its limit, and returns their size in words and the call that fits them."""
    JOBS[function.__name__] = function
    return function


def labels(n_rows, n_labels, prefix):
    """Each label equally often."""
    codes = random.permutation(n_rows) % n_labels
    return pd.Categorical.from_codes(codes, [f"{prefix}{i}" for i in range(n_labels)])


def numbers(n_rows, n_variables, n_groups, least=None):
    groups = labels(n_rows, n_groups, "g")
    values = random.normal(size=(n_rows, n_variables))
    values[:, :3] += 2 * random.normal(size=(n_groups, 3))[groups.codes]
    return pd.DataFrame(values.clip(least, out=values), copy=False).add_prefix("x").assign(g=groups)


def crossed(n_rows, n_groups, n_levels):
    """Half of the rows have a level that goes with their group."""
    groups, levels = labels(n_rows, n_groups, "g"), labels(n_rows, n_levels, "v")
    codes = np.where(random.random(n_rows) < 0.5, levels.codes, groups.codes.astype(int) % n_levels)
    return pd.DataFrame({"g": groups, "v": pd.Categorical.from_codes(codes, levels.categories)})


def lists(n_rows, n_groups, n_answers):
    ticked = random.integers(n_answers, size=(n_rows, 3))
    return pd.DataFrame({"g": labels(n_rows, n_groups, "g"), "q": [f"a{a};a{b};a{c}" for a, b, c in ticked]})


def sides(fraction, *at_limit):
    """Two sides whose product is that fraction of theirs at the limit."""
    return [round(side * fraction**0.5) for side in at_limit]


@job
def csv(fraction):
    p = round(limits.CROSSED_VARIABLES.most * fraction)
    frame = pd.DataFrame(random.integers(10**6, size=(400, p))).add_prefix("x").assign(g=labels(400, 4, "g"))
    frame.to_csv("wide.csv", index=False)
    return f"`describe`, CSV of 400 × {p:,} whole numbers", partial(pt.describe, "wide.csv", "g")


@job
def variables(fraction):
    """The size of this job is that of a scatter matrix."""
    (p,) = sides(fraction, limits.CROSSED_VARIABLES.most)
    return f"`manova`, {p:,} variables", partial(pt.manova, numbers(p + p // 4, p, 3), "g")


@job
def axes(fraction):
    (p,) = sides(fraction, limits.CROSSED_VARIABLES.most)
    return f"`pca`, {p:,} variables", partial(pt.pca, numbers(p + p // 4, p, 3).drop(columns="g"))


@job
def scatter(fraction):
    k = round(limits.SCATTER_CELLS.most * fraction / 200**2)
    frame = numbers(20 * k, 200, k).assign(w=random.uniform(1, 2, 20 * k))
    return f"`manova`, {k:,} groups × 200², weighted", partial(pt.manova, frame, "g", weights="w")


@job
def groups(fraction):
    k = round(limits.GROUPS.most * fraction)
    return f"`analyze`, {k:,} groups × 5 variables", partial(pt.analyze, numbers(10 * k, 5, k), "g")


@job
def groups_of_levels(fraction):
    k = round(limits.GROUPS_OF_LEVELS.most * fraction)
    return f"`describe`, {k:,} groups × 5 levels", partial(pt.describe, crossed(10 * k, k, 5), "g")


@job
def levels(fraction):
    n = round(limits.LEVELS.most * fraction)
    return f"`describe`, 5 groups × {n:,} levels", partial(pt.describe, crossed(30 * n, 5, n), "g", categorical="v")


@job
def means(fraction):
    """Amounts cost most, since they have fold changes and zeros too."""
    k, p = sides(fraction, limits.MEANS.most // 1000, 1000)
    return f"`describe`, {k:,} groups × {p:,} means", partial(pt.describe, numbers(3 * k, p, k, least=0), "g")


@job
def sparse_means(fraction):
    k, p = sides(fraction, limits.MEANS.most // limits.VARIABLES.most, limits.VARIABLES.most)
    counts = sparse.random_array((50 * k, p), density=0.01, format="csr", rng=random).ceil()
    return f"`describe`, {k:,} groups × {p:,} sparse counts", partial(pt.describe, counts, labels(50 * k, k, "g"))


@job
def shares(fraction):
    k, n = sides(fraction, limits.SHARES.most // 4000, 4000)
    return f"`describe`, {k:,} groups × {n:,} levels", partial(pt.describe, crossed(100 * k, k, n), "g")


@job
def answers(fraction):
    n = round(limits.ANSWERS.most * fraction)
    return f"`describe`, {n:,} answers", partial(pt.describe, lists(20_000, 5, n), "g", multiple="q")


@job
def pairs_of_answers(fraction):
    k = round(limits.PAIRS_OF_ANSWERS.most * fraction / 100**2)
    return f"`ca`, {k:,} groups × 100² answers", partial(pt.ca, lists(30 * k, k, 100), "g", "q", multiple="q")


@job
def table_cells(fraction):
    k, n = sides(fraction, limits.TABLE_COLUMNS.most - 1, limits.TABLE_CELLS.most // limits.TABLE_COLUMNS.most)
    return f"`tabulate`, {k:,} groups × {n:,} levels", partial(pt.tabulate, crossed(200 * k, k, n), "g")


@job
def dense_cells(fraction):
    n, p = sides(fraction, limits.DENSE_CELLS.most // 1000, 1000)
    table = random.integers(1, 9, size=(n, p), dtype=np.int8)
    table[: n // 2, : p // 2] += 5
    return f"`ca`, a dense table of {n:,} × {p:,}", partial(pt.ca, table)


@job
def crossed_levels(fraction):
    (n,) = sides(fraction, limits.CROSSED_LEVELS.most // 20)
    frame = pd.DataFrame({f"q{j}": labels(20_000, 20, "v") for j in range(n)})
    return f"`mca`, {20 * n:,} levels", partial(pt.mca, frame)


@job
def crossed_cells(fraction):
    a, b = sides(fraction, limits.CROSSED_CELLS.most // 40, 40)
    frame = numbers(20 * a * b, 3, a).assign(h=labels(20 * a * b, b, "h"))
    return f"`manova`, {a} × {b} crossed cells", partial(pt.manova, frame, ["g", "h"])


@job
def clusters(fraction):
    k = round(limits.CLUSTERS.most * fraction)
    return f"`cluster`, {k} clusters", partial(pt.cluster, numbers(20_000, 5, k).drop(columns="g"), k=k)


def measured(work):
    """The work's value, and a cell with its CPU seconds."""
    start = time.process_time()
    try:
        value, remark = work(), ""
    except pt.DataError:
        value, remark = None, " (refused)"
    return value, f"{time.process_time() - start:.1f}{remark}"


def run(name, fraction):
    """Print the job's line of the table, cell by cell, so that a process that dies shows how far it came."""
    warnings.simplefilter("ignore")
    cell = partial(print, end=" | ", flush=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        size, fit = JOBS[name](fraction)
        cell(f"| {size}")
        result, seconds = measured(fit)
        cell(seconds)
        for step in STEPS.values():
            cell("" if result is None else measured(partial(step, result))[1])
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} |")


def _in_child(name, fraction):
    """The figures of the job's line, which end with the gigabytes. None if the process died."""

    def confine():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))

    command = [sys.executable, "-m", "benchmarks.limits", name, str(fraction)]
    child = subprocess.run(command, stdout=subprocess.PIPE, text=True, preexec_fn=confine, check=False)
    print(child.stdout.strip(), flush=True)
    cells = child.stdout.split("|")[2:-1]
    return None if child.returncode else [float(cell.split()[0]) if cell.strip() else 0.0 for cell in cells]


def _is_met(tenth, full):
    if tenth is None or full is None:
        return False
    steps = zip(tenth[:-1], full[:-1], strict=True)
    return full[-1] * 1e9 <= MOST_BYTES and all(large <= max(MOST_GROWTH * small, QUICK) for small, large in steps)


@case
def at_limits():
    headings = ["Job", "fit", *STEPS, "Peak GB"]
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    missed = [name for name in JOBS if not _is_met(_in_child(name, 0.1), _in_child(name, 1))]
    print(f"\nMISSED: {', '.join(missed)}" if missed else "\nAll within 4 GB and in proportion.")


if __name__ == "__main__":
    run(sys.argv[1], float(sys.argv[2]))
