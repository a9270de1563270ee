"""Numbers as people write them."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# What spreadsheets, R, pandas and databases write for no value, in lower case.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "none", "\\n"})

_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


def as_number(text: str) -> float | None:
    """The number in `text`, which may have a decimal comma or a typographic minus."""
    if len(text) > 400:
        return None
    plain = unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-")
    return float(plain) if re.fullmatch(_NUMBER, plain) else None


def as_numbers(texts: pa.Array) -> NDArray[np.float64]:
    """`as_number` of each text, with NaN for None. Plain numbers are converted in bulk."""
    plain = pc.match_substring_regex(texts, f"^{_NUMBER}$")
    numbers: NDArray[np.float64] = np.array(pc.if_else(plain, texts, "nan").cast(pa.float64()))
    rest = np.isnan(numbers)
    numbers[rest] = np.array([as_number(text) for text in texts.filter(rest).to_pylist()], float)
    return numbers


def is_missing(texts: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(sorted(MISSING))))
