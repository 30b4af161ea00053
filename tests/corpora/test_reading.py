import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile
from contextlib import suppress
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


def write_tar(name, members):
    with tarfile.open(name, "w:gz") as archive:
        for member, content in members.items():
            entry = tarfile.TarInfo(member)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def test_compressed_files_read_as_plain_ones():
    for name, module in {"a.gz": gzip, "a.xz": lzma, "a.BZ2": bz2}.items():
        Path(name).write_bytes(module.compress(b"a\nb\n"))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("text/a.de", "a\nb\n")
        archive.writestr("__MACOSX/text/._a.de", "junk")
    write_tar("a.tar.gz", {"./._a.de": b"junk", "./a.de": b"a\nb\n"})
    for name in ("a.gz", "a.xz", "a.BZ2", "a.zip", "a.tar.gz"):
        assert list(read_lines(Path(name))) == ["a", "b"]
        Path(f"cut-{name}").write_bytes(Path(name).read_bytes()[:-40] or Path(name).read_bytes()[:-6])
        with pytest.raises(InputError, match="cannot be read"):
            list(read_lines(Path(f"cut-{name}")))
    with pytest.raises(InputError, match=r"did you mean 'text/a\.de'"):
        list(read_lines(Path("a.zip"), member="a.de"))


def test_both_sides_can_lie_in_one_tar_archive():
    write_tar("dev.tgz", {"dev/a.de.gz": gzip.compress(b"Haus\n"), "./dev/a.en": b"house\n"})
    sides = {
        "source": {"path": "dev.tgz", "member": "dev/a.de.gz"},
        "target": {"path": "dev.tgz", "member": "dev/a.en"},
    }
    assert list(read_pairs(Corpus.model_validate(sides))) == [("Haus", "house")]
    with pytest.raises(InputError, match=r"name one with `member`: dev/a\.de\.gz, dev/a\.en"):
        list(read_lines(Path("dev.tgz")))


@pytest.mark.parametrize(
    ("name", "advice"),
    [("a.zst", "Unpack it"), ("a.xlsx", "as CSV"), ("a.parquet", "`dataset`"), ("a.de", "If it is compressed")],
)
def test_a_file_that_is_not_text_gets_its_way_out(name, advice):
    Path(name).write_bytes(gzip.compress(b"a\n"))
    with pytest.raises(InputError, match=advice):
        list(read_lines(Path(name)))


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("t.tsv", "green; yes\tgrün, ja\tcredit\nhouse\tHaus\tcredit\n", (2, 1)),
        ("t.csv", 'de,en\r\n"grün, ja",green; yes\r\nHaus,house\r\n,\r\n', ("de", "en")),
        ("t.csv", '\ufeffMy corpus;\nDE ;EN\ngrün, ja;"green; yes"\nHaus;house', ("de", "en")),
        ("t.jsonl", '{"de": "grün, ja", "en": "green; yes"}\n\n{"en": "house", "de": "Haus"}\n', ("de", "en")),
        ("t.csv", ',de,en\n0,"grün, ja",green; yes\n1,Haus,house\n', ("de", "en")),
        ("t.json", "".join(f'{{"translation":{{"de":"{de}","en":"{en}"}}}}\n' for de, en in PAIRS), ("de", "en")),
    ],
)
def test_tables_as_people_save_them(name, text, columns):
    assert table(name, text, *columns) == PAIRS


def test_quotes_in_a_tsv_are_text_unless_they_may_be_a_spreadsheets():
    assert table("t.tsv", 'x\ty\n"Ja," sagte er.\t"Yes\n', 1, 2)[1] == ('"Ja," sagte er.', '"Yes')
    with pytest.raises(InputError, match="quoted = true"):
        table("t.tsv", 'x\t"He said ""no""."\n', 1, 2)
    assert table("t.tsv", 'x\t"He said ""no""."\n', 1, 2, quoted=True) == [("x", 'He said "no".')]


def test_a_quoted_cell_is_in_doubt_wherever_it_stands():
    text = "Haus\thouse\n" * 40 + '"Ja, bitte"\tYes\n'
    with pytest.raises(InputError, match="line 41: the quotes may be a spreadsheet's"):
        table("t.tsv", text, 1, 2)
    assert table("t.tsv", text, 1, 2, quoted=False)[-1] == ('"Ja, bitte"', "Yes")
    assert table("t.tsv", text + 'Er rief "Nein".\tNo\n', 1, 2)[-2] == ('"Ja, bitte"', "Yes")


CELLS = st.text('a",\t\n', max_size=4).map(lambda text: text.strip() or "a")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=3), st.booleans())
def test_what_a_spreadsheet_quotes_is_never_misread(pairs, every_cell):
    saved = io.StringIO()
    csv.writer(saved, delimiter="\t", quoting=csv.QUOTE_ALL if every_cell else csv.QUOTE_MINIMAL).writerows(pairs)
    clean = [(source.replace("\n", " "), target.replace("\n", " ")) for source, target in pairs]
    assert table("t.tsv", saved.getvalue(), 1, 2, quoted=True) == clean
    with suppress(InputError):
        assert table("t.tsv", saved.getvalue(), 1, 2) == clean


@pytest.mark.parametrize(
    ("name", "text", "columns", "message"),
    [
        ("t.tsv", "source\ttarget\nHaus\thouse\n", (1, 2), 'Name them: source = "source"'),
        ("t.json", '[{"de":"Haus","en":"house"}]', ("de", "en"), "lines=True"),
        ("t.json", '{"de":{"0":"Haus"},"en":{"0":"house"}}', ("de", "en"), "lines=True"),
        ("t.json", "[" + '{"de":"Haus","en":"house"},' * 999, ("de", "en"), "lines=True"),
        ("t.csv", "translation\n\"{'de': 'Haus', 'en': 'house'}\"\n", ("de", "en"), r"to_json\(\), not to_csv"),
    ],
    ids=["header", "records", "columns", "one long line", "nested in CSV"],
)
def test_a_table_in_another_shape_gets_its_way_out(name, text, columns, message):
    with pytest.raises(InputError, match=message):
        table(name, text, *columns)


@given(st.lists(st.text('ab,;\t" {}:\r1', max_size=12), max_size=5), st.sampled_from(["t.csv", "t.tsv", "t.jsonl"]))
def test_any_table_gives_the_wanted_cells_or_a_clear_error(lines, name):
    for columns in (["a", "b"], [1, 2]):
        try:
            rows = list(read_table(iter(["a,b", *lines]), name, columns))
        except InputError as error:
            assert name in str(error)
        else:
            assert all(list(row.cells) == columns for row in rows)
