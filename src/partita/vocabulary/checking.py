"""The one place where the arguments of public functions are checked, and listed in their help."""

import inspect
import re
import reprlib
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import wraps
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from partita.vocabulary.errors import DataError, UnknownOption

F = TypeVar("F", bound=Callable[..., Any])
_SCALARS = {bool: (bool, np.bool_), int: Integral, float: Real}


class Option(NamedTuple):
    """What an option's type is annotated with."""

    text: str
    expects: str = ""
    """The values that it takes, in words. Booleans and choices speak for themselves."""
    holds: Callable[[Any], Any] = lambda _: True
    """A further condition on a value of the right type, other than None."""


def checked(name: str, annotation: Any, value: Any) -> Any:
    """The value, if it suits an option with this annotation."""
    kind, option = get_args(annotation)
    # A generator can be read only once, and a list can change later.
    kept = tuple(value) if isinstance(value, Iterator | list) and kind is not Any else value
    if not conforms(kept, kind) or not (kept is None or option.holds(kept)):
        expected = option.expects or " or ".join(map(repr, get_args(kind) or (True, False)))
        raise DataError("wrong_kind", option=name, expected=expected, got=reprlib.repr(value))
    return float(kept) if isinstance(kept, Fraction) else kept


def public(function: F) -> F:
    """Check each argument against its annotation, and spell out `**options` in the signature and the docstring."""
    parameters = parameters_of(function)
    options = {one.name: one.annotation for one in parameters if one.name not in ("self", "cls")}
    positional = [one.name for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD]

    @wraps(function)
    def call(*values: Any, **keywords: Any) -> Any:
        if unknown := keywords.keys() - options.keys():
            raise UnknownOption("unknown_option", function=function.__name__, name=min(unknown), known=options)
        pairs = zip(positional, values, strict=False)
        ordered = [checked(name, options[name], value) if name in options else value for name, value in pairs]
        named = {name: checked(name, options[name], value) for name, value in keywords.items()}
        return function(*ordered, *values[len(ordered) :], **named)

    shown = [one.replace(annotation=_shown(one.annotation)) if one.name in options else one for one in parameters]
    call.__signature__ = inspect.signature(function).replace(parameters=shown)  # type: ignore[attr-defined]
    call.__doc__ = _with_arguments(inspect.getdoc(function) or "", options)
    return cast(F, call)


def refuse_unused(options: Mapping[str, Any], names: Iterable[str], subject: str) -> None:
    """These options mean nothing for this subject, and none is ever passed over in silence."""
    for name in names:
        if options.get(name) is not None:
            raise DataError("unused_option", option=name, subject=subject)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The parameters as they are annotated, with one for each key of `**options: Unpack[...]`."""
    found = []
    for parameter in inspect.signature(inspect.unwrap(function)).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            keys = get_args(parameter.annotation)[0].__annotations__.items()
            found += [inspect.Parameter(key, parameter.KEYWORD_ONLY, default=None, annotation=x) for key, x in keys]
        else:
            found.append(parameter)
    return found


def conforms(value: Any, kind: Any) -> bool:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(conforms(value, one) for one in inner)
    if origin is Literal:
        return isinstance(value, str) and value in inner
    if origin is Mapping:
        return hasattr(value, "items") and all(conforms(item, inner[1]) for _, item in value.items())
    if origin is Iterable:
        is_flat = not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) == 1
        return is_flat and isinstance(value, Iterable) and all(conforms(item, inner[0]) for item in value)
    if kind in (int, float) and isinstance(value, bool):
        return False
    return kind is Any or isinstance(value, _SCALARS.get(kind, origin or kind))  # type: ignore[arg-type]


def _type_name(kind: Any) -> str:
    return re.sub(r"\b[a-z.]+\.(?=[A-Z])", "", inspect.formatannotation(kind))


def _shown(annotation: Any) -> Any:
    """The type for a signature; as text, if it would be cluttered with the names of modules."""
    kind = get_args(annotation)[0]
    return kind if _type_name(kind) == inspect.formatannotation(kind) else _type_name(kind)


def _with_arguments(docstring: str, options: Mapping[str, Any]) -> str:
    lines = ["Args:"]
    for name, annotation in options.items():
        text = textwrap.wrap(get_args(annotation)[1].text, 92)
        lines += [f"    {name} ({_type_name(get_args(annotation)[0])}):", *(f"        {line}" for line in text)]
    about, heading, example = docstring.partition("Example:")
    return "\n\n".join([about.rstrip(), "\n".join(lines), heading + example]).rstrip()
