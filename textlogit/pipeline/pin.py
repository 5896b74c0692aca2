"""textlogit-pin.txt: the library that a project runs on, as a requirements file for pip.

Many commits share a version number, so a version here is that number and a checksum of the library's files.
"""

import hashlib
import re
from pathlib import Path

from textlogit import __version__

PIN = "textlogit-pin.txt"
LIBRARY = Path(__file__).resolve().parents[1]
PACKED_TEMPLATE = Path(__file__).resolve().parent / "template"  # Only a wheel has it. The build hook fills it.
_CODE_SUFFIXES = (".py", ".txt", ".html", ".css", ".js")


def code_checksum(library: Path = LIBRARY) -> str:
    """Return a checksum that is the same for a checkout, and for a wheel that was built from it."""
    files = {
        path.relative_to(library).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in library.rglob("[!.]*")
        if path.suffix in _CODE_SUFFIXES and PACKED_TEMPLATE not in path.parents
    }
    return hashlib.sha256(ascii(sorted(files.items())).encode()).hexdigest()[:12]


def installed_version() -> str:
    return f"{__version__}+{code_checksum()}"


def pin_text(origin: str | None) -> str:
    """`origin` is the URL from which pip can install this library, if one is known."""
    # Never the bare name: pip would look that up in its index, where it may be anybody's package.
    requirement = f"textlogit @ {origin}" if origin else "# Where it was installed from is unknown."
    return (
        "# The stages run only on this version of textlogit. `textlogit upgrade` pins the installed one instead.\n"
        f"# version: {installed_version()}\n{requirement}\n"
    )


def mismatch(project: Path = Path()) -> str | None:
    """Say why the project must not run on this library, and what mends that. A clone has no pin, and runs its own."""
    if not (project / PIN).exists():
        return None
    text, installed = (project / PIN).read_text(encoding="utf-8"), installed_version()
    if not (line := re.search(r"^# version: (\S+)", text, re.MULTILINE)):
        return f"{PIN} names no version; restore it with `git restore {PIN}`"
    if (pinned := line[1]) == installed:
        return None
    if not re.search(r"^textlogit\b", text, re.MULTILINE):
        mend = "install that version from where you got it"
    elif pinned.partition("+")[0] == __version__:  # pip would take the installed one for the same, and keep it.
        mend = f"run `pip install --force-reinstall --no-deps -r {PIN}`"
    else:
        mend = f"run `pip install -r {PIN}`"
    return (
        f"this project is pinned to textlogit {pinned}, but {installed} is installed; {mend}, "
        "or move the project to the installed version with `textlogit upgrade`"
    )
