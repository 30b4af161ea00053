"""Reports and pages of sweeps and of many sources, on records with a planted answer."""

import json
from itertools import product
from pathlib import Path

import pytest

from covocab.records.store import write_records
from covocab_leaderboard.experiments.intrinsic import intrinsic_correlations
from covocab_leaderboard.experiments.suggestion import Suggester
from covocab_leaderboard.site.atlas_page import beside_encoders
from covocab_leaderboard.site.contents import contents
from covocab_leaderboard.site.headlines import headlines
from covocab_leaderboard.transfer.grids import grids
from made_up_results import made_up_atlas, made_up_grid, made_up_sweep, with_chrf
from support import made_up, made_up_pair, make_boards, redefined

WORTH = {"sv": [12, 6, 1], "fi": [0, 0, 0]}


@pytest.fixture(scope="module")
def atlas():
    return made_up_atlas()


def reported(cli, records):
    write_records(Path("results/a.jsonl"), records)
    return json.loads(cli("report", "--format", "json").out)


def test_a_sweep_is_reported_in_order_with_the_change_along_it(cli):
    found = reported(cli, made_up_sweep(WORTH)[::-1])
    deltas = [(row["train.lines"], row["auxiliary"], round(row["mean"])) for row in found["deltas"][:6]]
    assert deltas == [(0, "sv", 12), (0, "fi", 0), (100, "sv", 6), (100, "fi", 0), (2000, "sv", 1), (2000, "fi", 0)]
    changes = [row for row in found["contrasts"] if (row["kind"], row["metric"]) == ("sweep", "chrf")]
    assert [(round(row["mean"]), row["better"]) for row in changes] == [
        (-11, "delta at train.lines=0"),
        (0, "cannot tell"),
    ]


def test_a_sources_auxiliaries_are_ranked_as_far_as_the_tests_allow(cli):
    rows = reported(cli, made_up_sweep(WORTH | {"nl": [0, 0.01, 0]}))["auxiliaries"]
    own = {row["auxiliary"]: row for row in rows if row["train.lines"] == 100}
    assert {code: (row["best_rank"], row["worst_rank"]) for code, row in own.items()} == {
        "sv": (1, 1),
        "nl": (2, 3),
        "fi": (2, 3),
    }
    assert (round(own["sv"]["gain"]), round(own["sv"]["delta"]), own["sv"]["confounded"]) == (11, 6, False)
    assert all(row["confounded"] for row in reported(cli, made_up_pair() + made_up_pair(auxiliary="fi"))["auxiliaries"])


def test_a_sweep_is_told_and_drawn_as_a_curve(cli):
    write_records(Path("results/a.jsonl"), records := made_up_sweep(WORTH))
    curve, parts, _ = headlines(*make_boards(records))
    assert curve.startswith("With Swedish, where it matters most") and "at 0 sentence pairs and +1.0 (" in curve
    assert parts.startswith("At 100 sentence pairs, Swedish changes chrF by +11.0 (") and "tokens bring +6.0 (" in parts
    cli("plot", "--out", "curve.svg")
    assert all(text in Path("curve.svg").read_text() for text in (">2000<", "Swedish", "Sentence pairs in the source"))


def test_a_report_says_where_its_models_do_not_translate_and_what_to_change(cli):
    def scored(chrf, hits):
        blocks = [[100, 100, hits, hits, hits, hits, 100, 90, 80, 70]] * 50
        return [
            with_chrf(one.model_copy(update={"blocks": one.blocks | {"bleu": blocks}}), chrf) for one in made_up_pair()
        ]

    assert "warnings" not in reported(cli, scored(20, 10)) | reported(cli, scored(40, 1))
    (row,) = reported(cli, scored(20, 1))["warnings"]
    assert row["advice"].startswith('use model = "small"; raise `updates`')
    assert "do not translate yet" in cli("report").out
    page = next(page for page in contents([Path("results")], 50, False)[0] if page.path == "suites/made-up.md")
    assert "The models do not translate yet" in page.markdown.split("</p>")[0]


def test_an_atlas_tells_overlap_from_relatedness(cli, atlas):
    found = reported(cli, atlas)
    assert len({(row["source"], row["auxiliary"], row["variant"]) for row in found["deltas"]}) == 110
    assert len({row["records"] for row in found["deltas"]}) == 110
    clear = {(row["gain"], row["predictor"]) for row in found["overlap_or_relatedness"] if row["p_holm"] < 0.05}
    assert clear == {
        ("gain from sharing", "type_overlap"),
        ("gain with nothing shared", "genetic_distance"),
    }
    assert {row["test"] for row in found["overlap_or_relatedness"]} == {"family jackknife"}
    apart = {row["kind"]: round(row["mean"]) for row in found["kinds_of_pair"] if row["gain"].endswith("shared")}
    assert list(apart.values()) == [7, 7, 5, 5]
    assert "it rises with token overlap" in headlines(*make_boards(atlas))[1]


def test_the_front_page_has_the_curve_and_the_heat_map_and_at_most_five_findings(atlas):
    records = made_up_sweep(WORTH) + [record.model_copy(update={"suite": "many"}) for record in atlas]
    write_records(Path("leaderboard/records/a.jsonl"), records)
    pages = {page.path: page for page in contents([], 50, False)[0]}
    assert list(pages["index.md"].charts) == ["made-up/deltas-chrf", "many/gain-from-sharing"]
    assert len(pages["index.md"].charts["many/gain-from-sharing"][0]["rows"]) == 110
    assert pages["index.md"].markdown.split("Who helps whom")[1].split("</ul>")[0].count("<li>") == 2
    assert "correlations/many--gain-with-nothing-shared.md" in pages


def test_an_encoder_that_agrees_with_the_atlas_correlates_with_it(atlas):
    (board,) = make_boards(atlas)
    (found,) = board.report.atlases
    gains = dict(
        zip(
            zip(found.gains.auxiliaries, found.gains.sources, strict=True),
            found.gains.values["whole gain"],
            strict=True,
        )
    )
    records = made_up_grid(languages=["de", "es", "fi", "ru", "sv", "tr"])
    pairs = [(one.definition.source.language, one.definition.target.language) for one in records]
    alike = [
        one.model_copy(update={"score": 3 * gains.get(pair, 0) + ord(pair[1][0])})
        for one, pair in zip(records, pairs, strict=True)
    ]
    (row,) = beside_encoders(found, grids(alike)).data
    assert (row["languages"], row["pairs"], row["rho"]) == (5, 20, pytest.approx(1, abs=0.01))


def test_a_held_out_prediction_owes_nothing_to_its_own_family(atlas):
    def held_out(records):
        (found,) = make_boards(records)[0].report.atlases
        return {
            (s, a): value
            for s, a, value in zip(found.gains.sources, found.gains.auxiliaries, Suggester(found).held_out, strict=True)
        }

    def moved(record):
        uralic = {record.language, record.auxiliary} & {"fi", "hu"} and record.definition.regime.name == "joint"
        return with_chrf(redefined(record), 60) if uralic else record

    before, after = held_out(atlas), held_out(list(map(moved, atlas)))
    assert {source for source, code in before if before[source, code] == after[source, code]} == {"fi", "hu"}
    lost = {row["picker"]: row["all"] for row in Suggester(*make_boards(atlas)[0].report.atlases).regrets.data}
    assert lost["covocab suggest"] < lost["chance"] / 2


def test_tokenizers_are_ranked_by_chrf_over_all_pairs_and_set_against_their_measures(cli):
    records = []
    for place, source, seed in product(range(5), ["nb", "hi"], (1, 2, 3)):
        record = redefined(made_up("joint", seed, tokenizer=f"t{place}"), setting={"source": source})
        facts = record.vocabulary.model_copy(update={"intrinsic": {"compression": place, "parity": place * 3 % 5}})
        chrf = seed + (20 + 5 * place if source == "nb" else 40 - 2 * place)
        records.append(with_chrf(record.model_copy(update={"vocabulary": facts}), chrf))
    rows = reported(cli, records[:-1])["rankings"]
    assert [(row["tokenizer"], row["metric"], row["best_rank"], row["worst_rank"]) for row in rows] == [
        *((f"t{4 - rank}", "chrf", rank, rank) for rank in range(1, 5)),
        ("t4", "chrf", None, None),
    ]
    assert [round(rows[0][key], 0) for key in ("pair nb with sv", "pair hi with sv")] == [37, 36]
    (found,) = intrinsic_correlations(make_boards(records)[0].report.entries)
    assert [(row["predictor"], round(row["rho"], 1)) for row in found.correlations.data] == [
        ("compression", 1),
        ("parity", 0.5),
    ]
