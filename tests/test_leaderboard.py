import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import vsbench
from helpers import (
    invoke,
    ok,
    refused,
    rows,
    standard_videos,
    stored_predictions,
    write_h5,
    write_plugin,
)
from vsbench.results.store import JobFolder, predictions_digest

MINE = """
class Mine(vsbench.Method):
    name, version = "mine", 1
    def score(self, video, ctx):
        return video.features[:, 0]
"""
DECLARED = ("--label-free", "--checkpoint", "last", "--device", "a GPU")


def board(*args):
    return ("--plugin", "plugin.py", "leaderboard", *args)


def page(name="own"):
    return Path(f"leaderboards/{name}.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def suite(in_process):
    videos = standard_videos(10)
    for video in videos.values():
        video["features"][:, 0] = video["gtscore"]
    write_h5("leaderboards/data.h5", videos)
    write_plugin(MINE)
    Path("leaderboards/own.yaml").write_text(
        "dataset: data.h5\nmethods: [mine, {name: random, seeds: 2}]"
    )
    Path("leaderboards/later.yaml").write_text("dataset: summe\nsplits: random5\nmethods: [random]")
    np.savez("theirs.npz", **{id: video["features"][:, 1] for id, video in videos.items()})
    return videos


def test_a_run_continues_on_another_machine_and_stores_only_records_and_predictions(monkeypatch):
    ok(*board("run", "own", "-m", "random"))
    assert "Not yet run: mine" in page()
    assert "Not yet run" in page("later")
    shutil.copytree("leaderboards", "clone/leaderboards")
    shutil.copy("plugin.py", "clone")
    monkeypatch.chdir("clone")
    ok(*board("run", "own"))
    assert (len(stored_predictions("runs")), len(stored_predictions("leaderboards/own"))) == (5, 15)
    assert {path.name for path in Path("leaderboards/own/jobs").glob("*/*")} == {
        "record.json",
        "predictions.npz",
    }
    assert page().index("| mine") < page().index("| random")
    assert (
        rows("compare", "--runs", "leaderboards/own", "-m", "mine")[0]["f1"]
        == rows("compare")[0]["f1"]
    )
    assert "agrees" in ok(*board("verify"))


def test_verify_fails_on_any_difference():
    ok(*board("run", "own"))
    Path("leaderboards/own.md").write_text(page().replace("0.", "1.", 1), "utf-8")
    assert "own.md (-) differs" in refused(*board("verify"))
    ok(*board("build"))

    folder = JobFolder(next(Path("leaderboards/own/jobs").glob("random-*")))
    record = folder.record()
    forged = {id: scores[::-1] for id, scores in folder.predictions(record).items()}
    folder.complete(record, forged)
    assert "differ from those of its record" in refused(*board("verify"))
    folder.complete(record.model_copy(update={"predictions": predictions_digest(forged)}), forged)
    assert "differs" in refused(*board("verify"))


def test_an_entry_stands_until_its_version_changes():
    ok(*board("run", "own"))
    before = stored_predictions("leaderboards/own")
    write_plugin(MINE + "# a comment")
    ok(*board("run", "own", "--runs", "unused"))
    assert not Path("unused").exists()
    write_plugin(MINE.replace('"mine", 1', '"mine", 2'))
    assert "version 1 of mine, which is now at 2" in refused(*board("verify"))
    ok(*board("run", "own"))
    after = stored_predictions("leaderboards/own")
    assert (len(after), len(after.keys() - before.keys())) == (15, 5)


def test_adding_a_stored_run():
    ok("run", "-m", "uniform", "-d", "leaderboards/data.h5", "--splits", "random5")
    assert "no run of uniform" in refused(*board("add", "own", "-m", "uniform"))
    ok("run", "-m", "uniform", "-d", "leaderboards/data.h5", "--fold", 0)
    assert "partial" in refused(*board("add", "own", "-m", "uniform"))
    ok("run", "-m", "uniform", "-d", "leaderboards/data.h5")
    ok(*board("add", "own", "-m", "uniform"))
    assert "run by vsbench" in page()


def test_other_predictions_replace_an_entry_only_on_request():
    ok(*board("run", "own", "-m", "mine"))
    write_plugin(MINE.replace("[:, 0]", "[:, 1]"))
    assert "though its code has changed" in invoke(*board("run", "own", "-m", "mine")).stderr
    ok("--plugin", "plugin.py", "run", "-m", "mine", "-d", "leaderboards/data.h5")
    assert "--replace" in refused(*board("add", "own", "-m", "mine"))
    ok(*board("add", "own", "-m", "mine", "--replace"))
    assert stored_predictions("leaderboards/own") == stored_predictions("runs")
    assert "another name" in refused(*board("add", "own", "theirs.npz", "-m", "linear", *DECLARED))


def test_adding_another_programs_predictions(suite):
    assert "SCORES need --" in refused(*board("add", "own", "theirs.npz", "-m", "Theirs"))
    np.savez("some.npz", video_1=suite["video_1"]["gtscore"])
    assert "no scores for" in refused(*board("add", "own", "some.npz", "-m", "Theirs", *DECLARED))
    assert "exactly its test videos" in refused(
        *board("add", "own", "some.npz", "theirs.npz", "-m", "Theirs", *DECLARED)
    )
    ok(*board("add", "own", "theirs.npz", "-m", "Theirs", *DECLARED))
    assert "|Theirs|submitted|without|lastepoch|aGPU|1|" in page().replace(" ", "")
    direct = vsbench.evaluate("theirs.npz", "leaderboards/data.h5")
    assert rows("compare", "--runs", "leaderboards/own")[0]["f1"] == direct["f1"]
    assert "--replace" in refused(*board("add", "own", "theirs.npz", "-m", "Theirs", *DECLARED))
    ok(
        *board(
            "add",
            "own",
            "theirs.npz",
            "-m",
            "Theirs",
            *DECLARED,
            "--checkpoint",
            "test",
            "--replace",
        )
    )
    assert "Not ranked: its epoch was chosen on the test videos" in page()
    assert invoke(*board("verify")).exit_code == 0


def test_synthetic_data_and_mistyped_suites_are_refused():
    Path("leaderboards/own.yaml").write_text("dataset: demo\nmethods: [random]")
    assert "synthetic" in refused(*board("run", "own"))
    Path("leaderboards/own.yaml").write_text("dataset: data.h5\nprotocol: {budgett: 0.2}")
    assert "own.yaml: protocol.budgett" in refused(*board("run", "own"))


def test_questions_are_answered_from_paired_tests_and_quotes_stand_apart():
    Path("leaderboards/pages").mkdir()
    orders = (["mine", "chance"], ["random", "mine"], ["mine", "absent"], ["mine", "mine"])
    study = {
        "title": "T",
        "suites": ["own"],
        "questions": [{"ask": "?", "order": order} for order in orders],
    }
    Path("leaderboards/pages/study.yaml").write_text(json.dumps(study))
    quoted = {
        "title": "A paper",
        "source": "its table",
        "header": ["method", "F"],
        "rows": [["Famous", "99.9"]],
    }
    Path("leaderboards/pages/quoted.yaml").write_text(json.dumps({"tables": [quoted]}))
    ok(*board("run", "own"))
    assert "Yes. Of 2 paired tests, 2 support it" in page("study")
    assert "No. Of 2 paired tests, 0 support it, 2 contradict it" in page("study")
    assert "Not shown. Of 2 paired tests, 0 support it, 0 contradict it" in page("study")
    assert "Not answered: own lacks a complete absent" in page("study")
    assert "Famous" in page("quoted")
    assert "Famous" not in page()
