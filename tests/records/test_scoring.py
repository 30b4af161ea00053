import importlib.util

import numpy as np
import pytest
import sacrebleu
from hypothesis import example, given, settings
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.records.folder import CaseFolder
from covocab.records.metrics import METRICS, in_blocks
from covocab.records.references import References, bleu_metric
from support import run_here, sentences, write_pairs, write_suite

WORDS = ["the", "The", "cat", "a.", ",", "5.5", "5-", "-", "&amp;", "&quot;", "<skipped>", "猫", "我们", "。", "\uff0c"]
SPACES = [
    " ",
    " ",
    "",
    "  ",
    "\t",
    "\r",
    "\n",
    "\x1c",
    "\x85",
    "\xa0",
    "\u2009",
    "\u2028",
    "\u3000",
    "\u200b",
    "\ufeff",
]
MARKS = ["é", "e\u0301", "\u0301", "क्षि", "\U0001f469\u200d\U0001f52c", "\U00020000", "\U0010ffff", "\0", "\ud800"]
line = st.lists(st.sampled_from(WORDS + SPACES + MARKS) | st.characters(), max_size=14).map("".join)
pair = st.tuples(line, line, line).map(lambda parts: (parts[0] + parts[1], parts[1] + parts[2]))
"""A hypothesis and a reference with a stretch in common. Either may be empty."""


def scores(hypotheses, references, language="en"):
    known = References(references, language)
    counts = {"bleu": known.bleu_counts(hypotheses), "chrf": known.chrf_counts(hypotheses)}
    return [float(METRICS[metric].score(np.sum(in_blocks(found), 0))) for metric, found in counts.items()]


def by_sacrebleu(hypotheses, references, language="en"):
    metrics = sacrebleu.BLEU(trg_lang=language), sacrebleu.CHRF()
    return [metric.corpus_score(hypotheses, [references]).score for metric in metrics]


@given(st.lists(pair, min_size=1, max_size=60), st.sampled_from(["en", "zh"]))
@settings(max_examples=150)
@example([("", "")], "en")
@example([("", "a b"), ("a b", "")], "zh")
@example([("a b c\ud800 d", "a b c\ud800 d")], "en")
def test_scores_equal_sacrebleus_on_awkward_text(pairs, language):
    hypotheses, references = map(list, zip(*pairs, strict=True))
    expected = by_sacrebleu(hypotheses, references, language)
    assert scores(hypotheses, references, language) == pytest.approx(expected, abs=1e-9)
    for name in ("bleu", "chrf"):
        counts = METRICS[name].count(References(references, language), hypotheses)
        assert METRICS[name].fits(in_blocks(counts), len(pairs))


def test_words_are_scored_and_not_pieces():
    assert round(scores(["The lighthouse keeper slept well."], ["The lighthouse keeper woke up."])[0], 1) == 32.5


def test_a_record_scores_the_saved_translations_against_untouched_references(tmp_path):
    suite, references = write_suite(seeds="[1]", updates="150"), ["The 5 m² … ½ the apple.", "The mother likes this."]
    write_pairs("test.de", "test.en", zip([own for own, _ in sentences(2, seed=7)], references, strict=True))
    record = run_here(suite, only=["baseline-seed1"])["baseline-seed1"]
    translations = CaseFolder(tmp_path / "results", record.id).translations.read_text().splitlines()
    assert [record.scores["bleu"], record.scores["chrf"]] == pytest.approx(by_sacrebleu(translations, references))
    assert record.scores["chrf"] > 0 and "▁" not in "".join(translations)
    assert [characters for _, characters in record.blocks["bpc"]] == list(map(len, references))


@pytest.mark.parametrize("code", ["zh", "zho_Hans", "zh-CN", "cmn"])
def test_chinese_is_split_however_its_code_is_spelt(code):
    text = ["我们明天去学校看书"]
    bleu, chrf = scores(text, text, code)
    assert (bleu, chrf) == pytest.approx((100, 100))
    assert "tok:zh" in References(text, code).signatures["bleu"]


@pytest.mark.skipif(importlib.util.find_spec("MeCab") is not None, reason="MeCab is installed")
def test_a_missing_japanese_splitter_is_reported_before_training(cli):
    with pytest.raises(InputError, match=r"sacrebleu\[ja\]"):
        bleu_metric("jpn_Jpan")
    assert "sacrebleu[ja]" in cli("run", write_suite(target='"ja"'), code=2).err


def test_too_few_hypotheses_are_refused():
    with pytest.raises(ValueError, match="1 hypotheses for 2 references"):
        scores(["a"], ["a", "b"])
