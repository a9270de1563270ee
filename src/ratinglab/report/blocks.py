"""What a report is made of. Every string is plain text: the formats do the escaping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ratinglab.report.figures.canvas import Canvas, Picture, render

# Where a section appears. The page has all; "files" adds summary.md and tables.tex; "everywhere"
# adds the terminal.
Reach = Literal["page", "files", "everywhere"]


@dataclass(frozen=True)
class Text:
    """A paragraph; a "command" is set as code."""

    text: str
    style: Literal["plain", "command"] = "plain"


@dataclass(frozen=True)
class Finding:
    """A short answer to one question, and the sentences that back it."""

    question: str
    answer: str
    points: Sequence[str] = ()
    warning: bool = False


@dataclass(frozen=True)
class Column:
    title: str
    hint: str = ""  # shown on hover
    numeric: bool = False


@dataclass(frozen=True)
class Cell:
    text: str
    hint: str = ""
    order: float | None = None  # what the cell sorts by, if not its text
    style: Literal["", "best", "warning", "code"] = ""


@dataclass(frozen=True)
class Table:
    """Rows in `parts`, each under its heading ("" for none)."""

    title: str
    columns: Sequence[Column]
    parts: Sequence[tuple[str, Sequence[Sequence[Cell]]]]
    notes: Sequence[str] = ()
    sortable: bool = False


@dataclass(frozen=True)
class Chart:
    """A figure, saved as `name`.png and `name`.svg. It is drawn only when a format asks for it."""

    name: str
    title: str
    caption: str
    draw: Callable[[], Canvas]

    @cached_property
    def picture(self) -> Picture:
        return render(self.draw)


Block = Text | Finding | Table | Chart


@dataclass(frozen=True)
class Section:
    """A titled run of blocks, about one cohort (named by `about`) or the whole experiment."""

    title: str
    blocks: Sequence[Block]
    reach: Reach = "files"
    about: str = ""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    @property
    def charts(self) -> list[Chart]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Chart)]
