"""The commands that compare groups, and correspondence analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from partita.api import correspondence, distances, groups, tabulation
from partita.cli.app import Files, by_group, command, described
from partita.cli.output import Output, TableFormats, data_in, deliver
from partita.methods.means.manova import ManovaResult
from partita.methods.result import Result
from partita.vocabulary import options as o
from partita.vocabulary.checking import refuse_unused
from partita.vocabulary.errors import DataError

CrossValidate = Annotated[bool, Parameter(help="Classify each row by the rule made without it.")]
Robust = Annotated[bool, Parameter(help="Repeat the findings on logs, on ranks and without the outlying rows.")]


@Parameter(name="*", group=Group("Further tests", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Testing:
    contrast: Annotated[list[str] | None, described(o.Contrast)] = None
    term: Annotated[
        str | None, Parameter(help="Follow up this term of the model. A contrast is then of its levels.")
    ] = None
    select: Annotated[o.Directions | None, described(o.Direction)] = None
    check_rows: Annotated[bool, Parameter(help="Test normality and list outlying rows.")] = False
    permutations: Annotated[int | None, described(o.Permutations)] = None

    def results(self, fitted: Callable[[], ManovaResult], seed: int) -> list[Result]:
        asked: list[tuple[Any, Any]] = [
            (self.term, lambda term: fitted().term(term)),
            (self.contrast, lambda texts: fitted().contrast([by_group(x, "contrast") for x in texts], term=self.term)),
            (self.select, lambda direction: fitted().select(direction)),
            (self.check_rows or None, lambda _: fitted().check_rows()),
            (self.permutations, lambda count: fitted().permutation_test(permutations=count, seed=seed)),
        ]
        return [run(value) for value, run in asked if value is not None]


@command(groups.analyze)
def analyze(
    files: Files,
    /,
    *,
    cross_validate: CrossValidate = False,
    robustness: Robust = False,
    tests: Testing = Testing(),
    output: Output = Output(),
    **options: Any,
) -> None:
    """For example:

    partita analyze penguins.csv --by species
    partita analyze penguins.csv --by species --categorical year --json
    """

    def compute() -> Result:
        result = groups.analyze(data_in(files), **options)
        further = tests.results(lambda: result.required(result.manova), options.get("seed", 0))
        further += [result.robustness()] if robustness else []
        return result.including(
            *further, *([result.required(result.discriminant).cross_validate()] if cross_validate else [])
        )

    deliver(compute, files, output)


@command(groups.manova)
def manova(
    files: Files,
    /,
    *,
    seed: Annotated[int | None, described(o.Seed)] = None,
    robustness: Robust = False,
    tests: Testing = Testing(),
    output: Output = Output(),
    **options: Any,
) -> None:
    """For example:

    partita manova pottery.csv --by Site --variables Al,Fe,Mg
    partita manova pottery.csv --by Site --full --contrast Llanedyrn --select stepwise
    partita manova penguins.csv --terms "year + species*sex" --term species
    partita manova visits.csv --by arm --unit patient --repeated week
    """
    if seed is not None and tests.permutations is None:
        raise DataError("option_needs_option", option="seed", needed="permutations")

    def compute() -> Result:
        if options.get("repeated"):
            asked = {name: value or None for name, value in vars(tests).items() if name not in ("term", "contrast")}
            refuse_unused(asked, asked, "repeated_measures")
        result: ManovaResult = groups.manova(data_in(files), **options)
        further = tests.results(lambda: result, seed or 0)
        return result.including(*further, *([result.robustness()] if robustness else []))

    deliver(compute, files, output)


@command(distances.permanova)
def permanova(files: Files, /, *, output: Output = Output(), **options: Any) -> None:
    """For example:

    partita permanova pottery.csv --by Site --distance braycurtis --plot map.png
    partita permanova plots.csv --by treatment --strata block --permutations 9999
    """
    deliver(lambda: distances.permanova(data_in(files), **options), files, output)


@command(groups.discriminant)
def discriminant(
    files: Files, /, *, cross_validate: CrossValidate = False, output: Output = Output(), **options: Any
) -> None:
    """For example:

    partita discriminant iris.csv --by Species --cross-validate
    """

    def compute() -> Result:
        result = groups.discriminant(data_in(files), **options)
        return result.including(result.cross_validate()) if cross_validate else result

    deliver(compute, files, output)


@command(groups.describe)
def describe(files: Files, /, *, robustness: Robust = False, output: Output = Output(), **options: Any) -> None:
    """For example:

    partita describe customers.parquet --by cluster --active age,income
    partita describe holidays.csv
    """

    def compute() -> Result:
        result = groups.describe(data_in(files), **options)
        return result.including(result.robustness()) if robustness else result

    deliver(compute, files, output)


@command(tabulation.tabulate)
def tabulate(
    files: Files, /, *, formats: TableFormats = TableFormats(), output: Output = Output(), **options: Any
) -> None:
    """For example:

    partita tabulate penguins.csv --by species
    partita tabulate survey.sav --by sex,region --weights weight --excel tables.xlsx
    """
    deliver(lambda: tabulation.tabulate(data_in(files), **options), files, output, *formats.writers(output.title))


@command(correspondence.ca)
def ca(
    files: Files,
    /,
    *,
    bootstrap: Annotated[int | None, described(o.Resamples)] = None,
    output: Output = Output(),
    **options: Any,
) -> None:
    """For example:

    partita ca holidays.csv
    partita ca penguins.csv --rows species --columns island
    partita ca long.csv --rows job --columns lodging --frequency count
    partita ca survey.sav --rows segment --columns brand --supplementary age,region
    partita ca tracker.csv --rows brand --columns modern,cheap,reliable --bootstrap 1000
    partita ca tracker.sav --rows brand --columns Q5
    """

    def compute() -> Result:
        result = correspondence.ca(data_in(files), **options)
        return result if bootstrap is None else result.including(result.bootstrap(bootstrap))

    deliver(compute, files, output)
