"""What sets the shipped entries apart from plain BPE, and the measures that need no training."""

import math
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.vocabulary import intrinsic
from covocab.vocabulary.isolation import beside, load
from covocab.vocabulary.segmentation import Segmented
from support import ROOT, sentences, write_suite


def entry(name):
    with beside(path := ROOT / f"suites/tokenizers/{name}.py"):
        return load(path)


@pytest.fixture(scope="module")
def corpora():
    own, other = sentences(60, "de", cognates=0.5), sentences(600, "sv", seed=1)
    return {"de": [line for line, _ in own], "sv": [line for line, _ in other]}


def cuts(tokenizer, corpora):
    return [
        Counter(piece for line in tokenizer.encode(lines, code) for piece in line) for code, lines in corpora.items()
    ]


@given(st.lists(st.text("ab c", min_size=1), min_size=1, max_size=8))
def test_each_merge_is_a_commonest_pair_of_the_text_as_it_then_is(lines):
    module = entry("_merges")
    words = [list(word) for line in lines for word in module.words(line, "")]
    for merge in module._learn([Counter(map("".join, words))], 20, module.commonest):
        counts = Counter(pair for word in words for pair in pairwise(word))
        assert counts[merge] == max(counts.values())
        words = [module._merged(word, *merge) for word in words]


def test_overlap_bpe_prefers_a_rarer_word_that_both_languages_have():
    module, text, size = entry("overlap-bpe"), {"de": ["xy"] * 2, "sv": ["ab"] * 5 + ["xy"] * 2}, 256 + len("▁abxy") + 2
    plain, aware = module.Merges(text, size), module.Merges(text, size, module.merit)
    assert [one.encode(["xy ab"], "de") for one in (plain, aware)] == [
        [["▁", "x", "y", "▁ab"]],
        [["▁xy", "▁", "a", "b"]],
    ]


def test_parity_bpe_gives_the_smaller_language_as_few_tokens_a_line(corpora):
    def gap(tokenizer):
        own, other = cuts(tokenizer, corpora)
        return (own.total() / 60) / (other.total() / 600)

    assert gap(entry("parity-bpe").train(corpora, 210)) < 1.05 < 1.3 < gap(entry("_merges").Merges(corpora, 420))


def test_morphs_end_where_many_letters_can_follow():
    words = [stem + ending for stem in ("walk", "jump") for ending in ("s", "ed", "ing", "")]
    assert entry("morphs").train({"en": words}, 400).encode(["walking jumped"], "en") == [
        ["▁walk", "ing", "▁jump", "ed"]
    ]


def test_superwords_cross_words_and_wordpiece_marks_the_inside_of_one(corpora):
    assert any("▁" in piece[1:] for piece in cuts(entry("superword-bpe").train(corpora, 250), corpora)[1])
    assert entry("wordpiece").train({"en": ["walk on"] * 2}, 400).encode(["walko λ"], "en") == [
        ["walk", "##o", "[UNK]"]
    ]


def test_intrinsic_measures_of_a_cut_that_can_be_checked_by_eye():
    found = intrinsic.of_text(Segmented.of([["ab", "c", "de"], ["fgh"]]), ["abc de", "fgh"])
    assert found == pytest.approx({"compression": 9 / 4, "fertility": 4 / 3, "renyi_efficiency": 1})
    assert intrinsic.renyi_efficiency([3, 1]) == pytest.approx(math.log2(0.75**2.5 + 0.25**2.5) / -1.5)


def test_a_check_gives_the_measures_and_says_if_text_is_lost(cli):
    plain, lossy = (cli("check", name, "--suite", write_suite()).out for name in ("characters", "romanised-unigram"))
    assert "compression 0.9" in plain and "token_overlap" in plain and "loses text" not in plain
    assert "cannot serve a language model" in lossy
