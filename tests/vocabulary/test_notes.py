"""The catalogue of messages and the source that uses it agree."""

import ast
import copy
import pickle
import string
from functools import cache

import pytest

import partita as pt
from partita.vocabulary.notes import catalogue, note_on
from tests.helpers import source_trees

# Each function that takes a code: where among its arguments, and the parameters that it supplies itself.
TAKERS = {
    **dict.fromkeys(["Note", "DataError", "DataWarning", "UnknownOption", "refuse_covariates"], (0, ())),
    "note_on": (0, ("names",)),
    "Limit": (1, ("size", "most", "name")),
    "Place": (0, ("name", "number")),
    "require_groups": (2, ("by", "groups")),
    "require_used": (0, ()),
    "refuse_unused": (2, ()),
}


def needed(code):
    return {name for _, name, _, _ in string.Formatter().parse(catalogue()[code]) if name}


def spelled_out(node, scope):
    """The codes that an expression can be, as far as the assignments of its function show."""
    match node:
        case ast.Constant(str(code)):
            return [code]
        case ast.IfExp():
            return spelled_out(node.body, None) + spelled_out(node.orelse, None)
        case ast.Name(name) if scope:
            return [code for value in assigned(name, scope) for code in spelled_out(value, None)]
    return []


def assigned(name, scope):
    for node in (node for node in ast.walk(scope) if isinstance(node, ast.Assign)):
        target, value = node.targets[0], node.value
        is_several = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
        pairs = zip(target.elts, value.elts, strict=False) if is_several else [(target, value)]
        yield from (value for target, value in pairs if getattr(target, "id", None) == name)


@cache
def uses():
    """Where each code is given, and with which parameters: None if they are not all written out."""
    found = []
    for path, tree in source_trees().items():
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        scopes = {node: function for function in functions for node in ast.walk(function)}
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            position, supplied = TAKERS.get(getattr(call.func, "id", getattr(call.func, "attr", "")), (99, ()))
            given = {*supplied, *(keyword.arg for keyword in call.keywords)}
            for code in spelled_out(call.args[position], scopes.get(call)) if position < len(call.args) else ():
                found.append((f"{path}:{call.lineno}", code, None if None in given else given))
    return found


def test_every_code_is_in_the_catalogue():
    found = uses()
    assert len(found) > 200
    assert not [(place, code) for place, code, _ in found if code not in catalogue()]


def test_every_call_gives_what_its_sentence_needs():
    written_out = [(place, code, given) for place, code, given in uses() if given is not None and code in catalogue()]
    assert not [(place, code, needed(code) - given) for place, code, given in written_out if needed(code) - given]


def test_every_sentence_is_used():
    nodes = (node for tree in source_trees().values() for node in ast.walk(tree))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    absent_parts = {f"no_{kind.key}" for kind in (pt.ManovaResult, pt.DiscriminantResult)}
    assert not set(catalogue()) - texts - set(pt.Reason) - absent_parts


def test_every_reason_has_a_sentence():
    sentences = {pt.Note(reason) for reason in pt.Reason}
    assert len(sentences - {""}) == len(pt.Reason)


def test_a_note_is_text_with_a_code():
    (note,) = note_on("set_aside", iter(["a", "b"]), reason=pt.Reason.EMPTY)
    assert isinstance(note, str)
    assert (note.code, note.parameters) == ("set_aside", {"names": ("a", "b"), "reason": "empty"})
    assert note_on("set_aside", [], reason=pt.Reason.EMPTY) == []


@pytest.mark.parametrize("kind", [pt.Note, pt.DataError, pt.DataWarning])
def test_a_message_keeps_its_code_between_processes(kind):
    message = kind("not_a_number", name="x", place=pt.Note("row", number="3"), cell="{y}", advice="")
    for other in (pickle.loads(pickle.dumps(message)), copy.deepcopy(message)):
        assert (type(other), str(other)) == (kind, str(message))
        assert (other.code, other.parameters) == ("not_a_number", message.parameters)
        assert other.parameters["place"].code == "row"
