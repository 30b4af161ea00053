"""The command that draws figures."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from covocab.base.errors import InputError
from covocab.cli.options import RESULTS, Folders, say

app = Typer()


@app.command()
def plot(
    folders: Folders = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The figure: a .pdf, .svg or .png file.")] = None,
    chart: Annotated[str | None, Option(metavar="NAME", help="Another chart of the site than the main one.")] = None,
    show: Annotated[str | None, Option(metavar="ENTRY", help="For a chart with a menu, the entry to draw.")] = None,
    width: Annotated[float, Option(metavar="INCHES", help="From 2 to 20. The default fits a paper's column.")] = 3.2,
    listing: Annotated[bool, Option("--list", help="List the charts of these records, and draw none.")] = False,
) -> None:
    """Write the main chart of the records, or any chart of the site, as a figure."""
    from covocab_leaderboard.render.formats import printable
    from covocab_leaderboard.site import figures

    # A published chart needs no results of the user's.
    folders = folders or ([] if chart and not RESULTS.exists() else [RESULTS])
    if listing:
        for name, found, caption in figures.figures(folders):
            menu = f"\n    --show: {'; '.join(found['choices'])}" * (len(found["choices"]) > 1)
            print(f"{name}\n    {printable(caption)}{menu}")
        return
    if out is None or out.suffix.lower() not in figures.SUFFIXES or out.is_dir():
        raise InputError("--out must name a file that ends in .pdf, .svg or .png.")
    if not 2 <= width <= 20:
        raise InputError(f"--width is in inches, from 2 to 20, not {width:g}.")
    name, found, caption = figures.find(folders, chart)
    figures.write(found, out, width, show)
    say(f"Wrote {name} to {out}. {printable(caption)}")
