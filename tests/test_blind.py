"""A curve that never sees the video, or a lucky draw of weights, must not be significant."""

import numpy as np
import pytest
from scipy import stats

import vsbench
from calibration import KINDS, Calibration
from helpers import ROOT
from vsbench.data.formats.predictions import Predictions
from vsbench.results.blind import Donors


@pytest.mark.parametrize("kind", KINDS)
def test_false_alarms_are_rare(kind, real):
    """benchmarks/calibration.py does the same with many more draws."""
    counts = Calibration("tvsum-resnet18").false_alarms(kind, 16, shifts=20)
    assert max(counts.values()) <= stats.binom.ppf(0.99, 16, 0.05)


def test_the_tent_beats_its_shifts_and_not_its_blind_level(real):
    tvsum = vsbench.open_dataset("tvsum-resnet18")
    places = {id: np.linspace(0, 1, len(tvsum.timeline(id).picks)) for id in tvsum.ids}
    tents = {id: 1 + np.minimum(t, 1 - t) for id, t in places.items()}
    result = vsbench.evaluate(tents, "tvsum-resnet18")
    assert (result["f1"], result["f1_blind"]) == pytest.approx((59.3, 59.3), abs=0.2)
    assert (result["rho"], result["rho_blind"]) == pytest.approx((0.130, 0.130), abs=0.003)
    for estimate in result.estimates.values():
        assert estimate.p < 0.001 < 0.05 < estimate.blind_p
    assert "hardly differ between videos" in vsbench.render(result)
    assert "*" not in vsbench.render(result).partition("Human")[0]


def test_published_results_that_use_the_video_stay_significant(real):
    methods = ["linear", "vasnet", "salience", "drdsn"]
    for result in vsbench.compare(ROOT / "leaderboards/tvsum-resnet18", methods=methods):
        shown = {name: result.holm_p[name] < 0.05 for name in ("f1", "tau")}
        assert shown == dict.fromkeys(shown, result.method != "drdsn")


def test_the_blind_level_equals_a_plain_loop_for_every_metric():
    demo, rng = vsbench.open_dataset("demo"), np.random.default_rng(0)
    scores = {id: rng.random(len(demo.video(id).picks)) for id in demo.ids[:4]}
    result = vsbench.evaluate(scores, "demo", metrics=["all"])
    for id, own in scores.items():
        places, reference = np.linspace(0, 1, len(own)), result.evaluator.reference(id)
        others = [s for s in scores.values() if s is not own]
        others = [np.interp(places, np.linspace(0, 1, len(s)), s) for s in others]
        for metric in result.metrics:
            expected = np.mean([metric.measure(other, reference) for other in others])
            assert result["per_video"][id][f"{metric.name}_blind"] == pytest.approx(expected)


def test_donors_are_the_nearest_in_length_outside_the_videos_group():
    steps = {f"v{n}": n for n in (10, 19, 20, 21, 23, 28, 50)}
    job = Predictions({id: np.full(n, n) for id, n in steps.items()})
    donors = Donors([job], steps, {"v20": "a", "v21": "a"})
    assert sorted(donors.scores_for("v20", 20, 3)[:, 0]) == [19, 23, 28]
