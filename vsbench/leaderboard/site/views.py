"""What the site shows of a suite and of each entry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vsbench._util.digest import digest
from vsbench.evaluation.statistics import ALPHA
from vsbench.leaderboard.suites import Suite
from vsbench.report.blocks import MEANINGS, heading, number, star, widest
from vsbench.report.per_video import video_title
from vsbench.results.comparisons import Standing, standing
from vsbench.results.result import Result

HEADLINE_METRICS = 2


def stem(kind: str, name: str) -> str:
    """A file name that no other name has, whatever its letters and their case."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{kind}-{slug}" + ("" if slug == name else f"_{digest(name)[:6]}")


@dataclass(frozen=True)
class Cell:
    value: str
    margin: str
    blind: str
    shown: bool


@dataclass(frozen=True)
class EntryView:
    result: Result
    board: "SuiteView"

    @property
    def page(self) -> str:
        return f"{stem('method', self.result.label)}.html"

    @property
    def scores(self) -> str:
        return f"scores/{self.board.stem}/{stem('method', self.result.label)}"

    @property
    def role(self) -> str:
        """Another setting of a method that is there at its defaults counts as an ablation."""
        result = self.result
        varied = result.changed_options and any(
            r.label == result.method for r in self.board.results
        )
        return "ablation" if varied and result.role == "method" else result.role

    @property
    def tags(self) -> list[str]:
        result = self.result
        held = {
            "control": result.role == "control",
            "labels": result.supervised,
            f"+ {', '.join(result.streams)}": result.streams,
            "submitted": result.origin == "submitted",
            "partial": result.partial,
            "chosen on test": result.checkpoint == "test",
        }
        return [tag for tag in held if held[tag]]

    @cached_property
    def standing(self) -> Standing:
        rivals = [
            other for other in self.board.results if other.ranked and other is not self.result
        ]
        return standing(self.result, rivals, self.board.main.name)

    @property
    def rank(self) -> int | None:
        return self.board.ranks.get(id(self.result))

    @cached_property
    def cells(self) -> dict[str, Cell]:
        found = {}
        for name, estimate in self.result.estimates.items():
            metric, interval = self.result.metric(name), estimate.interval
            margin = f"±{number(interval[1] - estimate.value, metric)}" if interval else ""
            value, blind = (
                number(each, metric).replace("-", "\N{MINUS SIGN}")
                for each in (estimate.value, estimate.blind)
            )
            found[name] = Cell(value, margin, blind, bool(star(self.result, name)))
        return found

    @property
    def points(self) -> dict[str, float]:
        if (estimate := self.result.estimates.get(self.board.main.name)) is None:
            return {}
        low, high = estimate.interval or (estimate.value, estimate.value)
        found = {"value": estimate.value, "low": low, "high": high, "blind": estimate.blind}
        return {name: value for name, value in found.items() if value is not None}

    @property
    def plot(self) -> dict[str, str]:
        return {name: self.board.at(value) for name, value in self.points.items()}


class SuiteView:
    def __init__(self, suite: Suite, results: Sequence[Result]) -> None:
        self.suite, self.name, self.results = suite, suite.name, results
        self.stem, overall = stem("suite", suite.name), widest(results)
        self.page, self.dataset = f"{self.stem}.html", overall.evaluator.dataset
        self.main = overall.metric(suite.rank_by or str(overall.main_metric))
        self.others = [metric for metric in overall.metrics if metric is not self.main]
        self.headline = [self.main, *self.others][:HEADLINE_METRICS]
        self.has_shots = "f1" in overall.estimates
        self.about = f"{heading(results)}. Protocol: {overall.protocol}."
        self.entries = [EntryView(result, self) for result in results]

        levels = {name: estimate.human for name, estimate in overall.estimates.items()}
        self.human = {m.name: number(levels.get(m.name), m) for m in overall.metrics}
        human = [level] if (level := levels.get(self.main.name)) is not None else []
        points = [value for entry in self.entries for value in entry.points.values()] + human
        self._low, self._high = min(points, default=0), max(points, default=0)
        self.ends = [number(end, self.main) for end in (self._low, self._high)]
        self.human_at = self.at(human[0]) if human else None

        tested = {id for result in results for job in result.predictions for id in job}
        self.videos = [(id, video_title(overall, id)) for id in self.dataset.ids if id in tested]
        self.notes = [
            *(MEANINGS[metric.name] for metric in overall.metrics if metric.name in MEANINGS),
            *dict.fromkeys(notice for result in results for notice in result.notices),
            *([f"Data: {self.dataset.reference}"] if self.dataset.reference else []),
        ]

    @cached_property
    def ranks(self) -> dict[int, int]:
        """By `id` of the result. Down the table, a rank holds until its first entry beats one."""
        ranked = (e for e in self.entries if e.result.ranked and self.main.name in e.cells)
        found: dict[int, int] = {}
        beaten, rank = set[int](), 0
        for place, entry in enumerate(ranked, 1):
            if place == 1 or id(entry.result) in beaten:
                clear = (other for other, t in entry.standing if t.p is not None and t.p < ALPHA)
                beaten, rank = set(map(id, clear)), place
            found[id(entry.result)] = rank
        return found

    def at(self, value: float) -> str:
        """Its place along the plot."""
        return f"{2 + 96 * (value - self._low) / (self._high - self._low or 1):.1f}%"
