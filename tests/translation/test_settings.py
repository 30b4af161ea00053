"""A suite does what it says, and each score comes from a model that is good for it."""

from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from covocab.corpora.selection import text_of
from covocab.experiment.cutting import Cutting
from covocab.experiment.loading import load_cases
from covocab.model.recipe import preset
from covocab.translation.encoding import encode
from covocab.vocabulary.rows import to_rows
from covocab.vocabulary.segmentation import segment
from covocab.vocabulary.submissions import paper_tokenizer
from support import TOY_MODEL, run_here, sentences, write_pairs, write_suite


def cases(**changes):
    return {case.name.removesuffix("-seed1"): case for case in load_cases(write_suite(seeds="[1]", **changes))}


def test_a_baseline_that_overfits_translates_with_a_later_checkpoint_than_its_best_by_bpc():
    def baseline(more):
        model = (
            f'{{ preset = "tiny", layers = 1, batch_tokens = 256, validate_every = 10, beam = 1, patience = 99{more} }}'
        )
        settings = {"train": '{ source = "train.de", target = "train.en", lines = 40 }', "updates": "100"}
        settings["tokenizer_text"] = "{ de = TEXT, en = TEXT }".replace(
            "TEXT", '{ source = "train.de", target = "train.en" }'
        )
        return run_here(write_suite(model=model, **settings), only=["baseline-seed1"])["baseline-seed1"]

    usual, early = baseline(""), baseline(', select_by = "bpc"')
    assert usual.training.best_update == early.training.translating_update < usual.training.translating_update
    assert usual.scores["bpc"] == early.scores["bpc"] and usual.validation["chrf"] > early.validation["chrf"]


def test_validation_scores_are_of_the_sources_text_whatever_an_auxiliary_adds():
    write_suite()
    write_pairs("dev.sv", "dev.en", sentences(40, "sv", seed=7, domain="names"))
    auxiliary = '{ sv = { source = "talk.sv", target = "talk.en", valid = { source = "dev.sv", target = "dev.en" } } }'
    suites = write_suite(updates="10", auxiliary=auxiliary), write_suite(name="plain", updates="10")
    added, plain = (run_here(suite, only=["sv-joint-seed1"])["sv-joint-seed1"] for suite in suites)
    assert added.validation["bpc"] == pytest.approx(plain.validation["bpc"], rel=1e-4) and added.id != plain.id
    assert added.training.curve[0] == pytest.approx(plain.training.curve[0], abs=2e-4)


@pytest.mark.parametrize(
    ("suite", "variant", "expected"),
    [
        ({"model": '"base"', "updates": None}, "model = { dropout = 0.3 }", preset("base", dropout=0.3)),
        ({"model": '"tiny"'}, "model = { updates = 900 }", preset("tiny", updates=900)),
        (
            {"model": "{ dropout = 0.3, updates = 5 }", "updates": None},
            "updates = 7",
            preset("small", dropout=0.3, updates=7),
        ),
        ({"model": "{ dropout = 0.3 }"}, 'model = "tiny"', preset("tiny", dropout=0.3, updates=20)),
    ],
)
def test_a_variant_changes_only_what_it_names(suite, variant, expected):
    assert cases(variants=f"{{ v = {{ {variant} }} }}", **suite)["v-baseline"].recipe == expected


def test_a_variants_model_is_checked_as_a_whole(cli):
    suite = write_suite(model=f"{{ {TOY_MODEL} }}", variants="{ odd = { model = { heads = 3 } } }")
    assert "variants.odd.model: width 16 is not a multiple of 3 heads" in cli("check", suite, code=2).err


def test_a_variants_vocabulary_size_leaves_the_target_alone():
    found = cases(variants="{ more = { vocabulary_size = 400 } }")
    main, more = encode(found["sv-joint"]), encode(found["more-sv-joint"])
    assert more.target.names == main.target.names and more.vocabulary.source > main.vocabulary.source
    assert more.pairs("train")[1].tolist() == main.pairs("train")[1].tolist()


def test_a_regime_learns_from_a_variants_share_alone():
    Path("count.py").write_text(
        "def regime(source, auxiliary):\n    assert len(source.tolist()) == 50\n    return {}\n"
    )
    found = cases(regimes='["joint", "aligned", "count.py"]', variants="{ part = { share = 0.25 } }")
    assert encode(found["part-sv-count"]).vocabulary.overlap.tokens == 2
    assert encode(found["part-sv-aligned"]).rows != encode(found["sv-aligned"]).rows
    assert encode(found["part-sv-joint"]).rows == encode(found["sv-joint"]).rows


def test_size_matched_refuses_a_tokenizer_that_has_no_size(cli):
    suite = write_suite(regimes='["size-matched"]', tokenizers='["characters"]')
    assert "size-matched needs a tokenizer" in cli("check", suite, code=2).err


@pytest.mark.parametrize(
    ("code", "files", "message"),
    [
        ("nl", ("other.de", "other.nl"), "labelled 'de' and 'nl'"),
        ("nl", ("a.txt", "b.txt"), "reads like the suite's de"),
        ("deu", ("a.txt", "b.txt"), "a language code of their own"),
    ],
)
def test_an_auxiliary_from_the_suites_own_source_language_is_refused(cli, code, files, message):
    write_pairs(
        *files, [(a[0], b[0]) for a, b in zip(sentences(200, seed=8), sentences(200, "nl", 8, cognates=0), strict=True)]
    )
    suite = write_suite(auxiliary=f'{{ {code} = {{ source = "{files[0]}", target = "{files[1]}" }} }}')
    assert message in cli("check", suite, code=2).err


def test_a_variety_of_the_source_language_may_have_its_file_ending(cli):
    write_pairs("swiss.de", "swiss.en", sentences(200, "sv", cognates=0.9))
    suite = write_suite(regimes='["joint"]', auxiliary='{ de-CH = { source = "swiss.de", target = "swiss.en" } }')
    assert "is valid" in cli("check", suite).out


@pytest.fixture(scope="module")
def cutting(tmp_path_factory, shared_cache):
    return Cutting(load_cases(write_suite(tmp_path_factory.mktemp("suite")))[0])


@given(
    st.text(st.characters(exclude_characters="\0\r\n\ufeff", codec="utf-8") | st.sampled_from(" \t▁\u200c"), min_size=1)
)
@example("می\u200cخواهم ۵\u00a0m² … ½  ﬁn，ｶ e\u0301 ▁x")
def test_decoding_the_encoded_reference_gives_it_back(cutting, line):
    Path("line").write_bytes(f"a{line}z".encode())
    tokenizer, vocabulary = paper_tokenizer(cutting.setting.target_normalization), cutting.target_vocabulary
    learn, text = {"en": cutting.case.texts.tokenizer_text("en")}, {"text": ("en", text_of(Path("line")))}
    cut = segment(tokenizer, learn, text, cutting.setting.vocabulary_size, 1.0)["text"]
    assert vocabulary.text(to_rows(cut, vocabulary.rows).tolist()[0][:-1]) == f"a{line}z"


@pytest.mark.parametrize("path", [r"C:\Users\a.de", r"data\a.de"])
def test_a_windows_path_in_double_quotes_is_explained(cli, path):
    suite = write_suite(train=f'{{ source = "{path}", target = "train.en" }}')
    assert "Windows path with / or in single quotes" in cli("check", suite, code=2).err
