"""The commands that save, merge and apply."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from partita.api import groups
from partita.api.options import split_options
from partita.api.saving import load, predict_to_file
from partita.api.writing import table_format
from partita.cli.app import app
from partita.cli.options import By, Columns, Files, Reading, given
from partita.cli.output import announce, check_outputs, data_in
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted

Save = Annotated[Path, Parameter(name=["--save", "--output"], help="The file to write.")]


def _keep(summary: Summary, path: Path) -> None:
    summary.save(path)
    print(summary)
    announce(path)


@app.command(sort_key=11)
def summarize(
    files: Files, /, *, save: Save, by: By = None, chosen: Columns | None = None, reading: Reading | None = None
) -> None:
    """Save a summary of the rows, which the other commands take in the place of a data file.

    For example:

        partita summarize monday.csv --by shop --save monday.partita
    """
    check_outputs([save], files)
    _keep(groups.summarize(files, by, **given(chosen, reading)), save)


@app.command(sort_key=12)
def merge(files: Files, /, *, save: Save) -> None:
    """Add saved summaries up.

    For example:

        partita merge monday.partita tuesday.partita --save week.partita
        partita analyze week.partita
    """
    check_outputs([save], files)
    merged = data_in(files)
    if not isinstance(merged, Summary):
        raise DataError("Only saved summaries can be merged. Make them with `summarize`.")
    _keep(merged, save)


@app.command(sort_key=13)
def predict(
    model: Annotated[Path, Parameter(help="A file saved from discriminant, analyze, cluster, pca, mca or famd.")],
    files: Files,
    /,
    *,
    output: Annotated[Path, Parameter(help="Where to write the rows with their new columns: .csv, .tsv or .parquet.")],
    reading: Reading | None = None,
) -> None:
    """Apply a saved model to rows of any number.

    For example:

        partita discriminant iris.csv --by Species --save model.partita
        partita predict model.partita new.csv --output scored.csv
    """
    fitted = load(model)
    check_outputs([output], [str(model), *files])
    table_format(output)
    n_rows = predict_to_file(fitted, files, output, split_options(given(reading))[1])
    print(f"Scored {counted(n_rows, 'row')}.", file=sys.stderr)
    announce(output)
