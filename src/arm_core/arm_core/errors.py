"""The errors that users see as one short message instead of a traceback."""


class TrgailError(Exception):
    """Something went wrong that the user can act on. The message says how."""


class InputError(TrgailError, ValueError):
    """A file or an option is wrong. The message names it, the cause and the remedy."""
