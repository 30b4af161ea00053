"""Try a tokenizer on a suite's text, with no training of a model."""

from covocab.base.errors import CaseError, InputError
from covocab.base.suites import find_suite
from covocab.translation.cases import Case
from covocab.translation.cutting import Cutting
from covocab.translation.loading import load_cases

UNSEEN = ["Ελληνικά γράμματα", "日本語の文です。", "עברית", "हिन्दी में", "ᚠᚢᚦ 🙂 x²", "42", "?!", "a\u2028b\u00a0c"]
"""Lines in scripts that a tokenizer is unlikely to have learnt from."""


def check_tokenizer(name: str, suite: str) -> str:
    """Returns what to tell the user, or raises InputError or CaseError."""
    cases = load_cases(find_suite(suite), [name])
    helped = {(*case.auxiliaries,): case for case in reversed(cases) if case.auxiliaries}
    faults = [fault for case in helped.values() or cases[:1] for fault in try_tokenizer(case)]
    facts = cases[0].tokenizer.facts
    path = facts.hub or cases[0].tokenizer.path
    if faults:
        raise InputError(f"{path} works, but is over the budget of {suite}, so it would not be ranked: {faults[0]}.")
    notes = [f"{path} is deterministic, copes with unseen scripts, and keeps within the budget of {suite}."]
    if missing := [key for key in ("author", "description", "link") if not getattr(facts, key)]:
        notes.append(f"To submit it, state its {', '.join(missing)}.")
    return " ".join(notes)


def try_tokenizer(case: Case) -> list[str]:
    """Raises CaseError where the tokenizer fails. Returns the ways in which it exceeds the suite's budget."""
    cutting, tokenizer = Cutting(case), case.tokenizer
    first = cutting.sources
    for name, second in cutting.cut(tokenizer, attempt="again").items():
        if first[name].fingerprint != second.fingerprint:
            lines = zip(cutting.sets[name].source, first[name].tolist(), second.tolist(), strict=True)
            line = next(line for line, one, other in lines if one != other)
            raise CaseError(
                f"{tokenizer.path}: not deterministic: a second run cut the line {line[:80]!r} differently."
            )
    for line, tokens in zip(UNSEEN, cutting.cut_lines(UNSEEN).tolist(), strict=True):
        if not tokens:
            raise CaseError(f"{tokenizer.path}: no tokens for the line {line!r}.")
    return cutting.over_budget()
