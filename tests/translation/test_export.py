"""Cases go out to other trainers, and their translations come back."""

import json
import re
import shutil
from pathlib import Path

import pytest
import sacrebleu
import yaml
from hypothesis import given
from hypothesis import strategies as st

import covocab
from covocab.experiment.loading import load_cases
from covocab.records.store import read_records, write_records
from covocab.translation.encoding import encode
from covocab.translation.exported import as_words
from support import outcomes, write_suite

JOINT = Path("out/sv-joint-seed1")


def lines(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


def translate(folder=Path("out"), name="translations.txt"):
    """Stand in for a trainer: the references, each without its last few words; joint loses the fewest."""
    for case in folder.glob("*-seed?"):
        lost = (1 if "-joint" in case.name else 3) + (case.name.endswith("2"))
        made = (
            " ".join(line.split()[: -lost if number % 4 else -1])
            for number, line in enumerate(lines(case / "test.target.txt"))
        )
        (case / name).write_text("".join(f"{line}\n" for line in made), encoding="utf-8")


@pytest.fixture
def exported(cli):
    assert "6 cases are in out" in cli("export", write_suite(), "--out", "out").out


def test_text_tokens_and_ids_are_line_for_line_what_covocab_trains_on():
    auxiliary = '{ sv = { source = "talk.sv", target = "talk.en", weight = 2 } }'
    suite = write_suite(auxiliary=auxiliary, variants="{ half = { share = 0.5 } }", seeds="[1]")
    for case, folder in zip(load_cases(suite), covocab.export(suite, "out"), strict=True):
        data, parts = encode(case), json.loads((folder / "case.json").read_text())["parts"]
        for role in ("train", "valid", "test"):
            rows = [json.loads(line) for line in lines(folder / f"{role}.jsonl")]
            assert len(rows) == sum(part["lines"] for part in parts if part["role"] == role)
            for side, key, ours in zip(("source", "target"), ("input_ids", "labels"), data.pairs(role), strict=True):
                words, pieces = lines(folder / f"{side}.vocab"), lines(folder / f"{role}.{side}.pieces")
                assert [row[key] for row in rows] == ours.tolist()
                assert [[words.index(word) for word in line.split(" ")] + [0] for line in pieces] == ours.tolist()
                if role == "train":
                    spelt = [line.replace("@sv", "").replace(" ", "").replace("▁", " ").strip() for line in pieces]
                    spelt = [re.sub("<0x(..)>", lambda byte: chr(int(byte[1], 16)), line) for line in spelt]
                    assert spelt == lines(folder / f"train.{side}.txt")
    assert len(lines(Path("out/half-sv-joint-seed1/train.jsonl"))) * 2 == pytest.approx(
        len(lines(JOINT / "train.jsonl")), abs=3
    )


def test_joint_shares_tokens_disjoint_shares_none_and_seeds_share_files(exported):
    def shared(folder):
        own = json.loads((folder / "case.json").read_text())["parts"][0]["lines"]
        pieces = lines(folder / "train.source.pieces")
        return set(" ".join(pieces[:own]).split()) & set(" ".join(pieces[own:]).split())

    assert len(shared(JOINT)) > 20 and not shared(Path("out/sv-disjoint-seed1"))
    assert (JOINT / "train.jsonl").samefile("out/sv-joint-seed2/train.jsonl")
    settings = yaml.safe_load(Path("out/sv-joint-seed2/marian.yml").read_text())
    assert (settings["seed"], settings["dim-emb"], settings["after"]) == (2, 16, "20u")
    assert all((JOINT / name).exists() for key in ("train-sets", "valid-sets", "vocabs") for name in settings[key])


@given(st.lists(st.text(" \n\u2028a'") | st.sampled_from(["</s>", "<unk>", "<U+0020>"]) | st.text()))
def test_any_pieces_become_distinct_words(pieces):
    words = as_words(pieces)
    assert words[:2] == ["</s>", "<unk>"] and len(set(words)) == len(pieces) + 2
    assert " ".join(words).split() == "\n".join(words).splitlines() == words


def test_no_file_of_the_users_is_touched(cli, exported):
    assert "holds files that covocab did not export" in cli("export", "toy", "--out", ".", code=2).err
    assert "did not export" in cli("export", "toy", "--out", "train.de", code=2).err
    (JOINT / "marian.yml").write_text("edited")
    whole = (JOINT / "train.jsonl").read_bytes()
    (JOINT / "train.jsonl").unlink()
    cli("export", "toy", "--out", "out")
    assert (JOINT / "marian.yml").read_text() == "edited" and (JOINT / "train.jsonl").read_bytes() == whole
    translate()
    write_suite(updates="30")
    assert "other text or settings" in cli("export", "toy", "--out", "out", code=2).err
    assert "other text or settings" in cli("import", "toy", "out", "--trainer", "marian", code=2).err


def test_text_that_may_not_be_republished_is_named(cli):
    write_suite(test='{ source = "test.de", target = "test.en", show_text = false, terms = "Ask first." }')
    warning = cli("export", "toy", "--out", "out").err.splitlines()[-1]
    assert "test.de" in warning and "must not be republished" in warning
    assert "Ask first." in lines(JOINT / "TERMS.txt") and Path("out/.gitignore").read_text() == "*\n"
    assert "republished" not in cli("export", write_suite(), "--out", "other").err


def test_imported_translations_get_the_statistics_and_stay_apart(cli, finished, exported):
    shutil.copytree(finished[1], "results")
    ours, before = outcomes("results"), json.loads(cli("report", "--format", "json").out)
    translate()
    assert "trained elsewhere, by marian" in cli("import", "toy", "out", "--trainer", "marian").out
    after = json.loads(cli("report", "--format", "json").out)
    assert {key: [row for row in after[key] if row["suite"] == "toy"] for key in before} == before
    assert ours.items() < outcomes("results").items()
    deltas = [row for row in after["deltas"] if row["trainer"] == "marian"]
    assert [(row["suite"], row["metric"]) for row in deltas] == [("toy@marian", "chrf"), ("toy@marian", "bleu")]
    assert all(row["low"] < row["mean"] < row["high"] and row["mean"] > 0 for row in deltas)
    (run,) = covocab.load().runs.query("trainer == 'marian' and regime == 'joint' and seed == 1").itertuples()
    assert run.chrf == pytest.approx(
        sacrebleu.corpus_chrf(lines(JOINT / "translations.txt"), [lines(Path("test.en"))]).score
    )
    assert "marian" not in cli("report", "--validation").out
    assert "12 records were added" in cli("publish", "results").out
    assert "12 records are valid" in cli("check", "leaderboard/records").out
    shutil.rmtree("results/toy")
    assert "6 missing" in cli("list", "toy").out


def test_tokens_and_ids_come_back_as_the_text_that_they_spell(cli, exported):
    shutil.copy(JOINT / "test.target.pieces", JOINT / "translations.pieces")
    other = Path("out/sv-joint-seed2")
    padded = ([1, *json.loads(line)["labels"], 1] for line in lines(other / "test.jsonl"))
    (other / "translations.ids").write_bytes("\r\n".join(" ".join(map(str, ids)) for ids in padded).encode("utf-8-sig"))
    assert "4 of 6 cases have no translations" in cli("import", "toy", "out", "--trainer", "mine").err
    assert covocab.load().runs.chrf.tolist() == [100, 100]
    assert "replace" not in cli("import", "toy", "out", "--trainer", "mine").err
    (JOINT / "translations.pieces").write_text("\n" * 20)
    assert "replace those" in cli("import", "toy", "out", "--trainer", "mine").err
    assert covocab.load().runs.chrf.tolist() == [0, 100]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"translations.txt": "a\n" * 19}, "has 19 lines, but the test set has 20"),
        ({"translations.txt": "▁a ▁b\n" * 20}, "Rename it translations.pieces"),
        ({"translations.txt": "5 7 0\n" * 20}, "Rename it translations.ids"),
        ({"translations.ids": "5\n" * 19 + "99999\n"}, "line 20: '99999' is none of the ids"),
        ({"translations.pieces": "Unheard-of words\n" * 20}, "belongs in translations.txt"),
        ({"translations.txt": "a\n" * 20, "translations.ids": "5\n" * 20}, "has both"),
        ({"translations.txt": "a\n" * 20, "case.json": "[]"}, "case.json is missing or damaged"),
    ],
)
def test_one_unusable_file_stops_the_import(cli, exported, files, message):
    Path("out/baseline-seed1/translations.txt").write_text("a\n" * 20)
    for name, text in files.items():
        (JOINT / name).write_text(text, encoding="utf-8")
    assert message in cli("import", "toy", "out", "--trainer", "marian", code=2).err
    assert not Path("results").exists()


def test_an_import_needs_translations_a_name_and_a_translation_suite(cli, exported):
    assert "has no translations" in cli("import", "toy", "out", "--trainer", "marian", code=2).err
    for name in ("covocab", "a/b", "Marian", ""):
        assert "cannot be called" in cli("import", "toy", "out", "--trainer", name, code=2).err
    assert "not a translation suite" in cli("export", "encoders", "--out", "other", code=2).err


def test_a_record_made_elsewhere_cannot_pass_for_ours(cli, finished, exported):
    translate()
    theirs = covocab.import_translations("toy", "out", trainer="marian").own[0]
    ours = read_records(finished[1])[0]
    for record, change, message in [
        (theirs, {"suite": "toy"}, "must end in @marian"),
        (theirs, {"training": ours.training}, "neither if another trainer did"),
        (theirs, {key: getattr(ours, key) for key in ("scores", "blocks")}, "not those of the metrics chrf, bleu"),
        (ours, {"training": None}, "must have `training`"),
    ]:
        write_records(Path("one.jsonl"), [record.model_copy(update=change)])
        assert message in cli("check", "one.jsonl", code=2).err


def test_the_site_and_the_charts_show_another_trainer_and_an_added_metric(cli, finished, exported):
    shutil.copytree(finished[1], "results")
    translate()
    cli("import", "toy", "out", "--trainer", "marian")
    Path("seed.py").write_text("def score(s, t, r):\n    return [-len(line) for line in t]\n")
    cli("score", "toy", "--metric", "seed.py")
    cli("site")
    theirs, ours = (next(Path("site/suites").glob(name)).read_text("utf-8") for name in ("toy-marian*", "toy.html"))
    assert "seed ↑" in theirs and "seed ↑" in ours and "trained with marian" in theirs
    assert "bpc ↓" in ours and "bpc ↓" not in theirs
    assert cli("plot", "--list").out.count("/deltas-seed") == 2
