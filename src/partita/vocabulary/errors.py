"""What partita raises on bad input, and checks of the options that several methods share."""

from numbers import Integral, Real


class DataError(ValueError):
    """The data or the options cannot be analysed. The message names the cause and the remedy."""


class DataWarning(UserWarning):
    """Some new rows could not be scored."""


def require_alpha(alpha: object) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise DataError(f"alpha must lie between 0 and 1, such as 0.05; got {alpha!r}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    """Refuse anything but None or a whole number from `least` up."""
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise DataError(f"{name} must be a whole number, at least {least}; got {value!r}.")


def require_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise DataError(f"{name} must be {' or '.join(map(repr, choices))}; got {value!r}.")
