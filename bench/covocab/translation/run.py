"""Run one case from its encoded text to its record. Needs no pytest."""

import json
import math
import time

import safetensors.torch

from covocab.base.errors import CaseError
from covocab.base.interruption import Stop
from covocab.base.storage import write_atomically
from covocab.model.checkpoints import train
from covocab.model.device import choose_device, claim, describe
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.records.folder import CaseFolder
from covocab.records.metrics import METRICS
from covocab.records.references import References
from covocab.records.translation import TrainingFacts, TranslationRecord
from covocab.translation.cases import Case
from covocab.translation.cutting import Cutting
from covocab.translation.encoded import Encoded, encode, record_fields
from covocab.translation.evaluation import Evaluation, HeldOut, corpus_chrf
from covocab.translation.texts import Role


def train_and_score(case: Case, folder: CaseFolder, device_name: str, stop: Stop) -> TranslationRecord:
    claim(device := choose_device(device_name))
    data = encode(case)
    valid, test = held_out(case, data, "valid"), held_out(case, data, "test")
    model = Transformer(case.recipe, len(data.rows.names), len(data.target.names))
    model.initialise(case.seed, data.rows.names, data.target.names)
    training = Training(model.to(device), *data.pairs("train"), case.seed, data.stages)
    train(training, valid, folder, data.vocabulary.encoded, stop)

    start = time.perf_counter()
    translations = {measure: valid.translations(training.best[measure]) for measure in training.translators}
    chosen = max(translations, key=lambda measure: corpus_chrf(valid.references, translations[measure]))
    likeliest, translator = training.best["bpc"], training.best[chosen]
    validation = valid.evaluate(likeliest, translations[chosen])
    guessing = math.log2(len(data.target.names)) * valid.target.offsets[valid.own]
    if sum(bits for bits, _ in validation.blocks["bpc"]) > 2 * guessing:
        raise CaseError("training diverged: the best model is far worse than guessing. Lower the learning rate.")
    evaluation = test.evaluate(likeliest, test.translations(translator))
    write_atomically(folder.weights, safetensors.torch.save(translator.state_dict()))
    write_atomically(folder.translations, "".join(f"{line}\n" for line in evaluation.translations))
    write_atomically(folder.sentences, json.dumps(_sentences(case, evaluation)))
    return TranslationRecord.model_validate(
        record_fields(case, data)
        | {
            "scores": evaluation.scores,
            "validation": validation.scores,
            "signatures": test.references.signatures,
            "blocks": evaluation.blocks,
            "training": _training_facts(training, chosen, time.perf_counter() - start),
            "machine": describe(device, case.recipe.precision),
        }
    ).public()


def held_out(case: Case, data: Encoded, role: Role) -> HeldOut:
    lines = [line for part in case.parts if part.role == role for line in case.texts.selected(part).target]
    return HeldOut(*data.pairs(role), References(lines, case.suite.target), data.target, case.selected(role).pairs)


def _training_facts(training: Training, translator: str, score_seconds: float) -> TrainingFacts:
    history = training.history
    thinned = history.curve[:: -math.ceil(len(history.curve) / 60)][::-1]
    return TrainingFacts(
        parameters=sum(parameter.numel() for parameter in training.model.parameters()),
        updates=history.update,
        best_update=history.best["bpc"].update,
        translating_update=history.best[translator].update,
        skipped=int(training.skipped),
        target_tokens=history.target_tokens,
        curve=[(update, round(bpc, 4)) for update, bpc in thinned],
        train_seconds=round(history.seconds, 2),
        score_seconds=round(score_seconds, 2),
    )


def _sentences(case: Case, evaluation: Evaluation) -> dict[str, object]:
    """Each test sentence's scores, for a local site. A joint case adds its shared tokens, and the text if allowed."""
    counts = evaluation.counts
    content: dict[str, object] = {
        "chrf": METRICS["chrf"].score(counts["chrf"]).tolist(),
        "bits": counts["bpc"].tolist(),
    }
    if case.regime.regime.name == "joint":
        cutting = Cutting(case)
        sentences = cutting.sources["test"].tolist()
        known = {piece for name in cutting.named("train")[1:] for piece in cutting.sources[name].counts}
        content["shared"] = [[piece in known for piece in sentence] for sentence in sentences]
        if case.suite.test.may_show:
            content |= {"pieces": sentences, "references": list(cutting.sets["test"].target)}
    return content
