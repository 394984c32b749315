"""How a paper quotes a test: each statistic with its own degrees of freedom and its own p-value."""

import math
from collections.abc import Iterable
from functools import singledispatch
from typing import Any

import pandas as pd

from partita.methods.means.model import FollowUp
from partita.methods.result import Result
from partita.present.journal import p_is, statistic
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined

MOST_QUOTED, MOST_AXES = 8, 3
ROBUST = "robust test"

Test = Any
"""A line of a table of tests, or a dictionary with the same keys."""


@singledispatch
def paragraphs(result: Result) -> list[str]:
    return []


def has(test: Test, name: str) -> bool:
    return bool(pd.notna(test.get(name)))


def textbook(test: Test, f_name: str = "F") -> str:
    """F or χ², with the p-value that is its own. Empty if it could not be computed."""
    if not has(test, "p_value"):
        return ""
    if has(test, "f"):
        return f"{statistic(f_name, test['f'], test['df1'], test['df2'])}, {p_is(test['p_value'])}"
    if has(test, "chi2"):
        return f"{statistic('χ²', test['chi2'], test['df'])}, {p_is(test['p_value'])}"
    return p_is(test["p_value"])


def robust(test: Test) -> str:
    """The verdict's p-value under the name of its test. Empty if it is the textbook's."""
    if not has(test, "p_verdict") or math.isclose(test["p_verdict"], test["p_value"], rel_tol=1e-6):
        return ""
    name = "Monte Carlo" if test.get("p_monte_carlo") == test["p_verdict"] else ROBUST
    return f"{name} {p_is(test['p_verdict'], at_floor=has(test, 'at_floor') and bool(test['at_floor']))}"


def clauses(*parts: str) -> str:
    return "; ".join(filter(None, parts))


def sentences_of(*parts: str) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)


def names_of(wording: Wording, names: Iterable[object]) -> str:
    return joined(map(wording.variable, names), MOST_QUOTED)


def the_groups(result: Result, count: int) -> str:
    if result.schema.groups_are_clusters:
        return f"the {count:,} clusters"
    return f"the {count:,} groups" + ("" if result.schema.unnamed else f" of {Wording(result.schema).by()}")


def wilks_of(test: Test) -> str:
    return ", ".join(filter(None, [statistic("Wilks' Λ", test["statistic"]), textbook(test)]))


def both_tests(result: FollowUp, test: Test) -> str:
    """Under a design, one scaled F fits neither the effects between units nor those within, so it is not quoted."""
    if result.is_scaled_for_design:
        wilks = statistic("Wilks' Λ", test["statistic"]) if has(test, "statistic") else ""
        return clauses(wilks, f"{ROBUST} {p_is(test['p_verdict'])}" if has(test, "p_verdict") else "")
    return clauses((wilks_of if has(test, "statistic") else textbook)(test), robust(test))
