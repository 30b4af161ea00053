"""Regimes: which pieces of the auxiliary use the source's embeddings. They see training text only."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated

import regex
from pydantic import Field

from covocab.base.storage import digest
from covocab.vocabulary.lexical import ALIKE, UNLIKE, Language, friendship, nearest_meanings

Fraction = Annotated[float, Field(ge=0, le=1)]
_WORD_START = "▁Ġ "


@dataclass(frozen=True)
class Plan:
    """ties: from an auxiliary piece to the source piece whose row it uses.
    rewrite: a change to each auxiliary sentence, given as its pieces.
    """

    ties: Mapping[str, str] = field(default_factory=dict)
    rewrite: Callable[[list[str]], list[str]] | None = None


def share(pieces: Iterable[str]) -> Plan:
    """Tie these pieces to themselves."""
    return Plan({piece: piece for piece in pieces})


def baseline(source: Language, auxiliary: Language) -> Plan:
    """No auxiliary text at all."""
    return Plan()


def joint(source: Language, auxiliary: Language) -> Plan:
    """Equal pieces share a row."""
    return share([*source.counts, *auxiliary.counts])


def disjoint(source: Language, auxiliary: Language) -> Plan:
    """No piece is shared."""
    return Plan()


def size_matched(source: Language, auxiliary: Language, as_paper: bool = False) -> Plan:
    """Disjoint, after the auxiliary has been cut again with `matched_size` pieces."""
    return Plan()


def matched_size(source: Language, auxiliary: Language, size: int, as_paper: bool = False) -> int:
    """The auxiliary's tokenizer size at which a disjoint vocabulary is about as large as the joint one.

    The paper takes joint size minus source size. That forgets the pieces that never occur, mostly bytes: under 1%
    of its vocabularies but a sixth of a small one. So by default the size falls by the overlap instead.
    """
    if as_paper:
        return len(auxiliary.counts.keys() - source.counts.keys())
    return size - len(auxiliary.counts.keys() & source.counts.keys())


def partial(source: Language, auxiliary: Language, fraction: Fraction, draw: int = 0) -> Plan:
    """A random fraction of what `joint` ties. For one `draw`, a larger fraction holds every smaller one."""
    both = source.counts.keys() & auxiliary.counts.keys()
    chosen: list[str] = []
    for pieces in (both, source.counts.keys() ^ auxiliary.counts.keys()):
        chosen += sorted(pieces, key=lambda piece: digest([draw, piece]))[: round(fraction * len(pieces))]
    return share(chosen)


def anchors(source: Language, auxiliary: Language) -> Plan:
    """Only digits, punctuation and names. A name is a capitalised word that its translation repeats."""
    in_names: Counter[str] = Counter()
    for sentence, translation in zip(auxiliary.tolist(), auxiliary.translation.tolist(), strict=True):
        target = "".join(auxiliary.target_pieces[piece] for piece in translation)
        names = set(regex.findall(r"\p{Lu}\p{L}+", target))
        for word in _words(sentence):
            if regex.sub(r"\P{L}", "", "".join(word).lstrip(_WORD_START)) in names:
                in_names.update(word)
    marks = regex.compile(rf"[{_WORD_START}]?[\p{{N}}\p{{P}}\p{{Sc}}]+")
    every = [*source.counts, *auxiliary.counts]
    return share(piece for piece in every if marks.fullmatch(piece) or 2 * in_names[piece] > auxiliary.counts[piece])


def true_friends(source: Language, auxiliary: Language) -> Plan:
    """Only equal pieces that translate alike, matched in frequency with the false friends."""
    return share(true for true, _ in _matched_friends(source, auxiliary))


def false_friends(source: Language, auxiliary: Language) -> Plan:
    """Only equal pieces that do not translate alike, matched in frequency with the true friends."""
    return share(false for _, false in _matched_friends(source, auxiliary))


def aligned(source: Language, auxiliary: Language, similarity: Fraction = 0.6, least_count: int = 2) -> Plan:
    """Joint, but a piece that translates like some source piece uses that one's row, however it is spelt."""
    nearest = nearest_meanings(source, auxiliary, least_count)
    alike = friendship(source, auxiliary)
    ties = {
        piece: partner
        for piece, (partner, value) in nearest.items()
        if value >= similarity and alike.get(piece, 0) < similarity
    }
    return Plan({**joint(source, auxiliary).ties, **ties})


def shuffled(source: Language, auxiliary: Language) -> Plan:
    """Disjoint, with the auxiliary's words in random order; its pieces, where a sentence has no spaces."""
    draw = random.Random(0).random

    def scramble(sentence: list[str]) -> list[str]:
        words = _words(sentence)
        units = words if len(words) > 1 else [[piece] for piece in sentence]
        return [piece for unit in sorted(units, key=lambda _: draw()) for piece in unit]

    return Plan(rewrite=scramble)


def target_only(source: Language, auxiliary: Language) -> Plan:
    """The auxiliary's target side with an empty source."""
    return Plan(rewrite=lambda sentence: [])


REGIMES: dict[str, Callable[..., Plan]] = {
    regime.__name__.replace("_", "-"): regime
    for regime in (
        baseline, joint, disjoint, size_matched, partial, anchors, true_friends, false_friends, aligned, shuffled,
        target_only,
    )
}  # fmt: skip


def _words(sentence: list[str]) -> list[list[str]]:
    words: list[list[str]] = []
    for piece in sentence:
        if not words or piece[0] in _WORD_START:
            words.append([])
        words[-1].append(piece)
    return words


def _matched_friends(source: Language, auxiliary: Language) -> list[tuple[str, str]]:
    """Pairs of a true and a false friend whose frequencies, over both languages, differ by at most a factor of 1.5."""
    similarity = friendship(source, auxiliary)
    frequency = {piece: math.sqrt(source.counts[piece] * auxiliary.counts[piece]) for piece in similarity}
    ordered = sorted(similarity, key=frequency.__getitem__)
    true = [piece for piece in ordered if similarity[piece] >= ALIKE]
    false = [piece for piece in ordered if similarity[piece] < UNLIKE]
    pairs = []
    while true and false:
        ratio = frequency[true[-1]] / frequency[false[-1]]
        if 1 / 1.5 <= ratio <= 1.5:
            pairs.append((true.pop(), false.pop()))
        else:
            (true if ratio > 1 else false).pop()
    return pairs
