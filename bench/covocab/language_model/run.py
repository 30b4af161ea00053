"""Run one language model's case from its encoded text to its record."""

import time

import safetensors.torch

from covocab.base.interruption import Stop
from covocab.base.storage import write_atomically
from covocab.experiment.cases import Case
from covocab.experiment.facts import record_fields, training_facts
from covocab.experiment.held_out import Predicted, references_of
from covocab.experiment.texts import Role
from covocab.language_model.encoding import Encoded, encode
from covocab.model.checkpoints import train
from covocab.model.device import choose_device, claim, describe
from covocab.model.language_model import LanguageModel
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.records.experiment import ExperimentRecord
from covocab.records.folder import CaseFolder
from covocab.records.metrics import Blocks, block_scores, in_blocks
from covocab.vocabulary.rows import owner


def train_and_score(case: Case, folder: CaseFolder, device_name: str, stop: Stop) -> ExperimentRecord:
    claim(device := choose_device(device_name))
    data = encode(case)
    valid, test = _held_out(case, data, "valid"), _held_out(case, data, "test")
    model = LanguageModel(case.recipe, data.own_rows)
    model.initialise(case.seed, list(map(owner, range(len(data.own_rows)))), data.rows.names)
    training = Training(model.to(device), *data.pairs("train"), case.seed)
    judge = valid.others() if case.suite.zero_shot else valid
    train(training, judge, folder, data.vocabulary.encoded, stop)

    start, best = time.perf_counter(), training.best["bpc"]
    validation, blocks = _blocks(valid, best), _blocks(test, best)
    if judge is valid:
        valid.check_learnt(sum(bits for bits, _ in validation["bpc"]), len(data.rows.names))
    write_atomically(folder.weights, safetensors.torch.save(best.state_dict()))
    fields = {"scores": block_scores(blocks), "validation": block_scores(validation), "blocks": blocks}
    facts = training_facts(training, "bpc", time.perf_counter() - start)
    rest = {"signatures": {}, "training": facts, "machine": describe(device, case.recipe.precision)}
    return ExperimentRecord.model_validate(record_fields(case, data) | fields | rest).public()


def _held_out(case: Case, data: Encoded, role: Role) -> Predicted:
    return Predicted(*data.pairs(role), references_of(case, role), case.selected(role).pairs, data.spelling(role))


def _blocks(text: Predicted, model: Transformer) -> Blocks:
    return {"bpc": in_blocks(text.references.bpc_counts(text.bits(model))[: text.own])} if text.own else {}
