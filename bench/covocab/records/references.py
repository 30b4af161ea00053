"""Counts for each sentence, from which BLEU, chrF and bits per character are summed."""

import re
from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from covocab.base.errors import InputError
from covocab.base.ragged import Floats, Ints, Ragged

_UNSPACED = {
    "zh": {"zh", "zho", "chi", "cmn", "yue", "wuu", "lzh"},
    "ja": {"ja", "jp", "jpn"},
    "ko": {"ko", "kor"},
}


def bleu_metric(language: str) -> BLEU:
    """sacreBLEU's default for a target language, however its code is spelt."""
    code = re.split(r"[-_]", language.lower())[0]
    known = next((name for name, codes in _UNSPACED.items() if code in codes), "")
    try:
        return BLEU(trg_lang=known)
    except RuntimeError:
        raise InputError(f"BLEU for {language} needs a word splitter: pip install 'sacrebleu[{known}]'") from None


class References:
    """Untouched reference translations, ready to score any number of systems as sacreBLEU would."""

    def __init__(self, lines: Sequence[str], language: str) -> None:
        self.lines, self.language = lines, language
        self._bleu, chrf = bleu_metric(language), CHRF()
        self._bleu.num_refs = chrf.num_refs = 1
        self.signatures = {"bleu": str(self._bleu.get_signature()), "chrf": str(chrf.get_signature())}
        self._word_ids: dict[str, int] = {}
        self._words, self._characters = self._as_words(lines), _as_characters(lines)

    def bleu_counts(self, hypotheses: Sequence[str]) -> Ints:
        """(sentences, 10): both lengths, then matching and total n-grams of orders 1 to 4."""
        words = self._as_words(hypotheses)
        matches = _matches(words, self._words, 4)
        return np.column_stack([words.lengths, self._words.lengths, matches, _totals(words, 4)])

    def chrf_counts(self, hypotheses: Sequence[str]) -> Ints:
        """(sentences, 18): n-grams in the hypothesis, in the reference and in both, for orders 1 to 6."""
        characters = _as_characters(hypotheses)
        matches, wanted = _matches(characters, self._characters, 6), _totals(self._characters, 6)
        return np.stack([_totals(characters, 6) * (wanted > 0), wanted, matches], -1).reshape(len(wanted), -1)

    def bpc_counts(self, bits: Floats) -> Floats:
        """bits: (sentences,). Returns (sentences, 2): bits and raw characters."""
        return np.column_stack([bits, [len(line) for line in self.lines]])

    def _as_words(self, lines: Sequence[str]) -> Ragged:
        ids = self._word_ids
        split = (self._bleu.tokenizer(line.rstrip()).split() for line in lines)
        return Ragged.of([[ids.setdefault(word, len(ids)) for word in words] for words in split])


def _as_characters(lines: Sequence[str]) -> Ragged:
    squeezed = ["".join(line.split()) for line in lines]
    points = np.frombuffer("".join(squeezed).encode("utf-32-le", "surrogatepass"), "<i4")
    return Ragged.from_lengths(points, np.fromiter(map(len, squeezed), np.int64))


def _totals(sentences: Ragged, orders: int) -> Ints:
    return np.asarray(np.maximum(0, sentences.lengths[:, None] - np.arange(orders)))


def _matches(hypotheses: Ragged, references: Ragged, orders: int) -> Ints:
    """(sentences, orders): the n-grams that each pair has in common, clipped to the rarer side."""
    if len(hypotheses) != len(references):
        raise ValueError(f"{len(hypotheses):,} hypotheses for {len(references):,} references")
    both = Ragged.join([hypotheses, references])
    sentence = both.owners % len(references)
    left = np.repeat(both.lengths, both.lengths) - both.positions
    starts, grams = np.arange(len(both.ids)), sentence
    matches = np.zeros((len(references), orders), np.int64)
    for order in range(orders):
        # An n-gram's number comes from its prefix's number and its last token. Only matched prefixes go on.
        fits = left[starts] > order
        starts, grams = starts[fits], grams[fits]
        kinds, grams = np.unique(grams << 32 | both.ids[starts + order], return_inverse=True)
        produced = starts < len(hypotheses.ids)
        common = np.minimum(*(np.bincount(grams[mask], minlength=len(kinds)) for mask in (produced, ~produced)))
        owner = np.zeros(len(kinds), np.int64)
        owner[grams] = sentence[starts]
        matches[:, order] = np.bincount(owner, common, len(references))
        matched = common[grams] > 0
        starts, grams = starts[matched], grams[matched]
    return matches
