"""What the plain formats share."""

import re
from typing import Any

_FORMULA = re.compile(r"(?![-+]?\d*\.?\d+(e[-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")


def inert(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
