"""Measures that need no training: of closeness between two languages, and of a tokenizer."""

from itertools import chain

from covocab.base.languages import distances, main_script
from covocab.experiment.cutting import Cutting
from covocab.vocabulary import intrinsic
from covocab.vocabulary.lexical import ALIKE, friendship
from covocab.vocabulary.likeness import Profile
from covocab.vocabulary.overlap import literal_predictors


def pair_predictors(cutting: Cutting) -> dict[str, float]:
    """Of the source and a lone auxiliary, from the text that the case learns from. What cannot be had is left out."""
    source, auxiliary = cutting.seen_by_regimes.values()
    sets = cutting.sets["train"], cutting.sets["auxiliary"]
    values = literal_predictors(+source.counts, +auxiliary.counts) if sets[0].pairs else {}
    if cutting.translates and (similarity := friendship(source, auxiliary)):
        values["true_friend_share"] = sum(value >= ALIKE for value in similarity.values()) / len(similarity)
    if sets[0].pairs:
        values["same_script"] = float(main_script(sets[0].source) == main_script(sets[1].source))
    own, other = (Profile.of(chain(*cutting.learn.get(language, ()))) for language in cutting.languages)
    values |= own.covered_by(other)
    if not any(part.invented for chosen in (*sets, cutting.sets["test"]) for part in chosen.corpus.walk()):
        values |= distances(*cutting.languages)
    return {name: round(value, 6) for name, value in values.items()}


def intrinsic_measures(cutting: Cutting) -> dict[str, float]:
    """On the source's validation text, which no tokenizer has seen; or on its test text, if it has none."""
    name = "valid" if cutting.sets["valid"].pairs else "test"
    own, others = cutting.sources[name], cutting.named("train")[1:]
    values = intrinsic.of_text(own, list(cutting.sets[name].source))
    if others:
        known = {piece for other in others for piece in cutting.sources[other].counts}
        values["token_overlap"] = sum(own.counts[piece] for piece in known) / max(1, len(own.sentences.ids))
        side = "target" if cutting.translates else "source"
        rates = [
            len(cutting.sources[part].sentences.ids) / sum(map(len, getattr(cutting.sets[part], side)))
            for part in (name, *others)
        ]
        values["parity"] = min(rates) / (max(rates) or 1)
    return {name: round(value, 6) for name, value in values.items()}
