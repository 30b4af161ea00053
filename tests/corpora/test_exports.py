"""Corpora and tasks as `datasets` itself exports them."""

from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.corpora.datasets import open_dataset
from covocab.corpora.reading import read_pairs
from covocab.corpora.spec import Corpus
from covocab.transfer.splits import load_splits
from covocab.transfer.suite import Task

PAIRS = [("null", "zero"), ("keine", "None"), ("NA", "007"), ('"Ja", sagte er', "1.50")]
WORDS = [["the", "mill", "turns"], ["it's", '"', *["Ida"] * 20]]
TAGS = [["O", "B-LOC", "O"], ["O", "O", *["B-PER"] * 20]]
EXPORTS = {
    "to_csv": "set/train.csv",
    "to_json": "set/train.jsonl",
    "to_parquet": "set/train.parquet",
    "save_to_disk": "set",
}


@pytest.fixture
def datasets(monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", Path("hf").absolute())
    Path("set").mkdir()
    return datasets


def pairs(**entry):
    return [tuple(pair) for pair in read_pairs(Corpus.model_validate({"languages": ["de", "en"]} | entry))]


def sentences(**data):
    found = load_splits(Task.model_validate({"type": "entities", "languages": {"en": data}}), "en")["train"].sentences
    return [one.units for one in found], [one.labels for one in found]


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_of_a_corpus_gives_its_pairs(datasets, export):
    getattr(datasets.Dataset.from_list([{"de": de, "en": en} for de, en in PAIRS]), export)(EXPORTS[export])
    assert pairs(dataset="set") == PAIRS
    if export in ("to_csv", "to_json"):
        assert pairs(table=EXPORTS[export]) == PAIRS


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_of_a_task_gives_its_sentences(datasets, export):
    rows = datasets.Dataset.from_dict({"text": WORDS, "label": TAGS})
    if export in ("to_parquet", "save_to_disk"):
        rows = rows.cast_column("label", datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER", "B-LOC"])))
    getattr(rows, export)(EXPORTS[export])
    assert sentences(dataset="set") == (WORDS, TAGS)
    if export in ("to_csv", "to_json"):
        assert sentences(train=EXPORTS[export]) == (WORDS, TAGS)


def test_saved_splits_with_a_translation_column(datasets):
    rows = datasets.Dataset.from_dict({"translation": [{"deu_Latn": de, "eng_Latn": en} for de, en in PAIRS]})
    datasets.DatasetDict(train=rows.select([0]), test=rows).save_to_disk("set")
    assert pairs(dataset="set", split="test") == PAIRS
    with pytest.raises(InputError, match="unknown split 'dev'; choose from test, train"):
        pairs(dataset="set", split="dev")


def test_a_csv_file_on_the_hub_keeps_the_word_null(datasets):
    """With a revision, the folder is read as a repository is."""
    Path("set/train.csv").write_text("de,en\nnull,zero\nkeine,None\n")
    with open_dataset("set", None, "0" * 40, ["de", "en"], None) as splits:
        assert [tuple(row.values()) for row in splits["train"]] == PAIRS[:2]


def test_a_data_sets_branch_is_read_at_the_commit_that_it_first_had(datasets, monkeypatch):
    def refuse(name, config, revision):
        raise OSError(f"asked for {revision}")

    monkeypatch.setattr("covocab.corpora.datasets.commit_of", lambda name, revision, kind: f"the {kind}'s commit")
    monkeypatch.setattr(datasets, "load_dataset_builder", refuse)
    with pytest.raises(InputError, match="asked for the dataset's commit"):
        pairs(dataset="lab/corpus", revision="main")


def test_quotes_in_a_folders_tsv_are_text_as_in_any_other(datasets):
    Path("set/train.tsv").write_text('de\ten\n"Ja," sagte er.\t"Yes\nNein\tNo"\n')
    assert pairs(dataset="set") == [('"Ja," sagte er.', '"Yes'), ("Nein", 'No"')]
