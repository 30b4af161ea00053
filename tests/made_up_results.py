"""Made-up records for the tests of the site and its figures."""

from itertools import product

import numpy as np

from covocab.base.storage import digest
from covocab.records.store import read_records
from covocab.records.transfer import percent
from support import ROOT, redefined

LANGUAGES = ["cs", "de", "en", "fi", "fr", "ru", "sv", "tr", "uk"]


def by_bpc(records):
    """With checkpoints that bpc chose, so that bpc gives the headline. Made-up chrF is only noise."""
    return [redefined(record, setting={"recipe": {"select_by": "bpc"}}) for record in records]


def made_up_grid(task="pos", suite="probes", languages=LANGUAGES, **noises):
    """Every pair of the languages. Each keyword is a predictor: the score, plus noise of that size."""
    model, rng = read_records(ROOT / "tests/data/format-1-transfer.jsonl")[0], np.random.default_rng(len(task))
    records = []
    for source, target in product(languages, repeat=2):
        sides = {"source": source, "target": target}
        record = redefined(model, **{k: {"language": v, "content": digest([task, v])} for k, v in sides.items()})
        blocks = [(int(rng.integers(300, 900)), 1000, 1000)]
        score = percent(blocks)
        predictors = {name: score + noise * rng.normal() for name, noise in noises.items()}
        fields = {"suite": suite, "task": task, "blocks": blocks, "score": score, "predictors": predictors}
        records.append(record.model_copy(update=fields))
    return records
