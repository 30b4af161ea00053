"""Run one case from its encoded text to its record. Needs no pytest."""

import json
import time

import numpy as np
import safetensors.torch

from covocab.base.interruption import Stop
from covocab.base.ragged import Ragged, repeated
from covocab.base.storage import write_atomically
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.facts import record_fields, training_facts
from covocab.experiment.held_out import references_of
from covocab.experiment.texts import Role
from covocab.model.checkpoints import train
from covocab.model.device import choose_device, claim, describe
from covocab.model.parents import Parent
from covocab.model.training import Training
from covocab.model.transformer import Transformer
from covocab.records.experiment import ExperimentRecord
from covocab.records.folder import CaseFolder
from covocab.records.metrics import METRICS
from covocab.translation.encoding import Encoded, encode_either
from covocab.translation.evaluation import Evaluation, HeldOut, corpus_chrf
from covocab.translation.target_side import WRONG_LANGUAGE, Tagged, wrong_language


def train_and_score(case: Case, folder: CaseFolder, device_name: str, stop: Stop) -> ExperimentRecord:
    claim(device := choose_device(device_name))
    data = encode_either(case)
    valid, test = held_out(case, data, "valid"), held_out(case, data, "test")
    model = Transformer(case.child_recipe or case.recipe, len(data.inputs), len(data.target.names))
    model.initialise(case.seed, data.inputs, data.target.names)
    pairs, before = data.pairs("train"), (0, 0)
    if case.child_recipe:
        pairs, before = _inherit(case, data, model.to(device), folder, stop)
    training = Training(model.to(device), *pairs, case.seed)
    judge = valid.others() if case.suite.zero_shot else valid
    train(training, judge, folder, data.vocabulary.encoded, stop)

    start = time.perf_counter()
    chosen, translations = _translator(training, judge)
    likeliest, translator = training.best["bpc"], training.best[chosen]
    validation = None
    if valid.own:
        validation = valid.evaluate(likeliest, translations if judge is valid else valid.translations(translator))
        if judge is valid:
            valid.check_learnt(sum(bits for bits, _ in validation.blocks["bpc"]), len(data.target.names))
    evaluation = test.evaluate(likeliest, test.translations(translator))
    write_atomically(folder.weights, safetensors.torch.save(translator.state_dict()))
    write_atomically(folder.translations, "".join(f"{line}\n" for line in evaluation.translations))
    added = {WRONG_LANGUAGE: wrong_language(case, evaluation.translations)} if case.suite.produces_own else {}
    if not case.suite.produces_own:
        write_atomically(folder.sentences, json.dumps(_sentences(case, evaluation)))
    return ExperimentRecord.model_validate(
        record_fields(case, data)
        | {
            "scores": evaluation.scores,
            "validation": validation.scores if validation else {},
            "signatures": test.references.signatures,
            "blocks": evaluation.blocks,
            "added": added,
            "training": training_facts(training, chosen, time.perf_counter() - start, *before),
            "machine": describe(device, case.recipe.precision),
        }
    ).public()


def _inherit(
    case: Case, data: Encoded | Tagged, child: Transformer, folder: CaseFolder, stop: Stop
) -> tuple[tuple[Ragged, Ragged], tuple[int, int]]:
    """Give `child` its parent's weights. Returns its own pairs, and the updates and tokens that came before them."""
    assert case.suite.child
    source, target = data.pairs("train")
    earlier, own = (np.flatnonzero(data.stages == stage) for stage in (0, 1))
    parent = Parent(case.recipe, source.take(earlier), target.take(earlier), data.target.names, case.seed)
    tokens = parent.bequeath(child, folder, stop)
    if (share := case.suite.child.source_share) < 1:
        total = max(len(own) / share, len(earlier) / (1 - share))
        own = np.concatenate([repeated(own, round(total * share)), repeated(earlier, round(total * (1 - share)))])
    return (source.take(own), target.take(own)), (case.recipe.updates, tokens)


def _translator(training: Training, judge: HeldOut | None) -> tuple[str, list[str]]:
    """The key of the kept checkpoint that translates the judge's text best, and its translations."""
    if judge is None:
        return "bpc", []
    found = {measure: judge.translations(training.best[measure]) for measure in training.translators}
    return max(found.items(), key=lambda item: corpus_chrf(judge.references, item[1]))


def held_out(case: Case, data: Encoded | Tagged, role: Role) -> HeldOut:
    own = case.selected(role).pairs
    return HeldOut(*data.pairs(role), references_of(case, role), own, data.spelling(role), vocabulary=data.target)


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
