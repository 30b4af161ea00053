"""Write the manual and the leaderboard's pages as a MkDocs project, and build it into a folder."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from covocab.base.cache import cached
from covocab.base.errors import InputError
from covocab.base.storage import bundled
from covocab_leaderboard.grouping import group
from covocab_leaderboard.site.contents import contents
from covocab_leaderboard.site.markup import safe
from covocab_leaderboard.site.page import Page

MANIFEST = ".covocab-site"
"""Lists the files of the last build. Only those are ever removed."""
MAX_MENU = 20
"""Every page repeats the menu, so a section of it lists no more pages than this. The front page lists all."""


def build(folders: Sequence[Path], out: Path, gap: float = 50, show_text: bool = False) -> Path:
    """folders: the user's own results. Returns the front page."""
    if out.exists() and not (out / MANIFEST).exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds files that covocab did not put there. Choose another folder with --out.")
    with TemporaryDirectory() as temporary:
        write_project(Path(temporary), *contents(folders, gap, show_text))
        _run_mkdocs(Path(temporary))
        _install(Path(temporary, "site"), out)
    return out / "index.html"


def write_project(folder: Path, pages: Sequence[Page], files: Mapping[str, str]) -> None:
    """All that the site is made of, as plain files that MkDocs and Zensical both build."""
    docs, here = folder / "docs", Path(__file__).parent
    copies = {bundled("docs"): docs, here / "assets": docs / "assets", here / "theme": folder / "theme"}
    for source, copy in copies.items():
        shutil.copytree(source, copy, copy_function=shutil.copyfile)
    shutil.copyfile(cached("assets", version("vl-convert-python"), _bundle_vega) / "vega.js", docs / "assets/vega.js")
    for name, text in ({page.path: page.markdown for page in pages} | dict(files)).items():
        (docs / name).parent.mkdir(exist_ok=True)
        (docs / name).write_text(text, encoding="utf-8")
    config = yaml.safe_load(bundled("mkdocs.yml").read_text(encoding="utf-8"))
    sections = group((page for page in pages if page.menu), lambda page: page.menu)
    menus = [{name: [{safe(page.title): page.path} for page in own[:MAX_MENU]]} for name, own in sections.items()]
    config["nav"] = [{"The answer": "index.md"}, *menus, *config["nav"]]
    config["theme"]["custom_dir"] = "theme"
    (folder / "mkdocs.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _bundle_vega(folder: Path) -> None:
    import vl_convert

    (folder / "vega.js").write_text(vl_convert.javascript_bundle(), encoding="utf-8")  # type: ignore[call-arg]


def _run_mkdocs(folder: Path) -> None:
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
    from mkdocs.commands.build import build as build_with_mkdocs
    from mkdocs.config import load_config

    logging.getLogger("mkdocs").setLevel(logging.WARNING)
    build_with_mkdocs(load_config(str(folder / "mkdocs.yml")))


def _install(site: Path, out: Path) -> None:
    manifest = out / MANIFEST
    for name in manifest.read_text(encoding="utf-8").split("\n") if manifest.exists() else ():
        if (out / name).is_file() and (out / name).resolve().is_relative_to(out.resolve()):
            (out / name).unlink()
    out.mkdir(parents=True, exist_ok=True)
    names = (path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file())
    manifest.write_text("\n".join(sorted(names)), encoding="utf-8")
    shutil.copytree(site, out, dirs_exist_ok=True)
