"""Labels that stand for amounts, such as '0.25 mg', '30 min' and '<18'."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

_NUMBER = r"[-−+]?[$€£]?(?:\d[\d.,]{0,18}\d|\d|\.\d{1,15})(?:[eE][-+]?\d\d?)?(?:k\b)?"
_LABEL = re.compile(
    rf"(?P<bound>[<>≤≥]?)=? ?(?P<start>{_NUMBER})(?: ?(?:-|–|to) ?(?P<end>{_NUMBER}))? ?(?P<plus>\+?) ?"
    r"(?P<unit>(?:[^-\d]\D*?(?:/\D+[23]\D*)?)?)",
    re.ASCII,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_NOTHING_YET = ("placebo", "vehicle", "baseline")
_SECONDS = {
    "ms": 1e-3,
    "s|secs?|seconds?": 1,
    "mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "wks?|weeks?": 604_800,
    "mos?|months?": 2_629_800,
    "y|yrs?|years?": 31_557_600,
}
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "mc": 1e-6, "m": 1e-3, "c": 1e-2, "": 1, "k": 1e3}
_METRIC = re.compile(rf"({'|'.join(_PREFIXES)})((?:g|l|L|m|M|mol)(?:/.*)?)")


class Amount(NamedTuple):
    value: float
    side: int
    """−1 for '<18', 1 for '>65' and '18-64', and 0 for a value that is exact."""
    end: float
    """Of a range, and otherwise the value again."""


def is_like_an_amount(label: object) -> bool:
    return _LABEL.fullmatch(_text(label)) is not None


def amounts(labels: Iterable[object]) -> list[Amount] | None:
    """In the smallest of their units. None unless the labels are different amounts of one thing."""
    labels = list(labels)
    if all(isinstance(label, int | float) and math.isfinite(label) for label in labels):
        return [Amount(label, 0, label) for label in labels if isinstance(label, int | float)]
    matches = []
    for label in labels:
        if not (match := _LABEL.fullmatch(_text(label))):
            return None
        matches.append(match)
    thousands = _thousands_mark([number for match in matches for number in match.group("start", "end") if number])
    measures = {match["unit"]: _measure(match["unit"]) for match in matches if match["unit"]}
    if len({thing for thing, _ in measures.values()}) > 1:
        return None
    sizes, found = {size for _, size in measures.values()}, []
    for match in matches:
        side = -1 if match["bound"] in ("<", "≤") else int(any(match.group("bound", "end", "plus")))
        start, end = (_value(number, thousands) for number in (match["start"], match["end"] or match["start"]))
        # Zero is the same in any unit, and ranges often name their one unit only once.
        if not (match["unit"] or not measures or start == end == 0 or (side and len(sizes) == 1)):
            return None
        size = measures[match["unit"]][1] / min(sizes) if match["unit"] else 1
        found.append(Amount(float(f"{start * size:.15g}"), side, float(f"{end * size:.15g}")))
    return found if _lie_apart(found) else None


def exact_values(labels: Iterable[object]) -> list[float] | None:
    """None unless every label is an amount, and none is a range."""
    found = amounts(labels)
    return [one.value for one in found] if found and not any(one.side for one in found) else None


def _text(label: object) -> str:
    return "0" if str(label).casefold() in _NOTHING_YET else str(label)


def _thousands_mark(numbers: list[str]) -> str:
    """One reading serves all the labels, so '0,5' shows what '1,125' means."""
    digits = [re.sub(r"^[^\d.]+|[eEk].*", "", number) for number in numbers]
    if both := next((x for x in digits if "," in x and "." in x), None):
        return min(",.", key=both.index)
    with_comma, with_dot = ([x for x in digits if mark in x] for mark in ",.")
    if with_comma:
        return "," if all(map(_GROUPED.fullmatch, with_comma)) else ""
    # What writes 500 does not write 1.2 as 1.200.
    is_grouped = all(_GROUPED.fullmatch(x) and x.endswith("0") for x in with_dot)
    return "." if is_grouped and 0 < len(with_dot) < len(digits) else ""


def _value(number: str, thousands: str) -> float:
    """NaN for the likes of 1.2.3."""
    plain = re.sub(f"[$€£k{thousands}]", "", number).replace(",", ".").replace("−", "-")
    return math.nan if plain.count(".") > 1 else float(plain) * (1000 if number.endswith("k") else 1)


def _lie_apart(found: list[Amount]) -> bool:
    """Dates such as '11-2019' and '28-01' are no ranges: they would overlap, or run backwards."""
    neighbours = pairwise(sorted(found))
    return all(one.value <= one.end for one in found) and all(
        a[:2] != b[:2] and a.end <= b.value for a, b in neighbours
    )


def _measure(unit: str) -> tuple[str, float]:
    """What a unit measures, and its size."""
    for names, seconds in _SECONDS.items():
        if re.fullmatch(names, unit, re.IGNORECASE):
            return "time", seconds
    if metric := _METRIC.fullmatch(unit):
        return metric[2].replace("L", "l"), _PREFIXES[metric[1]]
    return unit.casefold().removesuffix("s"), 1
