import gzip
import lzma
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.errors import InputError
from covocab.base.files import MAX_LINE_BYTES, read_lines
from covocab.base.tables import read_table
from covocab.corpora.reading import read_pairs
from covocab.corpora.spec import Corpus

PAIRS = [("grün, ja", "green; yes"), ("Haus", "house")]


def aligned(source, target):
    Path("a.de").write_bytes(source)
    Path("a.en").write_bytes(target)
    return list(read_pairs(Corpus.model_validate({"source": "a.de", "target": "a.en"})))


def table(name, text, source, target, **more):
    Path(name).write_bytes(text.encode())
    return list(read_pairs(Corpus.model_validate({"table": name, "source": source, "target": target, **more})))


def test_only_a_line_feed_ends_a_line():
    assert aligned("a\u2028b\x85c\rd\r\ne\n".encode(), b"1\n2\n") == [("a\u2028b\x85c\rd", "1"), ("e", "2")]


@pytest.mark.parametrize("saved", ["\ufeffa\nb\n", "a\r\nb\r\n", "a\nb", "a \nb\t\n"])
def test_a_mark_crlf_or_missing_last_newline_changes_nothing(saved):
    assert aligned(saved.encode(), b"1\n2\n") == [("a", "1"), ("b", "2")]


def test_sides_of_unequal_length_are_refused_with_both_counts():
    with pytest.raises(InputError, match=r"a\.de has 3 lines but a\.en has 4"):
        aligned(b"a\nb\nc\n", b"1\n\n2\n3\n")


@pytest.mark.parametrize("content", [b"ok\ngr\xfcn\n", b"ok\n" + "grün".encode("utf-16-le")[:4]])
def test_other_encodings_are_named_with_their_line(content):
    with pytest.raises(InputError, match=r"a\.de, line 2: .*UTF-8"):
        aligned(content, b"1\n2\n")


def test_lines_that_end_in_cr_alone_are_named():
    with pytest.raises(InputError, match="end in CR alone"):
        aligned(b"a\rb\r", b"1\r2\r")


def test_a_line_past_the_limit_is_refused():
    assert len(aligned(b"x" * MAX_LINE_BYTES + b"\r\n", b"1\n")) == 1
    with pytest.raises(InputError, match="line 1: longer than the limit"):
        aligned(b"x" * (MAX_LINE_BYTES + 1), b"1\n")


def test_compressed_files_read_as_plain_ones():
    Path("a.gz").write_bytes(gzip.compress(b"a\nb\n"))
    Path("a.xz").write_bytes(lzma.compress(b"a\nb\n"))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("text/a.de", "a\nb\n")
        archive.writestr("__MACOSX/text/._a.de", "junk")
    assert [list(read_lines(Path(name))) for name in ("a.gz", "a.xz", "a.zip")] == [["a", "b"]] * 3
    with pytest.raises(InputError, match=r"did you mean 'text/a\.de'"):
        list(read_lines(Path("a.zip"), member="a.de"))
    Path("a.gz").write_bytes(gzip.compress(b"a\nb\n")[:-6])
    with pytest.raises(InputError, match="cannot be read"):
        list(read_lines(Path("a.gz")))


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("t.tsv", "green; yes\tgrün, ja\tcredit\nhouse\tHaus\tcredit\n", (2, 1)),
        ("t.csv", 'de,en\r\n"grün, ja",green; yes\r\nHaus,house\r\n,\r\n', ("de", "en")),
        ("t.csv", '\ufeffMy corpus;\nDE ;EN\ngrün, ja;"green; yes"\nHaus;house', ("de", "en")),
        ("t.jsonl", '{"de": "grün, ja", "en": "green; yes"}\n\n{"en": "house", "de": "Haus"}\n', ("de", "en")),
    ],
)
def test_tables_as_people_save_them(name, text, columns):
    assert table(name, text, *columns) == PAIRS


def test_quotes_in_a_tsv_are_text_unless_they_may_be_a_spreadsheets():
    assert table("t.tsv", 'x\ty\n"Ja," sagte er.\t"Yes\n', 1, 2)[1] == ('"Ja," sagte er.', '"Yes')
    with pytest.raises(InputError, match="quoted = true"):
        table("t.tsv", 'x\t"He said ""no""."\n', 1, 2)
    assert table("t.tsv", 'x\t"He said ""no""."\n', 1, 2, quoted=True) == [("x", 'He said "no".')]


@given(st.lists(st.text('ab,;\t" {}:\r1', max_size=12), max_size=5), st.sampled_from(["t.csv", "t.tsv", "t.jsonl"]))
def test_any_table_gives_the_wanted_cells_or_a_clear_error(lines, name):
    for columns in (["a", "b"], [1, 2]):
        try:
            rows = list(read_table(iter(["a,b", *lines]), name, columns))
        except InputError as error:
            assert name in str(error)
        else:
            assert all(list(cells) == columns for _, cells in rows)
