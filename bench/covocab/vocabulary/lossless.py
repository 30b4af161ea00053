"""Whether a text can be had back from its tokens. Only then is the code length of the tokens one of the text."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from covocab.vocabulary.segmentation import Segmented
from covocab.vocabulary.tokenizers import ESCAPED_MARK

_BYTE = re.compile(r"<0x([0-9A-F]{2})>")


def _marked(piece: str) -> bytes:
    """SentencePiece's way: ▁ is a space, and <0x0A> is a byte."""
    found = _BYTE.fullmatch(piece)
    return (bytes.fromhex(found[1]) if found else _plain(piece.replace("▁", " "))).replace(
        ESCAPED_MARK.encode(), _plain("▁")
    )


def _plain(piece: str) -> bytes:
    return piece.encode(errors="surrogatepass")


def _continued(piece: str) -> bytes:
    """WordPiece's way: a piece begins a word unless it begins with ##."""
    return _marked(piece[2:]) if piece.startswith("##") else b" " + _marked(piece)


@cache
def _byte_letters() -> dict[str, int]:
    """GPT-2's way: a byte is its own letter in Latin-1 if that is visible, and otherwise the next from U+0100."""
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
    hidden = [byte for byte in range(256) if byte not in visible]
    return {chr(byte): byte for byte in visible} | {chr(256 + place): byte for place, byte in enumerate(hidden)}


def _lettered(piece: str) -> bytes:
    return bytes(_byte_letters().get(letter, 0) for letter in piece)


SPELLINGS: tuple[Callable[[str], bytes], ...] = (_marked, _lettered, _continued, _plain)
"""The ways in which tokenizers write text in their pieces. Under each, a line may gain a space in front."""


def loss_of_text(cut: Segmented, lines: Iterable[str]) -> str | None:
    """None if one of `SPELLINGS` gives back every line. Otherwise, the first line that the best of them does not."""
    texts, sentences, failures = list(lines), cut.sentences.tolist(), []
    for spelling in SPELLINGS:
        spelt = list(map(spelling, cut.pieces))
        joined = (b"".join(spelt[token] for token in sentence).removeprefix(b" ") for sentence in sentences)
        failure = next(((number, back) for number, back in enumerate(joined) if back != _plain(texts[number])), None)
        if failure is None:
            return None
        failures.append(failure)
    number, back = max(failures, key=lambda failure: failure[0])
    return f"the tokens of {texts[number][:60]!r} spell {back.decode(errors='replace')[:60]!r}"
