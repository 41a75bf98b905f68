from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

import vsbench
from helpers import invoke, module_or_skip, ok, refused
from vsbench.data.collections import GOOGLENET_SPACE
from vsbench.video.extractors import GoogLeNet

torchvision = module_or_skip("torchvision")
timm = module_or_skip("timm")
from media import scenes, write_video  # noqa: E402


@pytest.fixture
def extract(pixels):
    return (*pixels, "data", "extract", "--extractor", "pixels")


def test_the_standard_layout_with_two_steps_a_second_by_timestamp(extract):
    times = np.concatenate([np.arange(0, 2, 0.02), np.arange(2, 5, 0.25), [5, 8, 9]])
    ok(*extract, write_video("my clip.mp4", times, start=30))
    with h5py.File("videos.h5") as file:
        video = {key: value[()] for key, value in file["video_1"].items()}
    assert times[video["picks"]].tolist() == [*np.arange(0, 5.5, 0.5), 8]
    assert (video["n_frames"], video["n_steps"], video["video_name"]) == (114, 12, b"my clip")
    assert (video["features"].shape, video["features"].dtype) == ((12, 192), np.float32)
    assert (np.diff(video["change_points"]).ravel() + 1 == video["n_frame_per_seg"]).all()
    assert video["frame_times"] == pytest.approx(times)


def test_shots_start_at_the_real_cuts(extract):
    ok(*extract, write_video("in.mp4"), "--stride", 5)
    assert {0, 50, 100, 150, 200} <= set(
        vsbench.open_dataset("videos.h5").timeline("video_1").shots[:, 0]
    )


def test_a_rotated_video_has_the_features_of_the_upright_one(extract):
    write_video("a.mp4")
    write_video(
        "b.mp4",
        draw=lambda time, size: np.rot90(scenes(time, size[::-1])).copy(),
        size=(64, 48),
        rotation=-90,
    )
    ok(*extract, "a.mp4", "b.mp4")
    upright, turned = map(vsbench.open_dataset("videos.h5").video, ["video_1", "video_2"])
    assert np.abs(turned.features - upright.features).mean() < 0.01


def test_an_interrupted_run_continues_and_a_bad_file_loses_nothing(extract):
    for name in ("a", "c"):
        write_video(f"clips/{name}.MP4")
    Path("clips/b.mp4").write_text("not a video")
    Path("clips/notes.txt").touch()
    Path("STOP").touch()
    assert invoke(*extract, "clips").exit_code == 130
    assert not Path("videos.h5").exists()
    Path("STOP").unlink()
    Path("encoded").unlink()
    assert "1 of 3 files failed. videos.h5 has the other videos.\nclips/b.mp4: " in refused(
        *extract, "clips"
    )
    write_video("clips/b.mp4")
    ok(*extract, "clips")
    assert len(Path("encoded").read_text()) == 2 * 20
    dataset = vsbench.open_dataset("videos.h5")
    assert [dataset.titles(id) for id in dataset.ids] == [
        [name, f"{name}.{end}"] for name, end in (("a", "MP4"), ("c", "MP4"), ("b", "mp4"))
    ]


def test_an_existing_dataset_is_never_spoiled(extract):
    ok(*extract, write_video("in.mp4"))
    content = Path("videos.h5").read_bytes()
    assert "feature space" in refused(*extract, "in.mp4", "--stride", 3)
    assert "a different video named in.mp4" in refused(
        *extract, write_video("in.mp4", np.arange(9))
    )
    assert Path("videos.h5").read_bytes() == content


def test_resnet18_reproduces_the_published_features(real):
    ok("data", "extract", real / "videos/Jumps.webm", "--stride", 30)
    ours, published = vsbench.open_dataset("videos.h5"), vsbench.open_dataset("summe-resnet18")
    first, second = ours.video("video_1"), published.video("video_12")
    assert (first.n_frames, ours.feature_space) == (second.n_frames, published.feature_space)
    cosines = (vsbench.unit_rows(first.features) * vsbench.unit_rows(second.features)).sum(axis=1)
    assert np.median(cosines) >= 0.99
    ok(
        "data",
        "extract",
        real / "videos/Jumps.webm",
        "--stride",
        30,
        "--extractor",
        "timm:resnet18.tv_in1k",
        "--output",
        "float32.h5",
    )
    exact = vsbench.open_dataset("float32.h5").video("video_1").features
    assert (vsbench.unit_rows(first.features) * vsbench.unit_rows(exact)).sum(axis=1).min() > 0.999


def test_googlenet_from_a_local_file_equals_torchvisions_pool5():
    torch.manual_seed(0)
    network = torchvision.models.googlenet(transform_input=True, init_weights=False)
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)  # so that the input reaches the last layer
    torch.save(network.state_dict(), "weights.pth")
    pooled = []
    network.avgpool.register_forward_hook(
        lambda module, inputs, output: pooled.append(output.flatten(1))
    )
    frames = np.stack([scenes(time, (224, 224)) for time in (0, 2)])
    preprocess = torchvision.models.GoogLeNet_Weights.IMAGENET1K_V1.transforms(resize_size=224)
    with torch.no_grad():
        network.eval()(preprocess(torch.from_numpy(frames).permute(0, 3, 1, 2)))
    features = GoogLeNet().load("", Path("weights.pth"), "cpu").encode(frames)
    assert features.shape == (2, 1024)
    assert not np.allclose(features[0], features[1], rtol=0.01)
    np.testing.assert_allclose(features, pooled[0], rtol=1e-3, atol=1e-3)

    ok(
        "data",
        "extract",
        write_video("in.mp4", [0, 1]),
        "--extractor",
        "googlenet",
        "--weights",
        "weights.pth",
    )
    assert vsbench.open_dataset("videos.h5").feature_space not in (None, GOOGLENET_SPACE)


def test_any_timm_model_and_what_can_go_wrong_with_weights(monkeypatch):
    monkeypatch.setenv("TORCH_HOME", "empty")
    torch.save(timm.create_model("resnet10t").state_dict(), "weights.pth")
    command = ("data", "extract", write_video("in.mp4", [0, 1]), "--extractor")
    assert "timm:resnet10t" in ok(*command, "timm:resnet10t", "--weights", "weights.pth")
    assert "resnet18.tv_in1k" in refused(*command, "resnet18", "--weights", "weights.pth")
    assert "cannot be read as weights" in refused(*command, "resnet18", "--weights", "in.mp4")
    assert "Did you mean" in refused(*command, "timm:resnet18x")
    assert "--weights" in refused(*command, "googlenet")
