import json
import subprocess
import sys
from pathlib import Path

import pytest

from covocab.base.suites import find_suite
from covocab.experiment.loading import load_cases
from support import write_suite


def ids(suite):
    return {case.name: case.id for case in load_cases(suite)}


@pytest.mark.parametrize(
    ("changes", "files", "message"),
    [
        ({}, {"talk.sv": b"one line\n"}, "talk.sv has 1 lines but"),
        ({}, {"valid.de": b"gr\xfcn\n"}, "valid.de, line 1: not valid UTF-8"),
        ({}, {"test.de": b"", "test.en": b""}, "test.en: the corpus is empty"),
        ({"train": '{ source = "gone.de", target = "train.en" }'}, {}, "gone.de does not exist"),
        (
            {"train": f'{{ source = {{ path = "train.de", sha256 = "{"0" * 64}" }}, target = "train.en" }}'},
            {},
            "checksum",
        ),
        ({"vocab_size": "9"}, {}, "toy.toml: unknown key 'vocab_size'; did you mean 'vocabulary_size'"),
        ({"model": "{ widht = 8 }"}, {}, "did you mean 'width'"),
        ({"regimes": '["disjiont"]'}, {}, "did you mean 'disjoint'"),
        ({"vocabulary_size": "32_000"}, {}, "cannot give a vocabulary of 32,000 pieces: at most"),
        ({"vocabulary_size": "100"}, {}, "256 bytes need at least"),
        ({"seeds": str(list(range(4000)))}, {}, "limit of 10,000 cases"),
        ({"seeds": "[1, 1]"}, {}, "listed twice"),
        ({"source": "de"}, {}, "toy.toml is not valid TOML"),
        ({"train": '{ source = "train.de", target = "train.en", lines = 30_000_000 }'}, {}, "20000000"),
    ],
)
def test_bad_input_stops_before_training_and_leaves_records_alone(cli, changes, files, message):
    suite = write_suite(**changes)
    for name, content in files.items():
        Path(name).write_bytes(content)
    Path("results").mkdir()
    Path("results/earlier.jsonl").write_text("kept")
    assert message in cli("run", suite, code=2).err
    assert [(path.name, path.read_text()) for path in Path("results").rglob("*")] == [("earlier.jsonl", "kept")]


def test_an_id_ignores_names_places_other_cases_and_how_files_were_saved():
    before = ids(write_suite())
    Path("moved").mkdir()
    talk = '{ source = "talk.sv", target = "talk.en" }'
    suite = write_suite("moved", "renamed", seeds="[1, 2, 3]", auxiliary=f"{{ nl = {talk}, sv = {talk} }}")
    for path in (suite, Path("moved/train.de")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert before.items() < ids(suite).items() and len(set(before.values())) == 6


def test_an_id_follows_settings_and_content():
    first, longer = ids(write_suite()), ids(write_suite(updates="21"))
    assert not set(first.values()) & set(ids(write_suite(precision='"bfloat16"')).values())
    Path("talk.sv").write_text("changed " + Path("talk.sv").read_text())
    changed = ids(write_suite())
    assert not set(first.values()) & set(longer.values())
    assert {name for name in first if first[name] == changed[name]} == {"baseline-seed1", "baseline-seed2"}


@pytest.mark.parametrize(("name", "models"), [("paper", 11), ("tatoeba", 11), ("quick", 5), ("languages", 496)])
def test_shipped_suites_have_their_models(name, models):
    cases = load_cases(find_suite(name))
    assert len({case.name.rpartition("-")[0] for case in cases}) == models
    assert name != "paper" or len(cases) == 56


def test_list_takes_pytests_expressions(cli):
    rows = json.loads(cli("list", write_suite(), "-k", "disjoint and not seed2", "--format", "json").out)["cases"]
    assert [(row["case"], row["status"]) for row in rows] == [("sv-disjoint-seed1", "missing")]
    assert "no case of" in cli("list", write_suite(), "-k", "nothing", code=2).err


def test_quick_commands_import_nothing_heavy(finished):
    suite, results = map(str, finished)
    commands = [
        ["--help"],
        ["list", suite, "--results", results],
        ["run", suite, "--results", results],
        ["report", results],
    ]
    program = (
        f"import sys, covocab.cli, covocab_leaderboard.site.build\n"
        f"for c in {commands!r}: covocab.cli.app(c, standalone_mode=False)\n"
        "assert not sys.modules.keys() & {'torch', 'transformers', 'datasets', 'scipy.stats', 'mkdocs', 'pytest'}"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_the_plugin_costs_other_projects_nothing():
    write_suite()
    Path("test_other.py").write_text(
        "import sys\ndef test(): assert not sys.modules.keys() & {'covocab.cases', 'torch'}"
    )
    assert "1 passed in" in subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True).stdout
