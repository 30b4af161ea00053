"""Sentence pairs from line-aligned files, tables, XML and data sets."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from covocab.base.errors import InputError
from covocab.base.files import MAX_LINE_BYTES
from covocab.base.languages import same_language
from covocab.base.tables import TableRow, read_table
from covocab.corpora.datasets import dataset_pairs
from covocab.corpora.download import file_lines
from covocab.corpora.markup import is_xml, xml_pairs
from covocab.corpora.massive import massive_pairs
from covocab.corpora.sides import Side, check_same_segments, read_side
from covocab.corpora.spec import Corpus, File

Pair = tuple[str, str]
_PUBLIC_LINE_BYTES = 10**8
_HEADINGS = {"source", "target", "src", "tgt", "trg", "ref", "reference", "text", "translation", "english"}


def read_pairs(corpus: Corpus) -> Iterator[Pair]:
    """Every pair of a corpus that has files of its own, blank ones included."""
    if corpus.locales:
        return massive_pairs(corpus.locales, corpus.split, corpus.scenarios)
    if corpus.text:
        return ((line, line) for line in map(str.strip, read_side(corpus.text).lines))
    if corpus.dataset:
        return map(_within_limit, dataset_pairs(corpus))
    if corpus.table:
        columns = corpus.columns or corpus.languages
        assert columns
        if is_xml(corpus.table):
            return map(_within_limit, xml_pairs(corpus.table, str(columns[0]), str(columns[1])))
        return _from_table(corpus, corpus.table, *columns)
    assert corpus.source and corpus.target
    files = corpus.source, corpus.target
    if corpus.opus:
        return map(_within_limit, _aligned(*(Side(file.name, file_lines(file, _PUBLIC_LINE_BYTES)) for file in files)))
    return _aligned(*map(read_side, files))


def _from_table(corpus: Corpus, table: File, source: str | int, target: str | int) -> Iterator[Pair]:
    rows = read_table(file_lines(table), table.full_name, (source, target), quoted=corpus.quoted)
    for place, row in enumerate(rows):
        if place == 0 and isinstance(source, int) and _is_header(row, corpus.languages or ()):
            raise InputError(
                f"{table.full_name}, line {row.line}: this is a header, and numbered columns are for a table that has "
                f'none. Name them: source = "{row.cells[source]}", target = "{row.cells[target]}".'
            )
        yield row.cells[source].replace("\n", " "), row.cells[target].replace("\n", " ")


def _is_header(row: TableRow, languages: Sequence[str]) -> bool:
    cells = {cell.lower() for cell in row.cells.values()}
    named = [cell in _HEADINGS or any(same_language(cell[:40], code) for code in languages) for cell in cells]
    return named == [True, True]


def _within_limit(pair: Pair) -> Pair:
    """Nobody can mend a public corpus, so a pair that is too long for a sentence counts as blank."""
    short = 4 * (len(pair[0]) + len(pair[1])) <= MAX_LINE_BYTES
    return pair if short or all(len(line.encode()) <= MAX_LINE_BYTES for line in pair) else ("", "")


def _aligned(source: Side, target: Side) -> Iterator[Pair]:
    check_same_segments(source, target)
    n_source = n_target = 0
    unmatched = shifted = False
    for left, right in zip_longest(source.lines, target.lines):
        n_source += left is not None
        n_target += right is not None
        if left is None or right is None:
            unmatched = unmatched or bool((left or right or "").strip())
        else:
            left, right = left.strip(), right.strip()
            shifted = shifted or bool(left) != bool(right)
            yield left, right
    # Blank lines at the end of one file are harmless, unless an earlier blank line could have shifted the other.
    if unmatched or (shifted and n_source != n_target):
        raise InputError(
            f"{source.name} has {n_source:,} lines but {target.name} has {n_target:,}. "
            "The files must match line for line; look for a missing sentence or a stray blank line."
        )
