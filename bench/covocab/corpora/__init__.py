"""Parallel text: where it comes from, and which pairs a case may use."""
