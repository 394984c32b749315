"""What is said of the terms of a MANOVA: in a finding, and in the opening of a report."""

from collections.abc import Iterable, Sized

import numpy as np
import pandas as pd

from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.present.findings import degree_of, listed, verdict_evidence
from partita.present.formats import figure, plain
from partita.present.wording import Wording
from partita.vocabulary.amounts import exact_values
from partita.vocabulary.phrases import joined

MOST_TERMS = 8
TYPES = {
    2: "after all terms that do not contain it (type II)",
    3: "after all other terms (type III, sum-to-zero coding)",
}
_SIZES = {"strongly": "large", "moderately": "moderate", "slightly": "small"}


def term_name(term: TermResult) -> str:
    words = Wording(term.schema)
    inner = [name for name in term.columns if name not in term.nested_in]
    name = " within ".join(" × ".join(map(words.variable, names)) for names in (inner, term.nested_in) if names)
    held = joined(f"{words.variable(factor)} = {plain(level)}" for factor, level in term.held.items())
    return f"{name} at {held}" if held else name


def at_zero(term: TermResult) -> str:
    """What follows the term's name wherever its test is spoken of."""
    zeros = joined(f"{Wording(term.schema).variable(name)} = 0" for name in term.tested_at_zero)
    return f" at {zeros}" if zeros else ""


def uncentred(terms: Iterable[TermResult]) -> list[str]:
    affected = [term for term in terms if term.tested_at_zero]
    if not affected:
        return []
    words, means = Wording(affected[0].schema), {k: x for term in affected for k, x in term.tested_at_zero.items()}
    held = joined(f"{words.variable(name)} = {figure(mean)}" for name, mean in means.items())
    tested = joined(term_name(term) + at_zero(term) for term in affected)
    return [f"Type III tests {tested}, while marginal means and pairs are at the average, {held}."]


def subject_of(term: TermResult) -> str:
    return f"{'the interaction ' * term.is_interaction}{term_name(term)}{at_zero(term)}"


def clear_terms(result: ManovaResult) -> list[TermResult]:
    """The strongest first, and blocks last."""
    clear = [term for term in result.all_terms.values() if term.differs]
    return sorted(clear, key=lambda term: (term.is_block, -term.tests["effect_size"].iloc[0].round(12)))


def finding(term: TermResult) -> str:
    if term.verdict is None:
        return f"Every numeric variable helped to build the groups, so the effect of {subject_of(term)} is not tested."
    words, names, clear = Wording(term.schema), term.tested_variables, term.clear_variables
    evidence = verdict_evidence(term.verdict)
    if not term.differs:
        singly = f" Taken singly, it has one on {words.listed(clear)}." if len(clear) and len(names) > 1 else ""
        return f"There is no clear effect of {subject_of(term)} ({evidence}).{singly}"
    # The size and the evidence are those of all the variables, so the single ones are named after them.
    on, singly = f"the {len(names):,} variables together", ", though not clearly on any one alone"
    if len(names) == 1:
        on, singly = words.listed(names), ""
    elif len(clear) > 3:
        some = "each" if len(clear) == len(names) else f"{len(clear):,}"
        singly = f", and a clear one on {some} of them, most of all {words.listed(clear[:2])}"
    elif len(clear):
        singly = f", and a clear one on {words.listed(clear)}"
    size = ""
    if len(names) == len(term.variables):
        low, high = term.effect_interval
        size = f"{_SIZES[degree_of(low)]} " if degree_of(low) == degree_of(high) and degree_of(low) in _SIZES else ""
        limits = figure(low, 2), figure(high, 2)
        eta2 = f"= {limits[0]}" if limits[0] == limits[1] else f"between {limits[0]} and {limits[1]}"
        evidence = f"partial η² {eta2}; {evidence}"
    subject = subject_of(term).replace("the interaction", "The interaction", term.is_interaction)
    return f"{subject} has a {size or 'clear '}effect on {on} ({evidence}){singly}."


def findings(result: ManovaResult) -> list[str]:
    clear = clear_terms(result)
    found = [finding(term) for term in clear[:MOST_TERMS]]
    if rest := clear[MOST_TERMS:]:
        found.append(f"There is also a clear effect of {joined((term_name(x) + at_zero(x) for x in rest), 4)}.")
    others = [term for term in result.all_terms.values() if not term.differs]
    if any(term.verdict is None for term in others):
        return ["Every numeric variable helped to build the groups, so no term is tested."]
    if others:
        each = [f"{subject_of(x)} ({verdict_evidence(x.verdict)})" for x in others if x.verdict]
        found.append(f"There is no clear effect of {joined(each, 6, last='or')}.")
    return found + averaging(result)


def averaging(result: ManovaResult) -> list[str]:
    """A main effect means less where it depends on another factor."""
    terms = result.all_terms.values()
    crossed = [term for term in terms if term.differs and term.is_interaction]
    inside = [x for x in terms if not x.is_interaction and any(x.name in other.columns for other in crossed)]
    names = [term_name(x) for x in inside if len(inside) > 1 and not x.tested_at_zero]
    found = uncentred(terms)
    if len(names) > 1:
        found.append(f"Since they interact, the effects of {joined(names, 4)} by themselves are only averages.")
    elif names:
        found.append(f"Since it is in an interaction, the effect of {names[0]} by itself is only an average.")
    return found


def lacking_means(term: TermResult) -> list[str]:
    return no_marginal_mean(term_name(term), term.levels_without_mean)


def no_marginal_mean(name: str, levels: Sized) -> list[str]:
    why = "it would need a combination that no row has"
    return [f"There is no marginal mean for {name} at {listed(levels, 6)}: {why}."] if len(levels) else []


def leaving_out(means: "pd.Series[float]") -> str:
    """A clause for a sentence on the range of these means, which covers only the levels that have one."""
    lacking = means.index[means.isna()]
    return f", leaving out {listed(lacking, 6)} (no marginal mean)" if len(lacking) else ""


def trend_findings(term: TermResult) -> list[str]:
    if not (term.differs and term.is_graded):
        return []
    words, trends = Wording(term.schema), term.trends
    clear = trends[trends["p_adjusted"] < term.alpha].sort_values("p_verdict", kind="stable")
    linear, bent = clear[clear["trend"] == "linear"], clear["variable"][clear["trend"] != "linear"].unique()
    sides = {"rise": linear["variable"][linear["estimate"] > 0], "fall": linear["variable"][linear["estimate"] < 0]}
    clauses = [f"{words.listed(x, 5)} {verb}{'s' * (len(x) == 1)}" for verb, x in sides.items() if len(x)]
    values = exact_values(term.means.index.tolist())
    first, last = (plain(term.means.index[k], 40) for k in (np.argsort(values)[[0, -1]] if values else (0, -1)))
    found = (
        [f"As {term_name(term)} goes from {first} to {last}, {', while '.join(clauses)} overall."] if clauses else []
    )
    course = "is not a straight line" if values else "does not take equal steps from level to level"
    return found + [f"The course of {words.listed(bent, 5)} {course}."] * (len(bent) > 0)


def lead(result: ManovaResult) -> str:
    """The opening's answer, without statistics."""
    words, sentences = Wording(result.schema), []
    for term in clear_terms(result)[:MOST_TERMS]:
        clear = term.clear_variables
        on = (
            f"{'most of all ' * (len(clear) > 3)}for {words.quoted(clear[:3])}"
            if len(clear)
            else "for the variables taken together"
        )
        first, others = words.quoted(term.columns[-1:]), words.quoted(term.columns[:-1])
        is_crossed = term.is_interaction and not term.nested_in
        claim = f"The effect of {first} depends on {others}" if is_crossed else f"‘{term_name(term)}’ matters"
        sentences.append(f"{claim}{at_zero(term)}, {on}.")
    unclear = (f"‘{term_name(x)}’{at_zero(x)}" for x in result.all_terms.values() if not x.differs)
    if others := joined(unclear, 5, last="or"):
        sentences.append(f"There is no clear effect of {others}.")
    return " ".join(sentences) if result.verdict else findings(result)[0]
