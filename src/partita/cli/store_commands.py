"""The commands that save, merge and apply."""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from partita.api import saving, summaries
from partita.cli.app import Files, command, described
from partita.cli.output import announce, data_in
from partita.sources.files.paths import check_outputs
from partita.summary.summary import Summary
from partita.vocabulary import options as o
from partita.vocabulary.phrases import counted

Save = Annotated[Path, Parameter(name=["--save", "--output"], help="The file to write.")]


def _keep(summary: Summary, path: Path) -> None:
    summary.save(path)
    print(summary)
    announce(path)


@command(summaries.summarize)
def summarize(files: Files, /, *, save: Save, **options: Any) -> None:
    """For example:

    partita summarize monday.csv --by shop --save monday.partita
    """
    check_outputs([save], files)
    _keep(summaries.summarize(files, **options), save)


@command()
def merge(files: Files, /, *, save: Save) -> None:
    """For example:

    partita merge monday.partita tuesday.partita --save week.partita
    partita analyze week.partita
    """
    check_outputs([save], files)
    _keep(Summary.merge([data_in(files)]), save)


@command(saving.predict)
def predict(
    model: Annotated[Path, Parameter(help="A file saved from discriminant, analyze, cluster, ca, pca, mca or famd.")],
    files: Files,
    /,
    *,
    output: Annotated[Path, described(o.Output)],
    **options: Any,
) -> None:
    """For example:

    partita discriminant iris.csv --by Species --save model.partita
    partita predict model.partita new.csv --output scored.csv
    partita predict model.partita new.csv --output scored.csv --reject 0.01
    """
    print(f"Went through {counted(saving.predict(model, files, output, **options), 'row')}.", file=sys.stderr)
    announce(output)
