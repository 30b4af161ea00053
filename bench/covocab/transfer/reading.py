"""Labelled sentences from tables, CoNLL-U, IOB2 and Hugging Face data sets."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from covocab.base.errors import InputError, unknown
from covocab.base.tables import read_table
from covocab.corpora.datasets import open_dataset
from covocab.corpora.download import file_lines
from covocab.corpora.spec import File
from covocab.transfer.suite import SPLITS, Data, Task

_ENTITY_TAG = re.compile(r"O|[BI]-\S+")
# A line that starts with # is a comment, unless the # is a word: then a tab follows it, or a tag ends the line.
_NO_WORD = re.compile(rf"-DOCSTART-|# [\w. ]+ = |#(?!\S*\t|.* ({_ENTITY_TAG.pattern})\s*$)")


class Sentence(NamedTuple):
    """units: what gets a label each: the words, or the whole text as one."""

    id: str | None
    units: list[str]
    labels: list[str]


def read_file(file: File, task: Task) -> Iterator[Sentence]:
    lines, name = file_lines(file), file.full_name
    suffixes = {suffix.lower() for suffix in Path(name).suffixes}
    if suffixes & {".conllu", ".iob2", ".iob", ".bio", ".conll"}:
        if task.type == "classification":
            raise InputError(f"{name} has a label for each word, and classification needs a table.")
        read = _conllu if ".conllu" in suffixes else _iob2
        found = ((block[0][0], read(name, block)) for block in _blocks(lines))
    else:
        columns = [task.text, task.label, *filter(None, [task.id])]
        rows = read_table(lines, name, columns, quoted=task.quoted, lists=task.type != "classification")
        found = ((number, _from_row(cells, task)) for number, cells in rows)
    for number, sentence in found:
        if sentence.units or sentence.labels:
            yield _checked(sentence, task, f"{name}, line {number:,}")


def read_dataset(data: Data, task: Task) -> Iterator[tuple[str, Sentence]]:
    """Each sentence with its split. Labels that the data set stores as numbers get their names."""
    assert data.dataset
    with open_dataset(data.dataset, data.config, data.revision) as splits:
        for split, rows in splits.items():
            role = {"validation": "valid", "dev": "valid"}.get(split, split)
            feature = (rows.features or {}).get(task.label)
            names = getattr(getattr(feature, "feature", feature), "names", None)
            for number, row in enumerate(rows if role in SPLITS else (), 1):
                for column in {task.text, task.label, *filter(None, [task.id])} - row.keys():
                    raise InputError(f"{data.dataset}: {unknown('column', column, row)}")
                if names:
                    named = dict(enumerate(names)).get
                    label = row[task.label]
                    row[task.label] = list(map(named, label)) if isinstance(label, list) else named(label)
                yield role, _checked(_from_row(row, task), task, f"{data.dataset}, {split} row {number:,}")


def _from_row(cells: dict[Any, Any], task: Task) -> Sentence:
    def units(cell: object) -> list[str]:
        if task.type != "classification" and isinstance(cell, str):
            # pandas saves a list as Python writes it.
            with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                cell = ast.literal_eval(cell) if cell.startswith("[") and cell.endswith("]") else cell
            cell = cell.split() if isinstance(cell, str) else cell
        return ["" if item is None else str(item).strip() for item in (cell if isinstance(cell, list) else [cell])]

    def whole(text: str) -> str:
        return re.sub(r"^(\d+)\.0$", r"\1", text)  # as pandas saves a column of integers with a gap

    labels = [whole(label) for label in units(cells[task.label])]
    return Sentence(whole(str(cells[task.id])) if task.id else None, units(cells[task.text]), labels)


def _blocks(lines: Iterator[str]) -> Iterator[list[tuple[int, str]]]:
    for filled, block in groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip())):
        if filled:
            yield list(block)


def _sentence_id(block: list[tuple[int, str]]) -> str | None:
    return next((found[1] for _, line in block if (found := re.match(r"# *sent_id *= *(\S+)", line))), None)


def _conllu(name: str, block: list[tuple[int, str]]) -> Sentence:
    """Only a line whose id is a whole number is a word; `3-4` and `4.1` are not."""
    words = []
    for number, line in block:
        if not line.startswith("#"):
            cells = line.rstrip().split("\t")
            if len(cells) != 10:
                raise InputError(f"{name}, line {number:,}: {len(cells)} tab-separated columns, where CoNLL-U has 10.")
            words += [cells] * cells[0].isdigit()
    return Sentence(_sentence_id(block), [cells[1] for cells in words], [cells[3].strip("_") for cells in words])


def _iob2(name: str, block: list[tuple[int, str]]) -> Sentence:
    """A word a line and its tag last; or, as in Universal NER, a number, the word and its tag first."""
    rows = [
        (number, line.rstrip().split("\t") if "\t" in line.strip() else line.split())
        for number, line in block
        if not _NO_WORD.match(line)
    ]
    numbered = all(len(cells) > 2 and cells[0] == str(place) for place, (_, cells) in enumerate(rows, 1))
    for number, cells in rows:
        if len(cells) < 2:
            raise InputError(f"{name}, line {number:,}: expected a word and its tag.")
    word, tag = (1, 2) if numbered else (0, -1)
    return Sentence(_sentence_id(block), [cells[word] for _, cells in rows], [cells[tag] for _, cells in rows])


def _checked(sentence: Sentence, task: Task, place: str) -> Sentence:
    if len(sentence.units) != len(sentence.labels):
        raise InputError(f"{place}: {len(sentence.units)} words but {len(sentence.labels)} labels.")
    if not (sentence.units and all(sentence.units) and all(sentence.labels)) or sentence.id == "":
        raise InputError(f"{place}: the sentence lacks its text, a label or its id.")
    for label in sentence.labels if task.type == "entities" else ():
        if not _ENTITY_TAG.fullmatch(label):
            raise InputError(f"{place}: the tag {label[:40]!r} is not IOB2: O, B-TYPE or I-TYPE.")
    return sentence
