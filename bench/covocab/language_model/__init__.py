"""The kind of suite that trains a language model: the list of corpora, with no source side."""
