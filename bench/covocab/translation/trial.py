"""Try a tokenizer on a suite's text, with no training of a model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from covocab.cases import Case
from covocab.corpora.selection import text_of
from covocab.errors import CaseError
from covocab.translation.arm import over_budget
from covocab.translation.cutting import Cutting

UNSEEN = ["Ελληνικά γράμματα", "日本語の文です。", "עברית", "हिन्दी में", "ᚠᚢᚦ 🙂 x²", "42", "?!", "a\u2028b\u00a0c"]
"""Lines in scripts that a tokenizer is unlikely to have learnt from."""


def try_tokenizer(case: Case) -> list[str]:
    """Raises CaseError where the tokenizer fails. Returns the ways in which it exceeds the suite's budget."""
    cutting, tokenizer = Cutting(case), case.tokenizer
    with TemporaryDirectory() as folder:
        path = Path(folder, "unseen.txt")
        path.write_text("\n".join(UNSEEN), encoding="utf-8")
        unseen = text_of(path)
    first = cutting.sources
    for name, second in cutting.cut(tokenizer, attempt="again").items():
        if first[name].fingerprint != second.fingerprint:
            lines = zip(cutting.sets[name].source, first[name].tolist(), second.tolist(), strict=True)
            line = next(line for line, one, other in lines if one != other)
            raise CaseError(
                f"{tokenizer.path}: not deterministic: a second run cut the line {line[:80]!r} differently."
            )
    for line, tokens in zip(UNSEEN, cutting.cut(tokenizer, unseen)["extra"].tolist(), strict=True):
        if not tokens:
            raise CaseError(f"{tokenizer.path}: no tokens for the line {line!r}.")
    return over_budget(cutting)
