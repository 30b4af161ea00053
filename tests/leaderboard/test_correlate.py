import csv
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from covocab_leaderboard.correlation.reading import read_measurements
from covocab_leaderboard.correlation.saved import load_saved
from support import shared

RNG = np.random.default_rng(0)
ROWS = [(s, t, *RNG.random(2).round(4)) for s, t in permutations(["de", "no", "sv", "fi", "nl"], 2)]
CLEAN = "source,target,score,overlap\n" + "".join(f"{s},{t},{y},{x}\n" for s, t, y, x in ROWS)
BY_LANGUAGE = "language,score,overlap\nde,1,50\nsv,2,30\nfi,3,40\nnl,4,10\nno,5,20\n"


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
        CLEAN.replace("\nde,", "\ndeu,").replace(",fi,", ",fin_Latn,"),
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
        ("score;overlap\n1;1.200\n2;900\n3;15.000\n", "line 2: the point in '1.200' may mark decimals or thousands"),
        ("score;overlap\n0.5;1.200\n2;900\n3;15.000\n", "decimals or thousands"),
        ("score;overlap\n0,5;1,200\n2;900\n3;15,000\n", "decimals or thousands"),
        ("score,overlap\n82%,1\n75.5,2\n", "has 82% in line 2 but 75.5 in line 3"),
        (BY_LANGUAGE + "Total,15,\n", "line 7: the row 'Total' seems to sum up others"),
        (BY_LANGUAGE + "Avg.,3,30\n", "seems to sum up others"),
        (BY_LANGUAGE + "Yhteensä,15,150\n", "the last row is the sum of those above"),
        (CLEAN + "de,Mean,0.5,0.5\nsv,Mean,0.5,0.5\n", "line 22: the row 'Mean'"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(correlate, text, message):
    assert message in correlate(text, code=2)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.200", "900", "1.250.000"], [1200, 900, 1_250_000]),
        (["1.200", "9.000", "15.125"], [1.2, 9, 15.125]),
        (["1.234", "9", "0.5"], [1.234, 9, 0.5]),
        (["82 %", "0", "7,5%"], [0.82, 0, 0.075]),
    ],
)
def test_numbers_that_can_be_read_one_way_are(cells, values):
    Path("t.csv").write_text("pooling;x\n" + "".join(f"mean;{cell}\n" for cell in cells))
    assert read_measurements(Path("t.csv"), ["x"])[0].columns["x"].tolist() == values


def test_varieties_of_a_language_are_a_pair(correlate):
    assert correlate(CLEAN.replace("de,", "pt-BR,").replace("sv,", "pt-PT,"))[0]["n"] == 20


def test_saving_never_replaces_another_analysis(correlate):
    for text, more in [(CLEAN, []), (BY_LANGUAGE, []), (CLEAN, ["--lower", "overlap"]), (CLEAN, [])]:
        correlate(text, "--save", "results", *more)
    saved = {
        name: (len(one.data.columns["score"]), [*one.lower]) for name, (one,) in load_saved(Path("results")).items()
    }
    assert saved == {"t-score": (20, []), "t-score-2": (5, []), "t-score-3": (20, ["overlap"])}


def test_centring_asks_which_tokenizer_suits_a_pair(correlate):
    """Pairs with more overlap score lower, but within a pair the tokenizer with more overlap scores higher."""
    rows = [
        f"{tokenizer},{source},{target},{-100 * place + sign * (place + 1)},{100 * place + sign * (place + 1)}"
        for tokenizer, sign in (("a", 1), ("b", -1))
        for place, (source, target, *_) in enumerate(ROWS)
    ]
    text = "\n".join(["tokenizer,source,target,score,overlap", *rows])
    assert [row["rho"] for row in correlate(text) + correlate(text, "--centre")] == pytest.approx([-1, -1, 1])


def test_a_targets_difficulty_hides_what_holds_within_it(correlate):
    level = {"de": 0, "no": 10, "sv": 20, "fi": 30, "nl": 40}
    rows = [f"{source},{target},{x - level[target]},{x + level[target]}" for source, target, _, x in ROWS]
    (row,) = correlate("\n".join(["source,target,score,overlap", *rows]))
    assert row["rho"] < -0.9 and row["rho_per_target"] == pytest.approx(1)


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
