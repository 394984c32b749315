"""Does the finding survive? One sentence, and one short table."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pandas as pd

from partita.methods.analysis import Analysis
from partita.methods.description.description import Description
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.result import Result, SummaryModel
from partita.methods.robustness.robustness import AS_GIVEN, Repeatable, Robustness
from partita.methods.robustness.variants import LOGS, RANKS, WITHOUT_OUTLIERS
from partita.present.document import Listing, Section, own_sections
from partita.present.formats import plain, probability
from partita.present.headings import Headings
from partita.present.records import records
from partita.present.wording import Wording
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined

TITLE = "Does the finding survive?"
_HEADINGS = {AS_GIVEN: "As given", LOGS: "On logs", RANKS: "On ranks", WITHOUT_OUTLIERS: "Without outliers"}
_MOST_UNASKED_VARIABLES = 500
_TOLD_CHANGES = 3
_EFFECT_OF = "Effect of "
_NOT_MADE = "With so many groups and variables, this is checked only on request: `robustness()`, or `--robustness`."
_METHODS = {
    LOGS: "on the logarithms of the variables that are always positive",
    RANKS: "on each variable's ranks over all groups",
    WITHOUT_OUTLIERS: (
        "without the rows that lie too far from their group's mean for a normal sample of this size (Bonferroni)"
    ),
}
_METHODS_OF_SUBJECTS = _METHODS | {
    RANKS: "on each variable's ranks over all subjects and occasions",
    WITHOUT_OUTLIERS: _METHODS[WITHOUT_OUTLIERS].replace("rows", "subjects"),
}
_OTHER_QUESTIONS = (
    " What only a check finds need not be a difference in the means: skewed groups with equal means and unequal "
    "spreads differ there too."
)


def unasked_checks(result: Result) -> list[Section]:
    """A report has them wherever they can be made, unless the variables are so many that they would take long."""
    if len(result.schema.numeric) > _MOST_UNASKED_VARIABLES:
        return []
    if isinstance(result, Repeatable) and not any(isinstance(extra, Robustness) for extra in result.extras):
        if _is_too_large(result):
            return [Section(TITLE, [], remark=_NOT_MADE)]
        with suppress(DataError):
            return own_sections(result.robustness(), True)
    return []


def _is_too_large(result: Result) -> bool:
    """Each check holds a summary and a result of its own."""
    if isinstance(result, RepeatedResult):
        n_means = result.means.size
        return n_means * n_means // len(result.counts) > limits.MOST_PRODUCTS_RECHECKED
    main = (result.manova or result.description) if isinstance(result, Analysis) else result
    assert isinstance(main, SummaryModel)
    p = len(main.schema.numeric)
    n_means = len(main.all_groups) * p
    n_products = 0 if isinstance(main, Description) else n_means * p
    return n_means > limits.MOST_MEANS_RECHECKED or n_products > limits.MOST_PRODUCTS_RECHECKED


@own_sections.register
def _robustness(result: Robustness, full: bool) -> list[Section]:
    words, names, cells = Wording(result.schema), [], []
    for lines in _each_finding(result):
        first = lines[0]
        names.append(_name(words, first))
        cells.append(["" if first.group is None else words.group(first.group, 30), *map(_cell, lines)])
    headings = ["Group", *(_HEADINGS[check] for check in (AS_GIVEN, *result.checks))]
    # The names of interactions are long enough as they are.
    are_terms = result.findings["term"].notna().all()
    names = [name.removeprefix(_EFFECT_OF) for name in names] if are_terms else names
    table = pd.DataFrame(cells, pd.Index(names, name="Effect" if are_terms else "Finding"), headings)
    table = table if any(table["Group"]) else table.drop(columns="Group")
    table = table if result.n_outliers else table.drop(columns=_HEADINGS[WITHOUT_OUTLIERS], errors="ignore")
    key = "Each cell says whether the difference is clear, with the p-value of its verdict."
    reading = " ".join(filter(None, [key, _what_was_logged(result), *map(plain, result.notes)]))
    listing = Listing("The same tests, other ways", table, reading, most_rows=24)
    ways = [(_METHODS_OF_SUBJECTS if result.counts_subjects else _METHODS)[check] for check in _made(result)]
    methods = f"As a check, the tests were repeated {joined(ways)}." if ways else ""
    outcome = f"Under the checks{_scope(result)}, {'; '.join(_changes(result)) or 'no finding changes'}." * bool(ways)
    return [Section(TITLE, [_answer(result)], [listing], methods=methods, results=outcome, answers_title=True)]


def _made(result: Robustness) -> list[str]:
    """Where no row is outlying, that check only repeats the analysis."""
    return [check for check in result.checks if check != WITHOUT_OUTLIERS or result.n_outliers]


def _each_finding(result: Robustness) -> Iterator[list[Any]]:
    findings, step = records(result.findings), len(result.checks) + 1
    return (findings[start : start + step] for start in range(0, len(findings), step))


def _name(words: Wording, line: Any) -> str:
    if line.term is not None:
        return f"{_EFFECT_OF}{Headings(words, words=True).columns(pd.Index([line.term]))[0]}"
    if line.variable is None:
        return "The groups differ"
    return words.variable(line.variable, 40)


def _cell(line: Any) -> str:
    if pd.isna(line.p_verdict):
        return "no logs" if line.check == LOGS and line.holds else "no test"
    answer = "no" if not line.is_clear else "reversed" if line.is_reversed else "yes"
    return f"{answer} ({probability(line.p_verdict, exponents=False)})"


def _what_was_logged(result: Robustness) -> str:
    words, logged = Wording(result.schema), result.logged
    if not logged:
        return "" if result.schema.transform.names else "No variable can take logs."
    return "" if len(logged) >= len(result.schema.numeric) else f"Logs were taken only of {words.quoted(logged)}."


def _row(result: Robustness) -> str:
    return "subject" if result.counts_subjects else "row"


def _ways(result: Robustness, checks: Any, last: str = "and") -> str:
    without = f"without the {counted(result.n_outliers, f'outlying {_row(result)}')}".replace("the 1 ", "the one ")
    logs = "on logs" if len(result.logged) >= len(result.schema.numeric) else "on the logs of the positive variables"
    return joined([{LOGS: logs, RANKS: "on ranks", WITHOUT_OUTLIERS: without}[x] for x in checks], last=last)


def _scope(result: Robustness) -> str:
    """The findings on labels are not checked, so the answer must not seem to cover them."""
    numeric = result.schema.numeric
    names = Wording(result.schema).quoted(numeric) if len(numeric) < 3 else "the numeric variables"
    return f", for {names}" if result.schema.categorical else ""


def _changes(result: Robustness) -> list[str]:
    changes = [_change(result, lines) for lines in _each_finding(result) if not all(x.holds for x in lines)]
    if len(changes) > _TOLD_CHANGES:
        changes[_TOLD_CHANGES - 1 :] = [f"{len(changes) - _TOLD_CHANGES + 1} more findings change"]
    return changes


def _answer(result: Robustness) -> str:
    findings = result.findings
    is_marker = findings["variable"].notna()
    scope = _scope(result)
    verdicts = "the verdicts" if findings["term"].nunique() > 1 else "the verdict"
    if result.holds:
        if not (made := _made(result)):
            return "It could not be checked."
        what = f"{verdicts} and the main markers" if is_marker.any() else verdicts
        what = "the main markers" if is_marker.all() else what
        told = f"{what} {'holds' if what == 'the verdict' else 'hold'} {_ways(result, made)}"
        if not findings["is_clear"].any():
            told = f"no clear difference appears {_ways(result, made, 'or')} either"
        return f"Yes{scope}: {told}{'' if result.n_outliers else f', and no {_row(result)} is outlying'}."
    changes = _changes(result)
    if not is_marker.all() and findings.loc[~is_marker, "holds"].all():
        return f"Mostly{scope}: {verdicts} {'hold' if verdicts.endswith('s') else 'holds'}, but {'; '.join(changes)}."
    is_new = (findings["is_clear"] & ~findings["holds"] & ~findings["is_reversed"] & ~is_marker).any()
    return f"Not wholly{scope}: {'; '.join(changes)}.{_OTHER_QUESTIONS * bool(is_new)}"


def _change(result: Robustness, lines: list[Any]) -> str:
    words, given, changed = Wording(result.schema), lines[0], [x for x in lines if not x.holds]
    name = _name(words, given)
    if given.variable is not None:
        subject = f"the difference in ‘{name}’" + ("" if given.group is None else f" for {words.group(given.group)}")
    else:
        subject = "the difference between the groups" if given.term is None else f"the e{name[1:]}"
    if not given.is_clear:
        return f"{subject} is not clear as given, but is {_ways(result, [x.check for x in changed])}"
    if turned := [x.check for x in changed if x.is_clear]:
        return f"{subject} is reversed {_ways(result, turned)}"
    if tested := [x.check for x in changed if pd.notna(x.p_verdict)]:
        return f"{subject} is not clear {_ways(result, tested, 'or')}"
    return f"{subject} cannot be tested {_ways(result, [x.check for x in changed], 'or')}"
