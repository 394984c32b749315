"""Which variables the options `scale`, `zero_as` and `below_limit` apply to."""

from collections.abc import Iterable, Mapping
from typing import Any

from partita.sources.detect.census import Ask, BelowLimits, Cells
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.special import ColumnFinder
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Reason, Schema
from partita.vocabulary.transform import CLR, LOG, Transform


def transform_of(inquiry: Inquiry, schema: Schema, options: Mapping[str, Any]) -> Transform:
    """One word covers the numeric variables, except dates and those that a method only adjusts for or places.

    The methods name these in their own options `needed` and `unscaled`, and may limit the choice to `scaled`.
    The `target` of `describe_column` is needed too, but is a measurement like the others.
    """
    scale, zero_as, below_limit = options.get("scale"), options.get("zero_as"), inquiry.source.stated.below_limit
    if scale is None:
        if zero_as is not None:
            raise DataError("option_needs_option", option="zero_as", needed="scale")
        return Transform(below_limit=below_limit)
    if inquiry.source.is_sparse:
        raise DataError("scale_of_sparse_rows")
    finder, measured = ColumnFinder(inquiry.source), [name for name in schema.numeric if name not in schema.dates]
    # Later rows may yet show that these hold numbers.
    undecided = {ask.name for ask in inquiry.open if ask == Ask(Cells, ask.name)}
    if isinstance(scale, str):
        needed, placed, only = (set(finder.with_answers(options.get(x))[0]) for x in ("needed", "unscaled", "scaled"))
        covered = (only or set(measured)) - ((needed | placed) - {options.get("target")})
        scales = dict.fromkeys(filter(covered.__contains__, measured), scale)
        if not scales and not undecided:
            raise DataError("nothing_to_scale")
    else:
        scales = {finder.find(name): own for name, own in scale.items()}
        empty = (name for name, reason in schema.set_aside.items() if reason is Reason.EMPTY)
        if unfit := sorted(set(scales).difference(measured, undecided, empty)):
            raise DataError("cannot_scale", names=unfit)
    logged, parts = (tuple(name for name in measured if scales.get(name) == kind) for kind in (LOG, CLR))
    if len(parts) == 1 and not undecided:
        raise DataError("one_part", name=parts[0])
    if hasattr(zero_as, "items"):
        zeros = {finder.find(name): float(value) for name, value in zero_as.items()}  # type: ignore[union-attr]
        if unscaled := sorted(set(zeros).difference(scales, undecided, schema.set_aside)):
            raise DataError("zero_as_without_scale", names=unscaled)
    else:
        zeros = {} if zero_as is None else dict.fromkeys(scales, float(zero_as))
    return Transform(logged, parts, {x: zeros[x] for x in (*logged, *parts) if x in zeros}, below_limit)


def below_limits(inquiry: Inquiry, numeric: Iterable[str]) -> dict[str, tuple[int, int]]:
    if inquiry.source.stated.below_limit is None:
        return {}
    return {name: ((found := inquiry.census(BelowLimits, name)).count, found.n_rows) for name in numeric}
