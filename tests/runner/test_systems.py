"""The rules of other systems, imposed on this one."""

import os
from pathlib import Path

import pytest

from covocab.base.storage import write_atomically
from covocab.records.folder import CaseFolder
from covocab.runner.workers import _pytest_arguments
from support import write_suite


@pytest.fixture
def held(monkeypatch, pauses):
    """As on Windows while another process has the file open, the next `count` calls of a method are refused."""

    def hold(method, count):
        real, refusals = getattr(Path, method), iter(range(count))

        def call(*arguments):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            return real(*arguments)

        monkeypatch.setattr(Path, method, call)

    return hold


def test_a_file_is_replaced_once_its_reader_lets_go(held):
    held("replace", 3)
    write_atomically(Path("folder/file"), "new")
    held("replace", 99)
    with pytest.raises(PermissionError):
        write_atomically(Path("folder/file"), "newer")
    assert [path.read_text() for path in Path("folder").iterdir()] == ["new"]


def test_progress_that_cannot_be_written_or_read_stops_nothing(held):
    folder = CaseFolder(Path("results"), "id")
    folder.report_progress(0.5, 3)
    held("replace", 99)
    folder.report_progress(0.6, 4)
    held("read_bytes", 1)
    assert [folder.progress, folder.progress] == [(0, 0), (0.5, 3)]
    (folder.path / "progress.json").write_text("[0.")
    assert folder.progress == (0, 0)


def test_pytest_gets_a_real_file_of_settings_and_not_the_users(cli):
    arguments = _pytest_arguments(Path("toy.toml"), [])
    assert Path(arguments[arguments.index("-c") + 1]).is_file()
    Path("pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    assert "2 missing" in cli("list", write_suite(), "-k", "baseline").out


def test_list_builds_nothing_in_a_cache_that_it_may_not_write(cli, own_cache, monkeypatch):
    own_cache.mkdir()
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != own_cache)  # root could write all the same
    assert "6 missing" in cli("list", write_suite()).out and not list(own_cache.iterdir())
    assert "Set COVOCAB_CACHE" in cli("run", "toy.toml", code=2).err
