"""Read a user's table of scores and predictors."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.base.ragged import Floats
from covocab.base.tables import Row, read_table
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.grouping import group

MAX_ROWS, MAX_LANGUAGES, MAX_COLUMNS = 200_000, 300, 40
NEVER_POOLED = ("model", "task", "tokenizer")
_REPEATS = ("seed", "run")
_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_SWAP = str.maketrans(".,", ",.")


def read_measurements(
    path: Path, columns: Sequence[str], by: Sequence[str] = (), average: bool = False, centre: bool = False
) -> list[Measurements]:
    """One set for each value of the columns in `by` and `NEVER_POOLED`.

    average: take the mean of a pair's rows even though no `seed` or `run` column explains them.
    centre: subtract each pair's mean over the sets, and return them as one.
    """
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{len(columns)} columns are asked for; the limit is {MAX_COLUMNS}.")
    taken = {name.casefold() for name in (*columns, *by)}
    optional = [name for name in ("source", "target", *NEVER_POOLED, *_REPEATS) if name not in taken]
    rows = list(islice(read_table(read_lines(path, limit=10**6), str(path), [*columns, *by], optional), MAX_ROWS + 1))
    if not 0 < len(rows) <= MAX_ROWS:
        raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows." if rows else f"{path} has no rows.")
    values = _numbers(path, rows, columns)
    present = {key for _, cells in rows for key in cells}
    splitting = [name for name in (*by, *NEVER_POOLED) if name in present and (name in by or name in optional)]
    groups = group(range(len(rows)), lambda i: ", ".join(rows[i][1].get(name, "") for name in splitting))
    if not {"source", "target"} <= present & set(optional):
        if centre or present & set(_REPEATS) & set(optional):
            raise InputError(
                f"{path}: rows are matched up by `source` and `target`, to centre them or to average their seeds, "
                "and the table lacks those columns."
            )
        return [Measurements(name, dict(zip(columns, values[own].T, strict=True))) for name, own in groups.items()]
    average = average or bool(present & set(_REPEATS))
    sets = [_by_pair(path, name, [rows[i] for i in own], values[own], columns, average) for name, own in groups.items()]
    return [_centred(path, sets)] if centre else sets


def _by_pair(
    path: Path, name: str, rows: Sequence[Row], values: Floats, columns: Sequence[str], average: bool
) -> Measurements:
    for line, cells in rows:
        if not (cells.get("source") and cells.get("target")):
            raise InputError(f"{path}, line {line}: the source or the target is empty. Is it a total or a note?")
    pairs = group(range(len(rows)), lambda i: (_language(rows[i][1]["source"]), _language(rows[i][1]["target"])))
    if len({language for pair in pairs for language in pair}) > MAX_LANGUAGES:
        raise InputError(f"{path} has more than the limit of {MAX_LANGUAGES} languages.")
    kept = {pair: own for pair, own in sorted(pairs.items()) if pair[0] != pair[1]}
    means = values[[own[0] for own in kept.values()]]
    for place, (pair, own) in enumerate(kept.items()):
        if len(own) > 1:
            if not average and len({values[i].tobytes() for i in own}) > 1:
                raise InputError(
                    f"{path}, lines {rows[own[0]][0]} and {rows[own[-1]][0]}: the pair {pair[0]} to {pair[1]} "
                    "is repeated with other values. If the rows are seeds, pass --average; "
                    "if they are models or tasks, --by COLUMN."
                )
            means[place] = _mean(values[own])
    notes = [f"{len(pairs) - len(kept)} pairs of a language with itself are left out."] * (len(kept) < len(pairs))
    notes += ["The rows of a repeated pair are averaged."] * any(len(own) > 1 for own in kept.values())
    return Measurements(
        name, dict(zip(columns, means.T, strict=True)), [s for s, _ in kept], [t for _, t in kept], notes
    )


def _language(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().rstrip(".")


def _mean(rows: Floats) -> Floats:
    """Over the values that are there, rounded so that float noise cannot break a tie."""
    with np.errstate(invalid="ignore"):
        means = np.nansum(rows, 0) / np.isfinite(rows).sum(0)
    return np.array([float(f"{mean:.12g}") for mean in means])


def _centred(path: Path, sets: Sequence[Measurements]) -> Measurements:
    if len(sets) < 2:
        raise InputError(f"{path}: --centre compares several tokenizers or models; name their column with --by.")
    pairs = [pair for one in sets for pair in zip(one.sources or (), one.targets or (), strict=True)]
    values = np.concatenate([np.column_stack(list(one.columns.values())) for one in sets])
    scale = np.nanmax(np.abs(values), 0, initial=1e-300)
    for own in group(range(len(pairs)), pairs.__getitem__).values():
        values[own] -= _mean(values[own])
    unit = 10 ** np.ceil(np.log10(scale))
    columns = dict(zip(sets[0].columns, ((values / unit).round(9) * unit).T, strict=True))
    note = (
        f"Each pair's mean over {len(sets)} sets is subtracted: this asks which set suits a pair, not what transfers."
    )
    return Measurements("centred", columns, [s for s, _ in pairs], [t for _, t in pairs], [note])


def _numbers(path: Path, rows: Sequence[Row], columns: Sequence[str]) -> Floats:
    """(rows, columns). The whole table decides whether a comma is the decimal mark."""
    cells = [(line, column, _tidy(row[column])) for line, row in rows for column in columns]
    readings = [(_read(text), _read(text.translate(_SWAP))) for _, _, text in cells]

    def first(wanted: tuple[bool, bool]) -> tuple[int, str, str] | None:
        found = (
            cell
            for cell, both in zip(cells, readings, strict=True)
            if (both[0] is not None, both[1] is not None) == wanted
        )
        return next(found, None)

    if bad := first((False, False)):
        raise InputError(f"{path}, line {bad[0]}: {bad[2][:40]!r} in column {bad[1]!r} is not a finite number.")
    point, comma = first((True, False)), first((False, True))
    if point and comma:
        raise InputError(
            f"{path}: line {point[0]} has a decimal point ({point[2]}) "
            f"and line {comma[0]} a decimal comma ({comma[2]})."
        )
    if not point and not comma and (unsure := next((cell for cell in cells if "," in cell[2]), None)):
        raise InputError(
            f"{path}, line {unsure[0]}: the comma in {unsure[2]!r} may mark decimals or thousands. "
            "Write the numbers with a decimal point and no thousands mark."
        )
    return np.array([both[bool(comma)] for both in readings], dtype=float).reshape(len(rows), len(columns))


def _tidy(cell: str) -> str:
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b|%)", "", cell.casefold().replace("−", "-"))
    return _TRUTH.get(text, text)


def _read(text: str) -> float | None:
    """The value with a decimal point; NaN where it is missing, and None where it cannot be read that way."""
    if text in _MISSING:
        return math.nan
    digits = text.removesuffix("%")
    if not (_PLAIN.fullmatch(digits) or _GROUPED.fullmatch(digits)):
        return None
    value = float(digits.replace(",", ""))
    return (value / 100 if digits != text else value) if math.isfinite(value) else None
