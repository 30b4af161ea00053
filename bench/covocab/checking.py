"""`covocab check` for suites and tokenizers."""

from pathlib import Path

from covocab.cases import load_cases
from covocab.errors import CaseError, InputError
from covocab.kinds import load_any_cases
from covocab.schema import read_toml
from covocab.suite import Suite, find_suite
from covocab.vocabulary.submissions import TOKENIZER_SUFFIXES, submitted


def check_suite_or_tokenizer(name: str, suite: str) -> str:
    """Returns what to tell the user, or raises InputError."""
    try:
        return _check_tokenizer(name, suite) if _is_tokenizer(name) else _check_suite(find_suite(name))
    except CaseError as error:
        raise InputError(str(error)) from None


def _is_tokenizer(name: str) -> bool:
    if Path(name).suffix == ".toml":
        return not read_toml(Path(name)).keys() & (Suite.model_fields.keys() - {"description"})
    return Path(name).suffix in TOKENIZER_SUFFIXES or name in submitted("tokenizers", TOKENIZER_SUFFIXES)


def _check_suite(path: Path) -> str:
    from covocab.execution import prepare_all

    cases = load_any_cases(path)
    if faults := prepare_all(cases):
        raise InputError("\n".join(dict.fromkeys(faults.values())))
    return f"{path} is valid, and has {len(cases):,} cases."


def _check_tokenizer(name: str, suite: str) -> str:
    from covocab.translation.trial import try_tokenizer

    cases = load_cases(find_suite(suite), [name])
    helped = {case.auxiliary: case for case in reversed(cases) if case.auxiliary}
    faults = [fault for case in helped.values() or cases[:1] for fault in try_tokenizer(case)]
    facts, path = cases[0].tokenizer.facts, cases[0].tokenizer.path
    if faults:
        raise InputError(f"{path} works, but is over the budget of {suite}, so it would not be ranked: {faults[0]}.")
    notes = [f"{path} is deterministic, copes with unseen scripts, and keeps within the budget of {suite}."]
    if missing := [key for key in ("author", "description", "link") if not getattr(facts, key)]:
        notes.append(f"To submit it, state its {' and '.join(missing)}.")
    return " ".join(notes)
