"""Rows of a CSV, TSV or JSON Lines table, as spreadsheets and scripts save them."""

import csv
import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from covocab.base.errors import InputError, unknown
from covocab.base.files import LongLine, format_of

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)

_DELIMITERS = "\t;,|"
_HEAD = 30
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_PART_OF_A_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"?|(?:[^"]|"")*+"?')
_AS_JSON_LINES = 'JSON must have one object on each line, as pandas writes with to_json(orient="records", lines=True).'


class TableRow(NamedTuple):
    """cells: the wanted ones, by column. whole: every cell, in the file's order."""

    line: int
    cells: dict[str | int, str]
    whole: Sequence[object]


def read_table(
    lines: Iterator[str],
    name: str,
    columns: Sequence[str | int],
    optional: Sequence[str] = (),
    quoted: bool | None = True,
    lists: bool = False,
) -> Iterator[TableRow]:
    """Stream the rows that are not empty.

    Named columns need a header: the first line that holds all the names, whatever their case. That settles the
    delimiter too, and passes over a title. Numbered columns (from 1) mean that there is no header.
    optional: further names, returned where the table has them.
    quoted: whether quotes around a tab-separated cell are CSV quoting. None reads them as text, unless a
        spreadsheet could have written them, which is an error.
    lists: whether a JSON cell may be a list, which is then returned as Python writes it.
    """
    suffix = format_of(name, TABLE_SUFFIXES)
    try:
        head = list(islice(lines, _HEAD))
    except LongLine as error:
        raise InputError(f"{error} {_AS_JSON_LINES}" if suffix in JSON_SUFFIXES else error) from None
    if not any(line.strip() for line in head):
        raise InputError(f"{name} is empty.")
    if suffix in JSON_SUFFIXES or (suffix is None and is_json_object(head[0])):
        return _json_rows(chain(head, lines), name, columns, optional, lists)
    names = [column for column in columns if isinstance(column, str)]
    places: dict[str | int, int] = {column: column - 1 for column in columns if isinstance(column, int)}
    if names:
        start, delimiter, header = _likeliest_header(head, names)
        for column in chain(names, optional):
            if header.count(_fold(column)) > 1:
                raise InputError(f"{name}, line {start}: two columns are named {column!r}.")
            if _fold(column) in header:
                places[column] = header.index(_fold(column))
            elif column in names:
                raise unknown_column(name, column, header)
        width: int | None = len(header)
    else:
        delimiter = _find_delimiter(head, name) if suffix == ".csv" else "\t"
        start, width = int(head[0].lower().startswith("sep=")), None
    body = chain(head[start:], lines)
    if quoted or delimiter != "\t":
        return _pick(_split_quoted(body, name, start, delimiter), name, places, width)
    rows = ((number, line.split("\t")) for number, line in enumerate(body, start + 1))
    return _pick(rows if quoted is False else _unless_quoted(rows, name, places.values()), name, places, width)


def has_header(head: Sequence[str], names: Sequence[str]) -> bool:
    """Whether one of a file's first lines names all these columns."""
    return bool(head) and set(map(_fold, names)) <= set(_likeliest_header(head[:_HEAD], names)[2])


def is_json_object(line: str) -> bool:
    try:
        return line.startswith('{"') and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def flattened(row: dict[str, Any]) -> dict[str, Any]:
    """Hugging Face keeps parallel text in one column, `translation`, by language. Each language becomes a column."""
    nested = row.get("translation")
    return {key: cell for key, cell in row.items() if cell is not nested} | nested if isinstance(nested, dict) else row


def unknown_column(name: str, column: str, known: Collection[str]) -> InputError:
    message = f"{name}: {unknown('column', column, known)[:500]}"
    if "translation" in known:
        message += ". If `translation` holds both languages, export with to_json(), not to_csv()."
    return InputError(message)


def _fold(name: str) -> str:
    return name.strip().casefold()


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.replace("\r", " ")[:100_000]], delimiter=delimiter, skipinitialspace=True), [])


def _likeliest_header(head: Sequence[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """Its line number, its delimiter and its cells."""
    wanted = {_fold(column) for column in names}
    candidates = [
        (number, delimiter, [_fold(cell) for cell in _cells(line, delimiter)])
        for number, line in enumerate(head, 1)
        for delimiter in _DELIMITERS
    ]
    return max(candidates, key=lambda found: (len(wanted & set(found[2])), len(found[2]) > 1))


def _find_delimiter(head: Sequence[str], name: str) -> str:
    if head[0].lower().startswith("sep=") and len(head[0]) == 5:
        return head[0][4]
    widths = {mark: [len(_cells(line, mark)) for line in head if line.strip()] for mark in _DELIMITERS}
    splitting = {mark: sum(width > 1 for width in found) for mark, found in widths.items()}
    if not any(splitting.values()):
        raise InputError(f"{name}: no commas, semicolons or tabs separate the columns.")
    return max(splitting, key=lambda mark: (splitting[mark], -len(set(widths[mark]))))


def _split_quoted(lines: Iterator[str], name: str, start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    ended = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield start + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{name}, line {start + reader.line_num:,}: unbalanced quotes ({error}).") from None


def _unless_quoted(
    rows: Iterator[tuple[int, list[str]]], name: str, wanted: Collection[int]
) -> Iterator[tuple[int, list[str]]]:
    """Pass the rows on, with their quotes as text, and refuse a file in which they may be CSV quoting.

    A spreadsheet wraps a cell in quotes and doubles those inside. So a wrapped cell is in doubt, unless the file
    also has a quote that no spreadsheet would leave, as in `He said "no".`
    """
    doubtful, are_text = None, False
    for number, cells in rows:
        for place, cell in enumerate(cells):
            if '"' not in cell:
                continue
            cell = cell.strip()
            whole = _QUOTED_CELL.fullmatch(cell)
            if not _PART_OF_A_QUOTED_CELL.fullmatch(cell):
                are_text = True
            elif whole and place in wanted and '""' in cell[1:-1]:
                raise _quotes_in_doubt(name, number)
            elif cell.startswith('"') and (place in wanted or not whole):  # or a tab or a line break inside cut it
                doubtful = doubtful or number
        yield number, cells
    if doubtful and not are_text:
        raise _quotes_in_doubt(name, doubtful)


def _quotes_in_doubt(name: str, number: int) -> InputError:
    return InputError(
        f"{name}, line {number:,}: the quotes may be a spreadsheet's or part of the text. "
        "Set `quoted = true` to remove them, or `quoted = false` to keep them."
    )


def _pick(
    rows: Iterator[tuple[int, list[str]]], name: str, places: dict[str | int, int], width: int | None
) -> Iterator[TableRow]:
    needed = max(places.values()) + 1
    for number, cells in rows:
        if not "".join(cells).strip():
            continue
        width = width or len(cells)
        if len(cells) < needed or "".join(cells[width:]).strip():
            broken = " If a cell in quotes spans lines, set `quoted = true`." * ("".join(cells).count('"') % 2)
            raise InputError(
                f"{name}, line {number:,}: {len(cells)} cells where {max(width, needed)} were expected. "
                f"Look for a note outside the table, or a delimiter inside a cell.{broken}"
            )
        yield TableRow(number, {column: cells[place].strip() for column, place in places.items()}, cells)


def _json_rows(
    lines: Iterator[str], name: str, columns: Sequence[str | int], optional: Sequence[str], lists: bool
) -> Iterator[TableRow]:
    found: set[str] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {number:,}: not a JSON object ({error}). {_AS_JSON_LINES}") from None
        if not isinstance(row, dict):
            raise InputError(f"{name}, line {number:,}: not a JSON object. {_AS_JSON_LINES}")
        values = {_fold(key): value for key, value in flattened(row).items()}
        found.update(values)
        cells: dict[str | int, str] = {}
        for column in chain(columns, (extra for extra in optional if _fold(extra) in values)):
            value = values.get(_fold(str(column)))
            if isinstance(value, dict if lists else dict | list):
                advice = f" {_AS_JSON_LINES}" if number == 1 else ""
                raise InputError(f"{name}, line {number:,}: {column!r} holds several values, not one.{advice}")
            cells[column] = "" if value is None or value != value else str(value).strip()  # NaN is pandas's null
            if re.search("[\ud800-\udfff\0]", cells[column]):
                raise InputError(f"{name}, line {number:,}: {column!r} holds an escape that is not a character.")
        yield TableRow(number, cells, list(values.values()))
    for column in columns:
        if _fold(str(column)) not in found:
            raise unknown_column(name, str(column), found)
