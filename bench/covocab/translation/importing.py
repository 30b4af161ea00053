"""Score the translations that another trainer made for an exported case, and give them a record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Self

from covocab import __version__
from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.experiment.cases import Case
from covocab.experiment.facts import record_fields
from covocab.records.common import Machine
from covocab.records.experiment import ExperimentRecord, Setting, suite_elsewhere
from covocab.records.metrics import METRICS, block_scores, in_blocks
from covocab.records.references import References
from covocab.translation.encoding import Encoded, encode
from covocab.translation.exported import ExportedCase, target_words
from covocab.vocabulary.rows import END, UNKNOWN

FILES = ("translations.txt", "translations.pieces", "translations.ids")


@dataclass(frozen=True)
class CaseElsewhere(Case):
    """A case as another trainer ran it: with an id and a suite name of its own."""

    trainer: str

    @classmethod
    def of(cls, case: Case, trainer: str) -> Self:
        values = {field.name: getattr(case, field.name) for field in fields(Case)}
        values["suite_name"] = suite_elsewhere(case.suite_name, trainer)
        return cls(**values, trainer=trainer)

    @cached_property
    def setting(self) -> Setting:
        return super().setting.model_copy(update={"trainer": self.trainer})


def check_trainer(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_+-]{0,39}", name) or name == "covocab":
        raise InputError(
            f"the trainer cannot be called {name!r}. Use up to 40 small letters, digits, _, + and -, as in marian-big, "
            "and any name but covocab."
        )


def find_translations(root: Path, case: Case) -> Path | None:
    folder = ExportedCase(root, case)
    found = [path for name in FILES if (path := folder.path / name).exists()]
    if len(found) > 1:
        raise InputError(f"{folder.path} has both {found[0].name} and {found[1].name}. Keep only the one to score.")
    if found:
        folder.check("Import with the suite and the case.json that were exported.")
    return found[0] if found else None


def read_translations(path: Path, case: Case) -> list[str]:
    """As plain text, one line for each test sentence."""
    lines, test = [line.strip() for line in read_lines(path)], case.selected("test")
    if len(lines) != test.pairs:
        raise InputError(
            f"{path} has {len(lines):,} lines, but the test set has {test.pairs:,}. "
            "Line N must translate line N of test.source.txt, even if the translation is empty."
        )
    if path.suffix == ".txt":
        if form := _undecoded(lines, list(test.target)):
            raise InputError(f"{path} holds {form}, not plain text. Rename it translations.{form}.")
        return lines
    data = encode(case)
    words = target_words(data)
    rows = {word if path.suffix == ".pieces" else str(row): row for row, word in enumerate(words)}
    return [data.target.text(sentence) for sentence in _rows(path, lines, rows)]


def _undecoded(lines: Sequence[str], references: Sequence[str]) -> str | None:
    """The form that most lines have, although most references do not."""
    for form, pattern in {"pieces": "▁", "ids": r"^\d+( \d+)*$"}.items():
        found, expected = (sum(bool(re.search(pattern, line)) for line in side) for side in (lines, references))
        if 2 * found > sum(map(bool, lines)) and 2 * expected <= len(references):
            return form
    return None


def _rows(path: Path, lines: Sequence[str], rows: Mapping[str, int]) -> Iterator[list[int]]:
    """Without the start mark, the end mark and the padding that transformers leaves in."""
    for number, line in enumerate(lines, 1):
        try:
            yield [row for word in line.split() if (row := rows[word]) not in (END, UNKNOWN)]
        except KeyError as error:
            raise InputError(
                f"{path}, line {number:,}: {error.args[0][:40]!r} is none of the {path.suffix[1:]} of target.vocab. "
                "Plain text belongs in translations.txt."
            ) from None


def record_of(case: CaseElsewhere, data: Encoded, translations: Sequence[str], known: References) -> ExperimentRecord:
    """data: that of the case as it was exported."""
    blocks = {name: in_blocks(one.count(known, translations)) for name, one in METRICS.items() if one.translates}
    versions = {"covocab": __version__, "sacrebleu": version("sacrebleu")}
    return ExperimentRecord.model_validate(
        record_fields(case, data)
        | {
            "scores": block_scores(blocks),
            "validation": {},
            "signatures": known.signatures,
            "blocks": blocks,
            "training": None,
            "machine": Machine(device="elsewhere", precision=None, versions=versions),
        }
    ).public()
