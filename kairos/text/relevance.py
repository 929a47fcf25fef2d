"""Whether a short text, a memo or a line of the memory, is about what a question asks."""

from kairos.text.terms import ENOUGH, fit

__all__ = ["ENOUGH", "fit"]
