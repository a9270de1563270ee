"""JSON Lines: an object on each line. One array of objects is read too."""

import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ratinglab.data.reading.layout import HEAD, Record, named_layout
from ratinglab.data.reading.names import Fields, quoted
from ratinglab.data.reading.table import Table, collect
from ratinglab.data.settings import ReadSettings
from ratinglab.errors import UserError

# Numbers stay as they were written, so that no long id is rounded.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode


def read_json(name: str, data: bytes, fields: Fields, options: ReadSettings) -> Table:
    unit = "record" if data[:1000].lstrip().startswith(b"[") else "line"
    head = islice(filter(None, (entry for _, entry in _objects(name, data, unit))), HEAD)
    names = list(dict.fromkeys(key for entry in head for key in entry))
    layout = named_layout(name, names, fields, options)

    def records() -> Iterator[Record]:
        for number, entry in _objects(name, data, unit):
            cells = [""] * len(names)
            for at in layout.columns.values():
                if isinstance(value := entry.get(names[at]), str):
                    cells[at] = value
                elif value is not None:
                    raise UserError(
                        f"{name}, {unit} {number}: {quoted(names[at])} must be text or a number, "
                        f"not {quoted(json.dumps(value))}"
                    )
            yield number, cells

    try:
        return collect(name, "JSON", unit, layout, records())
    except UnicodeEncodeError as error:
        raise UserError(f"{name}: {quoted(error.object)} holds half of an escaped pair") from None


def _objects(name: str, data: bytes, unit: str) -> Iterator[tuple[int, dict[str, Any]]]:
    number = 0
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
        entries = (
            _decode(lines.read())
            if unit == "record"
            else ({} if line.isspace() else _decode(line) for line in lines)
        )
        for number, entry in enumerate(entries, 1):
            if not isinstance(entry, dict):
                raise UserError(f"{name}, {unit} {number}: must be an object, with named values")
            yield number, entry
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", 1) if unit == "record" else number + 1
        reason = getattr(error, "msg", "nested too deeply")
        raise UserError(f"{name}, line {line}: not valid JSON ({reason})") from None
