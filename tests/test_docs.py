"""The manual's examples, run as they are written."""

import json
import re
import shlex
from pathlib import Path

from covocab.experiment.suite import Suite
from covocab.model.recipe import Recipe
from covocab.records.store import read_records
from covocab.transfer.cases import load_transfer_cases
from covocab.translation.encoding import encode
from covocab.translation.kind import load_cases
from covocab.vocabulary.regimes import REGIMES
from covocab_leaderboard.advice import published_suggester
from covocab_leaderboard.experiments.gains import SHARING
from covocab_leaderboard.render.table import estimated
from support import ROOT, make_boards, write_suite


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(name))


def follow(cli, name):
    return [cli(*shlex.split(line)[1:]).out for block in blocks(name, "sh") for line in block.splitlines()]


def test_a_tokenizer_goes_from_the_page_to_the_leaderboard(cli):
    Path("suites/tokenizers").mkdir(parents=True)
    Path("suites/tokenizers/chunks.py").write_text(blocks("tokenizers", "python")[0], encoding="utf-8")
    checked, ran, published, valid = follow(cli, "tokenizers")
    assert "To submit" not in checked and "joint minus disjoint" in ran
    assert "2 records were added" in published and "2 records are valid" in valid
    assert "chunks" in Path("site/suites/quick.html").read_text(encoding="utf-8")
    assert (
        json.loads(Path("leaderboard/records/quick.jsonl").read_text().splitlines()[0])["tokenizer"]["author"]
        == "Your name"
    )


def test_the_example_suite_regime_and_expression(cli):
    write_suite()
    Path("mine.toml").write_text(blocks("suites", "toml")[0])
    assert "has 16 cases" in cli("check", "mine.toml").out
    Path("long.py").write_text(blocks("regimes", "python")[0])
    overlap = encode(load_cases(write_suite(regimes='[{ name = "long.py", least = 4 }]'))[0]).vocabulary.overlap
    assert min(map(len, overlap.commonest)) >= 4
    assert "2 missing" in follow(cli, "commands")[0]


def test_the_example_designs():
    for text, cases in zip(blocks("designs", "toml"), (33, 9, 38), strict=True):
        Path("mine.toml").write_text(text)
        assert len(load_cases(Path("mine.toml"))) == cases


def test_the_example_language_model(cli):
    write_suite()
    Path("mine.toml").write_text(blocks("language-models", "toml")[0])
    assert "has 4 cases" in cli("check", "mine.toml").out


def test_the_example_transfer_suite_and_predictor():
    Path("novelty.py").write_text(blocks("encoders", "python")[0])
    Path("mine.toml").write_text('predictors = ["novelty.py"]\n' + blocks("encoders", "toml")[0])
    cases = {case.name: case for case in load_transfer_cases(Path("mine.toml"))}
    assert len(cases) == 2 * 21 + 2 and cases["xlmr-pos-from_de-to_sv-seed1"].grid.predictors["novelty"].lower


def test_every_key_and_regime_is_documented():
    keys = Recipe.model_fields.keys() | Suite.model_fields.keys() - {"description"}
    assert [key for key in keys if not re.search(rf"(?m)(`|^){key}\b", page("suites"))] == []
    assert [name for name in REGIMES if f"`{name}`" not in page("regimes")] == []


def test_the_readmes_figures_are_those_of_the_published_records():
    records = [
        one
        for name in ("languages", "low-resource")
        for one in read_records(ROOT / f"leaderboard/records/{name}.jsonl")
    ]
    many, sweep = (board.report for board in make_boards(records))
    (atlas,) = many.atlases
    known = {estimated(row, 1) for row in (*sweep.deltas["chrf"].data, *atlas.kinds.data)}
    known |= {estimated(row, 1, "gain") for row in sweep.auxiliaries.data if row["gain"]}
    known |= {estimated(row, 2, "rho") for row in (*atlas.causes.data, *atlas.gains.correlation(SHARING).ranked(()))}
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    stated = re.findall(r"[+−][\d.]+ \(\S+ to \S+?\)", readme)
    assert len(stated) > 10 and set(stated) <= known


def test_the_regrets_of_suggest_are_those_of_the_published_atlas():
    for row in published_suggester().regrets.cells:
        assert f"| {' | '.join(cell.text for cell in row)} |" in page("planning")


def test_the_outside_check_is_the_published_record_of_the_shipped_suite():
    (record,) = read_records(ROOT / "leaderboard/records/multi30k.jsonl")
    parameters, tokens = record.training.parameters / 1e6, record.training.target_tokens / 1e6
    assert f"| {parameters:.1f} million | {tokens:.1f} million | {record.scores['bleu']:.2f} |" in page("suites")
    assert dict(record.definition.setting.recipe) == dict(load_cases(ROOT / "suites/multi30k.toml")[0].recipe)
