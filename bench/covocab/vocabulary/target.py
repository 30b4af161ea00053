"""The target side's vocabulary: from pieces to rows, and from rows back to text."""

import re
from collections.abc import Container, Sequence
from pathlib import Path

from covocab.records.overlap import SPECIALS
from covocab.vocabulary.ready import load_sentencepiece
from covocab.vocabulary.rows import UNKNOWN
from covocab.vocabulary.tokenizers import ESCAPED_MARK


def inventory(model: Path) -> list[str]:
    """Every piece that a SentencePiece model can give."""
    processor = load_sentencepiece(model)
    return [
        processor.id_to_piece(i)
        for i in range(len(processor))
        if not (processor.is_control(i) or processor.is_unknown(i))
    ]


def unseen_controls(pieces: Sequence[str], seen: Container[str]) -> list[str]:
    """The bytes of control characters that no training sentence has."""
    return [piece for piece in pieces if re.fullmatch(r"<0x[01][0-9A-F]>", piece) and piece not in seen]


class TargetVocabulary:
    """unwanted: pieces that a search never produces."""

    def __init__(self, model: Path, pieces: Sequence[str], unwanted: Sequence[str]) -> None:
        self.unwanted = unwanted
        self._processor = load_sentencepiece(model)
        self.names = [*SPECIALS, *pieces]
        self.rows = {piece: row for row, piece in enumerate(pieces, len(SPECIALS))}

    @property
    def banned(self) -> list[int]:
        return [UNKNOWN, *(self.rows[piece] for piece in self.unwanted)]

    def pieces(self, rows: Sequence[int]) -> list[str]:
        return [self.names[row] for row in rows]

    def text(self, rows: Sequence[int]) -> str:
        """One line of detokenized text. Bytes that spell no character become U+FFFD."""
        ids = [self._processor.piece_to_id(piece) for piece in self.pieces(rows)]
        return re.sub("[\r\n]", " ", self._processor.decode(ids).replace(ESCAPED_MARK, "▁")).strip() if ids else ""
