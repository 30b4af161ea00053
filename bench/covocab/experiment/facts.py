"""The fields of a record that translation and language models fill alike."""

import datetime
import math
from typing import TYPE_CHECKING

from covocab.experiment.cases import Case
from covocab.experiment.encoded import Arrays
from covocab.records.common import FORMAT
from covocab.records.experiment import TrainingFacts

if TYPE_CHECKING:
    from covocab.model.training import Training


def record_fields(case: Case, data: Arrays) -> dict[str, object]:
    """Those that do not depend on the case's model."""
    fields = {"format": FORMAT, "kind": case.kind, "id": case.id, "definition": case.definition}
    facts = {"vocabulary": data.vocabulary, "predictors": data.predictors, "date": datetime.date.today()}
    return case.labels() | fields | facts


def training_facts(
    training: "Training", translator: str, score_seconds: float, updates: int = 0, tokens: int = 0
) -> TrainingFacts:
    """updates, tokens: its parent's."""
    history = training.history
    thinned = history.curve[:: -max(1, math.ceil(len(history.curve) / 60))][::-1]
    return TrainingFacts(
        parameters=sum(parameter.numel() for parameter in training.model.parameters()),
        updates=updates + history.update,
        best_update=updates + history.best["bpc"].update,
        translating_update=updates + history.best[translator].update,
        skipped=int(training.skipped),
        target_tokens=tokens + history.target_tokens,
        curve=[(updates + update, round(bpc, 4)) for update, bpc in thinned],
        train_seconds=round(history.seconds, 2),
        score_seconds=round(score_seconds, 2),
    )
