"""The built-in metrics."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from vsbench._util.arrays import Array
from vsbench.api.hooks import hookimpl
from vsbench.api.metric import Metric, Reference
from vsbench.evaluation.correlation import (
    UNSHIFTED,
    against_the_others,
    between_annotators,
    rank_table,
)
from vsbench.evaluation.fmeasure import f_of_shots, human_f

if TYPE_CHECKING:
    from vsbench.evaluation.ranks import RankTable

T = TypeVar("T")
TAU, RHO = 0, 1
_SHARED: WeakKeyDictionary[Reference, dict[Any, Any]] = WeakKeyDictionary()


class _AllShiftsAtOnce(Metric):
    def measure(self, scores: Array, reference: Reference) -> float:
        return float(self.shifted(scores, UNSHIFTED, reference)[0])


class FMeasure(_AllShiftsAtOnce):
    """F-measure of the keyshot summary, in percent."""

    name, label, digits = "f1", "F", 1

    def shifted(self, scores: Array, offsets: Array, reference: Reference) -> Array:
        return self._of_shots(reference.chosen_shots(scores, offsets), reference)

    def each(self, rows: Array, reference: Reference) -> Array:
        return self._of_shots(reference.shots_of_each(rows), reference)

    def _of_shots(self, chosen: Array, reference: Reference) -> Array:
        shots = reference.timeline.shots
        return f_of_shots(chosen, shots, reference.summaries, reference.protocol.reduction)

    def human(self, reference: Reference) -> float | None:
        return human_f(reference.summaries, reference.protocol.reduction)


class _Rank(_AllShiftsAtOnce):
    """Tau and rho come from one pass, which the two metrics of a variant share."""

    variant: ClassVar[str]
    column: ClassVar[int]

    @abstractmethod
    def _table(self, reference: Reference) -> "RankTable": ...

    def _both(self, scores: Array, offsets: Array, reference: Reference) -> Array:
        return self._once(reference, "table", lambda: self._table(reference)).correlate(
            scores, offsets
        )

    def _both_of_each(self, rows: Array, reference: Reference) -> Array:
        table = self._once(reference, "table", lambda: self._table(reference))
        return np.concatenate([table.correlate(row, UNSHIFTED) for row in rows])

    @abstractmethod
    def _both_human(self, reference: Reference) -> Array: ...

    def _once(self, reference: Reference, key: object, compute: Callable[[], T]) -> T:
        known = _SHARED.setdefault(reference, {})
        if (self.variant, key) not in known:
            known[self.variant, key] = compute()
        value: T = known[self.variant, key]
        return value

    def shifted(self, scores: Array, offsets: Array, reference: Reference) -> Array:
        key = scores.tobytes(), offsets.tobytes()
        both = self._once(reference, key, lambda: self._both(scores, offsets, reference))
        return both[:, self.column]

    def each(self, rows: Array, reference: Reference) -> Array:
        key = hashlib.sha1(rows.data).digest()
        both = self._once(reference, key, lambda: self._both_of_each(rows, reference))
        return both[:, self.column]

    def human(self, reference: Reference) -> float | None:
        if len(reference.annotations) < 2:
            return None
        both = self._once(reference, "human", lambda: self._both_human(reference))
        return float(both[self.column])


class _EachAnnotator(_Rank):
    variant, needs, order_only = "each", ("importance",), True

    def _target(self, reference: Reference) -> Array:
        return reference.annotations

    def _table(self, reference: Reference) -> "RankTable":
        return rank_table(self._target(reference), reference.timeline.step_bounds)

    def _both_human(self, reference: Reference) -> Array:
        return between_annotators(reference.annotations)


def _total(annotations: Array) -> Array:
    """Ranks as the mean does, without its rounding."""
    return np.asarray(annotations.sum(axis=0, dtype=np.float64, keepdims=True))


class _MeanAnnotation(_EachAnnotator):
    variant = "mean"

    def _target(self, reference: Reference) -> Array:
        return _total(reference.annotations)

    def _both_human(self, reference: Reference) -> Array:
        return against_the_others(reference.annotations, reference.annotations)


class _SelectedSummary(_Rank):
    variant = "summary"

    def _table(self, reference: Reference) -> "RankTable":
        bounds = np.append(0, reference.timeline.shots[:, 1])
        return rank_table(_total(reference.annotations), bounds)

    def _both(self, scores: Array, offsets: Array, reference: Reference) -> Array:
        return super()._both_of_each(reference.chosen_shots(scores, offsets), reference)

    def _both_of_each(self, rows: Array, reference: Reference) -> Array:
        return super()._both_of_each(reference.shots_of_each(rows), reference)

    def _both_human(self, reference: Reference) -> Array:
        return against_the_others(reference.summaries, reference.annotations)


class Tau(_EachAnnotator):
    """Kendall's tau-b of the frame scores with each annotator."""

    name, column = "tau", TAU


class Rho(_EachAnnotator):
    """Spearman's rho of the frame scores with each annotator."""

    name, column = "rho", RHO


class TauMean(_MeanAnnotation):
    """Kendall's tau-b of the frame scores with the mean annotation."""

    name, column = "tau_mean", TAU


class RhoMean(_MeanAnnotation):
    """Spearman's rho of the frame scores with the mean annotation."""

    name, column = "rho_mean", RHO


class TauSummary(_SelectedSummary):
    """Kendall's tau-b of the selected 0/1 summary with the mean annotation."""

    name, column = "tau_summary", TAU


class RhoSummary(_SelectedSummary):
    """Spearman's rho of the selected 0/1 summary with the mean annotation."""

    name, column = "rho_summary", RHO


@hookimpl
def vsbench_metrics() -> list[type[Metric]]:
    return [FMeasure, Tau, Rho, TauMean, RhoMean, TauSummary, RhoSummary]
