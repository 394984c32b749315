"""Whether a model of terms can be tested, and which terms would work where it cannot."""

from dataclasses import replace

from partita.methods.means import formula
from partita.methods.means.coding import Coding
from partita.methods.means.term_model import TermModel
from partita.methods.requirements import require_groups
from partita.vocabulary.errors import DataError


def require_testable(model: TermModel, *, is_stated: bool) -> None:
    """Unless the user stated it, an interaction that empty cells leave no freedom to is only passed over."""
    cells = model.cells
    require_groups(cells.cells, cells.schema, "one_complete_group")
    try:
        if model.is_reduced:
            _require_error(model)
        else:
            cells.require_full_model()
    except DataError as error:
        if error.code in ("too_few_rows", "too_few_effective_rows", "too_many_terms") and (simpler := _simpler(model)):
            sizes = {"n": cells.n, "cells": len(cells.cells), "variables": len(cells.variables)}
            raise DataError("saturated_design", **sizes, terms=simpler) from None
        raise
    if is_stated or model.is_reduced or model.ss_type == 3:
        require_estimable(model, is_stated=is_stated)


def require_estimable(model: TermModel, *, is_stated: bool) -> None:
    second = replace(model, ss_type=2) if model.ss_type == 3 else model
    # An interaction that cannot be told from the rest is the likelier culprit.
    for term in reversed(model.terms):
        df = second.df(second.hypothesis(term))
        if not df and (is_stated or len(term) == 1):
            raise DataError("inestimable_term", name=formula.name_of(term))
        if model.df(model.hypothesis(term)) < df:
            raise DataError("type_3_needs_all_cells", name=formula.name_of(term))


def _require_error(model: TermModel) -> None:
    cells, error = model.cells, model.textbook.sized.error
    separating, rank = error.separating() if error.redundant.size else error.redundant, error.whitening.rank
    if error.df_within < max(rank, 1) - 1e-9 or (separating.size and error.df_within <= rank + 1e-9):
        used = round(error.n - error.df_within)
        dropped = next(iter(cells.gap_notes), "")
        raise DataError("too_many_terms", used=used, n=error.n, variables=len(cells.variables), dropped=dropped)
    if separating.size:
        raise DataError("terms_explain_all", name=cells.variables[separating[0]])
    if not rank:
        raise DataError("covariates_explain_all", names=cells.variables)


def _simpler(model: TermModel) -> str | None:
    """The fullest of some usual models that leaves enough for the error: blocks beside a crossing, or low orders."""
    factors, cells = list(model.coding.levels), model.cells
    if len(factors) < 2:
        return None
    names = {name: formula.written(name) for name in factors}
    # A block is most often called one, and otherwise named first.
    blocks = sorted(factors, key=lambda x: not (formula.names_a_block(x) or x.casefold().startswith("subject")))
    crossings = ("*".join(names[x] for x in factors if x != block) for block in blocks)
    texts = [f"{names[block]} + {rest}" for block, rest in zip(blocks, crossings, strict=True) if len(factors) > 2]
    if len(factors) > 3:
        texts.append(f"{names[blocks[0]]} + ({' + '.join(names[x] for x in blocks[1:])})**2")
    added = " + ".join(names.values())
    for text in [*texts, *([f"({added})**2"] if len(factors) > 3 else []), added]:
        try:
            terms = formula.in_order([*((name,) for name in cells.covariates), *formula.parse(text)])
            simpler = replace(model, coding=Coding.of(terms, cells.cells, cells.schema))
            _require_error(simpler)
            require_estimable(simpler, is_stated=True)
        except DataError:
            continue
        return text
    return None
