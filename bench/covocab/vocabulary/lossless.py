"""Whether a text can be had back from its tokens. Only then is the code length of the tokens one of the text."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from covocab.vocabulary.rows import UNKNOWN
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


def _joined(spelt: Sequence[bytes], tokens: Iterable[int]) -> bytes:
    return b"".join(spelt[token] for token in tokens).removeprefix(b" ")


def best_spelling(cut: Segmented, lines: Iterable[str]) -> tuple[int, str | None]:
    """The place in `SPELLINGS` of the one that gives back the most lines in a row, and the first that it does not."""
    texts, sentences, failures = list(lines), cut.sentences.tolist(), []
    for place, spelling in enumerate(SPELLINGS):
        spelt = list(map(spelling, cut.pieces))
        joined = (_joined(spelt, sentence) for sentence in sentences)
        failure = next(((number, back) for number, back in enumerate(joined) if back != _plain(texts[number])), None)
        if failure is None:
            return place, None
        failures.append((*failure, place))
    number, back, place = max(failures, key=lambda failure: failure[0])
    return place, f"the tokens of {texts[number][:60]!r} spell {back.decode(errors='replace')[:60]!r}"


def loss_of_text(cut: Segmented, lines: Iterable[str]) -> str | None:
    return best_spelling(cut, lines)[1]


class SpeltVocabulary:
    """From rows back to text, for any tokenizer that loses none. names: each row's owner, a space and its piece."""

    def __init__(self, names: Sequence[str], spelling: int) -> None:
        self.names, self.banned = names, [UNKNOWN]
        self._pieces = [name.partition(" ")[2] for name in names]
        self._spelt = list(map(SPELLINGS[spelling], self._pieces))

    def pieces(self, rows: Sequence[int]) -> list[str]:
        return [self._pieces[row] for row in rows]

    def text(self, rows: Sequence[int]) -> str:
        """One line. Bytes that spell no character become U+FFFD."""
        return re.sub("[\r\n\0]", " ", _joined(self._spelt, rows).decode(errors="replace")).strip()
