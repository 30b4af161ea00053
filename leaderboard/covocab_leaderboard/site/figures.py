"""The site's charts as files for a paper."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from covocab.base.errors import InputError, unknown
from covocab.base.storage import write_atomically
from covocab_leaderboard.publishing import by_origin, gather, load
from covocab_leaderboard.render.charts import NARROW, Chart
from covocab_leaderboard.report import analyse
from covocab_leaderboard.site.board import Board
from covocab_leaderboard.site.contents import result_pages

SUFFIXES = (".pdf", ".svg", ".png")
_POINTS, _PIXELS = 72, 96
"""In an inch: the units of a PDF, and those of a chart's layout."""
_SIZE = r'(?:(?<= width=")|(?<= height="))[\d.]+'
Figure = tuple[str, Chart, str]
"""A chart with its name and its caption."""


def figures(folders: Sequence[Path], everything: bool = False) -> Iterator[Figure]:
    """The charts of the suites in these folders, the main one first. everything: all the site's."""
    given = load(folders).valid()
    own, published = by_origin(given)
    if own or everything:  # a user's charts may borrow published runs, and are named as on the site
        suites = {record.suite for record in given}
        published = [record for record in gather([])[1] if everything or record.suite in suites]
    reports, grids = analyse(own, published)
    pages = result_pages([Board(report) for report in reports], grids, folders)
    found = ((name, chart, caption) for page in pages for name, (chart, caption) in page.charts.items())
    if not (main := next(found, None)):
        places = ", ".join(map(str, folders))
        raise InputError(f"there are no results in {places} that give a chart. `covocab run quick` makes some.")
    yield main
    yield from found


def find(folders: Sequence[Path], name: str | None) -> Figure:
    """With no name, the main chart of the records."""
    names = []
    for figure in figures(folders, everything=name is not None):
        if name in (None, figure[0]):
            return figure
        names.append(figure[0])
    raise InputError(f"--chart: {unknown('chart', str(name), names)}")


def write(chart: Chart, out: Path, inches: float, show: str | None = None) -> None:
    """show: the entry of the chart's menu, by default its first. A PNG has 300 dots an inch."""
    import vl_convert

    if show is not None and show not in chart["choices"]:
        found = unknown("entry", show, chart["choices"]) if chart["choices"] else "this chart has no menu."
        raise InputError(f"--show: {found}")
    width = round(inches * _PIXELS)
    spec = chart["narrow"] if width < NARROW else chart["wide"]
    chosen, *others = spec["params"]
    chosen = chosen | {"value": 0 if show is None else chart["choices"].index(show)}
    spec = spec | {
        "data": {"values": chart["rows"]},
        "width": width,
        "background": "white",
        "params": [chosen, *others],
    }
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    in_points = re.sub(_SIZE, lambda size: str(float(size[0]) * _POINTS / _PIXELS), svg, count=2)
    if out.suffix.lower() == ".svg":
        write_atomically(out, svg)
    elif out.suffix.lower() == ".png":
        write_atomically(out, vl_convert.svg_to_png(in_points, ppi=300))
    else:
        write_atomically(out, vl_convert.svg_to_pdf(in_points))
