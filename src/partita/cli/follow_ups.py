"""The options that ask the next questions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cyclopts import Group, Parameter

from partita.api.fitted import DiscriminantResult, ManovaResult
from partita.methods.result import Result
from partita.vocabulary.errors import DataError


def _by_group(text: str, option: str) -> Any:
    """'a=1,b=-1' as a dictionary; anything else as it is."""
    if not re.search(r".=\s*[-+]?[\d.]+\s*$", text):
        return text
    try:
        return {name.strip(): float(number) for name, number in (pair.rsplit("=", 1) for pair in text.split(","))}
    except ValueError:
        raise DataError(f"`{option}` takes a number for each group, as a=1,b=2; got {text!r}.") from None


@Parameter(name="*", group=Group("Further tests", sort_key=0))
@dataclass(kw_only=True)
class Testing:
    covariates: list[str] | None = None
    """Numeric columns to adjust for."""
    contrast: list[str] | None = None
    """A group to set against the others, or weights as a=1,b=-1. Several are tested jointly."""
    select: str | None = None
    """Choose variables: forward, backward or stepwise."""
    check_rows: bool = False
    """Test normality and list outlying rows."""
    permutations: int | None = None
    """Run a permutation test with this many permutations."""

    def extras(self, fitted: Callable[[], ManovaResult], seed: int) -> list[Result]:
        asked: list[tuple[Any, Any]] = [
            (self.contrast, lambda fit: fit.contrast([_by_group(text, "contrast") for text in self.contrast or []])),
            (self.select, lambda fit: fit.select(self.select)),
            (self.check_rows or None, lambda fit: fit.check_rows()),
            (self.permutations, lambda fit: fit.permutation_test(permutations=self.permutations, seed=seed)),
        ]
        return [run(fitted()) for value, run in asked if value is not None]


@Parameter(name="*", group=Group("Classifying", sort_key=0))
@dataclass(kw_only=True)
class Classifying:
    priors: str | None = None
    """proportional (the default), equal, or a number for each group as a=0.2,b=0.8."""
    covariance: str = "pooled"
    """pooled gives the linear rule, separate the quadratic one."""
    shrinkage: str | None = None
    """From 0 to 1, or auto: for more variables than rows."""
    cross_validate: bool = False
    """Classify each row by the rule made without it."""

    def options(self) -> dict[str, Any]:
        try:
            shrinkage: Any = float(self.shrinkage or "none")
        except ValueError:
            shrinkage = self.shrinkage
        priors = None if self.priors is None else _by_group(self.priors, "priors")
        return {"priors": priors, "covariance": self.covariance, "shrinkage": shrinkage}

    def extras(self, fitted: Callable[[], DiscriminantResult]) -> list[Result]:
        return [fitted().cross_validate()] if self.cross_validate else []
