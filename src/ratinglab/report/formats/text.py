"""What the plain formats share."""

import re


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
