"""One language's side of a corpus: a file with a sentence a line, or a test set in WMT's SGML."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple
from xml.sax.saxutils import unescape

from covocab.base.errors import InputError
from covocab.base.files import LongLine
from covocab.base.tables import is_json_object
from covocab.corpora.download import file_lines
from covocab.corpora.markup import is_xml
from covocab.corpora.spec import File

_HEAD = 30
_AS_TABLE = "In a suite, give it as { table = FILE }"
_BOTH_SIDES = f"is XML with both languages. {_AS_TABLE}."
_SGML = re.compile(r"\s*<((src|ref|tst)set\b|seg id=)", re.IGNORECASE)
_SGML_PART = re.compile(r"""<doc\s[^<>]*?docid=["']?([^"'\s>]*)|<seg\b([^<>]*)>(.*?)(</seg>|$)""", re.IGNORECASE)
_OTHER_FORMATS = {
    r"\A(<\?xml|<!doctype|<(html|doc|url|chapter)\b.*>$)": "holds markup",
    r"\AWEBVTT|^\d\d:\d\d:\d\d[,.]\d+ --> ": "holds subtitles with their times",
    r"^# sent_id = |^\d+(\t[^\t\n]+){9}$": "is a treebank, with a word a line",
}


class Side(NamedTuple):
    """segments: for SGML, the document and the id of each line."""

    name: str
    lines: Iterable[str]
    segments: Sequence[str] | None = None


def read_side(file: File) -> Side:
    """Refuses a file whose first lines show it to be something other than sentences."""
    name, lines = file.full_name, file_lines(file)
    try:
        head = list(islice(lines, _HEAD))
    except InputError as error:
        if is_xml(file) and (isinstance(error, LongLine) or ".tmx" in name.lower()):
            raise InputError(f"{name} {_BOTH_SIDES}") from None
        raise
    filled = [line.strip() for line in head if line.strip()]
    marked = bool(filled) and filled[0].startswith("<")
    if marked and any(re.search(r"<(tmx|dataset)\b", line) for line in filled):
        raise InputError(f"{name} {_BOTH_SIDES}")
    if marked and any(map(_SGML.match, filled)):
        found = list(_segments(name, chain(head, lines)))
        return Side(name, [text for _, text in found], [segment for segment, _ in found])
    if filled:
        _check_plain(name, filled)
    return Side(name, chain(head, lines))


def _check_plain(name: str, head: Sequence[str]) -> None:
    if head[0].startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the file itself. Fetch that with `git lfs pull`.")
    for pattern, cause in _OTHER_FORMATS.items():
        if re.search(pattern, "\n".join(head), re.IGNORECASE | re.MULTILINE):
            raise InputError(f"{name} {cause}. Save its text alone, a sentence a line.")
    if is_json_object(head[0]) or re.search(r"\.(csv|json)(\.(gz|bz2|xz))?$", name.lower()):
        raise InputError(f"{name} is a table. {_AS_TABLE} and name its columns, or save its sentences as plain text.")
    if len(head) > 1 and all("\t" in line for line in head):
        raise InputError(f"{name} has a tab in every line, so it is a table. {_AS_TABLE}, or keep only one column.")


def _segments(name: str, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    """WMT's SGML is not well-formed, since its text has bare `&` and `<`. So no XML parser reads it."""
    document = ""
    seen: set[str] = set()
    for number, line in enumerate(lines, 1):
        for part in _SGML_PART.finditer(line):
            if part[1] is not None:
                document = part[1]
                continue
            if not part[4]:
                raise InputError(f"{name}, line {number:,}: a <seg> does not end on its line.")
            numbered = re.search(r"\bid=\W?(\w+)", part[2])
            segment = f"segment {numbered[1] if numbered else len(seen) + 1} of {document!r}"
            if segment in seen:
                raise InputError(f"{name}, line {number:,}: {segment} comes twice. Keep one reference in the file.")
            seen.add(segment)
            yield segment, unescape(part[3], {"&quot;": '"', "&apos;": "'"})


def check_same_segments(source: Side, target: Side) -> None:
    if source.segments is not None and target.segments is not None:
        for left, right in zip_longest(source.segments, target.segments, fillvalue="its end"):
            if left != right:
                raise InputError(
                    f"{source.name} has {left} where {target.name} has {right}. "
                    "The files must have the same documents and segments, in the same order."
                )
