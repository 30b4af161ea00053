"""Try a tokenizer on a suite's text, with no training of a model."""

from collections.abc import Sequence
from statistics import fmean

from covocab.base.errors import CaseError, InputError
from covocab.experiment.cases import Case
from covocab.experiment.cutting import Cutting
from covocab.experiment.predictors import intrinsic_measures
from covocab.vocabulary.lossless import loss_of_text

UNSEEN = ["Ελληνικά γράμματα", "日本語の文です。", "עברית", "हिन्दी में", "ᚠᚢᚦ 🙂 x²", "42", "?!", "a\u2028b\u00a0c"]
"""Lines in scripts that a tokenizer is unlikely to have learnt from."""


def check_tokenizer(cases: Sequence[Case]) -> str:
    """Returns what to tell the user, or raises InputError or CaseError."""
    suite = cases[0].suite_name
    helped = {(case.suite.source, *case.auxiliaries): case for case in reversed(cases) if case.auxiliaries}
    cuttings = [Cutting(case) for case in helped.values() or cases[:1]]
    faults = [fault for cutting in cuttings for fault in try_tokenizer(cutting)]
    facts = cases[0].tokenizer.facts
    path = facts.hub or cases[0].tokenizer.path
    if faults:
        raise InputError(f"{path} works, but is over the budget of {suite}, so it would not be ranked: {faults[0]}.")
    notes = [f"{path} is deterministic, copes with unseen scripts, and keeps within the budget of {suite}."]
    measures = [intrinsic_measures(cutting) for cutting in cuttings]
    means = (f"{name} {fmean(one[name] for one in measures):.3g}" for name in measures[0])
    notes.append(f"Before any training: {', '.join(means)}.")
    tokenizer = cases[0].tokenizer
    losses = (loss_of_text(one.sources[name], one.sets[name].source) for one in cuttings for name in one.named("train"))
    if tokenizer.unnormalized() is tokenizer and (loss := next(filter(None, losses), None)):
        notes.append(f"It loses text, and so cannot serve a language model: {loss}.")
    if missing := [key for key in ("author", "description", "link") if not getattr(facts, key)]:
        notes.append(f"To submit it, state its {', '.join(missing)}.")
    return " ".join(notes)


def try_tokenizer(cutting: Cutting) -> list[str]:
    """Raises CaseError where the tokenizer fails. Returns the ways in which it exceeds the suite's budget."""
    tokenizer = cutting.case.tokenizer
    first = cutting.sources
    again = cutting.cut(tokenizer, attempt="again")
    for name in cutting.parts:
        if first[name].fingerprint != (second := again[name]).fingerprint:
            lines = zip(cutting.sets[name].source, first[name].tolist(), second.tolist(), strict=True)
            line = next(line for line, one, other in lines if one != other)
            raise CaseError(
                f"{tokenizer.path}: not deterministic: a second run cut the line {line[:80]!r} differently."
            )
    for line, tokens in zip(UNSEEN, cutting.cut_lines(UNSEEN).tolist(), strict=True):
        if not tokens:
            raise CaseError(f"{tokenizer.path}: no tokens for the line {line!r}.")
    return cutting.over_budget()
