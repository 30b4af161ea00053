"""English into a language beside its auxiliary."""

import json
from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.translation.kind import load_cases
from covocab.translation.target_side import encode_tagged, wrong_language
from support import run_here, sentences, write_pairs, write_suite

INTO = {"source": '"en"', "target": '"de"', "shared_side": '"target"', "seeds": "[1]"}
INTO |= {role: f'{{ source = "{role}.en", target = "{role}.de" }}' for role in ("train", "valid", "test")}
INTO |= {"auxiliary": '{ sv = { source = "talk.en", target = "talk.sv" } }'}


def suite(**changes):
    return write_suite(**INTO | changes)


@pytest.mark.parametrize("tokenizer", ["bpe", "byte-bpe", "characters"])
def test_the_inputs_are_tagged_and_the_outputs_spell_each_languages_text(tokenizer):
    _, joint, disjoint = cases = load_cases(suite(), [tokenizer])
    for case in cases:
        data, own = encode_tagged(case), case.selected("train").pairs
        source, target = (side.tolist() for side in data.pairs("train"))
        tags = [data.inputs[line[0]] for line in source]
        assert tags == ["into source"] * own + ["into auxiliary"] * (len(tags) - own)
        wanted = [line for part in case.parts if part.role == "train" for line in case.texts.selected(part).source]
        assert [data.target.text(line[:-1]) for line in target] == wanted
        assert set(wanted[:own]) <= set(Path("train.de").read_text().splitlines())
    assert len(encode_tagged(joint).target.names) < len(encode_tagged(disjoint).target.names)


def test_a_table_and_an_invented_language_are_turned_round_too():
    write_suite()
    Path("both.tsv").write_text("de\ten\n" + "".join(f"{own}\t{english}\n" for own, english in sentences(200)))
    auxiliary = '{ sv = { invented = { domain = "talk", script = "cyrillic" }, lines = 200 } }'
    case = load_cases(suite(train='{ table = "both.tsv" }', auxiliary=auxiliary))[1]
    assert case.selected("train").fingerprint == load_cases(suite())[1].selected("train").fingerprint
    assert not any(line.isascii() for line in case.selected("train", "sv").source)


def test_the_wrong_language_is_an_auxiliarys_or_a_copy_of_the_source():
    write_suite()
    write_pairs("talk.sv", "talk.en", other := sentences(200, "sv", cognates=0))
    case = load_cases(suite())[1]
    right, copies = list(case.selected("test").source), list(case.selected("test").target)
    mixed = right[:10] + copies[10:15] + [line for line, _ in other[:5]]
    assert (wrong_language(case, right).score, wrong_language(case, mixed).score) == (0, 50)


def test_a_run_is_recorded_in_its_true_direction_and_scored_against_the_target(cli):
    records = run_here(suite(updates="4", regimes='["joint", "disjoint"]'))
    assert not [fault for record in records.values() for fault in record.faults()]
    Path("german.py").write_text(
        f"def score(sources, translations, references):\n    known = {Path('test.de').read_text()!r}\n"
        "    return [float(b in known and a not in known) for a, b in zip(sources, references)]\n"
    )
    cli("score", "toy.toml", "--metric", "german.py")
    found = json.loads(cli("report", "--format", "json").out)
    assert {(row["source"], row["target"], row["metric"]) for row in found["deltas"]} == {
        ("en", "de", metric) for metric in ("chrf", "bpc", "bleu", "wrong-language", "german")
    }
    assert {row["mean"] for row in found["scores"] if row["metric"] == "german"} == {1}
    assert "source side" in cli("export", "toy.toml", "--out", "out", code=2).err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train": None}, "train: is required"),
        ({"sweep": '{ "train.lines" = [0, 5] }'}, "from no pairs"),
        ({"child": "{}"}, "`child` does not go with"),
        ({"regimes": '["shuffled"]'}, "shuffled would change"),
        ({"test": '{ source = "test.de", target = "test.en" }'}, "translates en to de, but `source` is named for de"),
        ({"source": '["en", "fr"]'}, "it is `target` that may be a list"),
    ],
)
def test_what_cannot_go_with_it_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        load_cases(suite(**changes))
