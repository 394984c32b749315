"""What a result says of how its measurements were read and transformed."""

from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import Schema


def limit_notes(schema: Schema) -> list[Note]:
    used = set(schema.measured)
    found = {name: counts for name, counts in schema.below_limits.items() if counts[0] and name in used}
    if not found:
        return []
    columns = [Note("column_with_count", name=name, count=count) for name, (count, _) in found.items()]
    replaced = Note("below_limit_replaced", columns=columns, fraction=schema.transform.below_limit)
    return [replaced, *note_on("mostly_below_limit", (name for name, (count, n) in found.items() if 2 * count > n))]


def scale_notes(schema: Schema) -> list[Note]:
    transform, used = schema.transform, set(schema.measured)
    logged, parts = ([name for name in own if name in used] for own in (transform.logged, transform.parts))
    by_value: dict[float, list[str]] = {}
    for name in filter(used.__contains__, transform.zero_as):
        by_value.setdefault(transform.zero_as[name], []).append(name)
    return [
        *note_on("on_logs", logged),
        *note_on("on_log_ratios", parts, total=transform.total),
        *note_on("zeros_replaced", (Note("value_in_columns", value=x, names=own) for x, own in by_value.items())),
        *limit_notes(schema),
    ]
