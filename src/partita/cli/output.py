"""Where a result goes."""

from collections.abc import Callable
from dataclasses import dataclass

from cyclopts import Group, Parameter

from partita.methods.result import Result


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(kw_only=True)
class Output:
    json: bool = False
    """Print every table, unrounded, as JSON."""


def deliver(compute: Callable[[], Result], files: list[str], output: Output | None) -> None:
    output = output or Output()
    result = compute()
    print(result.to_json() if output.json else result)
