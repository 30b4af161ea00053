"""Archives of invented text in the layout of OPUS, for the paper suite."""

import shutil
import subprocess
import zipfile

import pytest

from support import sentences, write_pairs

TEST_SET = "OPUS-OpenSubtitles-devtest/OpenSubtitles2024-testset.zip"


def write_archive(root, corpus, version, language, pairs):
    name = "-".join(sorted([language, "en"]))
    path = root / f"OPUS-{corpus}" / version / "moses" / f"{name}.txt.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for extra in ("README", "LICENSE", f"{corpus}.{name}.xml"):
            archive.writestr(extra, "not text\n")
        for code, lines in zip((language, "en"), zip(*pairs, strict=True), strict=True):
            archive.writestr(f"{corpus}.{name}.{code}", "".join(f"{line}\n" for line in lines))


def write_test_set(root, pairs):
    if not shutil.which("zip"):
        pytest.skip("needs the program zip, to lock an archive as the test set's makers do")
    folder = root / "OpenSubtitles2024" / "test"
    folder.mkdir(parents=True)
    write_pairs(folder / "de-en.de", folder / "de-en.en", pairs)
    (root / TEST_SET).parent.mkdir()
    command = ["zip", "-qrm", "--password", "OpenSubtitles2024-testset", TEST_SET, "OpenSubtitles2024"]
    subprocess.run(command, cwd=root, check=True)


def write_paper_archives(root, count):
    write_archive(
        root, "Europarl", "v8", "de", sentences(count, domain="news") + sentences(count, seed=1, domain="names")
    )
    for language, cognates in {"de": 1, "sv": 0.6, "fi": 0.1}.items():
        pairs = sentences(count, language, cognates=cognates) + sentences(count, language, domain="names")
        write_archive(root, "OpenSubtitles", "v2024", language, pairs)
    write_test_set(root, sentences(20, seed=9))
