"""The target side's vocabulary: from pieces to rows, and from rows back to text."""

import re
from collections.abc import Sequence
from pathlib import Path

from covocab.records.overlap import SPECIALS
from covocab.vocabulary.rows import UNKNOWN
from covocab.vocabulary.tokenizers import load_sentencepiece


def inventory(model: Path) -> list[str]:
    """Every piece that a SentencePiece model can give."""
    processor = load_sentencepiece(model)
    return [
        processor.id_to_piece(i)
        for i in range(len(processor))
        if not (processor.is_control(i) or processor.is_unknown(i))
    ]


class TargetVocabulary:
    def __init__(self, model: Path, pieces: Sequence[str]) -> None:
        self._processor = load_sentencepiece(model)
        self.names = [*SPECIALS, *pieces]
        self.rows = {piece: row for row, piece in enumerate(pieces, len(SPECIALS))}

    @property
    def banned(self) -> list[int]:
        """The rows that a search never produces: `<unk>` and the control bytes."""
        return [UNKNOWN, *(row for piece, row in self.rows.items() if re.fullmatch(r"<0x[01][0-9A-F]>", piece))]

    def pieces(self, rows: Sequence[int]) -> list[str]:
        return [self.names[row] for row in rows]

    def text(self, rows: Sequence[int]) -> str:
        """One line of detokenized text. Bytes that spell no character become U+FFFD."""
        ids = [self._processor.piece_to_id(piece) for piece in self.pieces(rows)]
        return " ".join(self._processor.decode(ids).split()) if ids else ""
