import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from helpers import ok, refused, rows, standard_videos, write_h5


@pytest.fixture
def scores():
    videos = standard_videos()
    videos["video_2"]["video_name"] = "Base jumping"
    write_h5(videos=videos)
    rng = np.random.default_rng(0)
    return {id: rng.random(videos[id]["n_steps"]) for id in ("video_1", "video_2")}


def evaluated(*files):
    [row] = rows("evaluate", *files, "-d", "data.h5", "--name", "m")
    return row["per_video"]


def write_json(content, path="s.json", encoding="utf-8"):
    Path(path).write_text(json.dumps(content, default=np.ndarray.tolist), encoding)
    return path


def test_every_form_gives_the_same_result(scores):
    expected = evaluated(write_json(scores))
    assert list(expected) == ["video_1", "video_2"]
    dataset = vsbench.open_dataset("data.h5")
    per_frame = {id: dataset.timeline(id).per_frame(values) for id, values in scores.items()}
    np.savez("s.npz", **per_frame)
    with h5py.File("flat.hdf5", "w") as file:
        file.update(scores)
    renamed = {
        "base_jumping.mp4": scores["video_2"][:, None],
        "some.h5/video_1": [scores["video_1"]],
    }
    for files in (
        ["s.npz"],
        ["flat.hdf5"],
        [
            write_h5(
                "s.h5", {id: {"importance_scores": v, "fscore": 1} for id, v in per_frame.items()}
            )
        ],
        [write_json(renamed, "renamed.json", "utf-16")],
        [write_json({id: values}, f"{id}.json") for id, values in scores.items()],
    ):
        assert evaluated(*files) == expected


def test_scores_that_vary_within_a_step_are_scored_per_frame(scores):
    labels = vsbench.open_dataset("data.h5").labels("video_1")
    write_h5(
        videos={"video_1": standard_videos()["video_1"] | {"user_summary": labels.summaries[:1]}}
    )
    assert evaluated(write_json({"video_1": labels.summaries[0] * 1}))["video_1"][
        "tau"
    ] == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"video_1": [1, 2]}', "video_1: 2 scores match neither its"),
        ('{"video_1": [1, NaN]}', "video_1: the list of scores has NaN"),
        ('{"video_1": [1, -2]}', "video_1: score 1 is negative"),
        ('{"video_1": [1, null]}', "numbers only"),
        ('{"video_1": [[1], [1, 2]]}', "not a regular array"),
        ('{"video_1": {"summary": [1]}}', "none of the keys"),
        ('{"video_1": [1], "video_1": [2]}', "video_1 is there twice"),
        ('{"video_77": [1]}', "data: unknown video 'video_77'"),
        ("{}", "no scores"),
        ("[1, 2]", "one object"),
        ('{"video_1": [1,', "not valid JSON"),
    ],
)
def test_bad_scores_name_the_file_and_the_video(scores, text, cause):
    Path("s.json").write_text(text)
    message = refused("evaluate", "s.json", "-d", "data.h5")
    assert message.startswith("Error: s.json: ")
    assert cause in message


def test_files_that_share_videos_say_so(scores):
    result = vsbench.evaluate([write_json(scores), write_json(scores, "again.json")], "data.h5")
    assert result.notices == ["Averaged over the files that share them: 2 videos."]


def test_nothing_is_unpickled(scores):
    np.savez("s.npz", video_1=np.array([{}], object))
    assert "allow_pickle" in refused("evaluate", "s.npz", "-d", "data.h5")


def test_published_result_files(real):
    files = sorted((real / "summe/shots").glob("*.h5"))
    result = vsbench.evaluate(files, real / "h5/summe_labels.h5", metrics=["f1"])
    reported = {}
    for path in files:
        with h5py.File(path, locking=False) as file:
            reported |= {id: file[id]["fscore"][()] for id in file}
    agreeing = [
        id for id, f1 in result.estimates["f1"].per_video.items() if abs(f1 - reported[id]) < 1e-4
    ]
    assert (result.n_videos, len(agreeing)) == (25, 25)
    assert vsbench.evaluate(files, "summe-resnet18", metrics=["f1"]).n_videos == 24


def test_keyframes_change_what_the_knapsack_gets_and_nothing_else():
    demo, rng = vsbench.open_dataset("demo"), np.random.default_rng(0)
    scores = {id: 1 + rng.random(len(demo.video(id).picks)) for id in demo.ids}
    by_hand = {id: 1.0 * (s >= np.sort(s)[-round(0.3 * len(s))]) for id, s in scores.items()}
    np.savez("scores.npz", **scores)
    command = ("evaluate", "scores.npz", "-d", "demo")
    [plain], [ours] = rows(*command), rows(*command, "--keyframes", "30%")
    theirs = vsbench.evaluate(by_hand, "demo")
    assert (ours["f1"], ours["f1_chance"]) == (theirs["f1"], theirs["f1_chance"])
    assert ours["f1"] != plain["f1"]
    assert (ours["tau"], ours["f1_human"]) == (plain["tau"], plain["f1_human"])
    assert ours["ranking"] != plain["ranking"]
    assert "keyframes" in ok(*command, "--keyframes", 0.3)
    for share in (0, 30, "nan", "most"):
        assert "share such as" in refused(*command, "--keyframes", share)
