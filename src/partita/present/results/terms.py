"""Results of a model's terms."""

from collections.abc import Iterator

from partita.methods.means.by_term import has_few_pairs
from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.present import scales
from partita.present.formats import figure, plain, without_noise
from partita.present.journal import effect_text, p_is
from partita.present.results.quoting import (
    both_tests,
    paragraphs,
    sentences_of,
)
from partita.present.term_findings import (
    MOST_TERMS,
    TYPES,
    at_zero,
    clear_terms,
    lacking_means,
    leaving_out,
    subject_of,
    term_name,
    uncentred,
)
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted, joined

_BASIS = (
    "Significance was judged on the robust test where one is given, which allows for unequal spreads, skew and "
    "any weights or design."
)


@paragraphs.register
def _term(result: TermResult) -> list[str]:
    if result.verdict is None:
        return []
    followed = _follow_up(result) if result.differs else ""
    rules = _corrections(result.alpha) if followed and len(result.variables) > 1 else ""
    return [sentences_of(effect_sentence(result), *uncentred([result]), followed, _BASIS, rules)]


def of_all_terms(result: ManovaResult) -> Iterator[str]:
    words, names, terms = Wording(result.schema), result.tested_variables, list(result.all_terms.values())
    variables = words.listed(names, 12) if len(names) <= 12 else counted(len(names), "variable")
    kind = "A multivariate analysis" if len(names) > 1 else "An analysis"
    kind += " of covariance" if any(term.is_slope for term in terms) else " of variance"
    yield " ".join(
        [
            f"{kind} of {variables}{scales.as_analysed(result.schema, names, end=',')} had the terms "
            f"{joined(map(term_name, terms), len(terms))} (N = {result.n:,}). Each was tested {TYPES[result.ss_type]}.",
            *(effect_sentence(term) for term in terms),
            *uncentred(terms),
            _BASIS,
        ]
    )
    followed = [_follow_up(term) for term in clear_terms(result)[:MOST_TERMS] if not term.is_block]
    yield from filter(None, followed)
    if any(followed) and len(names) > 1:
        yield _corrections(result.alpha)


def _corrections(alpha: float) -> str:
    return (
        f"Within each term, the variables were judged at a false discovery rate of {100 * alpha:g}% "
        "(Benjamini–Hochberg), and their p-values are quoted before that adjustment."
    )


def effect_sentence(term: TermResult) -> str:
    wilks = term.tests.iloc[0]
    has_active = len(term.tested_variables) < len(term.variables)
    figures = f"{both_tests(term, wilks)}; partial η² = {effect_text(wilks['effect_size'])}"
    figures = f"robust test {p_is(wilks['p_verdict'])}" if has_active else figures
    subject = f"The {term_name(term)} interaction" if term.is_interaction else f"The effect of {term_name(term)}"
    return f"{subject}{at_zero(term)} was {'significant' if term.differs else 'not significant'} ({figures})."


def _follow_up(term: TermResult) -> str:
    words, clear, sentences = Wording(term.schema), term.clear_variables, []
    if len(term.variables) > 1 and len(clear):
        tests = term.univariate.loc[clear[:4]].iterrows()
        each = [
            f"{words.variable(x)} ({both_tests(term, test)}; partial η² = {effect_text(test['eta2'])})"
            for x, test in tests
        ]
        each += [counted(len(clear) - 4, "other variable")] * (len(clear) > 4)
        sentences.append(f"Taken singly, the effect of {subject_of(term)} was significant on {joined(each, 5)}.")
    sentences += (lacking := lacking_means(term) if has_few_pairs(term) else [])
    if has_few_pairs(term) and len(clear):
        sentences.append(_means_sentence(term, clear[0]))
    if has_few_pairs(term) and term.n_pairs > 1 and term.clear_pairs is not None:
        some = {0: "none", term.n_pairs: "each"}.get(term.clear_pairs.sum(), f"{term.clear_pairs.sum():,}")
        count = f"{some} of the {term.n_pairs:,} pairs of {'the other ' * bool(lacking)}levels"
        together = "on all variables together, " * (len(term.variables) > 1)
        how = "after Holm's adjustment" if together else "by simultaneous intervals (studentized range)"
        sentences.append(sentences_of(f"{together}{count} differed {how}."))
    if term.is_graded:
        sentences.append(f"The linear trend over the levels gave {both_tests(term, term.trend_tests.iloc[0])}.")
    return " ".join(sentences)


def _means_sentence(term: TermResult, name: str) -> str:
    table = term.marginal_means
    means = table[table["variable"] == name].dropna(subset="mean").sort_values("mean", kind="stable")
    means = means.assign(mean=without_noise(means["mean"], means["high"] - means["low"]))
    low, high = (
        f"{figure(x['mean'], 4)} ({label}{figure(x['low'], 4)} to {figure(x['high'], 4)}) for {plain(x['group'], 60)}"
        for x, label in [(means.iloc[0], f"{100 * (1 - term.alpha):g}% CI "), (means.iloc[-1], "")]
    )
    kind = "marginal geometric mean" if term.schema.transform.scale_of(name) else "marginal mean"
    by = f"By {term_name(term)}{leaving_out(term.means[name])}"
    return f"{by}, the {kind} of {Wording(term.schema).variable(name)} ran from {low} to {high}."
