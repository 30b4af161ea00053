import json
import re
from pathlib import Path

import pytest

from covocab.experiment.cutting import Cutting
from covocab.experiment.loading import load_cases
from support import ROOT, run_here, sentences, write_suite

SHIPPED = sorted(path.stem for path in (ROOT / "suites/tokenizers").glob("[!_]*"))


def submit(body, before="", name="mine.py"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(
        f"{before}\nclass T:\n    def encode(self, lines, language):\n        return [{body} for line in lines]\n\n"
        "def train(corpora, size):\n    return T()\n"
    )
    return name


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_entry_passes_the_check_and_states_its_author(cli, name):
    out = cli("check", name).out
    assert "is deterministic" in out and "To submit" not in out


@pytest.mark.parametrize(
    ("body", "before", "message"),
    [
        ("line.split() if line.isascii() else 1 / 0", "", r"mine\.py, line 4: ZeroDivisionError.*on the de line 'Ελλ"),
        ("[]", "", r"mine\.py: no tokens for the de line '\w"),
        ("line", "", "gave a str, not a list"),
        ("[len(line)]", "", "must be a string"),
        ("[line[: random.randint(1, 2)]]", "import random", "not deterministic"),
        ("list(line)", "import os; os._exit(3)", "ended with status 3"),
        ("list(line)", "while True: pass", r"mine\.py, line 1: still running after"),
        ("[line[:n] for n in range(1, 20)]", "", "over the budget.*distinct tokens"),
        ("list(line) * 30", "", "over the budget.*250 tokens or more"),
    ],
)
def test_a_faulty_submission_is_named_with_its_fault(cli, monkeypatch, body, before, message):
    if "while" in before:
        monkeypatch.setenv("COVOCAB_SUBMISSION_SECONDS", "0.5")
    assert re.search(message, cli("check", submit(body, before), "--suite", write_suite(), code=2).err)


def test_a_file_in_the_folder_becomes_cases_and_nothing_but_a_run_imports_it(cli):
    submit("line.split()", "open('imported', 'w')", "suites/tokenizers/mine.py")
    suite = write_suite(tokenizers='["*"]')
    assert "mine-sv-joint-seed1" in cli("list", suite).out and not Path("imported").exists()
    run_here(suite, only=["mine-sv-joint-seed1"])
    Path("imported").unlink()
    cli("check", "results")
    cli("report")
    cli("list", suite)
    assert not Path("imported").exists()


def test_training_never_sees_validation_or_test_text():
    suite = write_suite(tokenizers='["spy.py"]')
    for side in ("de", "en"):
        Path(f"train.{side}").write_text("".join(Path(f"{n}.{side}").read_text() for n in ("train", "valid", "test")))
    spy = Path(submit("line.split()", name="spy.py"))
    spy.write_text(
        spy.read_text().replace("return T()", "print(*corpora['de'], sep='\\n', file=open('seen', 'w')); return T()")
    )
    assert Cutting(load_cases(suite)[0]).sources
    seen, *held_out = ({*Path(name).read_text().splitlines()} for name in ("seen", "valid.de", "test.de"))
    assert len(seen) > 150 and not any(seen & lines for lines in held_out)


def test_romanised_learns_from_lines_of_any_length(cli):
    Path("long.de").write_text(" ".join(line for line, _ in sentences(200)) + "\n")
    assert Path("long.de").stat().st_size > 5000
    found = cli(
        "overlap", "long.de", "long.de", "--tokenizer", "romanised", "--vocabulary-size", 100, "--format", "json"
    )
    assert json.loads(found.out)["percent"] == 100
