"""Finding the column, row or group that a user means."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from partita.vocabulary.errors import DataError

_TOTAL = re.compile(
    r"\b((sub|sous-)?tota(l|ls|le|les|li|ux|al)|sum|somme|summe|suma|(ins)?gesamt\w*|ensemble|overall|margin)\b|^all$"
)
_MEAN = re.compile(r"(mean|average|avg|moyenne|mittelwert|durchschnitt)s?\W*")
_CODE = re.compile(r"^\W*\d+\s*[-.:=)\]]*\s*(?=[^\W\d])|\s*\(\d+\)$")
_OTHER = re.compile(r"(other|autre|sonstige|otr[oa])s?\b.*|unsure|none of (these|the above)")
_DONT_KNOW = re.compile(
    r"\b((do ?n.?t|do not|does ?n.?t|does not) (know|remember)|not sure$|(can ?no|can.?)t (say|choose)|no opinion"
    r"|wei(ss|ß) nicht|ne sai[st] pas|no sabe|não sabe|non sa|weet (het )?niet|vet (ikke|ej|inte))\b|^\W*(dk|nsp)\W*$"
)
_REFUSAL = re.compile(
    r"\b(refus(ed|al|é)?|declined to|(do ?n.?t|do not|does ?n.?t|does not) apply|not (known|asked|stated)"
    r"|no (answer|reply|data)|non.?response|unknown|^missing|skipped"
    r"|not (applicable|answered|available|ascertained|reported|in universe)|inapplicable|(prefer|rather) not"
    r"|keine (angabe|antwort)|verweigert|unbekannt|sans (réponse|objet)|non.réponse|no (contesta|responde|aplica)"
    r"|não respondeu|non risponde|geen antwoord)\b|^\W*(na|n/a|nap|iap|niu|nr|ns/nc|dk/na|k\.a)\W*$"
)
_STAGES = {
    stage: re.compile(rf"({words})([ _.-]?(test|treatment|op|intervention))?[ _.-]?\d*")
    for stage, words in {
        -3: "screening",
        -2: "base(line)?|start|initial",
        -1: "pre|before",
        1: "post|after",
        2: "end(line)?|final",
        3: "follow.?up|fup?",
    }.items()
}


def trimmed(text: str) -> str:
    """The text with composed accents and single, inner spaces only."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def folded(name: object) -> str:
    return trimmed(str(name)).casefold()


def names_a_total(label: object) -> bool:
    return isinstance(label, str) and _TOTAL.search(folded(label).replace("_", " ")) is not None


def names_a_mean(label: object) -> bool:
    return isinstance(label, str) and _MEAN.fullmatch(folded(label)) is not None


def names_a_statistic(label: object) -> bool:
    words = (
        r"(s\.?[de]\.?m?|st(an)?d(ard)?\.? ?(dev(iation)?|error)?|median|min(imum)?|max(imum)?|n|count|écart.type)\W*"
    )
    return names_a_mean(label) or (isinstance(label, str) and re.fullmatch(words, folded(label)) is not None)


def names_a_refusal(label: object) -> bool:
    """Or another reason why there is no answer, such as 'Not asked'. 'Don't know' is an answer of a kind."""
    return isinstance(label, str) and _REFUSAL.search(folded(label)) is not None


def names_no_answer(label: object) -> bool:
    return names_a_refusal(label) or (isinstance(label, str) and _DONT_KNOW.search(folded(label)) is not None)


def is_beside_a_scale(label: object) -> bool:
    return names_no_answer(label) or _OTHER.fullmatch(answer_words(label)) is not None


def answer_words(label: object) -> str:
    """The label without its code, as in '4 - Agree'."""
    return _CODE.sub("", folded(str(label)).replace("_", " ")).strip(" .")


def names_counts(name: str) -> bool:
    return re.fullmatch(r"n|counts?|freq(uency)?|fréquence|effectifs?|anzahl|häufigkeit", folded(name)) is not None


def in_order_of_time(labels: Sequence[object]) -> list[int]:
    """The labels' positions, with words such as 'before' and 'follow-up' where they belong. Others keep their order."""
    stages = [next((x for x, words in _STAGES.items() if words.fullmatch(folded(label))), 0) for label in labels]
    return sorted(range(len(labels)), key=stages.__getitem__)


def as_list(names: Any) -> list[Any]:
    """None, one name or several, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def as_texts(names: Any) -> tuple[str, ...]:
    return tuple(map(str, as_list(names)))


def _by_value(label: object) -> list[Decimal | str]:
    """The levels that a label joins, such that 1, 1.0 and '1.00' are equal. Decimals keep long codes apart."""
    parts: list[Decimal | str] = list(folded(label).split(" / "))
    for j, part in enumerate(parts):
        with suppress(InvalidOperation):
            parts[j] = number if (number := Decimal(part)).is_finite() else part
    return parts


class Names:
    """Looks names up exactly, then regardless of case and padding if only one matches, and levels by their value."""

    def __init__(self, known: Iterable[object], noun: str = "column") -> None:
        self.known, self.noun = list(map(str, known)), noun

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.known)}

    def position(self, wanted: object) -> int:
        if str(wanted) in self._positions:
            return self._positions[str(wanted)]
        alike = [name for name in self.known if folded(name) == folded(wanted)]
        if not alike and self.noun in ("group", "level"):
            alike = [name for name in self.known if _by_value(name) == _by_value(wanted)]
        if len(alike) == 1:
            return self._positions[alike[0]]
        if alike:
            raise DataError("ambiguous_name", name=str(wanted), noun=self.noun, alike=alike)
        by_fold = {folded(name): name for name in self.known[:20_000]}
        if nearest := difflib.get_close_matches(folded(wanted), by_fold, n=1):
            raise DataError("misspelled_name", name=str(wanted), noun=self.noun, nearest=by_fold[nearest[0]])
        raise DataError("unknown_name", name=str(wanted), noun=self.noun, known=self.known)

    def find(self, wanted: object) -> str:
        return self.known[self.position(wanted)]

    def positions(self, wanted: Any) -> list[int]:
        """Text with commas is a list, unless it is itself a name."""
        names = [part for name in as_list(wanted) for part in self._parts(name)]
        return list(dict.fromkeys(map(self.position, names)))

    def _parts(self, name: object) -> list[Any]:
        if not isinstance(name, str) or "," not in name or name in self._positions:
            return [name]
        return [name] if folded(name) in map(folded, self.known) else [part.strip() for part in name.split(",")]

    def find_all(self, wanted: Any) -> list[str]:
        return [self.known[position] for position in self.positions(wanted)]
