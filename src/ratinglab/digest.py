"""Digests that name data, splits, code and trials."""

import hashlib
import json
from typing import Any

LENGTH = 32  # hex digits; MLflow's dataset digests hold at most 36


def digest_of(*parts: Any) -> str:
    """A digest of JSON values and of buffers (bytes, contiguous NumPy arrays), in order."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, dict | list | tuple | str | int | float | None):
            part = json.dumps(part, sort_keys=True).encode()
        total.update(hashlib.sha256(part).digest())
    return total.hexdigest()[:LENGTH]
