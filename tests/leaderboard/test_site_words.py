"""What the pages say, before any browser draws them."""

import csv
import json
import re
from html import unescape
from pathlib import Path

import pytest

from covocab.records.store import write_records
from covocab_leaderboard.render.names import named
from covocab_leaderboard.site.contents import contents
from covocab_leaderboard.site.paper import FIGURES
from made_up_results import by_bpc, made_up_grid
from support import ROOT, made_up, made_up_pair, redefined


def pages_of(published=(), own=()):
    Path("results").mkdir(exist_ok=True)
    for folder, records in {"leaderboard/records": published, "results": own}.items():
        if records:
            write_records(Path(folder, "a.jsonl"), records)
    return {page.path.removesuffix(".md"): page for page in contents([Path("results")], 50, False)[0]}


def prose(page):
    """All that is shown, but for tables and charts."""
    blocks = (block for block in page.markdown.split("\n\n")[1:] if not block.startswith(("<div", "<p hidden")))
    return unescape(re.sub("<[^>]+>", "", "\n".join(blocks)))


@pytest.mark.parametrize(
    ("records", "said"),
    [
        (made_up_pair(0.1), "By bpc, sharing tokens helps with Swedish."),
        (made_up_pair(-0.1), "By bpc, sharing tokens hurts with Swedish."),
        (made_up_pair(0), "By bpc, with Swedish the test cannot tell whether sharing tokens helps."),
        (made_up_pair(seeds=[1]), "By bpc, with Swedish one seed gives no interval, and so no answer."),
        (
            made_up_pair(0.1) + made_up_pair(0, auxiliary="fi"),
            "By bpc, sharing tokens helps with Swedish; with Finnish the test cannot tell.",
        ),
    ],
)
def test_the_answer_follows_the_records(records, said):
    pages = pages_of(by_bpc(records))
    assert pages["index"].headline == pages["suites/made-up"].headline == said
    assert "no runs" in pages["suites/paper"].headline


def test_the_front_page_takes_its_languages_and_its_metric_from_the_records_and_explains_its_terms():
    setting = {"source": "nb", "target": "fi", "recipe": {"select_by": "chrf"}}
    front = pages_of([redefined(record, setting=setting) for record in made_up_pair(auxiliary="da")])["index"]
    assert "translate Norwegian Bokmål to Finnish" in prose(front) and "German" not in front.markdown
    assert front.headline.startswith("By chrF, with Danish") and list(front.charts) == ["made-up/deltas-chrf"]
    defined = re.findall("<dfn>(.*?)</dfn>", front.markdown)
    assert sorted(defined) == ["BLEU", "auxiliary", "bpc", "cannot tell", "chrF", "disjoint", "joint"]


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("sv+nl", "Swedish+Dutch"),
        ("swe_Latn", "Swedish (swe_Latn)"),
        ("pt-BR", "Portuguese (pt-BR)"),
        ("svelic", "svelic"),
        ("my-corpus", "my-corpus"),
        ("sv (data=de)", "Swedish (data=de)"),
    ],
)
def test_a_code_gets_its_languages_name_and_a_users_own_label_stays(label, shown):
    assert named(label) == shown


def test_a_users_runs_go_by_the_names_that_they_gave():
    pages = pages_of(made_up_pair(suite="known"), made_up_pair(suite="quick", tokenizer="chunks"))
    assert "quick (yours): German to English with Swedish; tokenizer chunks; 6 runs" in prose(pages["index"])
    assert "chunks" in pages["suites/quick"].headline


def test_a_sweep_is_described_by_all_its_values():
    records = [
        redefined(record, setting={"recipe": {"width": width}})
        for variant, width in {"main": 64, "long": 64, "narrow": 32}.items()
        for record in made_up_pair(variant=variant)
    ]
    assert "width 32 or 64" in prose(pages_of(own=records)["suites/made-up"])


def test_the_methods_cite_what_the_records_used_and_nothing_else():
    def methods(names):
        records = made_up_pair()
        corpora = {role: facts.model_copy(update={"names": names}) for role, facts in records[0].corpora.items()}
        page = pages_of([record.model_copy(update={"corpora": corpora}) for record in records])["suites/made-up"]
        return prose(page).split("Methods and citations")[-1]

    text = methods(["tatoeba-de"])
    assert "We trained 6 models to translate German to English" in text and "3 seeds" in text
    assert "tatoeba-de (Tiedemann, 2020)" in text and "@inproceedings{tiedemann2020tatoeba," in text
    assert "Tatoeba" not in methods([]) and "URIEL" not in text


@pytest.mark.parametrize(
    ("second", "said", "verdict"),
    [(2.1, "and beats every other.", "worse"), (2.004, "but the test cannot tell it from rival.", "cannot tell")],
)
def test_a_ranking_says_who_leads_and_how_to_enter_and_draws_the_paired_differences(second, said, verdict):
    records = by_bpc(made_up_pair(tokenizer="best") + made_up_pair(bpc=second, tokenizer="rival"))
    page = pages_of(records)["suites/made-up"]
    assert "best has the lowest bpc" in page.headline and page.headline.endswith(said)
    assert "covocab run made-up --tokenizer" in prose(page)
    _, rival = page.charts["made-up/ranking"][0]["rows"]
    assert rival["verdict"] == verdict and (rival["low"] > 0) == (verdict == "worse")


def test_a_grid_names_a_best_predictor_only_where_its_test_does_and_the_grids_are_summed_up():
    tied, clear = made_up_grid("tied", cka=5, type_overlap=5), made_up_grid("decided", cka=3, type_overlap=900)
    pages = pages_of(tied + clear)
    headlines = {page.title.split(",")[0]: page.headline for path, page in pages.items() if path.startswith("grids/")}
    assert headlines["tied"] == "The test cannot tell which of 2 predictors is best."
    assert headlines["decided"].startswith("The best predictor is cka")
    assert pages["transfer/probes"].headline == "One predictor beats all the others in 1 of 2 grids: cka in 1."
    assert "It predicts transfer in 1 of 2 grids, and cka beats it in 1." in prose(pages["transfer/probes"])


def test_the_matrix_of_differences_says_that_distances_are_turned():
    records = made_up_grid(cka=9, genetic_distance=3)
    for record in records:
        record.predictors["genetic_distance"] *= -1
    (page,) = (page for path, page in pages_of(records).items() if path.startswith("grids/"))
    chart, caption = next(found for name, found in page.charts.items() if name.endswith("/differences"))
    (cell,) = chart["rows"]
    assert cell["row"] == "genetic_distance" and 0 < cell["value"] < 0.2 and "changing the sign" in caption


def test_a_difference_has_one_verdict_in_every_table(cli):
    scores = {"joint": 1.995, "disjoint": 2, "target-only": 2.001}
    records = [made_up("baseline", seed, 2.002) for seed in (1, 2, 3)]
    records += [made_up(r, seed, bpc, code) for r, bpc in scores.items() for seed in (1, 2, 3) for code in ("sv", "fi")]
    write_records(Path("results/a.jsonl"), records)
    found = json.loads(cli("report", "--format", "json").out)
    tests = {}
    for row in found["deltas"] + found["contrasts"] + found["claims"]:
        tests.setdefault((row["metric"], round(row["p"], 12)), []).append(row["p_holm"])
    repeated = [adjusted for adjusted in tests.values() if len(adjusted) > 1]
    assert len(repeated) > 8 and all(len(set(adjusted)) == 1 for adjusted in repeated)


def test_a_centred_analysis_draws_no_map_since_its_pairs_repeat(cli):
    rows = [(s, t, model) for s in "abcd" for t in "abcd" for model in "xy" if s != t]
    lines = (f"{s},{t},{model},{n * 7 % 11},{n * 5 % 13}\n" for n, (s, t, model) in enumerate(rows))
    Path("t.csv").write_text("source,target,model,score,overlap\n" + "".join(lines))
    for options, maps in ([], 2), (["--centre"], 0):
        results = f"results{maps}"
        cli("correlate", "t.csv", "--score", "score", "--predictors", "overlap", "--save", results, *options)
        listing = cli("plot", results, "--list").out
        assert "/scatter" in listing and listing.count("/pairs") == maps


def test_the_papers_figures_are_the_published_ones():
    with (ROOT / "tests/data/paper-figures.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    theirs = ["bleu_mean", "bleu_sd", "chrf_mean", "chrf_sd", "source_vocab_size", "overlap_tokens"]
    ours = ["bleu", "bleu_sd", "chrf", "chrf_sd", "merged", "overlap"]
    assert {(row["aux_language"], *(float(row[key] or 0) for key in theirs)) for row in rows} == {
        (row["auxiliary"] or "", *(row[key] or 0 for key in ours)) for row in FIGURES
    }


def test_another_trainers_records_get_pages_that_claim_nothing_of_the_model():
    def elsewhere(record):
        kept = {key: {name: getattr(record, key)[name] for name in ("chrf", "bleu")} for key in ("scores", "blocks")}
        record = redefined(record, setting={"trainer": "marian"})
        machine = record.machine.model_copy(update={"precision": None})
        return record.model_copy(update=kept | {"training": None, "validation": {}, "machine": machine})

    pages = pages_of(own=[elsewhere(record) for record in made_up_pair(suite="s@marian")])
    (page,) = (page for page in pages.values() if page.title == "s@marian")
    assert page.headline.startswith("By chrF") and "trained with marian" in prose(page)
    assert not re.search("width|million parameters|Learning curves|bpc", prose(page))
