"""`covocab plan` and `covocab suggest`."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.vocabulary.likeness import Profile
from covocab_leaderboard.experiments.noise import noise
from support import made_up, sentences, write_suite


def written(name, language, count=300, **dials):
    Path(name).write_text("".join(f"{line}\n" for line, _ in sentences(count, language, **dials)), encoding="utf-8")
    return name


def suggested(cli, *files):
    return json.loads(cli("suggest", *files, "--format", "json").out)


def test_suggest_orders_languages_that_it_has_never_seen_by_their_cognates(cli):
    others = [
        written(f"{name}.txt", name, 1000, seed=1, cognates=n) for name, n in {"b": 0.1, "a": 0.6, "c": 0.35}.items()
    ]
    others.append(written("d.txt", "d", 1000, cognates=0, script="cyrillic"))
    rows = suggested(cli, written("mine.txt", "mine"), *others)
    assert [row["file"] for row in rows] == ["a.txt", "c.txt", "b.txt", "d.txt"]
    assert all(row["low"] < row["gain"] < row["high"] for row in rows) and rows[0]["gain"] > rows[-1]["gain"] + 3
    assert rows[-1]["word_coverage"] == 0 and rows[0]["word_coverage"] > 0.5


def test_suggest_prefers_a_relative_in_another_script_to_a_stranger_in_it(cli):
    files = [written(f"{n}.txt", f"x{n}", 1000, cognates=n, script="cyrillic") for n in (0, 1)]
    relative, stranger = suggested(cli, written("mine.txt", "mine"), *files)
    assert relative["file"] == "1.txt" and relative["gain"] > stranger["gain"] + 1 and relative["ngram_coverage"] == 0


def test_suggest_reads_a_file_however_it_was_saved(cli):
    text = Path(written("mine.txt", "mine")).read_text(encoding="utf-8").replace("a", "å")
    Path("mine.txt").write_text(text, encoding="utf-8")
    Path("saved.txt").write_bytes(unicodedata.normalize("NFD", text).replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    Path("other.txt").write_text(text[: len(text) // 3], encoding="utf-8")
    (row,) = suggested(cli, "mine.txt", "other.txt")
    assert suggested(cli, "saved.txt", "other.txt") == [row] and row["beyond_atlas"]


@pytest.mark.parametrize(
    ("candidate", "message"), [("mine.txt", "your own text"), ("few.txt", "too little"), ("none.txt", "none.txt")]
)
def test_suggest_names_a_file_that_it_cannot_use(cli, candidate, message):
    Path("few.txt").write_text("12 34\nhello\n")
    assert message in cli("suggest", written("mine.txt", "mine"), candidate, code=2).err


@given(st.lists(st.text("abc é", min_size=1), min_size=1), st.lists(st.text("abc é")))
def test_coverage_is_a_share_and_does_not_grow_with_a_repeated_text(mine, other):
    found = Profile.of(mine).covered_by(Profile.of(other))
    assert all(0 <= share <= 1 for share in found.values())
    assert Profile.of(mine * 2).covered_by(Profile.of(other * 3)) == pytest.approx(found)


def planned(cli, *arguments):
    return json.loads(cli("plan", *arguments, "--format", "json").out)


def test_plan_counts_the_updates_that_are_left_and_a_parent_once(cli, monkeypatch):
    monkeypatch.setattr("covocab.experiment.forecast.seconds_an_update", lambda *_: 1)
    found = planned(cli, write_suite(updates="1000"), "-n", "2")
    assert (found["cases"], found["done"], found["deltas"], found["seeds"]) == (6, 0, 1, 2)
    assert 3000 < found["seconds"] < 3200 and not Path("results").exists()
    staged = planned(cli, write_suite(updates="1000", child="{}", regimes='["joint", "disjoint"]'), "-n", "1")
    assert 2400 < staged["seconds"] < 2450


def test_plan_asks_more_seeds_of_a_smaller_effect(cli, monkeypatch):
    monkeypatch.setattr("covocab.experiment.forecast.seconds_an_update", lambda *_: 1)
    suite = write_suite(test='{ invented = { domain = "talk" }, lines = 3000 }')
    large, small, tiny = (planned(cli, suite, "--effect", effect)["seeds_needed"] for effect in (8, 0.9, 0.001))
    assert large == 3 < small and tiny is None
    assert "Seeds needed to show 2 chrF" in cli("plan", suite, "--effect", 2).out
    assert "cannot be 0" in cli("plan", suite, "--effect", 0, code=2).err


def test_plan_knows_a_finished_suite_and_downloads_nothing(cli, finished, server):
    suite, results = finished
    assert [planned(cli, suite, "--results", results)[key] for key in ("done", "seconds")] == [6, 0]
    remote = write_suite(train=f'{{ source = "{server.address}/a.de", target = "{server.address}/a.en" }}')
    found = planned(cli, remote)
    assert not found["text_read"] and found["seconds"] > 0 and not server.requests


def test_the_noise_of_a_delta_leaves_out_what_a_seed_does_to_both_regimes():
    records = [made_up("joint", seed, seed + gap) for seed, gap in {1: 0.1, 2: 0.2, 3: 0.3}.items()]
    records += [made_up("disjoint", seed, seed) for seed in (1, 2, 3, 4)]
    found = noise(records, "bpc")
    assert found.seeds == pytest.approx(0.01, rel=0.1) and noise(records[1:], "bpc") is None
    assert found.runs == pytest.approx(2 * 0.01**2 / 50, rel=0.3) and found.sentences < found.runs / 4
    assert noise(records, "bpc", test_pairs=2000).runs == pytest.approx(found.runs / 4)
