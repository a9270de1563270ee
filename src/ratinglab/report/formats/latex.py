"""tables.tex: booktabs tables that compile alone, or under `\\input` in a paper."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ratinglab.report.blocks import Cell, Document, Table
from ratinglab.report.formats.text import one_line

OPENING = r"""% Compile this file with pdflatex, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\ratinglabend{}
\else
  \documentclass{article}
  \usepackage[margin=15mm]{geometry}
  \usepackage{booktabs}
  \def\ratinglabend{\end{document}}
  \begin{document}
\fi
"""
SYMBOLS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "-": "-{}",
    "–": "--",
    "−": "$-$",
    "×": r"$\times$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "†": r"$\dagger$",
}
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
FLOATS = 8  # tables between page breaks; LaTeX stops if very many wait for a place
TALL = 40  # rows on a page
LONG = 40  # letters in a cell, past which its column wraps


def latex(document: Document) -> str:
    tables = [
        _table(piece, section.about or document.subtitle)
        for section in document.sections
        if section.reach != "page"
        for block in section.blocks
        if isinstance(block, Table)
        for piece in _pages(block)
    ]
    for position in range(FLOATS, len(tables), FLOATS):
        tables[position] = "\\clearpage\n" + tables[position]
    return "\n".join([OPENING, *tables, r"\ratinglabend", ""])


def escape(text: str) -> str:
    """Text that prints as itself. A character that pdflatex has no glyph for prints as its code."""
    return "".join(map(_character, one_line(text)))


def _character(character: str) -> str:
    if character in SYMBOLS or character.isascii():
        return SYMBOLS.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def _pages(table: Table) -> Iterator[Table]:
    """A table in pieces that fit a page, since LaTeX would let the rest fall off it."""
    pieces: list[list[tuple[str, Sequence[Sequence[Cell]]]]] = [[]]
    for heading, rows in table.parts:
        if pieces[-1] and sum(len(held) + 1 for _, held in pieces[-1]) + len(rows) > TALL:
            pieces.append([])
        pieces[-1].append((heading, rows))
    return (replace(table, parts=parts) for parts in pieces)


def _table(table: Table, about: str) -> str:
    def line(cells: Sequence[Cell]) -> str:
        texts = (
            rf"\textbf{{{escape(c.text)}}}" if c.style == "best" else escape(c.text) for c in cells
        )
        return " & ".join(texts) + r" \\"

    rows = [row for _, part in table.parts for row in part]
    kinds = [
        "r"
        if column.numeric
        else r"p{0.36\linewidth}"
        if any(len(row[i].text) > LONG for row in rows)
        else "l"
        for i, column in enumerate(table.columns)
    ]
    lines = [
        r"\begin{table}[!htbp]",
        r"\centering\footnotesize",
        rf"\caption{{{escape(f'{table.title} ({about})')}}}",
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        r"\toprule",
        line([Cell(column.title) for column in table.columns]),
    ]
    for heading, part in table.parts:
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{len(kinds)}}}{{l}}{{\emph{{{escape(heading)}}}}} \\")
        lines += map(line, part)
    lines += [r"\bottomrule", r"\end{tabular}"]
    if table.notes:
        lines.append(rf"\par\smallskip\parbox{{0.9\linewidth}}{{{escape(' '.join(table.notes))}}}")
    return "\n".join([*lines, r"\end{table}", ""])
