"""Language codes, and the direction in which a suite gets a corpus."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.base.languages import canonical, iso_code
from covocab.corpora.reading import read_pairs
from covocab.corpora.spec import Corpus, catalog
from support import load_suite, write_suite


def suite(source, target, corpus, **changes):
    sets = dict.fromkeys(["train", "valid", "test"], corpus)
    return load_suite(write_suite(source=f'"{source}"', target=f'"{target}"', **sets | {"auxiliary": None} | changes))


def suffixes(corpus):
    return [Path(file.name.removesuffix(".gz")).suffix for file in corpus.files()]


@pytest.mark.parametrize(
    "spellings",
    [
        ("de", "DE", "deu", "deu_Latn", "ger"),
        ("zh", "zho_Hans", "cmn"),
        ("zh_TW", "zh-tw", "zh-Hant-TW"),
        ("ar", "arb_Arab"),
        ("ko", "kor_Hang"),
        ("prs", "prs_Arab", "fa-AF"),
        ("svelic",),
    ],
)
def test_every_spelling_of_a_code_is_one_language(spellings):
    assert set(map(canonical, spellings)) == {spellings[0]}


def test_regions_scripts_and_varieties_are_languages_of_their_own():
    codes = "zh zh-CN zh-TW zho_Hant yue pt pt-BR pt-PT pes_Arab prs_Arab sr sr-Latn swh swc ca ca-valencia de de_gsd"
    assert len(set(map(canonical, codes.split()))) == len(codes.split())
    assert [iso_code(code) for code in ("pt_BR", "prs_Arab", "fa")] == ["por", "prs", "pes"]


@given(
    st.from_regex(
        r"(de|zho|pt|fas|prs|sh|nob|und|x|[a-z]{2,3})([-_](Latn|Hant|AF|TW|419|x|u|[a-z]{3}))*", fullmatch=True
    )
)
def test_the_one_spelling_is_its_own(code):
    assert canonical(canonical(code)) == canonical(code) and iso_code(canonical(code)) == iso_code(code)


def test_a_catalog_entry_gives_the_asked_direction():
    assert suffixes(suite("uk", "en", '{ corpus = "tatoeba-uk" }').train) == [".ukr", ".eng"]
    assert suffixes(suite("en", "uk", '{ corpus = "tatoeba-uk" }').train) == [".eng", ".ukr"]
    both = suite("eng_Latn", "deu", '[{ corpus = "multi30k-de" }, { corpus = "wmt-news-de" }]').test
    assert suffixes(both) == [".en", ".de", *[".eng", ".deu"] * 12]


def test_each_catalog_entry_states_the_languages_of_its_files():
    for name, entry in filter(lambda item: item[0] != "massive", catalog().items()):
        for part in Corpus.model_validate({"corpus": name}).walk():
            names = [file.full_name.removesuffix(".gz") for file in (part.source, part.target) if file]
            assert [canonical(name.rpartition(".")[2]) for name in names] in ([], [*map(canonical, entry["languages"])])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": '"et"', "train": '{ corpus = "tatoeba-uk" }'}, "train: tatoeba-uk holds uk and en, but et and en"),
        ({"auxiliary": '{ fi = { corpus = "tatoeba-ru" } }'}, "auxiliary.fi: tatoeba-ru holds ru and en"),
        ({"tokenizer_text": '{ de = { corpus = "tatoeba-sv" } }'}, "tatoeba-sv holds sv and en"),
        ({"test": '{ source = "test.en", target = "test.de" }'}, "`source` is named for en and `target` for de"),
        ({"test": '{ table = "a.tsv", source = "eng", target = "deu" }'}, "Swap them"),
    ],
)
def test_a_corpus_in_other_languages_is_refused(cli, changes, message):
    assert message in cli("check", write_suite(**changes), code=2).err


def test_languages_under_names_of_the_users_own_are_stated():
    with pytest.raises(InputError, match=r'add `languages = \["pt", "en"\]`'):
        suite("pt-BR", "en", '{ corpus = "tatoeba-pt" }')
    stated = '{ parts = [{ corpus = "tatoeba-pt" }], languages = ["en", "pt"] }'
    assert suffixes(suite("en", "pt-BR", stated).train) == [".eng", ".por"]


def test_a_tokenizer_may_learn_from_any_entry_that_has_its_language():
    texts = '{ en = { corpus = "tatoeba-sv" }, uk = { corpus = "tatoeba-uk" } }'
    found = suite("en", "uk", '{ corpus = "tatoeba-uk" }', tokenizer_text=texts).tokenizer_text
    assert suffixes(found["en"][0].corpus) == [".eng", ".swe"] and suffixes(found["uk"][0].corpus) == [".eng", ".ukr"]


@pytest.mark.parametrize(
    ("code", "pair"), [("deu_Latn", "de-en"), ("nob", "en-nb"), ("pt-BR", "en-pt_BR"), ("tl", "en-tl")]
)
def test_opus_is_asked_in_its_own_spelling(code, pair):
    assert suite(code, "eng", '{ opus = "Books", version = "v1" }').train.source.name.endswith(f"/{pair}.txt.zip")


def test_a_table_with_the_languages_as_its_header_needs_no_columns():
    Path("a.csv").write_text("EN,DE\nhouse,Haus\n")
    assert list(read_pairs(suite("de", "en", '{ table = "a.csv" }').train)) == [("Haus", "house")]
    with pytest.raises(InputError, match="this is a header"):
        list(read_pairs(suite("de", "en", '{ table = "a.csv", source = 2, target = 1 }').train))
