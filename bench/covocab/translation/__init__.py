"""The translation model: training, search and scoring."""
