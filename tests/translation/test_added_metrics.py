"""`covocab score`: a user's metric on finished cases."""

import json
import shutil
import sys
import venv
from pathlib import Path
from statistics import fmean

import pytest

import covocab
from covocab.records.store import read_records, write_records
from support import outcomes, write_suite

GAP = "def score(sources, made, wanted):\n    return [-abs(len(a) - len(b)) for a, b in zip(made, wanted)]\n"


@pytest.fixture
def score(cli, finished):
    write_suite()
    shutil.copytree(finished[1], "results")

    def run(text, *options, name="gap", code=0):
        Path(f"{name}.py").write_text(text, encoding="utf-8")
        return cli("score", "toy", "--metric", f"{name}.py", *options, code=code)

    return run


def rows(cli, table, metric="gap"):
    return [row for row in json.loads(cli("report", "--format", "json").out)[table] if row["metric"].startswith(metric)]


def stored(record):
    return Path(f"results/cases/{record.id}/translations.txt")


def test_a_metric_gets_means_and_intervals_and_changes_nothing_else(cli, score):
    before, noisy = outcomes("results"), "print('loading')\nopen('loads', 'a').write('once')\n"
    done = score(noisy + GAP)
    assert "gap ↑" in done.out and "loading" not in done.out and Path("loads").read_text() == "once"
    references = Path("test.en").read_text().splitlines()
    for record in read_records(Path("results")):
        gaps = [-abs(len(a) - len(b)) for a, b in zip(stored(record).read_text().split("\n"), references, strict=False)]
        assert record.added["gap"].score == pytest.approx(fmean(gaps)) and record.added["gap"].score < 0
    assert {key: value | {"added": {}} for key, value in outcomes("results").items()} == before
    means, (delta,) = {row["regime"]: row["mean"] for row in rows(cli, "scores")}, rows(cli, "deltas")
    assert delta["low"] < delta["mean"] < delta["high"]
    assert delta["mean"] == pytest.approx(means["joint"] - means["disjoint"])
    assert "gap" not in cli("report", "--validation").out and covocab.load().runs.gap.notna().all()
    assert "toy/deltas-gap" in cli("plot", "--list").out
    cli("run", "toy")
    assert len(rows(cli, "scores")) == 3


@pytest.mark.parametrize(("header", "winner"), [("", "joint"), ("LOWER = not False\n", "disjoint")])
def test_the_direction_decides_who_is_better_on_imported_cases_too(cli, score, header, winner):
    for folder in covocab.export("toy", "out"):
        (folder / "translations.txt").write_text(
            f"{'x' * (50 if '-joint' in folder.name else 5)}{'x' * folder.name.endswith('2')}\n" * 20
        )
    covocab.import_translations("toy", "out", trainer="marian")
    score(header + "def score(s, t, r):\n    return map(len, t)\n", name="seed")
    (delta,) = (row for row in rows(cli, "deltas", "seed") if row["trainer"])
    assert (delta["mean"], delta["better"]) == (45, winner)
    runs = covocab.load().runs
    assert set(runs.seed) == {1, 2} and runs.seed_score.notna().all()


def test_versions_are_never_mixed_and_a_mean_covers_every_seed(cli, score):
    scaled = "from scale import SCALE\n" + GAP.replace("-abs", "SCALE * abs")
    Path("scale.py").write_text("SCALE = 1")
    assert "`covocab score` completes it" in score(scaled, "-k", "seed1 or baseline").out + cli("report").out
    assert [row["regime"] for row in rows(cli, "scores")] == ["baseline"]
    score(scaled)
    (first,) = rows(cli, "deltas")
    Path("scale.py").write_text("SCALE = 2")
    score(scaled, "-k", "disjoint")
    names = {row["regime"]: row["metric"] for row in rows(cli, "scores")}
    assert names["baseline"] == names["joint"] != names["disjoint"] and not rows(cli, "deltas")
    score(scaled)
    assert [(row["metric"], row["mean"]) for row in rows(cli, "deltas")] == [("gap", pytest.approx(2 * first["mean"]))]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 / 0", "gap.py, line 2: ZeroDivisionError"),
        ("return [1.0]", "returned 1 numbers for 20 sentences"),
        ("return 0.5", "one number for each sentence"),
        ("return t", "one number for each sentence"),
        ("return [float('nan')] * len(t)", "returned nan for sentence 1"),
        ("__import__('os')._exit(3)", "ended with status 3"),
        ("return [1] * len(t)\nLOWER = 'no'", "LOWER must be True or False"),
        ("return (", "gap.py, line 2"),
    ],
)
def test_a_broken_metric_is_named_and_changes_nothing(score, body, message):
    before = outcomes("results")
    assert message in score(f"def score(s, t, r):\n    {body}\n", code=2).err
    assert outcomes("results") == before


def test_names_and_suites_that_cannot_serve_are_refused(cli, score):
    assert "built-in metric" in score(GAP, name="BLEU", code=2).err
    assert "takes its name" in score(GAP, name="my metric", code=2).err
    assert "defines no function `score`" in score("", code=2).err
    assert "has a record in nowhere" in score(GAP, "--results", "nowhere", code=2).err
    assert "no-python" in score(GAP, "--python", "no-python", code=2).err


def test_a_case_whose_translations_are_lost_or_edited_fails_alone(score):
    first, second, *_ = read_records(Path("results"))
    stored(first).unlink()
    stored(second).write_text(Path("test.en").read_text())
    error = score(GAP, code=1).err
    assert "2 of the cases failed" in error and "is missing" in error and "damaged or edited" in error
    assert [bool(record.added) for record in read_records(Path("results"))] == [False] * 2 + [True] * 4


@pytest.mark.skipif(sys.platform == "win32", reason="knows the layout of an environment only on POSIX")
def test_a_metric_runs_in_another_environment_and_may_have_its_packages_name(score):
    venv.create("other")
    (next(Path("other/lib").iterdir()) / "site-packages/comet.py").write_text("VALUE = 0.25")
    text = "from comet import VALUE\ndef score(s, t, r):\n    return [VALUE] * len(t)\n"
    assert "0.2500" in score(text, "--python", "other/bin/python", name="comet").out


def test_a_published_record_gains_a_metric_but_never_changes_it(cli, score):
    cli("publish", "results")
    score(GAP)
    assert "6 records were added" in cli("publish", "results").out
    assert "0 records were added" in cli("publish", "results").out
    assert "6 records are valid" in cli("check", "leaderboard/records").out
    published = read_records(Path("leaderboard/records"))
    assert all("gap" in record.added for record in published)
    score(GAP.replace("-abs", "abs"))
    assert "Nothing was published" in cli("publish", "results", code=2).err
    assert read_records(Path("leaderboard/records")) == published
    added = published[0].added["gap"]
    for forged, message in [
        ({"gap": added.model_copy(update={"score": 1.0})}, "its counts give"),
        ({"gap": added.model_copy(update={"blocks": added.blocks[1:]})}, "do not fit the size"),
        ({"chrf": added}, "name of the built-in"),
    ]:
        write_records(Path("one.jsonl"), [published[0].model_copy(update={"added": forged})])
        assert message in cli("check", "one.jsonl", code=2).err
