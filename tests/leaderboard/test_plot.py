import re
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest

from covocab.records.store import write_records
from made_up_results import by_bpc, made_up_grid
from support import made_up, made_up_pair


@pytest.fixture(autouse=True)
def results(in_empty_folder):
    write_records(Path("results/a.jsonl"), by_bpc(made_up_pair(0.1) + made_up_pair(0, auxiliary="fi")))


def words(path):
    return {text.strip() for text in ElementTree.parse(path).getroot().itertext()}


def test_the_main_chart_is_a_column_wide_in_each_format(cli):
    for suffix in ("svg", "PNG", "pdf"):
        assert "made-up/deltas-bpc" in cli("plot", "--out", f"figures/f.{suffix}").err
    assert {"Swedish", "Finnish", "sharing helps", "cannot tell"} <= words("figures/f.svg")
    assert ElementTree.parse("figures/f.svg").getroot().get("width") == "307"  # 3.2 inches at 96 pixels
    assert struct.unpack(">I", Path("figures/f.PNG").read_bytes()[16:20])[0] == pytest.approx(3.2 * 300, abs=2)
    points = re.search(rb"/MediaBox ?\[0 0 ([\d.]+)", Path("figures/f.pdf").read_bytes())[1]
    assert float(points) == pytest.approx(3.2 * 72, abs=1)


def test_verdicts_differ_in_shape_and_fill_so_that_grey_print_keeps_them(cli):
    cli("plot", "--out", "f.svg")
    marks = [mark for mark in ElementTree.parse("f.svg").iter() if mark.get("aria-roledescription") == "point"]
    assert len({mark.get("d") for mark in marks}) == 2
    assert [mark.get("fill") in (None, "none") for mark in marks] == [False, True]


def test_any_chart_can_be_listed_and_chosen_with_its_menus_entry(cli):
    listing = cli("plot", "--list").out
    assert "made-up/deltas-chrf\n" in listing and "--show: Swedish; Finnish" in listing
    cli("plot", "--chart", "made-up/curves", "--show", "Finnish", "--width", "6", "--out", "f.svg")
    assert {"Finnish", "joint", "disjoint"} <= words("f.svg") and "Swedish" not in words("f.svg")


def test_the_users_chart_comes_before_the_published_ones_which_need_no_results(cli):
    write_records(Path("leaderboard/records/a.jsonl"), made_up_pair(suite="known", auxiliary="nl", seeds=range(9)))
    assert "made-up/deltas" in cli("plot", "leaderboard/records", "results", "--out", "f.svg").err
    Path("results").rename("moved")
    cli("plot", "--chart", "known/deltas-bpc", "--out", "f.svg")
    assert "Dutch" in words("f.svg")


@pytest.mark.parametrize(
    ("records", "name", "shown"),
    [
        ([made_up("baseline", tokenizer="a <&>")], "made-up/scores", "a <&>: baseline"),
        (made_up_grid(languages=["de", "sv"], cka=1), "/scores", "Swedish"),
    ],
)
def test_records_with_no_deltas_have_a_main_chart_too(cli, records, name, shown):
    write_records(Path("other/a.jsonl"), records)
    assert name in cli("plot", "other", "--out", "f.svg").err and shown in words("f.svg")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "ends in .pdf, .svg or .png"),
        ("--out f.jpg", "ends in .pdf, .svg or .png"),
        ("--out f.pdf --width 600", "in inches"),
        ("--out f.pdf --chart made-up/curve", "did you mean 'made-up/curves'"),
        ("--out f.pdf --chart made-up/curves --show Dutch", "choose from Finnish, Swedish"),
        ("--out f.pdf --show Swedish", "has no menu"),
        ("empty --out f.pdf", "no results"),
        ("empty --list", "no results"),
    ],
)
def test_a_wrong_request_says_why_and_writes_nothing(cli, options, said):
    Path("empty").mkdir()
    assert said in cli("plot", *options.split(), code=2).err and not list(Path().glob("f.*"))
