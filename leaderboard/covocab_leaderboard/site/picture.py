"""`python -m covocab_leaderboard.site.picture RECORDS OUT.svg`: the front page's chart, for the README."""

import sys
from pathlib import Path

import vl_convert

from covocab_leaderboard.publishing import load
from covocab_leaderboard.render import charts
from covocab_leaderboard.site.board import make_boards
from covocab_leaderboard.site.front import AXIS, main_points


def picture(records: Path) -> str:
    points, _ = main_points(make_boards(load([records]).valid()), invented=False)
    spec = charts.forest(points, AXIS)
    assert spec, "no records compare joint and disjoint on real text"
    return vl_convert.vegalite_to_svg(spec | {"width": 640, "height": 17 * len(points), "padding": 12})


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(picture(Path(sys.argv[1])), encoding="utf-8")
