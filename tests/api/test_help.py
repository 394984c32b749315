"""The public interface explains itself."""

import doctest
import inspect
import re
from dataclasses import fields, is_dataclass
from typing import get_args

import pytest

import partita as pt
from partita.vocabulary.checking import parameters_of
from tests.api.calls import FRAME, FUNCTIONS, PUBLIC, results

WITH_EXAMPLES = [name for name, function in PUBLIC.items() if ">>>" in function.__doc__]


def descriptions(function):
    options = (one for one in parameters_of(function) if one.name not in ("self", "cls"))
    return {one.name: get_args(one.annotation)[1].text for one in options}


def letters(text):
    return "".join(filter(str.isalnum, text))


@pytest.mark.parametrize("name", PUBLIC)
def test_every_option_is_in_the_signature_and_described(name):
    function = PUBLIC[name]
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    assert [one.name for one in parameters] == list(descriptions(function))
    for one in parameters:
        assert one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
        assert one.annotation is not one.empty
        assert f"\n    {one.name} (" in function.__doc__
        assert letters(descriptions(function)[one.name]) in letters(function.__doc__)


def test_every_function_has_an_example():
    assert {"manova", "predict", "Correspondence.transform", "Summary.merge"} < set(PUBLIC)
    assert set(FUNCTIONS) < set(WITH_EXAMPLES)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {"pt": pt}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - {"read", "load"}))
def test_the_command_describes_options_as_the_function_does(name, run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    status, output, _ = run(name.replace("_", "-"), "--help")
    assert status == 0
    for option, text in descriptions(FUNCTIONS[name]).items():
        if option not in ("data", "model"):
            (line,) = (line for line in output.splitlines() if re.match(rf"\W+ --{option.replace('_', '-')} ", line))
            assert letters(text) in letters(line), option


def classes_in(value):
    found = {type(value)} if type(value).__module__.startswith("partita") else set()
    names = list(getattr(value, "exported", ())) if found else []
    if isinstance(value, pt.Result):
        names += ["schema", "notes"]
    elif is_dataclass(value):
        names += [field.name for field in fields(value) if not field.name.startswith("_")]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, tuple | list) else []
    return found.union(*map(classes_in, [*inner, *(getattr(value, name) for name in names)]))


def test_every_class_that_a_user_is_handed_is_exported():
    fitted = results()
    manova = fitted["ManovaResult"]
    handed = [
        *(result for name, result in fitted.items() if name != "Summary"),
        *(pt.analyze(FRAME, "g"), pt.pca(FRAME), pt.mca(FRAME), pt.describe_column(FRAME, "x")),
        *(manova.contrast("group 0"), manova.select(), manova.check_rows(), manova.permutation_test(permutations=9)),
        fitted["DiscriminantResult"].cross_validate(),
        fitted["Correspondence"].bootstrap(20),
        fitted["Factors"].describe_axis(),
    ]
    found = classes_in(handed) | {inspect.signature(function).return_annotation for function in PUBLIC.values()}
    ours = {kind for kind in found if getattr(kind, "__module__", "").startswith("partita")}
    assert {pt.BoxTest, pt.Profiles, pt.Structure, pt.Reason, pt.Summary} < ours
    assert not ours - {getattr(pt, name) for name in pt.__all__}
