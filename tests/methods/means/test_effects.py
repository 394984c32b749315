"""Effects, covariates and contrasts, against answers frozen from car by frozen/next.R."""

import pytest

import partita as pt
from tests.helpers import close, frozen, line, refused, same_frame

NEXT = frozen("next")
Y = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
F_TEST = ["statistic", "f", "df1", "df2"]


@pytest.mark.parametrize(
    ("name", "by", "covariates"),
    [
        ("two_way", ["species", "sex"], None),
        ("three_way", ["species", "sex", "year"], None),
        ("with_covariate", ["species", "sex"], "body_mass_g"),
        ("one_way_covariate", "species", "body_mass_g"),
    ],
)
def test_type_two_effects(complete, name, by, covariates):
    effects = pt.manova(complete, by, variables=Y, covariates=covariates).effects
    assert set(effects.index.get_level_values("effect")) == set(NEXT[name])
    for effect, wanted in NEXT[name].items():
        close(effects.loc[effect][F_TEST], wanted)


def test_an_empty_cell_costs_the_interaction_a_degree_of_freedom(complete):
    holed = complete.query("not (species == 'Gentoo' and year == 2007)")
    close(
        pt.manova(holed, ["species", "year"], variables=Y).effects.loc["species:year", "wilks"][F_TEST],
        NEXT["empty_cell"],
    )


def test_mancova(complete):
    result = pt.manova(complete, "species", variables=Y, covariates="body_mass_g")
    close(result.tests[F_TEST], NEXT["one_way_covariate"]["species"])
    close(result.adjusted_means, NEXT["adjusted_means"])
    close(result.contrast({"Adelie": 1, "Gentoo": -1}).tests[F_TEST], NEXT["adjusted_pair"])
    close(line(result.pairs, group="Adelie", other="Gentoo")["f"], NEXT["adjusted_pair"][0][1])
    with refused("unusable_covariate", reasons=[pt.Note("column_is", name="sex", reason="not_numeric")]):
        pt.manova(pt.summarize(complete, "species"), covariates="sex")


@pytest.fixture
def result(complete):
    return pt.manova(complete, "species", exclude="year")


def test_contrasts_that_span_the_groups_give_the_overall_test(result):
    same_frame(result.contrast(["Adelie", "Gentoo", {"Adelie": 1, "Gentoo": -1}]).tests, result.tests)
    with refused("bad_contrast", total=1):
        result.contrast({"Adelie": 1})
