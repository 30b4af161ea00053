"""The Transformer, its training and its search. It knows ids, not text."""
