"""The errors that users see as one short message instead of a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class TrgailError(Exception):
    """Something went wrong that the user can act on. The message says how."""


class InputError(TrgailError, ValueError):
    """A file or an option is wrong. The message names it, the cause and the remedy."""


def printable(text: str) -> str:
    """A name from a file or a topic could hold escape codes for the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file in front of an `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def suggestion(name: object, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest valid one, or else all of them."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."
