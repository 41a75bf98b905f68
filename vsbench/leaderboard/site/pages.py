"""The site's files: index.html, and the rest in the folder site."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vsbench.api.method import first_doc_line
from vsbench.leaderboard.site import data, methods
from vsbench.leaderboard.site.views import EntryView, SuiteView, stem
from vsbench.report.blocks import Section, label
from vsbench.report.html import templates
from vsbench.report.paper import as_bibtex, reference_of

FOLDER = "site"
MADE = ("method-*.html", "page-*.html", "suite-*.html", "suite-*.csv", "scores/suite-*/method-*.js")
"""The files that come and go with entries and suites."""


def _merit(entries: Sequence[EntryView]) -> tuple[int, float]:
    """A good place counts little on a suite where nothing is shown to work."""
    shown = sum(e.cells[e.board.main.name].shown for e in entries if e.rank)
    places = [e.board.entries.index(e) / len(e.board.entries) for e in entries]
    return -shown, sum(places) / len(places)


def site_files(
    boards: Sequence[SuiteView], empty: Sequence[str], texts: Mapping[str, Sequence[Section]]
) -> dict[Path, str]:
    """By their paths from the leaderboards' folder."""
    environment = templates("vsbench.leaderboard.site")
    pages = {f"{stem('page', name)}.html": sections for name, sections in texts.items()}
    menu = [(b.name, b.page) for b in boards] + [(s[0].heading, page) for page, s in pages.items()]

    def page(template: str, file: str, title: str = "", **content: Any) -> str:
        top = template == "index.html"
        links = {"site": f"{FOLDER}/" * top, "home": "../" * (not top) + "index.html"}
        shared = {"menu": menu, "file": file, "title": title, "label": label, **links}
        return environment.get_template(template).render(**shared, **content) + "\n"

    by_label: dict[str, list[EntryView]] = defaultdict(list)
    files = {name: page(name, name) for name in ("site.css", "site.js")}
    files["all.csv"] = data.results_csv(boards)
    for board in boards:
        files[board.page] = page("suite.html", board.page, board.name, board=board)
        files[f"{board.stem}.csv"] = data.results_csv([board])
        files[f"{board.stem}-videos.csv"] = data.videos_csv(board)
        for entry in board.entries:
            by_label[entry.result.label].append(entry)
            files[f"{entry.scores}.js"] = data.scores_script(entry)
    for name, entries in by_label.items():
        files[entries[0].page] = page("method.html", entries[0].page, name, **_method(entries))
    for file, (first, *rest) in pages.items():
        parts = [dataclasses.replace(first, heading=""), *rest]
        files[file] = page("text.html", file, first.heading, parts=parts)

    rows = [
        (entries[0], [next((e for e in entries if e.board is b), None) for b in boards])
        for entries in sorted(by_label.values(), key=_merit)
    ]
    index = page("index.html", "", "vsbench leaderboards", boards=boards, rows=rows, empty=empty)
    return {Path("index.html"): index} | {Path(FOLDER, name): text for name, text in files.items()}


def _method(entries: Sequence[EntryView]) -> dict[str, Any]:
    result = entries[0].result
    paper = reference_of(result)
    return {
        "about": result.method_class and first_doc_line(result.method_class()),
        "paper": paper,
        "bibtex": as_bibtex([paper]),
        "appearances": [
            (e.board, e, methods.facts(e), methods.commands(e), methods.audit(e)) for e in entries
        ],
    }


def local_files(boards: Sequence[SuiteView]) -> dict[Path, str]:
    """The annotations, in a folder that git passes over."""
    files = {f"{board.stem}.js": data.annotations_script(board) for board in boards}
    return {
        Path(FOLDER, "local", name): text for name, text in ({".gitignore": "*\n"} | files).items()
    }
