"""summary.md."""

import re
import textwrap
from collections.abc import Iterable

from ratinglab.report.blocks import Block, Cell, Chart, Document, Finding, Table
from ratinglab.report.formats.text import one_line

# An underscore between letters or digits, as in single_mean, marks nothing up.
MARKUP = re.compile(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )|(?<=^\d)[.)](?= )")
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(document: Document) -> str:
    parts = [f"# {escape(document.title)}", escape(document.subtitle)]
    for section in document.sections:
        if section.reach != "page":
            parts.append(f"## {escape(': '.join(filter(None, [section.title, section.about])))}")
            parts += map(_block, section.blocks)
    return "\n\n".join(parts) + "\n"


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", one_line(text)).translate(ENTITIES)


def _block(block: Block) -> str:
    if isinstance(block, Finding):
        points = "".join(f"\n- {escape(point)}" for point in block.points)
        return f"**{escape(block.question)}:** {escape(block.answer)}\n{points}"
    if isinstance(block, Chart):
        return f"![{escape(block.title)}]({block.name}.png)\n\n{escape(block.caption)}"
    if isinstance(block, Table):
        return "\n\n".join([f"### {escape(block.title)}", _table(block), *map(escape, block.notes)])
    return textwrap.indent(block.text, "    ") if block.style == "command" else escape(block.text)


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def text(cell: Cell) -> str:
        return f"**{escape(cell.text)}**" if cell.style == "best" else escape(cell.text)

    lines = [
        line(escape(column.title) for column in table.columns),
        line("---:" if column.numeric else "---" for column in table.columns),
    ]
    for heading, rows in table.parts:
        if heading:
            lines.append(line([f"*{escape(heading)}*", *[""] * (len(table.columns) - 1)]))
        lines += (line(map(text, row)) for row in rows)
    return "\n".join(lines)
