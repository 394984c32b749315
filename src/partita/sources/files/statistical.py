"""SPSS, Stata and SAS files, with their value labels and missing-value codes."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from partita.rows.labels import clean_label
from partita.sources.columns import as_labels
from partita.sources.detect.spelling import Spelling
from partita.sources.files.options import FileOptions
from partita.sources.frames import from_frame
from partita.sources.source import InMemory
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import note_on


def read_statistical(path: Path, label: str, kind: str, options: FileOptions, spelling: Spelling) -> InMemory:
    extras: dict[str, Any] = {} if kind == "por" else {"encoding": options.encoding}
    catalog = path.with_suffix(".sas7bcat")
    try:
        # By default pyreadstat reads user-defined missing codes as missing.
        frame, meta = getattr(pyreadstat, f"read_{kind}")(str(path), **extras)
        formats = pyreadstat.read_sas7bcat(str(catalog))[1] if kind == "sas7bdat" and catalog.exists() else meta
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError("bad_statistical_file", name=label, cause=str(error)) from None
    partly = []
    for name, label_set in meta.variable_to_label.items():
        value_labels = (formats.value_labels or {}).get(label_set, {})
        frame[name] = frame[name].mask(frame[name].isin(spelling.missing_numbers))
        codes = sorted(frame[name].dropna().unique())
        n_labelled = sum(code in value_labels for code in codes)
        # Labels on the two ends of a scale alone do not make it categorical.
        if n_labelled and (2 * n_labelled > len(codes) or isinstance(codes[0], str)):
            frame[name] = _labelled(frame[name], codes, value_labels)
        elif n_labelled:
            partly.append(name)
    source = from_frame(frame, spelling)
    source.note(*note_on("partly_labelled", partly))
    return source


def _labelled(values: "pd.Series[Any]", codes: list[Any], value_labels: dict[Any, str]) -> Any:
    plain = [str(clean_label(code)) for code in as_labels(codes)]
    texts = [value_labels.get(code, "").strip() or text for code, text in zip(codes, plain, strict=True)]
    uses = Counter(texts)
    texts = [text if uses[text] == 1 else f"{text} ({code})" for text, code in zip(texts, plain, strict=True)]
    return pd.Categorical(values, categories=codes, ordered=True).rename_categories(
        dict(zip(codes, texts, strict=True))
    )
