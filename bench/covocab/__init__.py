"""Measure how much cross-lingual transfer comes from shared vocabulary."""

from covocab.api import export, import_translations, load, run, score
from covocab.base.errors import CaseError, InputError

__all__ = ["CaseError", "InputError", "export", "import_translations", "load", "run", "score"]
__version__ = "0.5.0"
