import csv
import json
from pathlib import Path

import pytest

from covocab.base.errors import InputError
from covocab.base.files import read_lines
from covocab.base.storage import sha256
from covocab.corpora.download import fetch
from covocab.corpora.spec import Corpus, File, catalog
from covocab.translation.suite import load_suite
from covocab.translation.texts import SuiteCorpora
from stand_ins import TEST_SET, write_archive, write_test_set
from support import sentences, shared, write_suite


@pytest.fixture
def served(server, own_cache, monkeypatch):
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("COVOCAB_OPUS_MIRROR", server.address)
    (server.folder / "a.txt").write_text("a line of text\n" * 9)
    return f"{server.address}/a.txt", sha256(server.folder / "a.txt")


def kept(cache):
    return [path for path in (cache / "downloads").rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_download_is_retried_stored_by_checksum_and_made_once(server, served, own_cache):
    server.faults = [503, "cut"]
    file = File(url=served[0], sha256=served[1])
    assert fetch(file) == fetch(file) == own_cache / "downloads" / served[1]
    assert len(server.requests) == 3


def test_half_a_file_is_never_kept_even_with_no_checksum(server, served, own_cache):
    server.faults = ["cut"] * 3
    with pytest.raises(InputError, match="could not be downloaded"):
        fetch(File(url=served[0]))
    assert not kept(own_cache)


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


def test_opus_is_found_by_the_suites_languages_and_needs_no_network_after_fetch(server, served, cli):
    pairs = sentences(150, "sv")
    write_archive(server.folder, "Books", "v1", "sv", [*pairs, ("x" * 30_000, "too long")])
    suite = write_suite(auxiliary='{ sv = { opus = "Books", version = "v1" } }')
    assert "once its corpora are prepared" in cli("list", suite).out and not server.requests
    assert "Terms: Books v1 from OPUS" in cli("fetch", suite).err
    server.faults = [500] * 9
    found = SuiteCorpora(load_suite(suite)).auxiliary("sv")[0]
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
        suite = load_suite(write_suite(auxiliary=f'{{ sv = {{ dataset = "set"{columns} }} }}'))
        found = SuiteCorpora(suite).auxiliary("sv")[0]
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
    files = [file for name in catalog() for file in Corpus.model_validate({"corpus": name}).files()]
    assert {(file.url, file.sha256) for file in files if file.sha256} <= known
