"""The errors and the warning that nofluke raises."""

from collections.abc import Iterable
from numbers import Integral

_MOST_LISTED = 20


class NoflukeError(Exception):
    """Base of every error that nofluke raises on purpose."""


class InputError(NoflukeError, ValueError):
    """Bad input. The message names the cause and the remedy."""


class NoflukeWarning(UserWarning):
    """A result was produced, but needs care."""


def listing(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown_name(kind: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a `kind` of name (column, model, metric) that is not among `valid`."""
    from difflib import get_close_matches

    choices = [str(choice) for choice in valid]
    folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    return InputError(f"There is no {kind} {str(name)!r}.{hint} Choose from {listing(choices)}.")


def require_choice(kind: str, name: object, valid: Iterable[object]) -> None:
    """Refuse a name that is not among `valid`."""
    choices = list(valid)
    if name not in choices:
        raise unknown_name(kind, name, choices)


def require_share(parameter: str, value: float) -> None:
    """Refuse a level or rate that is not strictly between 0 and 1."""
    if isinstance(value, str) or value is None or not 0 < value < 1:
        raise InputError(f"{parameter} must be between 0 and 1, such as 0.05; got {value!r}.")


def require_count(parameter: str, value: object, least: int = 1) -> int:
    """The value as a plain int. NumPy's integers pass; anything else, or too little, is refused."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{parameter} must be a whole number, {least} or more; got {value!r}.")
    return int(value)
