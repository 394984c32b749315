"""Cells that a laboratory reports as beyond a limit, such as <0.05, and what to tell the user about them."""

import re
from collections.abc import Iterable
from typing import Any

import pyarrow.compute as pc

from partita.vocabulary.notes import Note

_SIGN = r"^(?:<=?|≤|=<)\s*"
BELOW_A_LIMIT = rf"{_SIGN}[.,]?\d"
UNDETECTED = (
    rf"(?i){_SIGN}(l{{1,2}}\.?o\.?[dqr]|[mi]?[dq]l|rl|l[dq]|[nb]g)\.?$"
    r"|^(n\.? ?[dn]\.?|n/d|b\.?d\.?l\.?|b\.d\.|b[lq][lqd]|bloq|lo[dq]|tr\.?|traces?|not detected|non-?detect)$"
)
_ABOVE_A_LIMIT = r"(?i)^(>=?|≥)\s*([.,]?\d|ul?o?[ql])"
_ADVICE = {"advice_below_limit": BELOW_A_LIMIT, "advice_undetected": UNDETECTED, "advice_above_limit": _ABOVE_A_LIMIT}


def without_signs(text: Any) -> tuple[Any, Any]:
    """Normalized cells with <0.05 as 0.05, and which of them were so."""
    is_below = pc.fill_null(pc.match_substring_regex(text, BELOW_A_LIMIT), False)
    if pc.any(is_below).as_py():
        text = pc.replace_with_mask(text, is_below, pc.replace_substring_regex(text.filter(is_below), _SIGN, ""))
    return text, is_below.to_numpy(zero_copy_only=False)


def advice_on(cells: Iterable[object], names: Iterable[str], *, reads_limits: bool) -> str:
    """What to do about cells that should be numbers. To make a small value missing would drop the lowest rows."""
    others, sentences = [str(cell).strip() for cell in cells], []
    for code, pattern in _ADVICE.items():
        if code == "advice_below_limit" and reads_limits:
            continue
        if own := [cell for cell in others if re.search(pattern, cell)]:
            sentences.append(Note(code, cell=own[0]))
            others = [cell for cell in others if cell not in own]
    if others:
        sentences.append(Note("advice_odd_cells", names=names, cells=others, pasted=repr(others)))
    return " ".join(sentences)
