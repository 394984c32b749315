"""How measurements become the numbers that are analysed. It is part of a schema, and is saved with it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

LOG, CLR = "log", "clr"


@dataclass(frozen=True)
class Transform:
    logged: tuple[str, ...] = ()
    """The variables that are analysed as natural logarithms."""
    parts: tuple[str, ...] = ()
    """The parts of a composition. Each is analysed as its logarithm less the mean of the row's logarithms."""
    zero_as: Mapping[str, float] = field(default_factory=dict)
    """For some of these, the value that a 0 stands for."""
    below_limit: float | None = None
    """The fraction of its limit that a cell such as <0.05 stands for."""
    total: float = 1.0
    """What the parts usually add up to. Only a tidy summary knows it."""
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For variables on no other scale, the ends that a value beyond them is taken as. Only `cluster` sets them."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.logged, *self.parts)

    def scale_of(self, name: object) -> str | None:
        return self._scales.get(name)

    @cached_property
    def _scales(self) -> dict[object, str]:
        return {name: scale for scale, names in ((LOG, self.logged), (CLR, self.parts)) for name in names}

    def columns_for(self, variables: Iterable[Any]) -> list[Any]:
        """The columns that these variables are computed from. One part needs all the others."""
        names = list(variables)
        return list(dict.fromkeys([*names, *self.parts])) if self.parts and set(names) & set(self.parts) else names

    def renamed(self, names: Mapping[str, str]) -> Self:
        logged, parts = (tuple(names[name] for name in own if name in names) for own in (self.logged, self.parts))
        zero_as = {names[name]: value for name, value in self.zero_as.items() if name in names}
        bounds = {names[name]: ends for name, ends in self.bounds.items() if name in names}
        return replace(self, logged=logged, parts=parts, zero_as=zero_as, bounds=bounds)

    def record(self) -> dict[str, Any]:
        record, bounds = asdict(self), [[name, *ends] for name, ends in self.bounds.items()]
        del record["bounds"]
        record["zero_as"] = list(self.zero_as.items())
        return record | ({"bounds": bounds} if bounds else {})

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        bounds = {name: (low, high) for name, low, high in record.get("bounds", ())}
        return cls(**{**record, "zero_as": dict(record.get("zero_as", ())), "bounds": bounds})
