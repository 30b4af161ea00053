"""A table of results, apart from any format."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

Row = dict[str, Any]
DIRECTIONS = "↓ lower is better, ↑ higher is better."


@dataclass(frozen=True)
class Cell:
    """text: as shown. value: the unrounded number, by which it sorts. link: the anchor of the records behind it.

    numbers: by name, where the text holds several, such as an interval's ends. coded: the text has language codes.
    """

    text: str
    value: float | None = None
    link: str | None = None
    numbers: Mapping[str, float | None] | None = None
    coded: bool = False


@dataclass(frozen=True)
class Table:
    """data: unrounded rows, for JSON and CSV, under the key `name`. cells: rows as people read them."""

    name: str
    title: str
    headers: Sequence[str]
    cells: Sequence[Sequence[Cell]]
    data: Sequence[Row]
    note: str = ""

    def numeric(self, column: int) -> bool:
        return any(row[column].value is not None for row in self.cells)


Column = tuple[str, Callable[[Row], Cell]]


def tabulate(
    name: str,
    title: str,
    rows: Sequence[Row],
    columns: Sequence[Column],
    note: str = "",
    data: Sequence[Row] | None = None,
) -> Table:
    """Columns that are empty in every row are left out."""
    built = [(header, [show(row) for row in rows]) for header, show in columns]
    built = [(header, cells) for header, cells in built if any(cell.text for cell in cells)]
    cells = list(zip(*(cells for _, cells in built), strict=True))
    return Table(name, title, [header for header, _ in built], cells, rows if data is None else data, note)


def defined(value: float | None) -> float | None:
    """None for NaN, which JSON cannot hold."""
    return None if value is None or not math.isfinite(value) else float(value)


def signed(value: float, digits: int) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def estimated(row: Row, digits: int, key: str = "mean") -> str:
    """For a sentence: `+1.2 (+0.9 to +1.5)`. The ends are `KEY_low` and `KEY_high`, or else `low` and `high`."""
    low, high = (row.get(f"{key}_{end}", row.get(end)) for end in ("low", "high"))
    digits += any(
        end and not round(end, digits) for end in (low, high)
    )  # or it would hide which side of 0 an end is on
    return signed(row[key], digits) + (
        "" if low is None else f" ({signed(low, digits)} to {signed(high or 0, digits)})"
    )


def text(header: str, key: str) -> Column:
    return header, lambda row: Cell("" if row.get(key) is None else str(row[key]))


def languages(header: str, key: str) -> Column:
    """Text in which the site names each language code."""
    _, show = text(header, key)
    return header, lambda row: replace(show(row), coded=True)


def number(header: str, key: str, digits: int = 0, sign: bool = False) -> Column:
    def show(row: Row) -> Cell:
        if (value := row.get(key)) is None:
            return Cell("")
        return Cell(signed(value, digits) if sign else f"{value:,.{digits}f}", value, row.get("records"))

    return header, show


def pvalue(header: str, key: str) -> Column:
    def show(row: Row) -> Cell:
        if (value := row.get(key)) is None:
            return Cell("")
        return Cell("< 0.001" if value < 0.001 else f"{value:.3f}", value)

    return header, show


def interval(digits: int, prefix: str = "", header: str = "95% interval", sign: bool = True) -> Column:
    def show(row: Row) -> Cell:
        low, high = row.get(f"{prefix}low"), row.get(f"{prefix}high")
        if low is None or high is None:
            return Cell("")
        ends = (signed(end, digits) if sign else f"{end:.{digits}f}" for end in (low, high))
        return Cell(" to ".join(ends), low, numbers={"low": low, "high": high})

    return header, show
