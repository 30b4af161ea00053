import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from covocab.base.errors import CaseError
from covocab.records.store import read_records
from covocab.runner.run import Run
from stand_ins import write_paper_archives
from support import COVOCAB, ROOT, TOY_MODEL, outcomes, run_here, write_suite


def test_two_commands_with_several_workers_train_each_case_once_and_as_one_worker_does(finished):
    command = [*COVOCAB, "run", finished[0], "--device", "cpu"]
    both = [subprocess.Popen([*command, "-n", n], stdout=subprocess.PIPE, text=True) for n in "21"]
    assert all("joint minus disjoint" in one.communicate()[0] and one.returncode == 0 for one in both)
    assert outcomes("results") == outcomes(finished[1])
    assert all(record.training.train_seconds > 0 for record in read_records(Path("results")))
    assert not list(Path("results").rglob("checkpoint.pt"))


def test_a_case_that_another_process_holds_is_not_trained():
    from covocab.base.interruption import Stop
    from covocab.runner.execution import execute

    slot = Run(str(write_suite()), Path("results")).slots[0]
    with slot.claimed():
        assert execute(slot, "cpu", Stop(), wait=False) is None and slot.status == "running"
    assert slot.status == "missing"


def test_a_finished_suite_trains_nothing_and_another_suite_takes_copies(finished, cli, monkeypatch):
    shutil.copytree(finished[1], "results")
    monkeypatch.setattr("covocab.runner.workers.run_slots", lambda *arguments: pytest.fail("it trained"))
    cli("run", finished[0])
    assert "other: scores" in cli("run", write_suite(name="other")).out
    assert outcomes("results/other") == outcomes("results/toy")


def test_pytest_runs_a_case_once_with_its_scores(finished):
    command = [sys.executable, "-m", "pytest", finished[0], "-k", "baseline-seed1", "--benchmark-json=b.json"]
    subprocess.run(command, check=True, env={key: value for key, value in os.environ.items() if "XDIST" not in key})
    (benchmark,), (record,) = json.loads(Path("b.json").read_text())["benchmarks"], read_records(Path("results"))
    assert (benchmark["stats"]["rounds"], benchmark["extra_info"]["bpc"]) == (1, record.scores["bpc"])


def test_a_diverging_case_and_a_broken_tokenizer_fail_alone(cli):
    Path("broken.py").write_text("def train(corpora, size):\n    raise ValueError('no')\n")
    wild = f"{{ wild = {{ model = {{ {TOY_MODEL}, learning_rate = 1e30 }} }} }}"
    suite = write_suite(seeds="[1]", regimes='["baseline"]', variants=wild, tokenizers='["bpe", "broken.py"]')
    error = cli("run", suite, "-n", "1", code=1).err
    assert "broken.py, line 2: ValueError: no" in error and "wild-baseline-seed1 failed: training diverged" in error
    assert [(record.variant, record.tokenizer.name) for record in read_records(Path("results"))] == [("main", "bpe")]
    listed = cli("list", suite).out
    assert "1 done, 3 failed" in listed and "failure.log" in listed and "of work are left" in listed


def test_running_out_of_memory_leaves_no_record(monkeypatch):
    import torch

    monkeypatch.setattr("covocab.model.stepping.batch_loss", lambda *arguments: torch.empty(2**48))
    with pytest.raises(CaseError, match="out of memory"):
        run_here(write_suite())
    assert not read_records(Path("results"))


def test_translate_uses_the_best_model_line_for_line(cli):
    suite = write_suite(updates="150")
    run_here(suite, only=["sv-joint-seed1"])
    (saved,) = Path("results").rglob("translations.txt")
    Path("in.txt").write_bytes(b"\xef\xbb\xbf\r\n" + Path("test.de").read_bytes())
    assert cli("translate", suite, "sv-joint-seed1", "in.txt").out == "\n" + saved.read_text() != "\n" * 21
    assert "has no trained model" in cli("translate", suite, "sv-joint-seed2", "in.txt", code=2).err
    assert "did you mean" in cli("translate", suite, "sv-joint", "in.txt", code=2).err


def test_the_paper_suite_runs_scaled_down_from_archives_of_the_real_layout(server, own_cache, monkeypatch, cli):
    monkeypatch.setenv("COVOCAB_OPUS_MIRROR", server.address)
    write_paper_archives(server.folder, 300)
    model = '{ preset = "base", width = 16, feed_forward = 16, layers = 1, batch_tokens = 256, updates = 2, beam = 1 }'
    text = (ROOT / "suites/paper.toml").read_text().replace('"base"', model).replace("[1, 2, 3, 4, 5, 6]", "[1]")
    for real, small in {"1_000_000": "200", "= 1000": "= 5", "32_000": "1000"}.items():
        text = text.replace(real, small)
    Path("paper.toml").write_text(text)
    cli("fetch", "paper.toml")
    server.faults = [500] * 99
    records = run_here("paper.toml")
    assert len(records) == 11 and len(server.requests) == 5
    assert records["half-sv-joint-seed1"].vocabulary.merged == records["sv-joint-seed1"].vocabulary.merged
    assert "OpenSubtitles2024-testset" not in "".join(path.read_text() for path in Path("results").rglob("*.jsonl"))
    assert not any("references" in path.read_text() for path in Path("results").rglob("sentences.json"))
    cli("site", "--show-text")
    page = Path("site/suites/paper.html").read_text()
    assert "Your BLEU" in page and "Their BLEU" in page and "has no runs" not in page
