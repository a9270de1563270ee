"""The error that users are meant to read."""


class UserError(Exception):
    """Bad input or an unusable environment. The message names the cause and the way out.

    Commands print it as one line, without a traceback.
    """
