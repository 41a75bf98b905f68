"""Pages that answer questions about leaderboard entries with paired tests."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pydantic

from vsbench._util.errors import counted
from vsbench.evaluation.statistics import ALPHA, paired
from vsbench.leaderboard.quoted import Published, Quoted, published_section
from vsbench.leaderboard.suites import Definition
from vsbench.report.blocks import (
    Block,
    difference_cells,
    label,
    metric_cells,
    metric_header,
    number,
)
from vsbench.report.html import Section
from vsbench.results.comparisons import differences, find, over_chance
from vsbench.results.result import Result

CHANCE = "chance"
METRICS = ("f1", "tau")


class Question(Definition):
    ask: str
    order: list[str] = pydantic.Field(min_length=2)
    """The claim: each of these methods beats the next. The last may be "chance"."""


class Settings(Definition):
    """Shows every entry of one method, whatever its options, and the range of their results."""

    title: str
    text: list[str] = []
    method: str


class Study(Definition):
    title: str
    introduction: list[str] = []
    suites: list[str]
    questions: list[Question]
    settings: Settings | None = None
    published: Published | None = None
    limits: list[str] = []

    @property
    def entries(self) -> list[str]:
        """Those of its tables. A question says so itself when it lacks one."""
        varied = [self.settings.method] if self.settings else []
        return varied + (self.published.entries if self.published else [])


def study_sections(
    study: Study, boards: Mapping[str, Sequence[Result]], quoted: Quoted
) -> list[Section]:
    sections = [Section(study.title, study.introduction)]
    sections += [_answer(question, boards) for question in study.questions]
    if study.settings:
        blocks = (_range(study.settings.method, *board) for board in boards.items())
        sections.append(Section(study.settings.title, study.settings.text, list(blocks)))
    if study.published:
        sections.append(published_section(study.published, quoted, boards))
    if study.limits:
        sections.append(Section("What can be concluded", study.limits))
    return sections


def _range(method: str, suite: str, board: Sequence[Result]) -> Block:
    results = sorted(
        (r for r in board if r.method == method and r.ranked), key=lambda result: result.label
    )
    if not results:
        return Block(suite, ["options"], [], notes=[f"It has no complete entry of {method}."])
    metrics = [results[0].metric(name) for name in METRICS if name in results[0].estimates]
    rows = [
        [r.label.removeprefix(method).strip() or "defaults", *metric_cells(r, metrics)]
        for r in results
    ]
    ranges = []
    for metric in metrics:
        values = [result.estimates[metric.name].value for result in results]
        low, high = (number(value, metric) for value in (min(values), max(values)))
        ranges.append(f"{label(metric)} {low} to {high}")
    note = f"Range over {counted(len(results), 'setting')}: {', '.join(ranges)}."
    return Block(suite, ["options", *metric_header(metrics)], rows, notes=[note])


def _answer(question: Question, boards: Mapping[str, Sequence[Result]]) -> Section:
    claims = [(suite, *pair) for suite in boards for pair in pairwise(question.order)]
    entered = [result for board in boards.values() for result in board]
    names = [name for name in METRICS if all(name in result.estimates for result in entered)]
    count = len(claims) * len(names)
    rows, tests = [], []
    for suite, better, worse in claims:
        found = (find(boards[suite], name) for name in (better, worse))
        first, second = (result if result and result.ranked else None for result in found)
        if first is None or (second is None and worse != CHANCE):
            return Section(
                question.ask,
                [f"Not answered: {suite} lacks a complete {worse if first else better}."],
            )
        metrics = [metric for metric in first.metrics if metric.name in names]
        rows.append([suite, f"{first.label} minus {second.label if second else worse}"])
        for metric in metrics:
            changes = (
                differences(first, second, metric.name)
                if second
                else over_chance(first, metric.name)
            )
            tests.append(paired(np.array(list(changes.values())), count))
            rows[-1] += difference_cells(tests[-1], metric)

    significant = [test.value for test in tests if test.p is not None and test.p < ALPHA]
    support, against = (sum(sign * value > 0 for value in significant) for sign in (1, -1))
    if support:
        verdict = "Yes" if support == count else "Mixed" if against else "In part"
    else:
        verdict = "No" if against else "Not shown"
    answer = (
        f"{verdict}. Of {count} paired tests, {support} support it, {against} contradict it, and "
        f"{count - len(significant)} cannot tell."
    )
    header = ["suite", "difference", *(cell for metric in metrics for cell in (label(metric), "p"))]
    return Section(question.ask, [answer], [Block("", header, rows, text_columns=2)])
