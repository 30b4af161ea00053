import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from covocab.model.recipe import Recipe
from covocab.records.common import FORMAT
from covocab.records.experiment import Definition, RecordedRecipe
from covocab.records.store import dump_records, read_records, schema, write_records
from support import ROOT, made_up, made_up_pair, run_here, write_pairs, write_suite


def write_changed(change):
    content = json.loads(dump_records([made_up(seed=2)]))
    change(content)
    Path("r.jsonl").write_text(dump_records([made_up()]) + json.dumps(content) + "\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r["scores"].update(bpc=1.0), "bpc is 1.0, but its counts give"),
        (lambda r: r["definition"].update(seed=7), "its definition gives"),
        (lambda r: r["blocks"]["bpc"].pop(), "do not fit the size of the test set"),
        (lambda r: r["vocabulary"].update(merged=99), "overlap does not fit"),
        (lambda r: r.update(host="me"), "host: Extra inputs"),
        (lambda r: r.update(format=FORMAT + 1, new=1), "Upgrade covocab"),
        (lambda r: r.update(format=FORMAT + 1, kind="new"), "Upgrade covocab"),
    ],
)
def test_a_broken_record_is_named_with_its_line_by_every_command(cli, change, message):
    write_changed(change)
    for command in ("check", "report", "publish", "site"):
        error = cli(command, "r.jsonl", code=2).err
        assert "r.jsonl, line 2: " in error and message in error


def test_duplicates_are_faults_and_replications_are_flagged_only_when_far_apart(cli):
    write_records(Path("r.jsonl"), [made_up(), made_up(device="B", bpc=2.02)])
    assert cli("check", "r.jsonl").err == ""
    write_records(Path("r.jsonl"), [made_up(), made_up(device="B", bpc=3)])
    assert "lies far from" in cli("check", "r.jsonl").err
    write_records(Path("r.jsonl"), [made_up(), made_up()])
    assert "line 2: a duplicate of r.jsonl, line 1" in cli("check", "r.jsonl", code=2).err


def test_a_score_that_is_not_finite_cannot_be_written():
    with pytest.raises(ValidationError):
        made_up(scores={"bleu": 1, "chrf": 1, "bpc": float("nan")})


def test_publishing_merges_and_never_drops_or_replaces(cli):
    records, file = made_up_pair(), Path("leaderboard/records/made-up.jsonl")
    for part, said in ((records[:4], "4 records were added"), (records[2:], "2 were there already")):
        write_records(Path("results/r.jsonl"), part)
        assert said in cli("publish", "results").out
    assert sorted(r.id for r in records) == [r.id for r in read_records(file)]
    before = file.read_bytes()
    write_records(Path("results/r.jsonl"), [made_up(seed=9), made_up(bpc=1)])
    assert "Nothing was published" in cli("publish", "results", code=2).err and file.read_bytes() == before


def test_nothing_private_is_published(cli, server, tmp_path, own_cache):
    home = tmp_path / "home" / "alice"
    home.mkdir(parents=True)
    write_suite(home)
    write_pairs(home / "test.de", home / "test.en", [("geheimer Satz hier", "confidential sentence here"), ("a", "b")])
    (server.folder / "talk.sv").write_bytes((home / "talk.sv").read_bytes())
    address = server.address.replace("//", "//alice:hunter2@") + "/talk.sv?token=hunter2"
    talk = (
        f'{{ sv = {{ source = {{ url = "{address}", password = "hunter2" }}, target = "{home.as_posix()}/talk.en" }} }}'
    )
    run_here(write_suite(home, auxiliary=talk, seeds="[1]", description='"hunter2"'))
    cli("publish", "results")
    cli("site", "--show-text")
    assert Path("site/examples/toy.html").exists()
    files = [Path("leaderboard/records/toy.jsonl"), *Path("site").glob("*/toy.*"), Path("site/index.html")]
    text = "".join(path.read_text() for path in files)
    assert not [
        word for word in ("hunter2", "alice", str(tmp_path), "geheimer", "confidential", "127.0") if word in text
    ]
    assert max(map(len, files[0].read_text().splitlines())) < 12_000


def test_stored_records_of_every_format_open_whole():
    for path in (ROOT / "tests/data").glob("format-*.jsonl"):
        stored = [json.loads(line) for line in path.read_text().splitlines()]
        records = read_records(path)
        assert stored and not [fault for record in records for fault in record.faults()]
        for old, record in zip(stored, records, strict=True):
            now = record.model_dump(mode="json", exclude_unset=True) | {"format": old["format"]}
            assert old["format"] > 2 or not now.pop("paired", False)
            if "auxiliary" in old["definition"]:
                (now["definition"]["auxiliary"],) = now["definition"].pop("auxiliaries") or [None]
            assert now == old


def test_a_record_holds_every_value_of_a_recipe():
    assert RecordedRecipe.model_fields.keys() == Recipe.model_fields.keys()


def test_a_new_setting_changes_an_id_only_where_it_leaves_its_default():
    class Later(Definition):
        novelty: int = 0

    record = made_up()
    assert Later(**dict(record.definition)).id == record.id != Later(**dict(record.definition), novelty=1).id


def test_the_published_schema_is_the_current_one():
    assert json.loads((ROOT / "docs/record.schema.json").read_text()) == schema()


def test_records_of_format_1_give_the_numbers_that_they_gave_in_that_release(cli):
    found = json.loads(cli("report", *sorted((ROOT / "tests/data").glob("format-1-*.jsonl")), "--format", "json").out)
    stored = json.loads((ROOT / "tests/data/format-1-report.json").read_text())
    tested = set()
    for row in stored["deltas"] + stored["claims"] + stored["contrasts"]:
        if (test := (row["metric"], round(row["p"] or 0, 12))) in tested:
            del row["p_holm"]  # that release adjusted a difference anew in each table that showed it
        tested.add(test)
    for name, rows in stored.items():
        assert len(found[name]) == len(rows), name
        for row, now in zip(rows, found[name], strict=True):
            close = {key: pytest.approx(value) if isinstance(value, float) else value for key, value in row.items()}
            assert {key: now[key] for key in row} == close, name
