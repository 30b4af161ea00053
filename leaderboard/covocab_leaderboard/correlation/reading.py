"""Read a user's table of scores and predictors."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.base.languages import canonical
from covocab.base.ragged import Floats
from covocab.base.tables import TableRow, read_table
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.numbers import read_numbers
from covocab_leaderboard.grouping import group

MAX_ROWS, MAX_LANGUAGES, MAX_COLUMNS = 200_000, 300, 40
NEVER_POOLED = ("model", "task", "tokenizer")
_SIDES = ("source", "target")
_REPEATS = ("seed", "run")
_SUMMARY = re.compile(
    r"((grand|sub|macro|micro|row|column)[ -]?)?"
    r"(totale?s?|sum|summe|gesamt|average|avg|mean|median|mittelwert|moyenne|overall|all|std|stdev)( \(.*\))?[.:]?",
    re.IGNORECASE,
)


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
    values = read_numbers(path, rows, columns)
    _check_no_summary(path, rows, values)
    present = {key for row in rows for key in row.cells}
    splitting = [name for name in (*by, *NEVER_POOLED) if name in present and (name in by or name in optional)]
    groups = group(range(len(rows)), lambda i: ", ".join(rows[i].cells.get(name, "") for name in splitting))
    if not {"source", "target"} <= present & set(optional):
        if centre or present & set(_REPEATS) & set(optional):
            raise InputError(
                f"{path}: rows are matched up by `source` and `target`, to centre them or to average their seeds, "
                "and the table lacks those columns."
            )
        return [Measurements(name, dict(zip(columns, values[own].T, strict=True))) for name, own in groups.items()]
    average = average or bool(present & set(_REPEATS))
    rows = _with_one_spelling(path, rows)
    sets = [_by_pair(path, name, [rows[i] for i in own], values[own], columns, average) for name, own in groups.items()]
    return [_centred(path, sets)] if centre else sets


def _check_no_summary(path: Path, rows: Sequence[TableRow], values: Floats) -> None:
    """Refuse a row that sums up others. It is known by its label, in any column, or by its values."""
    labels = Counter((place, str(cell).strip()) for row in rows for place, cell in enumerate(row.whole))
    suspects = {label for label in labels if _SUMMARY.fullmatch(label[1])}
    for row in rows if suspects else ():
        for place, text in suspects.intersection(enumerate(str(cell).strip() for cell in row.whole)):
            # In a column such as `pooling`, many rows have "mean", and it is a value like any other.
            if labels[place, text] == 1 or "total" in text.lower() or text in map(row.cells.get, _SIDES):
                raise InputError(
                    f"{path}, line {row.line}: the row {text[:40]!r} seems to sum up others. "
                    "Delete it or, if it is a measurement, rename it."
                )
    last, above = values[-1], values[:-1]
    filled = np.isfinite(last) & (last != 0)
    if len(above) > 3 and filled.sum() > 1 and np.allclose(np.nansum(above, 0)[filled], last[filled], 1e-3, 0):
        raise InputError(
            f"{path}, line {rows[-1].line}: the last row is the sum of those above. "
            "Delete it or, if it is a measurement, move it up."
        )


def _with_one_spelling(path: Path, rows: Sequence[TableRow]) -> list[TableRow]:
    """Each language under the shortest of the spellings that the table has for it."""
    for row in rows:
        if not all(map(row.cells.get, _SIDES)):
            raise InputError(f"{path}, line {row.line}: the source or the target is empty. Is it a total or a note?")
    written = {row.cells[side] for row in rows for side in _SIDES}
    tidy = {cell: unicodedata.normalize("NFKC", cell).casefold().rstrip(".") for cell in written}
    shortest: dict[str, str] = {}
    for code in sorted(set(tidy.values()), key=lambda code: (len(code), code)):
        shortest.setdefault(canonical(code), code)
        if len(shortest) > MAX_LANGUAGES:
            raise InputError(f"{path} has more than the limit of {MAX_LANGUAGES} languages.")
    spelt = {cell: shortest[canonical(code)] for cell, code in tidy.items()}
    return [row._replace(cells=row.cells | {side: spelt[row.cells[side]] for side in _SIDES}) for row in rows]


def _by_pair(
    path: Path, name: str, rows: Sequence[TableRow], values: Floats, columns: Sequence[str], average: bool
) -> Measurements:
    pairs = group(range(len(rows)), lambda i: (rows[i].cells["source"], rows[i].cells["target"]))
    kept = {pair: own for pair, own in sorted(pairs.items()) if pair[0] != pair[1]}
    means = values[[own[0] for own in kept.values()]]
    for place, (pair, own) in enumerate(kept.items()):
        if len(own) > 1:
            if not average and len({values[i].tobytes() for i in own}) > 1:
                raise InputError(
                    f"{path}, lines {rows[own[0]].line} and {rows[own[-1]].line}: the pair {pair[0]} to {pair[1]} "
                    "is repeated with other values. If the rows are seeds, pass --average; "
                    "if they are models or tasks, --by COLUMN."
                )
            means[place] = _mean(values[own])
    notes = [f"{len(pairs) - len(kept)} pairs of a language with itself are left out."] * (len(kept) < len(pairs))
    notes += ["The rows of a repeated pair are averaged."] * any(len(own) > 1 for own in kept.values())
    return Measurements(
        name, dict(zip(columns, means.T, strict=True)), [s for s, _ in kept], [t for _, t in kept], notes
    )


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
