"""A case's text as a list of corpora in their roles, each cleared of the text that is held out from it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from covocab.base.errors import InputError
from covocab.corpora.selection import Selection, Text, select
from covocab.corpora.spec import NO_TEXT, Corpus
from covocab.experiment.suite import Suite

Role = Literal["train", "valid", "test"]


class Part(NamedTuple):
    """One corpus of a case, from `language` into the target. A child adds the parts of stage 1 to its parent's."""

    language: str
    role: Role
    corpus: Corpus
    stage: int = 0


class SuiteTexts:
    """Selects each corpus when it is first needed. Nothing here depends on the suite's other auxiliaries,
    unless `tokenizer_text` names them or the source has no pairs.

    fullest: in a sweep over sizes, the texts at their largest. The tokenizers learn from those.
    """

    def __init__(self, suite: Suite, fullest: "SuiteTexts | None" = None) -> None:
        self.suite, self.fullest = suite, fullest
        self._selections: dict[tuple[str, Role, int], Selection] = {}
        self._learnt: dict[str, list[Text]] = {}

    def parts(self, auxiliaries: Sequence[str] = ()) -> Iterator[Part]:
        """The source's, and then each auxiliary's."""
        suite = self.suite
        yield Part(suite.source, "train", NO_TEXT if suite.zero_shot else suite.train, stage=int(bool(suite.child)))
        yield Part(suite.source, "valid", suite.valid)
        yield Part(suite.source, "test", suite.test)
        for language in auxiliaries:
            yield Part(language, "train", suite.auxiliary[language])
            if valid := suite.auxiliary[language].valid:
                yield Part(language, "valid", valid)

    def selected(self, part: Part) -> Selection:
        key = part.language, part.role, id(part.corpus)
        if key not in self._selections:
            held_out = [self.selected(other) for other in self._held_out(part)]
            if part.language != self.suite.source and part.role == "train" and part.corpus.multi_parallel:
                held_out += self._sources_own()
            chosen = select(part.corpus, part.language, held_out, self.suite.produces_own)
            if part.role == "test" and chosen.pairs < 2:
                raise InputError(f"{part.corpus.name}: a test set needs at least 2 pairs.")
            self._selections[key] = chosen
        return self._selections[key]

    def _held_out(self, part: Part) -> list[Part]:
        """The parts with which this one may share no sentence."""
        if part.language == self.suite.source:
            _, valid, test = self.parts()
            return {"test": [], "valid": [test], "train": [test, valid]}[part.role]
        train, valid, test, _, *own_valid = self.parts([part.language])
        return [test, valid, *(own_valid if part.role == "train" else [train])]

    def _sources_own(self) -> list[Selection]:
        """The source's text from a multi-parallel corpus, of which no auxiliary may have the translation."""
        if self.fullest:
            return self.fullest._sources_own()
        own = self.selected(next(self.parts())), *self._for_tokenizer(self.suite.source)
        return [chosen for chosen in own if chosen.corpus.multi_parallel]

    def tokenizer_text(self, language: str) -> list[Text]:
        """What a language's tokenizer learns from. That is nothing for a source with no text at all."""
        if self.fullest:
            return self.fullest.tokenizer_text(language)
        if language not in self._learnt:
            side = "target" if language == self.suite.target else "source"
            found = [chosen for chosen in self._for_tokenizer(language) if chosen.pairs]
            if not found and language != self.suite.source:
                helpers = self.suite.auxiliary if side == "target" else [language]
                found = [self.selected(Part(code, "train", self.suite.auxiliary[code])) for code in helpers]
            self._learnt[language] = [getattr(chosen, side) for chosen in found]
        return self._learnt[language]

    @cached_property
    def most_target_bytes(self) -> int:
        """The size of what the model produces in an epoch, in the case that has the most."""

        def size(part: Part) -> int:
            return self.suite.predicted(self.selected(part)).path.stat().st_size * part.corpus.weight

        cases = (self.parts(codes) for codes in [(), *self.suite.groups])
        return max(sum(size(part) for part in parts if part.role == "train") for parts in cases)

    def _for_tokenizer(self, language: str) -> Iterator[Selection]:
        suite = self.suite
        parts = list(self.parts(list(suite.auxiliary)))
        training = {part.language: part for part in parts if part.role == "train"}
        if language not in suite.tokenizer_text:
            yield self.selected(training.get(language, parts[0]))
        for entry in suite.tokenizer_text.get(language, ()):
            if entry.corpus is None:
                yield self.selected(training.get(str(entry.role), parts[0]))
            else:
                held_out = [
                    self.selected(part)
                    for part in parts
                    if part.role != "train" and (part.language in (suite.source, language) or language == suite.target)
                ]
                code = suite.source if language == suite.target else language
                yield select(entry.corpus, code, held_out, suite.produces_own)
