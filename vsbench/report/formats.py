"""Blocks as text, Markdown and LaTeX, and rows as CSV. Names stay text in each."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from vsbench.report.blocks import Block, Section

WIDTH = 100
NARROWEST_NAME = 12
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after a row's end these would be its arguments
)


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _table(block: Block, tablefmt: str, escape: Callable[[str], str]) -> str:
    alignment = ["left" if i < block.text_columns else "right" for i in range(len(block.header))]
    rows = [[escape(one_line(cell)) for cell in row] for row in [block.header, *block.rows]]
    return tabulate(
        rows,
        "firstrow",
        tablefmt,
        disable_numparse=True,
        colalign=alignment if block.rows else None,
    )


def as_text(block: Block) -> str:
    """Laid out here, since tabulate pads every heading and would pass 100 columns."""
    rows = [list(map(one_line, row)) for row in [block.header, *block.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    wrapped = max(range(block.text_columns), key=widths.__getitem__)
    excess = sum(widths) + 2 * (len(widths) - 1) - WIDTH
    if excess > 0:
        widths[wrapped] = min(widths[wrapped], max(NARROWEST_NAME, widths[wrapped] - excess))
    rows.insert(1, ["-" * width for width in widths])

    lines = [
        line
        for text in (block.title, block.subtitle)
        for line in textwrap.wrap(one_line(text), WIDTH)
    ]
    lines += [""] if lines else []
    for row in rows:
        parts = textwrap.wrap(row[wrapped], widths[wrapped]) or [""]
        for number, part in enumerate(parts):
            cells = [part if i == wrapped else "" if number else cell for i, cell in enumerate(row)]
            padded = (
                cell.ljust(width) if i < block.text_columns else cell.rjust(width)
                for i, (cell, width) in enumerate(zip(cells, widths, strict=True))
            )
            lines.append("  ".join(padded).rstrip())
    lines += [""] if block.notes else []
    lines += [
        textwrap.fill(one_line(note), WIDTH, subsequent_indent="    ") for note in block.notes
    ]
    return "\n".join(lines)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]|~$&]|<(?!\.\d)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def as_markdown(block: Block) -> str:
    parts = [
        block.title and f"**{escape_markdown(block.title)}**",
        escape_markdown(block.subtitle),
        _table(block, "pipe", escape_markdown),
        "\n".join(f"- {escape_markdown(note)}" for note in block.notes),
    ]
    return "\n\n".join(filter(None, parts))


def sections_as_markdown(sections: Sequence[Section]) -> str:
    parts = []
    for index, section in enumerate(sections):
        parts.append(f"{'##' if index else '#'} {escape_markdown(section.heading)}")
        parts += [*map(escape_markdown, section.paragraphs), *map(as_markdown, section.blocks)]
    return "\n\n".join(parts)


def sections_as_text(sections: Sequence[Section]) -> str:
    parts = []
    for index, section in enumerate(sections):
        title = textwrap.fill(one_line(section.heading), WIDTH)
        parts.append(f"{title}\n{('-' if index else '=') * min(len(title), WIDTH)}")
        parts += [textwrap.fill(one_line(paragraph), WIDTH) for paragraph in section.paragraphs]
        parts += map(as_text, section.blocks)
    return "\n\n".join(parts)


def as_latex(block: Block) -> str:
    def escape(text: str) -> str:
        return one_line(text).translate(_LATEX)

    caption = ". ".join(filter(None, (block.title, block.subtitle.rstrip("."))))
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escape(' '.join([caption + '.', *block.notes]))}}}",
            _table(block, "latex_raw", escape),
            r"\end{table*}",
        ]
    )


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, dict | list):
            return json.dumps(value)
        # A spreadsheet would run such a name as a formula.
        return (
            f"'{value}"
            if isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value)
            else value
        )

    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue().rstrip("\n")
