"""The kind `language-model`: its bpc is a code length, and only sharing differs between its regimes."""

import json
import math
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.base.ragged import Ragged
from covocab.experiment.held_out import sentence_bits
from covocab.language_model.encoding import encode
from covocab.language_model.kind import load_cases
from covocab.model import layout
from covocab.model.language_model import LanguageModel
from covocab.model.recipe import preset
from covocab.vocabulary.lossless import loss_of_text
from covocab.vocabulary.segmentation import Segmented
from covocab_leaderboard.site.contents import contents
from support import run_here, write_suite

LM = {"kind": '"language-model"', "source": None, "target": None, "language": '"de"'}
LM |= {role: f'{{ text = "{role}.de" }}' for role in ("train", "valid", "test")}
LM |= {"auxiliary": '{ sv = { text = "talk.sv" } }'}
ODD = "ﬁn  m²\u00a0x\u200cy ▁ <0x41> ##e 日本語 🙂"


def suite(**changes):
    return write_suite(**LM | changes)


def toy_model():
    own = np.array([[1, 1, 1, 0, 1], [1, 1, 0, 1, 1]], bool)
    model = LanguageModel(preset("small", width=16, feed_forward=16, zero_outputs=False, embedding_std=0.5), own)
    model.initialise(0, ["a", "b"], list("01234"))
    return model.eval()


def test_all_the_sentences_of_a_languages_own_rows_have_a_total_probability_of_one():
    ended = [[*start, 0] for length in range(3) for start in product([1, 2, 4], repeat=length)]
    text = Ragged.of([*ended, *map(list, product([1, 2, 4], repeat=3)), [3, 0]])
    *own, foreign = 2 ** -sentence_bits(toy_model(), Ragged(0 * text.ids, text.offsets), text)
    assert (sum(own), foreign) == (pytest.approx(1, abs=1e-5), 0)


def test_a_packed_batch_gives_each_sentence_its_own_language():
    text, languages = Ragged.of([[2, 4, 0], [3, 0], [4, 1, 4, 0]]), Ragged.of([[0] * 3, [1] * 2, [0] * 4])
    model, cpu = toy_model(), torch.device("cpu")
    batches = layout.batch(languages, text, cpu), layout.packed_batch(languages, text, cpu, 64)
    plain, packed = (model.log_probabilities(model(batch))[:9] for batch in batches)
    assert torch.allclose(plain, packed, atol=1e-4) and (plain[3:5, 2] < -1000).all() and (plain[3:5, 3] > -50).all()


def test_every_regime_gives_a_language_the_same_choice_and_spells_what_has_no_row():
    write_suite()
    Path("test.de").write_text("日\n" + Path("train.de").read_text().splitlines()[0] * 2 + "\n", encoding="utf-8")
    baseline, joint, disjoint = map(encode, load_cases(suite(seeds="[1]"), ["characters"]))
    assert baseline.own_rows[0].sum() == joint.own_rows[0].sum() == disjoint.own_rows[0].sum()
    assert disjoint.own_rows.all(0).sum() == 2 < joint.own_rows.all(0).sum()
    assert joint.spelling("test").tolist() == pytest.approx([4 * math.log2(257), 0])


def test_sharing_helps_a_language_model_and_its_pages_say_what_it_is(cli):
    few = {"train": '{ text = "train.de", lines = 15 }', "tokenizer_text": '{ de = { text = "train.de" } }'}
    records = run_here(suite(updates="60", seeds="[1]", **few))
    baseline, joint, disjoint = (record.scores for record in records.values())
    assert baseline.keys() == {"bpc"} and joint["bpc"] < disjoint["bpc"] - 0.1
    assert "3 records are valid" in cli("check", "results").out
    (delta,) = json.loads(cli("report", "--format", "json").out)["deltas"]
    assert (delta["source"], delta["metric"]) == ("de", "bpc")
    page = next(page.markdown for page in contents([Path("results")], 50, False)[0] if page.path == "suites/toy.md")
    assert "predict text in German" in page and "ranslat" not in page.partition("<li>Holm")[0]
    for command in (["export", "toy.toml", "--out", "out"], ["translate", "toy.toml", "baseline-seed1", "test.de"]):
        assert "not a translation suite" in cli(*command, code=2).err


def test_a_sweep_down_to_no_text_and_a_grid_serve_language_models_too():
    records = run_here(suite(sweep='{ "train.lines" = [0, 150] }', updates="2", seeds="[1]", regimes='["joint"]'))
    assert [(record.corpora["train"].pairs, list(record.faults())) for record in records.values()] == [
        (0, []),
        (150, []),
    ]
    cases = load_cases(suite(language='["de", "sv"]', auxiliary='{ "*" = { text = "talk.{language}" } }', seeds="[1]"))
    assert [case.name for case in cases][1::3] == ["de-sv-joint-seed1", "sv-de-joint-seed1"]


@pytest.mark.parametrize("tokenizer", ["bpe", "shared-bpe", "byte-bpe", "characters", "superword-bpe", "morphs"])
def test_these_tokenizers_lose_no_text(cli, tokenizer):
    write_suite()
    Path("test.de").write_text(f"{ODD}\nPlain.\n", encoding="utf-8")
    cli("check", suite(tokenizers=f'["{tokenizer}"]', regimes='["joint"]', vocabulary_size="310"))


def test_a_tokenizer_that_loses_text_is_left_out_with_the_reason(cli):
    failed = cli("run", suite(tokenizers='["romanised"]', vocabulary_size="100", seeds="[1]"), code=1).err
    assert "romanised.py loses text, so its bpc would be no code length: the tokens of '" in failed
    assert not list(Path("results").rglob("*.jsonl"))


@given(st.lists(st.text("abA é#", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_text_is_lost_exactly_where_two_lines_could_give_the_same_tokens(lines):
    assert loss_of_text(Segmented.of([list(line.replace(" ", "▁")) for line in lines]), lines) is None
    lowered = Segmented.of([list(line.lower()) for line in lines])
    assert (loss_of_text(lowered, lines) is None) == ("A" not in "".join(lines))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"language": None}, "language: is required"),
        ({"target": '"en"'}, "`target` is for translation"),
        ({"language": None, "source": '"de"'}, "A language model has a `language`"),
        ({"model": "{ label_smoothing = 0.1 }"}, "`label_smoothing` is always 0"),
        ({"regimes": '["aligned"]'}, "aligned needs translations"),
        ({"auxiliary": '{ deu = { text = "talk.sv" } }'}, "the language and each auxiliary need"),
    ],
)
def test_a_key_of_translation_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_cases(suite(**changes))
