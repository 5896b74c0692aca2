"""Unicode's normal forms, in linear time."""

import re
import unicodedata
from typing import Literal

# Python sorts a run of combining marks in quadratic time, and holds the interpreter's lock meanwhile. No language has
# so long a run. The pattern takes symbols too, which do not mind where they are cut.
_LONG_RUN = re.compile(r"((?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){128})")


def normalized(text: str, form: Literal["NFKC", "NFKD"] = "NFKC") -> str:
    if unicodedata.is_normalized(form, text):
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _LONG_RUN.split(text))
