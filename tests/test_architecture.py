"""The rules of the design that import-linter cannot hold."""

import ast

from tests.helpers import source_trees

NAMED_TUPLE = {"_replace", "_asdict", "_fields"}


def nodes_under(*folders, inside=True):
    trees = {path: tree for path, tree in source_trees().items() if (path.parts[0] in folders) == inside}
    assert trees
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree)]


def private_read(node):
    match node:
        case ast.Attribute(ast.Name("self")):
            return False
        case ast.Attribute(attr=name) | ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_]):
            return name.startswith("_") and not name.endswith("__") and name not in NAMED_TUPLE
    return False


def modules_used(node):
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names):
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Attribute(ast.Name("scipy"), name):
            return [f"scipy.{name}"]
    return []


def test_presentation_reads_only_public_attributes():
    assert not [f"{path}:{node.lineno}" for path, node in nodes_under("present") if private_read(node)]


def test_laws_of_probability_stay_in_numerics_and_inference():
    assert not [
        f"{path}:{node.lineno}"
        for path, node in nodes_under("numerics", "inference", inside=False)
        if any(name.startswith(("scipy.special", "scipy.stats")) for name in modules_used(node))
    ]
