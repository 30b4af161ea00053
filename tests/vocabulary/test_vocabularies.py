import json
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

from covocab.base.languages import distances, iso_code
from covocab.experiment.cutting import Cutting
from covocab.experiment.loading import load_cases
from covocab.records.overlap import overlap_of_overlaps
from covocab.translation.encoding import encode
from covocab.vocabulary.overlap import literal_predictors
from covocab.vocabulary.rows import UNKNOWN, assign_rows
from support import write_pairs, write_suite


def cases(**changes):
    return {case.name.removesuffix("-seed1"): case for case in load_cases(write_suite(seeds="[1]", **changes))}


def test_the_papers_identity_holds_and_disjoint_shares_two():
    found = cases()
    pieces = Cutting(found["sv-joint"]).sources
    equal = len(pieces["train"].counts.keys() & pieces["auxiliary"].counts.keys())
    for name, overlap in {"sv-joint": equal + 2, "sv-disjoint": 2}.items():
        facts = encode(found[name]).vocabulary
        assert facts.overlap.tokens == facts.source + facts.auxiliary - facts.merged == overlap
    assert equal > 20


def test_joint_and_disjoint_have_the_same_sentences_and_cuts():
    joint, disjoint = (encode(cases()[name]) for name in ("sv-joint", "sv-disjoint"))
    assert joint.pairs("train")[1].tolist() == disjoint.pairs("train")[1].tolist()
    assert joint.pairs("train")[0].lengths.tolist() == disjoint.pairs("train")[0].lengths.tolist()
    assert not set(disjoint.rows.of["de"].values()) & set(disjoint.rows.of["sv"].values())


def test_half_the_data_keeps_the_full_vocabularies():
    found = cases(variants="{ half = { share = 0.5 } }")
    full, half = encode(found["sv-joint"]), encode(found["half-sv-joint"])
    assert half.rows == full.rows
    assert len(half.pairs("train")[0]) == pytest.approx(len(full.pairs("train")[0]) / 2, abs=1)


def test_size_matched_is_disjoint_and_about_as_large_as_joint():
    found = cases(regimes='["joint", "disjoint", "size-matched"]', vocabulary_size="400")
    joint, disjoint, matched = (encode(case).vocabulary for case in found.values())
    assert matched.overlap.tokens == 2
    assert abs(matched.merged - joint.merged) < (disjoint.merged - joint.merged) / 2


def test_only_the_papers_target_vocabulary_can_miss_a_reference():
    write_suite()
    write_pairs("test.de", "test.en", [("€ uno", "5 € … Ω"), ("due", "two")])
    whole, seen = (encode(cases(target_vocabulary=f'"{kind}"')["baseline"]) for kind in ("tokenizer", "seen"))
    assert UNKNOWN not in whole.pairs("test")[1].ids and UNKNOWN in seen.pairs("test")[1].ids
    assert whole.vocabulary.unknown_percent > 0


def test_byte_pieces_decode_and_never_add_a_line():
    target = encode(cases()["baseline"]).target
    euro = [target.rows[f"<0x{byte:02X}>"] for byte in "€".encode()]
    assert target.text(euro) == "€"
    assert set(target.text(euro[:2])) == {"\ufffd"}
    assert target.text([*euro, target.rows["<0x0A>"], *euro]) == "€ €"
    assert target.rows["<0x0A>"] in target.banned


def test_awkward_tokens_and_the_code_no_survive_saving():
    awkward = ["no", "on", "null", "~", "010", "a\x85b", "</s>"]
    Path("odd.py").write_text(
        f"class T:\n    def encode(self, lines, language):\n        return [{awkward!r} for _ in lines]\n"
        "def train(corpora, size):\n    return T()\n"
    )
    case = cases(tokenizers='["odd.py"]', auxiliary='{ no = { source = "talk.sv", target = "talk.en" } }')[
        "odd-no-joint"
    ]
    rows = encode(case).rows
    assert sorted(rows.of["de"]) == sorted(awkward) and min(rows.of["de"].values()) == 2
    assert case.definition.auxiliaries[0].language == "no"


def test_a_model_retrained_in_place_cuts_anew():
    def first_case(size):
        suite = write_suite(tokenizers='["tok.model"]')
        sentencepiece.SentencePieceTrainer.train(input="train.de", model_prefix="tok", vocab_size=size, minloglevel=2)
        case = load_cases(suite)[0]
        return case.id, encode(case).vocabulary.source

    (first, small), (second, large) = first_case(60), first_case(100)
    assert first != second and small < 61 < large


def test_the_overlap_of_overlaps_counts_what_all_three_share():
    other = '{ invented = { domain = "talk", cognates = 0.3 }, lines = 200 }'
    found = cases(auxiliary=f'{{ sv = {{ source = "talk.sv", target = "talk.en" }}, fi = {other} }}')
    sv, fi = (Cutting(found[name]).sources for name in ("sv-joint", "fi-joint"))
    expected = sv["train"].counts.keys() & sv["auxiliary"].counts.keys() & fi["auxiliary"].counts.keys()
    count, commonest = overlap_of_overlaps(
        *(encode(found[name]).vocabulary.overlap for name in ("sv-joint", "fi-joint"))
    )
    assert count == len(expected) + 2 and set() < set(commonest) <= expected


def test_the_overlap_command_counts_as_the_paper_does(cli):
    Path("a.txt").write_text("ab\n")
    Path("b.txt").write_text("bcd\n")
    found = json.loads(cli("overlap", "a.txt", "b.txt", "--tokenizer", "characters", "--format", "json").out)
    assert (found["sizes"], found["shared"], found["joint"]) == ([5, 6], 4, 7)  # with ▁, </s> and <unk>
    assert "two or three files" in cli("overlap", "a.txt", code=2).err


pieces = st.lists(st.sampled_from("abcdefgh"), unique=True)


@given(st.lists(pieces, min_size=1, max_size=4), pieces)
def test_two_pieces_of_any_languages_share_a_row_exactly_if_they_are_tied(vocabularies, tied):
    seen = dict(zip("wxyz", vocabularies, strict=False))
    rows = assign_rows(seen, {language: {piece: piece for piece in tied} for language in "xyz"})
    for first, second in combinations(seen, 2):
        for left, right in product(seen[first], seen[second]):
            assert (rows.of[first][left] == rows.of[second][right]) == (left == right and left in tied)
    assert len(set(rows.names)) == len(rows.names)


@given(st.text("abcde", min_size=1), st.text("cdefg", min_size=1))
def test_literal_predictors_agree_with_their_definitions(first, second):
    p, q = (np.array([text.count(letter) for letter in "abcdefg"]) / len(text) for text in (first, second))
    found = literal_predictors(Counter(first), Counter(second))
    assert found["js_divergence"] == pytest.approx(np.nan_to_num(jensenshannon(p, q, base=2)) ** 2, abs=1e-9)
    assert found["shared_mass"] == pytest.approx(np.minimum(p, q).sum())
    assert found["type_overlap"] == len({*first} & {*second}) / len({*first, *second})


def test_uriel_puts_swedish_nearer_to_german_than_finnish():
    assert iso_code("de") == iso_code("deu") == iso_code("deu_Latn") == "deu"
    near, far = distances("de", "sv"), distances("deu_Latn", "fi")
    assert near["genetic_distance"] < far["genetic_distance"] == 1
    assert near["syntactic_distance"] < far["syntactic_distance"]
    assert distances("de", "svelic") == {}
