"""Finding a video by its id or title, however it was typed."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property

from vsbench._util.errors import VsbenchError, about, some, unknown
from vsbench.api.dataset import Dataset
from vsbench.data.collections import members

SUGGESTED_FROM = 2000
_EXTENSION = re.compile(r"\.(mp4|webm|avi|mkv|mov|m4v|mpe?g|npy|mat)$")


def plain(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).strip().casefold()
    return re.sub(r"[\s_]+", " ", _EXTENSION.sub("", folded))


class VideoNames:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._ids = dataset, {*dataset.ids, *dataset.missing}

    @cached_property
    def _by_plain_name(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for id in self._dataset.ids:
            for name in (id, *self._dataset.titles(id)):
                found[plain(name)].add(id)
        for id, member in members(self._dataset.collection).items():
            found[plain(id)].add(id)
            found[plain(member.title)].add(id)
        return found

    def knows(self, name: str) -> bool:
        return name in self._ids or plain(name) in self._by_plain_name

    def find(self, name: str, otherwise: str = "") -> str:
        """The video's id, which may be one that the dataset is known to lack."""
        if name in self._ids:
            return name
        known = self._by_plain_name
        ids = sorted(known.get(plain(name)) or known.get(plain(otherwise or name)) or [])
        if len(ids) > 1:
            titles = {id: self._dataset.titles(id) for id in ids}
            ids = [id for id in ids if name in titles[id]] or ids
        if len(ids) > 1:
            choices = some(f"{id} ({some(titles[id])})" for id in ids)
            raise VsbenchError(f"{name!r} could be any of {choices}")
        if not ids:
            first = self._dataset.ids[:SUGGESTED_FROM]
            titled = [title for id in first for title in self._dataset.titles(id)[:1]]
            with about(self._dataset.name):
                raise unknown("video", name, [*titled, *first])
        return ids[0]
