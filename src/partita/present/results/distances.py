"""The paragraphs of a test on distances, and of the verdict on a wide table."""

import pandas as pd

from partita.methods.analysis import Analysis
from partita.methods.distances.permanova import PermanovaResult
from partita.present.distance_sections import distance_name, permutations_used
from partita.present.findings import the_groups
from partita.present.formats import percent
from partita.present.journal import p_is, statistic
from partita.present.results.quoting import paragraphs
from partita.vocabulary.phrases import counted


@paragraphs.register
def _permanova(result: PermanovaResult) -> list[str]:
    table, dispersion = result.table, result.dispersion
    f = statistic("pseudo-F", result.f, *table["df"].iloc[:2])
    text = (
        f"A PERMANOVA on {distance_name(result)} distances, with {permutations_used(result)}, compared "
        f"{the_groups(len(result.counts), result.schema)} (N = {result.n:,}), which accounted for "
        f"{percent(result.r2, 1)} of the variation. The classical test gave {f}, "
        f"{p_is(result.p_value, at_floor=result.p_value_at_floor)}. By a "
        "robust test, which allows for unequal dispersions, the groups "
        f"{'differed' if result.differs else 'did not differ significantly'}, "
        f"{p_is(result.p_verdict, at_floor=result.at_floor)}."
    )
    if pd.notna(dispersion.p_verdict) and pd.notna(dispersion.f):
        text += (
            f" Their dispersions {'differed' if result.spreads_differ else 'did not differ significantly'} "
            f"({statistic('F', dispersion.f, dispersion.df1, dispersion.df2)}, {p_is(dispersion.p_value)}; robust test "
            f"{p_is(dispersion.p_verdict, at_floor=dispersion.at_floor)})."
        )
    return [text]


def wide_results(result: Analysis) -> list[str]:
    if not (verdict := result.wide):
        return []
    found = "differed" if verdict.differs else "did not differ significantly"
    return [
        f"On all {counted(verdict.n_variables, 'numeric variable')} together (N = {result.n:,}), the groups {found} by "
        f"a robust test, {p_is(verdict.p_value, at_floor=verdict.at_floor)}."
    ]
