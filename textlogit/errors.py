"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The message names the file, row, column or parameter, and the way out."""


def missing_extra(feature: str, extra: str) -> InputError:
    """Return the error for a feature whose optional dependencies are not installed."""
    return InputError(f"{feature} needs the '{extra}' extra; in the project's folder, run: pip install '.[{extra}]'")
