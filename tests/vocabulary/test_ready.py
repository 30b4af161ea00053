"""A ready tokenizer's tokens are its ids."""

import base64
import json
from pathlib import Path

import pytest
import sentencepiece
from tokenizers import Tokenizer, models, pre_tokenizers

from covocab.experiment.cutting import Cutting
from covocab.experiment.loading import load_cases
from covocab.translation.encoding import encode
from support import write_pairs, write_suite


def save(model, path="ready.json", special=()):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(list(special))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(path))
    return str(path)


def word_piece(path="ready.json"):
    return save(models.WordPiece({"[UNK]": 0, "[SEP]": 1, "a": 2}, unk_token="[UNK]"), path, ["[SEP]"])


def unigram():
    return save(models.Unigram([("<oov>", 0), ("[SEP]", -1), ("a", -1)], 0, False), special=["[SEP]"])


def sentence_piece(path="ready.model"):
    with Path(path).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["a"]), model_writer=file, model_type="char", add_dummy_prefix=False, minloglevel=2
        )
    return str(path)


@pytest.mark.parametrize("make", [word_piece, unigram, sentence_piece])
def test_unknown_and_special_tokens_are_never_overlap(cli, make):
    Path("first.am").write_text("ሰላም\nዓለም\n[SEP]\na\n")
    Path("second.km").write_text("សួស្តី\nሰላም\n[SEP]\n")
    found = json.loads(cli("overlap", "first.am", "second.km", "--tokenizer", make(), "--format", "json").out)
    assert (found["sizes"], found["shared"], found["commonest"]) == ([3, 2], 2, [])  # with </s> and <unk>


@pytest.mark.parametrize("make", [word_piece, unigram, sentence_piece])
def test_text_that_a_tokenizer_does_not_know_is_one_unknown_token(make):
    write_suite()
    for role, start in {"train": 0x4E00, "valid": 0x5E00, "test": 0x6E00}.items():
        english = Path(f"{role}.en").read_text().splitlines()
        write_pairs(f"{role}.de", f"{role}.en", [(chr(start + n) * 2, line) for n, line in enumerate(english)])
    text = '{ de = { source = "talk.sv", target = "talk.en" } }'
    suite = write_suite(regimes='["joint"]', tokenizer_text=text)
    facts = encode(load_cases(suite, [make()])[0]).vocabulary
    assert (facts.source, facts.overlap.tokens, facts.unknown_percent, facts.over_budget) == (2, 2, 100, [])


def test_dropout_is_switched_off():
    model, path = models.BPE({"e": 0, "n": 1, "en": 2, "?": 3}, [("e", "n")], dropout=0.5, unk_token="?"), "ready.json"
    Tokenizer(model).save(path)
    cuts = {"|".join(sentence) for sentence in Cutting(load_cases(write_suite(), [path])[0]).sources["train"].tolist()}
    assert any("en" in cut for cut in cuts) and not any("e|n" in cut for cut in cuts)


@pytest.mark.parametrize("name", ["some/model", "some/model@main", "bare.toml", "branch.toml", "some/pieces"])
def test_a_model_on_the_hub_is_found_by_name_and_recorded_with_its_commit(hub, name):
    word_piece(hub.folder / "some/model/tokenizer.json")
    (hub.folder / "some/pieces").mkdir()
    sentence_piece(hub.folder / "some/pieces/spiece.model")
    Path("bare.toml").write_text('hub = "some/model"')
    Path("branch.toml").write_text('hub = "some/model"\nrevision = "main"')
    case = load_cases(write_suite(), [name])[0]
    assert case.tokenizer.facts.hub.endswith("@" + "a" * 40) and case.tokenizer.facts.pretrained
    assert Cutting(case).sources["train"].counts.keys() <= {"a"}


@pytest.mark.parametrize("name", ["home/alice.smith/tokenizer.json", "home/alice.smith"])
def test_a_tokenizer_is_not_named_for_its_folder(name):
    word_piece("home/alice.smith/tokenizer.json")
    case = load_cases(write_suite(), [name])[0]
    assert case.tokenizer.facts.name.startswith("tokenizer-") and "alice" not in f"{case.name} {case.labels()}"


def test_check_tries_the_tokenizer_in_a_folder_and_passes_no_folder_that_has_nothing(cli):
    word_piece("final/tokenizer.json")
    Path("final/log.jsonl").write_text('{"loss": 1}')
    assert "tokenizer.json is deterministic" in cli("check", "final", "--suite", write_suite()).out
    Path("empty").mkdir()
    assert "empty holds no records, and no tokenizer" in cli("check", "empty", code=2).err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.model", base64.b64encode(b"!") + b" 0\n" + base64.b64encode(b"a") + b" 1\n", "tiktoken"),
        ("empty.model", b"", "is no SentencePiece model"),
        ("vocab.json", b'{"a": 0}', "not a whole tokenizer.json"),
    ],
)
def test_a_file_of_another_format_is_named(cli, name, content, message):
    Path(name).write_bytes(content)
    assert message in cli("check", name, "--suite", write_suite(), code=2).err
