import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.base.schema import load_toml
from covocab.records.store import read_records
from covocab.records.transfer import percent
from covocab.transfer.reading import read_file
from covocab.transfer.scoring import count_blocks, spans
from covocab.transfer.sentences import Sentence
from covocab.transfer.splits import load_splits
from covocab.transfer.suite import Task, TransferSuite
from support import ROOT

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
        ("a.iob2", "0\tIda\tB-PER\n1\t#\tO\n2\tran\tO\n"),
        ("eng.train", "-DOCSTART- -X- -X- O\n\nIda NNP I-NP I-PER\n# SYM O O\nran VBD I-VP O\n"),
        ("germeval.tsv", "#\tsource\t[2009]\n1\tIda\tB-PER\tO\n2\t#\tO\tO\n3\tran\tO\tO\n\n"),
        ("wikiann", "en:Ida\tB-PER\nen:#\tO\nen:ran\tO\n\n"),
        ("bioes.txt", "token tag\nIda S-PER\n# O\nran O\n\n"),
        ("a.conllup", "# global.columns = FORM UPOS NE\nIda\tPROPN\tB-PER\n#\tSYM\tO\nran\tVERB\tO\n"),
        ("a.csv", f"text,label\n{np.array(WORDS)},{np.array(TAGS)}\n"),
        ("a.csv", f'text,label\n"{list(np.array(WORDS))}",B-PER O O\n'),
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
        ("a.conllu", "1 Ida _ X\n", "4 columns, where this file's lines must have 10"),
        ("a.iob2", "1\tIda\tO\n2\tran\tO\n1\tBen\tO\n", "line 3: the numbers start again"),
        ("a.tsv", '"text"\t"label"\n"Ida ran"\t"B-PER O"\n', "quoted = true"),
        ("a.jsonl", '{"tokens": ["Ida"], "label": ["O"]}', "unknown column 'text'"),
        ("a.iob2", "1\tIda\n2\tran\n", "it has no tags"),
        ("a.iob2", "Ida B-PER O\nran O O\n", "several columns could hold the tags"),
        ("a.conllu", conllu("a", (1, "Ida", "PROPN")), "no column holds tags such as O and B-PER"),
        ("a.csv", "text,label\n['Ida' 'ran'],[1 0]\n", "the tags are numbers"),
        ("a.csv", "text,label\n['a' ... 'z'],['O' ... 'O']\n", "NumPy cut a long list short"),
        ("a.tsv", "text\tlabel\n[Ida, ran]\t[B-PER, O]\n", "are no list"),
        ("a.csv", "text,label\nIda,B-PER\n#,O\nran,O\n", "every row has one word"),
        ("a.tsv", "sentence\tlabel\n\nIda ran\tB-PER O\nBen ran\tB-PER O\n", "unknown column 'text'"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


@pytest.mark.parametrize("name", ["a.conllu", "a.conll", "a.conllx", "a.txt"])
def test_a_treebank_gives_its_parts_of_speech_under_any_name(name):
    text = "1\tmills\tmill\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n2\tturn\tturn\tVERB\tVBP\t_\t0\troot\t_\t_\n\n"
    assert read(name, text, "tagging") == [(["mills", "turn"], ["NOUN", "VERB"])]
    assert read(name, text, "tagging", label="XPOS") == read(name, text, "tagging", label=5)
    assert read(name, text, "tagging", label=5) == [(["mills", "turn"], ["NNS", "VBP"])]


def test_of_several_tag_columns_the_user_chooses_one_for_each_language():
    text = "#mills NNS B-NP O\nturn VBP B-VP O\n"
    with pytest.raises(InputError, match="`label = 2`: column 1 has 'turn', 2 has 'VBP'"):
        read("a.conll", text, "tagging")
    task = Task.model_validate({"type": "tagging", "languages": {"en": {"train": "a.conll", "label": 2}}})
    assert load_splits(task, "en")["train"].sentences[0][1:] == (["#mills", "turn"], ["NNS", "VBP"])


def test_every_scheme_of_entity_tags_gives_iob2():
    schemes = ["B-A I-A I-A B-A O B-B", "I-A I-A I-A B-A O I-B", "B-A I-A E-A S-A O S-B", "B-A I-A L-A U-A O U-B"]
    found = read("a.tsv", "text\tlabel\n" + "".join(f"a b c d e f\t{tags}\n" for tags in schemes))
    assert [" ".join(tags) for _, tags in found] == schemes[:1] * 4


@given(st.lists(st.text("a'\"\\/[], .1é😀\u200b", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=30))
def test_a_list_in_a_cell_is_read_as_python_json_or_numpy_wrote_it(words):
    tags = list(range(len(words)))
    for written in (str, json.dumps, lambda items: str(np.array(items, dtype=object)), np.array):
        with Path("a.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([["text", "label"], [written(words), written(tags)]])
        assert read("a.csv", Path("a.csv").read_bytes().decode(), "tagging") == [(words, list(map(str, tags)))]


def test_words_in_brackets_are_no_list():
    assert read("a.tsv", "text\tlabel\n[ 1 ]\tP N P\n[1]\tX\n", "tagging") == [
        (["[", "1", "]"], ["P", "N", "P"]),
        (["[1]"], ["X"]),
    ]


def test_an_underscore_is_neither_text_nor_a_tag():
    with pytest.raises(InputError, match="line 1: every word is `_`"):
        read("a.conllu", conllu("a", (1, "_", "DET"), (2, "_", "NOUN")), "tagging")
    with pytest.raises(InputError, match="`_` is no tag"):
        read("a.tsv", "text\tlabel\nim in dem\t_ ADP DET\n", "tagging")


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


def test_a_task_has_each_language_once_and_varieties_beside_it():
    with pytest.raises(ValueError, match="de and deu_Latn are the same language"):
        Task.model_validate({"type": "tagging", "languages": {"de": "a.conllu", "deu_Latn": "b.conllu"}})
    added = dict.fromkeys(["pt-BR", "pt-PT", "zh-CN", "zh-TW", "pes_Arab", "prs_Arab", "deu"], "mine.conllu")
    task = Task.model_validate({"task": "pud", "languages": added, "targets": ["pt_br", "por"]})
    own = {code for code, data in task.languages.items() if data.all.path}
    assert own == {"pt_BR", "pt_PT", "zh_CN", "zh_TW", "fa", "prs", "de"}
    assert len(task.languages) == 26 and task.targets == ("pt_BR", "pt")


def test_the_catalogs_languages_have_the_codes_of_the_published_records():
    records = read_records(ROOT / "leaderboard/records/encoders.jsonl")
    tasks = load_toml(TransferSuite, ROOT / "suites/encoders.toml").tasks
    published = {(record.task, record.definition.target.language) for record in records}
    assert published == {(name, code) for name, task in tasks.items() for code in task.languages}


def test_f1_counts_exact_spans_and_accuracy_counts_units():
    gold = [Sentence(None, list("abcde"), ["B-PER", "I-PER", "O", "B-LOC", "B-LOC"])]
    answers = ["B-PER", "O", "O", "I-LOC", "B-LOC"]
    assert count_blocks("entities", gold, answers) == [(2, 3, 3)]
    assert percent(count_blocks("tagging", gold, answers)) == 60


@given(st.lists(st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])))
def test_spans_cover_each_tagged_word_once(tags):
    covered = sorted((place, kind) for start, end, kind in spans(tags) for place in range(start, end))
    assert covered == [(place, tag[2:]) for place, tag in enumerate(tags) if tag != "O"]
