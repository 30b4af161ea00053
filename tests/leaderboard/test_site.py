import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from covocab.records.store import write_records
from covocab_leaderboard.site.build import write_project
from covocab_leaderboard.site.contents import contents
from support import ROOT, made_up_pair, run_here, write_suite


@pytest.mark.slow
def test_the_published_site_has_no_dead_link_and_loads_nothing_from_elsewhere(cli):
    shutil.copytree(ROOT / "leaderboard/records", "leaderboard/records")
    cli("site", "--public")
    texts = {path: path.read_text(encoding="utf-8") for path in Path("site").rglob("*.html")}
    links = {
        path.parent / to for path, text in texts.items() for to in re.findall(r'(?:href|src)="([^":#]+)[#"]', text)
    }
    assert len(links) > 20 and [link for link in links if not link.exists()] == []
    assert not any(re.search(r'<(script|link|img)[^>]*"https?:', text) for text in texts.values())
    assert all('class="answer"' in text for path, text in texts.items() if path.parent.name != "site")


def test_zensical_builds_the_same_sources():
    pytest.importorskip("zensical")
    write_records(Path("results/a.jsonl"), made_up_pair(tokenizer="<b>{{x}}</b> *a*"))
    pages, files = contents([Path("results")], 50, False)
    write_project(Path(), pages, files)
    subprocess.run([sys.executable, "-m", "zensical", "build"], check=True, capture_output=True)
    for page in pages:
        built = Path("site", page.address).read_text(encoding="utf-8")
        data = re.findall('<script type="application/json">.*?</script>', page.markdown)
        assert all(block in built for block in data) and "<b>" not in built and "unpkg" not in built
        assert 'class="answer"' in built and "assets/tables.js" in built
    assert all(Path("site", name).exists() for name in files) and "no such page" in Path("site/404.html").read_text()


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
