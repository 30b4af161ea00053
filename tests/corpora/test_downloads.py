import csv
import io
import json
import logging
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.base.storage import sha256
from covocab.corpora.download import checksum, fetch
from covocab.corpora.spec import Corpus, File, catalog
from covocab.experiment.texts import Part, SuiteTexts
from stand_ins import TEST_SET, write_archive, write_test_set
from support import load_suite, sentences, shared, write_suite


@pytest.fixture
def served(server, own_cache, pauses, monkeypatch):
    monkeypatch.setenv("COVOCAB_OPUS_MIRROR", server.address)
    (server.folder / "a.txt").write_text("a line of text\n" * 9)
    return f"{server.address}/a.txt", sha256(server.folder / "a.txt")


def swedish(path):
    suite = load_suite(path)
    return SuiteTexts(suite).selected(Part("sv", "train", suite.auxiliary["sv"]))


def kept(cache):
    return [path for path in (cache / "downloads").rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_download_is_retried_stored_by_checksum_and_made_once(server, served, own_cache):
    server.faults = [503, "cut"]
    file = File(url=served[0], sha256=served[1])
    assert fetch(file) == fetch(file) == own_cache / "downloads" / served[1]
    assert len(server.requests) == 3


def test_half_a_file_is_never_kept_even_with_no_checksum(server, served, own_cache):
    server.faults, server.resumes = ["cut"] * 99, False
    with pytest.raises(InputError, match="could not be downloaded"):
        fetch(File(url=served[0]))
    assert not kept(own_cache) and len(server.requests) == 5


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(server, served, pauses, status):
    server.faults = [(status, {"Retry-After": "10"})] * 3
    assert fetch(File(url=served[0])).name == served[1]
    assert len(pauses) == 3 and min(pauses) >= 10


def test_a_server_that_stays_busy_is_not_called_a_missing_network(server, served):
    server.faults = [429] * 99
    with pytest.raises(InputError, match=r"HTTP 429\)\. The server limits requests"):
        fetch(File(url=served[0], sha256=served[1]))


def test_a_cut_transfer_goes_on_from_its_last_byte_however_often_it_is_cut(server, served):
    server.faults = ["cut"] * 8
    assert fetch(File(url=served[0])).name == served[1]
    assert server.starts == [0, 10, 20, 30, 40, 50, 60, 70, 80]


def test_a_server_that_cannot_resume_still_gives_the_right_file(server, served):
    server.faults, server.resumes = ["cut"] * 2, False
    assert fetch(File(url=served[0])).name == served[1]


@pytest.mark.parametrize(
    ("pinned", "left", "starts"),
    [(True, None, [10]), (True, b"wrong", [5, 0]), (True, b"too long" * 99, [0]), (False, None, [0])],
    ids=["good", "wrong", "too long", "no checksum"],
)
def test_the_next_command_builds_on_a_part_only_if_a_checksum_vouches_for_it(
    server, served, own_cache, pinned, left, starts
):
    file = File(url=served[0], sha256=served[1] if pinned else None)
    server.faults = ["cut", 403]
    with pytest.raises(InputError, match="HTTP 403"):
        fetch(file)
    if left:
        kept(own_cache)[0].write_bytes(left)
    server.starts.clear()
    assert [fetch(file)] == kept(own_cache) == [own_cache / "downloads" / served[1]]
    assert server.starts == starts


@pytest.mark.parametrize(
    ("name", "sent", "cause"),
    [
        ("a.txt", "<!DOCTYPE html><title>Sign in</title>", "a web page"),
        ("a.txt", '\ufeff\n<?xml version="1.0"?>\n<!-- proxy -->\n<HTML>', "a web page"),
        ("a.txt", "version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        ("a.txt", "", "empty"),
        ("a.zip", '{"error": "quota"}', "not a whole zip archive"),
    ],
)
def test_what_is_sent_in_a_files_place_is_never_pinned(server, served, name, sent, cause):
    file = File(url=f"{server.address}/{name}")
    (server.folder / name).write_text(sent, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        fetch(file)
    with zipfile.ZipFile(server.folder / name, "w") as archive:
        archive.writestr("a.de", "ja\n")
    assert fetch(file).name == sha256(server.folder / name)


def test_text_that_speaks_of_html_is_no_web_page(server, served):
    (server.folder / "a.txt").write_text("A page begins with <html>.\n")
    assert fetch(File(url=served[0])).name == sha256(server.folder / "a.txt")


@pytest.mark.parametrize("pinned", [True, False])
def test_with_no_network_the_file_is_taken_from_where_the_message_says(server, served, pinned):
    file = File(url=served[0], sha256=served[1] if pinned else None)
    server.faults = ["silence"] * 99
    with pytest.raises(InputError, match=r"a\.txt could not be downloaded .* With no network") as error:
        fetch(file)
    place = Path(str(error.value).rpartition("put it at ")[2])
    place.write_text("<html>")
    with pytest.raises(InputError, match=re.escape(str(place))):
        fetch(file)
    assert place.exists()
    shutil.copy(server.folder / "a.txt", place)
    assert fetch(file).name == checksum(file) == served[1]


def test_the_notes_on_waiting_show_no_secrets(server, served, monkeypatch):
    from huggingface_hub import logging as hub_logging

    notes = io.StringIO()
    monkeypatch.setattr(hub_logging.get_logger(), "handlers", [logging.StreamHandler(notes)])
    server.faults = [429, "cut"]
    fetch(File(url=served[0].replace("//", "//me:hunter2@") + "?token=hunter2"))
    assert notes.getvalue().count(served[0]) == 2 and "hunter2" not in notes.getvalue()


def test_a_wrong_checksum_is_refused_without_showing_secrets(served, own_cache):
    with pytest.raises(InputError, match="does not have the checksum") as error:
        fetch(File(url=served[0].replace("//", "//me:hunter2@") + "?token=hunter2", sha256="0" * 64))
    assert "hunter2" not in str(error.value) and not kept(own_cache)


def test_the_first_checksum_is_kept_and_holds_later_downloads(server, served):
    path = fetch(File(url=served[0]))
    assert path.name == served[1]
    path.unlink()
    (server.folder / "a.txt").write_text("changed")
    with pytest.raises(InputError, match="its first download had"):
        fetch(File(url=served[0]))


@pytest.mark.parametrize("length", [0, 52])
def test_a_damaged_checksum_is_named_and_not_replaced(served, own_cache, length):
    fetch(File(url=served[0]))
    (pin,) = (own_cache / "checksums").iterdir()
    pin.write_text(served[1][:length])
    with pytest.raises(InputError, match=rf"{re.escape(str(pin))} .* is damaged\. Delete it"):
        fetch(File(url=served[0]))


def test_opus_is_found_by_the_suites_languages_and_needs_no_network_after_fetch(server, served, cli):
    pairs = sentences(150, "sv")
    write_archive(server.folder, "Books", "v1", "sv", [*pairs, ("x" * 30_000, "too long")])
    suite = write_suite(auxiliary='{ sv = { opus = "Books", version = "v1" } }')
    assert "has prepared its text" in cli("list", suite).out and not server.requests
    assert "Terms: Books v1 from OPUS" in cli("fetch", suite).err
    server.faults = [500] * 9
    found = swedish(suite)
    assert (list(zip(found.source, found.target, strict=True)), found.blank) == (pairs, 1)
    assert server.requests == ["/OPUS-Books/v1/moses/en-sv.txt.zip"]


def test_an_opus_version_that_does_not_exist_is_named(served, cli):
    error = cli("fetch", write_suite(train='{ opus = "Europarl", version = "v99" }'), code=2).err
    assert "OPUS-Europarl/v99/moses/de-en.txt.zip could not be downloaded (HTTP 404)" in error


def test_a_locked_archive_needs_its_password(tmp_path):
    write_test_set(tmp_path, [("ja", "yes")])
    place = {"path": tmp_path / TEST_SET, "member": "OpenSubtitles2024/test/de-en.en"}
    assert list(read_lines(**place, password="OpenSubtitles2024-testset")) == ["yes"]
    with pytest.raises(InputError, match="give its `password`"):
        list(read_lines(**place))
    with pytest.raises(InputError, match="cannot be read"):
        list(read_lines(**place, password="wrong"))


def test_data_sets_by_translation_column_or_by_named_columns():
    pairs = sentences(30, "sv")
    Path("set").mkdir()
    rows = ({"translation": {"en": en, "sv": sv}, "text": sv, "gloss": en} for sv, en in pairs)
    Path("set/train.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def read(columns):
        suite = write_suite(auxiliary=f'{{ sv = {{ dataset = "set"{columns} }} }}')
        found = swedish(suite)
        return list(zip(found.source, found.target, strict=True))

    assert read("") == read(', source = "text", target = "gloss"') == pairs
    with pytest.raises(InputError, match="did you mean 'gloss'"):
        read(', source = "text", target = "glos"')
    with pytest.raises(InputError, match="cannot be read"):
        read(', split = "dev"')
    with pytest.raises(InputError, match="needs its `revision`"):
        load_suite(write_suite(train='{ dataset = "someone/corpus" }'))


def test_the_catalog_agrees_with_the_manifest():
    with shared("data/translation/MANIFEST.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    known = {
        (f"https://raw.githubusercontent.com/{r['repository']}/{r['commit']}/{r['path']}", r["sha256"]) for r in rows
    }
    files = [
        file for name in catalog().keys() - {"massive"} for file in Corpus.model_validate({"corpus": name}).files()
    ]
    assert {(file.url, file.sha256) for file in files if file.sha256} <= known
