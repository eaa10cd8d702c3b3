"""The two ways in which a run ends early."""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and is shown to the user as it is."""


class StoppedError(Exception):
    """The user stopped a run before it had anything to keep."""
