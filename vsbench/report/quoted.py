"""Figures quoted from papers: on a page of their own, and beside measured ones."""

import dataclasses
from collections.abc import Mapping, Sequence

import pydantic

from vsbench.api.errors import VsbenchError, unknown
from vsbench.report.blocks import Block, with_chance
from vsbench.report.html import Section
from vsbench.results.result import Result
from vsbench.results.runs import find, rescored
from vsbench.results.suites import Definition

METRIC = "f1"


class QuotedTable(Definition):
    title: str
    source: str
    header: list[str]
    rows: list[list[str]]


class Quoted(Definition):
    tables: list[QuotedTable] = []


class Published(Definition):
    """Quoted tables that have a column of F for each suite, in the suites' order."""

    title: str
    text: list[str] = []
    tables: list[str]
    methods: dict[str, str]
    """The entry that stands for each name in those tables."""
    controls: list[str] = []
    keyframes: float = pydantic.Field(gt=0, le=1)


def quoted_section(quoted: Quoted) -> Section:
    blocks = [
        Block(table.title, table.header, table.rows, f"Source: {table.source}")
        for table in quoted.tables
    ]
    warning = (
        "Not measured here and never ranked with measured results: features, splits and "
        "checkpoint rules differ."
    )
    return Section("Figures quoted from papers", [warning], blocks)


def published_section(
    published: Published, quoted: Quoted, boards: Mapping[str, Sequence[Result]]
) -> Section:
    names = [*published.methods.values(), *published.controls]
    measured = [_under_both(board, names, published.keyframes) for board in boards.values()]
    tables, blocks = {table.title: table for table in quoted.tables}, []
    for title in published.tables:
        if title not in tables:
            raise unknown("quoted table", title, tables)
        table = tables[title]
        if {len(row) for row in (table.header, *table.rows)} != {1 + len(boards)}:
            raise VsbenchError(f"the quoted table {title!r} needs one column for each suite")
        rows = [(name, published.methods.get(name), figures) for name, *figures in table.rows]
        rows += [(f"Control: {name}", name, ["n/a"] * len(boards)) for name in published.controls]
        header = [f"{c}: {k}" for c in table.header[1:] for k in ("paper", "scores", "keyframes")]
        block = Block(title, [table.header[0], *header], [])
        for name, entry, figures in rows:
            block.rows.append([name])
            for figure, cells in zip(figures, measured, strict=True):
                block.rows[-1] += [figure, *cells.get(entry or "", ["n/a", "n/a"])]
        blocks.append(block)
    if blocks:
        blocks[-1].notes = [
            f"paper: quoted. scores: measured on {' and '.join(boards)}, under each suite's "
            f"protocol. keyframes: the same runs with --keyframes {published.keyframes:g}. "
            "±: 95% interval over videos. In brackets: the same scores shifted in time."
        ]
    return Section(published.title, published.text, blocks)


def _under_both(board: Sequence[Result], names: list[str], share: float) -> dict[str, list[str]]:
    found = {name: result for name in names if (result := find(board, name))}
    if not found:
        return {}
    protocol = dataclasses.replace(board[0].protocol, keyframes=share)
    others = rescored(list(found.values()), protocol, METRIC)
    return {
        name: [with_chance(result, METRIC), with_chance(other, METRIC)]
        for (name, result), other in zip(found.items(), others, strict=True)
    }
