"""Translate a user's text with the best model of a finished case."""

from typing import Any

import numpy as np
import safetensors.torch

from covocab.base.errors import InputError
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.model.device import choose_device, claim
from covocab.model.search import translate
from covocab.model.transformer import Transformer
from covocab.records.common import Record
from covocab.records.experiment import ExperimentRecord
from covocab.records.folder import CaseFolder
from covocab.translation.encoding import encode
from covocab.vocabulary.rows import to_rows

MAX_TOKENS = 1000


def translate_lines(
    case: Any, record: Record | None, folder: CaseFolder, lines: list[str], device_name: str = "auto"
) -> list[str]:
    """One translation for each line; a blank line stays blank."""
    if not isinstance(case, Case) or not case.suite.target:
        raise InputError(f"{case.suite_name} is not a translation suite.")
    if case.suite.produces_own:
        raise InputError(f"{case.suite_name} shares on the target side, and `translate` does not serve such models.")
    if not isinstance(record, ExperimentRecord) or not folder.weights.exists():
        raise InputError(_why_no_model(case, folder))
    data = encode(case)
    if data.vocabulary.encoded != record.vocabulary.encoded:
        raise InputError(f"{case.tokenizer.path} no longer cuts the text as it did when {case.name} was trained.")
    pieces = Cutting(case).cut_lines(lines)
    lengths = pieces.sentences.lengths
    if lengths.max(initial=0) > MAX_TOKENS:
        raise InputError(
            f"line {lengths.argmax() + 1:,} has {lengths.max():,} tokens; the limit is {MAX_TOKENS:,}. "
            "Put one sentence on each line."
        )
    claim(device := choose_device(device_name))
    model = Transformer(recipe := case.child_recipe or case.recipe, len(data.rows.names), len(data.target.names))
    try:
        model.load_state_dict(safetensors.torch.load_file(folder.weights))
    except safetensors.SafetensorError:
        raise InputError(f"{folder.weights} is damaged. Delete the record of {case.name} to train it again.") from None
    filled = np.flatnonzero(lengths)
    source = to_rows(pieces, data.rows.of[case.suite.source]).take(filled)
    found = translate(model.to(device).eval(), source, recipe.beam, data.target.banned)
    translations = dict(zip(filled.tolist(), map(data.target.text, found), strict=True))
    return [translations.get(number, "") for number in range(len(lines))]


def _why_no_model(case: Case, folder: CaseFolder) -> str:
    """Raises CaseError where the user's code fails."""
    message = f"{case.name} has no trained model in {folder.results}. `covocab run` trains it."
    if not case.python_files:
        return message
    Cutting(case).under_regime()
    return (
        f"{message} If it has been trained, then {' or '.join(map(str, case.python_files))} now gives another "
        "output: it or something that it reads was changed, or it is not deterministic."
    )
