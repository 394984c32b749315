"""The footnotes of the side-by-side table. They explain only what it uses."""

from partita.inference.pairwise import LOW_BASE, TOO_LOW_TO_COMPARE
from partita.present import scales
from partita.present.side_by_side.extract import Extract
from partita.present.side_by_side.printed import PrintedTable
from partita.vocabulary.phrases import joined

LOW_BASE_SIGN = "†"
_OF_SHARES = {
    "chi2": "Pearson's χ² test",
    "rao_scott": "the Rao–Scott test",
}
_ABBREVIATIONS = {
    "CI": "confidence interval",
    "Q1, Q3": "quartiles",
    "SD": "standard deviation",
    "GSD": "geometric standard deviation, a factor",
}


def footnotes(extract: Extract, table: PrintedTable) -> list[str]:
    tabulation, schema = extract.tabulation, extract.tabulation.schema
    notes = [_figures(extract, table), _tests(extract)]
    if any(column.letter for column in table.columns):
        within = " under the same heading" * table.is_banner
        has_tiny_base = (tabulation.groups["effective_n"].iloc[extract.columns].round(6) < TOO_LOW_TO_COMPARE).any()
        notes.append(
            f"A letter marks a figure that is significantly above that of the column with this letter{within} "
            f"(p < {tabulation.alpha:g}, with Holm's adjustment)."
            + (f" Bases under {TOO_LOW_TO_COMPARE} are not compared." if has_tiny_base else "")
        )
    if any(LOW_BASE_SIGN in cell.marks for line in table.lines for cell in line.cells):
        size = "an effective size" if schema.weights else "a base"
        notes.append(f"{LOW_BASE_SIGN} Read with caution: {size} of under {LOW_BASE}.")
    return [note for note in (*notes, extract.left_out) if note]


def _figures(extract: Extract, table: PrintedTable) -> str:
    tabulation, shown = extract.tabulation, set(extract.variables["shown"])
    is_scaled = extract.variables["variable"][extract.variables["shown"] == "mean"].isin(
        tabulation.schema.transform.names
    )
    is_used = {
        "CI": tabulation.intervals,
        "Q1, Q3": "median" in shown,
        "SD": not is_scaled.all(),
        "GSD": is_scaled.any(),
    }
    terms = "; ".join(f"{short}: {words}" for short, words in _ABBREVIATIONS.items() if is_used[short])
    errors = extract.numeric["quartile_error"]
    medians = extract.variables["variable"][extract.variables["shown"] == "median"]
    sentences = {
        f"{terms}.": terms,
        scales.of_means(tabulation.schema).strip(): tabulation.schema.transform.parts,
        "Figures are weighted, but counts (n) are not.": tabulation.schema.weights,
        "Percentages are of each column.": shown & {"levels", "answer"},
        "Where several answers were allowed, they can add up to over 100.": "answer" in shown,
        "Missing answers are left out of the figures and tests.": any(x.statistic == "n" for x in table.lines),
        "Some quartiles are estimates.": any((errors[extract.numeric.lines_of[x]] > 0).any() for x in medians),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _tests(extract: Extract) -> str:
    tabulation, variables = extract.tabulation, extract.variables
    tests = tabulation.tests[tabulation.tests["variable"].isin(variables["variable"])]
    tested, sentences, names = tests[tests["p_verdict"].notna()], [], []
    if (tested["effect"] == "eta2").any():
        also = ", also where medians are shown" * bool((variables["shown"] == "median").any())
        whose = "Welch's" if tabulation.groups["by"].value_counts().max() == 2 else "the Brown–Forsythe"
        names.append(f"{whose} test of the means{scales.as_analysed(tabulation.schema)}, corrected for skew{also}")
    for code, name in _OF_SHARES.items():
        if len(own := tested[tested["test"] == code]):
            is_small = code == "chi2" and bool((own["p_verdict"] != own["p_value"]).any())
            names.append(
                f"{name} of the percentages{' (by simulation or exact moments if counts are small)' * is_small}"
            )
    if names:
        design = " They allow for the sampling design." * tabulation.schema.has_design
        sentences.append(f"p-values, not adjusted for the number of variables: {'; '.join(names)}.{design}")
    if tested["at_floor"].any():
        sentences.append("≤ marks the smallest p-value that the simulation can give.")
    if tabulation.active:
        sentences.append("The variables that built the groups are not tested.")
    effects = {"eta2": "η² for numbers", "cramers_v": "Cramér's V for categories"}
    used = set(tests["effect"][tests["effect_size"].notna()])
    if sizes := joined(words for code, words in effects.items() if code in used):
        sentences.append(f"Effect size, from 0 to 1: {sizes}.")
    if tests["smd"].notna().any():
        sentences.append("Std. diff.: the absolute standardized difference between two groups.")
    return " ".join(sentences)
