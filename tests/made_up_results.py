"""Made-up records for the tests of the site and its figures."""

from itertools import product

import numpy as np

from covocab.base.languages import families
from covocab.base.storage import digest
from covocab.records.metrics import block_scores
from covocab.records.store import read_records
from covocab.records.transfer import percent
from support import ROOT, made_up, redefined, with_target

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


def with_chrf(record, chrf):
    """The record with about this chrF, and some noise between its blocks."""
    hits = np.round(10 * chrf + np.random.default_rng(int(record.id, 16)).normal(0, 3, 50)).astype(int).tolist()
    blocks = record.blocks | {"chrf": [[1000, 1000, hit] * 6 for hit in hits]}
    fields = {"blocks": blocks, "scores": block_scores(blocks), "validation": block_scores(blocks)}
    return type(record).model_validate(record.model_dump() | fields)


def made_up_sweep(worth):
    """worth: for each auxiliary, what sharing adds to chrF at 0, 100 and 2,000 pairs. The auxiliary alone adds 5."""
    records = []
    for (place, size), seed in product(enumerate([0, 100, 2000]), (1, 2, 3, 4)):
        fields = {"variant": f"train.lines={size}", "sweep": {"train.lines": size}, "seed": seed, "updates": 9 + place}
        level = 10 + 15 * place + seed
        records += [with_chrf(made_up("baseline", **fields), level - 5)] * bool(size)
        for code, gains in worth.items():
            for regime, chrf in {"joint": level + gains[place], "disjoint": level}.items():
                records.append(with_chrf(with_target(made_up(regime, auxiliary=code, **fields), "same"), chrf))
    return records


def made_up_atlas(languages=("da", "sv", "de", "es", "ca", "ru", "pl", "fi", "hu", "id", "ms")):
    """Sharing is worth 10 chrF times the square of the coverage. Relatives gain 2 more with nothing shared."""
    rng, kin, records = np.random.default_rng(0), families(languages), []
    for source in languages:
        own = [with_chrf(made_up("baseline"), 20)]
        for code in (code for code in languages if code != source):
            alike, related = "ru" not in (source, code), kin[source] == kin[code]
            covered = (0.7 + 0.3 * alike) * rng.uniform(0.1, 0.5 + 0.3 * related)
            predictors = dict.fromkeys(
                ("type_overlap", "word_coverage", "ngram_coverage", "romanised_coverage"), covered
            )
            predictors |= {"same_script": float(alike), "genetic_distance": 1 - related * rng.uniform(0.3, 0.6)}
            apart = 25 + 2 * related + rng.normal(0, 0.1)
            for regime, chrf in {"joint": apart + 10 * covered**2, "disjoint": apart}.items():
                record = made_up(regime, auxiliary=code, predictors=predictors, related=None)
                own.append(with_chrf(with_target(record, "same"), chrf))
        records += [redefined(record, setting={"source": source}) for record in own]
    return records
