"""MASSIVE, on an archive of invented text in its layout."""

import io
import json
import random
import re
import tarfile
from pathlib import Path

import pytest

from covocab.base.storage import digest
from covocab.corpora.spec import catalog
from covocab.experiment.loading import load_cases
from covocab.runner.kinds import suite_kind
from support import ROOT, sentences, shared

SPLITS = ["train"] * 8 + ["dev", "test"]
SUITE = re.findall(r"(?s)```toml\n(source = \"nb\".*?)```", (ROOT / "docs/corpora.md").read_text(encoding="utf-8"))[0]


@pytest.fixture
def archive(monkeypatch):
    """Danish is Norwegian here, but for its first test sentence, which is also its first for training.

    A Finnish test sentence is spelt like an English one for training.
    """
    pairs = {"nb-NO": sentences(300), "da-DK": sentences(300), "fi-FI": sentences(300, cognates=0)}
    texts = {locale: [own for own, _ in found] for locale, found in pairs.items()}
    texts["en-US"] = [f"{english} {number}" for number, (_, english) in enumerate(pairs["nb-NO"])]
    texts["da-DK"][0] = texts["nb-NO"][9]
    texts["fi-FI"][9] = texts["en-US"][1]
    with tarfile.open("copy.tar.gz", "w:gz") as tar:
        for locale, lines in texts.items():
            fields = {n: [SPLITS[n % 10], ["alarm", "news"][n < 100], line] for n, line in enumerate(lines)}
            monkeypatch.setitem(catalog()["massive"]["locales"], locale, digest(fields))
            rows = [{"id": str(n), "partition": a, "scenario": b, "utt": c} for n, (a, b, c) in fields.items()]
            random.Random(locale).shuffle(rows)
            content = "".join(json.dumps(row) + "\n" for row in rows).encode()
            member = tarfile.TarInfo(f"1.1/data/{locale}.jsonl")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    monkeypatch.setenv("COVOCAB_MASSIVE", "copy.tar.gz")
    return texts


def suite(*changes, more=""):
    text = SUITE.replace("500", "20")
    for old, new in changes:
        text = text.replace(old, new)
    Path("suite.toml").write_text(text + more)
    return Path("suite.toml")


def numbers(selection):
    return [int(line.rpartition(" ")[2]) for line in selection.target]


def test_auxiliaries_get_the_same_sentences_and_the_source_other_ones(archive):
    more = 'fin = { corpus = "massive" }\n[tokenizer_text]\nnb = { corpus = "massive", lines = 50 }'
    cases = {case.name: case for case in load_cases(suite(more=more))}
    danish, finnish = cases["da-joint-seed1"].selected("train", "da"), cases["fin-joint-seed1"].selected("train", "fin")
    own = cases["baseline-seed1"].selected("train")
    assert numbers(danish) == numbers(finnish) and (own.pairs, danish.pairs) == (20, 240 - 50)
    assert not {*numbers(own)} & {*numbers(danish)}
    assert list(finnish.source) == [archive["fi-FI"][n] for n in numbers(finnish)]


def test_every_source_gets_the_same_sentences_too(archive):
    norwegian, finnish = (load_cases(suite(('"nb"', code)))[1] for code in ('"nb"', '"fi"'))
    for part in (["train"], ["train", "da"], ["valid"]):
        assert numbers(norwegian.selected(*part)) == numbers(finnish.selected(*part))


def test_no_line_that_a_model_is_scored_on_is_in_its_auxiliary(archive):
    model = ('source = "nb"\ntarget = "en"', 'kind = "language-model"\nlanguage = "nb"')
    into = (model[0], 'source = "en"\ntarget = "nb"\nshared_side = "target"')
    for change in (model, into):
        case = suite_kind(path := suite(change)).load_cases(path, [])[1]
        assert set(case.selected("test").source) <= set(archive["nb-NO"]) and case.selected("train", "da").pairs
        assert not set(case.selected("test").source) & set(case.selected("train", "da").source)


def test_a_split_and_its_scenarios(archive):
    case = load_cases(suite(('"test" }', '"test", scenarios = ["news"] }')))[0]
    assert numbers(case.selected("test")) == list(range(9, 100, 10))
    assert numbers(case.selected("valid")) == list(range(8, 300, 10))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"dev"', '"valid"'), "unknown split 'valid'; choose from dev, test, train"),
        (('"dev"', '"dev", scenarios = ["alarms"]'), "did you mean 'alarm'"),
        (("da = ", "zh = "), "choose from zh-CN, zh-TW"),
        (("da = ", "et = "), "no one locale for et"),
        ((", lines = 20", ""), "An auxiliary also leaves out the source's text"),
    ],
)
def test_what_it_lacks_is_named(archive, cli, change, message):
    assert message in cli("check", suite(change), code=2).err


def test_a_copy_with_other_text_is_refused(archive, cli, monkeypatch):
    monkeypatch.setitem(catalog()["massive"]["locales"], "nb-NO", digest("other text"))
    assert "nb-NO.jsonl does not have the text of MASSIVE 1.1" in cli("check", suite(), code=2).err


def test_the_pinned_text_is_the_real_one(monkeypatch):
    monkeypatch.setenv("COVOCAB_MASSIVE", str(shared("data/translation/massive/massive-1.1-copy.tar.xz")))
    case = load_cases(suite(('"nb"', '"af"'), ('"en"', '"am"')))[0]
    assert case.selected("test").pairs == 2974
