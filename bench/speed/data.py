"""Multi30k in pieces, as our data and as the plain files that peers read: the same tokens and rows for all."""

from pathlib import Path

import sacrebleu

from covocab.transfer.cases import Grid, load_transfer_cases
from covocab.translation.cases import Case, load_cases
from covocab.translation.encoded import encode

SUITE = Path(__file__).with_name("multi30k.toml")


def multi30k() -> Case:
    return load_cases(SUITE)[0]


def topics() -> Grid:
    return load_transfer_cases(SUITE.with_name("encoders.toml"))[0].grid


def write_data(folder: Path) -> None:
    data = encode(multi30k())
    names = {"src": [name.removeprefix("source ") for name in data.rows.names], "tgt": data.target.names}
    for place, (side, pieces) in enumerate(names.items()):
        (folder / f"vocab.{side}").write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")
        for part in ("train", "valid"):
            lines = (" ".join(pieces[row] for row in rows[:-1]) for rows in data.pairs(part)[place].tolist())
            (folder / f"{part}.{side}").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def validation_chrf(translations: list[str]) -> float:
    """translations: pieces with spaces between them."""
    case = multi30k()
    target = encode(case).target
    lines = [
        target.text([target.rows[piece] for piece in line.split() if piece in target.rows]) for line in translations
    ]
    return sacrebleu.corpus_chrf(lines, [list(case.selected("valid").target)]).score
