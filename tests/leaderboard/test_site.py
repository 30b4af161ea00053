import csv
import re
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from covocab.records.store import write_records
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.saved import save
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.site.board import slug
from covocab_leaderboard.site.paper import FIGURES
from support import ROOT, made_up, made_up_pair, run_here, write_suite

AWKWARD = ["<unk>", "a|b", "__x__", "=1+1", "50%_x", "</script><script>alert(1)</script>", "{{x}}"]
SUITE = "<script>alert(2)</script> *a*|b"


@pytest.fixture
def browser_page():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=program).new_page(), []
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.route("http*://**", lambda route: (faults.append(route.request.url), route.abort()))
        yield page
    assert faults == []


def test_the_site_works_from_disk_with_no_network(cli, browser_page):
    records = [made_up("baseline", bpc=10.2)]
    for number, language in enumerate(["sv", "fi", "nl", "ru", "da"]):
        predictors = {"type_overlap": number / 9, "genetic_distance": number % 2, "same_script": 1}
        records += made_up_pair(
            0.4 - number / 5, bpc=9.5, auxiliary=language, predictors=predictors, pieces=AWKWARD[:5]
        )
    write_records(Path("leaderboard/records/a.jsonl"), records)
    write_records(Path("results/b.jsonl"), [r for name in AWKWARD for r in made_up_pair(tokenizer=name, suite=SUITE)])
    sources, targets = zip(*permutations(AWKWARD[:5], 2), strict=True)
    columns = dict(zip(AWKWARD[4:], np.random.default_rng(0).random((3, 20)), strict=True))
    save(Path("results"), "grid", [Correlation(Measurements("", columns, sources, targets), AWKWARD[4], AWKWARD[5:])])
    cli("site")
    page, root = browser_page, Path("site").absolute().as_uri()

    for name in ["index", "tables/grid", "correlations/made-up", f"suites/{slug(SUITE)}"]:
        page.goto(f"{root}/{name}.html")
        for chart in page.locator(".chart:visible").all():
            expect(chart.locator("svg .role-mark > *").first).to_be_attached()
    expect(page.locator("h1")).to_contain_text(SUITE)
    for name in AWKWARD:
        expect(page.get_by_role("cell", name=name, exact=True).first).to_be_visible()
        expect(page.locator(".chart svg").first).to_contain_text(name[:12])
    expect(page.get_by_role("cell", name="yours").first).to_be_visible()

    page.goto(f"{root}/suites/made-up.html")
    assert "<unk>  a|b  __x__  =1+1  50%_x" in page.inner_text("article")
    block = page.locator(".results", has=page.locator("[aria-label='made-up: scores']"))

    def column(number):
        return block.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()

    block.get_by_role("button", name="bpc").click()
    values = [float(text.split()[0]) for text in column(3)]
    assert values == sorted(values) and values[-1] > 10 > values[0]
    for first in ("da", "sv"):
        block.get_by_role("button", name="Auxiliary").click()
        assert (column(1)[0], column(1)[-1]) == (first, "")
    block.get_by_role("searchbox").fill("sv joint")
    assert column(2) == ["joint"]
    with page.expect_download() as download:
        block.get_by_role("button", name="CSV").click()
    assert download.value.path().read_text("utf-8-sig").startswith("suite,tokenizer,auxiliary")
    block.locator("tbody tr:visible a").first.click()
    expect(page.locator("tbody tr:visible")).to_have_count(3)
    expect(page.get_by_role("cell", name="published").first).to_be_visible()


def test_the_published_site_has_no_dead_link_and_draws_a_grid(cli, browser_page):
    shutil.copytree(ROOT / "leaderboard/records", "leaderboard/records")
    cli("site", "--public")
    pages = [path for path in Path("site").rglob("*.html") if path.name != "404.html"]
    links = {(path.parent / to) for path in pages for to in re.findall(r'href="([^":#]+)[#"]', path.read_text())}
    assert len(links) > 20 and [link for link in links if not link.exists()] == []
    browser_page.goto(Path("site/grids/encoders-pos-mbert-probe.html").absolute().as_uri())
    expect(browser_page.locator(".chart svg")).to_have_count(5)
    browser_page.get_by_label("Target", exact=False).and_(browser_page.locator("select")).select_option("sv")
    table = browser_page.locator("[aria-label='Sources for a target']")
    assert set(table.locator("tbody tr:visible td:first-child").all_inner_texts()) == {"sv"}


def test_the_answer_follows_the_records(cli):
    for records, said in [
        (made_up_pair(0.1), "helps with sv. Its effect on bpc is −0.10"),
        (made_up_pair(-0.1), "hurts with sv"),
        (made_up_pair(seeds=[1]), "One seed gives no interval"),
    ]:
        write_records(Path("results/r.jsonl"), records)
        cli("site")
        assert said in Path("site/index.html").read_text()
    assert "has no runs" in Path("site/suites/paper.html").read_text()


def test_corpus_text_needs_both_its_entrys_leave_and_the_option(cli):
    run_here(
        write_suite(seeds="[1]", updates="150", test='{ source = "test.de", target = "test.en", show_text = true }')
    )
    references = Path("test.en").read_text().splitlines()
    for options, shown in (["--show-text"], True), ([], False):
        cli("site", "--gap", "1", *options)
        text = Path("site/examples/toy.html").read_text()
        assert any(line in text for line in references) == ("<mark>" in text) == shown and "Shared tokens" in text
    cli("site", "--public")
    assert not Path("site/examples/toy.html").exists()


def test_building_never_removes_a_users_files(cli):
    Path("thesis").mkdir()
    Path("thesis/draft.tex").write_text("years of work")
    assert "did not put there" in cli("site", "--out", "thesis", code=2).err
    cli("site")
    Path("site/CNAME").write_text("kept")
    cli("site")
    assert Path("thesis/draft.tex").exists() and Path("site/CNAME").exists()


def test_the_papers_figures_are_the_published_ones():
    with (ROOT / "tests/data/paper-figures.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    theirs = ["bleu_mean", "bleu_sd", "chrf_mean", "chrf_sd", "source_vocab_size", "overlap_tokens"]
    ours = ["bleu", "bleu_sd", "chrf", "chrf_sd", "merged", "overlap"]
    assert {(row["aux_language"], *(float(row[key] or 0) for key in theirs)) for row in rows} == {
        (row["auxiliary"] or "", *(row[key] or 0 for key in ours)) for row in FIGURES
    }
