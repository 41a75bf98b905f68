"""A paper to cite."""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    authors: str
    """As in BibTeX: "Ada Lovelace and Alan Turing"."""
    title: str
    venue: str
    year: int
    journal: bool = False

    def __str__(self) -> str:
        return f"{self.authors.replace(' and ', ', ')}. {self.title}. {self.venue}, {self.year}."

    @property
    def key(self) -> str:
        surname = self.authors.partition(" and ")[0].partition(",")[0].rpartition(" ")[2]
        words = f"{surname}{self.year}{self.title.partition(' ')[0]}"
        return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", words).lower())
