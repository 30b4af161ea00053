"""A language model's suite: a translation suite with one side."""

from typing import Any, ClassVar

from pydantic import Field

from covocab.corpora.spec import with_languages
from covocab.experiment.suite import Suite, Variant, each_corpus

FIXED = {"select_by": "bpc", "label_smoothing": 0.0}
"""Values of the model that a code length needs."""
_OF_TRANSLATION = ("source", "target", "target_vocabulary", "target_normalization", "child", "shared_side")
_PIVOT = "en"
"""The other side of a parallel corpus. It is not read, but MASSIVE's sentences are told apart by it."""


class LanguageModelSuite(Suite):
    """`source` holds the file's `language`, and `target` is empty."""

    OWN_KEY: ClassVar[str] = "language"
    UNFIT_REGIMES: ClassVar[dict[str, str]] = dict.fromkeys(
        ["true-friends", "false-friends", "aligned", "target-only"],
        "needs translations, which a language model has not",
    )

    target: str = Field(default="", max_length=0)

    @classmethod
    def expand(cls, value: Any) -> Any:
        for key in (key for key in _OF_TRANSLATION if key in value):
            raise ValueError(f"`{key}` is for translation" + ". A language model has a `language`" * (key == "source"))
        value = dict(value)
        if not isinstance(language := value.pop("language", None), str):
            raise ValueError("language: is required")
        value = each_corpus(value, language, lambda entry, code, _: with_languages(entry, code, _PIVOT, only=code))
        return value | {"source": language}

    def check_variant(self, variant: Variant, where: str) -> None:
        for key in (key for key, value in FIXED.items() if self.named(variant)[key] != value):
            raise ValueError(f"{where}model: a language model's `{key}` is always {FIXED[key]}")
        super().check_variant(variant, where)

    def named(self, variant: Variant) -> dict[str, Any]:
        return FIXED | super().named(variant)
