"""Text files and tables, as editors and spreadsheets save them."""

import csv
import gzip
import io
from collections.abc import Iterator
from pathlib import Path

from vsbench._util.errors import VsbenchError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
SEPARATORS = ",;\t|"
LARGEST_TEXT = 2**30


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        fits = path.stat().st_size <= LARGEST_TEXT
        if not fits or len(content := file.read(LARGEST_TEXT + 1)) > LARGEST_TEXT:
            raise VsbenchError("a text file may have up to 1 GB")
    if (text := from_bytes(content, cp_isolation=ENCODINGS, threshold=9).best()) is None:
        raise VsbenchError("it is not text")
    return str(text)


def table_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells, without empty rows, comments and empty cells at the end."""
    csv.field_size_limit(LARGEST_TEXT)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (cells[0].startswith("#") and len(cells) == 1):
            yield reader.line_num, cells
