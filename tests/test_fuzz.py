"""Damage good files at random. A reader may accept them or give a clear error, and do nothing else."""

import copy
import json
import os
import random
import shutil
import tomllib
from itertools import permutations
from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.corpora.reading import read_pairs
from covocab.corpora.spec import Corpus, File
from covocab.records.store import dump_records
from covocab.runner.kinds import suite_kind
from covocab.transfer.reading import read_file
from covocab.transfer.suite import Task
from covocab.vocabulary.submissions import read_submission
from covocab_leaderboard.correlation.reading import read_measurements
from covocab_leaderboard.correlation.saved import load_saved, save
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.publishing import check
from covocab_leaderboard.render import formats
from covocab_leaderboard.render.latex import as_latex
from covocab_leaderboard.report import summary
from covocab_leaderboard.site.front import front_page
from covocab_leaderboard.site.suite_page import records_page, suite_page
from support import ROOT, made_up, made_up_pair, make_boards

pytestmark = pytest.mark.filterwarnings("ignore:.*(escape sequence|literal)")
ROUNDS = int(os.environ.get("COVOCAB_FUZZ_ROUNDS", "40"))
SCRAPS = [*"\t\n\r ,;|\"'#=[]{}()\\-.%_0²\0\u2028", "", "sep=", "1e999", "9" * 5000, "[" * 3000, "-" * 9000, "[{[]}]"]
SCRAPS = [scrap.encode() for scrap in SCRAPS] + [b"\xff", b"\xef\xbb\xbf", b"\\ud800", b"\\u0000"]
VALUES = [0, -1, 1, 2, 0.5, 10**30, 1e308, True, "", " ", "x", "de", "a/b", "\0", "*", "x.py", [], [0], [[]], {}]


def damaged_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randint(0, len(content)), rng.randint(0, len(content))
        scrap = rng.choice(SCRAPS) if rng.random() < 0.8 else content[other : other + 30]
        content[start : start + rng.choice([0, 0, 1, 1, 5, 50])] = scrap
    return bytes(content)


def places(node):
    for key in node if isinstance(node, dict) else range(min(3, len(node))):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damaged_tree(tree, rng, values=VALUES):
    """Still well-formed, so that the damage gets past the syntax."""
    tree = copy.deepcopy(tree)
    for _ in range(rng.randint(1, 2)):
        if found := list(places(tree)):
            (node, key), (donor, name), way = rng.choice(found), rng.choice(found), rng.random()
            if way < 0.2:
                del node[key]
            elif way < 0.4 and isinstance(node, dict) and isinstance(donor, dict):
                node[name] = copy.deepcopy(donor[name])
            else:
                node[key] = copy.deepcopy(donor[name] if way < 0.55 else rng.choice(values))
    return tree


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def damaged_toml(content, rng):
    if rng.random() < 0.3:
        return damaged_bytes(content, rng)
    tree = damaged_tree(tomllib.loads(content.decode()), rng)
    return "\n".join(f"{json.dumps(key)} = {as_toml(item)}" for key, item in tree.items()).encode()


def damaged_json_lines(content, rng):
    lines = content.splitlines()
    number = rng.randrange(len(lines))
    lines[number] = json.dumps(damaged_tree(json.loads(lines[number]), rng, [*VALUES, None])).encode()
    return damaged_bytes(content, rng) if rng.random() < 0.1 else b"\n".join(lines)


def fuzz(name, content, read, damage=damaged_bytes):
    path, refused = Path(name), 0
    path.write_bytes(content)
    read(path)
    for seed in range(ROUNDS):
        path.write_bytes(damage(content, random.Random(seed)))
        try:
            read(path)
        except InputError as error:
            refused += 1
            assert 0 < len(str(error)) < 20_000
        except Exception as error:
            error.add_note(f"in round {seed}, on {path.absolute()}")
            raise
    assert refused


@pytest.mark.parametrize("name", ["quick", "tatoeba", "regimes", "paper", "finetune"])
def test_suites(name):
    def read(path):
        return [case.name for case in suite_kind(path).load_cases(path, [])]

    fuzz("suite.toml", (ROOT / "suites" / f"{name}.toml").read_bytes(), read, damaged_toml)


@pytest.mark.parametrize("name", ["shared-bpe.toml", "romanised.py"])
def test_submissions(name):
    damage = damaged_toml if name.endswith(".toml") else damaged_bytes
    fuzz(name, (ROOT / "suites/tokenizers" / name).read_bytes(), read_submission, damage)


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.csv", 'sep=;\nJa;Yes\n"Nein; nie";"No"\n', (1, 2)),
        ("a.csv", 'Title\nde,en\nJa,Yes\n"Nein, nie","No"\n', ("de", "en")),
        ("a.tsv", 'Ja\tYes\nNein "nie"\tNo\n', (2, 1)),
        ("a.jsonl", '{"de": "Ja", "en": "Yes"}\n{"de": 1, "en": null}\n', ("de", "en")),
        (
            "a.tmx",
            '<tmx><tu><tuv lang="de"><seg>Ja<ph>b</ph></seg></tuv><tuv lang="en"><seg>Yes</seg></tuv></tu></tmx>',
            ("de", "en"),
        ),
    ],
)
def test_corpus_tables(name, content, columns):
    fuzz(name, content.encode(), lambda path: list(read_pairs(Corpus(table=File(path=path), columns=columns))))


def test_sgml_and_archives():
    def read(path):
        return list(read_pairs(Corpus(source=File(path=path), target=File(path=path))))

    fuzz(
        "a.sgm", b'<srcset>\n<doc docid="a">\n<seg id="1">Ja</seg>\n<seg id="2">&amp;</seg>\n</doc>\n</srcset>\n', read
    )
    for form in ("zip", "gztar", "bztar"):
        Path("text").mkdir(exist_ok=True)
        Path("text/a.de").write_text("Ja\nNein\n")
        archive = Path(shutil.make_archive("a", form, "text"))
        fuzz(archive.name, archive.read_bytes(), read)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conllu", "# sent_id = a\n" + "".join(f"{n}\tJa\t_\tO\t_\t_\t0\t_\t_\t_\n" for n in ("1-2", 1, 2))),
        ("a.iob2", "# sent_id = a\n1\tTom\tB-PER\n2\t#\tO\n\n0\tlacht\tO\n"),
        ("a.txt", "-DOCSTART- -X- O O\n\nde:Tom NE B-NP I-PER\nde:lacht V B-VP O\n\n"),
        ("a.conllup", "# global.columns = ID FORM NE\n1\tTom\tS-PER\n2\tlacht\tO\n"),
        ("a.tsv", "text\tlabel\n['Tom' 'la\\\\xadcht']\t['B-PER' 'O']\n"),
        ("a.csv", "text,label\n\"['Tom', 'lacht']\",\"['B-PER', 'O']\"\nTom lacht,B-PER O\n[1],['O']\n"),
    ],
)
def test_task_files(name, content):
    task = Task(type="entities", languages={"de": name})
    fuzz(name, content.encode(), lambda path: list(read_file(File(path=path), task)))


def in_every_format(tables):
    return [show(tables) for show in (formats.as_text, formats.as_csv, as_latex)], formats.as_json(
        formats.as_data(tables)
    )


def scores():
    rng = random.Random(0)
    rows = (
        f"{s};{t};{rng.randint(1, 99)},5;{rng.randint(1, 9)}%;{rng.random() < 0.5}" for s, t in permutations("abcd", 2)
    )
    return "\n".join(["source;target;score;x;z", *rows]).encode()


def correlations(path):
    return [
        Correlation(data, "score", ["x", "z"], ["z"], set()) for data in read_measurements(path, ["score", "x", "z"])
    ]


def test_tables_of_scores():
    fuzz("a.csv", scores(), lambda path: [in_every_format(found.tables()) for found in correlations(path)])


def test_saved_correlations():
    Path("a.csv").write_bytes(scores())
    path = save(Path(), "a", correlations(Path("a.csv")))

    def read(path):
        return [in_every_format(found.tables()) for found in load_saved(Path()).get("a", ())]

    fuzz(path, path.read_bytes(), read, damaged_json_lines)


@pytest.mark.parametrize("kind", ["translation", "transfer"])
def test_records(kind):
    """Whatever passes the check must also report and make pages."""

    def read(path):
        records = check([path]).valid()
        in_every_format(summary(records))
        boards = make_boards(records)
        return front_page(boards, []), [(suite_page(board, {}, []), records_page(board)) for board in boards]

    if kind == "translation":
        content = dump_records([made_up("baseline"), *made_up_pair(seeds=[1, 2])]).encode()
    else:
        content = (ROOT / "leaderboard/records/finetune.jsonl").read_bytes()
    fuzz("a.jsonl", content, read, damaged_json_lines)
