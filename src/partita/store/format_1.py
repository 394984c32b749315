"""The upgrade of format 1, which held the fields of that release's classes, and its notes in English."""

from collections.abc import Callable
from typing import Any

from partita.vocabulary.notes import Note

_METHODS = {
    "ManovaResult": "manova",
    "DiscriminantResult": "discriminant",
    "Description": "describe",
    "PcaResult": "pca",
    "McaResult": "mca",
    "FamdResult": "famd",
}
_REASONS = {
    "listed in `exclude`": "excluded",
    "not listed in `variables`": "not_chosen",
    "empty": "empty",
    "constant": "constant",
    "only one level, so no test": "one_level",
    "not numeric": "not_numeric",
    "not categorical": "not_categorical",
    "dates or times": "dates",
    "neither numbers nor labels": "objects",
    "an identifier or free text: it differs on nearly every row": "row_names",
    "an identifier: it numbers the rows": "row_numbers",
    "an identifier: it numbers the rows of each group": "row_numbers_in_groups",
}


def upgraded(manifest: dict[str, Any], array: Callable[[int], Any]) -> Any:
    """The same content as a record of format 2."""

    def value(node: Any) -> Any:
        match node:
            case {"type": kind, **fields}:
                return _record(kind, {str(name): value(field) for name, field in fields.items()})
            case {"float": text}:
                return float(text)
            case {"array": number}:
                return array(number)
            case {"sparse": parts, "shape": shape}:
                values, columns, row_starts = value(parts)
                return {"values": values, "columns": columns, "row_starts": row_starts, "shape": tuple(shape)}
            case {"index": labels, "name": name}:
                return {"labels": value(labels), "name": value(name)}
            case {"pairs": pairs}:
                return value(pairs)
            case list():
                return tuple(map(value, node))
        return node

    return value(manifest["content"])


def _record(kind: str, old: dict[str, Any]) -> Any:
    """One object, whose own fields are already upgraded."""
    match kind:
        case "Tally":
            return old["layers"]
        case "Moments" | "Burt" | "Crosstab" | "Levels" | "Origin" | "Partition" | "Structure":
            return old
        case "Schema":
            return _schema(old)
        case "Summary":
            return _summary(old)
        case "Contingency":
            return old.pop("schema"), old
        case "Correspondence":
            tables = {"table": old.pop("table")}
            tables |= {f"supplementary_{side}": old.pop(f"extra_{side}") for side in ("rows", "columns")}
            parts = {name: table[1] for name, table in tables.items() if table}
            return {"method": "ca", "options": old, **tables["table"][0], "parts": parts}
        case "Analysis":
            notes = _notes(old.pop("why_absent"))
            return _holding("analyze", old, old["discriminant"]) | {"notes": notes}
        case "ClusterResult":
            return {"parts": {"partition": old.pop("partition")}} | _holding("cluster", old, old["factors"])
    record = old.pop("summary") | old.pop("origin", {}) | {"method": _METHODS[kind]}
    if gapped := old.pop("partial", ()):
        record["parts"]["supplements"] = {"own": [(one["roles"]["numeric"][-1], _joint(one)) for one in gapped]}
    return record | {"options": {name.removeprefix("given_"): option for name, option in old.items()}}


def _holding(method: str, results: dict[str, Any], scoring: dict[str, Any] | None) -> dict[str, Any]:
    present = {name: result for name, result in results.items() if result}
    return {"method": method, "results": present, "missing_values": (scoring or {}).get("missing_values")}


def _notes(texts: tuple[str, ...]) -> tuple[Note, ...]:
    return tuple(Note("from_format_1", text=text) for text in texts)


def _schema(roles: dict[str, Any]) -> dict[str, Any]:
    del roles["crosses_levels"]
    roles["set_aside"] = [(name, _REASONS[reason]) for name, reason in roles["set_aside"]]
    roles["unnamed"] = tuple(
        name for role, name in [("by", "row"), ("categorical", "column")] if roles[role] == (name,)
    )
    return {"notes": _notes(roles.pop("notes")), "roles": roles}


def _summary(old: dict[str, Any]) -> dict[str, Any]:
    parts = {
        "moments": {"complete": old["complete"], "incomplete": old["incomplete"]},
        "crosstabs": {"tables": [variable["table"] for variable in old["levels"]]},
    }
    counts = {name: old[name] for name in ("groups", "sizes", "ungrouped", "weightless")}
    levels = tuple(variable["labels"] for variable in old["levels"])
    parts |= {"burt": old["burt"]} if old["burt"] else {}
    return {"method": "summarize", **old["schema"], **counts, "levels": levels, "parts": parts}


def _joint(summary: dict[str, Any]) -> dict[str, Any]:
    parts = summary["parts"]
    return {"numeric": summary["roles"]["numeric"], "moments": parts["moments"]["complete"], "burt": parts.get("burt")}
