"""Measure how much cross-lingual transfer comes from shared vocabulary."""

__version__ = "0.3.1"
