"""The error that users see."""


class InputError(Exception):
    """Something the user can mend. The command prints the message, with no traceback, and exits 2."""
