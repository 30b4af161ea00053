"""Have MkDocs build the manual and the leaderboard's pages into a folder."""

import logging
import os
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.storage import bundled
from covocab_leaderboard.site.contents import contents
from covocab_leaderboard.site.page import Page, safe

MANIFEST = ".covocab-site"
"""Lists the files of the last build. Only those are ever removed."""
MAX_MENU = 20
"""Every page repeats the menu, so it lists no more suites than this. The front page lists all."""


def build(folders: Sequence[Path], out: Path, gap: float = 50, show_text: bool = False) -> Path:
    """folders: the user's own results. Returns the front page."""
    if out.exists() and not (out / MANIFEST).exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds files that covocab did not put there. Choose another folder with --out.")
    pages, files = contents(folders, gap, show_text)
    with TemporaryDirectory() as temporary:
        docs, site = Path(temporary, "docs"), Path(temporary, "site")
        _write_sources(docs, pages)
        _run_mkdocs(docs, site, pages)
        for page in pages:
            path = (site / page.path).with_suffix(".html")
            path.write_text(page.filled(path.read_text(encoding="utf-8")), encoding="utf-8")
        for name, content in files.items():
            (site / name).write_text(content)
        _install(site, out)
    return out / "index.html"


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
