"""Translation cases: a model learns a source language beside auxiliary ones, under a regime."""
