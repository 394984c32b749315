"""Small pieces of English for notes and error messages."""

from collections.abc import Iterable


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """'1 row', '2,400 rows'."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def joined(parts: Iterable[str], most: int = 8) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    words = list(parts)
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(name: object) -> str:
    text = str(name)
    return f"'{text if len(text) <= 80 else text[:79] + '…'}'"


def named(names: Iterable[object], most: int = 8) -> str:
    return joined(map(quoted, names), most)
