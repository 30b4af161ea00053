"""Gather the records, write the pages, and have MkDocs build them into a folder."""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.storage import bundled
from covocab.records.common import Record
from covocab.records.store import dump_records
from covocab_leaderboard.checks import load
from covocab_leaderboard.correlation import across_auxiliaries
from covocab_leaderboard.grids import grids
from covocab_leaderboard.saved import load_saved
from covocab_leaderboard.site.board import Board, make_boards, slug
from covocab_leaderboard.site.correlations import add_correlations
from covocab_leaderboard.site.examples import examples_page
from covocab_leaderboard.site.front import front_page
from covocab_leaderboard.site.grid_pages import grid_pages
from covocab_leaderboard.site.page import Page, link, safe
from covocab_leaderboard.site.paper import unrun_page
from covocab_leaderboard.site.suite_page import records_page, suite_page
from covocab_leaderboard.studies import group

MANIFEST = ".covocab-site"
"""Lists the files of the last build. Only those are ever removed."""
MAX_MENU = 20
"""Every page repeats the menu, so it lists no more suites than this. The front page lists all."""


def build(folders: Sequence[Path], out: Path, gap: float = 50, show_text: bool = False) -> Path:
    """folders: the user's own results. Returns the front page."""
    if out.exists() and not (out / MANIFEST).exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds files that covocab did not put there. Choose another folder with --out.")
    records, own = _gather(folders)
    boards = make_boards(records, own)
    transfers = group(grids(records), lambda grid: grid.suite)
    pages = [front_page(boards, transfers, own)]
    pages += [page for board in boards for page in _pages(board, folders, gap, show_text)]
    pages += [page for found in transfers.values() for page in grid_pages(found, own)]
    if not any(board.report.suite == "paper" for board in boards):
        pages.append(unrun_page())
    for name, found in {name: found for folder in folders for name, found in load_saved(folder).items()}.items():
        pages.append(add_correlations(Page(f"tables/{slug(name)}.md", f"{name} (yours)"), found))
    with TemporaryDirectory() as temporary:
        docs, site = Path(temporary, "docs"), Path(temporary, "site")
        _write_sources(docs, pages)
        _run_mkdocs(docs, site, pages)
        for page in pages:
            path = (site / page.path).with_suffix(".html")
            path.write_text(page.filled(path.read_text(encoding="utf-8")), encoding="utf-8")
        for (kind, suite), members in group(records, lambda record: (record.kind, record.suite)).items():
            folder = site / ("records" if kind == "translation" else "transfer")
            (folder / f"{slug(suite)}.jsonl").write_text(dump_records(members))
        _install(site, out)
    return out / "index.html"


def published_folders() -> list[Path]:
    return [bundled("leaderboard/records"), Path("leaderboard/records")]


def _gather(folders: Sequence[Path]) -> tuple[list[Record], set[int]]:
    """All records, and the `id()` of those that are the user's and not published."""
    places = [path for path in published_folders() if path.is_dir()]
    published = {record.run: record for record in load(places).valid()}
    own = {record.run: record for record in load(folders).valid()}
    fresh = [record for key, record in own.items() if key not in published or published[key].blocks != record.blocks]
    return [*published.values(), *fresh], set(map(id, fresh))


def _pages(board: Board, folders: Sequence[Path], gap: float, show_text: bool) -> Iterator[Page]:
    further = {}
    if found := [one for study in board.report.studies for one in across_auxiliaries(study)]:
        page = Page(f"correlations/{board.slug}.md", f"{board.report.suite}: correlations")
        page.html(
            "<p>What predicts how much an auxiliary gains from shared tokens? Each auxiliary is one row, and its gain "
            f"is disjoint bpc minus joint bpc, from {link('these results', f'../suites/{board.slug}.html')}.</p>"
        )
        further["What predicts the gain"] = f"../correlations/{board.slug}.html"
        yield add_correlations(page, found)
    if folders and (examples := examples_page(board, folders, gap, show_text)):
        further["Sentences"] = f"../examples/{board.slug}.html"
        yield examples
    yield suite_page(board, further)
    yield records_page(board)


def _write_sources(docs: Path, pages: Sequence[Page]) -> None:
    shutil.copytree(bundled("docs"), docs, copy_function=shutil.copyfile)
    shutil.copytree(Path(__file__).with_name("assets"), docs / "assets", copy_function=shutil.copyfile)
    shutil.copyfile(cached("assets", version("vl-convert-python"), _bundle_vega) / "vega.js", docs / "assets/vega.js")
    for page in pages:
        (docs / page.path).parent.mkdir(exist_ok=True)
        (docs / page.path).write_text(page.markdown, encoding="utf-8")


def _bundle_vega(folder: Path) -> None:
    import vl_convert

    (folder / "vega.js").write_text(vl_convert.javascript_bundle(), encoding="utf-8")  # type: ignore[call-arg]


def _run_mkdocs(docs: Path, site: Path, pages: Sequence[Page]) -> None:
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
    from mkdocs.commands.build import build as build_with_mkdocs
    from mkdocs.config import load_config

    def menu(*folders: str) -> list[dict[str, str]]:
        return [{safe(page.title): page.path} for page in pages if page.path.startswith(folders)][:MAX_MENU]

    logging.getLogger("mkdocs").setLevel(logging.WARNING)
    assets: dict[str, Any] = {
        "extra_css": ["assets/site.css"],
        "extra_javascript": ["assets/vega.js", "assets/site.js"],
    }
    config = load_config(str(bundled("mkdocs.yml")), docs_dir=str(docs), site_dir=str(site), **assets)
    sections = {"Leaderboard": menu("suites/") + menu("transfer/"), "Correlations": menu("correlations/", "tables/")}
    config.nav = [
        {"The answer": "index.md"},
        *({name: items} for name, items in sections.items() if items),
        *(config.nav or ()),
    ]
    build_with_mkdocs(config)


def _install(site: Path, out: Path) -> None:
    manifest = out / MANIFEST
    for name in manifest.read_text(encoding="utf-8").split("\n") if manifest.exists() else ():
        if (out / name).is_file() and (out / name).resolve().is_relative_to(out.resolve()):
            (out / name).unlink()
    out.mkdir(parents=True, exist_ok=True)
    names = (path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file())
    manifest.write_text("\n".join(sorted(names)), encoding="utf-8")
    shutil.copytree(site, out, dirs_exist_ok=True)
