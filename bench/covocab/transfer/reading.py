"""Labelled sentences from tables, CoNLL files and Hugging Face data sets."""

import ast
import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from covocab.base.errors import InputError
from covocab.base.files import format_of
from covocab.base.tables import JSON_SUFFIXES, TABLE_SUFFIXES, has_header, read_table, unknown_column
from covocab.corpora.datasets import open_dataset
from covocab.corpora.download import file_lines
from covocab.corpora.spec import File
from covocab.transfer.conll import CONLL_SUFFIXES, looks_like_conll, read_conll
from covocab.transfer.sentences import MAX_SENTENCES, Sentence, checked
from covocab.transfer.suite import SPLITS, Data, Task

_HEAD = 300
_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d*+)?|None|nan|\.\.\."""
_SCALAR = rf"(?:np\.\w+\()?({_ITEM})\)?"
_LIST = re.compile(rf"\[\s*+(?:{_SCALAR}(?:,\s*+|\s++|(?=\])))*+\]")
"""As Python, JSON or NumPy writes one. NumPy, and so `Dataset.to_csv()`, puts no commas between the items."""
_LIST_OF_WORDS = re.compile(r"""\[(\]|(?!\s).*['"])""", re.DOTALL)
"""The sentences `[1]` and `[ " Yes " ]` only look like lists."""


def read_file(file: File, task: Task) -> Iterator[Sentence]:
    for number, sentence in _numbered(file, task, task):
        yield checked(sentence, task.type, f"{file.full_name}, line {number:,}")


def read_unlabelled(file: File, task: Task) -> Iterator[Sentence]:
    """The words and ids of a file that need not have the task's labels, such as a treebank."""
    any_column = task.model_copy(update={"type": "tagging", "text": "text", "label": 1})
    return (sentence for _, sentence in _numbered(file, task.model_copy(update={"type": "tagging"}), any_column))


def _numbered(file: File, for_table: Task, for_conll: Task) -> Iterator[tuple[int, Sentence]]:
    """Each sentence that is not empty, with its line."""
    lines, name = file_lines(file), file.full_name
    head = list(islice(lines, _HEAD))
    if not _is_conll(name, head, for_table):
        found = _from_table(chain(head, lines), name, for_table)
    elif for_table.type == "classification":
        raise InputError(f"{name} has a label for each word, and classification needs a table.")
    else:
        found = read_conll(chain(head, lines), name, for_conll)
    return ((number, sentence) for number, sentence in found if sentence.units or sentence.labels)


def _is_conll(name: str, head: list[str], task: Task) -> bool:
    """CoNLL files also go by names such as `eng.train`, `train.txt` and `train-de.tsv`."""
    suffix = format_of(name, (*CONLL_SUFFIXES, *TABLE_SUFFIXES))
    if suffix in CONLL_SUFFIXES or suffix in (".csv", *JSON_SUFFIXES) or task.type == "classification":
        return suffix in CONLL_SUFFIXES
    return not has_header(head, [str(task.text), str(task.label)]) and looks_like_conll(head)


def _columns(task: Task) -> list[str | int]:
    return [task.text, task.label, *filter(None, [task.id])]


def _from_table(lines: Iterator[str], name: str, task: Task) -> Iterator[tuple[int, Sentence]]:
    by_word = task.type != "classification"
    rows = read_table(lines, name, _columns(task), quoted=task.quoted, lists=by_word)
    # Some faults of a table, such as its quoting, show only at its end, and they explain those of its sentences.
    within_limit = list(islice(rows, MAX_SENTENCES + 1))
    longest = 0
    for row in within_limit:
        sentence = _from_row(row.cells, task, f"{name}, line {row.line:,}")
        longest = max(longest, len(sentence.units))
        yield row.line, sentence
    if by_word and len(within_limit) > 2 and longest == 1:
        raise InputError(
            f"{name}: every row has one word, but a table needs a sentence a row. For a word a line, "
            "put a blank line after each sentence, tabs between the columns, and end the file's name in .conll."
        )


def read_dataset(data: Data, task: Task) -> Iterator[tuple[str, Sentence]]:
    """Each sentence with its split."""
    assert data.dataset
    columns = list(map(str, _columns(task)))
    with open_dataset(data.dataset, data.config, data.revision, columns, task.quoted) as splits:
        for split, rows in splits.items():
            role = {"validation": "valid", "dev": "valid"}.get(split, split)
            for number, row in enumerate(rows if role in SPLITS else (), 1):
                for column in _columns(task):
                    if column not in row:
                        raise unknown_column(data.dataset, str(column), row)
                place = f"{data.dataset}, {split} row {number:,}"
                yield role, checked(_from_row(row, task, place), task.type, place)


def _from_row(cells: Mapping[Any, Any], task: Task, place: str) -> Sentence:
    text, label = cells[task.text], cells[task.label]
    if task.type != "classification":
        text, label = _items(text, place, are_words=True), _items(label, place, are_words=False)
    sentence_id = _whole(" ".join(_strings(cells[task.id]))) if task.id else None
    return Sentence(sentence_id, _strings(text), list(map(_whole, _strings(label))))


def _strings(cell: object) -> list[str]:
    return ["" if item is None else str(item).strip() for item in (cell if isinstance(cell, list) else [cell])]


def _whole(text: str) -> str:
    """pandas saves a column of integers that has a gap as 1.0, 2.0."""
    return re.sub(r"^(\d+)\.0?$", r"\1", text)


def _items(cell: object, place: str, are_words: bool) -> object:
    """The words or the tags in a cell that holds a list as text, or has spaces between them."""
    if not isinstance(cell, str):
        return cell
    if not _LIST.fullmatch(cell) or (are_words and not _LIST_OF_WORDS.match(cell)):
        if not are_words and re.fullmatch(r"""\[[^]]*[,'"][^]]*\]""", cell):
            raise InputError(f"{place}: the tags are in brackets, but are no list such as ['O', 'B-PER'].")
        return cell.split()
    items = re.findall(_SCALAR, cell)
    if "..." in items:
        raise InputError(f"{place}: NumPy cut a long list short with `...`. Export with to_json(), not to_csv().")
    try:
        return [_value(item) for item in items]
    except (ValueError, SyntaxError):
        raise InputError(f"{place}: a list holds an escape that is not a character.") from None


def _value(item: str) -> str | None:
    if item[0] not in "'\"":
        return None if item in ("None", "nan") else item
    if "\\" not in item:
        return item[1:-1]
    # JSON writes a character past U+FFFF as two escapes, which Python leaves apart.
    text: str = ast.literal_eval(item.replace("\\/", "/") if "\\\\" not in item else item)
    return text.encode("utf-16", "surrogatepass").decode("utf-16")
