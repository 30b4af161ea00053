"""Collect a suite's cases and carry them out, here or on a cluster, whatever their kind."""
