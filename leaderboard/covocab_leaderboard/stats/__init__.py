"""The statistics. docs/statistics.md gives each one's method and limits."""

from covocab_leaderboard.stats.choice import ndcg, regret
from covocab_leaderboard.stats.pairs import LanguagePairs
from covocab_leaderboard.stats.result import Result, holm, open_ranks
from covocab_leaderboard.stats.seeds import combine, sentence_variance
from covocab_leaderboard.stats.textbook import partial_spearman, spearman, steiger, williams

__all__ = [
    "LanguagePairs",
    "Result",
    "combine",
    "holm",
    "ndcg",
    "open_ranks",
    "partial_spearman",
    "regret",
    "sentence_variance",
    "spearman",
    "steiger",
    "williams",
]
