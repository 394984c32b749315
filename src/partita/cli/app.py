"""The application, and how a command takes its options, with their help, from the function that it mirrors."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import App, Group, Parameter

from partita.cli.overview import COMMANDS, INTRODUCTION, VERSION
from partita.vocabulary import options
from partita.vocabulary.checking import parameters_of
from partita.vocabulary.errors import DataError

_OWN = Group("Options", sort_key=-1)
app = App(
    name="partita",
    version=VERSION,
    help_format="markdown",
    group_parameters=_OWN,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    help=INTRODUCTION,
)

_GROUPS = {
    **dict.fromkeys(options.ColumnOptions.__annotations__, Group("Columns", sort_key=1)),
    **dict.fromkeys(options.ReadOptions.__annotations__, Group("Reading the file", sort_key=2)),
}
_SETTINGS: dict[str, Any] = {
    "k": {"name": ["--k", "-k"]},
    "header": {"consume_multiple": True},
    "missing_values": {"allow_leading_hyphen": True},
}


def described(option: Any, **settings: Any) -> Parameter:
    """A parameter whose help is the option's own description."""
    return Parameter(help=get_args(option)[1].text, **settings)


Files = Annotated[list[str], described(options.Files, name="FILE", allow_leading_hyphen=False)]


def command(mirrored: Callable[..., Any] = lambda: None) -> Callable[[Callable[..., None]], None]:
    """Register a command, whose docstring holds its examples.

    Its `**options` are those of the mirrored function, after its data, that it does not name.
    """

    def register(run: Callable[..., None]) -> None:
        own = [one for one in inspect.signature(run).parameters.values() if one.kind is not one.VAR_KEYWORD]
        taken = {"data", *(one.name for one in own)}
        flags = [_flag(one) for one in parameters_of(mirrored) if one.name not in taken]

        @wraps(run)
        def call(*values: Any, **given: Any) -> None:
            run(*values, **{name: _PARSERS[name](x) if name in _PARSERS else x for name, x in given.items()})

        parameters = sorted([*flags, *own], key=lambda one: one.kind)
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in parameters}
        name = run.__name__.replace("_", "-")
        examples = str(inspect.getdoc(run)).replace("\npartita ", "\n    partita ")
        call.__doc__ = f"{COMMANDS[name].summary}\n\n{examples}"
        app.command(call, sort_key=list(COMMANDS).index(name))

    return register


def _flag(parameter: inspect.Parameter) -> inspect.Parameter:
    name, kind = parameter.name, get_args(parameter.annotation)[0]
    if kind == options.NameList or name in ("by", "missing_values", "multiple", "captions", "repeated"):
        kind = list[str] | None
    elif name == "header":
        kind = list[int] | None
    elif kind not in (bool, int, float, int | None, float | None) and get_origin(kind) is not Literal:
        kind = str | None
    negative = f"--no-{name}" if parameter.default is True else ()
    flag = described(parameter.annotation, group=_GROUPS.get(name, _OWN), negative=negative, **_SETTINGS.get(name, {}))
    return parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=Annotated[kind, flag])


def by_group(text: str, option: str = "priors") -> Any:
    """'a=1,b=-1' as a dictionary; anything else as it is."""
    if not re.search(r".=\s*[-+]?[\d.]+\s*$", text):
        return text
    try:
        return {name.strip(): float(number) for name, number in (pair.rsplit("=", 1) for pair in text.split(","))}
    except ValueError:
        raise DataError("numbers_by_group", option=option, got=text) from None


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _questions(texts: list[str]) -> dict[str, str]:
    """'drinks=tea,coffee' names the boxes of a question; any other text names columns of lists."""
    pairs = ([text.split("=", 1)] if "=" in text else [(name, name) for name in text.split(",")] for text in texts)
    return {question: columns for some in pairs for question, columns in some}


def _repeated(texts: list[str]) -> dict[str, str | None]:
    """'time=t1,t2' gives a factor its columns or its levels; any other text is columns or a pattern."""
    return {name: own or None for name, _, own in (text.partition("=") for text in texts)}


def _captions(texts: list[str]) -> dict[str, str]:
    if bare := [text for text in texts if "=" not in text]:
        raise DataError("wrong_kind", option="captions", expected="column=wording", got=repr(bare[0]))
    return dict(text.split("=", 1) for text in texts)


def _scales(text: str) -> str | dict[str, str]:
    pairs = (pair.rpartition("=") for pair in text.split(","))
    return {name.strip(): scale.strip() for name, _, scale in pairs} if "=" in text else text


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "priors": by_group,
    "multiple": _questions,
    "captions": _captions,
    "repeated": _repeated,
    "shrinkage": _number_or_word,
    "scale": _scales,
    "zero_as": lambda text: by_group(text, "zero_as") if "=" in text else _number_or_word(text),
    "missing_values": lambda lists: [word.strip() for words in lists for word in words.split(",")],
}
