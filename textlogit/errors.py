"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The message names the file, row, column or parameter, and the way out."""


def missing_extra(feature: str, extra: str) -> InputError:
    """Return the error for a feature whose optional dependencies are not installed."""
    # Never the bare name: pip would look that up in its index, where it may be anybody's package.
    return InputError(
        f"{feature} needs the '{extra}' extra; in a clone of textlogit, run `pip install -e '.[{extra}]'`; in a project, "
        f"write textlogit[{extra}] for textlogit in the last line of textlogit-pin.txt, and run "
        "`pip install -r textlogit-pin.txt`"
    )
