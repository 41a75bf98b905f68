"""What identifies a job and an experiment, and the readable names that they are stored under."""

import re
from collections.abc import Sequence

from vsbench._util.digest import digest
from vsbench.store.records import Experiment

KEY_VERSION = 1
"""Raise it with any change to what a job's key hashes. Stored jobs then need a migration."""
IN_NAMES = 10  # characters of a key


def _method(experiment: Experiment) -> list[object]:
    """Options at their defaults are left out, so that adding one changes no key."""
    return [experiment.method, experiment.version, experiment.changed_options]


def fold_key(experiment: Experiment, fold: int, validation: Sequence[str]) -> str:
    videos = experiment.splits.folds[fold]
    labels = experiment.labels[fold] if experiment.labels else None
    sides = [videos.train, videos.extra, validation, videos.test]
    return digest(KEY_VERSION, *_method(experiment), experiment.inputs_digest, labels, *sides)


def job_key(of_fold: str, seed: int) -> str:
    return digest(of_fold, seed)


def experiment_key(experiment: Experiment) -> str:
    """The same for two files that would give the same jobs."""
    made_on = experiment.inputs_digest, experiment.labels, experiment.splits.digest
    return digest(*_method(experiment), *made_on)


def _slug(name: str, length: int) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:length].strip("-") or "unnamed"


def _stem(experiment: Experiment) -> str:
    return f"{_slug(experiment.label, 60)}_{_slug(experiment.dataset, 40)}"


def experiment_name(experiment: Experiment) -> str:
    key = digest(experiment_key(experiment), experiment.place)
    return f"{_stem(experiment)}_{_slug(experiment.splits.name, 30)}_{key[:IN_NAMES]}"


def job_name(experiment: Experiment, fold: int, seed: int, key: str) -> str:
    return f"{_stem(experiment)}_fold{fold}_seed{seed}_{key[:IN_NAMES]}"
