"""Each regime against the answer that is planted in invented languages."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from covocab.base.errors import InputError
from covocab.corpora.invented import lexicon
from covocab.experiment.loading import load_cases
from covocab.translation.encoding import encode
from covocab.vocabulary import lexical, regimes
from covocab.vocabulary.lexical import Language
from covocab.vocabulary.segmentation import Segmented
from covocab_leaderboard.experiments.report import Report
from support import ROOT, run_here, sentences, write_suite

REFERENCE, OTHER = lexicon("de"), lexicon("sv", 0.4, 0.3)


@pytest.fixture(scope="module")
def languages():
    """German and a relative with cognates and false friends, cut into words."""
    corpora = sentences(1500), sentences(1500, "sv", cognates=0.4, false_friends=0.3)
    words = [
        [[["▁" + word for word in line[:-1].split()] + [line[-1]] for line in pair] for pair in one] for one in corpora
    ]
    english = Segmented.of([[w if w[1:] in lexicon("de") else w.lower() for w in en] for one in words for _, en in one])
    sides = [Segmented.of([own for own, _ in one]) for one in words]
    return [
        Language(side.sentences, side.pieces, english.sentences.take(np.arange(1500) + 1500 * place), english.pieces)
        for place, side in enumerate(sides)
    ]


def planted(test):
    return {f"▁{OTHER[word]}" for word in OTHER if test(word)}


def test_true_and_false_friends_are_the_planted_ones_and_as_frequent(languages):
    true, false = (set(regime(*languages).ties) for regime in (regimes.true_friends, regimes.false_friends))
    marks = set(regimes.anchors(*languages).ties)
    assert true <= planted(lambda word: OTHER[word] == REFERENCE[word]) | marks
    assert false <= planted(lambda word: OTHER[word] != REFERENCE[word])
    assert len(true) == len(false) > 15
    mass = [sum(side.counts[piece] for side in languages for piece in chosen) for chosen in (true, false)]
    assert 1 / 1.3 < mass[0] / mass[1] < 1.3


def test_aligned_recovers_planted_translations(languages):
    ties = regimes.aligned(*languages).ties
    differing = [word for word in OTHER if OTHER[word] != REFERENCE[word] and f"▁{OTHER[word]}" in languages[1].counts]
    assert len(differing) > 50
    assert np.mean([ties[f"▁{OTHER[word]}"] == f"▁{REFERENCE[word]}" for word in differing]) > 0.95


def test_a_corpus_too_large_to_align_whole_has_no_false_friend_of_its_own(languages, monkeypatch):
    monkeypatch.setattr(lexical, "MAX_LINKS", 2000)
    same = replace(languages[0])
    similarity = lexical.friendship(same, same)
    assert similarity.keys() == same.counts.keys() and min(similarity.values()) > lexical.ALIKE


def test_anchors_are_the_names_and_the_punctuation(languages):
    names = {f"▁{word}" for word in REFERENCE if word.istitle()}
    assert set(regimes.anchors(*languages).ties) == names | {".", "?"}


def test_a_larger_fraction_holds_every_smaller_one(languages):
    both = languages[0].counts.keys() & languages[1].counts.keys()
    quarter, half = (regimes.partial(*languages, fraction).ties.keys() & both for fraction in (0.25, 0.5))
    assert quarter < half and len(half) == round(len(both) / 2)


def test_partial_at_its_ends_is_disjoint_and_joint_exactly():
    ends = '{ name = "partial", fraction = 0 }, { name = "partial", fraction = 1 }'
    disjoint, joint, none, whole = run_here(write_suite(seeds="[1]", regimes=f'["disjoint", "joint", {ends}]')).values()
    assert none.blocks == disjoint.blocks != joint.blocks == whole.blocks


def test_shuffled_and_target_only_change_only_the_auxiliarys_source():
    cases = load_cases(write_suite(seeds="[1]", regimes='["disjoint", "shuffled", "target-only"]'))
    (plain, target), (shuffled, same), (empty, also) = ([s.tolist() for s in encode(c).pairs("train")] for c in cases)
    own = cases[0].selected("train").pairs
    assert target == same == also and plain[:own] == shuffled[:own] == empty[:own]
    assert plain != shuffled and list(map(sorted, plain)) == list(map(sorted, shuffled))
    assert {tuple(sentence) for sentence in empty[own:]} == {(0,)}


def test_a_users_regime_is_one_function():
    Path("short.py").write_text(
        "def regime(source, auxiliary, longest):\n"
        "    return {piece: piece for piece in auxiliary.counts if len(piece) <= longest}\n"
    )
    rows = encode(load_cases(write_suite(regimes='[{ name = "short.py", longest = 1 }]'))[0]).rows
    shared = [piece for piece, row in rows.of["de"].items() if rows.of["sv"].get(piece) == row]
    assert {len(piece) for piece in shared} == {1}
    with pytest.raises(InputError, match="partial needs `fraction`"):
        load_cases(write_suite(regimes='["partial"]'))


@pytest.mark.slow
def test_quick_finds_the_related_auxiliary_and_not_the_other():
    names = [f"{a}-{r}-seed{seed}" for a in ("svelic", "kirrin") for r in ("joint", "disjoint") for seed in (1, 2, 3)]
    report = Report(list(run_here("quick", only=names).values()))
    deltas = {row["auxiliary"]: row for row in report.deltas["bpc"].data}
    assert deltas["svelic"]["high"] < 0
    assert deltas["kirrin"]["low"] < 0 < deltas["kirrin"]["high"]


@pytest.mark.slow
def test_the_gain_rises_with_the_fraction_and_true_friends_beat_false_ones():
    entries = '"disjoint", { name = "partial", fraction = 0.5 }, "joint", "aligned", "true-friends", "false-friends"'
    text = (ROOT / "suites/quick.toml").read_text().replace("seeds = [1, 2, 3]", f"seeds = [1]\nregimes = [{entries}]")
    text = text.replace("cognates = 0.7", "cognates = 0.6, false_friends = 0.2").replace("\nkirrin", "\n# kirrin")
    Path("planted.toml").write_text(text)
    disjoint, half, joint, aligned, true, false = (r.validation["bpc"] for r in run_here("planted.toml").values())
    assert disjoint > half > joint > aligned
    assert true < false
