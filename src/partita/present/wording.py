"""What a result's columns and groups are called where people read them."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from partita.present.formats import plain, shortened
from partita.vocabulary.phrases import joined, quoted
from partita.vocabulary.schema import Schema

_MOST_WORDED = 200
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_QUOTED = re.compile(r"(?<!\w)('[^']+')(?!\w)( \()?")
_YES_OR_NO = re.compile("yes|no|true|false", re.IGNORECASE)


class Wording:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @cached_property
    def _captions(self) -> dict[str, str]:
        """A caption that two columns share is followed by the column's name."""
        schema = self.schema
        own = {name: text.strip() for name, text in schema.captions.items() if text.strip()}
        for name, answer in schema.answers.items():
            if name not in own and answer.separator is None and answer.column in own:
                own[name] = own[answer.column]
            elif name not in own and answer.question in own:
                own[name] = f"{own[answer.question]}: {answer.label(name)}"
        uses = Counter(own.get(name, name) for name in ({*schema.by, *schema.variables} if own else ()))
        return {name: text if uses[text] < 2 or text == name else f"{text} ({name})" for name, text in own.items()}

    def caption(self, name: object) -> str:
        """A column's caption or else its name, as it was typed."""
        return self._captions.get(str(name), str(name))

    def answer(self, label: object) -> str:
        """A column of a map: the caption of a tick box, and any other label as it is."""
        return self.caption(label) if label in self.schema.answers else str(label)

    def variable(self, name: object, most: int | None = None) -> str:
        return plain(self.caption(name), most)

    def variables(self, names: Iterable[object], most: int) -> dict[str, str]:
        """Short captions, by column, that still tell these columns apart."""
        captions = {str(name): self.caption(name) for name in names}
        short = shortened(captions.values(), most)
        return {name: short[caption] for name, caption in captions.items()}

    def listed(self, names: Iterable[object], most: int = 3, width: int = 60) -> str:
        return joined(self._first_worded(names, width), most)

    def quoted(self, names: Iterable[object], most: int = 3, *, last: str = "and") -> str:
        """For sentences in which a name such as `how` or `price` could be taken for a word."""
        return joined((f"‘{name}’" for name in self._first_worded(names, 120)), most, last=last)

    def _first_worded(self, names: Iterable[object], width: int) -> list[str]:
        """A sentence names a few and counts the others, so a long list need not be worded to its end."""
        distinct = list(dict.fromkeys(map(str, names.tolist() if isinstance(names, pd.Series | pd.Index) else names)))
        return [*self.variables(distinct[:_MOST_WORDED], width).values(), *distinct[_MOST_WORDED:]]

    def glossed(self, notes: Iterable[str]) -> list[str]:
        """Notes name columns as they are typed, so each caption follows the first mention of its column."""
        unexplained = {quoted(name): text for name, text in self._captions.items() if text != name}

        def explained(mention: re.Match[str]) -> str:
            name, bracket = mention.groups()
            caption = unexplained.pop(name, None)
            return f"{name} ({plain(caption, 60)}{'; ' if bracket else ')'}" if caption else mention[0]

        return [_QUOTED.sub(explained, note) for note in notes]

    def by(self, most: int | None = None) -> str:
        return " × ".join(self.variable(name, most) for name in self.schema.by)

    def group(self, label: object, most: int | None = 60) -> str:
        """A group's name, such that it can stand alone in a sentence."""
        text = plain(label, most)
        if _NUMBER.fullmatch(text):
            return f"{'cluster' if self.schema.groups_are_clusters else 'group'} {text}"
        return f"{self.by(most)} = {text}" if _YES_OR_NO.fullmatch(text) and self.schema.by else text
