"""The one kind of error that is the input's fault and not ours."""


class PenstreamError(Exception):
    """Its message names the cause, and is shown to the user without a traceback."""
