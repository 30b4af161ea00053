"""Which predictor explains a score."""
