"""From text such as "Block + Contour*Depth" to terms. It is only parsed: nothing in it is ever run."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

from partita.vocabulary import limits
from partita.vocabulary.errors import DataError

Term = tuple[str, ...]
"""The columns that a term crosses. The intercept has none."""


@lru_cache(maxsize=16)
def parse(text: str) -> tuple[Term, ...]:
    """The terms as they are written, without the intercept."""
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.NONE)
    try:
        _refuse_too_many(parser.get_ast(text))
        terms = [term.factors for term in parser.get_terms(text).root]
    except (FormulaicError, SyntaxError, RecursionError, StopIteration, TypeError, ValueError) as error:
        if isinstance(error, DataError):
            raise
        raise DataError("bad_terms", text=text) from None
    crossed = [term for term in terms if [factor.expr for factor in term] != ["1"]]
    if odd := [factor.expr for term in crossed for factor in term if factor.eval_method.value != "lookup"]:
        raise DataError("term_is_no_column", name=odd[0])
    if len(crossed) == len(terms) or not crossed:
        raise DataError("terms_need_intercept" if crossed else "bad_terms", text=text)
    return tuple(tuple(factor.expr for factor in term) for term in crossed)


def _refuse_too_many(node: Any) -> int:
    """At most how many products the parser will form. Their number doubles with each `*`."""
    if not hasattr(node, "operator"):
        return 1
    sizes = [_refuse_too_many(argument) for argument in node.args]
    if node.operator.symbol in ("**", "^"):
        power = str(getattr(node.args[1], "token", ""))
        size = sizes[0] ** min(int(power), 64) if power.isdecimal() else 1
    else:
        size = {"*": sum(sizes) + sizes[0] * sizes[-1], ":": sizes[0] * sizes[-1]}.get(node.operator.symbol, sum(sizes))
    limits.FORMULA_PRODUCTS.check(size)
    return int(size)


def columns_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term))


def in_order(terms: Sequence[Term]) -> tuple[Term, ...]:
    """As R lists them: simple terms first, each once, and their columns in the order of first mention."""
    columns = columns_of(terms)
    return tuple(sorted(dict.fromkeys(tuple(x for x in columns if x in term) for term in terms), key=len))


def crossing(factors: Sequence[str], most: int | None = None) -> list[Term]:
    """The factors and their interactions, of at most so many each."""
    return [term for size in range(1, (most or len(factors)) + 1) for term in combinations(factors, size)]


def names_a_block(name: str) -> bool:
    """Whether a column is called what a trial or a laboratory calls its blocks."""
    return bool(
        re.fullmatch(
            r"(?i)(blocks?|bloc|blk|batch|rep|replicate|replication|plate|litter)[ _.-]?(id|no|nr|number|code)?", name
        )
    )


def name_of(term: Term) -> str:
    return ":".join(term)


def written(name: str) -> str:
    """A column's name, as a formula must spell it."""
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"
