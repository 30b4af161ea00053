"""Corpora in the formats that WMT, OPUS and translators' tools ship."""

import gzip
import json
from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.corpora.reading import read_pairs
from covocab.corpora.selection import text_of
from covocab.corpora.spec import Corpus

PAIRS = [("Salz & Pfeffer", "salt & pepper"), ("Das Haus", "The house"), ("1 < 2", "1 < 2")]
TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="de"/><body>
  <tu><tuv xml:lang="EN"><seg>salt &amp; pepper</seg></tuv><tuv xml:lang="DE"><seg>Salz &amp; Pfeffer</seg></tuv></tu>
  <tu><prop type="x-note">note</prop>
    <tuv xml:lang="de"><seg>Das <bpt i="1">&lt;b></bpt><hi>Haus</hi><ept i="1">&lt;/b></ept></seg></tuv>
    <tuv xml:lang="sv"><seg>Huset</seg></tuv>
    <tuv xml:lang="en"><seg>The
      house</seg></tuv></tu>
  <tu><tuv lang="de"><seg>1 &lt; 2</seg></tuv><tuv lang="en"><seg>1 &lt; 2</seg></tuv></tu>
</body></tmx>
"""
WMT = """<?xml version='1.0' encoding='utf-8'?>
<dataset id="test"><collection id="general">
  <doc id="a" origlang="de">
    <src lang="de"><p><seg id="1">Salz &amp; Pfeffer</seg><seg id="2">Das Haus</seg></p></src>
    <hyp lang="en" system="x"><p><seg id="1">salt</seg><seg id="2">House</seg></p></hyp>
    <ref lang="en" translator="A"><p><seg id="2">The house</seg><seg id="1">salt &amp; pepper</seg></p></ref>
    <ref lang="en" translator="B"><p><seg id="1">seasoning</seg><seg id="2">The home</seg></p></ref>
  </doc>
  <doc id="b" testsuite="idioms"><src lang="de"><p><seg id="1">Schwein haben</seg></p></src></doc>
  <doc id="c"><src lang="de"><seg id="1">1 &lt; 2</seg></src><ref lang="en"><seg id="1">1 &lt; 2</seg></ref></doc>
</collection></dataset>
"""


def sgml(**documents):
    lines = ['<refset setid="test" srclang="any">']
    for name, sentences in documents.items():
        segments = (f'<seg id="{number}">{text}</seg>' for number, text in enumerate(sentences, 1))
        lines += [f'<doc sysid="ref" docid="{name}">', "<p>", *segments, "</p>", "</doc>"]
    return "\n".join([*lines, "</refset>\n"])


def read(**entry):
    return list(read_pairs(Corpus.model_validate({"languages": ["deu", "en"]} | entry)))


def sides(source, target):
    Path("a.src").write_text(source, encoding="utf-8")
    Path("a.ref").write_text(target, encoding="utf-8")
    return read(source="a.src", target="a.ref")


def test_sgml_gives_its_segments():
    source = sgml(a=["Salz & Pfeffer", "Das Haus"], b=["1 < 2"])
    target = '<?xml version="1.0"?>\n<mteval>\n' + sgml(a=["salt &amp; pepper", " The house "], b=["1 &lt; 2"])
    assert sides(source, target) == sides(source, "".join(f"{english}\n" for _, english in PAIRS)) == PAIRS
    assert list(text_of(Path("a.src"))) == [german for german, _ in PAIRS]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (sgml(b=["two"], a=["one"]), "has segment 1 of 'a' where a.ref has segment 1 of 'b'"),
        (sgml(a=["one"]), "where a.ref has its end"),
        (sgml(a=["one"], b=["two"]) * 2, "comes twice. Keep one reference"),
        (sgml(a=["one\n"], b=["two"]), "line 4: a <seg> does not end on its line"),
    ],
    ids=["order", "short", "two references", "broken line"],
)
def test_sgml_that_does_not_match_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        sides(sgml(a=["eins"], b=["zwei"]), target)


def test_tmx_and_wmts_xml_give_the_asked_languages():
    Path("a.tmx.gz").write_bytes(gzip.compress(TMX.encode()))
    Path("b.tmx").write_text(TMX.replace("UTF-8", "UTF-16"), encoding="utf-16")
    Path("a.xml").write_text(WMT)
    assert read(table="a.tmx.gz") == read(table="b.tmx") == read(table="a.xml") == PAIRS
    assert read(table="a.xml", languages=["en", "de"]) == [pair[::-1] for pair in PAIRS]
    assert read(table="b.tmx", languages=["sv", "en"])[:2] == [("", "salt & pepper"), ("Huset", "The house")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TMX.replace('"de"', '"de-AT"').replace('"DE"', '"de-AT"'), "It has EN, de-AT, en, sv; choose two"),
        (TMX[:-20], "not well-formed XML"),
        ("<document><s>Das Haus</s></document>", "neither TMX nor a WMT test set"),
    ],
    ids=["variety", "cut", "other"],
)
def test_other_xml_is_refused(text, message):
    Path("a.xml").write_text(text)
    with pytest.raises(InputError, match=message):
        read(table="a.xml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TMX, "give it as { table = FILE }"),
        (WMT, "give it as { table = FILE }"),
        ("<url>http://example.org/talk</url>\nDas Haus\n", "holds markup"),
        ("1\n00:00:01,000 --> 00:00:02,000\nDas Haus\n", "subtitles with their times"),
        ("# sent_id = 1\n1\tHaus" + "\t_" * 8, "is a treebank"),
        (json.dumps({"de": "Haus"}), "is a table"),
        ("The house\tThe home\nYes\tYes\n", "a tab in every line"),
        ("version https://git-lfs.github.com/spec/v1\nsize 9\n", "Git LFS pointer"),
    ],
    ids=["TMX", "WMT", "IWSLT", "SRT", "CoNLL-U", "JSON", "two references", "LFS"],
)
def test_a_file_that_is_not_a_sentence_a_line_does_not_pass_as_one(text, message):
    with pytest.raises(InputError, match=message):
        sides(text, text)


def test_sentences_may_hold_brackets_and_tabs():
    lines = ["<i>Das Haus</i>", "{ Haus }", "Das\tHaus", "<doc> ist ein Element"]
    assert sides(*["\n".join(lines)] * 2) == [(line, line) for line in lines]
