"""Keep Python's garbage collector from scanning what stays for good, such as PyTorch's modules and loaded records."""

import atexit
import gc


def collect_seldom() -> None:
    """For a process of our own. It saves seconds, both in importing and in leaving."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
