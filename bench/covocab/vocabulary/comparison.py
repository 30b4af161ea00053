"""The overlap between the vocabularies of a user's own files, with no training of a model."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from covocab.base.errors import InputError
from covocab.corpora.selection import text_of
from covocab.records.overlap import SPECIALS
from covocab.vocabulary.overlap import literal_predictors
from covocab.vocabulary.rows import by_frequency
from covocab.vocabulary.segmentation import segment
from covocab.vocabulary.submissions import Submission


def compare_files(paths: Sequence[Path], tokenizer: Submission, size: int, coverage: float) -> dict[str, Any]:
    """Sizes and overlaps as the paper counts them: the pieces that occur, with `</s>` and `<unk>`."""
    languages = [path.suffix[1:] for path in paths]
    if len(set(languages)) < len(paths) or not all(language.isalnum() for language in languages):
        languages = [f"file{number}" for number in range(1, len(paths) + 1)]
    texts = dict(zip(languages, map(text_of, paths), strict=True))
    for text in texts.values():
        if not any(text):
            raise InputError(f"{text.origin} is empty.")
    learn = {language: [text] for language, text in texts.items()}
    cut = segment(tokenizer, learn, {language: (language, text) for language, text in texts.items()}, size, coverage)
    counts = [cut[language].counts for language in languages]
    pairs = [
        {"first": str(paths[a]), "second": str(paths[b])}
        | _overlap([counts[a], counts[b]])
        | literal_predictors(counts[a], counts[b])
        for a, b in combinations(range(len(paths)), 2)
    ]
    sizes = [len(own) + len(SPECIALS) for own in counts]
    return {"files": list(map(str, paths)), "sizes": sizes} | _overlap(counts) | {"pairs": pairs}


def _overlap(counts: Sequence[Counter[str]]) -> dict[str, Any]:
    shared = [piece for piece in by_frequency(counts[0]) if all(piece in other for other in counts)]
    both, joint = len(shared) + len(SPECIALS), len(set().union(*counts)) + len(SPECIALS)
    return {"shared": both, "joint": joint, "percent": 100 * both / joint, "commonest": shared[:12]}
