"""Messages and progress. They go through `logging`, so each interface shows them in its own way."""

import logging

log = logging.getLogger("cbr_gis")


def progress(fraction: float, text: str) -> None:
    """Report that `fraction` of the whole command is done, and what comes next."""
    log.info(text, extra={"fraction": fraction})


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> count(1, "test"), count(1200, "test"), count(2, "stretch", "stretches")
    ('1 test', '1,200 tests', '2 stretches')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
