"""The CoNLL family: a word a line, in columns, and a blank line after each sentence.

The family's files use each other's suffixes, so the columns are found from a file's first sentences. Every later line
must then fit them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice

from covocab.base.errors import InputError, unknown
from covocab.base.files import format_of
from covocab.transfer.sentences import ENTITY_TAG, Sentence
from covocab.transfer.suite import Task

CONLL_SUFFIXES = (".conllu", ".conllup", ".cupt", ".conll", ".conllx", ".iob2", ".iob", ".bio", ".bioes", ".bmes")

Block = list[tuple[int, str]]
"""A sentence's lines, with their numbers."""

_HEAD = 200
_TREEBANK = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_WORD_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]+)?")
_NO_WORD = re.compile(r"-DOCSTART-|#[\w. -]+ = |# new(doc|par)\b")
_HEADER = re.compile(r"(\w+\s+)?(word|token|form|text)s?(\s+\w+)*\s+\w*(tag|label|pos|ner)s?\s*", re.IGNORECASE)
_PHRASES = {"B-NP", "I-NP", "B-NC", "I-NC"}
_WIKIANN_PREFIX = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):")


@dataclass(frozen=True)
class _Layout:
    """numbered: whether the first column counts the words. word, tag: columns from 0. prefix: before each word."""

    width: int
    numbered: bool
    word: int
    tag: int
    prefix: str


def looks_like_conll(head: Sequence[str]) -> bool:
    """Whether a file's first lines come in blocks, and mostly have a single word in each column."""
    filled = [line for line in head if line.strip() and not line.startswith("#")]
    sentences = sum(" " in line.strip() and ("\t" in line or "," in line[1:].split(" ")[0]) for line in filled)
    return 2 * sentences < len(filled) and "" in (line.strip() for line in head[head.index(filled[0]) :])


def read_conll(lines: Iterator[str], name: str, task: Task) -> Iterator[tuple[int, Sentence]]:
    """Each sentence with the number of its first line."""
    blocks = _blocks(lines)
    head = list(islice(blocks, _HEAD))
    if head and _HEADER.fullmatch(head[0][0][1]) and not _is_sentence_start(head):
        del head[0][0]
    if layout := _layout(name, head, task):
        for block in filter(None, chain(head, blocks)):
            yield block[0][0], _sentence(name, block, layout)


def _blocks(lines: Iterator[str]) -> Iterator[Block]:
    for filled, block in groupby(enumerate(lines, 1), lambda numbered: bool(numbered[1].strip())):
        if filled:
            yield list(block)


def _is_sentence_start(head: Sequence[Block]) -> bool:
    """A first line such as `Word POS` is a header, unless other words have that tag too."""
    tags = [_cells(line)[-1] for block in head for _, line in block]
    return tags.count(tags[0]) > 1


def _cells(line: str) -> list[str]:
    """Only tabs and plain spaces separate columns: a no-break space can be a word."""
    line = line.rstrip(" \t")
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else re.split(" +", line.lstrip(" "))


def _comment(lines: Block, key: str) -> str | None:
    return next((found[1].strip() for _, line in lines if (found := re.match(rf"# *{key} *= *(\S.*)", line))), None)


def _layout(name: str, head: Sequence[Block], task: Task) -> _Layout | None:
    """None for a file with no words."""
    lines = [(number, line) for block in head for number, line in block if not line.startswith(("#", "-DOCSTART-"))]
    if not lines:
        return None
    rows = [_cells(line) for _, line in lines]
    names = (_comment(head[0], "global.columns") or "").upper().split()
    if not names and format_of(name, CONLL_SUFFIXES) == ".conllu":
        names = _TREEBANK
    width = len(names) or max(2, len(rows[0]))
    for (number, _), cells in zip(lines, rows, strict=True):
        _check_width(name, number, cells, width)
    columns = list(zip(*rows, strict=True))
    counts = _mostly(_WORD_NUMBER, columns[0])
    numbered = names[0] == "ID" if names else counts and (width > 2 or all(map(str.isdigit, columns[0])))
    if not names and numbered and width == len(_TREEBANK):
        names = _TREEBANK
    if numbered and width == 2:
        raise InputError(f"{name}: its two columns are a number and a word, so it has no tags.")
    word = _chosen(name, task, "text", names, width)
    word = (names.index("FORM") if "FORM" in names else int(numbered)) if word is None else word
    tag = _chosen(name, task, "label", names, width)
    tag = _tag_column(name, task, names, columns, word) if tag is None else tag
    return _Layout(width, numbered, word, tag, _language_prefix(columns[word]))


def _language_prefix(words: Sequence[str]) -> str:
    """WikiANN writes every word with its language, as in `en:mill`."""
    found = _WIKIANN_PREFIX.match(words[0])
    return found[0] if found and len(words) > 1 and all(word.startswith(found[0]) for word in words) else ""


def _chosen(name: str, task: Task, key: str, names: Sequence[str], width: int) -> int | None:
    """The column that the task's `text` or `label` asks for. A name that the file lacks is meant for its tables."""
    column: str | int = getattr(task, key)
    if isinstance(column, str):
        if column.isupper() and column not in names:
            raise InputError(f"{name}: {unknown('column', column, names)}, or give `{key}` as a number from 1.")
        return names.index(column.upper()) if column.upper() in names else None
    if column > width:
        raise InputError(f"{name} has {width} columns, so `{key}` cannot be {column}.")
    return column - 1


def _tag_column(name: str, task: Task, names: Sequence[str], columns: Sequence[Sequence[str]], word: int) -> int:
    candidates = list(range(word + 1, len(columns)))
    if task.type == "tagging" and "UPOS" in names:
        return names.index("UPOS")
    if task.type == "entities" and len(candidates) > 1:
        candidates = [place for place in candidates if _holds_entities(columns[place])]
        if word == 1 and 2 in candidates:  # Universal NER and GermEval put further layers after the main one
            return 2
    if len(candidates) == 1:
        return candidates[0]
    shown = ", ".join(f"{place} has {column[0][:20]!r}" for place, column in enumerate(columns[:15], 1))
    cause = "several columns could hold the tags" if candidates else "no column holds tags such as O and B-PER"
    raise InputError(f"{name}: {cause}. Choose one by its number, as in `label = {word + 2}`: column {shown}.")


def _holds_entities(column: Sequence[str]) -> bool:
    """CoNLL-2003 marks noun phrases in the same way as entities, in the column before them."""
    return _mostly(ENTITY_TAG, column) and not _PHRASES.intersection(column)


def _mostly(pattern: re.Pattern[str], column: Sequence[str]) -> bool:
    """A slip in one line must not change what a column is taken for. It is named when that line is read."""
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in column) > len(column)


def _check_width(name: str, number: int, cells: Sequence[str], width: int) -> None:
    if len(cells) == 1 and width == 2:
        raise InputError(f"{name}, line {number:,}: expected a word and its tag.")
    if len(cells) != width:
        raise InputError(f"{name}, line {number:,}: {len(cells)} columns, where this file's lines must have {width}.")


def _sentence(name: str, block: Block, layout: _Layout) -> Sentence:
    words: list[str] = []
    tags: list[str] = []
    last = -1
    for number, line in block:
        cells = _cells(line)
        # Where the word comes first, it can be a # or a hashtag.
        if _NO_WORD.match(line) or (line.startswith("#") and (layout.numbered or len(cells) != layout.width)):
            continue
        _check_width(name, number, cells, layout.width)
        if layout.numbered:
            if not _WORD_NUMBER.fullmatch(cells[0]):
                raise InputError(f"{name}, line {number:,}: expected the word's number, not {cells[0][:40]!r}.")
            if not cells[0].isdigit():  # `3-4` is a token that the next lines split, and `4.1` an elided word
                continue
            if int(cells[0]) <= last:
                raise InputError(f"{name}, line {number:,}: the numbers start again. Put a blank line before it.")
            last = int(cells[0])
        words.append(cells[layout.word].removeprefix(layout.prefix))
        tags.append("" if cells[layout.tag] == "_" else cells[layout.tag])
    sentence_id = _comment(block, "sent_id")
    return Sentence(sentence_id and sentence_id.split()[0], words, tags)
