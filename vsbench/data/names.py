"""Finding a video by its id or title, however it was typed."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property

from vsbench.api.dataset import Dataset
from vsbench.api.errors import VsbenchError, some, unknown

_EXTENSION = re.compile(r"\.(mp4|webm|avi|mkv|mov|m4v|mpe?g|npy|mat)$")


def _plain(name: str) -> str:
    folded = unicodedata.normalize("NFC", name).strip().casefold()
    return re.sub(r"[\s_]+", " ", _EXTENSION.sub("", folded))


class VideoNames:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._ids = dataset, {*dataset.ids, *dataset.missing}

    @cached_property
    def _by_plain_name(self) -> dict[str, set[str]]:
        from vsbench.data.collections import members

        found = defaultdict(set)
        for id in self._dataset.ids:
            for name in (id, *self._dataset.titles(id)):
                found[_plain(name)].add(id)
        for id, member in members(self._dataset.collection).items():
            found[_plain(id)].add(id)
            found[_plain(member.title)].add(id)
        return found

    def find(self, name: str) -> str:
        """The video's id, which may be one that the dataset is known to lack."""
        if name in self._ids:
            return name
        ids = sorted(self._by_plain_name.get(_plain(name), ()))
        if len(ids) > 1:
            raise VsbenchError(f"{name!r} could be any of {some(ids)} in {self._dataset.name}")
        if not ids:
            raise unknown(f"video of {self._dataset.name}", name, self._dataset.ids[:2000])
        return ids[0]
