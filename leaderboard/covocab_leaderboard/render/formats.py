"""Tables as terminal text, JSON and CSV. Names and tokens stay text in each."""

import csv
import io
import json
import shutil
import sys
from collections.abc import Sequence
from typing import Any

from covocab_leaderboard.render.table import Table


def printable(text: str) -> str:
    """Spell out control characters, so that none can act on a terminal or break a row."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def as_data(tables: Sequence[Table], always: Sequence[str] = ()) -> dict[str, Any]:
    data: dict[str, Any] = {name: [] for name in always}
    for table in tables:
        data.setdefault(table.name, []).extend(table.data)
    return data


def as_json(data: object) -> str:
    return json.dumps(data, indent=1, allow_nan=False) + "\n"


def as_csv(tables: Sequence[Table]) -> str:
    """One table of unrounded values. With several, the column `table` says which a row is from."""
    rows = [({"table": table.name} if len(tables) > 1 else {}) | row for table in tables for row in table.data]
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return stream.getvalue()


def shown_as_csv(table: Table) -> list[str]:
    """The header and a line for each row, with the columns that people see and their numbers unrounded."""
    columns: dict[str, list[object]] = {}
    for place, (header, cells) in enumerate(zip(table.headers, zip(*table.cells, strict=True), strict=True)):
        name = f"{table.headers[place - 1]}, {header}" if table.headers.count(header) > 1 else header
        for part in (parts := dict.fromkeys(part for cell in cells for part in cell.numbers or ())):
            columns[f"{name}: {part}"] = [(cell.numbers or {}).get(part) for cell in cells]
        if not parts:
            columns[name] = [cell.text if cell.value is None else cell.value for cell in cells]
    stream = io.StringIO()
    rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(stream, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return stream.getvalue().splitlines()


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    value = " ".join(map(str, value)) if isinstance(value, list) else value
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)


def as_text(tables: Sequence[Table]) -> str:
    """Aligned columns. No cell is cut or wrapped; a note is given once, under the last table that has it."""
    import textwrap

    from rich.cells import cell_len

    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 120
    lines = []
    for table, following in zip(tables, [*tables[1:], None], strict=False):
        rows = [list(map(printable, table.headers)), *([printable(cell.text) for cell in row] for row in table.cells)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        right = [table.numeric(column) for column in range(len(widths))]
        rows.insert(1, ["-" * size for size in widths])
        lines.append(printable(table.title))
        for row in rows:
            gaps = (" " * (size - cell_len(cell)) for size, cell in zip(widths, row, strict=True))
            cells = (gap + cell if flush else cell + gap for gap, cell, flush in zip(gaps, row, right, strict=True))
            lines.append("  ".join(cells).rstrip())
        if following is None or following.note != table.note:
            lines += textwrap.wrap(printable(table.note), width)
        lines.append("")
    return "\n".join(lines)
