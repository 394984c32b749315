"""What is said of variables that were analysed as logarithms or as the parts of a whole."""

from collections.abc import Iterable

from partita.present.formats import figure
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined
from partita.vocabulary.schema import Schema
from partita.vocabulary.transform import CLR

RELATIVE = "relative to the other parts"
_MOST_NAMED = 12


def _used(schema: Schema, names: Iterable[str]) -> list[str]:
    numeric = set(schema.numeric)
    return [name for name in names if name in numeric]


def is_scaled(schema: Schema) -> bool:
    return bool(_used(schema, schema.transform.names))


def average(schema: Schema, name: object) -> str:
    return "geometric mean" if schema.transform.scale_of(name) else "average"


def relative(schema: Schema, name: object) -> str:
    """What follows "higher" or "lower". A part can be higher in this sense while its own share is not."""
    return f" {RELATIVE}" if schema.transform.scale_of(name) == CLR else ""


def means_title(schema: Schema, title: str) -> str:
    scaled = _used(schema, schema.transform.names)
    if not scaled:
        return title
    return f"{title} (geometric{'' if len(scaled) == len(schema.numeric) else f' for {_named(schema, scaled, 3)}'})"


def _named(schema: Schema, names: list[str], most: int = _MOST_NAMED) -> str:
    return Wording(schema).listed(names, most)


def of_means(schema: Schema) -> str:
    """Sentences to add to the line on how to read some means."""
    logged, parts = _used(schema, schema.transform.logged), _used(schema, schema.transform.parts)
    text = f" The means of {_named(schema, [*logged, *parts], 4)} are geometric." if logged or parts else ""
    if parts:
        text += (
            f" Those of the parts add up to {figure(schema.transform.total)}. A part is tested {RELATIVE}, so it can "
            "differ while its own share barely moves, or moves the other way."
        )
    return text


def of_ratios(schema: Schema) -> str:
    """The same for some differences."""
    if not is_scaled(schema):
        return ""
    parts = " That of a part is relative to the geometric mean of all parts." * bool(schema.transform.parts)
    return f" A ratio is one geometric mean over the other, and is clear if its interval is without 1.{parts}"


def of_coefficients(schema: Schema) -> str:
    scaled = _used(schema, schema.transform.names)
    return f" For {_named(schema, scaled, 4)}, take the natural logarithms of the values." if scaled else ""


def of_axes(schema: Schema, variables: Iterable[str], *, shows_ratios: bool) -> str:
    """For the note under a plot of these variables."""
    scales = set(map(schema.transform.scale_of, variables))
    text = "" if scales <= {None} else f" The axes {'of transformed variables ' * (None in scales)}are logarithmic."
    return text + " A part is shown as a multiple of its row's geometric mean." * (shows_ratios and CLR in scales)


def methods(schema: Schema, *, has_means: bool) -> list[str]:
    """The paragraph on how the measurements were prepared, if they were."""
    transform, sentences = schema.transform, []
    below = {name: count for name, (count, _) in schema.below_limits.items() if count and name in schema.measured}
    if below:
        counts = joined((f"{count:,} of {_named(schema, [name])}" for name, count in below.items()), _MOST_NAMED)
        sentences.append(
            f"Values below a limit of detection ({counts}) were replaced by {transform.below_limit:g} times that limit."
        )
    if zeros := {name: transform.zero_as[name] for name in _used(schema, transform.zero_as)}:
        values = [f"{value:g} in {_named(schema, [name])}" for name, value in zeros.items()]
        is_one = len(set(zeros.values())) == 1 and len(zeros) == len(transform.names)
        sentences.append(f"Zeros were replaced by {f'{max(zeros.values()):g}' if is_one else joined(values, 12)}.")
    if logged := _used(schema, transform.logged):
        sentences.append(f"Natural logarithms of {_named(schema, logged)} were analysed.")
    if logged and has_means:
        sentences.append(
            "Their means are reported as geometric means in the original units, and their differences as ratios of "
            "geometric means."
        )
    if parts := _used(schema, transform.parts):
        sentences.append(
            f"The parts {_named(schema, parts)} were treated as a composition, and analysed as centred log-ratios "
            f"(Aitchison), which have rank {len(parts) - 1}."
        )
    if parts and has_means:
        sentences.append(
            f"Their means are reported as geometric means closed to {figure(transform.total)}, with intervals by the "
            "delta method. Tests and ratios for one part refer to that part relative to the geometric mean of all "
            "parts."
        )
    return [" ".join(sentences)] if sentences else []


def as_analysed(schema: Schema, variables: Iterable[str] | None = None, *, end: str = "") -> str:
    """A clause to follow these variables, or all, in a sentence or a title. `end` closes it, if there is one."""
    names = set(schema.variables if variables is None else variables)
    kinds = {"as logarithms": schema.transform.logged, "as centred log-ratios": schema.transform.parts}
    used = {how: own for how, scaled in kinds.items() if (own := [x for x in scaled if x in names])}
    if len(used) == 1 and len(*used.values()) == len(names):
        return f", {next(iter(used))}{end}"
    return f", with {joined(f'{_named(schema, own, 4)} {how}' for how, own in used.items())}{end}" if used else ""
