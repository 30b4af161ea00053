"""What translation and language models have in common: suites, cases, their text in pieces, and its rows."""
