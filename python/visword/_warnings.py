"""The package's warnings."""

import inspect
import re
import warnings
from collections.abc import Iterable

WARNING_NOTE_PATTERN = re.compile(
    r"""
    skipped\ (/|\\\\|[A-Za-z]:\\|IO\ error)  # an unreadable photo or subdirectory
    | an\ image\ was\ not\ searched
    | no\ features\ were\ found
    | number\ of\ other\ photos\ without\ features
    """,
    re.VERBOSE,
)


class ViswordWarning(UserWarning):
    """The call succeeded, but an input was skipped, has no features, or may have been misread."""


def emit_warning(message: str) -> None:
    """Issues a `ViswordWarning`, attributed to the nearest caller outside this package."""
    frame = inspect.currentframe()
    stack_level = 1
    internal_modules = (f"{__package__}.", "contextlib")
    while frame and frame.f_globals.get("__name__", "").startswith(internal_modules):
        frame = frame.f_back
        stack_level += 1
    warnings.warn(message, ViswordWarning, stacklevel=stack_level)


def emit_note_warnings(notes: Iterable[str]) -> None:
    """Warns of those `notes`, from Rust or the service, that report a lost or unsearchable photo."""
    for note in filter(WARNING_NOTE_PATTERN.match, notes):
        emit_warning(note)
