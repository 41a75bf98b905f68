from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from helpers import contents, ok, refused, rows

CLEAN = "video,annotator,start,end\nMy clip,ann,1,2.5\nMy clip,bo,61,62\nother,ann,0,1\n"
BUILD = ("data", "import", "features", "--output", "data.h5", "--stride", 5)


@pytest.fixture(autouse=True)
def features():
    Path("features").mkdir()
    rng = np.random.default_rng(0)
    np.save("features/My clip_features.npy", rng.random((140, 4)))
    np.savez("features/other.npz", features=rng.random((20, 4), np.float32))


def with_labels(text, *flags):
    Path("labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return *BUILD, "--fps", 10, "--labels", "labels.csv", *flags


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffsep=;\r\nOur study;;;\r\n;;;\r\nVideo;User;Start (s);End "
        "(s)\r\nmy_clip.mp4;Ann;1;2,5\r\n;;;\r\n"
        "My clip;Bo;1:01;0:01:02\r\nvideo_2;ann;0;1\r\n",
        'end\tnote\tstart\tannotator\tfile\n2\t"a\tb"\t1\tann\tMy clip\n2.5\t\t1.5\tANN \tMy clip\n'
        "01:02.0\t\t61\tbo\tvideo_1\n1\t\t0\tann\tother",
    ],
)
def test_time_ranges_as_spreadsheets_save_them(text):
    ok(*with_labels(text))
    summaries = vsbench.open_dataset("data.h5").labels("video_1").summaries
    assert [np.flatnonzero(row).tolist() for row in summaries] == [
        list(range(10, 25)),
        list(range(610, 620)),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "other,ann,5,4", "line 5: the end (4) is not after the start (5)"),
        (CLEAN + "other,ann,5,01:23:00", "line 5: it ends at 4980 s, but other lasts 10.0 s"),
        (CLEAN + "other,ann,soon,4", "line 5: 'soon' is not a time"),
        (CLEAN + 'other,ann,1,"1,500"', "decimal or a thousands comma"),
        (CLEAN + "other,ann,1,5,2,5", "line 5 has more cells"),
        (CLEAN + ",ann,1,2", "line 5: the video is empty"),
        (CLEAN + "othr,ann,1,2", "line 5: features: unknown video 'othr'. Did you mean other?"),
        ("video,start,end\nother,1,2", "needs a header"),
        (CLEAN.replace("bo", "Zoë").encode("cp1252"), "UTF-8"),
    ],
)
def test_bad_tables_name_the_line_and_write_nothing(text, cause):
    assert cause in refused(*with_labels(text))
    assert not Path("data.h5").exists()


def test_labels_are_added_in_place_and_nothing_is_lost(in_process):
    ok(*BUILD, "--feature-space", "my network")
    assert "--replace" in refused(*BUILD)
    assert rows("run", "-m", "random", "-d", "data.h5")[0]["f1"] is None
    with h5py.File("data.h5", "a") as file:
        file["video_1/mine"], file["video_1"].attrs["note"], file["table"] = [1, 2], "kept", [3]
    Path("labels.csv").write_text(CLEAN)
    add = ("data", "import", "data.h5", "--labels", "labels.csv")
    assert "--fps" in refused(*add)
    ok(*add, "--fps", 10)
    assert rows("compare")[0]["f1"] is not None
    assert "--replace" in refused(*add)
    with h5py.File("data.h5") as file:
        kept = (
            list(file["video_1/mine"]),
            file["video_1"].attrs["note"],
            list(file["table"]),
            file.attrs["feature_space"],
        )
    assert kept == ([1, 2], "kept", [3], "my network")


def test_bad_feature_files():
    assert "--stride" in refused(*BUILD[:-2])
    np.save("features/wide.npy", np.ones((9, 5)))
    assert "5 wide" in refused(*BUILD)
    Path("features/wide.npy").write_bytes(Path("features/wide.npy").read_bytes()[:-9])
    assert "wide.npy" in refused(*BUILD)
    assert not Path("data.h5").exists()


def test_tvsums_table_and_frame_counts():
    def table(frames):
        grades = ",".join(map(str, np.arange(frames) // 20 + 1))
        Path("anno.tsv").write_text(f"other\tVT\t{grades}\n" * 2)
        return "data", "import", "data.h5", "--labels", "anno.tsv"

    ok(*BUILD)
    assert "the labels have 150 frames, but the video has 100" in refused(*table(150))
    ok(*table(99))
    assert vsbench.open_dataset("data.h5").labels("video_2").scores.shape == (2, 99)


@pytest.mark.parametrize(("name", "labels"), [("summe", "GT"), ("tvsum", "ydata-tvsum50.mat")])
def test_published_files_give_the_catalogs_dataset(real, name, labels):
    ok(
        "data",
        "import",
        real / name / "resnet18",
        "--labels",
        real / name / labels,
        "--stride",
        30,
        "--output",
        "data.h5",
    )
    built, catalogued = map(vsbench.open_dataset, ["data.h5", f"{name}-resnet18"])
    assert contents(built) == contents(catalogued)
    assert built.reduction == catalogued.reduction
