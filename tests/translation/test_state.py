"""Nothing stale or damaged gives a result, and nothing private leaves the results folder."""

import json
import shutil
import stat
from pathlib import Path

import pytest

from covocab.base.cache import cached
from covocab.base.errors import CaseError
from covocab.experiment.loading import load_cases
from covocab.records.store import read_records, write_records
from covocab.runner.run import Run
from covocab.translation.encoding import encode
from covocab.vocabulary.outputs import trusting_last_outputs
from support import ROOT, run_here, write_suite

ONE = {"seeds": "[1]", "regimes": '["joint"]', "updates": "2"}
TOKENIZER = """
import helper

class Cut:
    def encode(self, lines, language):
        return [[word[: helper.LETTERS] for word in line.split()] for line in lines]

def train(corpora, size):
    return Cut()
"""


def test_a_tokenizer_whose_helper_is_edited_is_trained_anew_and_replaces_its_record(cli):
    Path("mine.py").write_text(TOKENIZER)
    suite, records = write_suite(tokenizers='["mine.py"]', **ONE), []
    for letters in (1, 3, 1):
        Path("helper.py").write_text(f"LETTERS = {letters}")
        records += run_here(suite).values()
        assert read_records(Path("results")) == records[-1:]
    assert records[0] == records[2] and records[0].vocabulary.source < records[1].vocabulary.source
    assert read_records(Path("results/cases", records[1].id, "superseded.json")) == [records[1]]
    assert "1 done" in cli("list", suite).out
    Path("helper.py").write_text("LETTERS = 2")
    assert "is deterministic" in cli("check", "mine.py", "--suite", suite).out


@pytest.fixture
def own_tokenizer():
    Path("mine.py").write_text(TOKENIZER)
    Path("helper.py").write_text("LETTERS = 1")
    return write_suite(tokenizers='["mine.py"]', **ONE)


def test_workers_find_the_output_however_the_command_spelt_the_suites_path(own_tokenizer):
    Path("below").mkdir()
    commands = load_cases("below/.." / own_tokenizer)[0].id
    with trusting_last_outputs():
        assert load_cases(own_tokenizer.absolute())[0].id == commands


def test_whoever_may_read_the_cache_may_read_all_of_it(own_tokenizer, own_cache):
    encode(load_cases(own_tokenizer)[0])
    assert {stat.S_IMODE(path.stat().st_mode) for path in own_cache.glob("*/*/")} == {
        stat.S_IMODE(own_cache.stat().st_mode)
    }


def test_translate_says_when_a_users_code_fails_or_may_have_changed(own_tokenizer, cli):
    command = "translate", own_tokenizer, "mine-sv-joint-seed1", "test.de"
    assert "mine.py now gives another output" in cli(*command, code=2).err
    Path("helper.py").write_text("")
    assert "mine.py, line 6: AttributeError" in cli(*command, code=1).err


def test_a_tokenizer_fails_alone_beside_one_with_the_same_source(own_tokenizer):
    Path("apart").mkdir()
    Path("apart/helpless.py").write_text(TOKENIZER)
    run = Run(str(own_tokenizer), Path("results"), ["apart/helpless.py", "mine.py"])
    assert [slot.case.name for slot in run.prepare()] == ["mine-sv-joint-seed1"]


def test_a_regime_is_keyed_by_what_it_ties_whatever_it_reads():
    Path("listed.py").write_text("def regime(source, auxiliary):\n    return {p: p for p in open('ties').read()}\n")
    suite, found = write_suite(regimes='["listed.py"]'), []
    for ties in ("a", "ae"):
        Path("ties").write_text(ties)
        case = load_cases(suite)[0]
        found.append((case.id, encode(case).vocabulary.overlap.tokens))
    assert found[0][0] != found[1][0] and [tokens for _, tokens in found] == [3, 4]


def test_a_record_of_other_settings_is_not_set_aside():
    for updates in ("1", "2"):
        run_here(write_suite(**ONE | {"updates": updates}))
    assert len(read_records(Path("results"))) == 2


def test_any_damaged_file_of_the_cache_is_built_again(own_cache):
    suite = write_suite(**ONE)

    def built():
        encode(load_cases(suite)[0])
        return {path: path.read_bytes() for path in own_cache.glob("*/*/*")}

    whole = built()
    assert len(whole) > 30
    for damage in (lambda content: content[:-12], lambda content: content[:-1] + b"\x07"):
        for path, content in whole.items():
            path.write_bytes(content if path.name == ".manifest" else damage(content))
        assert built() == whole


def test_an_entry_that_lost_a_file_or_its_list_is_built_again(own_cache):
    for lost in ("file", ".manifest", None):
        folder = cached("kind", 1, lambda folder: (folder / "file").write_text("whole"))
        assert (folder / "file").read_text() == "whole"
        (folder / str(lost)).unlink(missing_ok=True)


def test_a_damaged_result_is_named_with_the_way_out(cli):
    suite = write_suite(**ONE)
    (slot,) = Run(str(suite), Path("results")).slots
    slot.folder.path.mkdir(parents=True)
    slot.folder.checkpoint.write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(CaseError, match=r"checkpoint\.pt is damaged\. Delete it"):
        run_here(suite)
    slot.folder.checkpoint.unlink()
    run_here(suite)
    slot.folder.weights.write_bytes(slot.folder.weights.read_bytes()[:-12])
    assert "model.safetensors is damaged" in cli("translate", suite, slot.case.name, "test.de", code=2).err
    for content in (slot.record_path.read_bytes()[:-12], b""):
        slot.record_path.write_bytes(content)
        for command in (["run", suite], ["report"]):
            error = cli(*command, code=2).err
            assert str(slot.record_path) in error and "delete the file" in error


def test_the_site_names_a_damaged_file_of_a_case_with_the_way_out(finished, cli):
    shutil.copytree(finished[1], "results")
    for path in Path("results").glob("cases/*/sentences.json"):
        path.write_bytes(path.read_bytes()[:-12])
    error = cli("site", code=2).err
    assert "sentences.json is damaged" in error and "Delete" in error


def test_list_needs_no_right_to_write_in_the_results_folder(cli, monkeypatch):
    suite = write_suite(**ONE)
    Run(str(suite), Path("results")).slots[0].folder.path.mkdir(parents=True)

    def refused(path, timeout):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr("covocab.runner.slots.FileLock", refused)  # root could write whatever the folder's mode
    assert "1 missing" in cli("list", suite).out


@pytest.mark.parametrize("leave", ["", ", show_text = true"])
def test_tokens_of_a_users_own_text_are_recorded_only_with_leave(leave):
    corpora = {"train": f'{{ source = "train.de", target = "train.en"{leave} }}'}
    corpora["auxiliary"] = '{ sv = { invented = { domain = "talk" }, lines = 200 } }'
    (record,) = run_here(write_suite(**ONE, **corpora)).values()
    assert record.vocabulary.overlap.tokens > 30 and len(record.vocabulary.overlap.commonest) == (30 if leave else 0)


def test_publishing_an_earlier_record_keeps_only_public_tokens(cli):
    public = next(r for r in read_records(ROOT / "tests/data/format-1-low-resource.jsonl") if r.auxiliary)
    unnamed = {role: facts.model_copy(update={"names": []}) for role, facts in public.corpora.items()}
    write_records(Path("old.jsonl"), [public, public.model_copy(update={"suite": "own", "corpora": unnamed})])
    cli("publish", "old.jsonl")
    stored = {path.stem: json.loads(path.read_text()) for path in Path("leaderboard/records").glob("*.jsonl")}
    tokens = {suite: len(record["vocabulary"]["overlap"]["commonest"]) for suite, record in stored.items()}
    assert tokens == {"low-resource": 30, "own": 0}
