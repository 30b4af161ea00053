"""Tokenizers cut text; regimes decide which pieces share an embedding."""
