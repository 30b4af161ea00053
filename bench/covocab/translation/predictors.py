"""Measures of closeness between the source and a lone auxiliary, from the text that the case learns from."""

from itertools import chain

from covocab.base.languages import distances, main_script
from covocab.translation.cutting import Cutting
from covocab.vocabulary.lexical import ALIKE, friendship
from covocab.vocabulary.likeness import Profile
from covocab.vocabulary.overlap import literal_predictors


def translation_predictors(cutting: Cutting) -> dict[str, float]:
    """A value that cannot be had is left out."""
    source, auxiliary = cutting.seen_by_regimes.values()
    values = literal_predictors(+source.counts, +auxiliary.counts) if source.counts else {}
    if similarity := friendship(source, auxiliary):
        values["true_friend_share"] = sum(value >= ALIKE for value in similarity.values()) / len(similarity)
    sets = cutting.sets["train"], cutting.sets["auxiliary"]
    if source.counts:
        values["same_script"] = float(main_script(sets[0].source) == main_script(sets[1].source))
    own, other = (Profile.of(chain(*cutting.learn.get(language, ()))) for language in cutting.languages)
    values |= own.covered_by(other)
    if not any(part.invented for chosen in (*sets, cutting.sets["test"]) for part in chosen.corpus.walk()):
        values |= distances(*cutting.languages)
    return {name: round(value, 6) for name, value in values.items()}
