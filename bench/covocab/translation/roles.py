"""The corpora of a suite in their roles, each cleared of the text that is held out from it."""

from functools import cached_property

from covocab.base.errors import InputError
from covocab.corpora.selection import Selection, Text, select
from covocab.translation.suite import Suite


class SuiteCorpora:
    """Selects each corpus when it is first needed. Nothing here depends on the suite's other auxiliaries,
    unless `tokenizer_text` names them."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self._auxiliaries: dict[str, tuple[Selection, Selection | None]] = {}
        self._texts: dict[str, list[Text]] = {}

    @cached_property
    def test(self) -> Selection:
        test = select(self.suite.test, self.suite.source)
        if test.pairs < 2:
            raise InputError(f"{self.suite.test.name}: a test set needs at least 2 pairs.")
        return test

    @cached_property
    def valid(self) -> Selection:
        return select(self.suite.valid, self.suite.source, [self.test])

    @cached_property
    def train(self) -> Selection:
        return select(self.suite.train, self.suite.source, [self.test, self.valid])

    def auxiliary(self, language: str) -> tuple[Selection, Selection | None]:
        """Its training text, and its validation text if it has one."""
        if language not in self._auxiliaries:
            entry, held_out = self.suite.auxiliary[language], [self.test, self.valid]
            valid = select(entry.valid, language, [*held_out, self.train]) if entry.valid else None
            self._auxiliaries[language] = select(entry, language, held_out + ([valid] if valid else [])), valid
        return self._auxiliaries[language]

    def tokenizer_text(self, language: str) -> list[Text]:
        """What a language's tokenizer learns from."""
        if language not in self._texts:
            is_target = language == self.suite.target
            self._texts[language] = [part.target if is_target else part.source for part in self._learnt(language)]
        return self._texts[language]

    def _learnt(self, language: str) -> list[Selection]:
        suite = self.suite
        if language not in suite.tokenizer_text:
            return [self._role(language if language in suite.auxiliary else "train")]
        parts = []
        for entry in suite.tokenizer_text[language]:
            if entry.corpus is None:
                parts.append(self._role(str(entry.role)))
                continue
            speakers = [
                name for name, other in suite.auxiliary.items() if other.valid and language in (name, suite.target)
            ]
            held_out = [self.test, self.valid, *filter(None, (self.auxiliary(name)[1] for name in speakers))]
            parts.append(select(entry.corpus, suite.source if language == suite.target else language, held_out))
        return parts

    def _role(self, role: str) -> Selection:
        return self.train if role == "train" else self.auxiliary(role)[0]
