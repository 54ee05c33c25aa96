"""Messages and progress. They go through `logging`, so each interface shows them in its own way."""

import logging
from collections.abc import Sequence

log = logging.getLogger("cbr_gis")


class WarningNote(str):
    """A note that the user must see, however quiet the run. Any other note is a plain `str`."""


def tell(note: str) -> None:
    """Log a note at the level that its type calls for."""
    log.log(logging.WARNING if isinstance(note, WarningNote) else logging.INFO, note)


def progress(fraction: float, text: str) -> None:
    """Report that `fraction` of the whole command is done, and what comes next."""
    log.info(text, extra={"fraction": fraction})


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> count(1, "test"), count(1200, "test"), count(2, "stretch", "stretches")
    ('1 test', '1,200 tests', '2 stretches')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Sequence[object], most: int = 8) -> str:
    """Names or row numbers for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name) for name in names[:most]) + more


def money(amount: float, currency: str | None) -> str:
    """An amount with its currency: a symbol before it, or a name after it.

    >>> money(-9488, "£"), money(1200.4, "EUR")
    ('-£9,488', '1,200 EUR')
    """
    currency = (currency or "").strip()
    if len(currency) == 1 and not currency.isalpha():
        return f"{'-' if amount <= -0.5 else ''}{currency}{abs(amount):,.0f}"
    return f"{amount:z,.0f} {currency}".rstrip()
