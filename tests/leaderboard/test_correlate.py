import csv
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from support import shared

RNG = np.random.default_rng(0)
ROWS = [(s, t, *RNG.random(2).round(4)) for s, t in permutations(["de", "no", "sv", "fi", "nl"], 2)]
CLEAN = "source,target,score,overlap\n" + "".join(f"{s},{t},{y},{x}\n" for s, t, y, x in ROWS)


@pytest.fixture
def correlate(cli):
    def run(text, *more, name="t.csv", code=0):
        Path(name).write_bytes(text.encode())
        arguments = ["--score", "score", "--predictors", "overlap", "--format", "json", *more]
        outcome = cli("correlate", name, *arguments, code=code)
        return outcome.err if code else json.loads(outcome.out)["correlations"]

    return run


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffResults, spring\r\n\r\n" + CLEAN.replace("\n", "\r\n") + ",,,\r\n",
        CLEAN.replace(",", "\t").replace("source", " Source"),
        CLEAN + "de,de,1,1\n" + CLEAN.split("\n")[1],
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(correlate, saved):
    assert correlate(saved) == correlate(CLEAN)


def test_json_lines_give_the_same(correlate):
    lines = (json.dumps(dict(zip(("source", "target", "score", "overlap"), row, strict=True))) for row in ROWS)
    assert correlate("\n".join(lines), name="t.jsonl") == correlate(CLEAN)


def test_pairs_get_a_permutation_test_unless_a_cell_is_empty(correlate):
    (whole,), (holed,) = correlate(CLEAN), correlate(CLEAN.rstrip().rpartition(",")[0] + ",\n")
    assert (whole["test"], whole["n"], holed["test"], holed["n"]) == ("permutation", 20, "jackknife", 19)
    assert whole["p"] != whole["p_textbook"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "de,no,0.1,0.2\n", "is repeated with other values"),
        (CLEAN + "de,is,high,0.2\n", "line 22: 'high' in column 'score'"),
        (CLEAN + 'de,is,"0,5",0.2\n', "decimal comma"),
        (CLEAN.replace("overlap", "overlaps"), "did you mean 'overlaps'"),
        ("score;overlap\n1;1,234\n", "decimals or thousands"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(correlate, text, message):
    assert message in correlate(text, code=2)


def test_models_are_never_pooled(correlate):
    rows = [f"{model},{base + n},{n - base}" for model, base in (("a", 0), ("b", 100)) for n in range(5)]
    found = correlate("\n".join(["model,score,overlap", *rows]))
    assert [(row["group"], row["rho"]) for row in found] == [("a", 1), ("b", 1)]


def test_a_constant_predictor_shows_why_it_is_undefined(correlate):
    (row,) = correlate("score,overlap\n1,0\n2,0\n3,0\n4,0\n")
    assert (row["rho"], row["reason"]) == (None, "undefined: the predictor is constant")


@pytest.fixture
def published(cli):
    def run(name, score, predictor, *more):
        path = shared(f"reference/published/{name}.csv")
        return json.loads(
            cli("correlate", path, "--score", score, "--predictors", predictor, "--format", "json", *more).out
        )

    return run


def test_limisiewicz_is_reproduced(published):
    for task, rho in {"ner": -0.096, "pos": 0.384, "dep": 0.454, "xnli": -0.517, "retrieval": -0.634}.items():
        assert round(published("limisiewicz2023_jsd", task, "jsd", "--centre")["correlations"][0]["rho"], 3) == rho


def test_langranks_ndcg_is_reproduced(published):
    with shared("reference/published/langrank_expected.csv").open() as stream:
        expected = {(row["task"], row["predictor"]): float(row["ndcg3_published"]) for row in csv.DictReader(stream)}
    for task, predictor in [
        ("dep", "size_ratio"),
        ("dep", "ttr_distance"),
        ("pos", "ttr_distance"),
        ("el", "featural"),
        ("el", "geographic"),
    ]:
        found = published(f"langrank_{task}", "rank", predictor)["choices"][0]["ndcg3"]
        assert round(100 * found, 1) == expected[task, predictor]


def test_pooled_and_per_target_correlations_of_xlmr(published):
    (row,) = published("xlmr_pos_devries2022", "accuracy", "ldnd")["correlations"]
    assert (round(row["rho"], 3), round(row["rho_per_target"], 3)) == (-0.686, -0.499)
