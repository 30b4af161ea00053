import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.base.languages import canonical
from covocab.records.transfer import percent
from covocab.transfer.reading import Sentence, read_file
from covocab.transfer.scoring import count_blocks, spans
from covocab.transfer.splits import load_splits
from covocab.transfer.suite import Task

WORDS, TAGS = ["Ida", "#", "ran"], ["B-PER", "O", "O"]


def task_of(name, text, kind="entities", **settings):
    Path(name).write_bytes(text.encode())
    return Task.model_validate({"type": kind, "languages": {"de": name}, **settings})


def read(*arguments, **settings):
    task = task_of(*arguments, **settings)
    return [(one.units, one.labels) for one in read_file(task.languages["de"].all, task)]


def conllu(sentence_id, *rows):
    return (
        f"# sent_id = {sentence_id}\n"
        + "".join(f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for n, word, tag in rows)
        + "\n"
    )


def test_ranges_and_empty_nodes_are_not_words():
    text = conllu(
        "a", ("3-4", "im", "_"), (3, "in", "ADP"), (4, "dem", "DET"), ("4.1", "_", "_"), (5, '10 000"', "NUM")
    )
    assert read("a.conllu", text, "tagging") == [(["in", "dem", '10 000"'], ["ADP", "DET", "NUM"])]
    with pytest.raises(InputError, match="lacks its text, a label"):
        read("a.conllu", conllu("a", (1, "in", "_")), "tagging")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.iob2", "# sent_id = 1\n# text = Ida # ran O\n1\tIda\tB-PER\t-\t-\n2\t#\tO\t-\t-\n3\tran\tO\t-\t-\n"),
        ("a.iob2", "\ufeffIda\tB-PER\r\n#\tO\r\nran\tO\r\n \r\n\r\n"),
        ("a.conll", "-DOCSTART- -X- O\n\nIda NNP B-PER\n# SYM O\nran VBD O"),
        ("a.jsonl", json.dumps({"text": WORDS, "label": TAGS})),
        ("a.csv", f'text,label\n"{WORDS}","{TAGS}"\n'),
        ("a.tsv", "text\tlabel\nIda # ran\tB-PER O O\n"),
    ],
)
def test_every_form_gives_the_same_sentence(name, text):
    assert read(name, text) == [(WORDS, TAGS)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "text\tlabel\nIda ran\tO\n", "line 2: 2 words but 1 labels"),
        ("a.iob2", "Ida\tPERSON\n", "'PERSON' is not IOB2"),
        ("a.iob2", "Ida\tO\nran\n", "line 2: expected a word and its tag"),
        ("a.conllu", "1 Ida _ X\n", "where CoNLL-U has 10"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_parallel_text_is_split_by_id_and_document_whatever_its_order():
    def ids(numbers):
        text = "".join(conllu(f"{n // 3:03}-{n}", (1, f"w{n}", "X")) for n in numbers)
        splits = load_splits(task_of("a.conllu", text, "tagging", document=3), "de")
        return {name: {sentence.id for sentence in split.sentences} for name, split in splits.items()}

    whole, reordered = ids(range(150)), ids(range(149, 20, -1))
    assert all(reordered[name] <= whole[name] for name in ("train", "valid", "test"))
    assert not {key[:3] for key in whole["train"]} & {key[:3] for key in whole["test"]}


def test_ids_and_labels_saved_as_floats_are_the_integers():
    task = task_of("a.csv", "id,text,label\n12.0,3.0,1.0\n", "classification", id="id")
    assert list(read_file(task.languages["de"].all, task)) == [("12", ["3.0"], ["1"])]


def test_ids_can_come_from_a_treebank_with_nearly_the_same_sentences():
    Path("bank.conllu").write_text(conllu("a", (1, "Guten", "X"), (2, "Morgen", "X")) + conllu("b", (1, "Ida", "X")))
    Path("a.iob2").write_text("Ida\tB-PER\n\nGuten\tO\nMorgen!\tO\n")
    task = Task.model_validate({"type": "entities", "languages": {"de": {"all": "a.iob2", "ids_from": "bank.conllu"}}})
    assert {s.units[0]: s.id for split in load_splits(task, "de").values() for s in split.sentences} == {
        "Ida": "b",
        "Guten": "a",
    }


def test_a_data_set_brings_its_own_splits():
    Path("set").mkdir()
    for name in ("train", "validation", "test"):
        Path(f"set/{name}.jsonl").write_text(json.dumps({"tokens": [name, *WORDS[1:]], "tags": TAGS}))
    task = Task.model_validate(
        {"type": "entities", "text": "tokens", "label": "tags", "languages": {"de": {"dataset": "set"}}}
    )
    found = {name: split.sentences[0].units[0] for name, split in load_splits(task, "de").items()}
    assert found == {"train": "train", "valid": "validation", "test": "test"}


def test_every_spelling_of_a_code_is_one_language():
    spellings = [("de", "deu", "deu_Latn", "ger"), ("zh", "zho_Hans", "cmn"), ("ar", "arb_Arab"), ("ko", "kor_Hang")]
    assert [{canonical(code) for code in same} for same in spellings] == [{"de"}, {"zh"}, {"ar"}, {"ko"}]
    assert canonical("zho_Hant") != "zh" and canonical("svelic") == "svelic"
    with pytest.raises(ValueError, match="de and deu_Latn are the same language"):
        Task.model_validate({"type": "tagging", "languages": {"de": "a.conllu", "deu_Latn": "b.conllu"}})


def test_f1_counts_exact_spans_and_accuracy_counts_units():
    gold = [Sentence(None, list("abcde"), ["B-PER", "I-PER", "O", "B-LOC", "B-LOC"])]
    answers = ["B-PER", "O", "O", "I-LOC", "B-LOC"]
    assert count_blocks("entities", gold, answers) == [(2, 3, 3)]
    assert percent(count_blocks("tagging", gold, answers)) == 60


@given(st.lists(st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])))
def test_spans_cover_each_tagged_word_once(tags):
    covered = sorted((place, kind) for start, end, kind in spans(tags) for place in range(start, end))
    assert covered == [(place, tag[2:]) for place, tag in enumerate(tags) if tag != "O"]
