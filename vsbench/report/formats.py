"""Blocks as text, Markdown and LaTeX, and rows as CSV. Names stay text in each."""

import csv
import io
import json
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from tabulate import tabulate

from vsbench.report.blocks import Block, Section

WIDTH = 100
NARROWEST_NAME = 12
_GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "eta",
    "theta",
    "kappa",
    "lambda",
    "mu",
    "pi",
    "rho",
    "sigma",
    "tau",
    "phi",
    "omega",
]
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "±": r"$\pm$"}
    | {"†": r"$^\dagger$", "≥": r"$\geq$", "≤": r"$\leq$", "\N{MINUS SIGN}": "$-$"}
    | {
        unicodedata.lookup(f"GREEK SMALL LETTER {n.replace('mbd', 'md')}"): f"$\\{n}$"
        for n in _GREEK
    }
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after a row's end these would be its arguments
)


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _cells(block: Block, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The rows, with `bold` around the marked cells."""
    return [
        [
            (bold if (number, column) in block.bold else "{}").format(escape(one_line(cell)))
            for column, cell in enumerate(row)
        ]
        for number, row in enumerate(block.rows)
    ]


def _flat(block: Block, escape: Callable[[str], str], bold: str, heading: str) -> list[list[str]]:
    """The header and rows, for a format that cannot join cells."""
    rows = [[escape(one_line(cell)) for cell in block.header]]
    for number, row in enumerate(_cells(block, escape, bold)):
        if (title := block.headings.get(number)) is not None:
            rows.append([title and heading.format(title), *[""] * (len(row) - 1)])
        rows.append(row)
    return rows


def as_text(block: Block) -> str:
    """Laid out here, since tabulate pads every heading and would pass 100 columns."""
    rows = _flat(block, str, "[{}]", "{}:")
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
    if block.spans:
        columns = iter(widths)
        spans = ((one_line(t), sum(islice(columns, n)) + 2 * (n - 1)) for t, n in block.spans)
        lines.append("  ".join(title.center(width) for title, width in spans).rstrip())
    for row in rows:
        if block.headings and not any(row[1:]):
            lines.append(row[0])
            continue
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
    rows = _flat(block, escape_markdown, "**{}**", "*{}*")
    for column, title in enumerate(title for title, count in block.spans for _ in range(count)):
        rows[0][column] = f"{escape_markdown(title)} {rows[0][column]}".strip()
    alignment = ["left" if i < block.text_columns else "right" for i in range(len(block.header))]
    parts = [
        block.title and f"**{escape_markdown(block.title)}**",
        escape_markdown(block.subtitle),
        tabulate(
            rows,
            "firstrow",
            "pipe",
            disable_numparse=True,
            colalign=alignment if block.rows else None,
        ),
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


def escape_latex(text: str) -> str:
    return one_line(text).translate(_LATEX)


def _latex_cell(text: str) -> str:
    """With a real minus sign, and its interval in small type."""
    signed = re.sub(r"^-(?=[\d.])", "$-$", escape_latex(text))
    return re.sub(r"\$\\pm\$[\d.]+", r"{\\tiny\g<0>}", signed)


def as_latex(block: Block) -> str:
    """A paper's table, which has spans, needs booktabs. The others need no package."""
    top, middle, bottom = (
        [f"\\{r}rule" for r in ("top", "mid", "bottom")] if block.spans else [r"\hline"] * 3
    )
    count, lines, start = len(block.header), [top], 1

    def row(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    if block.spans:
        lines.append(row(rf"\multicolumn{{{n}}}{{c}}{{{escape_latex(t)}}}" for t, n in block.spans))
    for title, width in block.spans:
        lines += [rf"\cmidrule(lr){{{start}-{start + width - 1}}}"] * bool(title)
        start += width
    lines.append(row(map(escape_latex, block.header)))
    for number, cells in enumerate(_cells(block, _latex_cell, r"\textbf{{\boldmath {}}}")):
        lines += [middle] * (number == 0 or number in block.headings)
        if title := block.headings.get(number, ""):
            lines.append(row([rf"\multicolumn{{{count}}}{{l}}{{\textit{{{title}}}}}"]))
        lines.append(row(cells))
    caption = ". ".join(filter(None, (block.title, block.subtitle.rstrip("."))))
    notes = (
        rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {escape_latex(' '.join(block.notes))}}}"
    )
    return "\n".join(
        [
            *[r"% Needs \usepackage{booktabs}"] * bool(block.spans),
            r"\begin{table*}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            *[rf"\caption{{{escape_latex(caption)}.}}\smallskip"] * bool(caption),
            rf"\begin{{tabular}}{{{('l' * block.text_columns).ljust(count, 'r')}}}",
            *lines,
            bottom,
            r"\end{tabular}",
            *[notes] * bool(block.notes),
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
