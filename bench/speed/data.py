"""The timed corpora in pieces, as our data and as the plain files that peers read: the same tokens and rows for all."""

from functools import cache
from pathlib import Path

import sacrebleu

from covocab.experiment.cases import Case
from covocab.experiment.loading import load_cases
from covocab.transfer.cases import Grid, load_transfer_cases
from covocab.translation.encoding import encode


def suite(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.toml")


@cache
def first_case(name: str) -> Case:
    return load_cases(suite(name))[0]


def topics() -> Grid:
    return load_transfer_cases(suite("encoders"))[0].grid


def write_data(name: str, parent: Path) -> Path:
    """Returns a folder of the suite's name, with the vocabularies and the training and validation text."""
    data, folder = encode(first_case(name)), parent / name
    folder.mkdir(exist_ok=True)
    names = {"src": [name.removeprefix("source ") for name in data.rows.names], "tgt": data.target.names}
    for place, (side, pieces) in enumerate(names.items()):
        (folder / f"vocab.{side}").write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")
        for part in ("train", "valid"):
            lines = (" ".join(pieces[row] for row in rows[:-1]) for rows in data.pairs(part)[place].tolist())
            (folder / f"{part}.{side}").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return folder


def validation_chrf(name: str, translations: list[str]) -> float:
    """translations: pieces with spaces between them."""
    case = first_case(name)
    target = encode(case).target
    lines = [
        target.text([target.rows[piece] for piece in line.split() if piece in target.rows]) for line in translations
    ]
    return sacrebleu.corpus_chrf(lines, [list(case.selected("valid").target)]).score
