"""Finding tick boxes, and cells that list several answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from partita.numerics import Array
from partita.rows.labels import natural_order
from partita.sources.answers import TICKS, UNTICKED, items_of, tick_word
from partita.sources.columns import Kind, as_coded, kind_of, lists_words
from partita.sources.detect.census import Cells
from partita.sources.detect.contents import Contents, Holds
from partita.sources.detect.inquiry import Inquiry
from partita.sources.detect.spelling import Spelling, matching
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import folded
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import OTHER_ANSWERS, Answer

SEPARATORS = (";", "|", "\n", ",")
# With this many answers that one row alone gave, they are write-ins, and are pooled.
_WRITE_INS = 5
_FEW_CELLS = 200
Lists = Mapping[tuple[str, ...], float]


def label_census(inquiry: Inquiry, name: str) -> Cells | None:
    """The census of a column of labels; None for a few declared categories, which need none."""
    column = inquiry.source.head.columns[name]
    if kind_of(column) is not Kind.CELLS:
        labels = as_coded(column).labels
        may_list = any(mark in label for label in labels[:45] if isinstance(label, str) for mark in SEPARATORS)
        if len(set(labels) - {None}) > 1 and len(labels) < 45 and not may_list:
            return None
    return inquiry.census(Cells, name)


def find_answers(
    inquiry: Inquiry,
    contents: Mapping[str, Contents],
    names: list[str],
    asked: Mapping[str, tuple[str, ...]],
    *,
    pools: bool,
) -> dict[str, dict[str, Answer]]:
    """For each column that is a tick box or lists answers, the variables that it gives."""
    source, found, free = inquiry.source, dict[str, dict[str, Answer]](), set(names)
    for question, columns in {**source.declared.questions, **asked}.items():
        if not (boxes := [name for name in columns if name in free]):
            continue
        # A few rows rule out most questions that are grids of ratings, which saves counting their cells.
        words = [box_words(inquiry.census(Cells, x, checks=False), source.spelling) for x in boxes]
        if are_boxes(words):
            words = [box_words(inquiry.census(Cells, x), source.spelling) for x in boxes]
        if are_boxes(words) and (len(columns) > 1 or all(one and one[0] <= TICKS | UNTICKED for one in words)):
            for name, one in zip(boxes, words, strict=True):
                found[name] = {name: Answer(question, name, blank_is_no=not (one and one[0] & UNTICKED))}
        elif question in asked and len(columns) > 1:
            raise DataError(
                "not_tick_boxes", names=[x for x, one in zip(boxes, words, strict=True) if not are_boxes([one])]
            )
    lists = {columns[0] for columns in asked.values() if len(columns) == 1}
    for name in (name for name in names if name not in found):
        if name in lists or lists_words(source.head.columns[name]):
            census: Cells | None = inquiry.census(Cells, name)
        elif contents[name].holds is Holds.LABELS:
            census = label_census(inquiry, name)
        else:
            census = (
                inquiry.census(Cells, name)
                if contents[name].holds is Holds.NUMBERS and _may_be_ones(inquiry, name)
                else None
            )
        if census and (one := box_words(census, source.spelling)) and is_lone_box(*one):
            found[name] = {name: Answer(name, name)}
        elif census and (
            listed := listed_answers(name, census, source.spelling, is_declared=name in lists, pools=pools)
        ):
            found[name] = listed
    return found


def _may_be_ones(inquiry: Inquiry, name: str) -> bool:
    if not inquiry.may_be_whole(name):
        return False
    values = inquiry.source.head.parsed(name)[0]
    return bool(((values == 1) | np.isnan(values)).all())


def answer_notes(answers: Mapping[str, Answer]) -> list[Note]:
    lists = dict.fromkeys(answer.question for answer in answers.values() if answer.separator)
    boxes = (name for name, answer in answers.items() if not answer.separator and answer.blank_is_no)
    return note_on("read_as_answers", lists) + note_on("read_as_tick_boxes", boxes)


def box_words(census: Cells, spelling: Spelling) -> tuple[set[str], float] | None:
    """The different things that a column holds, and its share of blanks; None if they are too many for a box."""
    (text, counts), (stored, stored_counts) = census.text.items(), census.stored.items()
    if len(text) + len(stored) > 6:
        return None
    cells = zip([*text.to_pylist(), *stored.to_pylist()], [*counts, *stored_counts], strict=True)
    filled = [
        (cell, count)
        for cell, count in cells
        if not (spelling.hides_label(cell.strip()) if isinstance(cell, str) else cell in spelling.missing_numbers)
    ]
    return {tick_word(cell) for cell, _ in filled}, 1 - sum(count for _, count in filled) / max(census.n_rows, 1)


def is_lone_box(words: set[str], blanks: float) -> bool:
    """A 1 on nearly every row is a constant with a few gaps."""
    return blanks > (0.05 if words == {"1"} else 0) and len(words) == 1 and words <= TICKS


def are_boxes(columns: Sequence[tuple[set[str], float] | None]) -> bool:
    """Whether the columns under one question each hold one thing or a blank, or say ticked and not ticked."""
    return all(
        one and (len(one[0] - UNTICKED) <= 1 if not one[0] & UNTICKED else one[0] <= TICKS | UNTICKED)
        for one in columns
    )


def listed_answers(
    name: str, census: Cells, spelling: Spelling, *, is_declared: bool, pools: bool
) -> dict[str, Answer]:
    """A variable for each answer, if the column's cells list several."""
    text, counts = census.text.items()
    marked = text if is_declared or len(text) < _FEW_CELLS else text.filter(matching(text, f"[{''.join(SEPARATORS)}]"))
    written = "".join(marked.to_pylist())
    separators = [mark for mark in (*SEPARATORS, " ") if (is_declared or mark != " ") and mark in written]
    if not is_declared and (not separators or _is_prose(text, counts, separators)):
        return {}
    stored, stored_counts = census.stored.items()
    cells = dict(zip(map(tick_word, stored.to_pylist()), stored_counts, strict=True))
    cells |= {x: n for x, n in zip(text.to_pylist(), counts, strict=True) if not spelling.hides_label(x.strip())}
    for separator in separators:
        lists = _lists(cells, separator, tails := _tails(_lists(cells, separator)) if separator != " " else ())
        if _are_answers(lists, separator):
            return _variables(
                name, lists, Answer(name, name, separator, tails=tails), pools=pools, is_declared=is_declared
            )
    if not is_declared:
        return {}
    separator = next((mark for mark in separators if mark != " "), SEPARATORS[0])
    tails = _tails(_lists(cells, separator)) if separator == "," else ()
    return _variables(
        name, _lists(cells, separator, tails), Answer(name, name, separator, tails=tails), pools=pools, is_declared=True
    )


def _is_prose(text: Any, counts: Array, separators: list[str]) -> bool:
    """A quick refusal of free text: too few cells have a separator, or a sample has too many different items."""
    if len(text) > _FEW_CELLS and counts[matching(text, f"[{''.join(separators)}]")].sum() < 0.05 * counts.sum():
        return True
    sample = text[:5000].to_pylist()
    return len(text) > 5000 and all(
        len({x for cell in sample for x in items_of(cell, mark)}) > 2500 for mark in separators
    )


def _lists(cells: Mapping[str, float], separator: str, tails: Collection[str] = ()) -> Lists:
    """Each different list of items, with its rows."""
    lists: dict[tuple[str, ...], float] = defaultdict(float)
    for cell, count in cells.items():
        lists[tuple(items_of(cell, separator, tails))] += count
    return lists


def _tails(lists: Lists) -> tuple[str, ...]:
    """The pieces that never start a cell, and are seen to go on with the piece before them."""
    rows, after = Counter[str](), defaultdict[str, Counter[str]](Counter)
    firsts, is_small = Counter[str](), dict[str, bool]()
    for items, count in lists.items():
        keys = list(map(folded, items))
        rows.update(dict.fromkeys(keys, int(count)))
        firsts.update(dict.fromkeys(keys[:1], int(count)))
        is_small |= {key: is_small.get(key, True) and item[0].islower() for key, item in zip(keys, items, strict=True)}
        for before, key in pairwise(keys):
            after[key][before] += int(count)
    starts_with_capitals = not any(is_small[key] for key, count in firsts.items() if count > 2)

    def goes_on(key: str) -> bool:
        """As in 'Yes, often'; or as in 'Radio, TV and press', whose pieces never come apart."""
        return (starts_with_capitals and is_small[key]) or any(rows[x] == rows[key] == n for x, n in after[key].items())

    return tuple(
        sorted(key for key in rows if rows[key] > 2 and key not in firsts and not key.isdigit() and goes_on(key))
    )


def _are_answers(lists: Lists, separator: str) -> bool:
    """Whether the same items come together in different ways. Commas are common, so they need more evidence."""
    keyed = Counter[tuple[str, ...]]()
    for items, count in lists.items():
        keyed[tuple(map(folded, items))] += int(count) if items else 0
    keyed = +keyed
    n_lists = Counter(key for keys in keyed for key in set(keys))
    n_items = sum(count * len(keys) for keys, count in keyed.items())
    recurring = sum(count * sum(n_lists[key] > 1 for key in keys) for keys, count in keyed.items())
    repeated = sum(count * (len(keys) - len(set(keys))) for keys, count in keyed.items())
    # Neither a genotype such as 0|0 nor a ranking of the same items is a choice among answers.
    if repeated > 0.02 * n_items or len(set(map(frozenset, keyed))) < 2 or max(map(len, keyed)) < 2:
        return False
    later = Counter(key for _, key in {pair for keys in keyed for pair in pairwise(keys)})
    # In 'Paris, France' each item keeps its place, and in a path such as 'Animalia;Aves' it has one parent.
    moving = {keys[0] for keys in keyed} & later.keys()
    if len(set(map(len, keyed))) < 2:
        return separator == ";" and len(moving) >= 2 and recurring >= 0.7 * n_items
    if all((key,) in keyed for key in n_lists):
        return True
    if separator in ";|" or all(map(str.isdigit, n_lists)):
        return recurring >= 0.5 * n_items and (bool(moving) or max(later.values()) > 1)
    return recurring >= 0.7 * n_items and len(moving) >= 2


def _variables(name: str, lists: Lists, blank: Answer, *, pools: bool, is_declared: bool) -> dict[str, Answer]:
    """`blank` is an answer to this question that has no keys yet."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for items, count in lists.items():
        for key, item in {folded(item): item for item in items}.items():
            spellings[key][item] += int(count)
    rare = tuple(sorted(key for key, counts in spellings.items() if counts.total() == 1))
    rare = rare if pools and len(rare) >= _WRITE_INS else ()
    if len(spellings) - len(rare) > limits.ANSWERS.most and not is_declared:
        return {}
    limits.ANSWERS.check(len(spellings) - len(rare), name)
    worded = {max(sorted(spellings[key]), key=spellings[key].__getitem__): (key,) for key in spellings.keys() - rare}
    answers = {label: worded[label] for label in natural_order(set(worded))} | ({OTHER_ANSWERS: rare} if rare else {})
    return {f"{name}: {label}": blank._replace(keys=keys) for label, keys in answers.items()}
