"""Invented languages, translated into plain English, whose relatedness is known because it is set by dials."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import product

from covocab.corpora.spec import Invented

_SHARED = {
    "name": "Anna Ben Clara David Emma Felix Greta Hugo Ida Jonas",
    "article": "the this that every our your",
}
_DOMAINS = {
    "news": {
        "agent": "minister council court senator mayor bank union committee president judge party agency governor "
        "company board ministry delegate embassy auditor parliament envoy lawyer regulator treasury",
        "verb": "approves rejects reviews signs debates funds delays amends proposes blocks publishes defends "
        "supports questions announces withdraws drafts extends examines adopts",
        "thing": "budget treaty law report tax reform contract policy motion plan loan verdict strategy merger "
        "pension tariff subsidy election statement programme inquiry deadline mandate licence charter quota "
        "summit ruling petition decree",
        "quality": "federal annual public formal urgent regional legal fiscal national draft joint global "
        "official current foreign final",
        "manner": "today officially jointly publicly formally again promptly unanimously",
    },
    "talk": {
        "agent": "mother father sister brother friend neighbour child aunt uncle cousin baby dog cat teacher "
        "cook doctor driver girl boy guest grandmother nurse singer farmer",
        "verb": "likes wants buys finds loses washes brings hides needs paints drops cleans sells carries "
        "borrows forgets breaks keeps shows steals",
        "thing": "apple bread coffee shoe hat key book cake ball cup chair coat bicycle letter soup window "
        "pillow spoon flower phone ticket blanket candle mirror guitar basket cheese bottle towel lamp",
        "quality": "red old little warm funny dirty sweet heavy pretty tired green cheap soft strange happy blue",
        "manner": "tonight often slowly gladly quietly sometimes now outside",
    },
}
_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"
_CYRILLIC = str.maketrans(_CONSONANTS + _VOWELS + ".", "бдфгклмнпрствзаеиоу։")


@cache
def lexicon(language: str, cognates: float = 1.0, false_friends: float = 0.0) -> dict[str, str]:
    """Each English word's spelling in Latin letters.

    In every word class, a share `cognates` is spelt as in the reference language, a share `false_friends` takes
    the reference spelling of another word, and the rest is the language's own.
    """
    classes = [words.split() for table in (_SHARED, *_DOMAINS.values()) for words in table.values()]
    english = [word for words in classes for word in words]
    spellings = ["".join(letters) for letters in product(_CONSONANTS, _VOWELS, _CONSONANTS, _VOWELS, ["", *"klmnrs"])]
    _shuffle(spellings, random.Random(0))
    reference = dict(zip(english, spellings, strict=False))
    own = spellings[len(english) :]
    rng = random.Random(language)
    _shuffle(own, rng)
    result = {}
    for words in classes:
        _shuffle(words, rng)
        kept = round(cognates * len(words))
        misleading = kept + round(false_friends * len(words))
        others = words[kept:]
        for place, word in enumerate(words):
            if place < kept:
                result[word] = reference[word]
            elif place < misleading and len(others) > 1:
                result[word] = reference[others[(place - kept + 1) % len(others)]]
            else:
                result[word] = own.pop()
    return result


def invent(dials: Invented, language: str, seed: int, count: int) -> Iterator[tuple[str, str]]:
    """`count` pairs of an invented sentence and its English."""
    if dials.domain == "names":
        yield from _names(dials, language, seed, count)
        return
    spelling = lexicon(language, dials.cognates, dials.false_friends)
    classes = {name: words.split() for name, words in (_SHARED | _DOMAINS[dials.domain]).items()}
    if dials.script == "latin":
        spelling = spelling | {name: name for name in classes["name"]}
    rng = random.Random(f"{language} {dials.domain} {seed}")

    def word(kind: str) -> str:
        return classes[kind][int(rng.random() ** 1.5 * len(classes[kind]))]  # early words are commoner

    def noun_phrase(kind: str) -> list[str]:
        return [word("article"), *([word("quality")] if rng.random() < 0.5 else []), word(kind)]

    for _ in range(count):
        subject = [word("name")] if rng.random() < 0.25 else noun_phrase("agent")
        phrases = {"s": subject, "v": [word("verb")], "o": noun_phrase("thing")}
        manner = [word("manner")] if rng.random() < 0.4 else []
        mark = "?" if rng.random() < 0.15 else "."
        english = " ".join([*phrases["s"], *phrases["v"], *phrases["o"], *manner]) + mark
        ordered = [*(item for role in dials.word_order for item in phrases[role]), *manner]
        sentence = " ".join(spelling[item] for item in ordered) + mark
        yield (
            sentence.translate(_CYRILLIC) if dials.script == "cyrillic" else sentence,
            english[0].upper() + english[1:],
        )


def _names(dials: Invented, language: str, seed: int, count: int) -> Iterator[tuple[str, str]]:
    """Lists of the language's own 800 names: the long tail of rare words that a tokenizer expects of real text."""
    draw = random.Random(f"{language} names").random
    names = ["".join(pool[int(draw() * len(pool))] for pool in [_CONSONANTS, _VOWELS] * 3) for _ in range(800)]
    draw = random.Random(f"{language} names {seed}").random
    for _ in range(count):
        line = " ".join(names[int(draw() * len(names))] for _ in range(6)) + "."
        yield line.translate(_CYRILLIC) if dials.script == "cyrillic" else line, line.title()


def _shuffle(items: list[str], rng: random.Random) -> None:
    """Python promises a stable stream only for `random()`, and these corpora must never change."""
    items.sort(key=lambda _: rng.random())
