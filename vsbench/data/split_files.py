"""Reading published split files: JSON, YAML, or one line of text per split."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from vsbench.api.errors import VsbenchError, about


class WrittenFold(NamedTuple):
    """Keys as the file has them: an id, perhaps behind a file name and a slash."""

    train: list[str]
    test: list[str]


def read_split_file(path: Path) -> list[WrittenFold]:
    text = path.read_text("utf-8-sig")
    if path.suffix.lower() in (".json", ".yml", ".yaml"):
        with about("it is not valid JSON", json.JSONDecodeError):
            content = json.loads(text) if path.suffix.lower() == ".json" else load_yaml(text)
        entries = content if isinstance(content, list) else [content]
        folds = [WrittenFold(_keys(entry, "train"), _keys(entry, "test")) for entry in entries]
    else:
        lines = (line.strip() for line in text.splitlines())
        folds = [_from_line(line) for line in lines if line and not line.startswith("#")]
    if not folds:
        raise VsbenchError("it has no splits")
    return folds


def load_yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise VsbenchError(f"it is not valid YAML: {' '.join(str(error).split())}") from error


def _keys(entry: Any, side: str) -> list[str]:
    fields = (
        {str(k).strip().lower(): v for k, v in entry.items()} if isinstance(entry, dict) else {}
    )
    keys = fields.get(f"{side}_keys", fields.get(side))
    if not isinstance(keys, list) or not all(isinstance(key, str | int) for key in keys):
        raise VsbenchError(f"each split needs {side}_keys, a list of video ids")
    return [str(key).strip() for key in keys]


def _from_line(line: str) -> WrittenFold:
    parts = [part.strip() for part in line.split("/")]
    if len(parts) != 4:
        raise VsbenchError(f"the line {line[:60]!r} is not DATASET/SPLIT/TRAIN,IDS/TEST,IDS")
    collection, _, *sides = parts
    ids = ([id.strip() for id in re.split(r"[,;\t]", side) if id.strip()] for side in sides)
    return WrittenFold(*([f"{collection}/{id}" for id in side] for side in ids))
