import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter1d

import vsbench
from vsbench.data.formats.predictions import Predictions
from vsbench.data.survey import Survey
from vsbench.evaluation import statistics
from vsbench.registry import Registry
from vsbench.results.aggregation import aggregate
from vsbench.results.evaluator import Evaluator


def evaluator_for(dataset):
    registry = Registry()
    opened = registry.dataset(dataset)
    return Evaluator(Survey(opened), None, registry.metrics(["f1", "tau"]))


def test_intervals_and_paired_tests_equal_scipys():
    first, second = np.random.default_rng(0).normal([[0.4], [0]], size=(2, 30))
    expected = stats.ttest_rel(first, second)
    assert statistics.interval(first - second) == pytest.approx(expected.confidence_interval())
    corrected = statistics.paired(first - second, comparisons=3)
    assert corrected.p == pytest.approx(min(1, 3 * expected.pvalue))
    assert corrected.interval == pytest.approx(expected.confidence_interval(1 - 0.05 / 3))
    assert statistics.paired(np.zeros(5)).p == 1


def test_the_p_value_equals_exhaustive_enumeration():
    table = np.random.default_rng(3).random((4, 6))
    sums = sum(np.meshgrid(*table))
    assert statistics.shift_p_value(table[:, 0], table[:, 1:]) == pytest.approx(
        (sums >= table[:, 0].sum() - 1e-12).mean(), abs=0.03
    )


IGNORANT = {
    "white": lambda rng, n: rng.random(n),
    "smooth": lambda rng, n: gaussian_filter1d(rng.random(n + 100), 8)[50:-50],
    "nearly flat": lambda rng, n: 0.3 + 1e-4 * gaussian_filter1d(rng.random(n + 100), 2)[50:-50],
}


@pytest.mark.parametrize("kind", IGNORANT)
@pytest.mark.parametrize("dataset", ["demo", "summe-resnet18"])
def test_scores_that_know_nothing_are_significant_one_time_in_twenty(
    kind, dataset, request, monkeypatch
):
    if dataset != "demo":
        request.getfixturevalue("real")
    monkeypatch.setattr("vsbench.results.evaluator.MOST_SHIFTS", 12)
    evaluator, rng, trials = evaluator_for(dataset), np.random.default_rng(1), 300
    steps = dict(list(evaluator.inventory.steps.items())[:10])
    jobs = [
        Predictions({id: IGNORANT[kind](rng, n) for id, n in steps.items()}) for _ in range(trials)
    ]
    results = [
        aggregate(evaluator, [job], [tables], method=kind)
        for job, tables in zip(jobs, evaluator.measure(jobs), strict=True)
    ]
    low, high = stats.binom.interval(0.999, trials, 0.05)
    for metric in ("f1", "tau"):
        assert low <= sum(result.estimates[metric].p <= 0.05 for result in results) <= high
    intervals = [result.estimates["tau"].interval for result in results]
    assert low <= sum(not start <= 0 <= stop for start, stop in intervals) <= high
    assert {result.flat for result in results} == {kind == "nearly flat"} or kind == "smooth"


@pytest.mark.parametrize("name", ["demo", "summe-resnet18", "tvsum-resnet18"])
def test_the_mean_annotation_is_significant(name, request):
    if name != "demo":
        request.getfixturevalue("real")
    dataset = vsbench.open_dataset(name)
    result = vsbench.evaluate({id: dataset.labels(id).importance for id in dataset.ids}, name)
    assert max(estimate.p for estimate in result.estimates.values()) < 0.005


def test_repeats_of_a_video_are_averaged_before_anything_else():
    evaluator, rng = evaluator_for("demo"), np.random.default_rng(0)
    job = Predictions({id: rng.random(n) for id, n in evaluator.inventory.steps.items()})
    repeats = [job, Predictions(video_1=job["video_1"]), job]
    once, repeated = (
        aggregate(evaluator, jobs, evaluator.measure(jobs), method="m") for jobs in ([job], repeats)
    )
    for key in ("n_videos", "f1", "f1_ci", "f1_chance", "f1_p", "tau_ci"):
        assert repeated[key] == pytest.approx(once[key])


def test_rounding_error_is_no_gain():
    assert statistics.paired(np.linspace(1e-15, 2e-15, 30)).p == 1
