"""The errors that users see, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is at fault. The command prints the message and exits with 2."""


class CaseError(RuntimeError):
    """One case cannot finish. It leaves no record, and the other cases go on."""


class Interrupted(BaseException):
    """Work was stopped on request, and what was done is saved."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and suggest the nearest one that is."""
    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; choose from {', '.join(choices) or 'nothing'}"


def duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds > 5400 else f"{seconds / 60:.1f} minutes"
