"""Translate a user's text with the best model of a finished case."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import safetensors.torch

from covocab.cases import Case
from covocab.corpora.selection import Text
from covocab.errors import InputError
from covocab.records import Record
from covocab.results import WEIGHTS, Slot
from covocab.storage import digest
from covocab.translation.arm import prepare
from covocab.translation.cutting import Cutting
from covocab.translation.device import choose_device, claim
from covocab.translation.model import Transformer
from covocab.translation.search import translate
from covocab.vocabulary.rows import to_rows

MAX_TOKENS = 1000


def translate_lines(slot: Slot, lines: list[str], device_name: str = "auto") -> list[str]:
    """One translation for each line; a blank line stays blank."""
    case, record = slot.case, slot.record(copy=False)
    if not isinstance(case, Case):
        raise InputError(f"{case.suite_name} is not a translation suite.")
    if not isinstance(record, Record) or not (slot.folder / WEIGHTS).exists():
        raise InputError(f"{case.name} has no trained model in {slot.results}. `covocab run` trains it.")
    arm = prepare(case)
    if arm.vocabulary.encoded != record.vocabulary.encoded:
        raise InputError(f"{case.tokenizer.path} no longer cuts the text as it did when {case.name} was trained.")
    with TemporaryDirectory() as folder:
        text = Text(Path(folder, "text"), digest(lines), "the input")
        text.path.write_bytes("".join(f"{line.strip()}\n" for line in lines).encode())
        pieces = Cutting(case).cut(case.tokenizer, text)["extra"]
    lengths = pieces.sentences.lengths
    if lengths.max(initial=0) > MAX_TOKENS:
        raise InputError(
            f"line {lengths.argmax() + 1:,} has {lengths.max():,} tokens; the limit is {MAX_TOKENS:,}. "
            "Put one sentence on each line."
        )
    claim(device := choose_device(device_name))
    model = Transformer(case.recipe, len(arm.rows.names), len(arm.target.names))
    model.load_state_dict(safetensors.torch.load_file(slot.folder / WEIGHTS))
    filled = np.flatnonzero(lengths)
    source = to_rows(pieces, arm.rows.source).take(filled)
    found = translate(model.to(device).eval(), source, case.recipe.beam, arm.target.banned)
    translations = dict(zip(filled.tolist(), map(arm.target.text, found), strict=True))
    return [translations.get(number, "") for number in range(len(lines))]
