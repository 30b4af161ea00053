"""Loops that Numba compiles, for the parts of a model where PyTorch's CPU operations waste most of their time."""
