"""Labels that stand for amounts, such as '0.25 mg', '30 min' and '<18'."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d{1,15}(?:[.,]\d+)?)"
_LABEL = re.compile(rf"([<>≤≥]?)=? ?([-−]?{_NUMBER})( ?(?:-|–|to) ?{_NUMBER})? ?(\+?) ?(\D*)", re.ASCII)
_GROUPED = re.compile(r"[-−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_SECONDS = {
    "s|secs?|seconds?": 1,
    "mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "wks?|weeks?": 604_800,
    "mos?|months?": 2_629_800,
    "y|yrs?|years?": 31_557_600,
}
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "": 1, "k": 1e3}
_METRIC = re.compile(rf"([{''.join(_PREFIXES)}]?)((?:g|l|L|m|M|mol)(?:/.*)?)")


class Amount(NamedTuple):
    value: float
    side: int
    """−1 for '<18', 1 for '>65' and '18-64', and 0 for a value that is exact."""


def amounts(labels: Iterable[object]) -> list[Amount] | None:
    """In the first label's unit. None unless the labels are different amounts of one thing."""
    found, first = [], None
    for label in labels:
        if isinstance(label, int | float) and math.isfinite(label):
            found.append(Amount(label, 0))
            continue
        if not (match := _LABEL.fullmatch(str(label))):
            return None
        bound, number, end, plus, unit = match.groups()
        value = float(number.replace(",", "" if _GROUPED.fullmatch(number) else ".").replace("−", "-"))
        # Zero is the same in any unit, and is often written without one.
        if value or unit:
            thing, size = _measure(unit)
            if thing != (first := first or (thing, size))[0]:
                return None
            value *= size / first[1]
        found.append(Amount(value, -1 if bound in ("<", "≤") else int(bool(bound or end or plus))))
    return found if len({(f"{value:.15g}", side) for value, side in found}) == len(found) else None


def exact_values(labels: Iterable[object]) -> list[float] | None:
    """None unless every label is an amount, and none is a range."""
    found = amounts(labels)
    return [value for value, _ in found] if found and not any(side for _, side in found) else None


def _measure(unit: str) -> tuple[str, float]:
    """What a unit measures, and its size."""
    for names, seconds in _SECONDS.items():
        if re.fullmatch(names, unit, re.IGNORECASE):
            return "time", seconds
    if metric := _METRIC.fullmatch(unit):
        return metric[2].replace("L", "l"), _PREFIXES[metric[1]]
    return unit.casefold().removesuffix("s"), 1
