"""The Results paragraphs."""

import re

import numpy as np
import pytest
from scipy import stats

import partita as pt
from partita.present.findings import discriminant_findings
from partita.present.journal import p_is
from partita.present.results import results_of
from tests.helpers import mixed
from tests.present.results import RESULTS

QUOTED = re.compile(r"(F|χ²)\(([\d., ]+)\) = ([\d.,]+), p ([=<>]) ([\d.]*\d)")


def unequal_spreads(n_variables=4):
    groups = np.repeat(["a", "b", "c"], [200, 60, 30])
    values = np.random.default_rng(1).normal(size=(290, n_variables)) * np.where(groups == "c", 3, 1)[:, None]
    return values, groups


def noise(**more):
    """Its p-values are large enough to be printed in full."""
    random, rows = np.random.default_rng(3), mixed(0, 240, gaps=0.05)
    rows = rows.assign(**{name: random.permutation(rows[name]) for name in rows})
    return rows.assign(x=np.exp(rows["x"] / rows["x"].std()), **more)


def survey():
    return noise(w=np.arange(240) % 7 + 1.0, psu=np.arange(240) // 8)


KINDS = {
    "unequal spreads": lambda: pt.analyze(*unequal_spreads()),
    "one variable, two groups": lambda: pt.manova(noise(), "answer", variables="x"),
    "analysis": lambda: pt.analyze(noise(), "g"),
    "survey": lambda: pt.analyze(survey(), "g", weights="w", unit="psu"),
    "effects": lambda: pt.manova(noise(), ["g", "answer"], covariates="y"),
    "banner": lambda: pt.tabulate(survey(), ["g", "answer"], weights="w", unit="psu"),
    "ca": lambda: pt.ca(noise(), rows="g", columns="colour"),
    "ca of a survey": lambda: pt.ca(survey(), rows="g", columns="colour", weights="w", unit="psu"),
    "ties": lambda: pt.describe_column(noise(), "x"),
    "contrast": lambda: pt.manova(noise(), "g").contrast("group 0"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_statistic_stands_with_its_own_p_value(kind):
    quoted = QUOTED.findall(" ".join(results_of(KINDS[kind]())))
    assert quoted
    for symbol, freedoms, value, sign, p in quoted:
        law = (stats.f if symbol == "F" else stats.chi2)(*map(float, freedoms.split(",")))
        tail = law.sf(float(value.replace(",", "")))
        # The statistic and its degrees of freedom are rounded, and so is p, to three decimals.
        assert {"=": tail == pytest.approx(float(p), rel=0.06, abs=0.0005), "<": tail < 0.0011, ">": tail > 0.98}[sign]


def test_the_published_test_of_the_pottery():
    text = results_of(pt.manova(pt.datasets.pottery(), "Site"))[0]
    assert "Λ = 0.012, F(15, 50.1) = 13.1, p < 0.001" in text


def test_a_verdict_that_differs_from_the_textbook_is_given_beside_it():
    result = pt.manova(*unequal_spreads())
    quoted = [(sign, p) for *_, sign, p in QUOTED.findall(results_of(result)[0])]
    assert quoted == [("<", "0.001"), ("=", f"{result.verdict.p_value:.2f}")]


def test_a_description_quotes_the_tests_of_its_table(penguins):
    answers = penguins.groupby(["species", "sex"]).size().unstack()
    test = stats.chi2_contingency(answers)
    assert f"χ²(2) = {test.statistic:.2f}, {p_is(test.pvalue)}" in results_of(pt.describe(penguins, "species"))[0]


def test_variables_that_built_the_groups_get_no_test():
    iris = pt.datasets.iris()
    assert not QUOTED.search(" ".join(results_of(pt.cluster(iris.iloc[:, :4], 3))))
    text = " ".join(results_of(pt.analyze(iris, "Species", active="Petal.Width")))
    assert "Λ" not in text
    assert re.findall(r"Petal\.Width \((.*?)\)", text) == ["η² = 0.93"]


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_paragraphs_with_no_missing_number(name):
    text = " ".join(results_of(RESULTS[name]()))
    assert text
    assert not re.search(r"\bnan\b|\binf\b|= –|\(\)", text)


def test_an_axis_claims_only_the_traits_that_its_groups_have():
    """On the second axis, a and c stand against b; but on each variable b lies between them."""
    random, groups = np.random.default_rng(0), np.arange(600) % 3
    values = np.array([[0, 0], [3, 7], [10, 10]])[groups] + random.normal(size=(600, 2))
    result = pt.discriminant(values, np.array(list("abc"))[groups])
    assert result.n_clear_axes == 2
    first, second = (len(re.findall("higher|lower", text)) for text in discriminant_findings(result)[1:])
    assert (first, second) == (2, 0)
