"""The cells of a user's table as numbers, however its spreadsheet spells them."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from covocab.base.errors import InputError
from covocab.base.ragged import Floats
from covocab.base.tables import TableRow

_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_WHOLE = re.compile(r"[+-]?[1-9]\d*")
_SWAP = str.maketrans(".,", ",.")


class _Cell(NamedTuple):
    """point, comma: its value if that is the decimal mark. NaN where it is missing, None where it cannot be so read."""

    line: int
    text: str
    point: float | None
    comma: float | None


def read_numbers(path: Path, rows: Sequence[TableRow], columns: Sequence[str]) -> Floats:
    """(rows, columns), with NaN where a value is missing. The whole table decides which is the decimal mark."""
    table = [[_cell(row.line, row.cells[column]) for row in rows] for column in columns]
    for column, cells in zip(columns, table, strict=True):
        if bad := _first(cell for cell in cells if cell.point is None and cell.comma is None):
            raise InputError(f"{path}, line {bad.line}: {bad.text[:40]!r} in column {column!r} is not a finite number.")
        _check_one_unit(path, column, cells)
    mark = _decimal_mark(path, [cell for cells in table for cell in cells])
    for cells in table:
        _check_no_thousands(path, cells, mark)
    return np.column_stack([np.array([c.comma if mark == "," else c.point for c in cells], float) for cells in table])


def _first(cells: Iterable[_Cell]) -> _Cell | None:
    return next(iter(cells), None)


def _cell(line: int, written: str) -> _Cell:
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b|%)", "", written.casefold().replace("−", "-"))
    text = _TRUTH.get(text, text)
    return _Cell(line, text, _value(text), _value(text.translate(_SWAP)))


def _value(text: str) -> float | None:
    if text in _MISSING:
        return math.nan
    digits = text.removesuffix("%")
    if not (_PLAIN.fullmatch(digits) or _GROUPED.fullmatch(digits)):
        return None
    value = float(digits.replace(",", ""))
    return (value / 100 if digits != text else value) if math.isfinite(value) else None


def _check_one_unit(path: Path, column: str, cells: Sequence[_Cell]) -> None:
    percent = _first(cell for cell in cells if cell.text.endswith("%"))
    bare = _first(cell for cell in cells if "%" not in cell.text and re.search("[1-9]", cell.text))
    if percent and bare:
        raise InputError(
            f"{path}: column {column!r} has {percent.text} in line {percent.line} but {bare.text} in line {bare.line}, "
            "which may be a percentage or a fraction. Write all its numbers with % or all without."
        )


def _decimal_mark(path: Path, cells: Sequence[_Cell]) -> str | None:
    """None if no cell shows it: 1.200 and 1,200 can each be read both ways."""
    point, comma = _first(c for c in cells if c.comma is None), _first(c for c in cells if c.point is None)
    if point and comma:
        raise InputError(
            f"{path}: line {point.line} has a decimal point ({point.text}) "
            f"and line {comma.line} a decimal comma ({comma.text})."
        )
    if not point and not comma and (unsure := _first(cell for cell in cells if "," in cell.text)):
        raise _in_doubt(path, unsure)
    return "." if point else "," if comma else None


def _check_no_thousands(path: Path, cells: Sequence[_Cell], mark: str | None) -> None:
    """Refuse a column such as 1.200, 900, 15.000, in which the decimal mark looks like one for thousands.

    What writes 900 with no decimals does not write 15.000 with three, whatever the table's other columns show.
    """
    marked = [cell for cell in cells if (mark or ".") in cell.text]
    all_grouped = all(cell.point is not None and cell.comma is not None for cell in marked)
    unsure = _first(cell for cell in marked if mark is None or cell.text.endswith("0"))
    if unsure and all_grouped and any(_WHOLE.fullmatch(cell.text) for cell in cells):
        raise _in_doubt(path, unsure)


def _in_doubt(path: Path, cell: _Cell) -> InputError:
    return InputError(
        f"{path}, line {cell.line}: the {'comma' if ',' in cell.text else 'point'} in {cell.text!r} may mark decimals "
        "or thousands. Write the numbers with no thousands mark, and any decimals as in 1.2 or 900.0."
    )
