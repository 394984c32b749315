"""Results of the methods that test one variable at a time."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from partita.methods.description.description import Description
from partita.methods.description.ties import Ties
from partita.methods.means.manova import ManovaResult
from partita.methods.result import Result
from partita.methods.tabulation.tabulation import Tabulation
from partita.present import scales
from partita.present.journal import effect_text
from partita.present.results.quoting import (
    MOST_QUOTED,
    ROBUST,
    Test,
    clauses,
    has,
    names_of,
    paragraphs,
    robust,
    sentences_of,
    textbook,
    the_groups,
)
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined
from partita.vocabulary.schema import MISSING_LEVEL


def _size(test: Test) -> str:
    if has(test, "correlation"):
        return f"r = {effect_text(test['correlation'])}, N = {test['n']:,.0f}"
    return f"η² = {effect_text(test['eta2'])}" if has(test, "eta2") else f"V = {effect_text(test['cramers_v'])}"


def _evidence(test: Test, *, is_survey: bool) -> str:
    if has(test, "correlation"):
        return clauses(f"{_size(test)}, {textbook(test)}", robust(test))
    f_name = ("Wald F" if has(test, "eta2") else "Rao–Scott F") if is_survey else "F"
    return clauses(textbook(test, f_name), robust(test), _size(test))


def _listed(result: Result, tests: pd.DataFrame, quoted: Callable[[Test], str], last: str = "and") -> str:
    """The variables of a table of tests, the strongest first."""
    sizes = tests.reindex(columns=["eta2", "cramers_v", "correlation"]).astype(float)
    strength = sizes["eta2"].fillna(sizes["cramers_v"] ** 2).fillna(sizes["correlation"] ** 2).to_numpy()
    shown = tests.iloc[(-strength.round(12)).argsort(kind="stable")].head(MOST_QUOTED + 1)
    shown, wording = shown.head(MOST_QUOTED) if len(shown) < len(tests) else shown, Wording(result.schema)
    items = [f"{wording.variable(test['variable'])} ({quoted(test)})" for _, test in shown.iterrows()]
    rest = [counted(len(tests) - len(shown), "other variable")] if len(shown) < len(tests) else []
    return joined([*items, *rest], len(items) + 1, last=last)


def on_variables(
    result: ManovaResult | Description | Tabulation | Ties, tests: pd.DataFrame, *, is_survey: bool = False
) -> str:
    """The variables that were significant, and then the rest."""
    tests, quoted = tests[tests["p_verdict"].notna()], partial(_evidence, is_survey=is_survey)
    is_clear = tests["p_adjusted"] < result.alpha
    found, others = "The groups differed on", "The groups did not differ significantly on"
    if isinstance(result, Ties):
        target = f"The variable {Wording(result.schema).variable(result.target)}"
        found, others = f"{target} was associated with", f"{target} was not significantly associated with"
    text = sentences_of(
        f"{found} {_listed(result, tests[is_clear], quoted)}." if is_clear.any() else "",
        f"{others} {_listed(result, tests[~is_clear], quoted, 'or')}." if not is_clear.all() else "",
    )
    what = "which allows for unequal spreads, skew, small counts and any weights or design"
    rules = [f"on the {ROBUST} where one is given, {what}"] if f"{ROBUST} p" in text else []
    if len(tests) > 1:
        rules.append(
            f"at a false discovery rate of {100 * result.alpha:g}% (Benjamini–Hochberg); the p-values are quoted "
            "before that adjustment"
        )
    return sentences_of(text, f"Significance was judged {', and '.join(rules)}." if rules else "")


@paragraphs.register
def _description(result: Description) -> list[str]:
    """The tests are those of the side-by-side table, which leave out missing answers."""
    own, caveat = pd.concat([result.numeric, result.categorical], ignore_index=True), ""
    try:
        tests = _in_common_columns(result.shown_tabulation.tests)
    except DataError:
        tests, has_gaps = own, (result.levels["level"] == MISSING_LEVEL).any()
        caveat = "Missing answers counted as a level." if has_gaps else ""
    if "column" in result.schema.unnamed:
        tests = tests.assign(variable="their profiles")
    is_active = tests["variable"].isin(own["variable"][own["active"].astype(bool)])
    built, claims = _listed(result, tests[is_active], _size), result.claims().variables
    unanswered = names_of(Wording(result.schema), claims["variable"][claims["is_clear"] & claims["is_gaps"]])
    on_each = " on each variable" * (len(tests) > 1) + scales.as_analysed(result.schema)
    return [
        sentences_of(
            f"{the_groups(result, len(result.counts))} (N = {result.n:,}) were compared{on_each}.",
            caveat,
            f"No test applies to the variables that built them: {built}." if built else "",
            on_variables(result, tests[~is_active], is_survey="f" in result.categorical),
            f"The groups differed in how often they gave no answer to {unanswered}." if unanswered else "",
        )
    ]


def _in_common_columns(tests: pd.DataFrame) -> pd.DataFrame:
    """A tabulation's tests, under the names that other results give to each kind of figure."""
    tests = tests[tests["effect_size"].notna()]
    is_numeric = tests["effect"] == "eta2"
    return tests.assign(
        f=tests["statistic"].mask(tests["test"] == "chi2"),
        chi2=tests["statistic"],
        df=tests["df1"],
        eta2=tests["effect_size"].where(is_numeric),
        cramers_v=tests["effect_size"].mask(is_numeric),
        p_monte_carlo=tests["p_verdict"].where(tests["at_floor"]),
    )


@paragraphs.register
def _tabulation(result: Tabulation) -> list[str]:
    texts, groups = [], result.groups
    for by, tests in _in_common_columns(result.tests).groupby("by", sort=False):
        sizes, caption = groups["n"][groups["by"] == by], Wording(result.schema).variable(by)
        opening = f"The {len(sizes):,} groups of {caption} (N = {sizes.sum():,}) were compared on each variable."
        is_survey = bool(tests["test"].isin(["wald", "rao_scott"]).any())
        texts.append(sentences_of(opening, on_variables(result, tests, is_survey=is_survey)))
    return texts


@paragraphs.register
def _ties(result: Ties) -> list[str]:
    tests = pd.concat([result.numeric, result.categorical])
    return [on_variables(result, tests[~tests["active"].astype(bool)])]
