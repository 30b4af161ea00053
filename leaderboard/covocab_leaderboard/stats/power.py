"""How large a delta must be for so many seeds to show it."""

import math
from dataclasses import dataclass

from covocab_leaderboard.stats.seeds import LEAST_PAIRED

POWER, MOST_SEEDS = 0.8, 100


@dataclass(frozen=True)
class Noise:
    """Variances of a delta: between seeds, and from the choice of test sentences.

    Of the latter, `sentences` is common to all seeds. `runs` is each seed's own, and so shrinks in their mean.
    """

    seeds: float
    sentences: float
    runs: float = 0.0

    def least_effect(self, seeds: int, tests: int = 1) -> float:
        """The delta that gets a verdict with the chance `POWER`, if it has the smallest p of so many tests."""
        from scipy.special import stdtrit

        part = self.seeds / seeds
        variance = part + self.sentences + self.runs / seeds
        df = (seeds - 1) * (variance / part) ** 2 if part else math.inf
        return float(stdtrit(df, 1 - 0.025 / tests) + stdtrit(df, POWER)) * math.sqrt(variance)

    def seeds_for(self, effect: float, tests: int = 1) -> int | None:
        """None if no number up to `MOST_SEEDS` is enough."""
        counts = range(LEAST_PAIRED, MOST_SEEDS + 1)
        return next((count for count in counts if self.least_effect(count, tests) <= effect), None)
