"""Refuse a corpus that is past the limit before any of it is written."""

from functools import partial
from itertools import islice

from covocab.base.errors import InputError
from covocab.base.files import open_bytes
from covocab.corpora.download import fetch
from covocab.corpora.markup import is_xml
from covocab.corpora.reading import read_pairs
from covocab.corpora.spec import MAX_PAIRS, Corpus, File


def too_large(corpus: Corpus) -> InputError:
    weighted = any(part.weight > 1 for part in corpus.walk())
    advice = "lower its `weight`, or sample it with `lines`" if weighted else "sample it with `lines`"
    return InputError(f"{corpus.name} is past the limit of {MAX_PAIRS:,} pairs; {advice}.")


def check_size(corpus: Corpus) -> None:
    """A part with a weight is held to the limit too, even if the whole is sampled: sampling visits every copy."""
    for part in corpus.walk():
        if (part is corpus or part.weight > 1) and _size(part, MAX_PAIRS) > MAX_PAIRS:
            raise too_large(part)


def _size(corpus: Corpus, most: int) -> int:
    """The pairs of a corpus times its weight, blank and leaked ones included. Counting stops soon after `most`."""
    most //= corpus.weight
    if corpus.lines is not None:
        size = corpus.lines
    elif corpus.parts:
        size = sum(_size(part, most) for part in corpus.parts)
    elif (file := corpus.source or corpus.text or corpus.table) and not is_xml(file):
        size = _lines(file, most + 1) - bool(corpus.table)  # less a header
    else:
        size = sum(1 for _ in islice(read_pairs(corpus), most + 1))
    return size * corpus.weight


def _lines(file: File, most: int) -> int:
    count = 0
    with open_bytes(fetch(file), file.name, file.member, file.password) as stream:
        for chunk in iter(partial(stream.read, 2**20), b""):
            if (count := count + chunk.count(b"\n")) > most:
                break
    return count
