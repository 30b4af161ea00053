"""Run one case from its arm to its record. Needs no pytest."""

import datetime
import json
import math
import time
from itertools import chain

import safetensors.torch
import torch

from covocab.cases import Case
from covocab.errors import CaseError
from covocab.interruption import Stop
from covocab.metrics import score
from covocab.records import FORMAT, Record, TrainingFacts
from covocab.results import SENTENCES, TRANSLATIONS, WEIGHTS, Slot
from covocab.storage import write_atomically
from covocab.translation.arm import Arm, prepare
from covocab.translation.checkpoints import train
from covocab.translation.cutting import Cutting
from covocab.translation.device import claim, describe
from covocab.translation.evaluation import Evaluation, HeldOut
from covocab.translation.model import Transformer
from covocab.translation.scoring import References
from covocab.translation.training import Training


def train_and_score(case: Case, slot: Slot, device: torch.device, stop: Stop) -> Record:
    claim(device)
    arm = prepare(case)
    valid, test = held_out(case, arm, "valid"), held_out(case, arm, "test")
    model = Transformer(case.recipe, len(arm.rows.names), len(arm.target.names))
    model.initialise(case.seed, arm.rows.names, arm.target.names)
    training = Training(model.to(device), *arm.pairs("train"), case.seed)
    train(training, valid.validate, slot, arm.vocabulary.encoded, stop)

    start = time.perf_counter()
    validation = valid.evaluate(training.best)
    guessing = math.log2(len(arm.target.names)) * len(valid.target.ids)
    if sum(bits for bits, _ in validation.blocks.bpc) > 2 * guessing:
        raise CaseError("training diverged: the best model is far worse than guessing. Lower the learning rate.")
    evaluation = test.evaluate(training.best)
    write_atomically(slot.folder / WEIGHTS, safetensors.torch.save(training.best.state_dict()))
    write_atomically(slot.folder / TRANSLATIONS, "".join(f"{line}\n" for line in evaluation.translations))
    write_atomically(slot.folder / SENTENCES, json.dumps(_sentences(case, evaluation)))
    return Record.model_validate(
        case.labels()
        | {
            "format": FORMAT,
            "kind": "translation",
            "id": case.id,
            "definition": case.definition,
            "vocabulary": arm.vocabulary,
            "predictors": arm.predictors,
            "scores": evaluation.scores,
            "validation": validation.scores,
            "signatures": test.references.signatures,
            "blocks": evaluation.blocks,
            "training": _training_facts(training, time.perf_counter() - start),
            "machine": describe(device),
            "date": datetime.date.today(),
        }
    )


def held_out(case: Case, arm: Arm, name: str) -> HeldOut:
    sets = Cutting(case).sets
    lines = list(chain.from_iterable(sets[part].target for part in (name, f"auxiliary_{name}") if part in sets))
    return HeldOut(*arm.pairs(name), References(lines, case.suite.target), arm.target)


def _training_facts(training: Training, score_seconds: float) -> TrainingFacts:
    history = training.history
    thinned = history.curve[:: -math.ceil(len(history.curve) / 60)][::-1]
    return TrainingFacts(
        parameters=sum(parameter.numel() for parameter in training.model.parameters()),
        updates=history.update,
        best_update=history.best_update,
        skipped=int(training.skipped),
        target_tokens=history.target_tokens,
        curve=[(update, round(bpc, 4)) for update, bpc in thinned],
        train_seconds=round(history.seconds, 2),
        score_seconds=round(score_seconds, 2),
    )


def _sentences(case: Case, evaluation: Evaluation) -> dict[str, object]:
    """Each test sentence's scores, for a local site. A joint case adds its shared tokens, and the text if allowed."""
    counts = evaluation.counts
    content: dict[str, object] = {"chrf": score("chrf", counts["chrf"]).tolist(), "bits": counts["bpc"].tolist()}
    if case.regime.regime.name == "joint":
        cutting = Cutting(case)
        sentences, known = cutting.sources["test"].tolist(), cutting.sources["auxiliary"].counts
        content["shared"] = [[piece in known for piece in sentence] for sentence in sentences]
        if case.suite.test.may_show:
            content |= {"pieces": sentences, "references": list(cutting.sets["test"].target)}
    return content
