"""Tasks that cannot be learnt or tested."""

from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.transfer.cases import load_transfer_cases
from covocab.transfer.checks import check_data


def write_task(train, test, kind="classification", files='train = "train.tsv", test = "test.tsv"', settings=""):
    """train, test: each sentence's labels, with `|` between sentences."""
    for name, labelled in {"train": train, "test": test}.items():
        rows = [(f"{name}{n} " * len(labels.split()), labels) for n, labels in enumerate(labelled.split("|"))]
        Path(f"{name}.tsv").write_text("text\tlabel\n" + "".join(f"{text}\t{labels}\n" for text, labels in rows))
    Path("model").mkdir(exist_ok=True)
    Path("model/config.json").write_text("{}")
    task = f'[tasks.t]\ntype = "{kind}"\nlanguages.de = {{ {files} }}'
    Path("mine.toml").write_text(f'kind = "transfer"\n{settings}\nmodels.m.folder = "model"\n{task}')
    return Path("mine.toml")


def check(suite):
    grid = load_transfer_cases(suite)[0].grid
    check_data(grid)
    return grid.data("de")["test"].labels


@pytest.mark.parametrize(
    ("kind", "train", "test", "message"),
    [
        ("classification", "sport|art", "Sport|art", "test set of de has the label 'Sport', and the training set"),
        ("classification", "sport|Sport.|art", "sport|art", "Spell them alike"),
        ("classification", "real estate|art", "real_estate|art", "Spell them alike"),
        ("classification", "sport|art", "sports|art", "'sports', where the training set of de has 'sport'"),
        ("classification", "sport|art", "0|1|art", "most test labels of de"),
        ("classification", "art|art", "art|art", "has one label"),
        ("entities", "B-PER O|O O", "B-per O|O O", "Spell them alike"),
        ("entities", "B-PER O|O O", "B-PERSON O|O O", "most test labels of de, such as 'PERSON'"),
        ("entities", "B-PER O|O O", "O O|O O", "the test set of de has no entity"),
        ("tagging", "NOUN VERB|X X", "NN VB|X NN", "Use one set of labels"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(kind, train, test, message):
    with pytest.raises(InputError, match=f"task t: .*{message}"):
        check(write_task(train, test, kind))


@pytest.mark.parametrize(
    ("kind", "train", "test"),
    [("classification", "sport|art", "sport|art|travel"), ("tagging", "n N|CCONJ n", "N n|SCONJ N")],
)
def test_a_source_may_lack_a_label_and_a_tag_set_may_use_case(kind, train, test):
    assert check(write_task(train, test, kind)) == test.replace("|", " ").split()


def test_one_file_is_not_both_trained_and_tested_on(cli):
    suite = write_task("sport|art", "sport|art", files='train = "train.tsv", test = "train.tsv"')
    assert "2 of the 2 test sentences of de are in the training set of de" in cli("check", suite, code=2).err


def test_the_test_set_does_not_pick_the_epoch():
    files = 'train = "train.tsv", valid = "test.tsv", test = "test.tsv"'
    assert check(write_task("sport|art", "sport|art", files=files)) == ["sport", "art"]
    with pytest.raises(InputError, match="test sentences of de are in the validation set"):
        check(write_task("sport|art", "sport|art", files=files, settings='mode = "finetune"'))


def test_text_that_is_all_one_word_is_refused():
    suite = write_task("sport|art", "sport|art")
    Path("train.tsv").write_text("text\tlabel\n_\tsport\n_\tart\n")
    with pytest.raises(InputError, match="all the training text of de is '_'"):
        check(suite)
