"""The folder of one exported case, as both `export` and `import` know it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import regex

from covocab.base.errors import InputError
from covocab.base.files import read_text
from covocab.experiment.cases import Case
from covocab.records.overlap import SPECIALS
from covocab.translation.encoding import Encoded
from covocab.vocabulary.rows import owner

_SEPARATORS = regex.compile(r"[\s\p{Cc}]")


@dataclass(frozen=True)
class ExportedCase:
    root: Path
    case: Case

    @property
    def path(self) -> Path:
        return self.root / self.case.name

    @property
    def description(self) -> Path:
        return self.path / "case.json"

    def check(self, way_out: str) -> None:
        """Refuse a folder that was exported for other text or settings than the case has now."""
        try:
            exported = json.loads(read_text(self.description))["id"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{self.description} is missing or damaged. {way_out}") from None
        if exported != self.case.id:
            raise InputError(f"{self.path} was exported from other text or settings than the suite has now. {way_out}")


def source_words(case: Case, data: Encoded) -> list[str]:
    """A word for each row of the source embedding. A row that only an auxiliary uses has its code: `▁och@sv`."""
    marks = {owner(0): ""} | {owner(place): f"@{code}" for place, code in enumerate(case.auxiliaries, 1)}
    rows = (name.partition(" ") for name in data.rows.names[len(SPECIALS) :])
    return as_words(piece + marks[whose] for whose, _, piece in rows)


def target_words(data: Encoded) -> list[str]:
    return as_words(data.target.names[len(SPECIALS) :])


def as_words(pieces: Iterable[str]) -> list[str]:
    """The special tokens and then the pieces, spelt so that all differ and none is empty or holds a space."""
    words = dict.fromkeys(SPECIALS)
    for piece in pieces:
        word = _SEPARATORS.sub(lambda found: f"<U+{ord(found[0]):04X}>", piece)
        while not word or word in words:
            word += "'"
        words[word] = None
    return list(words)
