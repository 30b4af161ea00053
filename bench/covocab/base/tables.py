"""Rows of a CSV, TSV or JSON Lines table, as spreadsheets and scripts save them."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from covocab.base.errors import InputError, unknown

Row = tuple[int, dict[str | int, str]]
"""A line number, and the row's cells by column."""

_DELIMITERS = "\t;,|"
_HEAD = 30
_SPREADSHEET_CELL = re.compile(r'"[^"]*(""[^"]*)+"')


def read_table(
    lines: Iterator[str],
    name: str,
    columns: Sequence[str | int],
    optional: Sequence[str] = (),
    quoted: bool | None = True,
    lists: bool = False,
) -> Iterator[Row]:
    """Stream the wanted cells of each row that is not empty.

    Named columns need a header: the first line that holds all the names, whatever their case. That settles the
    delimiter too, and passes over a title. Numbered columns (from 1) mean that there is no header.
    optional: further names, returned where the table has them.
    quoted: whether quotes around a tab-separated cell are CSV quoting. None reads them as text, unless they
        look like a spreadsheet's, which is an error.
    lists: whether a JSON cell may be a list, which is then returned as Python writes it.
    """
    head = list(islice(lines, _HEAD))
    if not any(line.strip() for line in head):
        raise InputError(f"{name} is empty.")
    suffixes = [suffix.lower() for suffix in Path(name).suffixes]
    if {".jsonl", ".ndjson", ".json"} & set(suffixes):
        return _json_rows(chain(head, lines), name, columns, optional, lists)
    names = [column for column in columns if isinstance(column, str)]
    places: dict[str | int, int] = {column: column - 1 for column in columns if isinstance(column, int)}
    if names:
        start, delimiter, header = _find_header(head, name, names)
        for column in chain(names, optional):
            if header.count(_fold(column)) > 1:
                raise InputError(f"{name}, line {start}: two columns are named {column!r}.")
            if _fold(column) in header:
                places[column] = header.index(_fold(column))
        width: int | None = len(header)
    else:
        delimiter = _find_delimiter(head, name) if ".csv" in suffixes else "\t"
        start, width = int(head[0].lower().startswith("sep=")), None
    rows = _split(chain(head[start:], lines), name, start, delimiter, quoted if delimiter == "\t" else True)
    return _pick(rows, name, places, width)


def _fold(name: str) -> str:
    return name.strip().casefold()


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.replace("\r", " ")[:100_000]], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(head: Sequence[str], name: str, names: Sequence[str]) -> tuple[int, str, list[str]]:
    wanted = {_fold(column) for column in names}
    candidates = [
        (number, delimiter, [_fold(cell) for cell in _cells(line, delimiter)])
        for number, line in enumerate(head, 1)
        for delimiter in _DELIMITERS
    ]
    best = max(candidates, key=lambda found: (len(wanted & set(found[2])), len(found[2]) > 1))
    for column in names:
        if _fold(column) not in best[2]:
            raise InputError(f"{name}: {unknown('column', column, best[2])}")
    return best


def _find_delimiter(head: Sequence[str], name: str) -> str:
    if head[0].lower().startswith("sep=") and len(head[0]) == 5:
        return head[0][4]
    widths = {mark: [len(_cells(line, mark)) for line in head if line.strip()] for mark in _DELIMITERS}
    splitting = {mark: sum(width > 1 for width in found) for mark, found in widths.items()}
    if not any(splitting.values()):
        raise InputError(f"{name}: no commas, semicolons or tabs separate the columns.")
    return max(splitting, key=lambda mark: (splitting[mark], -len(set(widths[mark]))))


def _split(
    lines: Iterator[str], name: str, start: int, delimiter: str, quoted: bool | None
) -> Iterator[tuple[int, list[str]]]:
    if quoted:
        ended = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
        reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield start + reader.line_num, cells
        except csv.Error as error:
            raise InputError(f"{name}, line {start + reader.line_num:,}: unbalanced quotes ({error}).") from None
        return
    for number, line in enumerate(lines, start + 1):
        cells = line.split(delimiter)
        if quoted is None and '"' in line:
            all_quoted = number == start + 1 and all(cell.startswith('"') and cell.endswith('"') for cell in cells)
            if all_quoted or any(_SPREADSHEET_CELL.fullmatch(cell) for cell in cells):
                raise InputError(
                    f"{name}, line {number:,}: the quotes may be a spreadsheet's or part of the text. "
                    "Set `quoted = true` to remove them, or `quoted = false` to keep them."
                )
        yield number, cells


def _pick(
    rows: Iterator[tuple[int, list[str]]], name: str, places: dict[str | int, int], width: int | None
) -> Iterator[Row]:
    needed = max(places.values()) + 1
    for number, cells in rows:
        if not "".join(cells).strip():
            continue
        width = width or len(cells)
        if len(cells) < needed or "".join(cells[width:]).strip():
            raise InputError(
                f"{name}, line {number:,}: {len(cells)} cells where {max(width, needed)} were expected. "
                "Look for a note outside the table, or a delimiter inside a cell."
            )
        yield number, {column: cells[place].strip() for column, place in places.items()}


def _json_rows(
    lines: Iterator[str], name: str, columns: Sequence[str | int], optional: Sequence[str], lists: bool
) -> Iterator[Row]:
    found: set[str] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {number:,}: not one JSON object on a line ({error}).") from None
        if not isinstance(row, dict):
            raise InputError(f"{name}, line {number:,}: expected one JSON object on each line.")
        values = {_fold(key): value for key, value in row.items()}
        found.update(values)
        cells: dict[str | int, str] = {}
        for column in chain(columns, (extra for extra in optional if _fold(extra) in values)):
            value = values.get(_fold(str(column)))
            if isinstance(value, dict if lists else dict | list):
                raise InputError(f"{name}, line {number:,}: {column!r} holds a nested value, not text or a number.")
            cells[column] = "" if value is None else str(value).strip()
            if re.search("[\ud800-\udfff\0]", cells[column]):
                raise InputError(f"{name}, line {number:,}: {column!r} holds an escape that is not a character.")
        yield number, cells
    for column in columns:
        if _fold(str(column)) not in found:
            raise InputError(f"{name}: {unknown('column', str(column), found)}")
