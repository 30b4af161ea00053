"""One site, with a user's records beside the published ones, in one Chromium."""

import csv
import re
import shutil
from itertools import combinations, permutations

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from covocab.records.store import write_records
from covocab_leaderboard.correlation.measurements import Measurements
from covocab_leaderboard.correlation.saved import save
from covocab_leaderboard.correlation.tables import Correlation
from covocab_leaderboard.site.board import slug
from covocab_leaderboard.site.build import MAX_MENU, build
from made_up_results import by_bpc, made_up_grid
from servers import Server
from support import made_up, made_up_pair

AWKWARD = ["<unk>", "a|b", "__x__", "=1+1", "50%_x", "</script><script>alert(1)</script>", "{{x}}"]
SUITE = "<script>alert(2)</script> *a*|b"
WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
BOXES = "marks => marks.map(mark => mark.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def site(tmp_path_factory, shared_cache):
    folder = tmp_path_factory.mktemp("browsed")
    records = [made_up("baseline", bpc=10.2), *(made_up(f"rule{n}", bpc=9.6) for n in range(11))]
    for number, language in enumerate(["sv", "fi", "nl", "ru", "da"]):
        predictors = {"type_overlap": number / 9, "genetic_distance": number % 2, "same_script": 1}
        gain = 0.4 - number**2 / 2000
        records += made_up_pair(
            gain - (number == 4), bpc=9.5, auxiliary=language, predictors=predictors, pieces=AWKWARD[:5]
        )
    records += [
        r for name in ("bpe", "shared-bpe") for r in made_up_pair(0.024, tokenizer=name, suite="ranked", noise=0)
    ]
    records = by_bpc(records) + made_up_grid(cka=3, **{f"other_{n}": 900 for n in range(8)})
    write_records(folder / "published/a.jsonl", records)
    own = [record for name in AWKWARD for record in made_up_pair(tokenizer=name, suite=SUITE)]
    write_records(folder / "results/b.jsonl", by_bpc(own + made_up_pair(tokenizer="chunks", suite="ranked")))
    sources, targets = zip(*permutations(AWKWARD[:5], 2), strict=True)
    columns = dict(zip(AWKWARD[4:], np.random.default_rng(0).random((3, 20)), strict=True))
    save(
        folder / "results", "grid", [Correlation(Measurements("", columns, sources, targets), AWKWARD[4], AWKWARD[5:])]
    )
    for number in range(MAX_MENU + 1):
        save(folder / "results", f"more{number}", [Correlation(Measurements("", columns), AWKWARD[4], AWKWARD[6:])])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("covocab_leaderboard.publishing.published_folders", lambda: [folder / "published"])
        return build([folder / "results"], folder / "served/project").parent


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def tab(browser):
    page, faults = browser.new_page(has_touch=True), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.route("http*://**", lambda route: (faults.append(route.request.url), route.abort()))
    return page, faults


@pytest.fixture
def visit(site, tab):
    """Open a page from disk and wait for its charts. Any error, warning or use of the network fails the test."""
    page, faults = tab

    def open_page(pattern, size=WIDE):
        page.set_viewport_size(size)
        page.goto(next(site.glob(f"{pattern}.html")).as_uri())
        for chart in page.locator(".chart:visible").all():
            expect(chart.locator("svg .role-mark > *").first).to_be_attached()
        return page

    faults.clear()
    yield open_page
    assert faults == []


def table(page, title):
    return page.locator(".results", has=page.locator(f"table[aria-label='{title}']"))


def column(block, number):
    return block.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def chart(page, name):
    return page.locator(".chart", has=page.locator("code", has_text=re.compile(f"/{name}$")))


def download(block, kind):
    with block.page.expect_download() as started:
        block.get_by_role("button", name=kind).click()
    return started.value.suggested_filename, started.value.path().read_text("utf-8-sig").splitlines()


def test_users_names_stay_text(visit):
    visit("tables/grid*")
    page = visit(f"suites/{slug(SUITE)}")
    expect(page.locator("h1")).to_contain_text(SUITE)
    for name in AWKWARD:
        expect(page.get_by_role("cell", name=name, exact=True).first).to_be_visible()
        expect(page.locator(".chart svg").first).to_contain_text(name[:12])


def test_the_first_screen_has_the_question_the_answer_and_the_way_in(visit):
    page = visit("index")
    for size in (WIDE, PHONE):
        page.set_viewport_size(size)
        for words in ("translate German to English", "sharing tokens", "To take part"):
            expect(page.locator("article p", has_text=words).first).to_be_in_viewport(ratio=1)
    assert page.locator(".chart").count() == 1


def test_search_from_disk_finds_the_manual_and_a_users_names(visit):
    page = visit("index")
    for query, address in [("chunks", "ranked--yours.html"), ("slurm", "clusters.html"), ("alert", slug(SUITE))]:
        page.get_by_role("textbox", name="Search").fill("")
        page.get_by_role("textbox", name="Search").press_sequentially(query)
        expect(page.locator(f".md-search-result a[href*='{address}']").first).to_be_visible(timeout=30_000)


def test_every_page_can_be_reached_from_the_front_page(site):
    reached, waiting = set(), [site / "index.html"]
    while waiting:
        reached.add(path := waiting.pop())
        addresses = re.findall(r'<a[^>]* href="([^":#]+\.html)', path.read_text(encoding="utf-8"))
        waiting = list({*waiting, *((path.parent / to).resolve() for to in addresses)} - reached)
    assert set(site.rglob("*.html")) - reached == {site / "404.html"}


def test_the_page_for_a_wrong_address_needs_no_file_and_finds_its_way_home_under_a_sub_path(site, browser):
    with Server(site.parent) as server:
        page, wrong = browser.new_page(), f"{server.address}/project/suites/gone/page.html"
        page.route(wrong, lambda route: route.fulfill(status=404, path=site / "404.html"))
        page.goto(wrong)
        expect(page.get_by_role("link")).to_have_attribute("href", f"{server.address}/project/index.html")
        expect(page.locator("body")).to_have_css("max-width", "576px")
        page.close()


def test_a_download_is_what_the_sorted_and_filtered_table_shows(visit):
    page = visit("suites/made-up")
    assert "<unk>  a|b  __x__  =1+1  50%_x" in page.inner_text("article")
    block = table(page, "made-up: scores")
    block.get_by_role("button", name="bpc").click()
    values = [float(text.split()[0]) for text in column(block, 3)]
    assert values == sorted(values) and values[-1] > 10 > values[0]
    for first in ("Danish (da)", "Swedish (sv)"):
        block.get_by_role("button", name="Auxiliary").click()
        assert (column(block, 1)[0], column(block, 1)[-1]) == (first, "")
    block.get_by_role("searchbox").fill("joint")
    shown = column(block, 1)
    assert len(shown) == 5 and shown == sorted(shown, reverse=True)
    name, lines = download(block, "CSV")
    rows = list(csv.DictReader(lines))
    assert name == "made-up-scores.csv" and [row["Auxiliary"] for row in rows] == shown
    assert [f"{float(row['bpc ↓: mean']):.3f} ± {float(row['bpc ↓: sd']):.3f}" for row in rows] == column(block, 3)
    _, lines = download(block, "LaTeX")
    assert [line.split(" & ")[0] for line in lines[5:]] == [*shown, r"\hline", r"\end{tabular}"]
    names = page.locator(".results script").evaluate_all("all => all.map(one => JSON.parse(one.textContent).name)")
    assert len(set(names)) == len(names) > 10

    dashes = (
        chart(page, "curves")
        .locator(".mark-line path")
        .evaluate_all("lines => lines.map(line => line.getAttribute('stroke-dasharray'))")
    )
    assert len(set(dashes)) == len(dashes) == 14
    block.locator("tbody tr:visible a").first.click()
    expect(page.locator("tbody tr:visible")).to_have_count(3)


def test_the_filter_finds_parts_of_names_and_numbers_and_a_users_entry_is_in_sight(visit):
    page = visit("suites/ranked")
    own = table(page, "ranked (yours): tokenizers")
    for name in ("yours", "chunks"):
        box = own.get_by_role("cell", name=name, exact=True).bounding_box()
        assert box["x"] + box["width"] < WIDE["width"] / 2
    block = table(page, "ranked: joint minus disjoint, bpc ↓")
    for query, rows in {"bpe": 2, "SHARED sv": 1, "0.024": 2, "-0.024": 2, "+0.024": 0, "(": 2, "hared": 0}.items():
        block.get_by_role("searchbox").fill(query)
        expect(block.locator("tbody tr:visible")).to_have_count(rows)


def test_menus_agree_with_what_is_shown_after_going_back_and_after_a_change_of_theme(visit):
    page = visit("grids/*")
    picks, scatter = table(page, "Sources for a target"), chart(page, "scatter")
    picks.locator("select").select_option("Finnish (fi)")
    scatter.locator("select").select_option("other_3")

    def agree():
        expect(picks.locator("select")).to_have_value("Finnish (fi)")
        expect(picks.locator("tbody tr:visible td").first).to_have_text("Finnish (fi)")
        expect(scatter.locator("select")).to_have_value("other_3")
        expect(scatter.locator(".role-axis-title").first).to_have_text("other_3")

    page.locator("article").get_by_role("link", name="probes").click()
    page.go_back()
    agree()
    label = scatter.locator(".role-axis-title text").first
    light = label.evaluate("text => getComputedStyle(text).fill")
    page.locator("label[title=Dark]").click()
    expect(label).not_to_have_css("fill", light)
    agree()
    fills = (
        chart(page, "scores")
        .locator(".role-mark.mark-rect path")
        .evaluate_all("cells => cells.map(cell => cell.getAttribute('fill'))")
    )
    assert min(sum(map(int, re.findall(r"\d+", fill))) for fill in fills) > 250  # the dark background has about 100
    page.locator("label[title=Light]").click()


def test_on_a_phone_stars_sit_in_their_cells_a_tap_tells_a_value_and_tables_say_that_they_scroll(visit):
    page = visit("grids/*", PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    matrix = chart(page, "differences")
    cells, texts = (matrix.locator(f".role-mark.mark-{kind} > *") for kind in ("rect", "text"))
    found = zip(texts.all_text_contents(), texts.evaluate_all(BOXES), cells.evaluate_all(BOXES), strict=True)
    starred = [(star, cell) for text, star, cell in found if "*" in text]
    assert starred and all(cell["left"] <= star["left"] < star["right"] <= cell["right"] for star, cell in starred)
    cells.first.tap(force=True)
    expect(matrix.locator(".readout")).to_have_text(re.compile(r"row: cka · column: other_\d · value: [\d.]+"))
    expect(page.locator(".results:visible .extent").first).to_have_text("Scroll for more →")


def test_labels_never_pile_up_on_a_binary_predictor(visit):
    scatter = chart(visit("correlations/made-up", PHONE), "scatter")
    scatter.locator("select").select_option("genetic_distance")
    expect(scatter.locator(".role-axis-title").first).to_have_text("genetic_distance")
    boxes = scatter.locator(".role-mark.mark-text text").evaluate_all(BOXES)
    assert 2 < len(boxes) < 5
    for a, b in combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or abs(a["top"] - b["top"]) > 10
