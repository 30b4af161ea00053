import unicodedata
from pathlib import Path

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.corpora.invented import lexicon
from covocab.corpora.selection import select, sentence_key
from covocab.corpora.spec import Corpus
from covocab.experiment.texts import SuiteTexts
from support import load_suite, sentences, write_pairs, write_suite

NUMBERED = [(f"de {n}", f"en {n}") for n in range(100)]


def chosen(pairs, name="a", held_out=(), **settings):
    write_pairs(f"{name}.de", f"{name}.en", pairs)
    return select(Corpus.model_validate({"source": f"{name}.de", "target": f"{name}.en", **settings}), "de", held_out)


def pairs_of(selection):
    return list(zip(selection.source, selection.target, strict=True))


def test_leaked_and_blank_pairs_are_dropped_whole_and_counted():
    test = chosen([("Tack.", "Thanks."), ("Guten Tag", "Hello")], "test")
    train = chosen([("Danke", "thanks!"), ("GUTEN TAG.", "Good day"), ("Ja", ""), ("Haus", "house")], held_out=[test])
    assert (pairs_of(train), train.leaked, train.blank) == ([("Haus", "house")], 2, 1)


def test_leaks_are_dropped_before_sampling():
    test = chosen(NUMBERED[:60], "test")
    assert pairs_of(chosen(NUMBERED, held_out=[test], lines=40)) == NUMBERED[60:]
    with pytest.raises(InputError, match="only 40 are left"):
        chosen(NUMBERED, held_out=[test], lines=41)


def test_a_sample_is_seeded_aligned_and_within_any_larger_one():
    small, large, other = (pairs_of(chosen(NUMBERED, lines=n, seed=seed)) for n, seed in [(10, 0), (30, 0), (10, 1)])
    assert set(small) < set(large) < set(NUMBERED)
    assert other != small != NUMBERED[:10]


def test_parts_are_joined_with_their_weights():
    write_pairs("a.de", "a.en", NUMBERED[:1])
    write_pairs("b.de", "b.en", NUMBERED[1:2])
    parts = [{"source": "a.de", "target": "a.en", "weight": 2}, {"source": "b.de", "target": "b.en"}]
    assert pairs_of(select(Corpus.model_validate(parts), "de")) == [NUMBERED[0], NUMBERED[0], NUMBERED[1]]


@pytest.mark.parametrize(
    "entry",
    [
        {"source": "a.de", "target": "a.en", "weight": 1000},
        [{"source": "a.de", "target": "a.en", "weight": 1000}],
        [{"source": "a.de", "target": "a.en", "weight": 600}] * 2,
        {"parts": [{"source": "a.de", "target": "a.en", "weight": 40}], "weight": 40},
        {"parts": [{"table": "a.tsv", "source": 1, "target": 2, "weight": 1000}], "lines": 10},
    ],
)
def test_a_corpus_past_the_limit_is_refused_before_any_pair_is_read(entry, monkeypatch):
    write_pairs("a.de", "a.en", [("a", "b")] * 21_000)
    Path("a.tsv").write_text("a\tb\n" * 21_000)
    monkeypatch.setattr("covocab.corpora.selection.read_pairs", lambda corpus: pytest.fail("it was read"))
    with pytest.raises(InputError, match="past the limit of 20,000,000 pairs; lower its `weight`"):
        select(Corpus.model_validate(entry), "de")


def test_a_corpus_at_the_limit_is_taken():
    assert chosen([("a", "b")] * 20_000, weight=1000).pairs == 20_000


def test_one_corpus_splits_into_sets_that_share_nothing_even_with_the_tokenizer():
    whole = '{{ source = "train.de", target = "train.en", lines = {} }}'.format
    sets = {"train": whole(50), "valid": whole(20), "test": whole(30), "tokenizer_text": f"{{ de = {whole(120)} }}"}
    texts = SuiteTexts(load_suite(write_suite(**sets)))
    train, valid, test = (texts.selected(part).source for part in texts.parts())
    assert len({*train, *valid, *test}) == 100
    assert not {*texts.tokenizer_text("de")[0]} & {*valid, *test}


@given(st.text(st.characters(max_codepoint=127)))
def test_the_short_cut_for_ascii_gives_the_general_key(line):
    general = regex.sub(r"[^\p{L}\p{N}\p{M}]+", "", unicodedata.normalize("NFKC", line).casefold())
    assert sentence_key(line) == (general or line)


def test_the_dials_of_an_invented_language_set_its_shares():
    reference, other = lexicon("a"), lexicon("b", 0.5, 0.25)
    cognates = sum(other[word] == reference[word] for word in reference)
    spelt_alike = len(set(other.values()) & set(reference.values()))
    assert cognates / len(reference) == pytest.approx(0.5, abs=0.03)
    assert (spelt_alike - cognates) / len(reference) == pytest.approx(0.25, abs=0.03)


def test_word_order_moves_the_words_and_not_the_meaning():
    for plain, moved in zip(sentences(20), sentences(20, word_order="sov"), strict=True):
        assert plain[1] == moved[1] and plain[0] != moved[0]
        assert sorted(plain[0][:-1].split()) == sorted(moved[0][:-1].split())
