"""Sentence pairs from XML that holds both languages: TMX, and WMT's test sets since 2021."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse

from covocab.base.errors import InputError
from covocab.base.files import format_of, open_bytes
from covocab.base.languages import spelling_among
from covocab.base.tables import TABLE_SUFFIXES
from covocab.corpora.download import fetch
from covocab.corpora.spec import File

Versions = dict[str, str]
"""One sentence, by the code of its language."""

_XML_SUFFIXES = (".tmx", ".xml")
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_TMX_FORMATTING = {"bpt", "ept", "it", "ph", "ut"}


def is_xml(file: File) -> bool:
    return format_of(file.full_name, (*_XML_SUFFIXES, *TABLE_SUFFIXES)) in _XML_SUFFIXES


def xml_pairs(file: File, source: str, target: str) -> Iterator[tuple[str, str]]:
    """A sentence that lacks one of the languages gives a pair with a blank side."""
    present: set[str] = set()
    any_whole = False
    for versions in _sentences(file):
        present.update(versions)
        left, right = (versions.get(spelling_among(code, versions) or code, "") for code in (source, target))
        any_whole = any_whole or bool(left and right)
        yield left, right
    if not present:
        raise InputError(f"{file.full_name} is neither TMX nor a WMT test set with its sources and references.")
    if not any_whole:
        raise InputError(
            f"{file.full_name} has no sentence in both {source} and {target}. "
            f"It has {', '.join(sorted(present))[:300]}; choose two of them with `languages`, source first."
        )


def _sentences(file: File) -> Iterator[Versions]:
    """Each element is dropped once it is read, so that a large file takes little memory."""
    with open_bytes(fetch(file), file.name, file.member, file.password) as stream:
        parents: list[Element] = []
        try:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    element.tag = element.tag.rpartition("}")[2]
                    parents.append(element)
                    continue
                parents.pop()
                if element.tag in ("tu", "doc") and parents:
                    yield from [_unit(element)] if element.tag == "tu" else _document(element)
                    parents[-1].remove(element)
        except (ParseError, LookupError, ValueError) as error:  # the last two for an encoding that expat lacks
            raise InputError(f"{file.full_name} is not well-formed XML: {error}") from None


def _unit(unit: Element) -> Versions:
    versions: Versions = {}
    for variant in unit.findall("tuv"):
        versions.setdefault(variant.get(_LANG) or variant.get("lang", ""), _text(variant.findall("seg")))
    return versions


def _document(document: Element) -> Iterable[Versions]:
    """Of several references the first is taken. Systems' outputs and the test suites' documents are left out."""
    sentences: dict[str | None, Versions] = {}
    for side in [] if "testsuite" in document.attrib else [*document.findall("src"), *document.findall("ref")]:
        for segment in side.iter("seg"):
            if text := _text([segment]):
                sentences.setdefault(segment.get("id"), {}).setdefault(side.get("lang", ""), text)
    return sentences.values()


def _text(segments: Iterable[Element]) -> str:
    """On one line, and without the formatting codes that TMX keeps inside a sentence."""
    parts: list[str] = []
    for segment in segments:
        for code in [inner for inner in segment.iter() if inner.tag in _TMX_FORMATTING]:
            code.text, code[:] = None, []
        parts += segment.itertext()
    return " ".join(filter(None, map(str.strip, "".join(parts).split("\n"))))
