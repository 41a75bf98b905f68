"""Building a dataset from feature files, or adding labels to one: `vsbench data import`."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError, about, some
from vsbench._util.files import PathLike, atomic
from vsbench._util.limits import check_limit
from vsbench._util.progress import progress
from vsbench.api.dataset import Dataset
from vsbench.api.video import Inputs, Labels, Video
from vsbench.data import collections
from vsbench.data.catalog import standard_shots
from vsbench.data.formats.annotations import open_hdf5
from vsbench.data.formats.feature_files import feature_files, read_features
from vsbench.data.formats.hdf5 import Hdf5Dataset, natural, write_video
from vsbench.data.formats.hdf5_group import regular_picks
from vsbench.data.formats.label_files import Annotation, read_label_file
from vsbench.data.formats.time_ranges import summaries_from
from vsbench.data.names import VideoNames, plain
from vsbench.data.streams import add_stream
from vsbench.data.survey import Survey
from vsbench.evaluation.keyshots import graded
from vsbench.evaluation.segmentation import find_shots

log = logging.getLogger("vsbench")
ASSUMED_FPS = 30
FRAME_SLACK = 2  # decoders disagree about a video's last frame or two
LABEL_KEYS = ("user_summary", "user_scores", "gtscore", "gtsummary", "gt_summary")


class FeatureFolder(Dataset):
    """NAME.npy files, in order of their names. Frame counts come from labels, if known."""

    def __init__(self, folder: Path, stride: int | None, fps: float | None) -> None:
        self.name, self._stride, self._fps = str(folder), stride, fps
        files = feature_files(folder)
        check_limit("videos", len(files))
        names = sorted(files, key=natural)
        numbered = all(name.removeprefix("video_").isdecimal() and name[0] == "v" for name in names)
        self._files = {
            name if numbered else f"video_{n}": (name, files[name])
            for n, name in enumerate(names, 1)
        }
        self.ids = list(self._files)
        self.n_frames: dict[str, int | None] = {}

    def titles(self, id: str) -> Sequence[str]:
        return [self._files[id][0]]

    def video(self, id: str) -> Video:
        path = self._files[id][1]
        features, n_frames = read_features(path), self.n_frames.get(id)
        with about(path):
            if self._stride:
                picks = self._stride * np.arange(len(features))
                longest = self._stride * len(features)
                if n_frames and not picks[-1] < n_frames <= longest + self._stride:
                    raise VsbenchError(
                        f"{len(features)} steps of {self._stride} frames do not match its labels' "
                        f"{n_frames} frames"
                    )
            elif n_frames:
                picks = regular_picks(len(features), n_frames, "--stride is not given")
                longest = n_frames
            else:
                raise VsbenchError(
                    "give --stride: the number of frames from one row of features to the next"
                )
            video = Video(id=id, features=features, picks=picks, n_frames=n_frames or longest)
            return find_shots(video, video.n_frames / (self._fps or ASSUMED_FPS))


def import_dataset(
    source: PathLike,
    output: PathLike | None = None,
    *,
    labels: PathLike | None = None,
    streams: Mapping[str, PathLike] | None = None,
    stride: int | None = None,
    fps: float | None = None,
    feature_space: str | None = None,
    replace: bool = False,
) -> Path:
    """Build a dataset from feature files, or add labels or streams to one. Returns its path.

    Args:
        source: A folder with a file of features per video, or a dataset.
        output: The .h5 file to write. A dataset is changed in place by default.
        labels: SumMe's .mat files, TVSum's .mat or .tsv, or a CSV of time ranges.
        streams: Further streams by name, each a folder with a file per video.
        stride: Frames from one row to the next: of a folder `source`, or else of the streams.
        fps: Frames per second, where the data does not record times.
        feature_space: How those same rows were made, to be recorded.
        replace: Overwrite an existing file, labels or stream.
    """
    origin, target = Path(source), Path(output or source)
    if (stride is not None and stride < 1) or (fps is not None and not 0 < fps < 1e6):
        raise VsbenchError("--stride and --fps must be above 0")
    if target.suffix.lower() not in (".h5", ".hdf5"):
        raise VsbenchError(f"{target}: give --output a name that ends in .h5")
    if target.exists() and not replace and target.resolve() != origin.resolve():
        raise VsbenchError(f"{target} exists: add --replace to overwrite it")
    dataset: FeatureFolder | Hdf5Dataset
    if origin.is_dir():
        dataset = FeatureFolder(origin, stride, fps)
    elif not streams and (labels is None or stride):
        raise VsbenchError(
            f"{origin} is not a folder of features. A dataset file takes --labels or --stream, "
            "and --stride only with --stream"
        )
    else:
        dataset = Hdf5Dataset(origin)
        dataset.open()
    annotated = _match(Path(labels), dataset) if labels else {}
    if isinstance(dataset, FeatureFolder):
        dataset.n_frames = {id: annotation.n_frames for id, annotation in annotated.items()}
    elif not replace and target.resolve() == origin.resolve():
        held = [id for id in annotated if dataset.labels(id)]
        if held:
            raise VsbenchError(
                f"{origin} has labels for {some(held, 3)}: add --replace to overwrite them"
            )

    with atomic(target) as partial:
        with h5py.File(partial, "w", locking=False) as file:
            _Writer(dataset, annotated, Path(labels or ""), fps).write(file)
            of_streams = bool(streams) and not origin.is_dir()
            if feature_space and not of_streams:
                file.attrs["feature_space"] = feature_space
        for name, folder in (streams or {}).items():
            sampling = (stride, feature_space) if of_streams else (None, None)
            add_stream(partial, origin.name, name, Path(folder), *sampling, replace)
        with about(origin):
            _check(partial)
    return target


def _check(path: Path) -> None:
    written = Hdf5Dataset(path)
    try:
        written.open()
        if names := list(written.stream_spaces()):
            Survey(written).cover(Inputs(names[0], tuple(names[1:])))
    except VsbenchError as error:
        raise VsbenchError(str(error).removeprefix(f"{path}: ")) from error


def _match(path: Path, dataset: Dataset) -> dict[str, Annotation]:
    """Published annotation files cover videos that the dataset may lack; a typed table must not."""
    names, found, spare = VideoNames(dataset), dict[str, Annotation](), []
    for annotation in read_label_file(path):
        if not annotation.ranges and not names.knows(annotation.name):
            spare.append(annotation.name)
            continue
        with about(f"{path}: line {annotation.ranges[0].line}" if annotation.ranges else path):
            id = names.find(annotation.name)
        if id in dataset.missing:
            spare.append(annotation.name)
        elif found.setdefault(id, annotation) is not annotation:
            found[id].ranges += annotation.ranges
    if not found:
        raise VsbenchError(
            f"{path} names none of the videos of {dataset.name}; it has {some(spare, 3)}"
        )
    if spare:
        log.warning("%s has no video for the labels of %s.", dataset.name, some(spare, 3))
    if rest := [id for id in dataset.ids if id not in found]:
        log.warning("%s has no labels for %s.", path, some(rest, 3))
    return found


@dataclasses.dataclass
class _Writer:
    dataset: FeatureFolder | Hdf5Dataset
    annotated: dict[str, Annotation]
    labels_path: Path
    fps: float | None

    def write(self, file: h5py.File) -> None:
        collection, standard_ids = self._standard()
        shots = standard_shots(collection) if collection else {}
        for id in progress(self.dataset.ids, "Importing"):
            annotation, new_id = self.annotated.get(id), standard_ids.get(id, id)
            if annotation is None and isinstance(self.dataset, Hdf5Dataset):
                continue
            video = self.dataset.video(id)
            with about(f"{self.labels_path}: {annotation.name}" if annotation else id):
                video = _with_length(video, annotation.n_frames if annotation else None)
                video = dataclasses.replace(video, id=new_id, shots=shots.get(new_id, video.shots))
                times = self._times(id, video.n_frames)
                labels = _labels(annotation, video, times) if annotation else None
            write_video(file, video, labels, next(iter(self.dataset.titles(id)), None), times)
        if isinstance(self.dataset, Hdf5Dataset):
            self._copy_the_rest(self.dataset.path, file, standard_ids)

    def _copy_the_rest(self, path: Path, file: h5py.File, new_ids: dict[str, str]) -> None:
        """Keys and attributes that vsbench does not know belong to the user."""
        with open_hdf5(path) as old:
            file.attrs.update(old.attrs)
            for id, group in old.items():
                if id not in self.annotated:
                    old.copy(id, file)
                    continue
                new = file[new_ids.get(id, id)]
                new.attrs.update(group.attrs)
                for key in group.keys() - new.keys() - set(LABEL_KEYS):
                    group.copy(key, new)

    def _standard(self) -> tuple[str | None, dict[str, str]]:
        """SumMe's or TVSum's videos get the standard ids and shots, to be comparable."""
        for collection in collections.REDUCTIONS:
            known = {
                (plain(m.title), m.n_frames): id
                for id, m in collections.members(collection).items()
            }
            ids = {
                id: known[key]
                for id, a in self.annotated.items()
                if (key := (plain(a.name), a.n_frames or 0)) in known
            }
            if len(ids) == len(self.dataset.ids):
                log.info(
                    "These are %s videos: they get its standard ids and shots.",
                    collections.NAMES[collection],
                )
                return collection, ids
        return None, {}

    def _times(self, id: str, n_frames: int) -> Array | None:
        stored = self.dataset.frame_times(id) if isinstance(self.dataset, Hdf5Dataset) else None
        if stored is None:
            return np.arange(n_frames + 1) / self.fps if self.fps else None
        extra = stored[-1] + (stored[-1] - stored[-2]) * np.arange(1, FRAME_SLACK + 1)
        return np.append(stored, extra)[: n_frames + 1]


def _with_length(video: Video, n_frames: int | None) -> Video:
    if not len(video.shots):
        raise VsbenchError("the video has no shots (the key change_points), which labels need")
    if n_frames is None or n_frames == video.n_frames:
        return video
    if abs(n_frames - video.n_frames) > FRAME_SLACK:
        raise VsbenchError(f"the labels have {n_frames} frames, but the video has {video.n_frames}")
    kept, shots = video.picks < n_frames, video.shots[video.shots[:, 0] < n_frames]
    shots[-1, 1] = n_frames
    return Video(
        id=video.id,
        n_frames=n_frames,
        picks=video.picks[kept],
        features=video.features[kept],
        streams={name: rows[kept] for name, rows in video.streams.items()},
        shots=shots,
    )


def _labels(annotation: Annotation, video: Video, times: Array | None) -> Labels:
    if annotation.scores is not None:
        return graded(video, annotation.scores)
    if annotation.summaries is not None:
        return Labels.of(video, summaries=annotation.summaries)
    if times is None:
        raise VsbenchError(
            "times need --fps, since the dataset does not record when its frames are"
        )
    return Labels.of(video, summaries=summaries_from(annotation.ranges, times))
